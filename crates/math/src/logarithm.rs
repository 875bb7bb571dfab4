//! Logarithms and the inverse hyperbolic functions.
//!
//! All write `x = 2^k m` with `m` near 1, and use `log(m) = 2 atanh(s)` for `s = (m-1) / (m+1)`.

use std::f64::consts::{LOG2_E, LOG10_E};

use crate::exponential::exp;
use crate::real::{Real, only_if, pick, polynomial, real, split};

/// `log(m)` for `m` as `split` gives it.
#[inline(always)]
pub(crate) fn log_near_one<F: Real>(coefficients: &[f64], m: F) -> F {
    let f = m - real(1.0);
    let s = f / (m + real(1.0));
    // Since `2s = f - s f`, the main term is the exact `f`, and the rounded `s` only corrects it.
    s.mul_add((s * s).mul_add(polynomial(coefficients, s * s), -f), f)
}

#[inline(always)]
pub(crate) fn is_positive_normal<F: Real>(x: F) -> F::Truth {
    real::<F>(F::PRECISION.least_normal).less_equal(x) & x.less_equal(real(F::PRECISION.greatest))
}

/// `log(x)` for a positive normal `x`, plus a small `correction`.
#[inline(always)]
fn corrected_log<F: Real>(x: F, correction: F) -> F {
    let ((k, m), [high, low]) = (split(x), F::PRECISION.ln_2);
    let small = log_near_one(F::PRECISION.log, m) + k.mul_add(real(low), correction);
    only_if(is_positive_normal(x), k.mul_add(real(high), small))
}

#[inline(always)]
pub fn log<F: Real>(x: F) -> F {
    corrected_log(x, real(-0.0))
}

#[inline(always)]
pub fn log2<F: Real>(x: F) -> F {
    let (k, m) = split(x);
    only_if(is_positive_normal(x), log_near_one(F::PRECISION.log, m).mul_add(real(LOG2_E), k))
}

#[inline(always)]
pub fn log10<F: Real>(x: F) -> F {
    let ((k, m), [high, low]) = (split(x), F::PRECISION.log10_2);
    let small = log_near_one(F::PRECISION.log, m).mul_add(real(LOG10_E), k * real(low));
    only_if(is_positive_normal(x), k.mul_add(real(high), small))
}

#[inline(always)]
pub fn log1p<F: Real>(x: F) -> F {
    let sum = x + real(1.0);
    corrected_log(sum, (x - (sum - real(1.0))) / sum).copysign(x)
}

/// Overflow in the square turns into NaN, which leaves huge arguments to the library.
#[inline(always)]
pub fn asinh<F: Real>(x: F) -> F {
    let square = x * x;
    log1p(x.abs() + square / ((square + real(1.0)).sqrt() + real(1.0))).copysign(x)
}

#[inline(always)]
pub fn acosh<F: Real>(x: F) -> F {
    let t = x - real(1.0);
    only_if(real::<F>(1.0).less_equal(x), log1p(t + t.mul_add(t, t + t).sqrt()))
}

#[inline(always)]
pub fn atanh<F: Real>(x: F) -> F {
    let (a, one) = (x.abs(), real::<F>(1.0));
    only_if(a.less(one), (log1p((a + a) / (one - a)) * real(0.5)).copysign(x))
}

#[inline(always)]
pub fn logaddexp<F: Real>(a: F, b: F) -> F {
    pick(b.less(a), a, b) + log1p(exp(-(a - b).abs()))
}
