//! The commonest small work, with none of the steps that only other work needs.
//!
//! The arrays have one dtype and one shape, and are packed in C order. Each function declines any
//! other case, and also a lack of memory, so that the general path does the work or reports the error.

use polyad_core::memory::{Contents, Spares};
use polyad_core::primitive::BinaryOp;
use polyad_core::{DType, Dense, Layout, Operand, Target};

use crate::arithmetic::{Arithmetic, with_type};
use crate::elementwise::{KernelFn, basic_arithmetic};

/// Far fewer elements than threads would share.
const LARGEST: usize = 4096;

#[inline(always)]
fn is_packed(x: &Operand) -> bool {
    x.layout().flat_stride() == Some(1) && x.device().is_cpu()
}

/// The loop for `a op b`, where `b` is like `a` or has no axes.
#[inline(always)]
fn kernel(op: BinaryOp, a: &Operand, b: &Operand) -> Option<KernelFn> {
    if a.dtype() != b.dtype() || !(1..=LARGEST).contains(&a.layout().size()) || !is_packed(a) {
        return None;
    }
    let [by_runs, by_single] = basic_arithmetic(op, a.dtype())?;
    match b.shape() {
        [] => b.device().is_cpu().then_some(by_single),
        shape => (is_packed(b) && a.layout().has_shape(shape)).then_some(by_runs),
    }
}

/// # Safety
/// The caller writes every element before any is read.
#[inline(always)]
unsafe fn blank(dtype: DType, layout: Layout) -> Option<Dense> {
    // SAFETY: the caller's promise.
    unsafe { Dense::allocate(dtype, layout, Contents::Unwritten, &mut Spares::default()) }.ok()
}

/// `a op b`, for the four basic operations.
pub fn arithmetic(op: BinaryOp, a: &Operand, b: &Operand) -> Option<Dense> {
    let run = kernel(op, a, b)?;
    // SAFETY: `kernel` checked K1 for the inputs, and the result is new.
    unsafe {
        let result = blank(a.dtype(), a.layout().packed_by_rows())?;
        run(
            result.operand().first().cast_mut(),
            &[a.first(), b.first(), b.first()],
            a.layout().size(),
        );
        Some(result)
    }
}

/// `target op= b`. Returns whether it did that.
#[inline]
pub fn update(op: BinaryOp, target: &Target, b: &Operand) -> bool {
    // SAFETY: T1.
    unsafe { overwrite(op, &target.operand(), b) }
}

/// As [`update`], for an array that nothing else shares.
#[inline]
pub fn update_exclusive(op: BinaryOp, a: &mut Dense, b: &Operand) -> bool {
    // SAFETY: these elements may be written.
    a.for_writing().is_some_and(|a| unsafe { overwrite(op, &a, b) })
}

/// # Safety
/// The elements of `a` may be written.
unsafe fn overwrite(op: BinaryOp, a: &Operand, b: &Operand) -> bool {
    let Some(run) = kernel(op, a, b) else { return false };
    let (to, len) = (a.first(), a.layout().size());
    let is_apart = to.addr().abs_diff(b.first().addr()) >= len * a.dtype().itemsize();
    if is_apart {
        // SAFETY: K1. These kernels may overwrite their first input.
        unsafe { run(to.cast_mut(), &[to, b.first(), b.first()], len) };
    }
    is_apart
}

/// The dot product of two short vectors of floats.
pub fn dot(a: &Operand, b: &Operand) -> Option<Dense> {
    /// Longer sums gain by vector instructions.
    const LONGEST: usize = 8;
    let (&[len @ 1..=LONGEST], dtype @ (DType::F32 | DType::F64)) = (a.shape(), a.dtype()) else {
        return None;
    };
    if b.dtype() != dtype
        || !matches!(*b.shape(), [own] if own == len)
        || !is_packed(a)
        || !is_packed(b)
    {
        return None;
    }
    // SAFETY: each vector has `len` elements in a row, and the result has one.
    with_type!(float dtype, F => unsafe {
        let (a, b) = (a.first().cast::<F>(), b.first().cast::<F>());
        let total = (0..len).fold(F::ZERO, |total, at| total + *a.add(at) * *b.add(at));
        let result = blank(dtype, Layout::scalar())?;
        result.operand().first().cast_mut().cast::<F>().write(total);
        Some(result)
    })
}
