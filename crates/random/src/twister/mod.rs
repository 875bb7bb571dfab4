//! The Mersenne Twister MT19937 (Matsumoto and Nishimura, 1998), with their seeding of 2002.

mod polynomial;

use polyad_simd::vectorized;

use self::polynomial::JUMP;
use crate::SeedSequence;

/// The number of words in the state.
pub(crate) const LEN: usize = 624;
/// How far ahead the recurrence takes its third word.
const LAG: usize = 397;
const TOP_BIT: u32 = 1 << 31;

#[derive(Clone, Debug)]
pub(crate) struct Twister {
    key: [u32; LEN],
    /// The tempered words of `key`. Tempering them all at once lets it be vectorised.
    outputs: [u32; LEN],
    /// The index of the next output. At `LEN`, the key must first be renewed.
    next: usize,
}

impl Twister {
    /// `None` if `next` is past the end, or if every output would be zero.
    pub fn from_key(key: [u32; LEN], next: usize) -> Option<Self> {
        let is_stuck = key[0] < TOP_BIT && key[1..].iter().all(|&word| word == 0);
        (next <= LEN && !is_stuck).then(|| Self::at(key, next))
    }

    fn at(key: [u32; LEN], next: usize) -> Self {
        Self { key, outputs: key.map(temper), next }
    }

    pub fn new(seed: &SeedSequence) -> Self {
        let mut key = [0; LEN];
        seed.generate(&mut key);
        key[0] = TOP_BIT;
        // NumPy gives out the last word of the seed before it renews the key.
        Self::at(key, LEN - 1)
    }

    /// The authors' `init_genrand`.
    pub fn from_integer(seed: u32) -> Self {
        Self::at(spread(seed), LEN)
    }

    /// The authors' `init_by_array`. `seed` must not be empty.
    pub fn from_words(seed: &[u32]) -> Self {
        let (mut key, mut index) = (spread(19_650_218), 0);
        // Mixes each word with the one before it, going round all words but the first.
        let mut stir = |factor: u32, offset: &dyn Fn(u32) -> u32| {
            let before = key[index];
            index = index % (LEN - 1) + 1;
            let mixed = key[index] ^ fold(before).wrapping_mul(factor);
            key[index] = mixed.wrapping_add(offset(index as u32));
        };
        for (place, word) in seed.iter().enumerate().cycle().take(seed.len().max(LEN)) {
            stir(1_664_525, &|_| word.wrapping_add(place as u32));
        }
        (1..LEN).for_each(|_| stir(1_566_083_941, &u32::wrapping_neg));
        key[0] = TOP_BIT;
        Self::at(key, LEN)
    }

    /// The key, and the index in it of the next output.
    pub fn state(&self) -> (&[u32; LEN], usize) {
        (&self.key, self.next)
    }

    #[inline(always)]
    pub fn next(&mut self) -> u32 {
        if self.next >= LEN {
            self.renew();
        }
        self.next += 1;
        self.outputs[self.next - 1]
    }

    /// The next two outputs, with the first in the lower half.
    #[inline(always)]
    pub fn next_pair(&mut self) -> u64 {
        let [first, second] = match self.outputs.get(self.next..).and_then(<[_]>::first_chunk) {
            Some(&pair) => {
                self.next += 2;
                pair
            }
            None => self.pair_across_keys(),
        };
        u64::from(second) << 32 | u64::from(first)
    }

    #[cold]
    fn pair_across_keys(&mut self) -> [u32; 2] {
        [self.next(), self.next()]
    }

    pub fn fill(&mut self, mut out: &mut [u32]) {
        while !out.is_empty() {
            if self.next >= LEN {
                self.renew();
            }
            let (piece, rest) = out.split_at_mut(out.len().min(LEN - self.next));
            piece.copy_from_slice(&self.outputs[self.next..][..piece.len()]);
            self.next += piece.len();
            out = rest;
        }
    }

    #[inline(never)]
    fn renew(&mut self) {
        let Self { key, outputs, next } = self;
        vectorized!(|| {
            // Three stretches, so that no index wraps within a loop.
            for index in 0..LEN - LAG {
                key[index] = twist(key[index], key[index + 1], key[index + LAG]);
            }
            for index in LEN - LAG..LEN - 1 {
                key[index] = twist(key[index], key[index + 1], key[index + LAG - LEN]);
            }
            key[LEN - 1] = twist(key[LEN - 1], key[0], key[LAG - 1]);
            for (output, &word) in outputs.iter_mut().zip(&*key) {
                *output = temper(word);
            }
        });
        *next = 0;
    }

    /// Moves 2¹²⁸ steps on, by evaluating a polynomial in the step with Horner's rule (Haramoto and
    /// others, 2008). As in NumPy, the key is read as a ring whose oldest word is the next output.
    pub fn jump(&mut self) {
        let start = self.next % LEN;
        let mut ring = self.key;
        ring.rotate_left(start);
        let bits = (0..64 * JUMP.len()).rev().map(|power| JUMP[power / 64] >> (power % 64) & 1);
        // The sum is the last `LEN` words, and each step appends one.
        let mut words = ring.to_vec();
        for coefficient in bits.skip_while(|&bit| bit == 0).skip(1) {
            let oldest = words.len() - LEN;
            words.push(twist(words[oldest], words[oldest + 1], words[oldest + LAG]));
            if coefficient == 1 {
                words[oldest + 1..].iter_mut().zip(&ring).for_each(|(sum, word)| *sum ^= word);
            }
        }
        let next = (start + words.len()) % LEN;
        ring.copy_from_slice(&words[words.len() - LEN..]);
        ring.rotate_right(next);
        *self = Self::at(ring, next);
    }
}

/// A multiple of 2⁻⁵³ in `[0, 1)`, from the top 27 and 26 bits of a [pair](Twister::next_pair).
#[inline(always)]
pub(crate) fn fraction_of_pair(pair: u64) -> f64 {
    let (upper, lower) = ((pair as u32 >> 5) as i32, (pair >> 38) as i32);
    (f64::from(upper) * f64::from(1 << 26) + f64::from(lower)) * (f64::EPSILON / 2.0)
}

#[inline(always)]
fn twist(oldest: u32, second: u32, lagged: u32) -> u32 {
    let joined = oldest & TOP_BIT | second & !TOP_BIT;
    lagged ^ joined >> 1 ^ ((joined & 1).wrapping_neg() & 0x9908_b0df)
}

#[inline(always)]
fn temper(mut word: u32) -> u32 {
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c_5680;
    word ^= word << 15 & 0xefc6_0000;
    word ^ word >> 18
}

fn fold(word: u32) -> u32 {
    word ^ word >> 30
}

/// A whole key from one word.
fn spread(seed: u32) -> [u32; LEN] {
    let mut key = [seed; LEN];
    for index in 1..LEN {
        key[index] = fold(key[index - 1]).wrapping_mul(1_812_433_253).wrapping_add(index as u32);
    }
    key
}
