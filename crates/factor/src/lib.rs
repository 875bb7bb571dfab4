//! polyad's matrix factorisations, as plain functions on slices.
//!
//! This crate is internal to polyad; depend on `polyad` instead.
//!
//! Inputs are [`Stack`]s of row-major matrices. Outputs are slices in the same order, and every
//! element of them is written before it is read. Shapes below are those for one `(m, n)` matrix,
//! with `k = min(m, n)`. Any length may be zero. An output of the wrong length is a bug, and
//! panics.
//!
//! NaN and infinity spread through the direct methods as in plain arithmetic. The iterative ones
//! refuse them with [`Fault::NotFinite`]. Any routine may fail with [`Fault::OutOfMemory`]. The
//! last bits of a result may depend on the vector level, the thread count and the length of the
//! stack.
//!
//! ```
//! use polyad_factor::{Fault, Stack, solve};
//!
//! let a = [2.0, 1.0, 0.0, 4.0, 1.0, 2.0, 2.0, 4.0];
//! let b = Stack::new(&[4.0, 8.0], 1, 2, 1);
//! let mut x = [0.0; 4];
//! solve(Stack::new(&a[..4], 1, 2, 2), b, &mut x[..2])?;
//! assert_eq!(x[..2], [1.0, 2.0]);
//!
//! let error = solve(Stack::new(&a, 2, 2, 2), b, &mut x).unwrap_err();
//! assert_eq!((error.fault, error.index), (Fault::Singular, 1));
//! # Ok::<(), polyad_factor::Error>(())
//! ```

#![allow(clippy::needless_range_loop, reason = "counted loops unroll into registers reliably")]

mod base;
mod direct;
mod element;
mod error;
mod general;
mod orthogonal;
mod small;
mod spectral;
mod stacked;

pub use base::stack::{Diagonal, Stack, Triangle, Vectors};
pub use element::Element;
pub use error::{Error, Fault, Result};

/// LU with partial pivoting: row `i` of `lower · upper` is row `order[i]` of `a`.
///
/// `order` is `(m)`, `lower` is `(m, k)` with a unit diagonal, and `upper` is `(k, n)`. A singular
/// matrix is no error.
pub fn lu<T: Element>(a: Stack<T>, order: &mut [i64], lower: &mut [T], upper: &mut [T]) -> Result {
    (T::routines().lu)(a, order, lower, upper)
}

/// Solves `a x = b`. If either stack holds one matrix, it is broadcast against the other.
///
/// # Errors
/// [`Fault::Singular`], even if `b` has no columns.
pub fn solve<T: Element>(a: Stack<T>, b: Stack<T>, x: &mut [T]) -> Result {
    (T::routines().solve)(a, b, x)
}

/// As [`solve`], for the triangular matrices in one half of `t`. The other half is ignored.
///
/// # Errors
/// [`Fault::Singular`], if a stored diagonal holds a zero.
pub fn solve_triangular<T: Element>(
    t: Stack<T>,
    triangle: Triangle,
    diagonal: Diagonal,
    b: Stack<T>,
    x: &mut [T],
) -> Result {
    (T::routines().solve_triangular)(t, triangle, diagonal, b, x)
}

/// The inverse.
///
/// # Errors
/// [`Fault::Singular`].
pub fn inv<T: Element>(a: Stack<T>, inverse: &mut [T]) -> Result {
    (T::routines().inv)(a, inverse)
}

/// The determinant, which overflows or underflows only if its value is out of range.
pub fn det<T: Element>(a: Stack<T>, determinant: &mut [T]) -> Result {
    (T::routines().det)(a, determinant, None)
}

/// The determinant as `sign · exp(log)`. For a singular matrix they are zero and minus infinity.
pub fn slogdet<T: Element>(a: Stack<T>, sign: &mut [T], log: &mut [T::Real]) -> Result {
    (T::routines().det)(a, sign, Some(log))
}

/// `L` with `a = L Lᴴ`, or `U` with `a = Uᴴ U`, with zeros in its other half.
///
/// Only that `triangle` of `a` counts, and of its diagonal only the real parts.
///
/// # Errors
/// [`Fault::NotPositiveDefinite`].
pub fn cholesky<T: Element>(a: Stack<T>, triangle: Triangle, factor: &mut [T]) -> Result {
    (T::routines().cholesky)(a, triangle, factor)
}

/// `a = q r` by Householder reflectors, with LAPACK's signs.
///
/// `q` is empty, `(m, k)` or `(m, m)` as `vectors` says. `r` is `(k, n)`, or `(m, n)` with a full
/// `q`.
pub fn qr<T: Element>(a: Stack<T>, vectors: Vectors, q: &mut [T], r: &mut [T]) -> Result {
    (T::routines().qr)(a, vectors, q, r)
}

/// `a = u diag(values) vh`, with the `k` values in descending order.
///
/// `u` and `vh` are empty, `(m, k)` and `(k, n)`, or `(m, m)` and `(n, n)`, as `vectors` says.
///
/// # Errors
/// [`Fault::NotFinite`] or [`Fault::NoConvergence`].
pub fn svd<T: Element>(
    a: Stack<T>,
    vectors: Vectors,
    u: &mut [T],
    values: &mut [T::Real],
    vh: &mut [T],
) -> Result {
    (T::routines().svd)(a, vectors, u, values, vh)
}

/// The eigenvalues of a Hermitian matrix in ascending order, and its eigenvectors as columns.
///
/// Only one `triangle` of `a` counts, and of its diagonal only the real parts.
///
/// # Errors
/// [`Fault::NotFinite`] or [`Fault::NoConvergence`].
pub fn eigh<T: Element>(
    a: Stack<T>,
    triangle: Triangle,
    values: &mut [T::Real],
    vectors: Option<&mut [T]>,
) -> Result {
    (T::routines().eigh)(a, triangle, values, vectors)
}

/// The eigenvalues of a general matrix in no order, and its right eigenvectors as unit columns.
///
/// For a real matrix, a real eigenvalue and its vector have imaginary parts of exactly zero; the
/// others come in exactly conjugate neighbours, the positive imaginary part first. The largest
/// entry of each complex vector is real.
///
/// # Errors
/// [`Fault::NotFinite`] or [`Fault::NoConvergence`].
pub fn eig<T: Element>(
    a: Stack<T>,
    values: &mut [T::Complex],
    vectors: Option<&mut [T::Complex]>,
) -> Result {
    (T::routines().eig)(a, values, vectors)
}
