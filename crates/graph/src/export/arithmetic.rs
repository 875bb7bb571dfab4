//! Formulas for signs, powers, shifts and divisions, which keep NumPy's special values.

use polyad_core::DType;

use super::builder::{Builder, Tensor, common_shape};
use crate::nodes::Attribute;

/// Whether the sign bit is set. Adding the reciprocal reveals the sign of a zero.
pub(super) fn signbit(b: &Builder, x: &Tensor) -> Tensor {
    b.with("Less", &b.binary("Add", x, &b.unary("Reciprocal", x)), 0.0)
}

/// 1, with the sign of `x`.
pub(super) fn unit(b: &Builder, x: &Tensor) -> Tensor {
    b.replace(&b.number(1.0, x.dtype), &signbit(b, x), -1.0)
}

pub(super) fn copysign(b: &Builder, x: &Tensor, sign: &Tensor) -> Tensor {
    b.binary("Mul", &b.unary("Abs", x), &unit(b, sign))
}

pub(super) fn hypot(b: &Builder, x: &Tensor, y: &Tensor) -> Tensor {
    let [x, y] = [x, y].map(|side| b.unary("Abs", side));
    let [long, short] = ["Max", "Min"].map(|operator| b.binary(operator, &x, &y));
    let ratio = b.replace(&b.binary("Div", &short, &long), &b.with("Equal", &long, 0.0), 0.0);
    let length = b.binary(
        "Mul",
        &long,
        &b.unary("Sqrt", &b.with("Add", &b.binary("Mul", &ratio, &ratio), 1.0)),
    );
    let [is_x, is_y] = [x, y].map(|side| b.with("Equal", &side, f64::INFINITY));
    b.replace(&length, &b.binary("Or", &is_x, &is_y), f64::INFINITY)
}

/// Raises by repeated squaring, since runtimes compute `Pow` in floats and lose the low bits.
pub(super) fn integer_power(b: &Builder, base: &Tensor, exponent: &Tensor) -> Tensor {
    let (mut power, mut base, mut exponent) =
        (b.number(1.0, base.dtype), base.clone(), exponent.clone());
    for _ in 0..8 * base.dtype.itemsize() {
        let is_even = b.with("Equal", &b.with("BitwiseAnd", &exponent, 1.0), 0.0);
        power = b.binary("Mul", &power, &b.replace(&base, &is_even, 1.0));
        (base, exponent) = (b.binary("Mul", &base, &base), b.with("Div", &exponent, 2.0));
    }
    power
}

pub(super) fn shifted_left(b: &Builder, x: &Tensor, count: &Tensor) -> Tensor {
    shifted(b, x, count, "LEFT")
}

/// ONNX shifts only unsigned numbers. So a negative number has its bits flipped before the shift,
/// and flipped back after it.
pub(super) fn shifted_right(b: &Builder, x: &Tensor, count: &Tensor) -> Tensor {
    let sign = b.with_first("Sub", 0.0, &b.cast(&b.with("Less", x, 0.0), x.dtype));
    b.binary("BitwiseXor", &shifted(b, &b.binary("BitwiseXor", x, &sign), count, "RIGHT"), &sign)
}

/// A count out of range shifts every bit out.
fn shifted(b: &Builder, x: &Tensor, count: &Tensor, direction: &str) -> Tensor {
    let [bits, count] = [x, count].map(|x| b.cast(x, DType::U64));
    let direction = [("direction", Attribute::Text(direction.into()))];
    let moved = b.op("BitShift", [&bits, &b.with("BitwiseAnd", &count, 63.0)], direction);
    let moved = b.cast(&moved.typed(DType::U64, &common_shape(&[&bits, &count])), x.dtype);
    b.binary("Mul", &moved, &b.cast(&b.with("Less", &count, 64.0), x.dtype))
}

/// A division that is rounded towards zero.
struct Division {
    quotient: Tensor,
    left: Tensor,
    /// Where the quotient is one more than it would be if it were rounded down.
    is_above_floor: Tensor,
}

fn divided(b: &Builder, x: &Tensor, y: &Tensor) -> Division {
    let (quotient, left);
    if x.dtype.is_inexact() {
        left = b
            .op("Mod", [x, y], [("fmod", Attribute::Int(1))])
            .typed(x.dtype, &common_shape(&[x, y]));
        quotient = b.binary("Div", &b.binary("Sub", x, &left), y);
    } else {
        // Dividing by 0 or -1 can make a processor trap. For those divisors, multiplying instead
        // gives NumPy's answer.
        let is_trivial = b.binary("Equal", &b.unary("Sign", y), y);
        let divisor = b.replace(y, &is_trivial, 1.0);
        let whole = b.binary("Div", x, &divisor);
        left = b.binary("Sub", x, &b.binary("Mul", &whole, &divisor));
        quotient = b.select(&is_trivial, &b.binary("Mul", x, y), &whole);
    }
    let is_above_floor = b.with("Less", &b.binary("Mul", &left, &b.unary("Sign", y)), 0.0);
    Division { quotient, left, is_above_floor }
}

pub(super) fn remainder(b: &Builder, x: &Tensor, y: &Tensor) -> Tensor {
    let Division { left, is_above_floor, .. } = divided(b, x, y);
    let left = b.select(&is_above_floor, &b.binary("Add", &left, y), &left);
    if x.dtype.is_inexact() { copysign(b, &left, y) } else { left }
}

pub(super) fn floor_divide(b: &Builder, x: &Tensor, y: &Tensor) -> Tensor {
    let Division { quotient, is_above_floor, .. } = divided(b, x, y);
    let floor = b.binary("Sub", &quotient, &b.cast(&is_above_floor, x.dtype));
    if !x.dtype.is_inexact() {
        return floor;
    }
    // The quotient is a whole number except for rounding error. NumPy rounds it to the nearest one,
    // and an exact half down.
    let whole = b.unary("Floor", &floor);
    let is_short = b.with("Greater", &b.binary("Sub", &floor, &whole), 0.5);
    let floor = b.binary("Add", &whole, &b.cast(&is_short, x.dtype));
    let [is_x, is_y] = [x, y].map(|side| b.with("Equal", &b.unary("Abs", side), f64::INFINITY));
    let is_special = b.binary("Or", &b.binary("Or", &is_x, &is_y), &b.with("Equal", y, 0.0));
    let plain = b.binary("Div", x, y);
    copysign(b, &b.select(&is_special, &plain, &floor), &plain)
}
