//! Derivatives and integrals.

use polyad_core::{DType, Result, bail};

use super::coefficients;
use crate::Array;

/// The derivative of this `order`. It has that many coefficients fewer, and may have none.
///
/// # Errors
/// If `p` has more than one axis.
///
/// ```
/// # use polyad::{polynomial, prelude::*};
/// assert_eq!(polynomial::polyder(&array![1.0, 1.0, 1.0, 1.0], 2)?, array![6.0, 2.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn polyder(p: &Array, order: usize) -> Result<Array> {
    let p = coefficients("polyder", p)?;
    (0..order.min(p.size())).try_fold(p, |p, _| {
        let kept = p.slice_axis(0, ..p.size() - 1)?;
        kept.multiply(countdown("polyder", &kept)?)
    })
}

/// The integral of this `order`. `constants` holds the constant of each integration in turn, or one for
/// all of them; by default they are zero.
///
/// # Errors
/// If `p` has more than one axis, or there are too few constants.
pub fn polyint(p: &Array, order: usize, constants: Option<&Array>) -> Result<Array> {
    let p = coefficients("polyint", p)?;
    let constants = match constants {
        Some(constants) => coefficients("polyint", constants)?,
        None => Array::zeros(&[1], p.spec_beside(DType::F64))?,
    };
    if constants.size() != 1 && constants.size() < order {
        bail!(
            Value, "polyint", "there are {} constants for {order} integrations", constants.size();
            "give one for each, or one for all"
        );
    }
    // An order too great for memory fails here, and not after countless steps.
    let integrate = || {
        Array::empty(&[p.size().saturating_add(order)], p.spec_beside(DType::F64))?;
        (0..order).try_fold(p.clone(), |p, step| {
            let at = step.min(constants.size() - 1);
            let raised = p.divide(countdown("polyint", &p)?)?;
            Array::concat(&[raised, constants.slice_axis(0, at..at + 1)?], 0)
        })
    };
    integrate().map_err(|error| error.during("polyint"))
}

/// `n, n - 1, ..., 1` for the `n` coefficients of `p`.
fn countdown(operation: &'static str, p: &Array) -> Result<Array> {
    Array::iota(operation, p.size(), p.device())?.flip(0)?.add(1)
}
