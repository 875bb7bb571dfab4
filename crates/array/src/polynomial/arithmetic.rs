//! Values, sums, products and quotients.

use polyad_core::primitive::BinaryOp;
use polyad_core::{Result, bail};

use super::{coefficients, leading_false};
use crate::elementwise::binary;
use crate::reduce::mean_dtype;
use crate::signal::Mode;
use crate::{Array, Index, PadMode};

/// The size up to which NumPy drops the leading coefficients of a remainder.
const NEGLIGIBLE: f64 = 1e-8;

/// The value of `p` at each element of `x`, by Horner's rule. If `p` has more axes, each coefficient
/// is an array that broadcasts with `x`.
///
/// # Errors
/// If `p` has no axes, or its coefficients do not broadcast with `x`.
pub fn polyval(p: &Array, x: &Array) -> Result<Array> {
    let Some(&count) = p.shape().first() else {
        bail!(DType, "polyval", "a 0-d array is no list of coefficients"; "pass a vector");
    };
    let step = |sum: Array, at: usize| {
        let scaled = binary(BinaryOp::Multiply, sum.into(), x.into())?;
        binary(BinaryOp::Add, scaled.into(), p.slice_axis(0, at)?.into())
    };
    (0..count).try_fold(x.zeros_like()?, step).map_err(|error| error.during("polyval"))
}

/// The polynomial `p(q(x))`.
///
/// # Errors
/// If either has more than one axis. The same holds for the sums, products and quotients here.
pub fn compose(p: &Array, q: &Array) -> Result<Array> {
    let p = coefficients("compose", p)?;
    let step = |sum: Array, at: usize| polyadd(&polymul(&sum, q)?, &p.slice_axis(0, at)?);
    let composed = (1..p.size()).try_fold(p.slice_axis(0, ..1)?, step);
    composed.map_err(|error| error.during("compose"))
}

/// The sum.
pub fn polyadd(a: &Array, b: &Array) -> Result<Array> {
    termwise("polyadd", BinaryOp::Add, a, b)
}

/// The difference.
pub fn polysub(a: &Array, b: &Array) -> Result<Array> {
    termwise("polysub", BinaryOp::Subtract, a, b)
}

fn termwise(operation: &'static str, op: BinaryOp, a: &Array, b: &Array) -> Result<Array> {
    let (a, b) = (coefficients(operation, a)?, coefficients(operation, b)?);
    let padded = |p: &Array| p.pad(&[[a.size().max(b.size()) - p.size(), 0]], PadMode::Constant);
    binary(op, padded(&a)?.into(), padded(&b)?.into()).map_err(|error| error.during(operation))
}

/// A view of `p` without its leading zeros. The zero polynomial keeps one.
///
/// Under `jit` and `vmap` a length cannot depend on values, so there a leading zero is an error.
pub fn trim(p: &Array) -> Result<Array> {
    let p = coefficients("trim", p)?;
    match p.size() {
        0 => return Array::zeros(&[1], p.spec_beside(p.dtype())),
        1 => return Ok(p),
        _ => {}
    }
    let counts = p.stop_gradient()?.not_equal(0)?;
    if counts.is_traced() {
        let message = "a traced polynomial has a leading zero; slice it off, or use `convolve`";
        return p.requiring("trim", &counts.slice_axis(0, 0)?, message.into());
    }
    p.slice_axis(0, leading_false(&counts)?.min(p.size() - 1)..)
}

/// The product of the two, after a [`trim`] of each.
pub fn polymul(a: &Array, b: &Array) -> Result<Array> {
    let product = || trim(a)?.convolve(&trim(b)?, Mode::Full);
    product().map_err(|error| error.during("polymul"))
}

/// The quotient and the remainder of `u` over `v`, by long division. As in NumPy, the remainder loses
/// its leading coefficients of size `1e-8` or less, so its length depends on the values.
///
/// ```
/// # use polyad::{polynomial, prelude::*};
/// let (quotient, remainder) = polynomial::polydiv(&array![1, 0, 1], &array![1, 1])?;
/// assert_eq!((quotient, remainder), (array![1.0, -1.0], array![2.0]));
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn polydiv(u: &Array, v: &Array) -> Result<(Array, Array)> {
    let (u, v) = (coefficients("polydiv", u)?, coefficients("polydiv", v)?);
    if u.size() == 0 || v.size() == 0 {
        bail!(Index, "polydiv", "a polynomial has no coefficients"; "pass at least one");
    }
    let dtype = mean_dtype(u.dtype()).promote(mean_dtype(v.dtype()));
    let steps = (u.size() + 1).saturating_sub(v.size());
    let divide = || {
        // Each step replaces a coefficient of the dividend by one of the quotient.
        let (mut terms, v) = (u.astype(dtype)?, v.astype(dtype)?);
        let (lead, lower) = (v.slice_axis(0, 0)?, v.slice_axis(0, 1..)?);
        for at in 0..steps {
            let term = terms.slice_axis(0, at)?.divide(&lead)?;
            let after = Index::from(at + 1..at + v.size());
            terms.slice_mut(&[after])?.try_sub_assign(lower.multiply(&term)?)?;
            terms.slice_mut(&[at.into()])?.assign(term)?;
        }
        let or_zero = |p: Array| if p.size() == 0 { trim(&p) } else { Ok(p) };
        let rest = or_zero(terms.slice_axis(0, steps..)?)?;
        let counts = rest.stop_gradient()?.abs()?.less_equal(NEGLIGIBLE)?.logical_not()?;
        let start = leading_false(&counts)?.min(rest.size() - 1);
        Ok((or_zero(terms.slice_axis(0, ..steps)?)?, rest.slice_axis(0, start..)?))
    };
    divide().map_err(|error: polyad_core::Error| error.during("polydiv"))
}
