//! Reductions by Householder reflectors.
//!
//! Vectors are rows throughout, so that they are contiguous. A reflector is `H = I - τ uᴴ u`, and
//! acts from the right. Where LAPACK reduces the columns of `A`, this module reduces the rows of
//! `Aᴴ` by the same reflectors, and so arrives at the same signs.

pub mod bidiagonal;
pub mod hessenberg;
pub mod qr;
mod reflector;
mod reflectors;
mod sweep;
pub mod tridiagonal;

pub use reflectors::Reflectors;
