//! The positions of a lane's best few elements.
//!
//! One pass keeps the elements that clear a bar, which starts from an estimate of the `k`-th best.
//! Whenever their buffer fills, a selection cuts it back to `k` and tightens the bar.

use std::sync::Mutex;

use num_traits::{Bounded, CheckedSub, One, Zero};
use polyad_runtime::{for_each_item, with_scratch};
use polyad_simd::vectorized;

use crate::argsort::{argsort_block, sort_positions};
use crate::filter::{GROUP, matches};
use crate::rank::{Rank, Ranked};
use crate::schedule::{Crew, MIN_SHARED_SORT, for_each_block, lock};

/// The longest lane that is argsorted whole, in scratch.
const MAX_ARGSORT_LEN: usize = 1 << 15;

pub(crate) fn top_k_lanes<T: Ranked>(
    data: &[T],
    lane_len: usize,
    k: usize,
    largest: bool,
    best: &mut [i64],
) {
    let sort_everything = lane_len <= MAX_ARGSORT_LEN.min(96 + 6 * k);
    for_each_block(best, k, lane_len, &|first_lane, best, crew| {
        let block = &data[first_lane * lane_len..][..best.len() / k * lane_len];
        if sort_everything {
            return with_scratch(block.len(), |indices: &mut [i64]| {
                argsort_block(block, lane_len, largest, indices, crew);
                for (best, indices) in best.chunks_exact_mut(k).zip(indices.chunks(lane_len)) {
                    best.copy_from_slice(&indices[..k]);
                }
            });
        }
        for (lane, best) in block.chunks_exact(lane_len).zip(best.chunks_exact_mut(k)) {
            // Should the lane change meanwhile, some of these may not be chosen.
            best.fill(0);
            if choose_by_shortlist(lane, largest, best, crew).is_none() {
                choose_in_place(lane, largest, best);
            }
            sort_positions(lane, largest, best, crew);
        }
    });
}

/// Fills `best` with the winning positions in any order. `None` if there is no memory.
fn choose_by_shortlist<T: Ranked>(
    lane: &[T],
    largest: bool,
    best: &mut [i64],
    crew: Crew,
) -> Option<()> {
    let k = best.len();
    let chunks = (lane.len() / MIN_SHARED_SORT.max(8 * k)).clamp(1, crew.threads);
    let winners = if chunks == 1 {
        shortlist(lane, 0, k, largest)?
    } else {
        let chunk_len = lane.len().div_ceil(chunks);
        let mut finalists = Vec::new();
        finalists.try_reserve_exact(chunks * k).ok()?;
        let finalists = Mutex::new(Some(finalists));
        for_each_item(lane.chunks(chunk_len).enumerate(), |(index, chunk)| {
            let found = shortlist(chunk, index * chunk_len, k, largest);
            let mut finalists = lock(&finalists);
            match (finalists.as_mut(), found) {
                (Some(finalists), Some(found)) => finalists.extend(found),
                _ => *finalists = None,
            }
        });
        let mut finalists = lock(&finalists).take()?;
        keep_least(&mut finalists, k);
        finalists
    };
    for (best, (_, position)) in best.iter_mut().zip(winners) {
        *best = position as i64;
    }
    Some(())
}

/// The ranks and positions of the `k` best in a part of a lane that begins at `start`.
fn shortlist<T: Ranked>(
    part: &[T],
    start: usize,
    k: usize,
    largest: bool,
) -> Option<Vec<(T::Rank, usize)>> {
    let rank = |value: T| value.directed_rank(largest);
    let full = 2 * k + GROUP / 2;
    let mut kept = Vec::new();
    kept.try_reserve_exact(part.len().min(full + GROUP)).ok()?;
    let mut bar = first_bar(part, k, largest)?;
    vectorized(
        #[inline(always)]
        || {
            for (index, group) in part.chunks(GROUP).enumerate() {
                for offset in matches(group, |value| rank(value) <= bar) {
                    kept.push((rank(group[offset]), start + index * GROUP + offset));
                }
                if kept.len() >= full {
                    keep_least(&mut kept, k);
                    // A later element loses a tie, so it must be strictly better from now on.
                    match kept[k - 1].0.checked_sub(&T::Rank::one()) {
                        Some(better) => bar = better,
                        None => break,
                    }
                }
            }
        },
    );
    keep_least(&mut kept, k);
    Some(kept)
}

/// A rank that at least `k` elements of `part` reach, or all of them, and seldom many more.
///
/// The start of `part` is read as a matrix, and the `k`-th least of its columns' minima is taken.
fn first_bar<T: Ranked>(part: &[T], k: usize, largest: bool) -> Option<T::Rank> {
    /// Enough to make the bar tight; the rest of a long lane is not worth a second pass.
    const MAX_ROWS: usize = 256;
    let columns = (2 * k).next_multiple_of(GROUP);
    let mut minima = Vec::new();
    minima.try_reserve_exact(columns).ok()?;
    minima.resize(columns, T::Rank::max_value());
    vectorized(
        #[inline(always)]
        || {
            for row in part.chunks_exact(columns).take(MAX_ROWS) {
                let groups = minima.as_chunks_mut::<GROUP>().0.iter_mut();
                for (minima, group) in groups.zip(row.as_chunks::<GROUP>().0) {
                    *minima =
                        std::array::from_fn(|i| minima[i].min(group[i].directed_rank(largest)));
                }
            }
        },
    );
    Some(*minima.select_nth_unstable(k - 1).1)
}

/// Drops all but the `k` least, and if any were dropped leaves the greatest of the rest last.
#[inline(never)]
fn keep_least<R: Rank>(kept: &mut Vec<(R, usize)>, k: usize) {
    if kept.len() > k {
        kept.select_nth_unstable(k - 1);
        kept.truncate(k);
    }
}

/// Fills `best` with the winning positions using no memory, at one pass for each bit of a rank.
#[cold]
fn choose_in_place<T: Ranked>(lane: &[T], largest: bool, best: &mut [i64]) {
    let ranks = || lane.iter().map(|value| value.directed_rank(largest)).zip(0..);
    // The greatest rank with fewer than `k` under it is that of the `k`-th best.
    let (mut bar, mut bit) = (T::Rank::zero(), T::Rank::max_value() >> 1 ^ T::Rank::max_value());
    while bit >= T::Rank::one() {
        if ranks().filter(|&(rank, _)| rank < bar | bit).count() < best.len() {
            bar = bar | bit;
        }
        bit = bit >> 1;
    }
    let under = ranks().filter(|&(rank, _)| rank < bar);
    let level = ranks().filter(|&(rank, _)| rank == bar);
    best.iter_mut().zip(under.chain(level)).for_each(|(best, (_, position))| *best = position);
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_fallback_for_no_memory_breaks_ties_by_position() {
        let lane = [3.0, f32::NAN, -1.0, 3.0, 8.0, 3.0, -1.0];
        let rows: [(bool, &[i64]); 4] =
            [(true, &[1]), (true, &[0, 1, 3, 4]), (false, &[2]), (false, &[0, 2, 6])];
        for (largest, want) in rows {
            let mut best = vec![0; want.len()];
            super::choose_in_place(&lane, largest, &mut best);
            best.sort_unstable();
            assert_eq!(best, want, "largest: {largest}");
        }
    }
}
