//! Lengths and positions that are known only when a compiled function runs.
//!
//! The operations that can do without a length ask [`Array::is_dynamic`] before they read a shape. Any
//! other reads it, which makes the trace fail. So none can mistake a stand-in for a length.

mod derivation;
mod indexing;
mod perform;
mod products;
mod size;

pub use derivation::{Derivation, Origin, Sharing};
pub use indexing::{Span, basic_view};
pub(crate) use indexing::{assign_at, index, is_dynamic_key, known_key, known_spans, slice};
pub use perform::expanded;
pub(crate) use perform::{generalized, message_with, perform, perform_kernel};
pub(crate) use products::matmul;
pub use size::{Size, sum_to};

use polyad_core::Result;
use polyad_core::primitive::{ArrayOp, DynamicOp};

use crate::Array;
use crate::apply::arrange;

pub(crate) fn apply(operation: &'static str, op: DynamicOp, inputs: Vec<Array>) -> Result<Array> {
    arrange(operation, ArrayOp::Dynamic(op), inputs)
}
