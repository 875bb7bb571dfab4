//! The array type and its operations.
//!
//! An operation checks and promotes its arguments, and then calls `apply` with a primitive or is
//! written in terms of other operations.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

#![forbid(unsafe_code)]

mod apply;
mod array;
mod array_mut;
mod axes;
mod clip;
mod closeness;
mod contraction;
mod convert;
mod creation;
mod cross;
mod cumulative;
mod device;
mod diagonal;
mod einsum;
mod elementwise;
pub mod fft;
mod histogram;
mod indexing;
mod interop;
mod join;
pub mod linalg;
mod logsumexp;
mod macros;
mod matmul;
pub mod nn;
mod number;
mod operand;
mod operators;
mod outer;
mod pad;
pub mod polynomial;
mod print;
mod profile;
mod quantile;
pub mod random;
mod ranges;
pub mod raw;
mod rearrange;
mod reduce;
mod reshape;
mod sets;
pub mod signal;
mod sort;
mod split;
mod take;
mod totals;
mod traced;
mod typed;
mod windows;
mod write;

pub use array::Array;
pub use array_mut::ArrayMut;
pub use axes::{Axes, Reduction, keep, over};
pub use closeness::{Replacements, Tolerance};
pub use creation::Spec;
pub use cumulative::Accumulation;
pub use device::devices;
pub use histogram::{Bins, Histogram};
pub use indexing::Selector;
pub use interop::SubArrays;
pub use macros::Nested;
pub use operand::Operand;
pub use pad::{PadMode, Padding};
pub use polyad_core::layout::{Index, Slice};
pub use print::{ElementFormatter, FloatFormat, FloatMode, Sign, TextStyle, Trim};
pub use print::{PrintOptions, print_options, set_print_options};
pub use profile::{Profile, Timing, profile};
pub use quantile::QuantileMethod;
pub use ranges::GridIndexing;
pub use sets::Unique;
pub use sort::{Side, Sorting};
pub use typed::{View, ViewMut};
