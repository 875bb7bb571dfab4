//! What every factorisation is built from: numbers, views, memory, threads and vector loops.

mod buffer;
pub mod kernels;
pub mod parallel;
pub mod product;
mod scalar;
pub mod transfer;
mod view;

pub use buffer::{Buffer, Matrix, line};
pub use scalar::{Divisor, Real, Scalar};
pub use view::{Hand, Rows, RowsMut};
