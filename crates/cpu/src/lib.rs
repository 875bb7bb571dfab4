//! The primitives on the CPU.
//!
//! Each driver plans its loops from the layouts, cuts them into tiles that fit the cache, and
//! shares the tiles among threads. Kernels see only contiguous runs of their own dtype: whatever is
//! strided, broadcast or of another dtype is staged through per-thread scratch first.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

#[cfg(not(all(feature = "fft", feature = "linalg", feature = "nn", feature = "sparse")))]
mod absent;
pub mod alike;
mod arithmetic;
mod block;
mod cumulate;
pub mod direct;
mod driver;
mod elementwise;
mod execute;
#[cfg(feature = "linalg")]
mod factor;
#[cfg(feature = "fft")]
mod fourier;
mod indexing;
mod math;
mod matmul;
mod movement;
pub mod parts;
mod reduce;
mod single;
mod sort;
#[cfg(feature = "sparse")]
mod sparse;
mod tile_copy;
mod tiling;
#[cfg(feature = "nn")]
mod window;

#[cfg(not(feature = "linalg"))]
pub use absent::factorise;
#[cfg(not(feature = "sparse"))]
pub use absent::run_sparse;
pub use driver::Driver;
pub use execute::{check_values, run, run_into, run_with};
#[cfg(feature = "linalg")]
pub use factor::factorise;
pub use single::{binary_single, cast_single, unary_single};
#[cfg(feature = "sparse")]
pub use sparse::run_sparse;
