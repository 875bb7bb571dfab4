//! Element-wise functions. Those that ONNX lacks become formulas that keep NumPy's special values.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_E, PI};

use polyad_core::primitive::{BinaryOp, UnaryOp};
use polyad_core::{DType, Kind};

use super::builder::{Builder, Tensor, common_shape};
use crate::nodes::Attribute;

pub(super) fn unary(b: &Builder, op: UnaryOp, operand: &Tensor) -> Tensor {
    use UnaryOp::*;
    let x = &b.widened(operand);
    let (direct, is_float) = (|operator| b.unary(operator, x), x.dtype.is_inexact());
    let number = |value| b.number(value, x.dtype);
    let erf = |x: &Tensor| b.unary("Erf", x);
    match op {
        Ceil | Floor | Round | Trunc if !is_float => x.clone(),
        Conj | Positive => x.clone(),
        Abs => direct("Abs"),
        Acos => direct("Acos"),
        Acosh => direct("Acosh"),
        Asin => direct("Asin"),
        Asinh => direct("Asinh"),
        Atan => direct("Atan"),
        Atanh => direct("Atanh"),
        Ceil => direct("Ceil"),
        Cos => direct("Cos"),
        Cosh => direct("Cosh"),
        Erf => direct("Erf"),
        Exp => direct("Exp"),
        Floor => direct("Floor"),
        Log => direct("Log"),
        Round => direct("Round"),
        Sigmoid => direct("Sigmoid"),
        Sin => direct("Sin"),
        Sinh => direct("Sinh"),
        Sqrt => direct("Sqrt"),
        Tan => direct("Tan"),
        Tanh => direct("Tanh"),
        BitwiseInvert if operand.dtype != DType::Bool => direct("BitwiseNot"),
        BitwiseInvert | LogicalNot => b.with("Equal", x, 0.0),
        Cbrt => copysign(b, &b.with("Pow", &direct("Abs"), 1.0 / 3.0), x),
        Erfc => b.binary("Sub", &number(1.0), &erf(x)),
        Exp2 => b.binary("Pow", &number(2.0), x),
        Expm1 => expm1(b, x),
        Gelu => {
            let twice_the_chance = b.with("Add", &erf(&b.with("Mul", x, FRAC_1_SQRT_2)), 1.0);
            b.binary("Mul", &b.with("Mul", x, 0.5), &twice_the_chance)
        }
        IsFinite if is_float => b.with("Less", &direct("Abs"), f64::INFINITY),
        IsFinite => b.binary("Equal", x, x),
        IsInf if is_float => b.with("Equal", &direct("Abs"), f64::INFINITY),
        IsInf | IsNan => is_nan(b, x),
        Log10 => b.with("Mul", &direct("Log"), LOG10_E),
        Log1p => log1p(b, x),
        Log2 => b.with("Mul", &direct("Log"), LOG2_E),
        Negative if x.dtype.kind() == Kind::Unsigned => b.binary("Sub", &number(0.0), x),
        Negative => direct("Neg"),
        Reciprocal if is_float => direct("Reciprocal"),
        Reciprocal => b.select(&b.with("Equal", &direct("Abs"), 1.0), x, &number(0.0)),
        Sign => b.select(&is_nan(b, x), x, &direct("Sign")),
        Signbit => signbit(b, x),
        Square => b.binary("Mul", x, x),
        Trunc => b.binary("Mul", &b.unary("Floor", &direct("Abs")), &unit(b, x)),
    }
}

/// `None` if ONNX cannot express it.
pub(super) fn binary(b: &Builder, op: BinaryOp, operands: &[Tensor]) -> Option<Tensor> {
    use BinaryOp::*;
    let [x, y] = &[0, 1].map(|at| b.widened(&operands[at]));
    let direct = |operator| b.binary(operator, x, y);
    let logical = |operator| b.binary(operator, &b.cast(x, DType::Bool), &b.cast(y, DType::Bool));
    let of_numbers =
        |operator| b.select(&is_nan(b, x), y, &b.select(&is_nan(b, y), x, &direct(operator)));
    Some(match op {
        Add => direct("Add"),
        BitwiseAnd => direct("BitwiseAnd"),
        BitwiseOr => direct("BitwiseOr"),
        BitwiseXor => direct("BitwiseXor"),
        Divide => direct("Div"),
        Equal => direct("Equal"),
        Greater => direct("Greater"),
        GreaterEqual => direct("GreaterOrEqual"),
        Less => direct("Less"),
        LessEqual => direct("LessOrEqual"),
        Maximum => direct("Max"),
        Minimum => direct("Min"),
        Multiply => direct("Mul"),
        Subtract => direct("Sub"),
        Pow if x.dtype.is_inexact() => direct("Pow"),
        Pow => integer_power(b, x, y),
        Atan2 => atan2(b, x, y),
        BitwiseLeftShift => shifted(b, x, y, "LEFT"),
        BitwiseRightShift => {
            // ONNX shifts only unsigned numbers, and flipping every bit makes a negative one so.
            let sign =
                b.binary("Sub", &b.number(0.0, x.dtype), &b.cast(&b.with("Less", x, 0.0), x.dtype));
            b.binary(
                "BitwiseXor",
                &shifted(b, &b.binary("BitwiseXor", x, &sign), y, "RIGHT"),
                &sign,
            )
        }
        Copysign => copysign(b, x, y),
        FloorDivide => floor_divide(b, x, y),
        Fmax => of_numbers("Max"),
        Fmin => of_numbers("Min"),
        Hypot => hypot(b, x, y),
        LogAddExp => {
            let gap = b.replace(&b.unary("Abs", &direct("Sub")), &direct("Equal"), 0.0);
            b.binary("Add", &direct("Max"), &log1p(b, &b.unary("Exp", &b.unary("Neg", &gap))))
        }
        LogicalAnd => logical("And"),
        LogicalOr => logical("Or"),
        LogicalXor => logical("Xor"),
        NotEqual => b.unary("Not", &direct("Equal")),
        Remainder => remainder(b, x, y),
        NextAfter => return None,
    })
}

