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
//!
//! Without the feature `linalg`, the module has only [`gemm`], [`axpy`], [`cross`], [`multi_dot`], [`norm`]
//! and [`vector_norm`].

mod blas;
mod chain;
mod cross;
mod norm;

pub use blas::{axpy, gemm};
pub use chain::multi_dot;
pub use cross::cross;
pub use norm::{norm, vector_norm};

pub use crate::einsum::{EinsumPath, EinsumSearch};

#[cfg(feature = "linalg")]
mod condition;
#[cfg(feature = "linalg")]
mod decompose;
#[cfg(feature = "linalg")]
mod eigen;
#[cfg(feature = "linalg")]
pub(crate) mod least_squares;
#[cfg(feature = "linalg")]
mod matrix_norm;
#[cfg(feature = "linalg")]
mod power;
#[cfg(feature = "linalg")]
mod precision;
#[cfg(feature = "linalg")]
mod reflectors;
#[cfg(feature = "linalg")]
mod solve;
#[cfg(feature = "linalg")]
mod tensors;
#[cfg(feature = "linalg")]
mod triangle;

#[cfg(feature = "linalg")]
pub use {
    condition::cond,
    decompose::{Lu, Qr, Svd, cholesky, lu, qr, qr_r, svd, svdvals},
    eigen::{Eigen, eig, eigh, eigvals, eigvalsh},
    least_squares::{Cutoff, LeastSquares, lstsq, matrix_rank, pinv},
    matrix_norm::{MatrixNorm, matrix_norm, matrix_norm_over},
    polyad_core::primitive::Basis,
    power::matrix_power,
    reflectors::{Reflectors, qr_reflectors},
    solve::{LogDeterminant, det, inv, slogdet, solve, solve_triangular},
    tensors::{tensorinv, tensorsolve},
    triangle::{Triangle, lower, upper},
};
