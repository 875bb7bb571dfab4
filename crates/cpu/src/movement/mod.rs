//! Moving elements without computing on them. Kernels here depend only on the item size.

mod concat;
mod copy;
mod tile;
#[cfg(target_arch = "x86_64")]
mod transpose_x86;

pub(crate) use concat::concat;
pub(crate) use copy::{copy, copy_loops};
pub(crate) use tile::copy_tile;
