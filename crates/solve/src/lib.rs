//! Sparse systems and their spectra.
//!
//! The iterative methods are written in operations on whole vectors, with their scalars on the host, so
//! they run on any device. The factorisations are faer's.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

#![forbid(unsafe_code)]

#[cfg(feature = "direct")]
mod direct;
mod implicit;
mod iterative;
mod least_squares;
mod operator;
mod spectra;
mod vectors;

#[cfg(feature = "direct")]
pub use direct::{Factorization, SparseLu, cholesky, splu, spsolve};
pub use iterative::{Iteration, Solution, bicgstab, cg, gmres, minres};
pub use least_squares::{LeastSquares, Lsqr, Stop, lsqr};
pub use operator::LinearOperator;
pub use spectra::{Spectrum, Which, eigsh, svds};

/// What polyad's own Python layer needs, and its users do not.
pub mod raw {
    pub use crate::iterative::status_of;
    pub use crate::spectra::converged_pairs;
}
