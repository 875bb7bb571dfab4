//! Presenting stacks of strided matrices to the product kernels.

use polyad_core::layout::broadcast_stride;
use polyad_core::planner::merge;
use polyad_core::{Constant, Operand};
use polyad_linalg::{Field, MatMut, MatRef, gemm, gemm_batched};
use polyad_runtime::Result;

use crate::arithmetic::{Arithmetic, with_type};
use crate::block::Out;

/// # Safety
/// `out` is new, not empty, and laid out as the shape rule says for these operands.
pub(crate) unsafe fn matmul(a: Operand, b: Operand, out: Out) -> Result {
    let dtype = out.first.dtype;
    assert!(a.dtype() == dtype && b.dtype() == dtype, "operands are cast first");
    // SAFETY: the caller's promise; `T` has the bits of the operands' dtype.
    with_type!(gemm dtype, T => unsafe { multiply::<T>(a, b, out) })
}

/// # Safety
/// As for [`matmul`], and `T` has the bits of the dtype.
unsafe fn multiply<T: Field + Arithmetic>(a: Operand, b: Operand, out: Out) -> Result {
    let rank = out.layout.ndim();
    let strides = |axis: usize| {
        [out.layout, a.layout(), b.layout()].map(|layout| broadcast_stride(layout, axis, rank))
    };
    let (shape, inner) = (out.layout.shape(), a.shape()[a.shape().len() - 1]);
    let (mut rows, columns) = (shape[rank - 2], shape[rank - 1]);
    let ([mut c_row, mut a_row, b_row], [c_column, a_column, b_column]) =
        (strides(rank - 2), strides(rank - 1));
    let mut stack = merge((0..rank - 2).map(|axis| (shape[axis], strides(axis))));
    // Matrices that follow each other evenly and share their right factor are one tall matrix.
    if let Some(&(len, [c_step, a_step, 0])) = stack.last()
        && (rows == 1 || [c_step, a_step] == [c_row, a_row].map(|row| row * rows as isize))
    {
        (c_row, a_row) = (c_step / rows as isize, a_step / rows as isize);
        rows *= len;
        stack.pop();
    }
    let (zero, one) = (<T as Arithmetic>::ZERO, <T as Arithmetic>::ONE);
    // SAFETY: by the shape rule each matrix lies inside its array, and the results are all apart.
    unsafe {
        let c =
            MatMut::<T>::from_raw_parts(out.first.address.cast(), rows, columns, c_row, c_column);
        let a = MatRef::from_raw_parts(a.first().cast(), rows, inner, a_row, a_column);
        let b = MatRef::from_raw_parts(b.first().cast(), inner, columns, b_row, b_column);
        gemm_batched(c, a, b, one, zero, &stack)
    }
}

/// # Safety
/// One operand is a vector, the other is a vector or a matrix, and their inner lengths are equal.
/// `out` is new, packed, and has the length of the matrix's other axis.
pub(crate) unsafe fn with_vector(a: &Operand, b: &Operand, out: Out) -> Result {
    let dtype = out.first.dtype;
    assert!(a.dtype() == dtype && b.dtype() == dtype, "operands are cast first");
    let axis = |x: &Operand, at: Option<usize>| {
        at.map_or((1, 0), |at| (x.shape()[at], x.layout().strides()[at]))
    };
    let (a_rank, b_rank) = (a.shape().len(), b.shape().len());
    let ((rows, a_row), (inner, a_column)) =
        (axis(a, a_rank.checked_sub(2)), axis(a, Some(a_rank - 1)));
    let ((_, b_row), (columns, b_column)) = (axis(b, Some(0)), axis(b, (b_rank == 2).then_some(1)));
    // SAFETY: the caller's promise; `T` has the bits of the operands' dtype.
    with_type!(gemm dtype, T => unsafe {
        let c = MatMut::<T>::from_raw_parts(out.first.address.cast(), rows, columns, 1, 1);
        let a = MatRef::from_raw_parts(a.first().cast(), rows, inner, a_row, a_column);
        let b = MatRef::from_raw_parts(b.first().cast(), inner, columns, b_row, b_column);
        gemm(c, a, b, <T as Arithmetic>::ONE, <T as Arithmetic>::ZERO)
    })
}

/// `c = alpha * a * b + beta * c`.
///
/// # Safety
/// All have one dtype, and are matrices whose shapes fit. `c` may be written, holds no element twice,
/// and is apart from the others.
pub(crate) unsafe fn update(
    alpha: Constant,
    a: Operand,
    b: Operand,
    beta: Constant,
    c: Operand,
) -> Result {
    let sides = |x: &Operand| {
        (x.shape()[0], x.shape()[1], x.layout().strides()[0], x.layout().strides()[1])
    };
    // SAFETY: the caller's promise.
    with_type!(gemm c.dtype(), T => unsafe {
        let [a, b] = [a, b].map(|x| {
            let (rows, columns, row, column) = sides(&x);
            MatRef::<T>::from_raw_parts(x.first().cast(), rows, columns, row, column)
        });
        let (rows, columns, row, column) = sides(&c);
        let c = MatMut::from_raw_parts(c.first().cast_mut().cast(), rows, columns, row, column);
        gemm(c, a, b, alpha.get(), beta.get())
    })
}
