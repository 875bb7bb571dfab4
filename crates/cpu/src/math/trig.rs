//! Sine, cosine and tangent, from the quadrant and the angle within it.

use super::real::{Real, odd_polynomial, only_if, pick, polynomial};

/// An angle as `n pi/2 + r`: `n + ROUNDER`, and the sine and cosine of `r`.
#[inline(always)]
fn reduce<F: Real>(x: F) -> (F, F, F) {
    let shifted = x.mul_add(F::FRAC_2_PI(), F::ROUNDER);
    let minus_n = F::ROUNDER - shifted;
    let [high, middle, low] = F::HALF_PI;
    let r = minus_n.mul_add(low, minus_n.mul_add(middle, minus_n.mul_add(high, x)));
    let r = only_if(x < F::LARGEST_ANGLE, r);
    (shifted, odd_polynomial(F::SIN, r), (r * r).mul_add(polynomial(F::COS, r * r), F::one()))
}

#[inline(always)]
fn negate_if<F: Real>(condition: bool, x: F) -> F {
    pick(condition, -x, x)
}

#[inline(always)]
pub(crate) fn sin<F: Real>(x: F) -> F {
    let (n, sine, cosine) = reduce(x.abs());
    negate_if(n.has_bit(1) ^ x.is_sign_negative(), pick(n.has_bit(0), cosine, sine))
}

#[inline(always)]
pub(crate) fn cos<F: Real>(x: F) -> F {
    let (n, sine, cosine) = reduce(x.abs());
    negate_if(n.has_bit(1), pick(n.has_bit(0), -sine, cosine))
}

#[inline(always)]
pub(crate) fn tan<F: Real>(x: F) -> F {
    let (n, sine, cosine) = reduce(x.abs());
    let is_odd = n.has_bit(0);
    negate_if(x.is_sign_negative(), pick(is_odd, -cosine, sine) / pick(is_odd, sine, cosine))
}
