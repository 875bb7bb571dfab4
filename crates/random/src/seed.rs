//! Seeds of any quality turned into well-mixed states: Melissa O'Neill's `seed_seq_fe` (2015),
//! with the spawn keys of NumPy's `SeedSequence`.

use crate::Error;

/// What a generator starts from, and the root of a tree of independent seeds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SeedSequence {
    /// The seed's integers in turn, each as one or more words from the lowest up.
    pub entropy: Vec<u32>,
    /// Which child this is of each ancestor, from the root down.
    pub spawn_key: Vec<u64>,
    /// How many children [`Self::spawn`] has made.
    pub children: u64,
    /// How many words the seed is mixed into. It must not be zero.
    pub pool_size: usize,
}

impl SeedSequence {
    /// The usual pool size, which is also the least that NumPy allows.
    pub const POOL_SIZE: usize = 4;

    /// A root with these words as its [`Self::entropy`], for integers of any size.
    pub fn from_words(entropy: Vec<u32>) -> Self {
        Self { entropy, spawn_key: Vec::new(), children: 0, pool_size: Self::POOL_SIZE }
    }

    /// A root for a sequence of integers. One integer is the same seed as a sequence of one.
    pub fn from_integers(integers: &[u128]) -> Self {
        Self::from_words(integers.iter().copied().flat_map(words_of).collect())
    }

    /// A root whose pool of `pool_size` words is filled with the operating system's entropy.
    ///
    /// # Errors
    /// If the system gives none.
    pub fn from_system(pool_size: usize) -> Result<Self, Error> {
        let mut words = vec![0; pool_size];
        getrandom::fill(bytemuck::cast_slice_mut(&mut words)).map_err(|_| Error::NoEntropy)?;
        Ok(Self { pool_size, ..Self::from_words(words) })
    }

    /// The next child, whose stream is independent of its parent's and its siblings'.
    pub fn spawn(&mut self) -> Self {
        let spawn_key = [&self.spawn_key[..], &[self.children]].concat();
        self.children = self.children.wrapping_add(1);
        Self { entropy: self.entropy.clone(), spawn_key, children: 0, pool_size: self.pool_size }
    }

    /// Fills `words` with bits that each depend on the whole seed.
    pub fn generate(&self, words: &mut [u32]) {
        let mut hasher = Hasher { factor: 0x8b51_f9dd, growth: 0x58f3_8ded };
        for (word, &pooled) in words.iter_mut().zip(self.pool().iter().cycle()) {
            *word = hasher.hash(pooled);
        }
    }

    /// The words that the seed is mixed into.
    pub fn pool(&self) -> Vec<u32> {
        let mut hasher = Hasher { factor: 0x43b0_d7e5, growth: 0x931e_8875 };
        let mut entropy = self.entropy.iter().copied();
        let mut pool = vec![0; self.pool_size];
        pool.fill_with(|| hasher.hash(entropy.next().unwrap_or(0)));
        for source in 0..pool.len() {
            for target in (0..pool.len()).filter(|&target| target != source) {
                pool[target] = mix(pool[target], hasher.hash(pool[source]));
            }
        }
        for word in entropy.chain(self.spawn_key.iter().flat_map(|&key| words_of(key.into()))) {
            pool.iter_mut().for_each(|pooled| *pooled = mix(*pooled, hasher.hash(word)));
        }
        pool
    }
}

/// The fewest words that hold `integer`, lowest first; zero takes one.
fn words_of(integer: u128) -> impl Iterator<Item = u32> {
    let higher = |rest: &u128| Some(rest >> 32).filter(|&higher| higher != 0);
    std::iter::successors(Some(integer), higher).map(|rest| rest as u32)
}

/// A multiplicative hash whose factor changes with each use.
struct Hasher {
    factor: u32,
    growth: u32,
}

impl Hasher {
    fn hash(&mut self, word: u32) -> u32 {
        let salted = word ^ self.factor;
        self.factor = self.factor.wrapping_mul(self.growth);
        fold(salted.wrapping_mul(self.factor))
    }
}

fn mix(pooled: u32, hashed: u32) -> u32 {
    fold(pooled.wrapping_mul(0xca01_f9dd).wrapping_sub(hashed.wrapping_mul(0x4973_f715)))
}

fn fold(word: u32) -> u32 {
    word ^ (word >> 16)
}
