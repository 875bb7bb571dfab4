//! Sparse arrays: a format, a shape and some dense arrays.
//!
//! The operations that must be fast on matrices in compressed rows are primitives. Everything else
//! is written once, in dense operations on a list of coordinates and values (`entries`).
//!
//! This crate is internal to polyad; depend on `polyad` instead.

#![forbid(unsafe_code)]

mod align;
mod arithmetic;
mod array;
mod assign;
mod blocks;
mod build;
mod compressed;
mod convert;
mod creation;
mod entries;
mod format;
mod index;
mod join;
mod lines;
mod norm;
mod operators;
mod partner;
mod print;
mod product;
mod quantile;
#[cfg(feature = "random")]
mod random;
pub mod raw;
mod rearrange;
mod reduce;
mod reshape;
#[cfg(feature = "serde")]
mod serde;
mod skip_nan;
mod slice;
mod solve;
mod write_buffer;

pub use array::SparseArray;
pub use format::Format;
pub use partner::Partner;
pub use solve::Triangular;

use polyad_core::Result;

/// Runs `steps`, and names `operation` in any error from within.
fn during<T>(operation: &'static str, steps: impl FnOnce() -> Result<T>) -> Result<T> {
    steps().map_err(|error| error.during(operation))
}
