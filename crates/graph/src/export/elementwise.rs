//! The form of each element-wise function: an operator, a few of them, or a formula.

use polyad_core::primitive::{BinaryOp, UnaryOp};
use polyad_core::{DType, Kind};

use super::arithmetic::{self, signbit, unit};
use super::builder::{Builder, Tensor};
use super::transcendental as real;

/// `None` if ONNX cannot express it.
pub(super) fn unary(b: &Builder, op: UnaryOp, operand: &Tensor) -> Option<Tensor> {
    use UnaryOp::*;
    type Formula = fn(&Builder, &Tensor) -> Tensor;
    let x = &b.widened(operand);
    let (direct, is_float) = (|operator| b.unary(operator, x), x.dtype.is_inexact());
    let result = op.output().dtype(x.dtype);
    let formula = |write: Formula| b.formula(op.name(), [x], result, |[x]| write(b, x));
    // onnxruntime has these operators only in single precision.
    let single = |operator, write| {
        if x.dtype == DType::F64 { formula(write) } else { direct(operator) }
    };
    Some(match op {
        Digamma | Erfinv | Gammaln => return None,
        Ceil | Floor | Round | Trunc if !is_float => x.clone(),
        Conj | Positive => x.clone(),
        Abs => direct("Abs"),
        Acos => single("Acos", real::acos),
        Acosh => single("Acosh", real::acosh),
        Asin => single("Asin", real::asin),
        Asinh => single("Asinh", real::asinh),
        Atan => single("Atan", real::atan),
        Atanh => single("Atanh", real::atanh),
        Ceil => direct("Ceil"),
        Cos => direct("Cos"),
        Cosh => single("Cosh", real::cosh),
        Erf => single("Erf", real::erf),
        Exp => direct("Exp"),
        Floor => direct("Floor"),
        Log => direct("Log"),
        Round => direct("Round"),
        Sin => direct("Sin"),
        Sinh => single("Sinh", real::sinh),
        Sqrt => direct("Sqrt"),
        Tan => single("Tan", real::tan),
        Tanh => direct("Tanh"),
        BitwiseInvert if operand.dtype != DType::Bool => direct("BitwiseNot"),
        BitwiseInvert | LogicalNot => b.with("Equal", x, 0.0),
        Cbrt => formula(real::cbrt),
        Erfc => formula(real::erfc),
        Exp2 => b.with_first("Pow", 2.0, x),
        Expm1 => formula(real::expm1),
        Gelu => formula(real::gelu),
        IsFinite if is_float => b.with("Less", &direct("Abs"), f64::INFINITY),
        IsFinite => b.binary("Equal", x, x),
        IsInf if is_float => b.with("Equal", &direct("Abs"), f64::INFINITY),
        IsInf | IsNan => is_nan(b, x),
        Log10 => formula(|b, x| real::logarithm(b, x, 10.0)),
        Log1p => formula(real::log1p),
        Log2 => formula(|b, x| real::logarithm(b, x, 2.0)),
        Negative if x.dtype.kind() == Kind::Unsigned => b.with_first("Sub", 0.0, x),
        Negative => direct("Neg"),
        Reciprocal if is_float => direct("Reciprocal"),
        Reciprocal => b.select(&b.with("Equal", &direct("Abs"), 1.0), x, &b.number(0.0, x.dtype)),
        Sigmoid => formula(real::sigmoid),
        Sign if is_float => b.select(&is_nan(b, x), x, &direct("Sign")),
        Sign => direct("Sign"),
        Signbit => formula(signbit),
        Square => b.binary("Mul", x, x),
        Trunc => b.binary("Mul", &b.unary("Floor", &direct("Abs")), &unit(b, x)),
    })
}

/// `None` if ONNX cannot express it.
pub(super) fn binary(b: &Builder, op: BinaryOp, operands: &[Tensor]) -> Option<Tensor> {
    use BinaryOp::*;
    type Formula = fn(&Builder, &Tensor, &Tensor) -> Tensor;
    let [x, y] = &[0, 1].map(|at| b.widened(&operands[at]));
    let (direct, is_float) = (|operator| b.binary(operator, x, y), x.dtype.is_inexact());
    let logical = |operator| b.binary(operator, &b.cast(x, DType::Bool), &b.cast(y, DType::Bool));
    let formula = |write: Formula| b.formula(op.name(), [x, y], x.dtype, |[x, y]| write(b, x, y));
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
        Fmax if is_float => formula(|b, x, y| of_numbers(b, "Max", x, y)),
        Fmin if is_float => formula(|b, x, y| of_numbers(b, "Min", x, y)),
        Fmax | Maximum => direct("Max"),
        Fmin | Minimum => direct("Min"),
        Multiply => direct("Mul"),
        Subtract => direct("Sub"),
        Pow if is_float => direct("Pow"),
        Pow => formula(arithmetic::integer_power),
        Atan2 => formula(real::atan2),
        BitwiseLeftShift => formula(arithmetic::shifted_left),
        BitwiseRightShift => formula(arithmetic::shifted_right),
        Copysign => formula(arithmetic::copysign),
        FloorDivide => formula(arithmetic::floor_divide),
        Hypot => formula(arithmetic::hypot),
        LogAddExp => formula(real::logaddexp),
        LogicalAnd => logical("And"),
        LogicalOr => logical("Or"),
        LogicalXor => logical("Xor"),
        NotEqual => b.unary("Not", &direct("Equal")),
        Remainder => formula(arithmetic::remainder),
        NextAfter => return None,
    })
}

/// `operator` of `x` and `y`. Where one of them is NaN, the other.
fn of_numbers(b: &Builder, operator: &str, x: &Tensor, y: &Tensor) -> Tensor {
    b.select(&is_nan(b, x), y, &b.select(&is_nan(b, y), x, &b.binary(operator, x, y)))
}

pub(super) fn is_nan(b: &Builder, x: &Tensor) -> Tensor {
    if x.dtype.is_inexact() {
        b.unary("IsNaN", x)
    } else {
        b.expand(&b.number(0.0, DType::Bool), &x.shape)
    }
}
