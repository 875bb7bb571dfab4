//! The primitives on the CPU.
//!
//! Each driver plans its loops from the layouts, cuts them into tiles that fit the cache, and
//! shares the tiles among threads. Kernels see only contiguous runs of their own dtype: whatever is
//! strided, broadcast or of another dtype is staged through per-thread scratch first.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

pub mod alike;
mod arithmetic;
mod block;
mod cumulate;
pub mod direct;
mod elementwise;
mod execute;
mod factor;
mod fourier;
mod indexing;
mod math;
mod matmul;
mod movement;
pub mod parts;
mod reduce;
mod single;
mod sort;
mod sparse;
mod tile_copy;
mod tiling;
mod window;

pub use execute::{check_values, run, run_into, run_with};
pub use factor::factorise;
pub use single::{binary_single, cast_single, unary_single};
pub use sparse::run_sparse;
