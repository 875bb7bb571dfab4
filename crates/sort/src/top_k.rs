//! The positions of a row's best few elements.
//!
//! One pass keeps the elements that pass a threshold, which starts as an estimate of the `k`-th
//! best. Whenever their buffer fills, a selection cuts it back to `k` and tightens the threshold.

use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};
use num_traits::{Bounded, CheckedSub, One};
use polyad_runtime::{Result, Scratch, available_threads, try_for_each_item};
use polyad_simd::vectorized;

use crate::argsort::{argsort_block, sort_positions};
use crate::filter::{GROUP, matches};
use crate::rank::{Rank, Ranked};
use crate::schedule::{MIN_SHARED_SORT, for_each_block, lock};

/// The longest row that is argsorted whole, in scratch.
const MAX_ARGSORT_LEN: usize = 1 << 15;

pub(crate) fn top_k_rows<T: Ranked>(
    data: &[T],
    row_len: usize,
    k: usize,
    largest: bool,
    best: &mut [i64],
) -> Result {
    let sort_everything = row_len <= MAX_ARGSORT_LEN.min(96 + 6 * k);
    for_each_block(best, k, row_len, &|first_row, best| {
        let block = &data[first_row * row_len..][..best.len() / k * row_len];
        if sort_everything {
            let mut indices = Scratch::new(block.len())?;
            argsort_block(block, row_len, largest, &mut indices)?;
            for (best, indices) in best.chunks_exact_mut(k).zip(indices.chunks(row_len)) {
                best.copy_from_slice(&indices[..k]);
            }
            return Ok(());
        }
        for (row, best) in block.chunks_exact(row_len).zip(best.chunks_exact_mut(k)) {
            // Should the row change meanwhile, some of these may not be chosen.
            best.fill(0);
            choose_by_shortlist(row, largest, best)?;
            sort_positions(row, largest, best)?;
        }
        Ok(())
    })
}

/// Fills `best` with the winning positions in any order.
fn choose_by_shortlist<T: Ranked>(row: &[T], largest: bool, best: &mut [i64]) -> Result {
    let k = best.len();
    let chunks = (row.len() / MIN_SHARED_SORT.max(8 * k)).clamp(1, available_threads());
    let winners = if chunks == 1 {
        shortlist(row, 0, k, largest)?
    } else {
        let chunk_len = row.len().div_ceil(chunks);
        let mut finalists = Shortlist::with_capacity(chunks * k)?;
        let shared = Mutex::new(&mut finalists);
        try_for_each_item(row.chunks(chunk_len).enumerate(), &|(index, chunk)| {
            let found = shortlist(chunk, index * chunk_len, k, largest)?;
            let mut finalists = lock(&shared);
            found.candidates().iter().for_each(|&candidate| finalists.push(candidate));
            Ok(())
        })?;
        finalists.keep_least(k);
        finalists
    };
    for (best, winner) in best.iter_mut().zip(winners.candidates()) {
        *best = winner.position as i64;
    }
    Ok(())
}

/// The ranks and positions of the `k` best in a part of a row that begins at `start`.
fn shortlist<T: Ranked>(
    part: &[T],
    start: usize,
    k: usize,
    largest: bool,
) -> Result<Shortlist<T::Rank>> {
    let rank = |value: T| value.directed_rank(largest);
    let full = 2 * k + GROUP / 2;
    let mut kept = Shortlist::with_capacity(part.len().min(full + GROUP))?;
    let mut threshold = initial_threshold(part, k, largest)?;
    vectorized!(|| {
        for (index, group) in part.chunks(GROUP).enumerate() {
            for offset in matches(group, |value| rank(value) <= threshold) {
                let position = start + index * GROUP + offset;
                kept.push(Candidate { rank: rank(group[offset]), position });
            }
            if kept.len >= full {
                kept.keep_least(k);
                // A later element loses a tie, so it must be strictly better from now on.
                let worst = kept.candidates()[k - 1].rank;
                match worst.checked_sub(&T::Rank::one()) {
                    Some(better) => threshold = better,
                    None => break,
                }
            }
        }
    });
    kept.keep_least(k);
    Ok(kept)
}

/// A threshold that at least `k` elements of `part` pass (all, if it has fewer), and seldom many
/// more.
///
/// The start of `part` is read as a matrix, and the `k`-th least of its columns' minima is taken.
fn initial_threshold<T: Ranked>(part: &[T], k: usize, largest: bool) -> Result<T::Rank> {
    /// Enough to make the threshold tight; the rest of a long `part` is not worth a second pass.
    const MAX_ROWS: usize = 256;
    let columns = (2 * k).next_multiple_of(GROUP);
    let mut minima = Scratch::filled(columns, T::Rank::max_value())?;
    vectorized!(|| {
        for row in part.chunks_exact(columns).take(MAX_ROWS) {
            let groups = minima.as_chunks_mut::<GROUP>().0.iter_mut();
            for (minima, group) in groups.zip(row.as_chunks::<GROUP>().0) {
                *minima = std::array::from_fn(|i| minima[i].min(group[i].directed_rank(largest)));
            }
        }
    });
    Ok(*minima.select_nth_unstable(k - 1).1)
}

/// An element that may be among the best. It is packed because scratch cannot hold padding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C, packed)]
struct Candidate<R> {
    rank: R,
    position: usize,
}

/// A list of candidates with a fixed capacity.
struct Shortlist<R> {
    scratch: Scratch<Candidate<R>>,
    len: usize,
}

impl<R: Rank> Shortlist<R> {
    fn with_capacity(capacity: usize) -> Result<Self> {
        Ok(Self { scratch: Scratch::new(capacity)?, len: 0 })
    }

    fn candidates(&self) -> &[Candidate<R>] {
        &self.scratch[..self.len]
    }

    #[inline(always)]
    fn push(&mut self, candidate: Candidate<R>) {
        self.scratch[self.len] = candidate;
        self.len += 1;
    }

    /// Drops all but the `k` least, and if any were dropped leaves the greatest of the rest last.
    #[inline(never)]
    fn keep_least(&mut self, k: usize) {
        if self.len > k {
            self.scratch[..self.len].select_nth_unstable(k - 1);
            self.len = k;
        }
    }
}
