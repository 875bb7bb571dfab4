//! One element at a time, with the same bits as in an array, with no plan and no memory.

use polyad_core::primitive::{BinaryOp, Primitive, UnaryOp};
use polyad_core::{Bool, Constant, DType, Kind, Result, working_dtype};

use crate::arithmetic::{Arithmetic, with_type};
use crate::elementwise::{Kernel, binary, cast, unary};
use crate::execute::check_values;
use crate::math::integer;

/// `x` as another dtype, converted as `astype` converts.
#[inline]
pub fn cast_single(x: Constant, dtype: DType) -> Constant {
    if x.dtype() == dtype { x } else { run(&cast(x.dtype(), dtype), [x, x]) }
}

/// `op(x)`, computed in `dtype`.
#[inline(always)]
pub fn unary_single(op: UnaryOp, dtype: DType, x: Constant) -> Constant {
    match (op, dtype) {
        _ if x.dtype() != dtype => unary_by_kernel(op, dtype, x),
        (UnaryOp::Abs, DType::F32 | DType::F64) => {
            with_type!(float dtype, F => Constant::of(x.get::<F>().abs()))
        }
        (UnaryOp::Negative, DType::F32 | DType::F64) => {
            with_type!(float dtype, F => Constant::of(-x.get::<F>()))
        }
        (UnaryOp::Abs | UnaryOp::Negative, _) if dtype.is_integer() => {
            with_type!(integer dtype, I => {
                let x: I = x.get();
                Constant::of(if op == UnaryOp::Negative || x.is_below(0) { x.wrapping_neg() } else { x })
            })
        }
        _ => unary_by_kernel(op, dtype, x),
    }
}

#[inline(never)]
fn unary_by_kernel(op: UnaryOp, dtype: DType, x: Constant) -> Constant {
    let kernel = unary(op, dtype);
    let x = cast_single(x, kernel.inputs[0]);
    cast_single(run(&kernel, [x, x]), op.output().dtype(dtype))
}

/// `op(a, b)`, computed in `dtype`.
#[inline(always)]
pub fn binary_single(
    op: BinaryOp,
    dtype: DType,
    operands @ [a, b]: [Constant; 2],
) -> Result<Constant> {
    if a.dtype() == dtype
        && b.dtype() == dtype
        && let Some(result) = in_registers(op, a, b)
    {
        return Ok(result);
    }
    binary_by_kernel(op, dtype, operands)
}

/// The operations that take a few instructions, which finding a kernel would cost many times over.
/// The operands have one dtype.
#[inline(always)]
fn in_registers(op: BinaryOp, a: Constant, b: Constant) -> Option<Constant> {
    use BinaryOp::*;
    let dtype = a.dtype();
    macro_rules! on {
        ($family:ident |$a:ident, $b:ident| $body:expr) => {
            with_type!($family dtype, T => {
                let ($a, $b): (T, T) = (a.get(), b.get());
                Constant::of($body)
            })
        };
    }
    Some(match op {
        _ if working_dtype(dtype) != dtype => return None,
        Add => on!(working | a, b | a.plus(b)),
        Multiply => on!(working | a, b | a.times(b)),
        Subtract if dtype.is_inexact() => on!(inexact | a, b | a - b),
        Divide if dtype.kind() == Kind::Float => on!(float | a, b | a / b),
        Equal => on!(working | a, b | Bool::new(a.equals(b))),
        NotEqual => on!(working | a, b | Bool::new(!a.equals(b))),
        Less => on!(working | a, b | Bool::new(a.is_below(b))),
        LessEqual => on!(working | a, b | Bool::new(a.is_at_most(b))),
        Greater => on!(working | a, b | Bool::new(b.is_below(a))),
        GreaterEqual => on!(working | a, b | Bool::new(b.is_at_most(a))),
        _ if !dtype.is_integer() => return None,
        Subtract => on!(integer | a, b | a.wrapping_sub(b)),
        FloorDivide => on!(integer | a, b | integer::quotient(a, b)),
        Remainder => on!(
            integer | a,
            b | integer::quotient_or_remainder::<T, true>(a, b, integer::quotient(a, b))
        ),
        Pow => on!(integer | a, b | integer::pow(a, u64::try_from(i128::from(b)).ok()?)),
        BitwiseAnd => on!(integer | a, b | a & b),
        BitwiseOr => on!(integer | a, b | a | b),
        BitwiseXor => on!(integer | a, b | a ^ b),
        BitwiseLeftShift => on!(integer | a, b | a.unbounded_shl(integer::shift_count(b))),
        BitwiseRightShift => on!(integer | a, b | a.unbounded_shr(integer::shift_count(b))),
        _ => return None,
    })
}

#[inline(never)]
fn binary_by_kernel(op: BinaryOp, dtype: DType, operands: [Constant; 2]) -> Result<Constant> {
    let [a, b] = &operands;
    if op == BinaryOp::Pow && matches!(b.to_scalar(), polyad_core::Scalar::Int(..0)) {
        check_values(op.name(), &Primitive::Binary { op, dtype }, &[a.into(), b.into()])?;
    }
    let (kernel, order) = binary(op, dtype, [a.dtype(), b.dtype()], Some(&b.into()));
    let input = |at: usize| cast_single(operands[order[at]], kernel.inputs[at]);
    let result = run(&kernel, [input(0), input(order.len() - 1)]);
    Ok(cast_single(result, op.output().dtype(dtype)))
}

/// The `inputs` have the kernel's dtypes. A kernel of one input is given that twice.
#[inline]
fn run(kernel: &Kernel, inputs: [Constant; 2]) -> Constant {
    let ([a, b], mut result) = (inputs.each_ref().map(|x| x.bytes().as_ptr()), [0_u64; 2]);
    // SAFETY: K1. A constant and `result` are each aligned and large enough for any dtype.
    unsafe { (kernel.run)(result.as_mut_ptr().cast(), &[a, b, b], 1) };
    Constant::from_words(kernel.output, result)
}
