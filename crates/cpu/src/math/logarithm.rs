//! Logarithms and the inverse hyperbolic functions.
//!
//! All write `x = 2^k m` with `m` near 1, and use `log(m) = 2 atanh(s)` for `s = (m-1) / (m+1)`.

use std::f64::consts::LN_2;

use super::exponential::exp;
use super::real::{Real, only_if, pick, polynomial, real};

/// `log(m)` for `m` as `Real::split` gives it.
#[inline(always)]
pub(super) fn log_near_one<F: Real>(coefficients: &[F], m: F) -> F {
    let f = m - F::one();
    let s = f / (m + F::one());
    // Since `2s = f - s f`, the main term is the exact `f`, and the rounded `s` only corrects it.
    s.mul_add((s * s).mul_add(polynomial(coefficients, s * s), -f), f)
}

#[inline(always)]
pub(super) fn is_positive_normal<F: Real>(x: F) -> bool {
    (x >= F::min_positive_value()) & (x <= F::max_value())
}

/// `log(x)` for a positive normal `x`, plus a small `correction`.
#[inline(always)]
fn corrected_log<F: Real>(x: F, correction: F) -> F {
    let (k, m) = x.split();
    let small = log_near_one(F::LOG, m) + k.mul_add(F::LN_2_PARTS[1], correction);
    only_if(is_positive_normal(x), k.mul_add(F::LN_2_PARTS[0], small))
}

#[inline(always)]
pub(crate) fn log<F: Real>(x: F) -> F {
    corrected_log(x, F::neg_zero())
}

#[inline(always)]
pub(crate) fn log2<F: Real>(x: F) -> F {
    let (k, m) = x.split();
    only_if(is_positive_normal(x), log_near_one(F::LOG, m).mul_add(F::LOG2_E(), k))
}

#[inline(always)]
pub(crate) fn log10<F: Real>(x: F) -> F {
    let (k, m) = x.split();
    let small = log_near_one(F::LOG, m).mul_add(F::LOG10_E(), k * F::LOG10_2_PARTS[1]);
    only_if(is_positive_normal(x), k.mul_add(F::LOG10_2_PARTS[0], small))
}

#[inline(always)]
pub(crate) fn log1p<F: Real>(x: F) -> F {
    let sum = F::one() + x;
    corrected_log(sum, (x - (sum - F::one())) / sum).copysign(x)
}

/// Overflow in the square turns into NaN, which leaves huge arguments to the library.
#[inline(always)]
pub(crate) fn asinh<F: Real>(x: F) -> F {
    let square = x * x;
    log1p(x.abs() + square / (F::one() + (F::one() + square).sqrt())).copysign(x)
}

#[inline(always)]
pub(crate) fn acosh<F: Real>(x: F) -> F {
    let t = x - F::one();
    only_if(x >= F::one(), log1p(t + t.mul_add(t, t + t).sqrt()))
}

/// For a large negative argument, rounding can make libm's `acosh` return a number instead of NaN.
pub(crate) fn exact_acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

#[inline(always)]
pub(crate) fn atanh<F: Real>(x: F) -> F {
    let a = x.abs();
    only_if(a < F::one(), (log1p((a + a) / (F::one() - a)) * real(0.5)).copysign(x))
}

#[inline(always)]
pub(crate) fn logaddexp<F: Real>(a: F, b: F) -> F {
    pick(a > b, a, b) + log1p(exp(-(a - b).abs()))
}

pub(crate) fn exact_logaddexp(a: f64, b: f64) -> f64 {
    // Subtracting equal infinities would give NaN.
    if a == b { a + LN_2 } else { a.max(b) + (-(a - b).abs()).exp().ln_1p() }
}
