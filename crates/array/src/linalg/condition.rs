//! Condition numbers.

use polyad_core::{Result, Tuple, bail};

use super::precision::Precision;
use super::{MatrixNorm, inv, matrix_norm, slogdet, svdvals};
use crate::{Array, Index};

/// The condition number of each matrix: its `norm` times that of its inverse.
///
/// A singular matrix gives infinity or, after rounding, a very large number. With a norm that is a
/// singular value, the matrices need not be square.
///
/// # Errors
/// If the matrices are empty, or are not square and must be inverted.
///
/// ```
/// # use polyad::{linalg::{self, MatrixNorm}, prelude::*};
/// let a = array![[[8, 0], [0, 2]], [[1, 0], [0, 0]]];
/// assert_eq!(linalg::cond(&a, MatrixNorm::MaxRowSum)?, array![4.0, f64::INFINITY]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn cond(a: &Array, norm: MatrixNorm) -> Result<Array> {
    if !matches!(a.shape(), [.., (1..), (1..)]) {
        bail!(
            LinAlg, "cond", "shape {} holds no matrix with elements", Tuple(a.shape());
            "pass at least one row and one column"
        );
    }
    let precision = Precision::of(&[a]);
    let measure = || {
        let a = precision.widen(a)?;
        precision.narrow(match norm {
            MatrixNorm::MaxSingularValue => ratio(&svdvals(&a)?, 0, -1)?,
            MatrixNorm::MinSingularValue => ratio(&svdvals(&a)?, -1, 0)?,
            _ => by_inverse(&a, norm)?,
        })
    };
    measure().map_err(|error| error.during("cond"))
}

/// One of each matrix's singular values over another.
fn ratio(s: &Array, above: isize, below: isize) -> Result<Array> {
    let value = |at| s.slice(&[Index::Ellipsis, Index::At(at)]);
    value(0)?.equal(0)?.select(f64::INFINITY, value(above)?.divide(value(below)?)?)
}

fn by_inverse(a: &Array, norm: MatrixNorm) -> Result<Array> {
    // One singular matrix would make `inv` refuse the whole stack.
    let is_singular = slogdet(&a.stop_gradient()?)?.sign.equal(0)?;
    let identity = Array::identity(a.shape()[a.ndim() - 1], a.spec_beside(a.dtype()))?;
    let regular = is_singular.expand_dims([-2, -1])?.select(identity, a)?;
    let product = matrix_norm(&regular, norm)?.multiply(matrix_norm(&inv(&regular)?, norm)?)?;
    is_singular.select(f64::INFINITY, product)
}
