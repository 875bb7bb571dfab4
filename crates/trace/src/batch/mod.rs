//! Running a function on a whole batch at once.
//!
//! The first axis of a mapped array is the batch axis, and a mapped list is a list of lists. Each
//! operation has a rule that applies it to the whole batch. A loop over the batch is the last
//! resort.

mod arrays;
mod custom;
mod lanes;
mod nested;
mod vmap;

pub(crate) use lanes::{Batched, over_batch, record};
pub(crate) use nested::BatchedProgram;
pub use vmap::{Mapping, map_over_axes, vmap, vmap_with};
