//! Whether threads take whole rows, or work together on one row.

use std::sync::{Mutex, MutexGuard, PoisonError};

use polyad_runtime::{
    Result, chunk_len, for_each_range, grain, is_balanced, threads_for, try_for_each_item,
};

/// The costs of one element, for the thread budget: in a sort, and in one streaming pass.
const SORT_COST: usize = 12;
const PASS_COST: usize = 6;

/// The fewest elements that the budget gives two threads to sort.
pub(crate) const MIN_SHARED_SORT: usize = 2 * grain(SORT_COST);

/// The fewest elements in a task of a streaming pass.
pub(crate) const PASS_GRAIN: usize = grain(PASS_COST);

/// Short rows go through a kernel's passes in blocks of about this many elements, which fit L1.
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

/// Work on one block, given the number of its first row and its output.
type Work<'a, T> = &'a (dyn Fn(usize, &mut [T]) -> Result + Sync);

/// Covers `output`, which has `output_len` elements for each row of `row_len`, with blocks of
/// whole rows.
///
/// A block is one row or at most `BLOCK_LEN` elements, and only a block of one row gets several
/// threads.
pub(crate) fn for_each_block<T: Send>(
    output: &mut [T],
    output_len: usize,
    row_len: usize,
    work: Work<T>,
) -> Result {
    let rows = output.len() / output_len;
    let block_rows = (BLOCK_LEN / row_len).max(1);
    let run = |first_row: usize, output: &mut [T]| {
        let mut blocks = output.chunks_mut(block_rows * output_len).enumerate();
        blocks.try_for_each(|(index, block)| work(first_row + index * block_rows, block))
    };
    let threads = threads_for(rows * row_len * SORT_COST);
    let one_row_busies_more = row_len / MIN_SHARED_SORT >= rows.min(threads);
    if threads == 1 || one_row_busies_more && !is_balanced(rows, threads) {
        return run(0, output);
    }
    let task_rows = chunk_len(rows, block_rows);
    let tasks = output.chunks_mut(task_rows * output_len).enumerate();
    try_for_each_item(tasks, &|(task, output)| run(task * task_rows, output))
}

/// Ignores poison: the parallel loop passes the panic that caused it on to its caller.
pub(crate) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
