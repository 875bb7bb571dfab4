//! What polyad's own file and Python layers need, and its users do not.

use polyad_core::{DType, Dense, Layout, Result, Target};

pub use crate::elementwise::{binary, binary_into, clip, unary, unary_into};
pub use crate::write::{check_target, store_result};
use crate::{Array, ArrayMut};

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
