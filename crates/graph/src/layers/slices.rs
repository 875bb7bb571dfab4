//! Between arrays and the kernels that take slices.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use polyad_array::{Array, raw};
use polyad_core::{DType, Layout, Order, Result};
use polyad_infer::Bytes;

/// The elements of an array that is in main memory and in C order.
pub(crate) fn elements<T: Pod>(x: &Array) -> &[T] {
    if x.size() == 0 { &[] } else { cast_slice(x.as_bytes().expect("it is contiguous")) }
}

/// As [`elements`], for integers of 8 bits.
pub(crate) fn bytes(x: &Array) -> Bytes<'_> {
    Bytes { bits: elements(x), is_signed: x.dtype() == DType::I8 }
}

/// Whether the kernels can read `x`, and it has elements of one of these `dtypes`.
pub(crate) fn is_plain(x: &Array, dtypes: &[DType]) -> bool {
    !x.is_traced() && x.device().is_cpu() && dtypes.contains(&x.dtype()) && x.size() > 0
}

/// A new array in C order, whose elements `fill` overwrites. A profile shows it as `kernel`.
pub(crate) fn filled<T: Pod>(
    kernel: &'static str,
    shape: &[usize],
    dtype: DType,
    fill: impl FnOnce(&mut [T]) -> Result<()>,
) -> Result<Array> {
    let layout = Layout::contiguous(shape, Order::C)?;
    let is_empty = layout.size() == 0;
    raw::with_bytes("run", dtype, layout, |memory| {
        if is_empty { Ok(()) } else { raw::timed(kernel, || fill(cast_slice_mut(memory))) }
    })
}

/// What an element-wise `kernel` makes of `x`, with its axes in the same order in memory.
pub(crate) fn mapped<T: Pod>(
    name: &'static str,
    x: &Array,
    dtype: DType,
    kernel: impl FnOnce(&[f32], &mut [T]),
) -> Result<Array> {
    let mut order = Vec::from_iter(0..x.ndim());
    order.sort_by_key(|&axis| std::cmp::Reverse(x.strides()[axis].unsigned_abs()));
    let x = x.permute_dims(&order)?.contiguous(Order::C)?;
    let y = filled(name, x.shape(), dtype, |out| {
        kernel(elements(&x), out);
        Ok(())
    })?;
    y.moveaxis(Vec::from_iter(0..order.len()), order)
}
