//! The primitives on NVIDIA GPUs.
//!
//! Kernels are CUDA C++, which NVRTC compiles at their first use. Most are printed from a
//! `Pass`: formulas for one element, as the operation table and the fused programs give them. The
//! driver, NVRTC and cuBLAS are loaded at run time, so nothing of CUDA is needed to build.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

mod pass;
mod primitives;
mod runtime;
mod source;

pub use runtime::{Gpu, Stream, count, library_versions, open};
