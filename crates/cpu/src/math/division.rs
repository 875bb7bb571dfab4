//! Floating-point division that rounds down, and its remainder.

use super::real::{Real, only_if, pick};

#[inline(always)]
pub(crate) fn floor_divide<F: Real>(a: F, b: F) -> F {
    let estimate = (a / b).floor();
    // The division may have rounded up to a whole number. The exact residual's sign tells.
    let residual = (-estimate).mul_add(b, a);
    let is_too_high = (residual != F::zero()) & ((residual < F::zero()) != (b < F::zero()));
    let is_exact = (estimate.abs() < F::epsilon().recip()) & residual.is_finite();
    only_if(is_exact, pick(is_too_high, estimate - F::one(), estimate))
}

#[inline(always)]
pub(crate) fn remainder<F: Real>(a: F, b: F) -> F {
    (-floor_divide(a, b)).mul_add(b, a).copysign(b)
}

/// With an infinite operand it is the plain quotient, as the Array API standard asks.
pub(crate) fn exact_floor_divide(a: f64, b: f64) -> f64 {
    let quotient = a / b;
    if !quotient.is_finite() || b.is_infinite() {
        return quotient;
    }
    let truncated = a % b;
    let borrow = if truncated != 0.0 && (truncated < 0.0) != (b < 0.0) { 1.0 } else { 0.0 };
    // Whole but for rounding, which NumPy resolves downwards at a tie.
    let near_whole = (a - truncated) / b - borrow;
    let floor = near_whole.floor();
    (if near_whole - floor > 0.5 { floor + 1.0 } else { floor }).copysign(quotient)
}

pub(crate) fn exact_remainder(a: f64, b: f64) -> f64 {
    let truncated = a % b;
    let has_wrong_sign = truncated != 0.0 && (truncated < 0.0) != (b < 0.0);
    if has_wrong_sign { truncated + b } else { truncated.copysign(b) }
}
