//! What polyad's own sparse, trace, file and Python layers need, and its users do not.

use std::sync::Arc;

use polyad_core::memory::SmallBox;
use polyad_core::primitive::{BinaryOp, UnaryOp};
use polyad_core::{AxisSet, Constant, DType, Dense, Device, Layout, Result, Target};

pub use crate::apply::{
    Placement, Scope, apply_sparse, check_same_kind, common_device, dispatch, perform, perform_one,
};
use crate::array::Contents;
pub use crate::array::{Tracer, or_panic};
use crate::array_mut::Destination;
pub use crate::clip::{clip, clip_as};
pub use crate::closeness::{isclose, nan_to_num};
pub use crate::device::check_in_main_memory;
pub use crate::dynamic::{Derivation, Origin, Sharing, basic_view, expanded, sum_to};
pub use crate::elementwise::{
    binary, binary_into, binary_single, cast_single, unary, unary_into, unary_single,
};
pub use crate::indexing::{AdvancedIndex, most_picked, picks_elements, split_key, update_at};
#[cfg(feature = "linalg")]
pub use crate::linalg::least_squares::adjoint;
pub use crate::number::{binary_number, unary_number};
pub use crate::profile::timed;
pub use crate::quantile::{Ranked, Shares};
#[cfg(feature = "random")]
pub use crate::random::{draw::draw_one, draw::rehearsing, locked::LockedGenerator};
pub use crate::rearrange::roll_steps;
pub use crate::reshape::flip_key;
pub use crate::ufunc::{Composite, Form, described_ufuncs, ufunc_form, ufunc_of};
pub use crate::write::{check_target, store_result, written_values};
use crate::{Array, ArrayMut, Operand, Reduction, Spec};

/// The memory behind an array. If it is traced, an error that names `operation`.
#[inline]
pub fn dense<'a>(operation: &'static str, array: &'a Array) -> Result<&'a Dense> {
    array.memory(operation)
}

/// The memory behind an array, unless it is traced.
#[inline]
pub fn as_dense(array: &Array) -> Option<&Dense> {
    array.dense()
}

/// The memory behind an array, or else its tracer.
#[inline]
pub fn into_parts(array: Array) -> Result<Dense, Arc<dyn Tracer>> {
    match array.0 {
        Contents::Memory(dense) => Ok(dense),
        Contents::Traced(tracer) => Err(tracer.into_inner()),
    }
}

/// The array's shape, with [`UNKNOWN`](polyad_core::primitive::UNKNOWN) for each length that is known
/// only at run time.
#[inline]
pub fn known_shape(array: &Array) -> &[usize] {
    array.known_shape()
}

/// Whether the array has a length that is known only at run time.
#[inline]
pub fn is_dynamic(array: &Array) -> bool {
    array.is_dynamic()
}

/// The number of elements in memory, which is none if the array is traced.
#[inline]
pub fn stored_size(array: &Array) -> usize {
    array.dense().map_or(0, |dense| dense.layout().size())
}

/// The array's tracer, if it is traced.
#[inline]
pub fn tracer(array: &Array) -> Option<&Arc<dyn Tracer>> {
    array.tracer()
}

/// The array that `tracer` stands for.
pub fn from_tracer(tracer: Arc<dyn Tracer>) -> Array {
    Array(Contents::Traced(SmallBox::new(tracer)))
}

/// Whether it is a single value in main memory, possibly broadcast. Any device accepts such an
/// operand.
pub fn is_number(array: &Array) -> bool {
    array.is_number()
}

/// The [`Spec`] for a new array of `dtype` on the device of `array`.
pub fn beside(array: &Array, dtype: DType) -> Spec {
    array.spec_beside(dtype)
}

/// A 0-d array as an operand that promotes as a plain number of its kind does.
pub fn weak(number: &Array) -> Operand<'_> {
    Operand::weak(number)
}

