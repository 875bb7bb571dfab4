//! Stable argsort, inside the output itself.
//!
//! Each index becomes a word that holds the leading bits of its element's rank above its position.
//! Sorting those words orders the elements, with ties by position. Where the rank did not fit,
//! each run that agrees on the leading bits is sorted again by the next ones.

use num_traits::{AsPrimitive, PrimInt, WrappingSub, Zero};
use polyad_runtime::{Result, available_threads, chunk_len, for_each_chunk, try_for_each_item};
use polyad_simd::vectorized;

use crate::rank::{Rank, Ranked, rank_bounds};
use crate::schedule::{MIN_SHARED_SORT, PASS_GRAIN, for_each_block};
use crate::{counting, word_sort};

/// The shortest row for which a counting sort is worth its allocations.
const MIN_COUNTING_LEN: usize = 256;

pub(crate) fn argsort_rows<T: Ranked>(
    data: &[T],
    row_len: usize,
    descending: bool,
    indices: &mut [i64],
) -> Result {
    for_each_block(indices, row_len, row_len, &|first_row, indices| {
        let block = &data[first_row * row_len..][..indices.len()];
        argsort_block(block, row_len, descending, indices)
    })
}

/// Argsorts each row of a block, as `for_each_block` defines one.
pub(crate) fn argsort_block<T: Ranked>(
    block: &[T],
    row_len: usize,
    descending: bool,
    indices: &mut [i64],
) -> Result {
    if row_len < MIN_COUNTING_LEN {
        return argsort_by_packing(block, row_len, descending, indices);
    }
    for (row, indices) in block.chunks_exact(row_len).zip(indices.chunks_exact_mut(row_len)) {
        if !counting::try_argsort(row, descending, indices)? {
            argsort_by_packing(row, row_len, descending, indices)?;
        }
    }
    Ok(())
}

fn argsort_by_packing<T: Ranked>(
    block: &[T],
    row_len: usize,
    descending: bool,
    words: &mut [i64],
) -> Result {
    let packing = Packing::new(block, row_len, descending);
    for_each_chunk(words, PASS_GRAIN, &|start, words| {
        // A chunk is whole rows or a part of the only one, so `start` is a position in a row.
        let values = &block[start..];
        vectorized!(move || {
            for (words, values) in words.chunks_mut(row_len).zip(values.chunks(row_len)) {
                for (offset, (word, &value)) in words.iter_mut().zip(values).enumerate() {
                    *word = packing.pack(value, start + offset);
                }
            }
        });
    });
    word_sort::sort(words, row_len)?;
    if packing.unpack_if_settled(words, row_len) {
        return Ok(());
    }
    for (row, words) in block.chunks_exact(row_len).zip(words.chunks_exact_mut(row_len)) {
        packing.settle_ties(row, words)?;
    }
    Ok(())
}

/// Orders some distinct positions in `row` by their elements, with ties by position.
pub(crate) fn sort_positions<T: Ranked>(
    row: &[T],
    descending: bool,
    positions: &mut [i64],
) -> Result {
    Packing::of_ranks(T::Rank::zero(), T::Rank::BITS, row.len(), descending).sort(row, positions)
}

/// Which bits of a rank go into a word. The sign bit stays clear.
#[derive(Clone, Copy)]
struct Packing<T: Ranked> {
    descending: bool,
    /// Subtracted from each rank, so that no bits are spent on what all elements share.
    least: T::Rank,
    position_bits: u32,
    /// The low bits of the rank that are left for later rounds.
    dropped_bits: u32,
}

impl<T: Ranked> Packing<T> {
    /// The first round for `block`.
    fn new(block: &[T], row_len: usize, descending: bool) -> Self {
        let any_rank = Self::of_ranks(T::Rank::zero(), T::Rank::BITS, row_len, descending);
        if any_rank.dropped_bits == 0 {
            return any_rank;
        }
        let (least, greatest) = rank_bounds(block).into_inner();
        let rank_bits = T::Rank::BITS - (greatest - least).leading_zeros();
        Self::of_ranks(if descending { !greatest } else { least }, rank_bits, row_len, descending)
    }

    fn of_ranks(least: T::Rank, rank_bits: u32, row_len: usize, descending: bool) -> Self {
        let position_bits = row_len.next_power_of_two().ilog2();
        Self { descending, least, position_bits, dropped_bits: rank_bits }.next_round()
    }

