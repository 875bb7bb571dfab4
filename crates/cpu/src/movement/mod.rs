//! Moving elements without computing on them. Kernels here depend only on the item size.

mod concat;
mod copy;

pub(crate) use concat::concat;
pub(crate) use copy::{copy, copy_loops};