pub(super) fn is_nan(b: &Builder, x: &Tensor) -> Tensor {
    if x.dtype.is_inexact() {
        b.unary("IsNaN", x)
    } else {
        b.expand(&b.number(0.0, DType::Bool), &x.shape)
    }
}

/// The reciprocal tells the sign of a zero.
fn signbit(b: &Builder, x: &Tensor) -> Tensor {
    b.with("Less", &b.binary("Add", x, &b.unary("Reciprocal", x)), 0.0)
}

/// 1, with the sign of `x`.
fn unit(b: &Builder, x: &Tensor) -> Tensor {
    b.replace(&b.number(1.0, x.dtype), &signbit(b, x), -1.0)
}

fn copysign(b: &Builder, x: &Tensor, sign: &Tensor) -> Tensor {
    b.binary("Mul", &b.unary("Abs", x), &unit(b, sign))
}

/// Kahan's: dividing by `u - 1` undoes the rounding of `u = 1 + x`.
fn log1p(b: &Builder, x: &Tensor) -> Tensor {
    let u = b.with("Add", x, 1.0);
    let ratio =
        b.replace(&b.binary("Div", x, &b.with("Sub", &u, 1.0)), &b.binary("Equal", &u, x), 1.0);
    b.select(&b.with("Equal", &u, 1.0), x, &b.binary("Mul", &b.unary("Log", &u), &ratio))
}

/// Near zero, dividing by `log(u)` undoes the rounding of `u = exp(x)`.
fn expm1(b: &Builder, x: &Tensor) -> Tensor {
    let u = b.unary("Exp", x);
    let plain = b.with("Sub", &u, 1.0);
    let mended = b.binary("Mul", &plain, &b.binary("Div", x, &b.unary("Log", &u)));
    let near = b.select(&b.with("Equal", &u, 1.0), x, &mended);
    b.select(&b.with("Less", &b.unary("Abs", x), 1.0), &near, &plain)
}

fn atan2(b: &Builder, y: &Tensor, x: &Tensor) -> Tensor {
    let [up, across] = [y, x].map(|side| b.unary("Abs", side));
    let diagonal = b.cast(&b.with("Greater", &up, 0.0), x.dtype);
    let slope =
        b.select(&b.binary("Equal", &up, &across), &diagonal, &b.binary("Div", &up, &across));
    let angle = b.unary("Atan", &slope);
    copysign(
        b,
        &b.select(&signbit(b, x), &b.binary("Sub", &b.number(PI, x.dtype), &angle), &angle),
        y,
    )
}

fn hypot(b: &Builder, x: &Tensor, y: &Tensor) -> Tensor {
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

/// By squaring, as runtimes compute `Pow` in floats and lose the low bits.
fn integer_power(b: &Builder, base: &Tensor, exponent: &Tensor) -> Tensor {
    let shape = common_shape(&[base, exponent]);
    let (mut power, mut base, mut exponent) =
        (b.number(1.0, base.dtype), base.clone(), exponent.clone());
    for _ in 0..8 * base.dtype.itemsize() {
        let is_even = b.with("Equal", &b.with("BitwiseAnd", &exponent, 1.0), 0.0);
        power = b.binary("Mul", &power, &b.replace(&base, &is_even, 1.0));
        (base, exponent) = (b.binary("Mul", &base, &base), b.with("Div", &exponent, 2.0));
    }
    b.expand(&power, &shape)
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
    /// Where rounding down gives one less.
    is_above_floor: Tensor,
}

fn divided(b: &Builder, x: &Tensor, y: &Tensor) -> Division {
    let (quotient, left);
    if x.dtype.is_inexact() {
        left = b
            .op("Mod", [x, y], [("fmod", Attribute::Int(1))])
            .typed(x.dtype, &common_shape(&[x, y]));
        quotient = b.unary("Round", &b.binary("Div", &b.binary("Sub", x, &left), y));
    } else {
        // Dividing by 0 or -1 can make a processor trap, and multiplying gives NumPy's answer.
        let is_trivial = b.binary("Equal", &b.unary("Sign", y), y);
        let divisor = b.replace(y, &is_trivial, 1.0);
        let whole = b.binary("Div", x, &divisor);
        left = b.binary("Sub", x, &b.binary("Mul", &whole, &divisor));
        quotient = b.select(&is_trivial, &b.binary("Mul", x, y), &whole);
    }
    let is_above_floor = b.with("Less", &b.binary("Mul", &left, &b.unary("Sign", y)), 0.0);
    Division { quotient, left, is_above_floor }
}

fn remainder(b: &Builder, x: &Tensor, y: &Tensor) -> Tensor {
    let Division { left, is_above_floor, .. } = divided(b, x, y);
    b.select(&is_above_floor, &b.binary("Add", &left, y), &left)
}

fn floor_divide(b: &Builder, x: &Tensor, y: &Tensor) -> Tensor {
    let Division { quotient, is_above_floor, .. } = divided(b, x, y);
    let floor = b.binary("Sub", &quotient, &b.cast(&is_above_floor, x.dtype));
    if !x.dtype.is_inexact() {
        return floor;
    }
    let [is_x, is_y] = [x, y].map(|side| b.with("Equal", &b.unary("Abs", side), f64::INFINITY));
    let is_special = b.binary("Or", &b.binary("Or", &is_x, &is_y), &b.with("Equal", y, 0.0));
    b.select(&is_special, &b.binary("Div", x, y), &floor)
}
