//! Random numbers. For the same seed they are those of NumPy 2.4's `default_rng` or
//! `RandomState`, at any thread count. They are not fit for cryptography.
//!
//! ```
//! use polyad::prelude::*;
//! use polyad::random::default_rng;
//!
//! let mut rng = default_rng(42);
//! assert_eq!(rng.integers(0, 10, &[4], DType::I64)?, array![0, 7, 6, 4]);
//!
//! // A parameter is a number, or an array that broadcasts to the shape.
//! let heights = rng.normal(array![165.0, 178.0], 7.0, &[10_000, 2])?;
//! assert_eq!(heights.mean(0)?.round()?, array![165.0, 178.0]);
//! # Ok::<(), polyad::Error>(())
//! ```

mod converted;
mod distributions;
pub(crate) mod draw;
mod generator;
mod global;
mod integers;
mod multivariate;
#[cfg(feature = "linalg")]
mod multivariate_normal;
#[cfg(feature = "linalg")]
mod orthogonal;
mod sampling;
mod saving;
mod seed;
pub(crate) mod shared;

pub use converted::Draws;
pub use generator::{Generator, default_rng, random_state};
pub use global::{rand, rand_as, randn, randn_as, seed};
pub use multivariate::Counting;
#[cfg(feature = "linalg")]
pub use multivariate_normal::{Factorisation, MultivariateNormal};
pub use polyad_random::{BitGenerator, State};
pub use sampling::Sampling;

pub use self::seed::SeedSequence;
