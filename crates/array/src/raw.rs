//! What polyad's own sparse, file and Python layers need, and its users do not.

use polyad_core::{AxisSet, DType, Dense, Layout, Result, Target};

pub use crate::apply::apply_sparse;
pub use crate::elementwise::{binary, binary_into, check_same_kind, clip, unary, unary_into};
pub use crate::indexing::{Picks, picks_elements, split_key, update_at};
pub use crate::operators::or_panic;
pub use crate::write::{check_target, store_result};
use crate::{Array, ArrayMut, Operand, Reduction};

/// The memory behind an array.
#[inline]
pub fn dense(array: &Array) -> &Dense {
    &array.0
}

/// An array over existing memory.
#[inline]
pub fn from_dense(dense: Dense) -> Array {
    Array(dense)
}

/// A mutable view with a permission that the caller obtained itself.
#[inline]
pub fn from_target(target: Target<'_>) -> ArrayMut<'_> {
    ArrayMut(target)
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

/// The array, or else the number as one that promotes with `dtype` as the number would.
pub fn operand_as(operation: &'static str, operand: &Operand, dtype: DType) -> Result<Array> {
    operand.beside(operation, dtype)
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
