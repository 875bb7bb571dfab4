//! polyad's random number kernels, as methods that fill slices.
//!
//! This crate is internal to polyad; depend on `polyad` instead.
//!
//! For the same seed, a [`Generator`] gives the numbers of NumPy 2.4's `Generator` or
//! `RandomState`, and ends each call in the same state, at any thread count and vector level. As in
//! NumPy, the last bits of numbers that pass through `exp`, `log` or `pow` depend on the system's
//! maths library. No multiplication is fused with an addition, which matches NumPy's builds for
//! x86-64.
//!
//! A distribution's parameter is a slice that holds one value, or one for each element of the
//! output. A call that fails leaves the generator as it was.
//!
//! ```
//! use polyad_random::{Generator, SeedSequence};
//!
//! let mut generator = Generator::new(&SeedSequence::from_integers(&[42]));
//! let mut counts = [0; 3];
//! generator.poisson(&[1.0, 10.0, 100.0], &mut counts)?;
//! assert_eq!(counts, [1, 6, 96]);
//! # Ok::<(), polyad_random::Error>(())
//! ```

#![forbid(unsafe_code)]

#[cfg(target_endian = "big")]
compile_error!("blocks of random words are split into narrower ones in little-endian order");

mod bernoulli;
mod binomial;
mod bounded;
mod choice;
mod compound;
mod discrete;
mod error;
mod gamma;
mod generator;
mod hypergeometric;
mod integers;
mod inversion;
mod multivariate;
mod parameter;
mod pcg;
mod poisson;
mod polar;
mod real;
mod scaled;
mod schedule;
mod seed;
mod shuffle;
mod source;
mod table;
mod truncated;
mod twister;
mod uniform;
mod vonmises;
mod ziggurat;

pub use choice::Probabilities;
pub use error::{Error, Requirement};
pub use generator::{BitGenerator, Generator, State};
pub use integers::{Bound, Integers};
pub use seed::SeedSequence;
