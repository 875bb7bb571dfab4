//! What every factorisation is built from: numbers, views, matrices, batches and vector loops.

pub mod batch;
pub mod kernels;
mod matrix;
pub mod product;
mod scalar;
pub mod stack;
pub mod transfer;
mod view;

pub use matrix::{Matrix, line};
pub use scalar::{Divisor, Real, Scalar};
pub use view::{CyclicBands, Rows, RowsMut};
