//! Binary search for many needles at once.
//!
//! The steps have no branch and their sizes depend only on the length, as in Khuong and Morin's
//! "Array layouts for comparison-based searching" (2017). So a batch of needles can take each step
//! together, with its loads in flight at the same time and its comparisons in vectors.

use num_traits::Zero;
use polyad_runtime::{for_each_chunk, grain};
use polyad_simd::vectorized_narrow;

use crate::rank::Ranked;

const BATCH: usize = 64;

/// The cost of one probe, for the thread budget.
const PROBE_COST: usize = 12;

pub(crate) fn search_sorted<T: Ranked>(
    sorted: &[T],
    needles: &[T],
    right: bool,
    positions: &mut [i64],
) {
    let Some(depth) = sorted.len().checked_ilog2() else { return positions.fill(0) };
    let grain = grain(PROBE_COST * (depth as usize + 2));
    for_each_chunk(positions, grain, &|start, positions| {
        vectorized_narrow!(|| {
            let batches = needles[start..].chunks(BATCH).zip(positions.chunks_mut(BATCH));
            for (needles, positions) in batches {
                search_batch(sorted, needles, right, positions);
            }
        });
    });
}

/// Invariant S1: at every step, each of `bases` plus `span` is at most `sorted.len()`, and `span`
/// is not zero. A base grows only by what `span` loses, so this holds whatever the values are.
#[inline(always)]
fn search_batch<T: Ranked>(sorted: &[T], needles: &[T], right: bool, positions: &mut [i64]) {
    assert!(!sorted.is_empty());
    let count = positions.len().min(BATCH);
    let mut ranks = [T::Rank::zero(); BATCH];
    for (rank, needle) in ranks.iter_mut().zip(needles) {
        *rank = needle.rank();
    }
    let probe = |index: usize, needle: T::Rank| {
        // SAFETY: both callers pass a base plus less than `span`, which is in range by S1.
        let rank = unsafe { sorted.get_unchecked(index) }.rank();
        if right { rank <= needle } else { rank < needle }
    };
    let mut bases = [0; BATCH];
    let mut span = sorted.len();
    while span > 1 {
        let half = span / 2;
        for (base, &needle) in bases[..count].iter_mut().zip(&ranks) {
            *base =
                std::hint::select_unpredictable(probe(*base + half, needle), *base + half, *base);
        }
        span -= half;
    }
    for (position, (&base, &needle)) in positions.iter_mut().zip(bases.iter().zip(&ranks)) {
        *position = (base + usize::from(probe(base, needle))) as i64;
    }
}
