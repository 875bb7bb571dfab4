//! Real functions for the arguments that `polyad_math` declines, where the system's library has none
//! with NumPy's meaning.

use std::f64::consts::{LN_2, SQRT_2};

use num_traits::Float;

/// NumPy's formula, in the operands' own precision so that it rounds alike. With an infinite
/// operand it is the plain quotient, as the Array API standard asks.
pub(crate) fn floor_divide<F: Float>(a: F, b: F) -> F {
    let (quotient, zero, one) = (a / b, F::zero(), F::one());
    if b == zero || a.is_infinite() || b.is_infinite() {
        return quotient;
    }
    let truncated = a % b;
    let borrow = if truncated != zero && (truncated < zero) != (b < zero) { one } else { zero };
    // This is a whole number except for rounding error. NumPy rounds a tie down.
    let near_whole = (a - truncated) / b - borrow;
    let floor = near_whole.floor();
    (if near_whole - floor > one / (one + one) { floor + one } else { floor }).copysign(quotient)
}

pub(crate) fn remainder(a: f64, b: f64) -> f64 {
    let truncated = a % b;
    let has_wrong_sign = truncated != 0.0 && (truncated < 0.0) != (b < 0.0);
    if has_wrong_sign { truncated + b } else { truncated.copysign(b) }
}

/// For a large negative argument, rounding can make libm's `acosh` return a number instead of NaN.
pub(crate) fn acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

pub(crate) fn logaddexp(a: f64, b: f64) -> f64 {
    // Subtracting equal infinities would give NaN.
    if a == b { a + LN_2 } else { a.max(b) + (-(a - b).abs()).exp().ln_1p() }
}

pub(crate) fn gelu(x: f64) -> f64 {
    // Below this the result is zero, and an infinity would make it NaN.
    let x = x.clamp(-40.0, f64::INFINITY);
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

pub(crate) fn sigmoid(x: f64) -> f64 {
    let decay = (-x.abs()).exp();
    (if x < 0.0 { decay } else { 1.0 }) / (decay + 1.0)
}
