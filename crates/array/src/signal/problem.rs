//! What both methods of convolution are asked to compute.

use std::ops::Range;

use polyad_core::{DType, PerAxis};

use crate::Array;

/// The part of a full convolution that is to be computed. It has at least one axis.
pub(super) struct Problem<'a> {
    pub(super) operation: &'static str,
    pub(super) signal: &'a Array,
    /// The operand with fewer elements.
    pub(super) kernel: &'a Array,
    /// The indices that are wanted along each axis.
    pub(super) kept: PerAxis<Range<usize>>,
    pub(super) dtype: DType,
}
