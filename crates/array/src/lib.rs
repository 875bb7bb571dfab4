//! The array type and its operations.
//!
//! An operation checks and promotes its arguments, and then calls `apply` with a primitive or is
//! written in terms of other operations.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

#![forbid(unsafe_code)]

mod apply;
mod array;
mod axes;
mod convert;
mod creation;
mod cumulative;
mod diagonal;
mod elementwise;
mod join;
mod macros;
mod matmul;
mod operand;
mod operators;
mod print;
mod ranges;
pub mod raw;
mod reduce;
mod reshape;
mod typed;
mod write;

pub use array::Array;
pub use axes::{Axes, Reduction, keep, over};
pub use creation::Spec;
pub use cumulative::Accumulation;
pub use macros::Nested;
pub use operand::Operand;
pub use polyad_core::layout::{Index, Slice};
pub use print::{PrintOptions, print_options, set_print_options};
pub use ranges::GridIndexing;
pub use typed::{View, ViewMut};
pub use write::ArrayMut;
