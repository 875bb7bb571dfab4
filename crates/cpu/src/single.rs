//! One element at a time, by the same kernels as arrays, with no plan and no memory.

use polyad_core::primitive::{BinaryOp, Primitive, UnaryOp};
use polyad_core::{Constant, DType, Result};

use crate::elementwise::{Kernel, binary, cast, unary};
use crate::execute::check_values;

/// `x` as another dtype, converted as `astype` converts.
#[inline]
pub fn cast_single(x: Constant, dtype: DType) -> Constant {
    if x.dtype() == dtype { x } else { run(&cast(x.dtype(), dtype), [x, x]) }
}

/// `op(x)`, computed in `dtype`.
#[inline]
pub fn unary_single(op: UnaryOp, dtype: DType, x: Constant) -> Constant {
    let kernel = unary(op, dtype);
    let x = cast_single(x, kernel.inputs[0]);
    cast_single(run(&kernel, [x, x]), op.output().dtype(dtype))
}

/// `op(a, b)`, computed in `dtype`.
#[inline]
pub fn binary_single(op: BinaryOp, dtype: DType, operands: [Constant; 2]) -> Result<Constant> {
    let [a, b] = &operands;
    if op == BinaryOp::Pow && matches!(b.to_scalar(), polyad_core::Scalar::Int(..0)) {
        check_values(op.name(), &Primitive::Binary { op, dtype }, &[a.into(), b.into()])?;
    }
    let (kernel, order) = binary(op, dtype, [a.dtype(), b.dtype()], Some(b.into()));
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
