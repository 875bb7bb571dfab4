//! Random numbers, which `polyad::random` documents.

mod converted;
mod distributions;
pub(crate) mod draw;
mod generator;
mod global;
mod integers;
pub(crate) mod locked;
mod multivariate;
#[cfg(feature = "linalg")]
mod multivariate_normal;
#[cfg(feature = "linalg")]
mod orthogonal;
mod sampling;
mod saving;
mod seed;

pub use converted::Draws;
pub use generator::{Generator, default_rng, random_state};
pub use global::{rand, rand_as, randn, randn_as, seed};
pub use multivariate::Counting;
#[cfg(feature = "linalg")]
pub use multivariate_normal::{Factorisation, MultivariateNormal};
pub use polyad_random::{BitGenerator, State};
pub use sampling::Sampling;

pub use self::seed::SeedSequence;
