//! Presenting arrays to the sorting kernels, which take slices of rows.

use std::slice;

use polyad_core::{Operand, with_number};
use polyad_runtime::Result;
use polyad_sort::SortOrder;

use crate::block::{Out, elements};
use crate::movement::copy;

macro_rules! with_key {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_number!($dtype, $T => $body; I32: i32, I64: i64, U8: u8, U32: u32, U64: u64, F32: f32, F64: f64,
            #[cfg(feature = "short-integers")] I8: i8,
            #[cfg(feature = "short-integers")] I16: i16,
            #[cfg(feature = "short-integers")] U16: u16,
            #[cfg(feature = "half")] F16: polyad_core::f16,
            #[cfg(feature = "half")] BF16: polyad_core::bf16,
            #[cfg(feature = "complex")] Complex64: polyad_core::Complex<f32>,
            #[cfg(feature = "complex")] Complex128: polyad_core::Complex<f64>)
    };
}

/// # Safety
/// Invariant S1: `out` is new, not empty, and laid out as the shape rule says. Here it also holds
/// `T` and has been written.
unsafe fn results<'a, T>(out: Out<'a>) -> &'a mut [T] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts_mut(out.first.address.cast(), out.layout.size()) }
}

/// The result as positions to overwrite.
///
/// # Safety
/// S1, for `I64`.
unsafe fn positions<'a>(out: Out<'a>) -> &'a mut [i64] {
    // SAFETY: the caller's promise.
    unsafe {
        out.first.address.cast::<i64>().write_bytes(0, out.layout.size());
        results(out)
    }
}

fn row_len(shape: &[usize]) -> usize {
    *shape.last().expect("a sort has an axis")
}

/// # Safety
/// S1.
pub(crate) unsafe fn sort(x: Operand, order: SortOrder, out: Out) -> Result {
    // SAFETY: S1; the copy writes every result.
    unsafe {
        copy(x, out)?;
        with_key!(x.dtype(), T => polyad_sort::sort_rows::<T>(results(out), row_len(x.shape()), order))
    }
}

/// # Safety
/// S1.
pub(crate) unsafe fn partition(x: Operand, ranks: &[usize], out: Out) -> Result {
    // SAFETY: S1; the copy writes every result.
    unsafe {
        copy(x, out)?;
        with_key!(x.dtype(), T => polyad_sort::partition_rows::<T>(results(out), row_len(x.shape()), ranks))
    }
}

/// # Safety
/// S1, and `x` is contiguous.
pub(crate) unsafe fn argsort(x: Operand, descending: bool, out: Out) -> Result {
    let (len, count) = (row_len(x.shape()), row_len(out.layout.shape()));
    // SAFETY: the caller's promise.
    let positions = unsafe { positions(out) };
    with_key!(x.dtype(), T => if count == len {
        polyad_sort::argsort_rows(elements::<T>(&x), len, descending, positions)
    } else {
        polyad_sort::top_k_rows(elements::<T>(&x), len, count, descending, positions)
    })
}

/// # Safety
/// S1, and both operands are contiguous.
pub(crate) unsafe fn search(sorted: Operand, needles: Operand, right: bool, out: Out) {
    // SAFETY: the caller's promise; by the shape rule the operands have one dtype.
    with_key!(sorted.dtype(), T => unsafe {
        polyad_sort::search_sorted::<T>(elements(&sorted), elements(&needles), right, positions(out));
    });
}
