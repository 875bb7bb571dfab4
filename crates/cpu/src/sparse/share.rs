//! Sharing rows among threads by the work in them.

use std::ops::Range;

use polyad_runtime::{grain, try_for_each_item};

use super::matrix::{Failure, Outcome, Position};

/// Enough to balance many threads. It is fixed, so that no result depends on the thread count.
const MOST_TASKS: usize = 128;

/// How many tasks to make of so many `steps`, if each costs as much as moving `cost` bytes.
pub(super) fn task_count(steps: usize, cost: usize) -> usize {
    (steps / grain(cost)).clamp(1, MOST_TASKS)
}

/// `0..len` as `count` ranges of like length.
pub(super) fn even_ranges(len: usize, count: usize) -> impl Iterator<Item = Range<usize>> {
    let start = move |task: usize| len / count * task + len % count * task / count;
    (0..count).map(move |task| start(task)..start(task + 1))
}

/// The last of `rows` that has at most `work` before it.
fn last_within(rows: Range<usize>, work: usize, work_before: impl Fn(usize) -> usize) -> usize {
    let (mut low, mut high) = (rows.start, rows.end);
    while low < high {
        let middle = high - (high - low) / 2;
        if work_before(middle) <= work { low = middle } else { high = middle - 1 }
    }
    low
}

/// Splits `0..rows` into runs of whole rows with about equal work. `steps_before` gives the number
/// of steps before a row, and each step has this `cost`.
pub(super) fn whole_rows(
    rows: usize,
    cost: usize,
    steps_before: impl Fn(usize) -> usize,
) -> Vec<Range<usize>> {
    let work_before = |row: usize| steps_before(row).saturating_add(row);
    let (total, mut start) = (work_before(rows), 0);
    let run = |share: Range<usize>| {
        let end = if share.end == total {
            rows
        } else {
            last_within(start..rows, share.end, work_before)
        };
        std::mem::replace(&mut start, end)..end
    };
    even_ranges(total, task_count(total, cost)).map(run).collect()
}

/// A run of entries, which may start and end inside a row.
pub(super) struct Stretch {
    /// The rows that end within it.
    pub rows: Range<usize>,
    /// Its entries. Those after the last of these rows belong to the next row.
    pub entries: Range<usize>,
}

/// Splits the entries into `count` stretches, each with about the same number of entries plus row
/// ends (Merrill and Garland's merge path). So one long row cannot keep the other threads waiting.
pub(super) fn stretches<I: Position>(pointers: &[I], entries: usize, count: usize) -> Vec<Stretch> {
    let (rows, mut start) = (pointers.len() - 1, 0);
    let work_before = |row: usize| pointers[row].get().saturating_add(row);
    let stretch = |share: Range<usize>| {
        let is_last = share.end == rows + entries;
        let end = if is_last { rows } else { last_within(start..rows, share.end, work_before) };
        let entries = share.start.saturating_sub(start)..share.end.saturating_sub(end);
        Stretch { rows: std::mem::replace(&mut start, end)..end, entries }
    };
    even_ranges(rows + entries, count).map(stretch).collect()
}

/// Runs `work` on each item in parallel. It gives `None` where it meets a broken structure.
pub(super) fn try_each<T: Send>(
    items: impl IntoIterator<Item = Option<T>>,
    work: impl Fn(T) -> Option<()> + Sync,
) -> Outcome<()> {
    try_for_each_item(items, &|item| item.and_then(&work).ok_or(Failure::Malformed))
}

/// Runs `work` in parallel on each of `runs` and on that range of `out`. The runs follow each other
/// from zero.
pub(super) fn try_each_run<T: Send>(
    runs: impl IntoIterator<Item = Range<usize>>,
    mut out: &mut [T],
    work: impl Fn(Range<usize>, &mut [T]) -> Option<()> + Sync,
) -> Outcome<()> {
    let parts = runs.into_iter().map(|run| Some((out.split_off_mut(..run.len())?, run)));
    try_each(parts, |(out, run)| work(run, out))
}

/// Turns the lengths of rows, which follow the first element, into their pointers. Gives the total.
pub(super) fn running_totals(pointers: &mut [i64]) -> usize {
    let mut total = 0_i64;
    pointers[0] = 0;
    for pointer in pointers {
        total = total.saturating_add(*pointer);
        *pointer = total;
    }
    total as usize
}
