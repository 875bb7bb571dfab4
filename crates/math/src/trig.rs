//! Sine, cosine and tangent, from the quadrant and the angle within it.

use std::f64::consts::FRAC_2_PI;

use crate::real::{Real, has_minus_sign, odd_polynomial, only_if, pick, polynomial, real, rounder};

/// An angle as `n pi/2 + r`: `n + rounder`, and the sine and cosine of `r`.
#[inline(always)]
fn reduce<F: Real>(x: F) -> (F, F, F) {
    let shifted = x.mul_add(real(FRAC_2_PI), rounder());
    let (n, [high, middle, low]) = (shifted - rounder(), F::PRECISION.half_pi);
    let r = n.mul_add(real(-low), n.mul_add(real(-middle), n.mul_add(real(-high), x)));
    let r = only_if(x.less(real(F::PRECISION.largest_angle)), r);
    let cosine = (r * r).mul_add(polynomial(F::PRECISION.cos, r * r), real(1.0));
    (shifted, odd_polynomial(F::PRECISION.sin, r), cosine)
}

#[inline(always)]
fn negate_if<F: Real>(condition: F::Truth, x: F) -> F {
    pick(condition, -x, x)
}

#[inline(always)]
pub fn sin<F: Real>(x: F) -> F {
    let (n, sine, cosine) = reduce(x.abs());
    negate_if(n.has_bit(1) ^ has_minus_sign(x), pick(n.has_bit(0), cosine, sine))
}

#[inline(always)]
pub fn cos<F: Real>(x: F) -> F {
    let (n, sine, cosine) = reduce(x.abs());
    negate_if(n.has_bit(1), pick(n.has_bit(0), -sine, cosine))
}

#[inline(always)]
pub fn tan<F: Real>(x: F) -> F {
    let (n, sine, cosine) = reduce(x.abs());
    let is_odd = n.has_bit(0);
    negate_if(has_minus_sign(x), pick(is_odd, -cosine, sine) / pick(is_odd, sine, cosine))
}
