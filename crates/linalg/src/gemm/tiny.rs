//! Batches of products so small that starting on one would take longer than its arithmetic.
//!
//! The loop over the batch goes innermost: one element or one tile is computed for many products,
//! and then the next, while they all stay in the level-1 cache.

use polyad_runtime::{for_each_range, grain};

use super::batch::Batch;
use super::cache::L1;
use super::kernel::{CHAINS, Kernels};
use super::number::Number;
use super::panels::Panels;
use super::plan::cost;
use super::product::{MAX_NAIVE_TERMS, Product, Size};
use super::split::chunks;

/// The most bytes in the three matrices of one product. Dot products may have twice as many.
const MAX_BYTES: usize = L1 / 8;

/// Up to this many multiplications, even the smallest tile is slower than scalar arithmetic.
const FEW_TERMS: usize = 24;

/// Beyond this many, it pays to copy an operand that tiles cannot read in place.
const MANY_TERMS: usize = 128;

/// With at least this many terms, dot products are quicker than scalar arithmetic.
const DOT_TERMS: usize = 8;

#[derive(Clone, Copy)]
enum Method {
    Naive,
    Dots,
    Tiles,
}

/// The method that suits `product`, if any does, and roughly the cycles that it takes.
fn choose<T: Number>(kernels: &Kernels<T>, product: &Product<T>) -> Option<(Method, usize)> {
    let (Product { a, b, c, .. }, Size { m, n, k }) = (product, product.size());
    if m.max(n).max(k) > L1 || bytes(product) > 2 * MAX_BYTES {
        return None;
    }
    // With more rows or columns, one product alone has enough independent sums.
    if m.max(n) < CHAINS && a.col_stride == 1 && b.row_stride == 1 && k >= DOT_TERMS {
        return Some((Method::Dots, m * n * (8 + kernels.vectors(k))));
    }
    if bytes(product) > MAX_BYTES {
        return None;
    }
    let terms = m * n * k;
    let is_readable = kernels.fast_masks || n.is_multiple_of(kernels.width);
    if is_readable && b.col_stride == 1 && c.col_stride == 1 && n > 1 && terms > FEW_TERMS {
        Some((Method::Tiles, 20 + m * kernels.vectors(n) * k / 2))
    } else {
        (k <= MAX_NAIVE_TERMS && terms <= MANY_TERMS).then_some((Method::Naive, 2 + terms))
    }
}

fn bytes<T: Number>(product: &Product<T>) -> usize {
    let Size { m, n, k } = product.size();
    (m * k + k * n + m * n) * size_of::<T>()
}

/// Computes `batch` if its products are tiny. Returns whether it did.
///
/// # Safety
/// P2 must hold for all the products at once, and no length may be zero.
pub unsafe fn run_if_suited<T: Number>(kernels: &Kernels<T>, batch: &Batch<T>) -> bool {
    let Some((method, cycles)) = choose(kernels, &batch.first) else { return false };
    let group_len = (L1 / 2 / bytes(&batch.first)).next_multiple_of(CHAINS);
    for_each_range(batch.count(), grain(cost(cycles as f32)), &|indices| {
        for run in batch.runs(indices) {
            for group in chunks(run.len, group_len) {
                let (first, count) = (&batch.first.shifted(run.offsets(group.start)), group.len());
                // SAFETY: the caller upholds P2, each product runs once, and `choose` has checked
                // the strides that its method needs.
                unsafe {
                    match method {
                        Method::Naive => sum_batched(first, count, run.steps),
                        Method::Dots => (kernels.batched_dots)(first, count, run.steps),
                        Method::Tiles => {
                            Panels::macro_kernel_batched(kernels, first, count, run.steps)
                        }
                    }
                }
            }
        }
    });
    true
}

/// Computes `count` products by their definition.
///
/// # Safety
/// P2 must hold for `first` and for each later product, `steps` apart.
unsafe fn sum_batched<T: Number>(first: &Product<T>, count: usize, steps: [isize; 3]) {
    let Size { m, n, .. } = first.size();
    first.with_constant_k(
        #[inline(always)]
        |k| {
            for row in 0..m {
                for col in 0..n {
                    let mut element = first.block(row..row + 1, col..col + 1);
                    for _ in 0..count {
                        // SAFETY: a block inherits P2, and `k` is its inner length.
                        unsafe { element.sum_naive(0, 0, k) };
                        element = element.shifted(steps);
                    }
                }
            }
        },
    );
}
