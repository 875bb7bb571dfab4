//! Running a function on many lanes at once.
//!
//! A mapped array has its lanes along its first axis, and a mapped list is a list of lists. Each
//! operation has a rule that applies it to all the lanes together; a loop over them is the last resort.

mod arrays;
mod custom;
mod lanes;
mod nested;
mod vmap;

pub(crate) use lanes::{Lane, over_lanes, record};
pub(crate) use nested::Batched;
pub use vmap::{Mapping, map_over_axes, vmap, vmap_with};
