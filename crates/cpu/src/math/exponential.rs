//! Exponentials and the hyperbolic functions.
//!
//! All write `x = n ln 2 + r` with a whole `n` and a small `r` (Cody and Waite), so that
//! `exp(x) = 2^n exp(r)` with a polynomial for `exp(r)`.

use std::f64::consts::LN_2;

use super::real::{Real, at_most, only_if, pick, polynomial, real};

/// `(n + ROUNDER, r)`.
#[inline(always)]
fn reduce<F: Real>(x: F) -> (F, F) {
    let shifted = x.mul_add(F::LOG2_E(), F::ROUNDER);
    let minus_n = F::ROUNDER - shifted;
    (shifted, minus_n.mul_add(F::LN_2_PARTS[1], minus_n.mul_add(F::LN_2_PARTS[0], x)))
}

/// `exp(r) - 1` for `|r| <= ln(2) / 2`.
#[inline(always)]
pub(super) fn small_expm1<F: Real>(coefficients: &[F], r: F) -> F {
    (r * r).mul_add(polynomial(coefficients, r), r)
}

/// `2^n exp(r)`, or zero if `vanishes`. Two factors reach the subnormals and infinity.
#[inline(always)]
fn rebuild<F: Real>(shifted: F, r: F, vanishes: bool) -> F {
    let half = (shifted - F::ROUNDER).mul_add(real(0.5), F::ROUNDER);
    let (first, second) = (half.power_of_two(), (shifted - (half - F::ROUNDER)).power_of_two());
    // Multiplying by zero is quick, where an underflow would trap into microcode.
    small_expm1(F::EXP, r).mul_add(first, first) * pick(vanishes, F::zero(), second)
}

/// Clamps `x` to a little beyond the range in which its exponential in base `2^(1/unit)` is neither
/// zero nor infinite. Also returns whether `x` was below that range.
#[inline(always)]
fn confine<F: Real>(x: F, unit: f64) -> (F, bool) {
    let (low, high) = (real((F::MIN_EXPONENT - 2.0) * unit), real((F::MAX_EXPONENT + 2.0) * unit));
    (pick(x < low, low, at_most(x, high)), x < low)
}

#[inline(always)]
pub(crate) fn exp<F: Real>(x: F) -> F {
    let (x, vanishes) = confine(x, LN_2);
    let (shifted, r) = reduce(x);
    rebuild(shifted, r, vanishes)
}

/// `exp(x + tail)`, for a `tail` below the last place of `x`.
#[inline(always)]
pub(super) fn exp_of_sum<F: Real>(x: F, tail: F) -> F {
    let (confined, vanishes) = confine(x, LN_2);
    let (shifted, r) = reduce(confined);
    rebuild(shifted, pick(confined == x, r + tail, r), vanishes)
}

#[inline(always)]
pub(crate) fn exp2<F: Real>(x: F) -> F {
    let (x, vanishes) = confine(x, 1.0);
    let shifted = x + F::ROUNDER;
    rebuild(shifted, (x - (shifted - F::ROUNDER)) * F::LN_2(), vanishes)
}

/// `exp(x) - 1` where `2^n` is a normal number.
#[inline(always)]
fn moderate_expm1<F: Real>(x: F) -> F {
    let (shifted, r) = reduce(x);
    let scale = shifted.power_of_two();
    scale.mul_add(small_expm1(F::EXP, r), scale - F::one())
}

#[inline(always)]
fn is_moderate<F: Real>(x: F) -> bool {
    x < real(F::MAX_EXPONENT * LN_2)
}

/// Beyond this, `1 + exp(-x)` rounds to 1 in either precision.
const SATURATION: f64 = 40.0;

#[inline(always)]
pub(crate) fn expm1<F: Real>(x: F) -> F {
    only_if(is_moderate(x), moderate_expm1(-at_most(-x, real(SATURATION))).copysign(x))
}

#[inline(always)]
pub(crate) fn sinh<F: Real>(x: F) -> F {
    let e = moderate_expm1(x.abs());
    // The sum is `2|x|` for a tiny `x`, so halving it is exact even for subnormals.
    only_if(is_moderate(x.abs()), ((e + e / (e + F::one())) * real(0.5)).copysign(x))
}

#[inline(always)]
pub(crate) fn cosh<F: Real>(x: F) -> F {
    let (e, half) = (exp(x.abs()), real::<F>(0.5));
    only_if(is_moderate(x.abs()), e.mul_add(half, half / e))
}

#[inline(always)]
pub(crate) fn tanh<F: Real>(x: F) -> F {
    let e = moderate_expm1(at_most(x.abs() + x.abs(), real(SATURATION)));
    (e / (e + real(2.0))).copysign(x)
}

/// The logistic function of `x`, given `exp(-|x|)`, which cannot overflow.
#[inline(always)]
fn logistic<F: Real>(x: F, decay: F) -> F {
    pick(x < F::zero(), decay, F::one()) / (decay + F::one())
}

#[inline(always)]
pub(crate) fn sigmoid<F: Real>(x: F) -> F {
    logistic(x, exp(-at_most(x, real(SATURATION)).abs()))
}

pub(crate) fn exact_sigmoid(x: f64) -> f64 {
    logistic(x, (-x.abs()).exp())
}
