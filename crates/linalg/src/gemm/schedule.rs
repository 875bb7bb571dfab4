//! Sharing products among threads.

use polyad_runtime::{
    Result, available_threads, grain, is_balanced, tasks_for, threads_for, try_for_each_range,
    try_for_each_task,
};

use super::batch::Batch;
use super::kernel::Kernels;
use super::number::Number;
use super::plan::{self, GemmPlan, cost};
use super::product::{Product, Size};
use super::split::piece;
use super::{split_k, symmetric, thin, tiny};

/// The least work in a block of `c`, once each thread has one.
const BLOCK_CYCLES: f32 = 16e6;

/// # Safety
/// P2 must hold for all the products at once, with `c` initialised unless `beta` is zero.
#[inline(always)]
pub unsafe fn run<T: Number>(kernels: &'static Kernels<T>, batch: &Batch<T>) -> Result {
    let (beta, count, Size { m, n, k }) = (batch.beta, batch.count(), batch.first.size());
    if m == 0 || n == 0 || count == 0 {
        return Ok(());
    }
    // SAFETY: the caller upholds P2, and after scaling `c` is initialised whatever `beta` is.
    unsafe {
        // The kernels only overwrite or add, so any other `beta` takes a pass of its own.
        if beta != T::ONE && (beta != T::ZERO || k == 0) {
            scale_outputs(batch);
        }
        let done = match count {
            _ if k == 0 || thin::run_if_suited(kernels, batch) => true,
            1 => plan::run_if_small(kernels, &batch.first),
            _ => tiny::run_if_suited(kernels, batch),
        };
        if done { Ok(()) } else { run_planned(kernels, batch) }
    }
}

/// # Safety
/// As for [`run`].
#[cold]
unsafe fn scale_outputs<T: Number>(batch: &Batch<T>) {
    for offsets in batch.offsets(0..batch.count()) {
        // SAFETY: P2 includes V2.
        unsafe { batch.first.shifted(offsets).scale_output(batch.beta) }
    }
}

/// # Safety
/// As for [`run`], and no length may be zero.
#[inline(never)]
unsafe fn run_planned<T: Number>(kernels: &'static Kernels<T>, batch: &Batch<T>) -> Result {
    let (plan, count) = (&GemmPlan::new(kernels, batch.first), batch.count());
    let cycles = plan.cycles(plan.product.size());
    let tasks_each = tasks_for(cost(cycles));
    let run_each = |indices: std::ops::Range<usize>| {
        batch.offsets(indices).try_for_each(|offsets| {
            let product = plan.shifted(offsets);
            // SAFETY: the caller upholds P2, and each product runs once.
            unsafe {
                if tasks_each == 1 { plan.run(&product) } else { run_one(plan, &product, cycles) }
            }
        })
    };
    // Splitting each product pays only if they are large, and whole ones would leave threads idle.
    if tasks_each >= 8 && !is_balanced(count, available_threads()) {
        return run_each(0..count);
    }
    try_for_each_range(count, grain(cost(cycles)), &run_each)
}

/// Computes one product of about `cycles`, on the threads that the budget gives it.
///
/// # Safety
/// P2 must hold, and `product` must be the plan's, at any offset.
#[inline(never)]
unsafe fn run_one<T: Number>(plan: &GemmPlan<T>, product: &Product<T>, cycles: f32) -> Result {
    let threads = threads_for(cost(cycles));
    let halved = symmetric::upper_half(product).filter(|_| product.diagonal.is_none());
    let part = halved.as_ref().unwrap_or(product);
    // SAFETY: the caller's promises, and a halved product writes all that `mirror` reads.
    unsafe {
        match split_k::count::<T>(part.size(), cycles, threads) {
            Some(count) => split_k::run(plan, part, count),
            None if threads == 1 => plan.run(part),
            None if part.diagonal.is_some() => {
                run_in_bands(plan, part, block_count(cycles / 2.0, threads))
            }
            None => run_in_blocks(plan, part, grid(plan, block_count(cycles, threads))),
        }?;
        if halved.is_some() {
            symmetric::mirror(plan.kernels, product.c, threads);
        }
    }
    Ok(())
}

/// More blocks make up for a late or slow thread, but each packs its own operands.
fn block_count(cycles: f32, threads: usize) -> usize {
    threads * ((cycles / BLOCK_CYCLES) as usize / threads).clamp(1, 4)
}

/// Cuts an upper triangle into bands of columns with equal areas.
///
/// # Safety
/// As for [`run_one`].
unsafe fn run_in_bands<T: Number>(
    plan: &GemmPlan<T>,
    product: &Product<T>,
    count: usize,
) -> Result {
    let (n, width) = (product.c.cols, plan.kernels.width);
    let vectors = plan.kernels.vectors(n) as f64;
    let edge = |band: usize| {
        n.min((vectors * (band as f64 / count as f64).sqrt()).round() as usize * width)
    };
    try_for_each_task(count, &|band| {
        let cols = edge(band)..edge(band + 1);
        if cols.is_empty() {
            return Ok(());
        }
        // SAFETY: disjoint blocks inherit P2, and they are cut between vectors.
        unsafe { plan.run(&product.block(0..cols.end, cols)) }
    })
}

/// How many `blocks` to put down and across `c`, so that the estimated time is least.
fn grid<T: Number>(plan: &GemmPlan<T>, blocks: usize) -> (usize, usize) {
    let Size { m, n, k } = plan.product.size();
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
unsafe fn run_in_blocks<T: Number>(
    plan: &GemmPlan<T>,
    product: &Product<T>,
    (down, across): (usize, usize),
) -> Result {
    let Size { m, n, .. } = product.size();
    // If `c` is column-major, cut it between cache lines, so that no two threads write to one line.
    let row_unit = if product.c.row_stride == 1 && m >= 64 * down { 16 } else { 1 };
    try_for_each_task(down * across, &|block| {
        let rows = piece(m, row_unit, down, block % down);
        let cols = piece(n, plan.kernels.tile_cols(), across, block / down);
        if rows.is_empty() || cols.is_empty() {
            return Ok(());
        }
        // SAFETY: disjoint blocks inherit P2, and they are cut between vectors.
        unsafe { plan.run(&product.block(rows, cols)) }
    })
}
