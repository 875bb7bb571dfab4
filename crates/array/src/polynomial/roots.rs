//! From coefficients to roots, and back.

use polyad_core::{DType, Result, Tuple, bail};

use super::{coefficients, leading_false};
use crate::linalg::eigvals;
use crate::reduce::mean_dtype;
use crate::{Array, PadMode};

/// The roots of `p`, as the eigenvalues of its companion matrix. They are real if `p` and all of them
/// are, so the dtype depends on the values.
///
/// # Errors
/// If `p` has more than one axis, or holds NaN or infinity.
///
/// ```
/// # use polyad::{polynomial, prelude::*};
/// let roots = polynomial::roots(&array![1, -3, 2])?;
/// assert_eq!(roots.sort(0)?.round_to(9)?, array![1.0, 2.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn roots(p: &Array) -> Result<Array> {
    let p = coefficients("roots", p)?;
    let find = || {
        let counts = p.stop_gradient()?.not_equal(0)?;
        let (start, at_zero) = (leading_false(&counts)?, leading_false(&counts.flip(0)?)?);
        let degree = match p.size().checked_sub(start + at_zero + 1) {
            None => return Array::zeros(&[0], p.spec_beside(DType::F64)),
            Some(0) => return Array::zeros(&[at_zero], p.spec_beside(DType::F64)),
            Some(degree) => degree,
        };
        let p = p.astype(mean_dtype(p.dtype()))?;
        let lower = p.slice_axis(0, start + 1..start + 1 + degree)?;
        let top = lower.negative()?.divide(p.slice_axis(0, start)?)?.expand_dims(0)?;
        let shift = Array::eye(degree - 1, degree, 0, p.spec_beside(p.dtype()))?;
        let values = eigvals(&Array::concat(&[top, shift], 0)?)?;
        let is_real =
            !p.dtype().is_complex() && !values.stop_gradient()?.imag()?.any(..)?.item::<bool>()?;
        let values = if is_real { values.real()? } else { values };
        values.pad(&[[0, at_zero]], PadMode::Constant)
    };
    find().map_err(|error| error.during("roots"))
}

/// The polynomial with these roots and a leading one; for a square matrix, its characteristic
/// polynomial. It is real if the roots are, or come in exactly conjugate pairs. As in NumPy, no roots
/// give a 0-d one.
///
/// # Errors
/// If `roots` is neither a vector nor a square matrix with elements.
pub fn poly(roots: &Array) -> Result<Array> {
    let is_real = !roots.dtype().is_complex();
    let expand = || {
        let roots = match *roots.shape() {
            [0] => return Array::ones(&[], roots.spec_beside(DType::F64)),
            [] | [_] => {
                roots.with_rank(1)?.astype(mean_dtype(roots.dtype()).promote(DType::F32))?
            }
            [rows @ (1..), columns] if rows == columns => eigvals(roots)?,
            _ => bail!(
                Shape, "poly", "shape {} holds no roots", Tuple(roots.shape());
                "pass a vector, or a square matrix with elements"
            ),
        };
        let one = Array::ones(&[1], roots.spec_beside(roots.dtype()))?;
        let p = (0..roots.size()).try_fold(one, |p, at| {
            let lowered =
                p.multiply(roots.slice_axis(0, at)?)?.pad(&[[1, 0]], PadMode::Constant)?;
            p.pad(&[[0, 1]], PadMode::Constant)?.subtract(lowered)
        })?;
        let roots = roots.stop_gradient()?;
        match is_real || roots.sort(0)?.array_equal(&roots.conj()?.sort(0)?)? {
            true => p.real()?.copy(),
            false => Ok(p),
        }
    };
    expand().map_err(|error| error.during("poly"))
}
