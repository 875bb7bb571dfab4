//! A generator that threads share, and that forked children inherit.

use polyad_core::Result;
use polyad_runtime::{FairLock, fork};

use super::seed::POOL_SIZE;
use super::{BitGenerator, Generator, SeedSequence};

/// A fork waits for a draw of fewer elements than this.
const LONG_DRAW: usize = 1 << 15;

/// A generator that threads take turns with. Unless it was given a seed, the operating system seeds it
/// in each process that uses it, so forked children do not repeat one another.
pub struct LockedGenerator(FairLock<Seeding>);

#[derive(Clone)]
enum Seeding {
    Unused(BitGenerator),
    /// Seeded by the operating system, in the fork generation given.
    System(Generator, usize),
    Seeded(Generator),
}

impl LockedGenerator {
    /// A generator that continues from `generator`.
    pub fn new(generator: Generator) -> Self {
        Self(FairLock::new(Seeding::Seeded(generator)))
    }

    /// A generator that the operating system seeds at its first use.
    pub const fn unseeded(bit_generator: BitGenerator) -> Self {
        Self(FairLock::new(Seeding::Unused(bit_generator)))
    }

    /// Starts again, as [`new`](Self::new) would.
    pub fn reset(&self, generator: Generator) {
        self.0.with(true, |source| *source = Seeding::Seeded(generator));
    }

    /// Starts again, as [`unseeded`](Self::unseeded) would.
    pub fn unseed(&self, bit_generator: BitGenerator) {
        self.0.with(true, |source| *source = Seeding::Unused(bit_generator));
    }

    /// Drops any spare normal draw, without seeding a generator that is still unused.
    pub fn drop_spare_normal(&self) {
        self.0.with(true, |source| {
            if let Seeding::System(generator, _) | Seeding::Seeded(generator) = source {
                generator.set_spare_normal(None);
            }
        });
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
            let kind = match self {
                Self::System(old, generation) if *generation != fork::generation() => {
                    old.bit_generator()
                }
                Self::System(generator, _) | Self::Seeded(generator) => return Ok(generator),
                Self::Unused(kind) => *kind,
            };
            let generator = Generator::new(kind, SeedSequence::from_entropy(POOL_SIZE)?);
            *self = Self::System(generator, fork::generation());
        }
    }
}
