//! Sorting and partitioning complex numbers, which fit no word.

use polyad_runtime::{OutOfMemory, Scratch, for_each_chunk};

use crate::rank::{Ranked, SortOrder};
use crate::schedule::{PASS_GRAIN, for_each_block};
use crate::{argsort, insertion};

/// Always stable, which costs nothing here and makes the result unique.
pub(crate) fn sort_lanes<T: Ranked>(
    data: &mut [T],
    lane_len: usize,
    order: SortOrder,
) -> Result<(), OutOfMemory> {
    for_each_block(data, lane_len, lane_len, &|_, block| {
        if block.len() > insertion::MAX_LEN {
            return sort_by_indices(block, lane_len, order.descending);
        }
        block.chunks_exact_mut(lane_len).for_each(|lane| insertion::sort(lane, order.descending));
        Ok(())
    })
}

fn sort_by_indices<T: Ranked>(
    block: &mut [T],
    lane_len: usize,
    descending: bool,
) -> Result<(), OutOfMemory> {
    let (mut indices, unsorted) =
        (Scratch::new(block.len())?, Scratch::collect(block.iter().copied())?);
    argsort::argsort_block(&unsorted, lane_len, descending, &mut indices)?;
    let sources = unsorted.chunks_exact(lane_len).zip(indices.chunks_exact(lane_len));
    for (lane, (unsorted, indices)) in block.chunks_exact_mut(lane_len).zip(sources) {
        for_each_chunk(lane, PASS_GRAIN, &|start, chunk| {
            for (value, &index) in chunk.iter_mut().zip(&indices[start..]) {
                *value = unsorted[index as usize];
            }
        });
    }
    Ok(())
}

pub(crate) fn partition_lanes<T: Ranked>(
    data: &mut [T],
    lane_len: usize,
    ranks: &[usize],
) -> Result<(), OutOfMemory> {
    for_each_block(data, lane_len, lane_len, &|_, block| {
        block.chunks_exact_mut(lane_len).for_each(|lane| select(lane, 0, ranks));
        Ok(())
    })
}

/// Settles `ranks`, which all fall in the part of a lane that begins at `start`.
fn select<T: Ranked>(part: &mut [T], start: usize, ranks: &[usize]) {
    let Some(&middle) = ranks.get(ranks.len() / 2) else { return };
    let (lesser, _, greater) = part.select_nth_unstable_by_key(middle - start, |v| v.rank());
    select(lesser, start, &ranks[..ranks.partition_point(|&rank| rank < middle)]);
    select(greater, middle + 1, &ranks[ranks.partition_point(|&rank| rank <= middle)..]);
}
