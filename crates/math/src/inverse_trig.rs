//! The inverse trigonometric functions.

use crate::real::{Real, is_negative, odd_polynomial, pick, polynomial, real};

/// `turns * pi/2 + x`, keeping the bits of pi/2 that rounding would lose.
#[inline(always)]
fn quarter_turns<F: Real>(turns: F, x: F) -> F {
    let [high, low, _] = F::PRECISION.half_pi;
    turns.mul_add(real(high), turns.mul_add(real(low), x))
}

/// Returns `(true, acos(a))`, by the half-angle formula, if `a > 1/2`. Otherwise `(false,
/// asin(a))`.
#[inline(always)]
fn arc<F: Real>(a: F) -> (F::Truth, F) {
    let is_large = real::<F>(0.5).less(a);
    let square = pick(is_large, a.mul_add(real(-0.5), real(0.5)), a * a);
    let s = pick(is_large, square.sqrt(), a);
    let angle = (s * square).mul_add(polynomial(F::PRECISION.asin, square), s);
    (is_large, pick(is_large, angle + angle, angle))
}

#[inline(always)]
pub fn asin<F: Real>(x: F) -> F {
    let (is_large, angle) = arc(x.abs());
    pick(is_large, quarter_turns(real(1.0), -angle), angle).copysign(x)
}

#[inline(always)]
pub fn acos<F: Real>(x: F) -> F {
    let (is_large, angle) = arc(x.abs());
    let turns = pick(is_large, pick::<F>(is_negative(x), real(2.0), real(0.0)), real(1.0));
    quarter_turns(turns, angle.copysign(pick(is_large, x, -x)))
}

#[inline(always)]
pub fn atan<F: Real>(x: F) -> F {
    atan2(x, real(1.0))
}

/// Two zeros or two infinities divide to NaN, which leaves them to the library.
#[inline(always)]
pub fn atan2<F: Real>(y: F, x: F) -> F {
    let is_steep = x.abs().less(y.abs());
    let ratio = pick(is_steep, x.abs(), y.abs()) / pick(is_steep, y.abs(), x.abs());
    let angle = odd_polynomial(F::PRECISION.atan, ratio);
    let turns = pick(is_steep, real(1.0), pick::<F>(is_negative(x), real(2.0), real(0.0)));
    quarter_turns(turns, pick(is_steep ^ is_negative(x), -angle, angle)).copysign(y)
}