    fn next_round(self) -> Self {
        let room = i64::BITS - 1 - self.position_bits;
        Self { dropped_bits: self.dropped_bits.saturating_sub(room), ..self }
    }

    #[inline(always)]
    fn pack(self, value: T, position: usize) -> i64 {
        let rank = value.directed_rank(self.descending).wrapping_sub(&self.least);
        let digit: u64 = (rank >> self.dropped_bits as usize).as_();
        (digit << self.position_bits | position as u64) as i64 & i64::MAX
    }

    #[inline(always)]
    fn position(self, word: i64) -> i64 {
        word & ((1 << self.position_bits) - 1)
    }

    #[inline(always)]
    fn digit(self, word: i64) -> i64 {
        word >> self.position_bits
    }

    /// Orders the positions in `words` by this round's bits and all later ones.
    fn sort(self, row: &[T], words: &mut [i64]) -> Result {
        for_each_chunk(words, PASS_GRAIN, &|_, words| {
            for word in words {
                let position = self.position(*word) as usize;
                *word = self.pack(row[position], position);
            }
        });
        // Most runs that tie on the leading bits are of equal values, and so in order already.
        if !words.is_sorted() {
            word_sort::sort(words, words.len())?;
        }
        if !self.unpack_if_settled(words, words.len()) {
            self.settle_ties(row, words)?;
        }
        Ok(())
    }

    /// Turns sorted words into positions, unless there are ties that dropped bits might break.
    fn unpack_if_settled(self, words: &mut [i64], row_len: usize) -> bool {
        // For a long row, `settle_ties` makes the same check piece by piece and in parallel.
        let settled = self.dropped_bits == 0 || row_len < MIN_SHARED_SORT && !self.has_ties(words);
        if settled {
            for_each_chunk(words, PASS_GRAIN, &|_, words| self.unpack(words));
        }
        settled
    }

    fn has_ties(self, words: &[i64]) -> bool {
        vectorized!(move || {
            let mut found = false;
            for (&earlier, &later) in words.iter().zip(&words[1..]) {
                found |= self.digit(earlier ^ later) == 0;
            }
            found
        })
    }

    fn unpack(self, words: &mut [i64]) {
        vectorized!(move || {
            for word in words {
                *word = self.position(*word);
            }
        });
    }

    /// Turns a row's sorted words into positions, ordering each run of ties by the dropped bits.
    fn settle_ties(self, row: &[T], words: &mut [i64]) -> Result {
        if words.len() >= MIN_SHARED_SORT && available_threads() > 1 {
            return self.share_ties(row, words);
        }
        self.settle_ties_in_order(row, words)
    }

    fn settle_ties_in_order(self, row: &[T], mut words: &mut [i64]) -> Result {
        /// Short enough that a stray tie costs a small search, and that a piece stays in L1.
        const PIECE_LEN: usize = 256;
        while !words.is_empty() {
            let end = self.run_around(words, PIECE_LEN.min(words.len()) - 1).end;
            let piece;
            (piece, words) = words.split_at_mut(end);
            if !self.has_ties(piece) {
                self.unpack(piece);
                continue;
            }
            for run in piece.chunk_by_mut(|&a, &b| self.digit(a) == self.digit(b)) {
                match run {
                    [word] => *word = self.position(*word),
                    _ => self.next_round().sort(row, run)?,
                }
            }
        }
        Ok(())
    }

    /// Cuts `words` between runs into tasks, but gives a very long run all the threads.
    fn share_ties(self, row: &[T], mut words: &mut [i64]) -> Result {
        let task_len = chunk_len(words.len(), MIN_SHARED_SORT / 4);
        let mut tasks = Vec::new();
        while !words.is_empty() {
            let last_run = self.run_around(words, task_len.min(words.len()) - 1);
            let mut task;
            (task, words) = words.split_at_mut(last_run.end);
            if last_run.len() >= (2 * task_len).max(MIN_SHARED_SORT) {
                let run;
                (task, run) = task.split_at_mut(last_run.start);
                self.next_round().sort(row, run)?;
            }
            tasks.push(task);
        }
        try_for_each_item(tasks, &|task| self.settle_ties_in_order(row, task))
    }

    /// The run of sorted `words` that tie with the one at `index`.
    fn run_around(self, words: &[i64], index: usize) -> std::ops::Range<usize> {
        let ties = |word: &&i64| self.digit(**word) == self.digit(words[index]);
        let before = words[..index].iter().rev().take_while(ties).count();
        index - before..index + words[index..].iter().take_while(ties).count()
    }
}
