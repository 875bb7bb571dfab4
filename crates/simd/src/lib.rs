//! Vector instructions for polyad's kernels: one trait, and one choice of level at run time.
//!
//! This crate is internal to polyad; depend on `polyad` instead.
//!
//! A kernel is generic over [`Simd`] and computes with [`Vector`]s. [`with_simd!`] compiles it for
//! each level. A plain loop that the compiler can vectorise needs only [`vectorized!`].
//!
//! ```
//! use polyad_simd::{Simd, Vector, spans, with_simd};
//!
//! #[inline(always)] // or it would be compiled for the scalar level
//! fn scale<S: Simd>(simd: S, data: &mut [f32], factor: f32) {
//!     let factor = Vector::splat(simd, factor);
//!     spans!(cover(simd, data.len()), |span| span.store(data, span.load(data) * factor));
//! }
//!
//! let data = &mut [1.0, 2.0, 3.0];
//! let borrowed = &mut data[..];
//! with_simd!(|simd| scale(simd, borrowed, 2.0));
//! assert_eq!(data, &[2.0, 4.0, 6.0]);
//! ```

mod dispatch;
mod lane;
mod lanewise;
mod memory;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod native;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod simd;
mod span;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use dispatch::{
    SimdLevel, arch, available_levels, cap_simd_level, simd_level, vectorized, vectorized_narrow,
};
pub use lane::{Lane, LaneType, RealLane};
pub use memory::{CACHE_LINE, block_side, prefetch};
pub use portable::{Portable, Scalar};
pub use pulp::Arch;
#[cfg(target_arch = "aarch64")]
pub use pulp::aarch64::Neon;
#[cfg(target_arch = "x86_64")]
pub use pulp::x86::{V3 as Avx2, V4 as Avx512};
pub use simd::{Prefix, Simd};
pub use span::Span;
pub use vector::{MAX_LANES, Vector};
