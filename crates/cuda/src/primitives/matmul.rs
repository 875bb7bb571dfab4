//! Presenting stacks of strided matrices to cuBLAS. What it cannot multiply is a pass that sums products.

use polyad_core::layout::{Index, LoopPlan};
use polyad_core::planner::{longest, merge};
use polyad_core::primitive::{BinaryOp, Primitive, ReduceOp};
use polyad_core::{AxisSet, Layout, Operand, PerAxis, Result, working_dtype};

use super::resident::Resident;
use crate::Gpu;
use crate::pass::{Access, Pass, strides_of};
use crate::runtime::{Gemm, Matrix};

/// A grid has at most this many blocks along the axis that cuBLAS may give the stack.
const LARGEST_BATCH: usize = 65_535;

/// # Safety
/// G1, and `out` is not empty.
pub(super) unsafe fn matmul(gpu: &'static Gpu, a: Operand, b: Operand, out: Operand) -> Result<()> {
    assert!(a.dtype() == out.dtype() && b.dtype() == out.dtype(), "operands are cast first");
    let [rows, inner, columns] = [matrix_shape(a)[0], matrix_shape(a)[1], matrix_shape(b)[1]];
    let fits = [rows, inner, columns].iter().all(|&len| i32::try_from(len).is_ok());
    // SAFETY: G1.
    unsafe {
        if inner == 0 {
            let zero = polyad_core::Constant::of(0_u8);
            super::elementwise::copy(gpu, (&zero).into(), out)
        } else if gpu.has_gemm(out.dtype()) && fits && rows * columns > 1 {
            let (a, b) = (for_cublas(gpu, a)?, for_cublas(gpu, b)?);
            by_cublas(gpu, a.operand(), b.operand(), out)
        } else {
            by_pass(gpu, a, b, out)
        }
    }
}

fn matrix_shape(x: Operand) -> [usize; 2] {
    *x.shape().last_chunk().expect("the operands are matrices")
}

/// If cuBLAS can read `x` as it is: whether its columns are contiguous rather than its rows, and
/// its leading dimension.
fn storage(x: Operand) -> Option<(bool, i32)> {
    let (strides, [rows, columns]) = (strides_of(x.layout(), x.shape().len()), matrix_shape(x));
    let (stack, &[down, across]) = strides.split_last_chunk()?;
    let leading = |(lines, between): (usize, isize), (len, along): (usize, isize)| {
        let between = if lines == 1 { len as isize } else { between };
        i32::try_from(between).ok().filter(|_| (len == 1 || along == 1) && between >= len as isize)
    };
    // A complex number is otherwise aligned only as its parts are.
    let is_aligned = x.first().addr().is_multiple_of(x.dtype().itemsize());
    (!x.is_number() && is_aligned && stack.iter().all(|&step| step >= 0)).then_some(())?;
    let by_rows = leading((rows, down), (columns, across)).map(|leading| (false, leading));
    by_rows.or_else(|| leading((columns, across), (rows, down)).map(|leading| (true, leading)))
}

/// `x`, or a packed copy in which a matrix that repeats is held once.
fn for_cublas<'a>(gpu: &'static Gpu, x: Operand<'a>) -> Result<Resident<'a>> {
    if storage(x).is_some() {
        return Ok(Resident::Given(x));
    }
    let stack = &x.layout().strides()[..x.shape().len() - 2];
    let key = Vec::from_iter(
        stack.iter().map(|&step| if step == 0 { (..1).into() } else { Index::from(..) }),
    );
    let distinct: Layout = x.layout().slice(&key)?;
    let copy = gpu.blank(x.dtype(), distinct.shape())?;
    let mut pass = Pass::over(distinct.shape());
    let value = pass.read_as(x, Access::of_view(x, &distinct));
    pass.store(value, Access::of(copy.operand(), pass.rank()));
    // SAFETY: A1, by L3 and as the copy is new.
    unsafe { pass.run(gpu) }?;
    Ok(Resident::Copied(copy))
}

/// # Safety
/// G1, and both operands have a [`storage`].
unsafe fn by_cublas(gpu: &Gpu, a: Operand, b: Operand, out: Operand) -> Result<()> {
    let (rank, arrays, dtype) = (out.shape().len(), [a, b, out], out.dtype());
    let strides = arrays.map(|x| strides_of(x.layout(), rank));
    let steps = |axis: usize| strides.each_ref().map(|strides| strides[axis]);
    let mut loops = merge((0..rank - 2).map(|axis| (out.shape()[axis], steps(axis))));
    let ([mut rows, inner], columns) = (matrix_shape(a), matrix_shape(b)[1]);
    let forms =
        arrays.map(|x| storage(x).expect("the operands were prepared, and the result is packed"));
    // Matrices that follow each other evenly and share their right factor are one tall matrix.
    if let (Some(&(len, [step, 0, _])), (false, leading)) = (loops.last(), forms[0])
        && step == rows as isize * leading as isize
        && i32::try_from(rows * len).is_ok()
    {
        rows *= len;
        loops.pop();
    }
    let (len, batch_steps) = longest(&loops).map_or((1, [0; 3]), |number| loops.remove(number));
    for offsets in LoopPlan::from_loops(loops, [0; 3]).offsets() {
        for start in (0..len).step_by(LARGEST_BATCH) {
            let matrices = [0, 1, 2].map(|which| {
                let ((is_by_columns, leading), step) = (forms[which], batch_steps[which] as usize);
                let first = arrays[which]
                    .first()
                    .wrapping_add((offsets[which] + start * step) * dtype.itemsize());
                Matrix { first, is_by_columns, leading, step: step as i64 }
            });
            let [rows, inner, columns, count] =
                [rows, inner, columns, LARGEST_BATCH.min(len - start)].map(|n| n as i32);
            // SAFETY: by the shape rule each matrix lies inside its array, and the results are apart.
            unsafe { gpu.gemm(&Gemm { dtype, rows, inner, columns, count, matrices }) }?;
        }
    }
    Ok(())
}

/// # Safety
/// G1, and the inner axis is not empty.
unsafe fn by_pass(gpu: &'static Gpu, a: Operand, b: Operand, out: Operand) -> Result<()> {
    let rank = out.shape().len();
    // The box is `(stack..., rows, inner, columns)`, and each array lacks one of those axes.
    let lacking = |x: Operand, axis: usize| {
        let mut strides = strides_of(x.layout(), rank);
        strides.insert(axis, 0);
        Access::new(x.first(), x.dtype(), strides)
    };
    let mut shape = PerAxis::from_slice(out.shape());
    shape.insert(rank - 1, matrix_shape(a)[1]);
    let dtype = working_dtype(out.dtype());
    let mut pass = Pass::folding(&shape, AxisSet::from_iter([rank - 1]));
    let factors = [pass.read_as(a, lacking(a, rank)), pass.read_as(b, lacking(b, rank - 2))];
    let product = pass.map(Primitive::Binary { op: BinaryOp::Multiply, dtype }, &factors);
    let total = pass.fold(ReduceOp::Sum, dtype, false, product);
    pass.store(total, lacking(out, rank - 1));
    // SAFETY: G1 gives A1.
    unsafe { pass.run(gpu) }
}
