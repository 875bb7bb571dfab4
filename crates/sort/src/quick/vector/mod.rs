//! The steps of a quicksort in vector registers, written once for every width.

mod avx2;
mod avx512;
mod network;
mod partition;

use super::Steps;
use crate::word::Word;

/// A set of vector instructions for words of 32 or 64 bits. A value proves that the CPU has them.
///
/// To avoid a clash with the lanes of an array, the places in a vector are called *slots*.
trait Simd<W: Word>: Copy + Sync {
    type Vector: Copy;
    const SLOTS: usize = size_of::<Self::Vector>() / size_of::<W>();

    /// Whether the two halves of a vector are so far apart that `zip` leaves each to itself.
    const ZIPS_HALVES_APART: bool;

    /// Runs `kernel`, which must be `#[inline(always)]`, with these instructions enabled.
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R;

    fn splat(self, word: W) -> Self::Vector;

    /// The first words of `words`, with the greatest word in any slot that they do not fill.
    fn load_padded(self, words: &[W]) -> Self::Vector;

    /// Stores as many of the first slots as `words` has room for.
    fn store_truncated(self, words: &mut [W], vector: Self::Vector);

    /// The minimum and the maximum in each slot.
    fn order(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];

    /// Interleaves `a` and `b` within each group of `GROUP` slots: first their low halves, then
    /// their high halves. With `ZIPS_HALVES_APART`, a group is at most half a vector.
    fn zip<const GROUP: usize>(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];

    /// The low halves of `a` and `b`, and their high halves.
    fn pair_halves(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];

    /// Reverses each group of `GROUP` slots.
    fn reverse<const GROUP: usize>(self, vector: Self::Vector) -> Self::Vector;

    /// A bit for each slot, set where `a` is less than `b`.
    fn less(self, a: Self::Vector, b: Self::Vector) -> u32;

    /// Stores the slots that are in `mask` from `left` on, and the others up to `right_end`, each
    /// in their order.
    ///
    /// # Safety
    /// `SLOTS` words from `left` and `SLOTS` words up to `right_end` must be free to overwrite, and
    /// those two ranges must be the same or disjoint.
    unsafe fn store_split(self, vector: Self::Vector, mask: u32, left: *mut W, right_end: *mut W);
}

pub(super) struct Vectorized<S>(pub(super) S);

impl<W: Word, S: Simd<W>> Steps<W> for Vectorized<S> {
    fn leaf_len(&self) -> usize {
        network::MAX_ROWS * S::SLOTS
    }

    fn sort_leaf(&self, words: &mut [W]) {
        network::sort(self.0, words);
    }

    fn partition(&self, words: &mut [W], pivot: W) -> usize {
        self.0.enable(
            #[inline(always)]
            || match size_of::<S::Vector>() {
                // Two batches must fit in the registers, of which AVX2 has half as many.
                32 => partition::partition::<W, S, 4>(self.0, words, pivot),
                _ => partition::partition::<W, S, 8>(self.0, words, pivot),
            },
        )
    }
}

/// Shuffle indices for `Simd::reverse`, in the 32-bit units that every permutation takes.
const fn reversal<W, const UNITS: usize>(group: usize) -> [u32; UNITS] {
    let mut indices = [0; UNITS];
    let mut unit = 0;
    while unit < UNITS {
        indices[unit] = (unit ^ ((group - 1) * size_of::<W>() / 4)) as u32;
        unit += 1;
    }
    indices
}

/// For each mask of `slots` slots, the permutation that moves its slots to the front and the rest
/// to the back. It has eight indices of four bits, so with four slots each takes two.
const fn split_permutations<const MASKS: usize>() -> [u32; MASKS] {
    let slots = MASKS.ilog2() as usize;
    let mut table = [0; MASKS];
    let mut mask = 0;
    while mask < MASKS {
        let (mut front, mut back) = (0, mask.count_ones() as usize * 8 / slots);
        let mut index = 0;
        while index < 8 {
            let place = if mask >> (index * slots / 8) & 1 == 1 { &mut front } else { &mut back };
            table[mask] |= (index as u32) << (4 * *place);
            *place += 1;
            index += 1;
        }
        mask += 1;
    }
    table
}

static SPLITS_OF_4: [u32; 16] = split_permutations();
static SPLITS_OF_8: [u32; 256] = split_permutations();
