//! Complex functions, with the branch cuts and special values of C99 and the Array API standard.
//!
//! The formulas are from Kahan, "Branch Cuts for Complex Elementary Functions" (1987), and the
//! division is Smith's (1962). The textbook forms overflow early and lose the signs of zeros.

use std::f64::consts::{FRAC_PI_2, LN_2, LN_10};

use super::integer;
use crate::arithmetic::Arithmetic;

type C = polyad_core::Complex<f64>;

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;
/// Beyond this, `x * x + 1` rounds to `x * x`.
const LARGE: f64 = 1e9;
/// Near this, `exp` overflows although its product with a sine may not.
const EXP_LIMIT: f64 = 700.0;

/// `i conj(z)`, which turns each odd hyperbolic function into its circular twin.
fn swap(z: C) -> C {
    C::new(z.im, z.re)
}

fn is_large(z: C) -> bool {
    z.re.abs().max(z.im.abs()) > LARGE
}

pub(crate) fn divide(a: C, b: C) -> C {
    if b.re == 0.0 && b.im == 0.0 {
        C::new(a.re / 0.0, a.im / 0.0)
    } else if b.re.abs() >= b.im.abs() {
        let ratio = b.im / b.re;
        C::new(a.re + a.im * ratio, a.im - a.re * ratio) / (b.re + b.im * ratio)
    } else {
        let ratio = b.re / b.im;
        C::new(a.re * ratio + a.im, a.im * ratio - a.re) / (b.im + b.re * ratio)
    }
}

pub(crate) fn reciprocal(z: C) -> C {
    divide(C::ONE, z)
}

pub(crate) fn sign(z: C) -> C {
    match (z.re.is_infinite(), z.im.is_infinite()) {
        _ if z.is_missing() => C::new(NAN, NAN),
        (true, true) => C::new(NAN, NAN),
        (true, false) => C::new(z.re.signum(), 0.0),
        (false, true) => C::new(0.0, z.im.signum()),
        _ if z == C::ZERO => C::ZERO,
        _ => {
            let z = z * scale_into_range(z);
            z / z.norm()
        }
    }
}

/// An even power of two that keeps `|z|` from overflowing or from losing bits as a subnormal.
fn scale_into_range(z: C) -> f64 {
    match z.re.abs().max(z.im.abs()) {
        1e300.. => 0.25,
        ..1e-300 => (1_u128 << 108) as f64,
        _ => 1.0,
    }
}

pub(crate) fn sqrt(z: C) -> C {
    let C { re: x, im: y } = z;
    if y.is_infinite() {
        return C::new(INFINITY, y);
    }
    if z == C::ZERO {
        return C::new(0.0, y);
    }
    let larger = match z.norm_sqr() {
        square @ 1e-290..1e290 => ((x.abs() + square.sqrt()) * 0.5).sqrt(),
        _ => {
            let scale = scale_into_range(z);
            (((x * scale).abs() + (z * scale).norm()) * 0.5).sqrt() / scale.sqrt()
        }
    };
    let smaller = y / (2.0 * larger);
    if x < 0.0 { C::new(smaller.abs(), larger.copysign(y)) } else { C::new(larger, smaller) }
}

/// `factor * exp(x) * (cos y + i sin y)`, overflowing only where the result does.
fn scaled_exp(factor: f64, x: f64, y: f64) -> C {
    let turn = C::cis(y) * factor;
    if x > EXP_LIMIT { turn * (x / 2.0).exp() * (x / 2.0).exp() } else { turn * x.exp() }
}

pub(crate) fn exp(C { re: x, im: y }: C) -> C {
    match x {
        _ if y == 0.0 => C::new(x.exp(), y),
        f64::NEG_INFINITY if !y.is_finite() => C::ZERO,
        INFINITY if !y.is_finite() => C::new(x, NAN),
        _ => scaled_exp(1.0, x, y),
    }
}

pub(crate) fn exp2(z: C) -> C {
    if z.im == 0.0 { C::new(z.re.exp2(), z.im) } else { exp(z * LN_2) }
}

pub(crate) fn expm1(z: C) -> C {
    let C { re: x, im: y } = z;
    if x.abs() < 1.0 && y.is_finite() {
        let half_sine = (y / 2.0).sin();
        C::new(x.exp_m1() * y.cos() - 2.0 * half_sine * half_sine + 0.0, x.exp() * y.sin())
    } else {
        exp(z) - 1.0
    }
}

pub(crate) fn log(z: C) -> C {
    let (larger, smaller) = (z.re.abs().max(z.im.abs()), z.re.abs().min(z.im.abs()));
    let scale = scale_into_range(z);
    let modulus = (z * scale).norm();
    let real = if (0.7..1.4).contains(&modulus) {
        smaller.mul_add(smaller, (larger - 1.0) * (larger + 1.0)).ln_1p() / 2.0
    } else {
        modulus.ln() - scale.ln()
    };
    C::new(real, z.arg())
}

pub(crate) fn log2(z: C) -> C {
    log(z) / LN_2
}

pub(crate) fn log10(z: C) -> C {
    log(z) / LN_10
}

pub(crate) fn log1p(C { re: x, im: y }: C) -> C {
    if x.abs() < 0.5 && y.abs() < 0.5 {
        C::new(y.mul_add(y, x * (2.0 + x)).ln_1p() / 2.0, y.atan2(1.0 + x))
    } else {
        log(C::new(1.0 + x, y))
    }
}

