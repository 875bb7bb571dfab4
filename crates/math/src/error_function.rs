//! The error function, its complement, and the activation that is built on them.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use crate::exponential::{exp_of_sum, moderate_exp};
use crate::polynomials::NORMAL_TAIL_F32;
use crate::real::{Real, at_most, is_negative, pick, polynomial, real};

/// Beyond this, `erfc` is zero in either precision.
const VANISHING: f64 = 28.0;

/// `(1 + 2x) exp(x^2) erfc(x) - 1` for `x >= 0`. With the decay divided out, it is nearly flat in a
/// variable that maps the half-line to an interval (Shepherd and Laframboise, 1981).
#[inline(always)]
fn flattened<F: Real>(x: F) -> F {
    polynomial(F::PRECISION.erfc, (x - real(4.0)) / (x + real(4.0)))
}

/// `exp(-rate * x^2)` for a `rate` that is a power of two, without the square's rounding error.
#[inline(always)]
fn decay<F: Real>(x: F, rate: f64) -> F {
    let scaled = x * real(-rate);
    let exponent = scaled * x;
    exp_of_sum(exponent, scaled.mul_add(x, -exponent))
}

/// `erfc(x)` for `x >= 0`.
#[inline(always)]
fn tail<F: Real>(x: F) -> F {
    let x = at_most(x, VANISHING);
    let decay = decay(x, 1.0);
    flattened(x).mul_add(decay, decay) / x.mul_add(real(2.0), real(1.0))
}

/// `erf(x)` for `0 <= x <= 1`.
#[inline(always)]
fn small_erf<F: Real>(x: F) -> F {
    x.mul_add(polynomial(F::PRECISION.erf, x * x), x)
}

#[inline(always)]
pub fn erf<F: Real>(x: F) -> F {
    // Keeps the side that is not picked clear of overflow and of subnormals, which are slow.
    let (near, far, one) = (at_most(x.abs(), 1.0), at_most(x.abs(), 6.0), real::<F>(1.0));
    pick(near.less(one), small_erf(near), one - tail(far)).copysign(x)
}

#[inline(always)]
pub fn erfc<F: Real>(x: F) -> F {
    // Just below one, the last place is too fine for the roundings in `tail`.
    let near = at_most(x.abs(), 0.5);
    let tail = pick(near.less(real(0.5)), real::<F>(1.0) - small_erf(near), tail(x.abs()));
    pick(is_negative(x), real::<F>(2.0) - tail, tail)
}

/// `max(x, 0)`, less `|x|` times the normal distribution's tail beyond it, so that nothing cancels.
#[inline(always)]
pub fn gelu<F: Real>(x: F) -> F {
    let (far, zero) = (at_most(x.abs(), VANISHING * SQRT_2), real::<F>(0.0));
    let share = far / far.mul_add(real(2.0 * SQRT_2), real(2.0));
    let share = flattened(far * real(FRAC_1_SQRT_2)).mul_add(share, share);
    (-share).mul_add(decay(far, 0.5), pick(zero.less(x), x, zero)).copysign(x)
}

/// [`gelu`] without a division. Unlike the others its error is absolute, as is that of a formula with
/// `1 + erf`: within 4 ULP of `x`.
#[inline(always)]
pub fn quick_gelu(x: f32) -> f32 {
    // Beyond this the tail is lost when it is added to 1.
    const FAR: f32 = 5.5;
    let far = at_most(x.abs(), FAR.into());
    let tail = moderate_exp(polynomial(NORMAL_TAIL_F32, far));
    x * pick(x < 0.0, pick(far < FAR, tail, 0.0), 1.0 - tail)
}
