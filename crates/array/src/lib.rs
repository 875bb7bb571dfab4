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
mod average;
mod axes;
mod bessel;
mod bits;
mod calculus;
mod clip;
mod closeness;
mod contraction;
mod convert;
mod covariance;
mod creation;
mod cumulative;
mod device;
mod diagonal;
mod einsum;
mod elementwise;
pub mod fft;
mod histogram;
mod indexing;
mod interop;
mod interpolate;
mod join;
pub mod linalg;
mod logsumexp;
mod macros;
mod matmul;
mod membership;
pub mod nn;
mod number;
mod operand;
mod operators;
mod outer;
mod pad;
mod partition;
mod print;
mod profile;
mod quantile;
pub mod random;
mod ranges;
pub mod raw;
mod rearrange;
mod reduce;
mod reshape;
mod search;
mod sets;
pub mod signal;
mod sinc;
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
pub use bits::BitOrder;
pub use closeness::{Replacements, Tolerance};
pub use covariance::Covariance;
pub use creation::Spec;
pub use cumulative::Accumulation;
pub use device::devices;
pub use histogram::{BinRule, Bins, Histogram, JointHistogram};
pub use indexing::Selector;
pub use interop::SubArrays;
pub use interpolate::Extrapolation;
pub use macros::Nested;
pub use membership::Lookup;
pub use operand::Operand;
pub use pad::{PadMode, Padding};
pub use polyad_core::layout::{Index, Slice};
pub use print::{PrintOptions, print_options, set_print_options};
pub use profile::{Profile, Timing, profile};
pub use quantile::{Estimator, QuantileMethod};
pub use ranges::GridIndexing;
pub use search::Side;
pub use sets::{Unique, Uniqueness};
pub use sort::Sorting;
pub use typed::{View, ViewMut};
