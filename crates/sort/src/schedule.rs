//! Whether threads take whole lanes, or work together on one lane.

use std::sync::{Mutex, MutexGuard, PoisonError};

use polyad_runtime::{
    OutOfMemory, chunk_len, for_each_range, grain, is_balanced, threads_for, try_for_each_item,
};

/// The costs of one element, for the thread budget: in a sort, and in one streaming pass.
const SORT_COST: usize = 12;
const PASS_COST: usize = 6;

/// The fewest elements that the budget gives two threads to sort.
pub(crate) const MIN_SHARED_SORT: usize = 2 * grain(SORT_COST);

/// The fewest elements in a task of a streaming pass.
pub(crate) const PASS_GRAIN: usize = grain(PASS_COST);

/// Short lanes go through a kernel's passes in blocks of about this many elements, which fit L1.
const BLOCK_LEN: usize = 1 << 11;

/// Scans `data` in parallel chunks and joins the findings, in any order.
pub(crate) fn reduce<T: Sync, R: Copy + Send>(
    data: &[T],
    nothing: R,
    scan: &(dyn Fn(&[T]) -> R + Sync),
    join: impl Fn(R, R) -> R + Sync,
) -> R {
    if threads_for(data.len() * PASS_COST) == 1 {
        return scan(data);
    }
    let total = Mutex::new(nothing);
    for_each_range(data.len(), PASS_GRAIN, &|range| {
        let found = scan(&data[range]);
        let mut total = lock(&total);
        *total = join(*total, found);
    });
    *lock(&total)
}

/// Work on one block, given the number of its first lane and its output.
type Work<'a, T> = &'a (dyn Fn(usize, &mut [T]) -> Result<(), OutOfMemory> + Sync);

/// Covers `output`, which has `output_len` elements for each lane of `lane_len`, with blocks of
/// whole lanes.
///
/// A block is one lane or at most `BLOCK_LEN` elements, and only a block of one lane gets several
/// threads.
pub(crate) fn for_each_block<T: Send>(
    output: &mut [T],
    output_len: usize,
    lane_len: usize,
    work: Work<T>,
) -> Result<(), OutOfMemory> {
    let lanes = output.len() / output_len;
    let block_lanes = (BLOCK_LEN / lane_len).max(1);
    let run = |first_lane: usize, output: &mut [T]| {
        let mut blocks = output.chunks_mut(block_lanes * output_len).enumerate();
        blocks.try_for_each(|(index, block)| work(first_lane + index * block_lanes, block))
    };
    let threads = threads_for(lanes * lane_len * SORT_COST);
    let one_lane_busies_more = lane_len / MIN_SHARED_SORT >= lanes.min(threads);
    if threads == 1 || one_lane_busies_more && !is_balanced(lanes, threads) {
        return run(0, output);
    }
    let task_lanes = chunk_len(lanes, block_lanes);
    let tasks = output.chunks_mut(task_lanes * output_len).enumerate();
    try_for_each_item(tasks, &|(task, output)| run(task * task_lanes, output))
}

/// Ignores poison: the parallel loop passes the panic that caused it on to its caller.
pub(crate) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
