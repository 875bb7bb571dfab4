//! Formulas for the functions of floats that ONNX lacks, or that onnxruntime has only in single
//! precision. Each is right to a few units in the last place, and keeps NumPy's special values.

use std::f64::consts::{LN_2, PI};

use polyad_core::DType;

use super::arithmetic::{copysign, signbit};
use super::builder::{Builder, Tensor};

/// Kahan's method: dividing by `u - 1` undoes the rounding of `u = 1 + x`.
pub(super) fn log1p(b: &Builder, x: &Tensor) -> Tensor {
    let u = b.with("Add", x, 1.0);
    let rounded = b.with("Sub", &u, 1.0);
    let ratio = b.replace(&b.binary("Div", x, &rounded), &b.binary("Equal", &u, x), 1.0);
    b.select(&is_nonzero(b, &rounded), &b.binary("Mul", &b.unary("Log", &u), &ratio), x)
}

/// Near zero, dividing by `log(u)` undoes the rounding of `u = exp(x)`.
pub(super) fn expm1(b: &Builder, x: &Tensor) -> Tensor {
    let u = b.unary("Exp", x);
    let plain = b.with("Sub", &u, 1.0);
    let mended = b.binary("Mul", &plain, &b.binary("Div", x, &b.unary("Log", &u)));
    let near = b.select(&is_nonzero(b, &plain), &mended, x);
    b.select(&b.with("Greater", &b.unary("Abs", x), 1.0), &plain, &near)
}

fn is_nonzero(b: &Builder, x: &Tensor) -> Tensor {
    b.with("Greater", &b.unary("Abs", x), 0.0)
}

fn square(b: &Builder, x: &Tensor) -> Tensor {
    b.binary("Mul", x, x)
}

/// `x`, but no greater than `most`. NaN stays.
fn capped(b: &Builder, x: &Tensor, most: f64) -> Tensor {
    b.replace(x, &b.with("Greater", x, most), most)
}

/// The logarithm to `base`. For an exact power of the base, it is exactly a whole number. Subnormal
/// numbers are left out of that test, since they have too few digits to tell whether they are
/// powers.
pub(super) fn logarithm(b: &Builder, x: &Tensor, base: f64) -> Tensor {
    let near = b.with("Div", &b.unary("Log", x), base.ln());
    let whole = b.unary("Round", &near);
    let is_power = b.binary("Equal", &b.with_first("Pow", base, &whole), x);
    let is_normal =
        b.with("Greater", x, x.dtype.float_info().map_or(0.0, |info| info.smallest_normal));
    b.select(&b.binary("And", &is_power, &is_normal), &whole, &near)
}

pub(super) fn logaddexp(b: &Builder, x: &Tensor, y: &Tensor) -> Tensor {
    let gap = b.replace(&b.unary("Abs", &b.binary("Sub", x, y)), &b.binary("Equal", x, y), 0.0);
    b.binary("Add", &b.binary("Max", x, y), &log1p(b, &b.unary("Exp", &b.unary("Neg", &gap))))
}

/// Written out, because onnxruntime's `Sigmoid` gives zero from -18 down.
pub(super) fn sigmoid(b: &Builder, x: &Tensor) -> Tensor {
    b.unary("Reciprocal", &b.with("Add", &b.unary("Exp", &b.unary("Neg", x)), 1.0))
}

/// A step of Newton's method undoes the rounding of 1/3.
pub(super) fn cbrt(b: &Builder, x: &Tensor) -> Tensor {
    let size = b.unary("Abs", x);
    let near = b.with("Pow", &size, 1.0 / 3.0);
    let excess = b.binary("Sub", &near, &b.binary("Div", &size, &square(b, &near)));
    let excess = b.replace(&excess, &b.unary("IsNaN", &excess), 0.0);
    copysign(b, &b.binary("Sub", &near, &b.with("Div", &excess, 3.0)), x)
}

pub(super) fn tan(b: &Builder, x: &Tensor) -> Tensor {
    b.binary("Div", &b.unary("Sin", x), &b.unary("Cos", x))
}

