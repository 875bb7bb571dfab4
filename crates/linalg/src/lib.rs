//! polyad's matrix kernels, on strided views of plain memory.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

mod gemm;
mod matrix;

pub use gemm::{Field, Loop, Number, copy, gemm, gemm_batched, gemm_upper};
pub use matrix::{MatMut, MatRef};
