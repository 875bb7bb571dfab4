//! Starting, splitting and moving a stream of random numbers.

use std::fmt;

use polyad_core::{Result, bail};
use polyad_random::{BitGenerator, Generator as Stream, State};

use super::SeedSequence;
use super::draw::refusal;
use super::seed::POOL_SIZE;

/// A stream of random numbers: NumPy's `Generator`, or if it [is legacy](Self::is_legacy) NumPy's
/// `RandomState`, together with its bit generator.
///
/// Each draw advances the stream, unless it fails because of its arguments. A clone gives the same
/// numbers again; for independent ones, use [`spawn`](Self::spawn).
#[derive(Clone)]
#[doc(alias = "Random", alias = "getRandom", alias = "getRandomFactory", alias = "rng")]
pub struct Generator {
    pub(super) stream: Stream,
    pub(super) seed: SeedSequence,
}

/// The generator that NumPy makes of this seed.
pub fn default_rng(seed: u64) -> Generator {
    let seed = polyad_random::SeedSequence::from_integers(&[seed.into()]);
    Generator::new(BitGenerator::Pcg64, SeedSequence(seed))
}

/// The generator that gives the numbers of NumPy's `RandomState(seed)`, and of its module-level
/// functions after `seed(seed)`.
///
/// ```
/// # use polyad::prelude::*;
/// let mut rng = polyad::random::random_state(0);
/// assert_eq!(rng.random(&[1], DType::F64)?, array![0.5488135039273248]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "RandomState")]
pub fn random_state(seed: u32) -> Generator {
    Generator { stream: Stream::legacy(seed), seed: SeedSequence::new(&[seed]) }
}

impl From<u64> for Generator {
    /// As [`default_rng`].
    fn from(seed: u64) -> Self {
        default_rng(seed)
    }
}

impl Generator {
    /// NumPy's `Generator(PCG64(seed))` or `Generator(MT19937(seed))`.
    pub fn new(bit_generator: BitGenerator, seed: SeedSequence) -> Self {
        Self { stream: Stream::on(bit_generator, &seed.0), seed }
    }

    /// A generator whose seed has any length. To match NumPy, give a large integer as its 32-bit
    /// words from the lowest up, and a list of integers as the words of each in turn.
    pub fn from_words(seed: &[u32]) -> Self {
        Self::new(BitGenerator::Pcg64, SeedSequence::new(seed))
    }

    /// As [`random_state`], for a seed that NumPy is given as a list.
    ///
    /// # Errors
    /// If the seed is empty.
    pub fn legacy_from_words(seed: &[u32]) -> Result<Self> {
        let Some(stream) = Stream::legacy_from_words(seed) else {
            bail!(Value, "RandomState", "the seed is empty"; "give at least one integer");
        };
        Ok(Self { stream, seed: SeedSequence::new(seed) })
    }

    /// A generator that the operating system seeds, so that its numbers differ from run to run.
    ///
    /// # Errors
    /// If the system gives no entropy.
    pub fn from_entropy() -> Result<Self> {
        Ok(Self::new(BitGenerator::Pcg64, SeedSequence::from_entropy(POOL_SIZE)?))
    }

    /// Whether it turns bits into draws by the older algorithms of NumPy's `RandomState`.
    pub fn is_legacy(&self) -> bool {
        self.stream.is_legacy
    }

    /// Chooses the algorithms of the draws that follow.
    #[inline]
    pub fn set_legacy(&mut self, is_legacy: bool) {
        self.stream.is_legacy = is_legacy;
    }

    /// The kind of its bit generator.
    pub fn bit_generator(&self) -> BitGenerator {
        self.stream.bit_generator()
    }

    /// The seed that its children come from.
    #[doc(alias = "seed_seq")]
    pub fn seed_sequence(&self) -> &SeedSequence {
        &self.seed
    }

    /// The bit generator's state.
    #[doc(alias = "get_state")]
    pub fn state(&self) -> State {
        self.stream.state()
    }

    /// Makes the bit generator go on from `state`. The seed and any
    /// [spare normal draw](Self::spare_normal) stay.
    ///
    /// # Errors
    /// If no seed could lead to that state.
    pub fn set_state(&mut self, state: State) -> Result<()> {
        let mut stream = Stream::from_state(state).map_err(refusal("set_state"))?;
        (stream.is_legacy, stream.spare_normal) = (self.is_legacy(), self.spare_normal());
        self.stream = stream;
        Ok(())
    }

    /// The legacy algorithms make normal draws in pairs. This is the second, until it is used.
    #[doc(alias = "gauss", alias = "has_gauss")]
    pub fn spare_normal(&self) -> Option<f64> {
        self.stream.spare_normal
    }

    /// Replaces the [spare normal draw](Self::spare_normal).
    pub fn set_spare_normal(&mut self, spare: Option<f64>) {
        self.stream.spare_normal = spare;
    }

    /// A child whose numbers are independent of this generator's and of its other children's. It
    /// depends on the seed and on how many children came before it, not on what has been drawn.
    ///
    /// ```
    /// let mut rng = polyad::random::default_rng(7);
    /// let workers = [(); 2].map(|()| {
    ///     let mut own = rng.spawn();
    ///     std::thread::spawn(move || own.uniform(0, 1, &[3]))
    /// });
    /// let [first, second] = workers.map(|worker| worker.join().unwrap());
    /// assert_ne!(first?, second?);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[must_use]
    pub fn spawn(&mut self) -> Self {
        let mut child = Self::new(self.bit_generator(), self.seed.spawn());
        child.set_legacy(self.is_legacy());
        child
    }

    /// Passes over `count` of the bit generator's outputs, in logarithmic time.
    ///
    /// # Errors
    /// If the bit generator is not PCG64.
    pub fn advance(&mut self, count: u128) -> Result<()> {
        self.stream.advance(count).map_err(refusal("advance"))
    }

    /// A copy that is `jumps` times about 2¹²⁸ outputs ahead. Each of the twister's jumps takes
    /// about a millisecond. As in NumPy, the operating system seeds the copy's children.
    ///
    /// # Errors
    /// If the system gives no entropy.
    pub fn jumped(&self, jumps: u128) -> Result<Self> {
        let mut stream = self.stream.clone();
        stream.jump(jumps);
        Ok(Self { stream, seed: SeedSequence::from_entropy(POOL_SIZE)? })
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let class = if self.is_legacy() { "RandomState" } else { "Generator" };
        write!(f, "{class}({})", self.bit_generator())
    }
}
