//! The array type and its operations.
//!
//! An operation checks and promotes its arguments, and then calls `apply` with a primitive or is
//! written in terms of other operations.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

// Only `view` allows `unsafe`.
#![deny(unsafe_code)]

mod apply;
mod array;
mod array_mut;
mod average;
mod axes;
mod bessel;
mod bitcast;
mod bits;
mod block;
mod calculus;
mod cases;
mod clip;
mod closeness;
mod complex;
mod contraction;
mod convert;
mod covariance;
mod creation;
mod cross;
mod cumulative;
mod device;
mod diagonal;
mod dynamic;
mod einsum;
mod elementwise;
pub mod emath;
#[cfg(feature = "fft")]
pub mod fft;
mod flat;
mod grids;
mod histogram;
mod indexing;
mod interop;
mod interpolate;
mod join;
pub mod linalg;
mod logspace;
mod logsumexp;
mod macros;
mod masked;
mod masks;
mod matmul;
mod membership;
mod narrowest;
#[cfg(feature = "nn")]
pub mod nn;
mod number;
mod operand;
mod operators;
mod outer;
mod overlap;
mod pad;
mod partition;
#[cfg(feature = "polynomial")]
pub mod polynomial;
mod print;
mod profile;
mod quantile;
#[cfg(feature = "random")]
pub mod random;
mod ranges;
pub mod raw;
mod rearrange;
mod reduce;
mod reshape;
mod search;
mod sets;
#[cfg(feature = "signal")]
pub mod signal;
mod sinc;
mod sort;
mod splice;
mod split;
mod take;
mod totals;
mod traced;
mod ufunc;
#[allow(unsafe_code)]
mod view;
mod windows;
mod write;

pub use array::Array;
pub use array_mut::ArrayMut;
pub use axes::{Axes, Reduction, keep, over};
pub use bits::BitOrder;
pub use block::Block;
pub use closeness::{Replacements, Tolerance};
pub use covariance::Covariance;
pub use creation::Spec;
pub use cumulative::Accumulation;
pub use device::devices;
pub use dynamic::{Size, Span};
pub use flat::IndexMode;
pub use grids::GridIndexing;
pub use histogram::{BinRule, Bins, Histogram, JointHistogram};
pub use indexing::Selector;
pub use interop::SubArrays;
pub use interpolate::Extrapolation;
pub use macros::Nested;
pub use membership::Lookup;
pub use operand::Operand;
pub use pad::{PadMode, Padding};
pub use polyad_core::layout::{Index, Slice};
pub use print::{ElementFormatter, FloatFormat, FloatMode, Sign, TextStyle, TrailingZeros};
pub use print::{PrintOptions, print_options, set_print_options};
pub use profile::{Profile, Timing, profile};
pub use quantile::{Estimator, QuantileMethod};
pub use search::Side;
pub use sets::{Unique, Uniqueness};
pub use sort::Sorting;
pub use splice::Trim;
pub use ufunc::{FloatErrors, Ufunc};
pub use view::{Iter, IterMut, Producer, View, ViewMut, Zip};
