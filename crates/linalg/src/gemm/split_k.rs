//! Split-k: the inner length is cut into *layers*, whose partial products are added pairwise.
//!
//! Threads then share no input. Shorter running sums lose fewer digits, so one thread gains too.

use polyad_runtime::{Result, Scratch, for_each_range, grain, tasks_for, try_for_each_task};
use polyad_simd::CACHE_LINE;

use super::number::Number;
use super::plan::{GemmPlan, cost};
use super::product::{Product, Size};
use super::split::piece;
use crate::matrix::RawMat;

/// The fewest terms in a layer. With fewer, its own copy of `c` costs more than it saves.
const MIN_TERMS: usize = 768;

/// The most layers, unless there are more threads.
const MAX_LAYERS: usize = 64;

/// The bytes for the layers' results.
const BYTES_PER_THREAD: usize = 256 << 10;

/// The number of layers for a product that takes `cycles`, if `k` is far greater than `m` and `n`.
pub fn count<T>(Size { m, n, k }: Size, cycles: f32, threads: usize) -> Option<usize> {
    if k < 4 * m.max(n) {
        return None;
    }
    let fitting = BYTES_PER_THREAD * threads.max(4) / size_of::<T>() / (m * n);
    let count =
        fitting.min(k / MIN_TERMS).min(tasks_for(cost(cycles))).min(threads.max(MAX_LAYERS));
    (count >= threads.max(2)).then(|| count - count % threads)
}

/// # Safety
/// P2 must hold, `product` must be the plan's, at any offset, and [`count`] must allow `count`.
pub unsafe fn run<T: Number>(plan: &GemmPlan<T>, product: &Product<T>, count: usize) -> Result {
    let Size { m, n, k } = product.size();
    // Each layer is padded to whole cache lines, so that no two threads write to one line.
    let stride = (m * n).next_multiple_of(CACHE_LINE / size_of::<T>());
    let mut partials = Scratch::new(count * stride)?;
    let layers = RawMat::within(&mut partials, count, m * n, stride);
    try_for_each_task(count, &|layer| {
        let c = RawMat::row_major(layers.at(layer, 0), m, n, n);
        let terms = product.terms(piece(k, plan.kernels.width, count, layer));
        // SAFETY: the terms inherit V1, and this task alone uses its layer.
        unsafe { plan.run(&Product { c, alpha: T::ONE, accumulate: false, ..terms }) }
    })?;
    for_each_range(m, grain(cost((count * n) as f32 / 2.0)), &|rows| {
        let part = product.block(rows.clone(), 0..n);
        let sums = RawMat::row_major(layers.at(0, rows.start * n), rows.len(), n, n);
        // SAFETY: this task alone uses these rows of every layer and of `c`.
        unsafe {
            add_pairwise(layers.block(0..count, rows.start * n..rows.end * n));
            if part.alpha == T::ONE && !part.accumulate {
                return (plan.kernels.copy)(&part.c, &sums);
            }
            for row in 0..sums.rows {
                (0..n).for_each(|col| part.store_sum(row, col, sums.at(row, col).read()));
            }
        }
    });
    Ok(())
}

/// Sums all the rows into the first.
///
/// # Safety
/// The rows must be contiguous, initialised and keep V2.
unsafe fn add_pairwise<T: Number>(matrix: RawMat<T>) {
    let row = |index| std::ptr::slice_from_raw_parts_mut(matrix.at(index, 0), matrix.cols);
    let mut rows = matrix.rows;
    while rows > 1 {
        let kept = rows.div_ceil(2);
        for index in kept..rows {
            // SAFETY: these are two different rows, so by V2 they do not overlap.
            let (sums, terms) = unsafe { (&mut *row(index - kept), &*row(index)) };
            sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum = sum.plus(term));
        }
        rows = kept;
    }
}
