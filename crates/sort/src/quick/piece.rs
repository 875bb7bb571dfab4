//! A part of a row that is still to be ordered, and the choice of its pivot.

use std::ops::RangeInclusive;

use polyad_simd::vectorized;

use super::steps::Steps;
use crate::word::Word;

/// The sample from which a long piece's pivot comes. Every level's leaf sort takes this many.
const SAMPLE_LEN: usize = 64;

/// The shortest piece for which a better pivot is worth sorting a sample.
const MIN_SAMPLED_LEN: usize = 4096;

/// Words that all lie within `floor..=ceiling`.
///
/// Every split narrows those bounds, which does two jobs. A piece of equal words is finished once
/// they meet, so few distinct values take few passes. And when sampled pivots have failed too
/// often, the bounds' midpoint takes over and ends the sort within one pass for each bit of a word:
/// no input is quadratic, and the depth of recursion is bounded.
pub(super) struct Piece<'a, W> {
    words: &'a mut [W],
    floor: W,
    ceiling: W,
    /// How many more splits may take their pivot from the words.
    samples_left: u32,
}

impl<'a, W: Word> Piece<'a, W> {
    pub(super) fn whole(row: &'a mut [W]) -> Self {
        let samples_left = 2 * row.len().max(1).ilog2();
        Self { words: row, floor: W::min_value(), ceiling: W::max_value(), samples_left }
    }

    pub(super) fn len(&self) -> usize {
        self.words.len()
    }

    pub(super) fn is_settled(&self) -> bool {
        self.len() < 2 || self.floor == self.ceiling
    }

    pub(super) fn into_words(self) -> &'a mut [W] {
        self.words
    }

    /// Splits near the median, on this thread.
    pub(super) fn halve(self, steps: &dyn Steps<W>) -> [Self; 2] {
        let everything = 0..=self.len() - 1;
        self.split(steps, everything, |words, pivot| steps.partition(words, pivot))
    }

    /// Splits an unsettled piece that is longer than a leaf into its lesser and its greater words,
    /// so as to leave little work around the `wanted` ranks.
    pub(super) fn split(
        self,
        steps: &dyn Steps<W>,
        wanted: RangeInclusive<usize>,
        partition: impl FnOnce(&mut [W], W) -> usize,
    ) -> [Self; 2] {
        let Self { words, floor, ceiling, samples_left } = self;
        let piece = |words, floor, ceiling| Self {
            words,
            floor,
            ceiling,
            samples_left: samples_left.saturating_sub(1),
        };
        let pivot = if samples_left == 0 {
            midpoint_rounded_up(floor, ceiling)
        } else {
            let sampled = if words.len() < MIN_SAMPLED_LEN {
                ninther(words)
            } else {
                sample_quantile(steps, words, wanted)
            };
            if all_equal(words, sampled) {
                return [piece(words, sampled, sampled), piece(&mut [], sampled, sampled)];
            }
            // Nothing is under the floor, so split off the words that equal it instead.
            sampled.max(floor + W::one())
        };
        let under = partition(words, pivot);
        let (lesser, greater) = words.split_at_mut(under);
        [piece(lesser, floor, pivot - W::one()), piece(greater, pivot, ceiling)]
    }
}

pub(super) fn sort_piece<W: Word>(steps: &dyn Steps<W>, mut piece: Piece<'_, W>) {
    while !piece.is_settled() {
        if piece.len() <= steps.leaf_len() {
            return steps.sort_leaf(piece.into_words());
        }
        let [lesser, greater] = piece.halve(steps);
        sort_piece(steps, lesser);
        piece = greater;
    }
}

fn midpoint_rounded_up<W: Word>(a: W, b: W) -> W {
    (a | b) - ((a ^ b) >> 1)
}

/// Tukey's median of three medians of three.
fn ninther<W: Word>(words: &[W]) -> W {
    let median = |[a, b, c]: [W; 3]| a.min(b).max(a.max(b).min(c));
    let step = words.len() / 9;
    let third = |first: usize| median([0, 3, 6].map(|i| words[(first + i) * step + step / 2]));
    median([third(0), third(1), third(2)])
}

/// An estimate of the median, or of a value just on the median's side of all the `wanted` ranks.
fn sample_quantile<W: Word>(steps: &dyn Steps<W>, words: &[W], wanted: RangeInclusive<usize>) -> W {
    /// About one standard deviation of a quantile's place in the sample.
    const MARGIN: usize = 4;
    /// 2^64 over the golden ratio, whose multiples do not line up with any period in the data.
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let stride = words.len() / SAMPLE_LEN;
    let mut sample: [W; SAMPLE_LEN] = std::array::from_fn(|index| {
        let jitter = (u128::from(GOLDEN.wrapping_mul(index as u64)) * stride as u128) >> 64;
        words[index * stride + jitter as usize]
    });
    steps.sort_leaf(&mut sample);
    let lowest = (wanted.start() / stride).saturating_sub(MARGIN);
    let highest = wanted.end() / stride + MARGIN;
    sample[(SAMPLE_LEN / 2).clamp(lowest, highest)]
}

#[inline]
fn all_equal<W: Word>(words: &[W], value: W) -> bool {
    words[0] == value
        && vectorized!(|| {
            for group in words.chunks(64) {
                if !group.iter().fold(W::zero(), |odd, &word| odd | word ^ value).is_zero() {
                    return false;
                }
            }
            true
        })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::super::steps::Portable;
    use super::*;

    /// Counts the words that it partitions. Like McIlroy's adversary ("A killer adversary for
    /// quicksort", 1999) it then spoils the next pivot, by putting the least words where the
    /// samples are taken.
    struct Adversary(AtomicUsize);

    impl Adversary {
        fn plant_least(words: &mut [i64]) {
            words.sort_unstable();
            let step = words.len() / 9;
            if step > 18 {
                (0..9).for_each(|i| words.swap(i, i * step + step / 2));
            }
        }
    }

    impl Steps<i64> for Adversary {
        fn leaf_len(&self) -> usize {
            SAMPLE_LEN
        }

        fn sort_leaf(&self, words: &mut [i64]) {
            words.sort_unstable();
        }

        fn partition(&self, words: &mut [i64], pivot: i64) -> usize {
            self.0.fetch_add(words.len(), Relaxed);
            let under = Portable.partition(words, pivot);
            Self::plant_least(&mut words[under..]);
            under
        }
    }

    #[test]
    fn a_killer_input_costs_a_bounded_number_of_passes() {
        let len = MIN_SAMPLED_LEN - 1;
        for scale in [1, i64::MAX / 2048] {
            let want: Vec<i64> = (0..len as i64).map(|i| (i - 2047) * scale).collect();
            let mut row = want.clone();
            Adversary::plant_least(&mut row);
            let adversary = Adversary(AtomicUsize::new(0));
            sort_piece(&adversary, Piece::whole(&mut row));
            assert_eq!(row, want);
            let (passes, sampled) = (adversary.0.into_inner() / len, 2 * len.ilog2() as usize);
            assert!((sampled..sampled + 64).contains(&passes), "{passes} passes");
        }
    }
}
