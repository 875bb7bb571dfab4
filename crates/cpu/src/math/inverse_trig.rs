//! The inverse trigonometric functions.

use super::real::{Real, odd_polynomial, pick, polynomial, real};

/// `turns * pi/2 + x`, keeping the bits of pi/2 that rounding would lose.
#[inline(always)]
fn quarter_turns<F: Real>(turns: F, x: F) -> F {
    turns.mul_add(F::HALF_PI[0], turns.mul_add(F::HALF_PI[1], x))
}

/// Returns `(true, acos(a))`, by the half-angle formula, if `a > 1/2`. Otherwise `(false,
/// asin(a))`.
#[inline(always)]
fn arc<F: Real>(a: F) -> (bool, F) {
    let is_large = a > real(0.5);
    let square = pick(is_large, a.mul_add(real(-0.5), real(0.5)), a * a);
    let s = pick(is_large, square.sqrt(), a);
    let angle = (s * square).mul_add(polynomial(F::ASIN, square), s);
    (is_large, pick(is_large, angle + angle, angle))
}

#[inline(always)]
pub(crate) fn asin<F: Real>(x: F) -> F {
    let (is_large, angle) = arc(x.abs());
    pick(is_large, quarter_turns(F::one(), -angle), angle).copysign(x)
}

#[inline(always)]
pub(crate) fn acos<F: Real>(x: F) -> F {
    let (is_large, angle) = arc(x.abs());
    let turns = pick(is_large, pick(x < F::zero(), real(2.0), F::zero()), F::one());
    quarter_turns(turns, angle.copysign(pick(is_large, x, -x)))
}

#[inline(always)]
pub(crate) fn atan<F: Real>(x: F) -> F {
    atan2(x, F::one())
}

/// Two zeros or two infinities divide to NaN, which leaves them to the library.
#[inline(always)]
pub(crate) fn atan2<F: Real>(y: F, x: F) -> F {
    let is_steep = y.abs() > x.abs();
    let ratio = pick(is_steep, x.abs(), y.abs()) / pick(is_steep, y.abs(), x.abs());
    let angle = odd_polynomial(F::ATAN, ratio);
    let turns = pick(is_steep, F::one(), pick(x < F::zero(), real(2.0), F::zero()));
    quarter_turns(turns, pick(is_steep ^ (x < F::zero()), -angle, angle)).copysign(y)
}
