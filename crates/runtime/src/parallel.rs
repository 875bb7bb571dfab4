//! Parallel loops. Each keeps to the thread budget, and gives its tasks a budget of one thread.
//!
//! When several tasks of a `try_` loop fail, the loop returns the error of the earliest, so the
//! error does not depend on timing. Tasks after a failed one may or may not run.

use std::convert::Infallible;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::budget::{available_threads, chunk_len, serially, task_count};
use crate::thread_pool;

/// Calls `task` once with each of `0..count`, on the calling thread and the pool's workers.
///
/// Each thread starts on its own range of tasks, and then steals what the others have left. The
/// ranges are the same from call to call, so that each thread's cache stays useful. A nested loop,
/// or one that finds the pool busy, runs in order on the calling thread. So a task must never wait
/// for a later task.
pub fn for_each_task(count: usize, task: &(dyn Fn(usize) + Sync)) {
    let threads = if count > 1 { available_threads() } else { 1 };
    if threads == 1 {
        return (0..count).for_each(task);
    }
    thread_pool::run(threads, count, &|index| serially(|| task(index)));
}

/// [`for_each_task`] for tasks that can fail.
pub fn try_for_each_task<E: Send>(
    count: usize,
    task: &(dyn Fn(usize) -> Result<(), E> + Sync),
) -> Result<(), E> {
    let earliest = Mutex::new(None);
    for_each_task(count, &|index| {
        if let Err(error) = task(index) {
            let mut earliest = earliest.lock().unwrap_or_else(PoisonError::into_inner);
            if earliest.as_ref().is_none_or(|&(other, _)| index < other) {
                *earliest = Some((index, error));
            }
        }
    });
    let earliest = earliest.into_inner().unwrap_or_else(PoisonError::into_inner);
    earliest.map_or(Ok(()), |(_, error)| Err(error))
}

/// Splits `0..len` into ranges of at least `grain`, and calls `work` on each in parallel.
///
/// The ranges depend on the thread count, so the result must not depend on the ranges.
#[inline]
pub fn for_each_range(len: usize, grain: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    match task_count(len, grain) {
        1 => work(0..len),
        count => for_each_task(count, &|task| work(range_of(task, count, len))),
    }
}

/// [`for_each_range`] for work that can fail.
#[inline]
pub fn try_for_each_range<E: Send>(
    len: usize,
    grain: usize,
    work: &(dyn Fn(Range<usize>) -> Result<(), E> + Sync),
) -> Result<(), E> {
    match task_count(len, grain) {
        1 => work(0..len),
        count => try_for_each_task(count, &|task| work(range_of(task, count, len))),
    }
}

#[inline]
fn range_of(task: usize, count: usize, len: usize) -> Range<usize> {
    let (each, longer) = (len / count, len % count);
    let start = |task: usize| task * each + task.min(longer);
    start(task)..start(task + 1)
}

/// Splits `data` into chunks of about `grain` elements or more, and calls `work` in parallel with
/// the start and the elements of each.
pub fn for_each_chunk<T: Send>(
    data: &mut [T],
    grain: usize,
    work: &(dyn Fn(usize, &mut [T]) + Sync),
) {
    if task_count(data.len(), grain) == 1 {
        return work(0, data);
    }
    let len = chunk_len(data.len(), grain);
    for_each_item(data.chunks_mut(len).enumerate(), |(index, chunk)| work(index * len, chunk));
}

/// Makes one task of each item, such as a mutable chunk of a slice.
pub fn for_each_item<T: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) + Sync) {
    let Ok(()) = try_for_each_item::<T, Infallible>(items, &|item| {
        work(item);
        Ok(())
    });
}

/// [`for_each_item`] for work that can fail.
pub fn try_for_each_item<T: Send, E: Send>(
    items: impl IntoIterator<Item = T>,
    work: &(dyn Fn(T) -> Result<(), E> + Sync),
) -> Result<(), E> {
    let mut items = items.into_iter();
    if items.size_hint().1.is_some_and(|count| count <= 1) || available_threads() == 1 {
        return items.try_for_each(work);
    }
    let slots: Vec<_> = items.map(|item| Mutex::new(Some(item))).collect();
    try_for_each_task(slots.len(), &|task| {
        let item = slots[task].lock().unwrap_or_else(PoisonError::into_inner).take();
        item.map_or(Ok(()), work)
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;
    use crate::budget::{grain, set_num_threads, threads_for};

    fn assert_covered(len: usize, grain: usize) {
        let visits: Vec<_> = (0..len).map(|_| AtomicUsize::new(0)).collect();
        for_each_range(len, grain, &|range| {
            visits[range].iter().for_each(|count| _ = count.fetch_add(1, Relaxed));
        });
        assert!(visits.iter().all(|count| count.load(Relaxed) == 1), "{len} by {grain}");
    }

    /// One test, because the thread count belongs to the process.
    #[test]
    fn loops_visit_every_index_once_and_keep_to_the_budget() {
        for threads in [1, 2, 5] {
            set_num_threads(threads);
            (0..300).for_each(|len| assert_covered(len, 1 + len % 7));
            for_each_task(8, &|_| assert_covered(100, 3));
            std::thread::scope(|scope| {
                for _ in 0..3 {
                    scope.spawn(|| (0..200).for_each(|_| assert_covered(500, 5)));
                }
            });
            let panicking = || for_each_task(64, &|task| assert_ne!(task, 63));
            assert!(std::panic::catch_unwind(panicking).is_err());
            assert_covered(1000, 1);

            let failing = |item: usize| if item % 10 == 7 { Err(item) } else { Ok(()) };
            assert_eq!(try_for_each_item(0..100, &failing), Err(7));

            assert_eq!(threads_for(2 * grain(1) - 1), 1);
            assert_eq!(threads_for(3 * grain(1)), threads.min(3));
            assert_eq!(serially(|| threads_for(usize::MAX)), 1);
            for_each_task(8, &|_| assert_eq!(available_threads(), 1));
            for_each_task(1, &|_| assert_eq!(available_threads(), threads));
        }
    }
}
