//! Floating-point division that rounds down, and its remainder.

use crate::real::{Real, is_finite, is_negative, only_if, pick, real};

/// The floor of the exact quotient, if that is below `limit`, which is at most `1 / eps`.
#[inline(always)]
fn floor_of_quotient<F: Real>(a: F, b: F, limit: f64) -> F {
    let estimate = (a / b).floor();
    // The division may have rounded up to a whole number. The exact residual's sign tells.
    let residual = (-estimate).mul_add(b, a);
    let is_too_high = !residual.equal(real(0.0)) & (is_negative(residual) ^ is_negative(b));
    let is_exact = estimate.abs().less(real(limit)) & is_finite(residual);
    only_if(is_exact, pick(is_too_high, estimate - real(1.0), estimate))
}

/// NumPy's formula rounds twice, so it is sure to give the exact floor only below this limit.
#[inline(always)]
pub fn floor_divide<F: Real>(a: F, b: F) -> F {
    floor_of_quotient(a, b, 0.25 / F::PRECISION.epsilon)
}

#[inline(always)]
pub fn remainder<F: Real>(a: F, b: F) -> F {
    (-floor_of_quotient(a, b, F::PRECISION.epsilon.recip())).mul_add(b, a).copysign(b)
}
