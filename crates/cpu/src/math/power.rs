//! Powers and roots.

use std::f64::consts::{LN_2, LOG2_E};

use super::exponential::{exp, exp_of_sum, small_expm1};
use super::logarithm::{is_positive_normal, log, log_near_one};
use super::polynomials::{POW_EXP_F32, POW_LOG_F32, POW_LOG_F64};
use super::real::{Real, at_most, only_if, pick, polynomial, real};

/// `exp(y log x)`, where the logarithm needs about ten more bits than the result, because the
/// exponential turns the product's absolute error into a relative one.
#[inline(always)]
pub(crate) fn pow<F: Real>(x: F, y: F) -> F {
    let base = x.abs();
    let (magnitude, is_ordinary): (F, _) = if size_of::<F>() == size_of::<f32>() {
        (real(single_pow(base.cast(), y.cast())), is_positive_normal(base.cast::<f64>()))
    } else {
        (real(double_pow(base.cast(), y.cast())), is_positive_normal(base))
    };
    let half = y * real(0.5);
    let (is_negative, is_whole, is_odd) = (x < F::zero(), y.floor() == y, half.floor() != half);
    let is_good = is_ordinary & y.is_finite() & (is_whole | !is_negative);
    only_if(is_good, pick(is_negative & is_odd, -magnitude, magnitude))
}

/// Accurate to single precision, by working in double.
#[inline(always)]
fn single_pow(x: f64, y: f64) -> f64 {
    /// An exponent that overflows `f32`, but is well within the range of `f64`.
    const LIMIT: f64 = 200.0;
    let (k, m) = x.split();
    let exponent = y * log_near_one(POW_LOG_F32, m).mul_add(LOG2_E, k);
    let exponent = -at_most(-at_most(exponent, LIMIT), LIMIT);
    let shifted = exponent + f64::ROUNDER;
    let scale = shifted.power_of_two();
    small_expm1(POW_EXP_F32, (exponent - (shifted - f64::ROUNDER)) * LN_2).mul_add(scale, scale)
}

/// Accurate to double precision, by carrying the logarithm as a sum of two doubles (Dekker).
#[inline(always)]
fn double_pow(x: f64, y: f64) -> f64 {
    const TWO_THIRDS: (f64, f64) = (2.0 / 3.0, 3.700743415417188e-17);
    let (k, m) = x.split();

    // s = (m - 1) / (m + 1), corrected by the residual of f - s (2 + f).
    let (f, inverse) = (m - 1.0, 1.0 / (m + 1.0));
    let s = f * inverse;
    let s_tail = (-s).mul_add(f, s.mul_add(-2.0, f)) * inverse;

    // log(m) = 2s + (2/3) s^3 + s^5 P(s^2), in which the last term is small enough for one double.
    let (square, square_tail) = product((s, 0.0), s);
    let (cube, cube_tail) = product((square, square_tail), s);
    let (cubic, cubic_tail) = product(TWO_THIRDS, cube);
    let rest = cube * square * polynomial(POW_LOG_F64, square);
    let slope = square.mul_add(square.mul_add(2.0, 2.0), 2.0);
    let tails = cube_tail.mul_add(TWO_THIRDS.0, cubic_tail) + s_tail * slope;

    let (whole, whole_tail) = product((f64::LN_2_PARTS[0], f64::LN_2_PARTS[1]), k);
    let logarithm = add(add((whole, whole_tail + tails), s + s), cubic);
    let (head, tail) = add(logarithm, rest);
    let (exponent, exponent_tail) = product((head, tail), y);
    exp_of_sum(exponent, exponent_tail)
}

/// `(head + tail) * factor` as a head and a tail.
#[inline(always)]
fn product((head, tail): (f64, f64), factor: f64) -> (f64, f64) {
    let rounded = head * factor;
    (rounded, tail.mul_add(factor, head.mul_add(factor, -rounded)))
}

/// `head + tail + term` as a head and a tail, for a `head` that is zero or larger than `term`.
#[inline(always)]
fn add((head, tail): (f64, f64), term: f64) -> (f64, f64) {
    let rounded = head + term;
    (rounded, tail + (term - (rounded - head)))
}

/// One step of Newton's method mends the error that the logarithm leaves.
#[inline(always)]
pub(crate) fn cbrt<F: Real>(x: F) -> F {
    let third = real::<F>(1.0 / 3.0);
    let root = exp(log(x.abs()) * third);
    let square = root * root;
    // The residual keeps the square's rounding error, so that a perfect cube gets its exact root.
    let residual = root.mul_add(-root.mul_add(root, -square), (-square).mul_add(root, x.abs()));
    let is_clear_of_underflow = x.abs() > F::min_positive_value() / F::epsilon();
    only_if(is_clear_of_underflow, (residual / square).mul_add(third, root).copysign(x))
}

#[inline(always)]
pub(crate) fn hypot<F: Real>(a: F, b: F) -> F {
    let square = a.mul_add(a, b * b);
    let is_in_range = (square > F::min_positive_value() / F::epsilon()) & square.is_finite();
    only_if(is_in_range | ((a == F::zero()) & (b == F::zero())), square.sqrt())
}
