//! Sharing products among threads.

use polyad_runtime::{for_each_range, for_each_task, num_threads, with_scratch};

use super::Field;
use super::kernel::Kernels;
use super::plan::Plan;
use super::product::{Product, Size};
use super::split::piece;
use crate::matrix::RawMat;

/// The least work, in cycles, that repays handing it to another thread.
const TASK_CYCLES: f32 = 4000.0;

/// The room for the partial results of a product that is cut along its inner length.
const PARTIALS_BYTES: usize = 1 << 20;

/// `count` products, which are `first` moved by each of `offsets`.
pub struct Batch<'a, T> {
    pub first: Product<T>,
    pub beta: T,
    pub count: usize,
    pub offsets: &'a (dyn Fn(usize) -> [isize; 3] + Sync),
}

/// # Safety
/// P2 must hold for all the products at once, with `c` initialised unless `beta` is zero.
pub unsafe fn run<T: Field>(kernels: &'static Kernels<T>, batch: &Batch<T>) {
    let &Batch { first, beta, count, offsets } = batch;
    let Size { m, n, k } = first.size();
    if m == 0 || n == 0 || count == 0 {
        return;
    }
    // The kernels only overwrite or add, so any other `beta` takes a pass of its own.
    if beta != T::ONE && (beta != T::ZERO || k == 0) {
        // SAFETY: P2 includes V2.
        (0..count).for_each(|index| unsafe { first.shifted(offsets(index)).scale_output(beta) });
    }
    if k == 0 {
        return;
    }
    let plan = Plan::new(kernels, Product { accumulate: beta != T::ZERO, ..first }, count);
    let cycles = plan.cycles(plan.product.size());
    let threads = num_threads();
    // With few products, a thread that has one more than the others would keep them waiting.
    let by_batch =
        count.is_multiple_of(threads) || count >= 4 * threads || cycles < 8.0 * TASK_CYCLES;
    let threads_each = if by_batch && count > 1 { 1 } else { threads };
    let run_each = |indices: std::ops::Range<usize>| {
        for index in indices {
            // SAFETY: the caller upholds P2, and each product runs once.
            unsafe { run_one(&plan, &plan.shifted(offsets(index)), cycles, threads_each) }
        }
    };
    if threads_each == 1 {
        for_each_range(count, (TASK_CYCLES / cycles) as usize + 1, &run_each);
    } else {
        run_each(0..count);
    }
}

/// # Safety
/// P2 must hold, and `product` must be the plan's, moved anywhere.
#[inline]
unsafe fn run_one<T: Field>(plan: &Plan<T>, product: &Product<T>, cycles: f32, threads: usize) {
    // SAFETY: the caller's promises.
    unsafe {
        if cycles < 2.0 * 4000.0 {
            return plan.run(product);
        }
        let threads = threads.min((cycles / 4000.0) as usize);
        match layers::<T>(product.size(), cycles, threads) {
            Some(layers) => run_in_layers(plan, product, layers),
            None if threads == 1 => plan.run(product),
            None => run_in_blocks(plan, product, grid(plan, cycles, threads)),
        }
    }
}

/// Into how many layers to cut the inner length, if it dwarfs the others.
///
/// Threads then share no input. Layers also shorten the running sums, so one thread uses them too.
fn layers<T>(Size { m, n, k }: Size, cycles: f32, threads: usize) -> Option<usize> {
    if k < 4 * m.max(n) {
        return None;
    }
    let fitting = PARTIALS_BYTES / size_of::<T>() / (m * n);
    let count = fitting.min(k / 1000).min((cycles / TASK_CYCLES) as usize).min(threads.max(64));
    (count >= threads.max(2)).then(|| count - count % threads)
}

/// # Safety
/// As for [`run_one`], and `count` must be within `2..=k`.
unsafe fn run_in_layers<T: Field>(plan: &Plan<T>, product: &Product<T>, count: usize) {
    let Size { m, n, k } = product.size();
    // Whole lines, so that threads do not write to each other's.
    let stride = (m * n).next_multiple_of(super::cache::LINE / size_of::<T>());
    with_scratch(count * stride, |partials| {
        let rooms = RawMat::within(partials, count, m * n, stride);
        for_each_task(count, &|layer| {
            let c = RawMat::row_major(rooms.at(layer, 0), m, n, n);
            let terms = product.terms(piece(k, plan.kernels.width, count, layer));
            // SAFETY: the terms inherit V1, and this task alone uses its row of `rooms`.
            unsafe { plan.run(&Product { c, alpha: T::ONE, accumulate: false, ..terms }) }
        });
        let sums = add_pairwise(partials, stride);
        for (row, sums) in sums.chunks_exact(n).take(m).enumerate() {
            for (col, &sum) in sums.iter().enumerate() {
                // SAFETY: the caller upholds P2, and the element is in range.
                unsafe { product.deposit(row, col, sum) }
            }
        }
    });
}

/// Sums rows of `len` items into the first, and returns it.
fn add_pairwise<T: Field>(mut rows: &mut [T], len: usize) -> &[T] {
    while rows.len() > len {
        let (kept, folded) = rows.split_at_mut((rows.len() / len).div_ceil(2) * len);
        kept.iter_mut().zip(folded).for_each(|(sum, term)| *sum = sum.plus(*term));
        rows = kept;
    }
    rows
}

/// The rows and columns of the grid of blocks of `c` that should finish first.
fn grid<T: Field>(plan: &Plan<T>, cycles: f32, threads: usize) -> (usize, usize) {
    let Size { m, n, k } = plan.product.size();
    // More blocks make up for a late or slow thread, but each packs its own operands.
    let blocks = threads * ((cycles / (threads * 4_000_000) as f32) as usize).clamp(1, 4);
    let longest = |&(down, across): &(usize, usize)| {
        let n = piece(n, plan.kernels.tile_cols(), across, 0).len();
        plan.cycles(Size { m: m.div_ceil(down), n, k })
    };
    let grids = (1..=blocks)
        .filter(|&across| blocks.is_multiple_of(across))
        .map(|across| (blocks / across, across));
    grids.min_by(|x, y| longest(x).total_cmp(&longest(y))).unwrap_or((blocks, 1))
}

/// # Safety
/// As for [`run_one`].
unsafe fn run_in_blocks<T: Field>(
    plan: &Plan<T>,
    product: &Product<T>,
    (down, across): (usize, usize),
) {
    let Size { m, n, .. } = product.size();
    // Where `c` lies by columns, threads meet between cache lines rather than within them.
    let row_unit = if product.c.row_stride == 1 && m >= 64 * down { 16 } else { 1 };
    for_each_task(down * across, &|block| {
        let rows = piece(m, row_unit, down, block % down);
        let cols = piece(n, plan.kernels.tile_cols(), across, block / down);
        if !rows.is_empty() && !cols.is_empty() {
            // SAFETY: disjoint blocks inherit P2, and they are cut between vectors.
            unsafe { plan.run(&product.block(rows, cols)) }
        }
    });
}