/// In double precision, it takes the single-precision angle and adds the angle by which that falls
/// short. The correction is so small that it equals its own tangent.
pub(super) fn atan(b: &Builder, x: &Tensor) -> Tensor {
    if x.dtype != DType::F64 {
        return b.unary("Atan", x);
    }
    let slope = capped(b, &b.unary("Abs", x), 1e30);
    let near = b.cast(&b.unary("Atan", &b.cast(&slope, DType::F32)), x.dtype);
    let [sin, cos] = ["Sin", "Cos"].map(|operator| b.unary(operator, &near));
    let up = b.binary("Sub", &b.binary("Mul", &slope, &cos), &sin);
    let across = b.binary("Add", &b.binary("Mul", &slope, &sin), &cos);
    copysign(b, &b.binary("Add", &near, &b.binary("Div", &up, &across)), x)
}

pub(super) fn asin(b: &Builder, x: &Tensor) -> Tensor {
    let rest = b.binary("Mul", &b.with_first("Sub", 1.0, x), &b.with("Add", x, 1.0));
    atan(b, &b.binary("Div", x, &b.unary("Sqrt", &rest)))
}

pub(super) fn acos(b: &Builder, x: &Tensor) -> Tensor {
    let ratio = b.binary("Div", &b.with_first("Sub", 1.0, x), &b.with("Add", x, 1.0));
    b.with("Mul", &atan(b, &b.unary("Sqrt", &ratio)), 2.0)
}

pub(super) fn atan2(b: &Builder, y: &Tensor, x: &Tensor) -> Tensor {
    let [up, across] = [y, x].map(|side| b.unary("Abs", side));
    let diagonal = b.cast(&b.with("Greater", &up, 0.0), x.dtype);
    let slope =
        b.select(&b.binary("Equal", &up, &across), &diagonal, &b.binary("Div", &up, &across));
    let angle = atan(b, &slope);
    copysign(b, &b.select(&signbit(b, x), &b.with_first("Sub", PI, &angle), &angle), y)
}

/// `exp(|x|) / 2`, which overflows later than `exp` does.
fn half_exp(b: &Builder, x: &Tensor) -> Tensor {
    let root = b.unary("Exp", &b.with("Mul", &b.unary("Abs", x), 0.5));
    b.binary("Mul", &b.with("Mul", &root, 0.5), &root)
}

pub(super) fn cosh(b: &Builder, x: &Tensor) -> Tensor {
    let half = half_exp(b, x);
    b.binary("Add", &half, &b.with_first("Div", 0.25, &half))
}

pub(super) fn sinh(b: &Builder, x: &Tensor) -> Tensor {
    let size = b.unary("Abs", x);
    let rise = expm1(b, &size);
    let twice = b.binary("Add", &rise, &b.binary("Div", &rise, &b.with("Add", &rise, 1.0)));
    let is_large = b.with("Greater", &size, 20.0);
    copysign(b, &b.select(&is_large, &half_exp(b, x), &b.with("Mul", &twice, 0.5)), x)
}

/// `log(1 + excess)`. For a large `x` that might overflow, so it gives `log(2 x)`, which is then
/// equal to it.
fn area(b: &Builder, x: &Tensor, excess: &Tensor) -> Tensor {
    let far = b.with("Add", &b.unary("Log", x), LN_2);
    b.select(&b.with("Greater", x, 1e9), &far, &log1p(b, excess))
}

pub(super) fn asinh(b: &Builder, x: &Tensor) -> Tensor {
    let (size, squared) = (b.unary("Abs", x), square(b, x));
    let divisor = b.with("Add", &b.unary("Sqrt", &b.with("Add", &squared, 1.0)), 1.0);
    copysign(b, &area(b, &size, &b.binary("Add", &size, &b.binary("Div", &squared, &divisor))), x)
}

pub(super) fn acosh(b: &Builder, x: &Tensor) -> Tensor {
    let [less, more] = ["Sub", "Add"].map(|operator| b.with(operator, x, 1.0));
    let root = b.binary("Mul", &b.unary("Sqrt", &less), &b.unary("Sqrt", &more));
    area(b, x, &b.binary("Add", &less, &root))
}

