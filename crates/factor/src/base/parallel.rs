//! Sharing work among threads: by matrices where there are enough, else within one.

use std::cell::Cell;
use std::convert::Infallible;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use polyad_runtime::{for_each_task, num_threads};

use super::Scalar;
use crate::error::{Error, Outcome};

/// The least work, in cycles, that repays handing it to another thread.
const TASK_CYCLES: usize = 12_000;

/// A matrix of fewer cycles gains little from threads of its own.
const SHARED_MATRIX_CYCLES: usize = 4_000_000;

/// With fewer multiplications, a factorisation's products are so small that threads lose more in
/// passing the matrix between their caches than they gain.
const SHARED_MULTIPLICATIONS: usize = 12_000_000;

/// Enough to even out a late or slow thread.
const RUNS_PER_THREAD: usize = 8;

thread_local! {
    static IS_ALONE: Cell<bool> = const { Cell::new(false) };
}

/// The threads that this code can use: one, inside a task or a small factorisation.
#[inline]
pub fn threads() -> usize {
    if IS_ALONE.get() { 1 } else { num_threads() }
}

/// The threads that work of so many cycles can keep busy.
#[inline]
pub fn threads_for(cycles: usize) -> usize {
    if cycles < 2 * TASK_CYCLES { 1 } else { threads().min(cycles / TASK_CYCLES) }
}

/// The length of each of `parts` nearly equal parts of `len`, in whole `unit`s.
pub fn share(len: usize, parts: usize, unit: usize) -> usize {
    len.div_ceil(parts).max(1).next_multiple_of(unit)
}

/// Runs `work` with no threads but this one.
fn alone<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_ALONE.set(self.0);
        }
    }

    let _restore = Restore(IS_ALONE.replace(true));
    work()
}

/// Runs a blocked factorisation of an `(m, n)` matrix, on this thread alone if it is small.
/// `passes` is as for [`cycles`].
pub fn share_if_large<T: Scalar, R>(
    (m, n): (usize, usize),
    passes: usize,
    work: impl FnOnce() -> R,
) -> R {
    let multiplications = (m * n).saturating_mul(passes * m.min(n) * T::COST);
    if multiplications < SHARED_MULTIPLICATIONS { alone(work) } else { work() }
}

fn run_tasks(count: usize, task: &(dyn Fn(usize) + Sync)) {
    for_each_task(count, &|index| alone(|| task(index)));
}

/// Hands each item to one task, and returns the error of the earliest item that failed.
pub fn try_each<I: Send, E: Send>(
    items: impl Iterator<Item = I>,
    work: &(dyn Fn(I) -> Result<(), E> + Sync),
) -> Result<(), E> {
    if items.size_hint().1.is_some_and(|count| count <= 1) || threads() == 1 {
        return items.into_iter().try_for_each(work);
    }
    let slots: Vec<_> = items.map(|item| Mutex::new(Ok(Some(item)))).collect();
    run_tasks(slots.len(), &|index| {
        let mut slot = slots[index].lock().unwrap_or_else(PoisonError::into_inner);
        if let Ok(Some(item)) = std::mem::replace(&mut *slot, Ok(None)) {
            *slot = work(item).map(|()| None);
        }
    });
    let mut results = slots.into_iter().map(Mutex::into_inner);
    results.try_for_each(|result| result.unwrap_or_else(PoisonError::into_inner).map(drop))
}

/// Hands each item to one task.
pub fn each<I: Send>(items: impl Iterator<Item = I>, work: impl Fn(I) + Sync) {
    let Ok(()) = try_each::<I, Infallible>(items, &|item| {
        work(item);
        Ok(())
    });
}

/// The outputs for some matrices: slices that hold an equal share for each.
pub trait Outputs: Send + Sized {
    /// Cuts off the shares of the first `taken` of `count` matrices.
    fn take(&mut self, taken: usize, count: usize) -> Self;
}

impl<T: Send> Outputs for &mut [T] {
    #[inline]
    fn take(&mut self, taken: usize, count: usize) -> Self {
        let (len, front) = (self.len(), std::mem::take(self));
        let (front, back) =
            front.split_at_mut(if taken == count { len } else { len / count * taken });
        *self = back;
        front
    }
}

impl<A: Outputs, B: Outputs> Outputs for (A, B) {
    #[inline]
    fn take(&mut self, taken: usize, count: usize) -> Self {
        (self.0.take(taken, count), self.1.take(taken, count))
    }
}

/// Covers `count > 0` matrices of about `cycles` each with runs of whole `unit`s of them.
pub fn each_run<O: Outputs>(
    count: usize,
    unit: usize,
    cycles: usize,
    mut outputs: O,
    work: &(dyn Fn(Range<usize>, O) -> Result<(), Error> + Sync),
) -> Result<(), Error> {
    let total = cycles.saturating_mul(count);
    let threads = if count > unit { threads_for(total) } else { 1 };
    let is_even = count.is_multiple_of(threads) || count >= 4 * threads;
    if threads == 1 || cycles > SHARED_MATRIX_CYCLES && !is_even {
        return work(0..count, outputs);
    }
    let len = share(count, threads * (total / TASK_CYCLES / threads).min(RUNS_PER_THREAD), unit);
    let runs = (0..count).step_by(len).map(|start| {
        let run = start..count.min(start + len);
        (outputs.take(run.len(), count - start), run)
    });
    try_each(runs, &|(outputs, run)| work(run, outputs))
}

/// Calls `work` with the index and the outputs of each of `count > 0` matrices.
pub fn each_matrix<O: Outputs>(
    count: usize,
    cycles: usize,
    outputs: O,
    work: &(dyn Fn(usize, O) -> Outcome + Sync),
) -> Result<(), Error> {
    each_run(count, 1, cycles, outputs, &|run, mut outputs| {
        run.clone().try_for_each(|index| {
            work(index, outputs.take(1, run.end - index)).map_err(|fault| fault.at(index))
        })
    })
}

/// Roughly, the cycles for `(m, n)` matrices when each element takes `passes * min(m, n)`
/// multiply-adds.
pub fn cycles<T: Scalar>(m: usize, n: usize, passes: usize) -> usize {
    let per_element = 4 + passes * m.min(n) * T::COST * size_of::<T::Real>() / 64;
    m.saturating_mul(n).saturating_mul(per_element).saturating_add(200 * passes * m.min(n))
}
