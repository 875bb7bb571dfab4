//! Sorting and partitioning complex numbers, which fit no word.

use crate::rank::Ranked;
use crate::schedule::{Crew, for_each_block};
use crate::{SortOrder, argsort, merge};

/// Always stable, which costs nothing here and makes the result unique.
pub(crate) fn sort_lanes<T: Ranked>(data: &mut [T], lane_len: usize, order: SortOrder) {
    for_each_block(data, lane_len, lane_len, &|_, block, crew| {
        if block.len() <= merge::INSERTION_LEN
            || sort_by_indices(block, lane_len, order.descending, crew).is_none()
        {
            block.chunks_exact_mut(lane_len).for_each(|lane| merge::sort(lane, order.descending));
        }
    });
}

/// `None`, with `block` untouched, if there is no memory for its indices and a copy.
fn sort_by_indices<T: Ranked>(
    block: &mut [T],
    lane_len: usize,
    descending: bool,
    crew: Crew,
) -> Option<()> {
    let (mut indices, mut unsorted) = (Vec::new(), Vec::new());
    indices.try_reserve_exact(block.len()).ok()?;
    unsorted.try_reserve_exact(block.len()).ok()?;
    indices.resize(block.len(), 0);
    unsorted.extend_from_slice(block);
    argsort::argsort_block(&unsorted, lane_len, descending, &mut indices, crew);
    let sources = unsorted.chunks_exact(lane_len).zip(indices.chunks_exact(lane_len));
    for (lane, (unsorted, indices)) in block.chunks_exact_mut(lane_len).zip(sources) {
        crew.for_each_chunk(lane, &|start, chunk| {
            for (value, &index) in chunk.iter_mut().zip(&indices[start..]) {
                *value = unsorted[index as usize];
            }
        });
    }
    Some(())
}

pub(crate) fn partition_lanes<T: Ranked>(data: &mut [T], lane_len: usize, ranks: &[usize]) {
    for_each_block(data, lane_len, lane_len, &|_, block, _| {
        block.chunks_exact_mut(lane_len).for_each(|lane| select(lane, 0, ranks));
    });
}

/// Settles `ranks`, which all fall in the part of a lane that begins at `start`.
fn select<T: Ranked>(part: &mut [T], start: usize, ranks: &[usize]) {
    let Some(&middle) = ranks.get(ranks.len() / 2) else { return };
    let (lesser, _, greater) = part.select_nth_unstable_by_key(middle - start, |v| v.rank());
    select(lesser, start, &ranks[..ranks.partition_point(|&rank| rank < middle)]);
    select(greater, middle + 1, &ranks[ranks.partition_point(|&rank| rank <= middle)..]);
}
