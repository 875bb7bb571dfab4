//! A generator that threads share, and that forked children inherit.

use polyad_core::Result;
use polyad_runtime::{FairLock, fork};

use super::Generator;

/// A fork waits for a draw of fewer elements than this.
const LONG_DRAW: usize = 1 << 15;

/// A generator that threads take turns with. Unless it was given a seed, the operating system seeds it
/// in each process that uses it, so forked children do not repeat one another.
pub struct SharedGenerator(FairLock<Seeding>);

#[derive(Clone)]
enum Seeding {
    Unused,
    /// Seeded by the operating system, in the fork generation given.
    System(Generator, usize),
    Seeded(Generator),
}

impl SharedGenerator {
    /// A generator that continues from `generator`. With `None`, the operating system seeds it.
    pub fn new(generator: Option<Generator>) -> Self {
        Self(FairLock::new(generator.map_or(Seeding::Unused, Seeding::Seeded)))
    }

    pub(super) const fn unseeded() -> Self {
        Self(FairLock::new(Seeding::Unused))
    }

    /// Starts again, as [`new`](Self::new) would.
    pub fn reset(&self, generator: Option<Generator>) {
        self.0.with(true, |source| *source = generator.map_or(Seeding::Unused, Seeding::Seeded));
    }

    /// Runs `job` with the generator. `elements` is roughly how many values it will draw.
    #[inline]
    pub fn with<T>(
        &self,
        elements: usize,
        job: impl FnOnce(&mut Generator) -> Result<T>,
    ) -> Result<T> {
        // With a GPU open, even a small draw may have to wait for its parameters, so it is not
        // brief.
        let is_brief = elements < LONG_DRAW && !polyad_core::accelerator::is_any_open();
        self.0.with(is_brief, |source| job(source.generator()?))
    }
}

impl Seeding {
    #[inline]
    fn generator(&mut self) -> Result<&mut Generator> {
        loop {
            match self {
                Self::System(_, generation) if *generation != fork::generation() => {}
                Self::System(generator, _) | Self::Seeded(generator) => return Ok(generator),
                Self::Unused => {}
            }
            *self = Self::System(Generator::from_entropy()?, fork::generation());
        }
    }
}