pub(super) fn atanh(b: &Builder, x: &Tensor) -> Tensor {
    let size = b.unary("Abs", x);
    let excess = b.binary("Div", &b.with("Mul", &size, 2.0), &b.with_first("Sub", 1.0, &size));
    copysign(b, &b.with("Mul", &log1p(b, &excess), 0.5), x)
}

/// From here on, [`tail`] is zero in every dtype.
const FAR: f64 = 40.0;

/// `erfc(z)`, where `z * z` is `scale * x * x` and `z` is not negative.
///
/// That is `2 z / pi * exp(-z^2)` times the integral of `exp(-t^2) / (z^2 + t^2)` from 0 on. The
/// midpoint rule with a step of `h` is off by about `exp(-(pi / h)^2)`, once a term makes up for the
/// integrand's poles. No term is negative, so nothing cancels.
fn tail(b: &Builder, x: &Tensor, scale: f64) -> Tensor {
    let (step, terms) = if x.dtype == DType::F64 { (0.5, 12) } else { (0.7, 6) };
    let size = capped(b, &b.unary("Abs", x), FAR);
    // Splits off the first 12 bits, whose square is exact. A rounding error in the exponent would
    // be magnified by `exp`, in proportion to the exponent.
    let high = b.with("Div", &b.unary("Floor", &b.with("Mul", &size, 64.0)), 64.0);
    let rest = b.binary("Mul", &b.binary("Sub", &size, &high), &b.binary("Add", &size, &high));
    let [most, rest] =
        [square(b, &high), rest].map(|part| b.unary("Exp", &b.with("Mul", &part, -scale)));

    let z = b.with("Mul", &size, scale.sqrt());
    let squared = square(b, &z);
    let term = |at: u8| {
        let t = (f64::from(at) + 0.5) * step;
        b.with_first("Div", 2.0 * step / PI * (-t * t).exp(), &b.with("Add", &squared, t * t))
    };
    let sum = (0..terms - 1).rfold(term(terms - 1), |sum, at| b.binary("Add", &sum, &term(at)));
    let integral = b.binary("Mul", &b.binary("Mul", &b.binary("Mul", &sum, &z), &rest), &most);
    let growth = b.unary("Exp", &b.with("Mul", &z, 2.0 * PI / step));
    let poles = b.with_first("Div", 2.0, &b.with("Add", &growth, 1.0));
    b.binary("Add", &integral, &b.replace(&poles, &b.with("Greater", &z, PI / step), 0.0))
}

pub(super) fn erfc(b: &Builder, x: &Tensor) -> Tensor {
    let tail = tail(b, x, 1.0);
    b.select(&b.with("Less", x, 0.0), &b.with_first("Sub", 2.0, &tail), &tail)
}

/// Near zero it is Taylor's series.
pub(super) fn erf(b: &Builder, x: &Tensor) -> Tensor {
    let coefficient = |n: u8| {
        let factorial: f64 = (1..=n).map(|factor| -f64::from(factor)).product();
        std::f64::consts::FRAC_2_SQRT_PI / (factorial * f64::from(2 * n + 1))
    };
    let (size, squared) = (b.unary("Abs", x), square(b, x));
    let series = (0..12).rfold(b.number(coefficient(12), x.dtype), |higher, n| {
        b.with("Add", &b.binary("Mul", &higher, &squared), coefficient(n))
    });
    let (near, far) = (b.binary("Mul", &series, &size), b.with_first("Sub", 1.0, &tail(b, x, 1.0)));
    copysign(b, &b.select(&b.with("Less", &size, 0.5), &near, &far), x)
}

pub(super) fn gelu(b: &Builder, x: &Tensor) -> Tensor {
    let beyond = b.with("Mul", &tail(b, x, 0.5), 0.5);
    let chance = b.select(&b.with("Less", x, 0.0), &beyond, &b.with_first("Sub", 1.0, &beyond));
    b.binary("Mul", &b.replace(x, &b.with("Less", x, -FAR), -FAR), &chance)
}
