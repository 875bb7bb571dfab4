//! The error function, its complement, and the activation that is built on them.

use std::f64::consts::SQRT_2;

use super::exponential::exp_of_sum;
use super::real::{Real, at_most, pick, polynomial, real};

/// Beyond this, `erfc` is zero in either precision.
const VANISHING: f64 = 28.0;

/// `(1 + 2x) exp(x^2) erfc(x) - 1` for `x >= 0`. With the decay divided out, it is nearly flat in a
/// variable that maps the half-line to an interval (Shepherd and Laframboise, 1981).
#[inline(always)]
fn flattened<F: Real>(x: F) -> F {
    polynomial(F::ERFC, (x - real(4.0)) / (x + real(4.0)))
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
    let x = at_most(x, real(VANISHING));
    let decay = decay(x, 1.0);
    flattened(x).mul_add(decay, decay) / x.mul_add(real(2.0), F::one())
}

/// `erf(x)` for `0 <= x <= 1`.
#[inline(always)]
fn small_erf<F: Real>(x: F) -> F {
    x.mul_add(polynomial(F::ERF, x * x), x)
}

#[inline(always)]
pub(crate) fn erf<F: Real>(x: F) -> F {
    // Keeps the side that is not picked clear of overflow and of subnormals, which are slow.
    let (near, far) = (at_most(x.abs(), F::one()), at_most(x.abs(), real(6.0)));
    pick(near < F::one(), small_erf(near), F::one() - tail(far)).copysign(x)
}

#[inline(always)]
pub(crate) fn erfc<F: Real>(x: F) -> F {
    // Just below one, the last place is too fine for the roundings in `tail`.
    let near = at_most(x.abs(), real(0.5));
    let tail = pick(near < real(0.5), F::one() - small_erf(near), tail(x.abs()));
    pick(x < F::zero(), real::<F>(2.0) - tail, tail)
}

/// `max(x, 0)`, less `|x|` times the normal distribution's tail beyond it, so that nothing cancels.
#[inline(always)]
pub(crate) fn gelu<F: Real>(x: F) -> F {
    let far = at_most(x.abs(), real(VANISHING * SQRT_2));
    let share = far / far.mul_add(real(2.0 * SQRT_2), real(2.0));
    let share = flattened(far * F::FRAC_1_SQRT_2()).mul_add(share, share);
    (-share).mul_add(decay(far, 0.5), pick(x > F::zero(), x, F::zero())).copysign(x)
}

pub(crate) fn exact_gelu(x: f64) -> f64 {
    let x = -at_most(-x, VANISHING * SQRT_2);
    let z = -x / SQRT_2;
    let rounded = x * (0.5 * libm::erfc(z));
    if z.is_nan() || z < 1.0 {
        return rounded;
    }
    // The tail falls as `exp(-z^2)`, which magnifies the rounding of `z`. So take that out again.
    let (wanted, used) = (0.5 * x * x, z * z);
    let excess = (wanted - used) + ((0.5 * x).mul_add(x, -wanted) - z.mul_add(z, -used));
    rounded * (1.0 - excess)
}