/// One element as an operand, which promotes as an array of its dtype does.
#[inline]
pub fn constant(element: Constant) -> Operand<'static> {
    Operand::constant(element)
}

/// One element as a 0-d array.
#[inline]
pub fn from_constant(element: &Constant) -> Array {
    Array::over(Dense::scalar(element))
}

/// A view in which each broadcast axis, whose stride is zero, has length one.
pub fn without_repeats(array: &Array) -> Result<Array> {
    array.without_repeats()
}

/// `array` if `condition` is true throughout, and otherwise an error with `message`. A traced
/// condition is checked when it is computed.
pub fn requiring(
    operation: &'static str,
    array: &Array,
    condition: &Array,
    message: &str,
) -> Result<Array> {
    array.requiring(operation, condition, message.into())
}

/// `0, 1, ..., len - 1` as `I64`.
pub fn iota(len: usize) -> Result<Array> {
    iota_on(Placement::current(), len)
}

/// As [`iota`], on `device`.
pub fn iota_on(device: Device, len: usize) -> Result<Array> {
    Array::iota("arange", len, device)
}

/// `0, 1, ..., len - 1` as `I64`, along `axis` of `rank` axes.
pub fn iota_along(len: usize, axis: usize, rank: usize) -> Result<Array> {
    Array::iota_along("arange", len, axis, rank, Placement::current())
}

/// An array over existing memory.
#[inline]
pub fn from_dense(dense: Dense) -> Array {
    Array::over(dense)
}

/// A mutable view through a [`Target`] that the caller obtained itself.
#[inline]
pub fn from_target(target: Target<'_>) -> ArrayMut<'_> {
    ArrayMut(Destination::Memory(target))
}

/// A new array of a packed `layout`, whose memory `fill` overwrites.
pub fn with_bytes(
    operation: &'static str,
    dtype: DType,
    layout: Layout,
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Array> {
    Array::with_bytes(operation, dtype, layout, fill)
}

/// The array, if the operand is one.
pub fn operand_array<'a>(operand: &'a Operand) -> Option<&'a Array> {
    operand.array()
}

/// The operand as an array. A plain number gets the dtype in which it would combine with an array
/// of `dtype`.
pub fn operand_as(operation: &'static str, operand: &Operand, dtype: DType) -> Result<Array> {
    operand.beside(operation, dtype)
}

/// The operand's dtype. For a plain number, that in which it would combine with an array of `dtype`.
pub fn operand_dtype(operand: &Operand, dtype: DType) -> DType {
    operand.term().dtype_beside(dtype)
}

/// The operand as an array of `dtype`, converted as assignment converts.
pub fn converted(operation: &'static str, operand: &Operand, dtype: DType) -> Result<Array> {
    operand.to_array(operation, dtype)
}

/// The values as `I64` indices.
pub fn to_indices(operation: &'static str, values: &Array) -> Result<Array> {
    values.to_indices(operation)
}

/// A reduction's axes among `rank`, whether they stay, and the dtype that it asks for.
pub fn reduction_parts(
    operation: &'static str,
    how: &Reduction,
    rank: usize,
) -> Result<(AxisSet, bool, Option<DType>)> {
    Ok((how.resolve_plain(operation, rank)?, how.keep, how.dtype))
}

/// The options without their correction, and that correction.
pub fn split_correction(how: Reduction) -> (Reduction, f64) {
    (Reduction { correction: 0.0, ..how }, how.correction)
}

/// `op` of two elements, computed in a `dtype` that it is defined for.
#[inline(always)]
pub fn binary_in(op: BinaryOp, dtype: DType, operands: [Constant; 2]) -> Result<Constant> {
    polyad_cpu::binary_single(op, dtype, operands)
}

/// As [`binary_in`], for one element.
#[inline(always)]
pub fn unary_in(op: UnaryOp, dtype: DType, x: Constant) -> Constant {
    polyad_cpu::unary_single(op, dtype, x)
}
