//! A generator that threads share, and that forked children inherit.

use polyad_core::Result;
use polyad_runtime::{FairLock, fork};

use super::Generator;

/// A fork waits for a draw of fewer elements than this.
const LONG_DRAW: usize = 1 << 15;

/// A generator that threads take turns with. Unless it was given a seed, the operating system seeds it
/// in each process that uses it, so forked children do not repeat one another.
pub struct SharedGenerator(FairLock<Source>);

#[derive(Clone)]
enum Source {
    Unused,
    /// With the fork generation in which it was seeded.
    System(Generator, usize),
    Seeded(Generator),
}

impl SharedGenerator {
    /// One that goes on with the numbers of `generator`, or else with the system's.
    pub fn new(generator: Option<Generator>) -> Self {
        Self(FairLock::new(generator.map_or(Source::Unused, Source::Seeded)))
    }

    pub(super) const fn unseeded() -> Self {
        Self(FairLock::new(Source::Unused))
    }

    /// Starts again, as [`new`](Self::new) would.
    pub fn reset(&self, generator: Option<Generator>) {
        self.0.with(true, |source| *source = generator.map_or(Source::Unused, Source::Seeded));
    }

    /// Runs `job`, which draws about so many `elements`.
    #[inline]
    pub fn with<T>(
        &self,
        elements: usize,
        job: impl FnOnce(&mut Generator) -> Result<T>,
    ) -> Result<T> {
        // Parameters on a GPU would have to be waited for.
        let is_brief = elements < LONG_DRAW && !polyad_core::accelerator::is_any_open();
        self.0.with(is_brief, |source| job(source.generator()?))
    }
}

impl Source {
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
