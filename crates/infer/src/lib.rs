//! Kernels for running trained models, in single precision and in 8 bits.
//!
//! Weights are packed once, into [`Filters`], and serve both products and convolutions. Channels are the
//! last axis. No kernel is specialised on a length, so a new batch size costs nothing.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

mod attention;
mod epilogue;
mod filters;
mod product;
mod quantized;
mod rows;
mod tile;
mod windows;
mod winograd;

pub use attention::attend;
pub use epilogue::{Activation, Epilogue};
pub use filters::{FilterShape, Filters, Patches};
pub use quantized::{ByteFilters, Bytes, quantize};
pub use rows::{layer_norm, softmax};
pub use windows::{Images, depthwise, max_pool};
pub use winograd::WinogradFilters;
