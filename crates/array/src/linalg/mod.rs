//! Linear algebra on the matrices in an array's last two axes. The axes before them are a stack.
//!
//! Integers and booleans are taken as `F64`. 16-bit floats are computed in `F32`, and the results
//! rounded back. A matrix that is singular, indefinite or not square where it must be is an error of
//! kind [`LinAlg`](polyad_core::ErrorKind::LinAlg), which says where in the stack it lies.
//!
//! ```
//! use polyad::{linalg, prelude::*};
//!
//! let a = array![[4.0, 2.0], [2.0, 5.0]];
//! assert_eq!(linalg::solve(&a, &array![8.0, 12.0])?, array![1.0, 2.0]);
//! assert_eq!(linalg::cholesky(&a)?, array![[2.0, 0.0], [1.0, 2.0]]);
//! # Ok::<(), polyad::Error>(())
//! ```
//!
//! The products are methods: [`matmul`](crate::Array::matmul), [`dot`](crate::Array::dot),
//! [`tensordot`](crate::Array::tensordot) and [`einsum`](crate::Array::einsum) among them.

mod chain;
mod condition;
mod decompose;
mod eigen;
pub(crate) mod least_squares;
mod norm;
mod precision;
mod products;
mod reflectors;
mod solve;
mod tensors;
mod triangle;

pub use chain::multi_dot;
pub use condition::cond;
pub use decompose::{Lu, Qr, Svd, cholesky, lu, qr, qr_r, svd, svdvals};
pub use eigen::{Eigen, eig, eigh, eigvals, eigvalsh};
pub use least_squares::{Cutoff, LeastSquares, lstsq, matrix_rank, pinv};
pub use norm::{MatrixNorm, matrix_norm, matrix_norm_over, norm, vector_norm};
pub use polyad_core::primitive::Basis;
pub use products::{axpy, cross, gemm, matrix_power};
pub use reflectors::{Reflectors, qr_reflectors};
pub use solve::{LogDeterminant, det, inv, slogdet, solve, solve_triangular};
pub use tensors::{tensorinv, tensorsolve};
pub use triangle::{Triangle, lower, upper};

pub use crate::einsum::{EinsumPath, EinsumSearch};
