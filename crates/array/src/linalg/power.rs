//! Powers of matrices.

use polyad_core::{Result, Tuple, bail};

use super::inv;
use crate::{Array, Spec};

/// The product of `exponent` copies of each matrix. A negative exponent multiplies copies of its
/// inverse.
///
/// Integers stay integers, and wrap, unless the exponent is negative.
///
/// # Errors
/// If a matrix is not square, or is singular and must be inverted.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// let fibonacci = linalg::matrix_power(&array![[1, 1], [1, 0]], 10)?;
/// assert_eq!(fibonacci, array![[89, 55], [55, 34]]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn matrix_power(a: &Array, exponent: i64) -> Result<Array> {
    let side = match *a.shape() {
        [.., rows, columns] if rows == columns => rows,
        _ => bail!(
            LinAlg, "matrix_power", "shape {} holds no square matrix", Tuple(a.shape());
            "make the last two axes equal, or use `pow` for each element's power"
        ),
    };
    let raise = || {
        let Some(top_bit) = exponent.unsigned_abs().checked_ilog2() else {
            let spec = Spec::from(a.dtype()).device(a.device());
            return Array::full(a.shape(), Array::identity(side, spec.clone())?, spec);
        };
        let base = if exponent < 0 { inv(a)? } else { a.clone() };
        (0..top_bit).rev().try_fold(base.clone(), |power, bit| {
            let square = power.matmul(&power)?;
            if exponent.unsigned_abs() >> bit & 1 == 1 { square.matmul(&base) } else { Ok(square) }
        })
    };
    raise().map_err(|error| error.during("matrix_power"))
}
