//! The generator that the whole process shares, for scripts.

use polyad_core::{DType, Result};

use super::locked::LockedGenerator;
use super::{BitGenerator, Generator};
use crate::Array;

/// The generator of [`rand`] and [`randn`].
static GLOBAL_GENERATOR: LockedGenerator = LockedGenerator::unseeded(BitGenerator::Pcg64);

/// Makes [`rand`] and [`randn`] draw from this seed or generator. Until it is called, the operating
/// system seeds them, and does so again in each forked child.
///
/// A number stands for [`default_rng`](super::default_rng) of it. For the numbers that follow NumPy's
/// `seed(n)`, pass [`random_state(n)`](super::random_state).
///
/// ```
/// # use polyad::{prelude::*, random::{self, default_rng}};
/// random::seed(3);
/// assert_eq!(random::rand(&[2])?, default_rng(3).random(&[2], DType::F64)?);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "setSeed", alias = "manual_seed")]
pub fn seed(generator: impl Into<Generator>) {
    GLOBAL_GENERATOR.reset(generator.into());
}

/// [`Generator::random`] as `F64`, from the shared generator.
pub fn rand(shape: &[usize]) -> Result<Array> {
    rand_as(shape, DType::F64)
}

/// As [`rand`], as `F32` or `F64`.
pub fn rand_as(shape: &[usize], dtype: DType) -> Result<Array> {
    draw(Generator::random, shape, dtype).map_err(|error| error.during("rand"))
}

/// [`Generator::standard_normal`] as `F64`, from the shared generator.
pub fn randn(shape: &[usize]) -> Result<Array> {
    randn_as(shape, DType::F64)
}

/// As [`randn`], as `F32` or `F64`.
pub fn randn_as(shape: &[usize], dtype: DType) -> Result<Array> {
    draw(Generator::standard_normal, shape, dtype).map_err(|error| error.during("randn"))
}

fn draw(
    method: fn(&mut Generator, &[usize], DType) -> Result<Array>,
    shape: &[usize],
    dtype: DType,
) -> Result<Array> {
    let elements = shape.iter().copied().fold(1, usize::saturating_mul);
    GLOBAL_GENERATOR.with(elements, |generator| method(generator, shape, dtype))
}
