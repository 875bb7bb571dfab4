//! The thread budget: how many threads and tasks a piece of work gets.
//!
//! A kernel states the *cost* of its work, as the number of bytes that a core could move in the
//! same time. The work gets one task for each `TASK_COST` of that, and one thread for each task
//! while there are threads available. Inside a task only one thread is available, so a kernel need
//! not know whether it was called from a parallel loop.

use std::cell::Cell;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::setting::from_env;

/// The most threads that a loop can use.
pub const MAX_THREADS: usize = 1024;

/// The least work that is worth handing to another thread: about three microseconds. Starting and
/// joining a loop takes one or two, even while the workers are awake.
const TASK_COST: usize = 256 << 10;

/// Enough tasks to make up for a late or slow thread, and too few for their overhead to show.
const TASKS_PER_THREAD: usize = 16;

/// Zero until first use.
static THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Whether this thread is inside [`serially`].
    static IS_SERIAL: Cell<bool> = const { Cell::new(false) };
}

/// The threads that a large operation uses, the caller's included: one for each available core,
/// unless `POLYAD_NUM_THREADS` says otherwise.
#[inline]
#[doc(alias = "numThreads")]
pub fn num_threads() -> usize {
    NonZero::new(THREADS.load(Relaxed)).map_or_else(set_default_threads, NonZero::get)
}

#[cold]
fn set_default_threads() -> usize {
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

/// The threads that the calling code may use: one inside a task or [`serially`], otherwise all.
#[inline]
pub fn available_threads() -> usize {
    if IS_SERIAL.get() { 1 } else { num_threads() }
}

/// Runs `work`, and every parallel loop inside it, on the calling thread only.
#[inline]
pub fn serially<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(bool);

    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            IS_SERIAL.set(self.0);
        }
    }

    let _restore = Restore(IS_SERIAL.replace(true));
    work()
}

/// The cost of work that takes about `cycles` CPU cycles.
#[inline]
pub const fn cost_of_cycles(cycles: usize) -> usize {
    cycles.saturating_mul(8)
}

/// The fewest items that make a task, if each item has this `cost`.
#[inline]
pub const fn grain(cost: usize) -> usize {
    if cost == 0 { TASK_COST } else { TASK_COST.div_ceil(cost) }
}

/// The most tasks that work of this total `cost` is worth, whatever the thread count. At least one.
#[inline]
pub fn tasks_for(cost: usize) -> usize {
    (cost / TASK_COST).max(1)
}

/// The threads that work of this total `cost` gets.
#[inline]
pub fn threads_for(cost: usize) -> usize {
    match tasks_for(cost) {
        1 => 1,
        tasks => tasks.min(available_threads()),
    }
}

/// Whether `count` equal items keep `threads` threads about equally busy. If not, a kernel that
/// can split one item among the threads should do that instead.
#[inline]
pub fn is_balanced(count: usize, threads: usize) -> bool {
    count >= 4 * threads || count.is_multiple_of(threads)
}

/// The number of tasks, of at least `grain` items each, into which to split `len` items.
#[inline]
pub(crate) fn task_count(len: usize, grain: usize) -> usize {
    let threads = if len / 2 < grain.max(1) { 1 } else { available_threads() };
    if threads == 1 {
        return 1;
    }
    let count = (len / grain.max(1)).min(threads * TASKS_PER_THREAD);
    // Where tasks hold several items, every thread can have the same number of tasks.
    if threads < count && count < len { count - count % threads } else { count }
}

/// The length of the chunks into which to split `len` items, so that each chunk is one task of at
/// least `grain` items. It is never zero.
#[inline]
pub fn chunk_len(len: usize, grain: usize) -> usize {
    len.div_ceil(task_count(len, grain)).max(1)
}
