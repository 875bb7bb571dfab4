//! Whether threads take whole matrices of a stack, or work together on one matrix.

use std::ops::Range;

use polyad_runtime::{
    chunk_len, cost_of_cycles, grain, is_balanced, serially, threads_for, try_for_each_item,
};

use super::Scalar;
use crate::error::{Outcome, Result};

/// A matrix that takes fewer cycles than this gains little from being split among threads.
const SHARED_MATRIX_CYCLES: usize = 4_000_000;

/// With fewer multiplications, a factorisation's products are so small that threads lose more in
/// passing the matrix between their caches than they gain.
const SHARED_MULTIPLICATIONS: usize = 12_000_000;

/// The length of each of `parts` nearly equal parts of `len`, in whole `unit`s.
pub fn part_len(len: usize, parts: usize, unit: usize) -> usize {
    len.div_ceil(parts).max(1).next_multiple_of(unit)
}

/// Runs a blocked factorisation of an `(m, n)` matrix, on this thread alone if it is small.
/// `passes` is as for [`cycles`].
pub fn parallel_if_large<T: Scalar, R>(
    (m, n): (usize, usize),
    passes: usize,
    work: impl FnOnce() -> R,
) -> R {
    let multiplications = (m * n).saturating_mul(passes * m.min(n) * T::COST);
    if multiplications < SHARED_MULTIPLICATIONS { serially(work) } else { work() }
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

/// Splits `count > 0` matrices, of about `cycles` each, into runs and calls `work` on each in
/// parallel. Runs are cut at multiples of `unit`.
pub fn each_run<O: Outputs>(
    count: usize,
    unit: usize,
    cycles: usize,
    mut outputs: O,
    work: &(dyn Fn(Range<usize>, O) -> Result + Sync),
) -> Result {
    let cost = cost_of_cycles(cycles);
    let threads = if count > unit { threads_for(cost.saturating_mul(count)) } else { 1 };
    if threads == 1 || cycles > SHARED_MATRIX_CYCLES && !is_balanced(count, threads) {
        return work(0..count, outputs);
    }
    let len = chunk_len(count, grain(cost)).next_multiple_of(unit);
    let runs = (0..count).step_by(len).map(|start| {
        let run = start..count.min(start + len);
        (outputs.take(run.len(), count - start), run)
    });
    try_for_each_item(runs, &|(outputs, run)| work(run, outputs))
}

/// Calls `work` with the index and the outputs of each of `count > 0` matrices.
pub fn each_matrix<O: Outputs>(
    count: usize,
    cycles: usize,
    outputs: O,
    work: &(dyn Fn(usize, O) -> Outcome + Sync),
) -> Result {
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
