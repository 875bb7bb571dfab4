//! Python's numbers inside a trace, where each is held in a 0-d array.
//!
//! They keep the arithmetic of Python's numbers. If a result does not fit in 64 bits, that is an
//! error, which is raised when the values are computed.

use polyad_core::primitive::{BinaryOp, DynamicOp, UnaryOp};
use polyad_core::{DType, ErrorKind, Result, Scalar};

use crate::elementwise::{binary, unary};
use crate::operand::Term;
use crate::traced::require;
use crate::{Array, Operand, dynamic};

fn in_range(operation: &'static str, value: &Array, condition: Array) -> Result<Array> {
    require(operation, ErrorKind::Overflow, DynamicOp::OVERFLOW, value, condition)
}

fn kind_of(number: &Operand) -> DType {
    number.term().dtype_beside(DType::Bool)
}

/// The result of the operator for `op` on a plain number.
pub fn unary_number(op: UnaryOp, x: Operand) -> Result<Array> {
    if kind_of(&x).is_inexact() {
        return unary(op, x);
    }
    let x = x.to_array(op.name(), DType::I64)?;
    let result = unary(op, (&x).into())?;
    match op {
        UnaryOp::Negative | UnaryOp::Abs => in_range(op.name(), &result, x.not_equal(i64::MIN)?),
        _ => Ok(result),
    }
}

/// A sum, difference, product or power of two `I64` arrays, which fails if it does not fit.
pub(crate) fn checked_arithmetic(op: BinaryOp, a: &Array, b: &Array) -> Result<Array> {
    let result = binary(op, a.into(), b.into())?;
    // Overflow is found by computing again in floats. A result that has wrapped is off by 2⁶⁴ or
    // more, which is far more than the floats' rounding error.
    let estimate = binary(op, a.astype(DType::F64)?.into(), b.astype(DType::F64)?.into())?;
    in_range(op.name(), &result, estimate.subtract(&result)?.abs()?.less(2_f64.powi(63))?)
}

/// The result of the operator for `op` on two plain numbers.
pub fn binary_number(op: BinaryOp, a: Operand, b: Operand) -> Result<Array> {
    use BinaryOp::*;
    let is_exact = op.is_comparison() || matches!(op, BitwiseAnd | BitwiseOr | BitwiseXor | Divide);
    if is_exact || kind_of(&a).is_inexact() || kind_of(&b).is_inexact() {
        return binary(op, a, b);
    }
    let name = op.name();
    let known = if let Term::Weak(Scalar::Int(b)) = b.term() { Some(b) } else { None };
    let (a, b) = (a.to_array(name, DType::I64)?, b.to_array(name, DType::I64)?);
    if matches!(op, Add | Subtract | Multiply) {
        return dynamic::apply(name, DynamicOp::Exact(op), vec![a, b]);
    }
    if op == Pow {
        return checked_arithmetic(op, &a, &b);
    }
    let result = binary(op, (&a).into(), (&b).into())?;
    let refuse = |message, condition| require(name, ErrorKind::Value, message, &result, condition);
    match (op, known) {
        (FloorDivide | Remainder, Some(1..)) | (BitwiseRightShift, Some(0..)) => Ok(result),
        (FloorDivide | Remainder, _) => {
            let checked = refuse("an integer is divided by zero", b.not_equal(0)?)?;
            let wraps =
                a.equal(i64::MIN)?.logical_and(result.equal(&a)?)?.logical_and(b.less(0)?)?;
            in_range(name, &checked, wraps.logical_not()?)
        }
        (BitwiseLeftShift | BitwiseRightShift, _) => {
            let checked = refuse("the count of a shift is negative", b.greater_equal(0)?)?;
            match op {
                BitwiseLeftShift => {
                    in_range(name, &checked, result.bitwise_right_shift(&b)?.equal(&a)?)
                }
                _ => Ok(checked),
            }
        }
        _ => Ok(result),
    }
}