pub(crate) fn pow(base: C, exponent: C) -> C {
    /// Up to here products are more accurate than a logarithm, and exact where they can be.
    const SMALL_WHOLE: f64 = 100.0;
    if exponent == C::ZERO {
        C::ONE
    } else if base == C::ZERO {
        if exponent.re > 0.0 { C::ZERO } else { C::new(NAN, NAN) }
    } else if exponent.im == 0.0 && exponent.re.fract() == 0.0 && exponent.re.abs() < SMALL_WHOLE {
        let power = integer::pow(base, exponent.re.abs() as u64);
        if exponent.re < 0.0 { reciprocal(power) } else { power }
    } else {
        exp(exponent * log(base))
    }
}

pub(crate) fn cosh(C { re: x, im: y }: C) -> C {
    if y == 0.0 {
        C::new(x.cosh(), if x.is_nan() { y } else { x.signum() * y })
    } else if !y.is_finite() {
        C::new(if x.is_infinite() { INFINITY } else { NAN }, if x == 0.0 { 0.0 } else { NAN })
    } else if x.abs() > EXP_LIMIT {
        scaled_exp(0.5, x.abs(), x.signum() * y)
    } else {
        C::new(x.cosh() * y.cos(), x.sinh() * y.sin())
    }
}

pub(crate) fn sinh(C { re: x, im: y }: C) -> C {
    if y == 0.0 {
        C::new(x.sinh(), y)
    } else if !y.is_finite() {
        C::new(if x == 0.0 || x.is_infinite() { x } else { NAN }, NAN)
    } else if x.abs() > EXP_LIMIT {
        let w = scaled_exp(0.5, x.abs(), y);
        C::new(x.signum() * w.re, w.im)
    } else {
        C::new(x.sinh() * y.cos(), x.cosh() * y.sin())
    }
}

pub(crate) fn tanh(C { re: x, im: y }: C) -> C {
    /// Beyond this, `tanh(x)` rounds to 1.
    const SATURATION: f64 = 22.0;
    if x.is_infinite() {
        C::new(x.signum(), 0_f64.copysign(y))
    } else if y == 0.0 {
        C::new(x.tanh(), y)
    } else if !y.is_finite() {
        C::new(if x == 0.0 { x } else { NAN }, NAN)
    } else if x.abs() > SATURATION {
        C::new(x.signum(), 4.0 * y.sin() * y.cos() * (-2.0 * x.abs()).exp())
    } else {
        let (t, s) = (y.tan(), x.sinh());
        let secant_squared = 1.0 + t * t;
        C::new(secant_squared * x.cosh() * s, t) / (1.0 + secant_squared * s * s)
    }
}

pub(crate) fn cos(z: C) -> C {
    cosh(C::new(-z.im, z.re))
}

pub(crate) fn sin(z: C) -> C {
    swap(sinh(swap(z)))
}

pub(crate) fn tan(z: C) -> C {
    swap(tanh(swap(z)))
}

/// `sqrt(1 - z)` and `sqrt(1 + z)`, each on the right side of its cut.
fn roots_about_one(z: C) -> (C, C) {
    (sqrt(C::new(1.0 - z.re, -z.im)), sqrt(C::new(1.0 + z.re, z.im)))
}

pub(crate) fn acos(z: C) -> C {
    let C { re: x, im: y } = z;
    if z.is_missing() {
        let has_infinity = x.is_infinite() || y.is_infinite();
        let imaginary = if has_infinity { -INFINITY.copysign(y) } else { NAN };
        C::new(if x == 0.0 { FRAC_PI_2 } else { NAN }, imaginary)
    } else if is_large(z) {
        C::new(z.arg().abs(), -(log(z).re + LN_2).copysign(y))
    } else {
        let (below, above) = roots_about_one(z);
        C::new(
            2.0 * below.re.atan2(above.re),
            libm::asinh(above.re * below.im - above.im * below.re),
        )
    }
}

pub(crate) fn acosh(z: C) -> C {
    let w = acos(z);
    C::new(w.im.abs(), w.re.copysign(z.im))
}

pub(crate) fn asin(z: C) -> C {
    let C { re: x, im: y } = z;
    let imaginary = -acos(z).im;
    if z.is_missing() {
        C::new(if x == 0.0 { x } else { NAN }, imaginary)
    } else if is_large(z) {
        C::new(x.atan2(y.abs()), imaginary)
    } else {
        let (below, above) = roots_about_one(z);
        C::new(x.atan2(below.re * above.re - below.im * above.im), imaginary)
    }
}

pub(crate) fn asinh(z: C) -> C {
    swap(asin(swap(z)))
}

pub(crate) fn atanh(z: C) -> C {
    let (x, y) = (z.re.abs(), z.im.abs());
    let (real, imaginary) = if x.is_infinite() || y.is_infinite() {
        (0.0, if y.is_nan() { NAN } else { FRAC_PI_2 })
    } else if z.is_missing() {
        (if x == 0.0 { x } else { NAN }, NAN)
    } else if is_large(z) {
        let inverse = reciprocal(C::new(x, y) * 0.25) * 0.25;
        (inverse.re, FRAC_PI_2 + inverse.im)
    } else if x == 1.0 && y < 1.0 / LARGE {
        ((LN_2 - y.ln()) / 2.0, (2.0 * y).atan2(-y * y + 0.0) / 2.0)
    } else {
        let gap = 1.0 - x;
        (
            (4.0 * x / (gap * gap + y * y)).ln_1p() / 4.0,
            (2.0 * y).atan2(gap * (1.0 + x) - y * y) / 2.0,
        )
    };
    C::new(real.copysign(z.re), imaginary.copysign(z.im))
}

pub(crate) fn atan(z: C) -> C {
    swap(atanh(swap(z)))
}
