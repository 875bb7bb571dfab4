//! Linear algebra.

mod norm;

pub use norm::{MatrixNorm, matrix_norm, vector_norm};
