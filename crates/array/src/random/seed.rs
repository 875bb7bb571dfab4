//! Seeds of any quality, and trees of independent ones.

use polyad_core::{DType, Layout, Order, Result, bail};

use super::draw::refusal;
use crate::Array;

/// What a generator starts from: NumPy's `SeedSequence`. It mixes a seed of any length and quality,
/// and makes independent children.
///
/// ```
/// use polyad::random::{BitGenerator, Generator, SeedSequence, default_rng};
///
/// let child = SeedSequence::new(&[7]).spawn();
/// let mut rng = Generator::new(BitGenerator::Pcg64, child);
/// assert_eq!(rng.permutation(9)?, default_rng(7).spawn().permutation(9)?);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct SeedSequence(pub(super) polyad_random::SeedSequence);

/// The usual number of words that a seed is mixed into.
pub(super) const POOL_SIZE: usize = polyad_random::SeedSequence::POOL_SIZE;

impl SeedSequence {
    /// To match NumPy, give a large integer as its 32-bit words from the lowest up, and a list of
    /// integers as the words of each in turn.
    pub fn new(entropy: &[u32]) -> Self {
        Self(polyad_random::SeedSequence::from_words(entropy.to_vec()))
    }

    /// A seed of `pool_size` words from the operating system. The usual size is 4.
    ///
    /// # Errors
    /// If the size is not from 4 to 4096, or the system gives no entropy.
    pub fn from_entropy(pool_size: usize) -> Result<Self> {
        check_pool_size(pool_size)?;
        let seed = polyad_random::SeedSequence::from_system(pool_size);
        seed.map(Self).map_err(refusal("SeedSequence"))
    }

    /// The same seed, mixed into `pool_size` words.
    ///
    /// # Errors
    /// If the size is not from 4 to 4096.
    pub fn with_pool_size(mut self, pool_size: usize) -> Result<Self> {
        check_pool_size(pool_size)?;
        self.0.pool_size = pool_size;
        Ok(self)
    }

    /// The descendant with this [`spawn_key`](Self::spawn_key), once it has made `children`.
    pub fn with_lineage(mut self, spawn_key: &[u64], children: u64) -> Self {
        (self.0.spawn_key, self.0.children) = (spawn_key.to_vec(), children);
        self
    }

    /// The words of the seed.
    pub fn entropy(&self) -> &[u32] {
        &self.0.entropy
    }

    /// Which child this is of each ancestor, from the root down.
    pub fn spawn_key(&self) -> &[u64] {
        &self.0.spawn_key
    }

    /// How many children it has made.
    #[doc(alias = "n_children_spawned")]
    pub fn children(&self) -> u64 {
        self.0.children
    }

    /// How many words the seed is mixed into.
    pub fn pool_size(&self) -> usize {
        self.0.pool_size
    }

    /// The words that the seed is mixed into.
    pub fn pool(&self) -> Vec<u32> {
        self.0.pool()
    }

    /// The next child, whose numbers are independent of its parent's and its siblings'.
    pub fn spawn(&mut self) -> Self {
        Self(self.0.spawn())
    }

    /// A vector of `len` words, `U32` or `U64`, that each depend on the whole seed.
    pub fn generate_state(&self, len: usize, dtype: DType) -> Result<Array> {
        if !matches!(dtype, DType::U32 | DType::U64) {
            bail!(Value, "generate_state", "cannot give words of {dtype}"; "use uint32 or uint64");
        }
        let layout = Layout::contiguous(&[len], Order::C)?;
        Array::with_bytes("generate_state", dtype, layout, |bytes| {
            self.0.generate(bytemuck::cast_slice_mut(bytes));
            Ok(())
        })
    }
}

/// Mixing takes time in proportion to the square of the size.
fn check_pool_size(size: usize) -> Result<()> {
    if !(POOL_SIZE..=4096).contains(&size) {
        bail!(Value, "SeedSequence", "the pool size is {size}"; "use a size from 4 to 4096");
    }
    Ok(())
}
