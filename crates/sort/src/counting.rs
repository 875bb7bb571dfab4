//! Counting sorts, for rows whose values lie close together.

use std::sync::Mutex;

use num_traits::{AsPrimitive, ToPrimitive, WrappingSub};
use polyad_runtime::{
    Result, Scratch, for_each_chunk, for_each_item, threads_for, try_for_each_item,
};

use crate::rank::{Ranked, rank_bounds};
use crate::schedule::{PASS_GRAIN, lock};
use crate::word::Word;

/// Covers every 16-bit word, with counters that still fit L2.
const MAX_BUCKETS: usize = 1 << 16;

/// An argsort writes to each bucket's own cache line, and those should stay cached.
const MAX_SCATTER_BUCKETS: usize = 1 << 13;

/// The cost of counting one element, for the thread budget.
const COUNT_COST: usize = 3;

/// Sorts a row if its words span few values for its length, and says whether it did.
pub(crate) fn try_sort<W: Word>(row: &mut [W]) -> Result<bool> {
    // Quicksort is quickest on short rows, where it works in L1.
    let words_per_bucket = if row.len() < MAX_BUCKETS { 8 } else { 2 };
    let limit = MAX_BUCKETS.min(row.len() / words_per_bucket);
    let Some(buckets) = Buckets::covering(row, limit) else { return Ok(false) };
    // A signed integer's rank is its distance from the minimum.
    let least = W::truncate(buckets.least.as_() as i64).wrapping_add(&W::min_value());
    let mut ends = Scratch::zeroed(buckets.count)?;
    buckets.histogram_in_parallel(row, &mut ends)?;
    let mut total = 0;
    for end in ends.iter_mut() {
        total += *end;
        *end = total;
    }
    for_each_chunk(row, PASS_GRAIN, &|start, chunk| write_runs(chunk, start, &ends, least));

    Ok(true)
}

/// Fills the part of a sorted row that begins at `start`, where the run of `least + i` is to end
/// at `ends[i]`.
fn write_runs<W: Word>(chunk: &mut [W], start: usize, ends: &[usize], least: W) {
    /// Shorter runs write this many anyway, to avoid an unpredictable branch. The next run
    /// overwrites the excess.
    const BURST: usize = 16;
    let first = ends.partition_point(|&end| end <= start);
    let mut done = 0;
    for (bucket, &end) in ends.iter().enumerate().skip(first) {
        let word = least.wrapping_add(&W::truncate(bucket as i64));
        let end = chunk.len().min(end - start);
        match chunk[done..].first_chunk_mut::<BURST>() {
            Some(burst) if end - done <= BURST => *burst = [word; BURST],
            _ => chunk[done..end].fill(word),
        }
        if end == chunk.len() {
            return;
        }
        done = end;
    }
}

/// Argsorts a row if its ranks span few values for its length, and says whether it did.
pub(crate) fn try_argsort<T: Ranked>(
    row: &[T],
    descending: bool,
    indices: &mut [i64],
) -> Result<bool> {
    let limit = MAX_SCATTER_BUCKETS.min(row.len() / 4);
    let Some(buckets) = Buckets::covering(row, limit) else { return Ok(false) };
    let chunk_len = buckets.chunk_len(row.len());
    let mut counts = Scratch::zeroed(row.len().div_ceil(chunk_len) * buckets.count)?;
    let chunks = row.chunks(chunk_len);
    let tables = counts.chunks_exact_mut(buckets.count);
    for_each_item(chunks.clone().zip(tables), |(chunk, counts)| buckets.histogram(chunk, counts));

    let mut outputs = split_output(indices, &counts, buckets.count, descending);
    let tables = outputs.chunks_exact_mut(buckets.count);
    for_each_item(chunks.zip(tables).enumerate(), |(index, (chunk, outputs))| {
        for (position, &value) in (index * chunk_len..).zip(chunk) {
            // A bucket runs out, and another is left short, only if the row has changed meanwhile.
            if let Some(output) = outputs[buckets.of(value)].next() {
                *output = position as i64;
            }
        }
        outputs.iter_mut().flatten().for_each(|output| *output = 0);
    });
    Ok(true)
}

/// Cuts `indices` into the outputs for each chunk's elements of each bucket, laid out like
/// `counts`.
fn split_output<'a>(
    mut indices: &'a mut [i64],
    counts: &[usize],
    buckets: usize,
    descending: bool,
) -> Vec<std::slice::IterMut<'a, i64>> {
    let mut outputs: Vec<_> = counts.iter().map(|_| Default::default()).collect();
    for step in 0..buckets {
        let bucket = if descending { buckets - 1 - step } else { step };
        for slot in (bucket..counts.len()).step_by(buckets) {
            let (output, rest) = indices.split_at_mut(counts[slot]);
            (outputs[slot], indices) = (output.iter_mut(), rest);
        }
    }
    outputs
}

/// One bucket for each of `count` consecutive ranks.
#[derive(Clone, Copy)]
struct Buckets<T: Ranked> {
    least: T::Rank,
    count: usize,
}

impl<T: Ranked> Buckets<T> {
    /// Buckets for every element of `row`, unless that takes more than `limit`.
    fn covering(row: &[T], limit: usize) -> Option<Self> {
        let between = |a: T::Rank, b: T::Rank| {
            let spread = (a.max(b) - a.min(b)).to_usize().filter(|&spread| spread < limit)?;
            Some(Self { least: a.min(b), count: spread + 1 })
        };
        // A few samples rule out most rows without a full pass.
        let first = row.first()?.rank();
        for probe in 1..=4 {
            between(first, row[(row.len() - 1) / probe].rank())?;
        }
        let bounds = rank_bounds(row);
        between(*bounds.start(), *bounds.end())
    }

    /// Clamped, because a borrowed row may change after its bounds were found.
    #[inline(always)]
    fn of(self, value: T) -> usize {
        let offset: u64 = value.rank().wrapping_sub(&self.least).as_();
        (offset as usize).min(self.count - 1)
    }

    /// Each chunk pays for a table of its own, so there is at most one for each thread.
    fn chunk_len(self, len: usize) -> usize {
        len.div_ceil(threads_for(len * COUNT_COST).min(len / self.count).max(1))
    }

    fn histogram_in_parallel(self, row: &[T], counts: &mut [usize]) -> Result {
        let chunk_len = self.chunk_len(row.len());
        if chunk_len == row.len() {
            self.histogram(row, counts);
            return Ok(());
        }
        let totals = Mutex::new(counts);
        try_for_each_item(row.chunks(chunk_len), &|chunk| {
            let mut counts = Scratch::zeroed(self.count)?;
            self.histogram(chunk, &mut counts);
            lock(&totals).iter_mut().zip(&*counts).for_each(|(total, count)| *total += *count);
            Ok(())
        })
    }

    /// Adds the elements of `chunk` to `counts`.
    fn histogram(self, mut chunk: &[T], counts: &mut [usize]) {
        /// With so few buckets neighbours often share one, and each would wait for the last store.
        const FEW: usize = 32;
        const WAYS: usize = 4;
        if self.count <= FEW {
            let mut spread_counts = [[0; WAYS]; FEW];
            let groups;
            (groups, chunk) = chunk.as_chunks::<WAYS>();
            for group in groups {
                (0..WAYS).for_each(|way| spread_counts[self.of(group[way]) % FEW][way] += 1);
            }
            for (count, ways) in counts.iter_mut().zip(spread_counts) {
                *count += ways.iter().sum::<usize>();
            }
        }
        chunk.iter().for_each(|&value| counts[self.of(value)] += 1);
    }
}
