//! Parallel loops.

use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, PoisonError};

use crate::fork::{self, Lock};
use crate::setting::from_env;
use crate::team::Team;

/// The most threads that a loop can use.
pub const MAX_THREADS: usize = 1024;

/// Zero until first use.
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// Empty before the first parallel loop, and while one has borrowed the team.
static IDLE_TEAM: Lock<Option<Team>> = Lock::new(None);

/// The fork generation in which the team was borrowed, so that a child ignores its parent's loan.
static BORROWED_IN: AtomicUsize = AtomicUsize::new(NOT_BORROWED);
const NOT_BORROWED: usize = usize::MAX;

/// The team, for the length of a parallel loop. Nobody waits for it, so nesting cannot deadlock.
struct Loan(Option<Team>);

impl Loan {
    fn take() -> Option<Self> {
        let generation = fork::generation();
        let is_free = BORROWED_IN.swap(generation, Acquire) != generation;
        is_free.then(|| Self(IDLE_TEAM.lock().take()))
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        *IDLE_TEAM.lock() = self.0.take();
        BORROWED_IN.store(NOT_BORROWED, Release);
    }
}

/// The threads that a large operation uses, the caller's included: one for each available core,
/// unless `POLYAD_NUM_THREADS` says otherwise.
#[inline]
#[doc(alias = "numThreads")]
pub fn num_threads() -> usize {
    NonZero::new(THREADS.load(Relaxed)).map_or_else(choose, NonZero::get)
}

#[cold]
fn choose() -> usize {
    let count = from_env("POLYAD_NUM_THREADS", "a positive whole number", |text| text.parse().ok())
        .or_else(|| std::thread::available_parallelism().ok());
    set_num_threads(count.map_or(1, NonZero::get));
    THREADS.load(Relaxed)
}

/// Sets the thread count for the whole process, clamped to `1..=MAX_THREADS`.
///
/// ```
/// polyad::set_num_threads(1);
/// assert_eq!(polyad::num_threads(), 1);
/// ```
#[doc(alias = "setNumThreads")]
pub fn set_num_threads(count: usize) {
    THREADS.store(count.clamp(1, MAX_THREADS), Relaxed);
}

/// Calls `task` once with each of `0..count`, on the calling thread and its helpers.
///
/// Each thread starts on its own run of neighbouring tasks, the same run from call to call so that
/// its cache stays useful, and then takes what others have left. A loop that is nested, or that
/// meets another thread's loop, runs on the caller alone; so no task may wait for a later one.
pub fn for_each_task(count: usize, task: &(dyn Fn(usize) + Sync)) {
    let threads = num_threads();
    if count > 1
        && threads > 1
        && let Some(mut loan) = Loan::take()
        && let Some(team) = Team::renew(&mut loan.0, threads)
    {
        return team.run(count, task);
    }
    (0..count).for_each(task);
}

/// Covers `0..len` with disjoint ranges of at least `grain`, and calls `work` on each in parallel.
///
/// The ranges depend on the thread count, so the result must not.
#[inline]
pub fn for_each_range(len: usize, grain: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    /// Enough to even out a late or slow thread, few enough to cost nothing.
    const TASKS_PER_THREAD: usize = 16;
    if len / 2 < grain || num_threads() == 1 {
        return work(0..len);
    }
    let count = (len / grain.max(1)).min(num_threads() * TASKS_PER_THREAD);
    let (each, longer) = (len / count, len % count);
    let start = |task: usize| task * each + task.min(longer);
    for_each_task(count, &|task| work(start(task)..start(task + 1)));
}

/// Hands each item, such as a mutable chunk of a slice, to one task of a parallel loop.
pub fn for_each_item<T: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) + Sync) {
    let slots: Vec<_> = items.into_iter().map(|item| Mutex::new(Some(item))).collect();
    for_each_task(slots.len(), &|task| {
        let item = slots[task].lock().unwrap_or_else(PoisonError::into_inner).take();
        item.into_iter().for_each(&work);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One test, because the thread count belongs to the process.
    #[test]
    fn every_index_is_visited_once_whatever_happens_around_the_loop() {
        let cover = |len: usize, grain: usize| {
            let visits: Vec<_> = (0..len).map(|_| AtomicUsize::new(0)).collect();
            for_each_range(len, grain, &|range| {
                visits[range].iter().for_each(|count| _ = count.fetch_add(1, Relaxed));
            });
            assert!(visits.iter().all(|count| count.load(Relaxed) == 1), "{len} by {grain}");
        };
        for threads in [1, 2, 5] {
            set_num_threads(threads);
            (0..300).for_each(|len| cover(len, 1 + len % 7));
            for_each_task(8, &|_| cover(100, 3));
            std::thread::scope(|scope| {
                (0..3).for_each(|_| _ = scope.spawn(|| (0..200).for_each(|_| cover(500, 5))));
            });
            let failing = || for_each_task(64, &|task| assert_ne!(task, 63));
            assert!(std::panic::catch_unwind(failing).is_err());
            cover(1000, 1);
        }
    }
}
