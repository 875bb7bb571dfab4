//! Sorting and partitioning complex numbers, which fit no word.

use polyad_runtime::{Result, Scratch, for_each_chunk};

use crate::rank::{Ranked, SortOrder};
use crate::schedule::{PASS_GRAIN, for_each_block};
use crate::{argsort, insertion};

/// Rows this short take fewer steps to sort than their positions take to follow.
const ALWAYS_INSERTED: usize = 4;

/// Always stable, which costs nothing here and makes the result unique.
pub(crate) fn sort_rows<T: Ranked>(data: &mut [T], row_len: usize, order: SortOrder) -> Result {
    for_each_block(data, row_len, row_len, &|_, block| {
        if block.len() > insertion::MAX_LEN && row_len > ALWAYS_INSERTED {
            return sort_by_indices(block, row_len, order.descending);
        }
        block.chunks_exact_mut(row_len).for_each(|row| insertion::sort(row, order.descending));
        Ok(())
    })
}

fn sort_by_indices<T: Ranked>(block: &mut [T], row_len: usize, descending: bool) -> Result {
    let (mut indices, unsorted) =
        (Scratch::new(block.len())?, Scratch::collect(block.iter().copied())?);
    argsort::argsort_block(&unsorted, row_len, descending, &mut indices)?;
    let sources = unsorted.chunks_exact(row_len).zip(indices.chunks_exact(row_len));
    for (row, (unsorted, indices)) in block.chunks_exact_mut(row_len).zip(sources) {
        for_each_chunk(row, PASS_GRAIN, &|start, chunk| {
            for (value, &index) in chunk.iter_mut().zip(&indices[start..]) {
                *value = unsorted[index as usize];
            }
        });
    }
    Ok(())
}

pub(crate) fn partition_rows<T: Ranked>(data: &mut [T], row_len: usize, ranks: &[usize]) -> Result {
    for_each_block(data, row_len, row_len, &|_, block| {
        block.chunks_exact_mut(row_len).for_each(|row| select(row, 0, ranks));
        Ok(())
    })
}

/// Settles `ranks`, which all fall in the part of a row that begins at `start`.
fn select<T: Ranked>(part: &mut [T], start: usize, ranks: &[usize]) {
    let Some(&middle) = ranks.get(ranks.len() / 2) else { return };
    let (lesser, _, greater) = part.select_nth_unstable_by_key(middle - start, |v| v.rank());
    select(lesser, start, &ranks[..ranks.partition_point(|&rank| rank < middle)]);
    select(greater, middle + 1, &ranks[ranks.partition_point(|&rank| rank <= middle)..]);
}
