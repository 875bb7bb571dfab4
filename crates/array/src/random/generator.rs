//! Starting, splitting and saving a stream of random numbers.

use std::fmt;

use polyad_core::{Result, error};
use polyad_random::{SeedSequence, State};

use super::draw::refusal;

/// A stream of random numbers: NumPy's `Generator` on its `PCG64`.
///
/// Each draw advances the stream, unless it fails because of its arguments. A clone gives the same
/// numbers again; for independent ones, use [`spawn`](Self::spawn).
#[derive(Clone)]
#[doc(alias = "Random", alias = "getRandom", alias = "getRandomFactory", alias = "rng")]
pub struct Generator {
    pub(super) stream: polyad_random::Generator,
    seed: SeedSequence,
}

/// The generator that NumPy makes of this seed.
pub fn default_rng(seed: u64) -> Generator {
    Generator::new(SeedSequence::from_integers(&[seed.into()]))
}

impl From<u64> for Generator {
    /// As [`default_rng`].
    fn from(seed: u64) -> Self {
        default_rng(seed)
    }
}

/// The version of a saved generator's layout, which is stored as its first number.
const LAYOUT: u64 = 1;

impl Generator {
    fn new(seed: SeedSequence) -> Self {
        Self { stream: polyad_random::Generator::new(&seed), seed }
    }

    /// A generator whose seed has any length. To match NumPy, give a large integer as its 32-bit
    /// words from the lowest up, and a list of integers as the words of each in turn.
    pub fn from_words(seed: &[u32]) -> Self {
        Self::new(SeedSequence::from_words(seed.to_vec()))
    }

    /// A generator that the operating system seeds, so that its numbers differ from run to run.
    ///
    /// # Errors
    /// If the system gives no entropy.
    pub fn from_entropy() -> Result<Self> {
        SeedSequence::from_system().map(Self::new).map_err(refusal("default_rng"))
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
        Self::new(self.seed.spawn())
    }

    /// The generator's whole state, which [`from_bytes`](Self::from_bytes) restores on any machine.
    pub fn to_bytes(&self) -> Vec<u8> {
        let State { state, increment, has_spare, spare } = self.stream.state();
        let SeedSequence { entropy, spawn_key, children } = &self.seed;
        let wide = [state, increment].map(|value| [value as u64, (value >> 64) as u64]);
        let narrow = [has_spare.into(), spare.into(), *children, spawn_key.len() as u64];
        let numbers = [&[LAYOUT], wide.as_flattened(), &narrow, spawn_key].concat();
        let entropy = entropy.iter().map(|&word| u64::from(word));
        numbers.into_iter().chain(entropy).flat_map(u64::to_le_bytes).collect()
    }

    /// The generator that [`to_bytes`](Self::to_bytes) saved.
    ///
    /// # Errors
    /// If the bytes are not a saved generator.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::parse(bytes).ok_or_else(|| {
            error!(
                Format, "Generator::from_bytes", "these {} bytes are not a saved generator", bytes.len();
                "pass all that `to_bytes` gave"
            )
        })
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (numbers, []) = bytes.as_chunks() else { return None };
        let numbers = Vec::from_iter(numbers.iter().copied().map(u64::from_le_bytes));
        let (&[LAYOUT, a, b, c, d, has_spare, spare, children, depth], rest) =
            numbers.split_first_chunk()?
        else {
            return None;
        };
        let [state, increment] =
            [(a, b), (c, d)].map(|(low, high)| u128::from(high) << 64 | u128::from(low));
        let (spawn_key, entropy) = rest.split_at_checked(depth.try_into().ok()?)?;
        let entropy = entropy.iter().map(|&word| word.try_into().ok()).collect::<Option<_>>()?;
        let state = State { state, increment, has_spare: has_spare != 0, spare: spare as u32 };
        Some(Self {
            stream: polyad_random::Generator::from_state(state).ok()?,
            seed: SeedSequence { entropy, spawn_key: spawn_key.to_vec(), children },
        })
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Generator(PCG64)")
    }
}
