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
mod bitcast;
mod block;
mod cases;
mod clip;
mod closeness;
mod complex;
mod contraction;
mod convert;
mod creation;
mod cumulative;
mod device;
mod diagonal;
mod einsum;
mod elementwise;
pub mod emath;
pub mod fft;
mod flat;
mod grids;
mod histogram;
mod indexing;
mod interop;
mod join;
pub mod linalg;
mod logspace;
mod logsumexp;
mod macros;
mod masked;
mod masks;
mod matmul;
mod narrowest;
pub mod nn;
mod number;
mod operand;
mod operators;
mod outer;
mod overlap;
mod pad;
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
mod splice;
mod split;
mod take;
mod totals;
mod traced;
mod typed;
mod ufunc;
mod windows;
mod write;

pub use array::Array;
pub use array_mut::ArrayMut;
pub use axes::{Axes, Reduction, keep, over};
pub use block::Block;
pub use closeness::{Replacements, Tolerance};
pub use creation::Spec;
pub use cumulative::Accumulation;
pub use device::devices;
pub use flat::IndexMode;
pub use grids::GridIndexing;
pub use histogram::{Bins, Histogram};
pub use indexing::Selector;
pub use interop::SubArrays;
pub use macros::Nested;
pub use operand::Operand;
pub use pad::{PadMode, Padding};
pub use polyad_core::layout::{Index, Slice};
pub use print::{PrintOptions, print_options, set_print_options};
pub use profile::{Profile, Timing, profile};
pub use quantile::QuantileMethod;
pub use sets::Unique;
pub use sort::{Side, Sorting};
pub use splice::Trim;
pub use typed::{View, ViewMut};
pub use ufunc::{FloatErrors, Ufunc};
