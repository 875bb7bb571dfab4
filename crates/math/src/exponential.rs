//! Exponentials and the hyperbolic functions.
//!
//! All write `x = n ln 2 + r` with a whole `n` and a small `r` (Cody and Waite), so that
//! `exp(x) = 2^n exp(r)` with a polynomial for `exp(r)`.

use std::f64::consts::{LN_2, LOG2_E};

use crate::real::{
    Real, at_least, at_most, is_negative, only_if, pick, polynomial, power_of_two, real, rounder,
};

/// `(n + rounder, r)`.
#[inline(always)]
fn reduce<F: Real>(x: F) -> (F, F) {
    let shifted = x.mul_add(real(LOG2_E), rounder());
    let (n, [high, low]) = (shifted - rounder(), F::PRECISION.ln_2);
    (shifted, n.mul_add(real(-low), n.mul_add(real(-high), x)))
}

/// `exp(r) - 1` for `|r| <= ln(2) / 2`.
#[inline(always)]
pub(crate) fn small_expm1<F: Real>(coefficients: &[f64], r: F) -> F {
    (r * r).mul_add(polynomial(coefficients, r), r)
}

/// `2^n exp(r)`, or zero if `vanishes`. Two factors reach the subnormals and infinity.
#[inline(always)]
fn rebuild<F: Real>(shifted: F, r: F, vanishes: F::Truth) -> F {
    let half = (shifted - rounder()).mul_add(real(0.5), rounder());
    let (first, second) = (power_of_two(half), power_of_two(shifted - (half - rounder())));
    // Multiplying by zero is quick, where an underflow would trap into microcode.
    small_expm1(F::PRECISION.exp, r).mul_add(first, first) * pick(vanishes, real(0.0), second)
}

/// Clamps `x` to a little beyond the range in which its exponential in base `2^(1/unit)` is neither
/// zero nor infinite. Also returns whether `x` was below that range.
#[inline(always)]
fn confine<F: Real>(x: F, unit: f64) -> (F, F::Truth) {
    let (low, high) =
        ((F::PRECISION.min_exponent - 2.0) * unit, (F::PRECISION.max_exponent + 2.0) * unit);
    (at_least(at_most(x, high), low), x.less(real(low)))
}

#[inline(always)]
pub fn exp<F: Real>(x: F) -> F {
    let (x, vanishes) = confine(x, LN_2);
    let (shifted, r) = reduce(x);
    rebuild(shifted, r, vanishes)
}

/// `exp(x + tail)`, for a `tail` below the last place of `x`.
#[inline(always)]
pub(crate) fn exp_of_sum<F: Real>(x: F, tail: F) -> F {
    let (confined, vanishes) = confine(x, LN_2);
    let (shifted, r) = reduce(confined);
    rebuild(shifted, pick(confined.equal(x), r + tail, r), vanishes)
}

#[inline(always)]
pub fn exp2<F: Real>(x: F) -> F {
    let (x, vanishes) = confine(x, 1.0);
    let shifted = x + rounder();
    rebuild(shifted, (x - (shifted - rounder())) * real(LN_2), vanishes)
}

/// `exp(x)` where that is a normal number.
#[inline(always)]
pub(crate) fn moderate_exp<F: Real>(x: F) -> F {
    let (shifted, r) = reduce(x);
    let scale = power_of_two(shifted);
    scale.mul_add(small_expm1(F::PRECISION.exp, r), scale)
}

/// `exp(x) - 1` where `2^n` is a normal number.
#[inline(always)]
fn moderate_expm1<F: Real>(x: F) -> F {
    let (shifted, r) = reduce(x);
    let scale = power_of_two(shifted);
    scale.mul_add(small_expm1(F::PRECISION.exp, r), scale - real(1.0))
}

#[inline(always)]
fn is_moderate<F: Real>(x: F) -> F::Truth {
    x.less(real(F::PRECISION.max_exponent * LN_2))
}

/// Beyond this, `1 + exp(-x)` rounds to 1 in either precision.
const SATURATION: f64 = 40.0;

#[inline(always)]
pub fn expm1<F: Real>(x: F) -> F {
    only_if(is_moderate(x), moderate_expm1(at_least(x, -SATURATION)).copysign(x))
}

#[inline(always)]
pub fn sinh<F: Real>(x: F) -> F {
    let e = moderate_expm1(x.abs());
    // The sum is `2|x|` for a tiny `x`, so halving it is exact even for subnormals.
    only_if(is_moderate(x.abs()), ((e + e / (e + real(1.0))) * real(0.5)).copysign(x))
}

#[inline(always)]
pub fn cosh<F: Real>(x: F) -> F {
    let (e, half) = (exp(x.abs()), real::<F>(0.5));
    only_if(is_moderate(x.abs()), e.mul_add(half, half / e))
}

#[inline(always)]
pub fn tanh<F: Real>(x: F) -> F {
    let e = moderate_expm1(at_most(x.abs() + x.abs(), SATURATION));
    (e / (e + real(2.0))).copysign(x)
}

/// The logistic function, from `exp(-|x|)`, which cannot overflow.
#[inline(always)]
pub fn sigmoid<F: Real>(x: F) -> F {
    let decay = exp(-at_most(x, SATURATION).abs());
    pick(is_negative(x), decay, real(1.0)) / (decay + real(1.0))
}
