//! The matrix product.
//!
//! A product passes through three stages:
//! 1. `schedule` shares it among threads: by batch, by blocks of `c`, or along `k` (`split_k`).
//! 2. `plan` picks the method for one thread's share: `tiled`, `dots`, a weighted sum of rows or a
//!    plain loop. `thin` products, and a batch of `tiny` ones, need no plan.
//! 3. `kernel` holds the only code that is compiled for each vector level.
//!
//! SAFETY comments cite invariants by name. V1 and V2 are written on [`MatRef`] and [`MatMut`], P1
//! and P2 on `Product`, K1 on `Kernels` and T1 on `Tiles`.

mod batch;
mod cache;
mod dots;
mod field;
mod kernel;
mod number;
mod panels;
mod plan;
mod product;
mod schedule;
mod split;
mod split_k;
mod symmetric;
mod thin;
mod tiled;
mod tiny;

use batch::Batch;
pub use batch::Loop;
pub use field::Field;
pub use number::Number;
use polyad_runtime::Result;
use product::Product;

use crate::matrix::{MatMut, MatRef};

/// `c = alpha * a * b + beta * c`, on several threads if the product is large.
///
/// If `beta` is zero, `c` is not read and may be uninitialised. No other zero is skipped, so NaN
/// and infinity spread as in plain arithmetic. The order of each sum, and so its last bits, may
/// depend on the shapes, the strides, the vector level and the thread count.
///
/// # Errors
/// If the scratch memory for packing is refused. `c` may then be partly written.
///
/// # Panics
/// If the shapes disagree.
///
/// ```
/// use polyad_linalg::{MatMut, MatRef, gemm};
///
/// let a = MatRef::row_major(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 2, 3);
/// let mut c = [0.0; 4];
/// gemm(MatMut::row_major(&mut c, 2, 2), a, a.transposed(), 1.0, 0.0)?;
/// assert_eq!(c, [14.0, 32.0, 32.0, 77.0]);
/// # Ok::<(), polyad_runtime::OutOfMemory>(())
/// ```
#[inline]
pub fn gemm<T: Field>(c: MatMut<T>, a: MatRef<T>, b: MatRef<T>, alpha: T, beta: T) -> Result {
    // SAFETY: the views do not move, so they keep V1 and V2.
    unsafe { gemm_batched(c, a, b, alpha, beta, &[]) }
}

/// [`gemm`] for the upper triangle of `c`. What lies below the diagonal ends with any value.
///
/// # Panics
/// If the shapes disagree, or `c` is not square.
#[inline]
pub fn gemm_upper<T: Field>(c: MatMut<T>, a: MatRef<T>, b: MatRef<T>, alpha: T, beta: T) -> Result {
    assert!(c.raw.rows == c.raw.cols, "gemm: a triangle must be square");
    let first = Product { diagonal: Some(0), ..Product::new(c.raw, a.raw, b.raw, alpha) };
    // SAFETY: V1 and V2 of the views amount to P2.
    unsafe { T::multiply(&Batch::new(first, beta, &[])) }
}

/// `to = from`, on this thread. Between rows and columns it transposes in vector registers.
///
/// # Panics
/// If the shapes disagree.
#[inline]
pub fn copy<T: Field>(to: MatMut<T>, from: MatRef<T>) {
    assert!((to.raw.rows, to.raw.cols) == (from.raw.rows, from.raw.cols), "copy: shapes differ");
    // SAFETY: the shapes are equal, and the views keep V2 and V1.
    unsafe { T::copy(&to.raw.normalised(), &from.raw.normalised()) }
}

/// [`gemm`] for each place to which the nested `loops` move the three views.
///
/// # Safety
/// The moved views must keep V1 of [`MatRef`] and V2 of [`MatMut`], and no two products may share
/// an element of `c`.
///
/// # Panics
/// If the shapes disagree.
#[inline]
pub unsafe fn gemm_batched<T: Field>(
    c: MatMut<T>,
    a: MatRef<T>,
    b: MatRef<T>,
    alpha: T,
    beta: T,
    loops: &[Loop],
) -> Result {
    let first = Product::new(c.raw, a.raw, b.raw, alpha);
    // SAFETY: V1 and V2, which the caller promises for each moved product, amount to P2.
    unsafe { T::multiply(&Batch::new(first, beta, loops)) }
}
