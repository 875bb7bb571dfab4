//! Floating-point division that rounds down, and its remainder.

use super::real::{Real, only_if, pick, real};

/// The floor of the exact quotient, if that is below `limit`, which is at most `1 / eps`.
#[inline(always)]
fn floor_of_quotient<F: Real>(a: F, b: F, limit: F) -> F {
    let estimate = (a / b).floor();
    // The division may have rounded up to a whole number. The exact residual's sign tells.
    let residual = (-estimate).mul_add(b, a);
    let is_too_high = (residual != F::zero()) & ((residual < F::zero()) != (b < F::zero()));
    let is_exact = (estimate.abs() < limit) & residual.is_finite();
    only_if(is_exact, pick(is_too_high, estimate - F::one(), estimate))
}

/// NumPy's formula rounds twice, so it is sure to give the exact floor only below this limit.
#[inline(always)]
pub(crate) fn floor_divide<F: Real>(a: F, b: F) -> F {
    floor_of_quotient(a, b, real::<F>(0.25) / F::epsilon())
}

#[inline(always)]
pub(crate) fn remainder<F: Real>(a: F, b: F) -> F {
    (-floor_of_quotient(a, b, F::epsilon().recip())).mul_add(b, a).copysign(b)
}

/// NumPy's formula, in the operands' own precision so that it rounds alike. With an infinite
/// operand it is the plain quotient, as the Array API standard asks.
pub(crate) fn exact_floor_divide<F: Real>(a: F, b: F) -> F {
    let (quotient, zero, one) = (a / b, F::zero(), F::one());
    if b == zero || a.is_infinite() || b.is_infinite() {
        return quotient;
    }
    let truncated = a % b;
    let borrow = if truncated != zero && (truncated < zero) != (b < zero) { one } else { zero };
    // This is a whole number except for rounding error. NumPy rounds a tie down.
    let near_whole = (a - truncated) / b - borrow;
    let floor = near_whole.floor();
    (if near_whole - floor > real(0.5) { floor + one } else { floor }).copysign(quotient)
}

pub(crate) fn exact_remainder(a: f64, b: f64) -> f64 {
    let truncated = a % b;
    let has_wrong_sign = truncated != 0.0 && (truncated < 0.0) != (b < 0.0);
    if has_wrong_sign { truncated + b } else { truncated.copysign(b) }
}
