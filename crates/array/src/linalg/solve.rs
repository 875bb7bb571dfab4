//! Square systems, inverses and determinants.

use polyad_core::layout::broadcast_shapes;
use polyad_core::primitive::Factor;
use polyad_core::{PerAxis, Result, Tuple, bail};

use super::Triangle;
use super::precision::factorise;
use crate::Array;
use crate::view::lending;

/// The `x` with `a · x = b`, by LU with partial pivoting.
///
/// `b` is one vector if it has one axis, and otherwise a stack of matrices that broadcasts with `a`.
///
/// # Errors
/// If the shapes do not fit, or a matrix is singular. As in NumPy, that means a pivot of exactly
/// zero: for a nearly singular matrix, use [`lstsq`](super::lstsq).
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// let a = array![[2.0, 1.0], [0.0, 4.0]];
/// assert_eq!(linalg::solve(&a, &array![4.0, 8.0])?, array![1.0, 2.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "gesv")]
pub fn solve(a: &Array, b: &Array) -> Result<Array> {
    lending([a, b], |[a, b]| solve_by("solve", Factor::Solve, a, b))
}

/// As [`solve`], for the triangular matrices in the [`lower`](super::lower) or
/// [`upper`](super::upper) half of an array.
///
/// # Errors
/// If the shapes do not fit, or a diagonal holds a zero.
///
/// ```
/// # use polyad::{linalg::{self, lower, upper}, prelude::*};
/// let (a, b) = (array![[2.0, 6.0], [1.0, 4.0]], array![2.0, 9.0]);
/// assert_eq!(linalg::solve_triangular(lower(&a), &b)?, array![1.0, 2.0]);
/// assert_eq!(linalg::solve_triangular(upper(&a).unit_diagonal(true), &b)?, array![-52.0, 9.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "trsm")]
pub fn solve_triangular(a: Triangle, b: &Array) -> Result<Array> {
    let Triangle { array, upper, unit_diagonal } = a;
    solve_by("solve_triangular", Factor::SolveTriangular { upper, unit_diagonal }, array, b)
}

fn solve_by(operation: &'static str, factor: Factor, a: &Array, b: &Array) -> Result<Array> {
    let (stack, columns) = check_system(operation, a, b)?;
    // The kernels broadcast a lone matrix themselves, and factorise it only once.
    let spread = |x: &Array| {
        let (own, matrix) = x.shape().split_at(x.ndim() - 2);
        if own.iter().all(|&len| len == 1) {
            return Ok(x.clone());
        }
        x.broadcast_to(&[&stack, matrix].concat()).map_err(|error| error.during(operation))
    };
    let [x] = factorise(operation, factor, &[&spread(a)?, &spread(&columns)?])?;
    if b.ndim() == 1 { x.squeeze(-1) } else { Ok(x) }
}

/// The shape of the stack of systems `a · x = b`, and `b` as matrices.
pub(super) fn check_system(
    operation: &'static str,
    a: &Array,
    b: &Array,
) -> Result<(PerAxis<usize>, Array)> {
    let subject = || format!("cannot solve {} for {}", Tuple(a.shape()), Tuple(b.shape()));
    let columns = if b.ndim() == 1 { b.expand_dims(1)? } else { b.clone() };
    let ([a_stack @ .., equations, _], [b_stack @ .., rows, _]) = (a.shape(), columns.shape())
    else {
        bail!(LinAlg, operation, "{}", subject(); "pass matrices, and a vector or matrices");
    };
    if equations != rows {
        bail!(
            Shape, operation, "{}: {equations} equations but {rows} right-hand rows", subject();
            "make them equal; a stack of vectors needs a last axis of length 1"
        );
    }
    let stack = broadcast_shapes(operation, [a_stack, b_stack].into_iter());
    Ok((stack.map_err(|error| error.about(subject()))?, columns))
}

/// The inverse. To apply it to something, [`solve`] is quicker and more accurate.
///
/// # Errors
/// If a matrix is not square, or is singular.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// assert_eq!(linalg::inv(&array![[1, 1], [0, 2]])?, array![[1.0, -0.5], [0.0, 0.5]]);
/// assert!(linalg::inv(&array![[1, 2], [2, 4]]).is_err());
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "invert")]
pub fn inv(a: &Array) -> Result<Array> {
    factorise("inv", Factor::Inverse, &[a]).map(|[inverse]| inverse)
}

/// The determinant. Where it may be out of the dtype's range, use [`slogdet`].
///
/// # Errors
/// If a matrix is not square.
pub fn det(a: &Array) -> Result<Array> {
    factorise("det", Factor::Determinant, &[a]).map(|[determinant]| determinant)
}

/// The result of [`slogdet`]: the determinant is `sign · exp(logabsdet)`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LogDeterminant {
    /// A number of magnitude one; for a singular matrix, zero.
    pub sign: Array,
    /// The natural logarithm of the magnitude; for a singular matrix, minus infinity.
    pub logabsdet: Array,
}

/// The determinant in a form that cannot overflow.
///
/// # Errors
/// If a matrix is not square.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// let a = array![[0.0, 1e200], [1e200, 0.0]];
/// let linalg::LogDeterminant { sign, logabsdet, .. } = linalg::slogdet(&a)?;
/// assert_eq!((sign.item::<f64>()?, logabsdet.item::<f64>()?.round()), (-1.0, 921.0));
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn slogdet(a: &Array) -> Result<LogDeterminant> {
    let [sign, logabsdet] = factorise("slogdet", Factor::LogDeterminant, &[a])?;
    Ok(LogDeterminant { sign, logabsdet })
}
