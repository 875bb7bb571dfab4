//! Products that do too little with each element to repay a plan or a copy: dot products, and a
//! tall matrix of a few columns times a vector.

use polyad_runtime::{for_each_range, grain};
use polyad_simd::vectorized;

use super::batch::Batch;
use super::dots::RUN_BYTES;
use super::kernel::Kernels;
use super::number::Number;
use super::product::{Product, Size};
use crate::matrix::RawMat;

/// Shorter dot products are over before the vector kernel has started.
const FEWEST_VECTORISED: usize = 12;

/// The most terms that are added without splitting them in halves.
const LONGEST_RUN: usize = 256;

/// Fewer rows than this are left to the methods for small products.
const FEWEST_ROWS: usize = 32;

/// Computes `batch` if it is of a kind that this module is for. Returns whether it did.
///
/// # Safety
/// P2 must hold for all the products at once, and no length may be zero.
#[inline(always)]
pub unsafe fn run_if_suited<T: Number>(kernels: &Kernels<T>, batch: &Batch<T>) -> bool {
    let (product, Size { m, n, k }) = (&batch.first, batch.first.size());
    let is_contiguous = (product.a.col_stride, product.b.row_stride) == (1, 1);
    // SAFETY: the caller upholds P2, and each arm checks the strides that it needs.
    unsafe {
        match (m, n, batch.loops) {
            (1, 1, []) if k < FEWEST_VECTORISED => {
                product.store_sum(0, 0, short_dot(product, 0, k))
            }
            (1, 1, []) if is_contiguous && k * size_of::<T>() <= RUN_BYTES => {
                (kernels.dots)(product)
            }
            (1, 1, _) if !is_contiguous && k >= FEWEST_VECTORISED => strided_dots(kernels, batch),
            (FEWEST_ROWS.., 1, []) if (2..=4).contains(&k) => return tall_times_vector(product),
            (1, FEWEST_ROWS.., []) if (2..=4).contains(&k) => {
                return tall_times_vector(&product.transposed());
            }
            _ => return false,
        }
    }
    true
}

/// # Safety
/// As for [`run_if_suited`], and each product is of a row and a column.
#[inline(never)]
unsafe fn strided_dots<T: Number>(kernels: &Kernels<T>, batch: &Batch<T>) {
    let k = batch.first.size().k;
    // SAFETY: the caller upholds P2, and each product runs once.
    let run =
        |product: &Product<T>| unsafe { product.store_sum(0, 0, dot(kernels, product, 0, k)) };
    if batch.loops.is_empty() {
        return run(&batch.first);
    }
    for_each_range(batch.count(), grain(k * (16 + 2 * size_of::<T>())), &|indices| {
        batch.offsets(indices).for_each(|offsets| run(&batch.first.shifted(offsets)));
    });
}

/// The sum of `len` terms of a dot product from `start` on, added pairwise.
///
/// # Safety
/// P2 must hold, and those terms must exist.
unsafe fn dot<T: Number>(
    kernels: &Kernels<T>,
    product: &Product<T>,
    start: usize,
    len: usize,
) -> T {
    let is_reversed = (product.a.col_stride, product.b.row_stride) == (-1, -1);
    // SAFETY: the caller's promise. Two reversed vectors are contiguous from their last terms.
    unsafe {
        if len > if is_reversed { RUN_BYTES / size_of::<T>() } else { LONGEST_RUN } {
            let half = len / 2;
            dot(kernels, product, start, half).plus(dot(kernels, product, start + half, len - half))
        } else if is_reversed {
            let (mut sum, last) = (T::ZERO, start + len - 1);
            let row = |first: *mut T| RawMat::row_major(first, 1, len, 1);
            let (a, b) = (row(product.a.at(0, last)), row(product.b.at(last, 0)).transposed());
            (kernels.dots)(&Product::new(row(&raw mut sum).block(0..1, 0..1), a, b, T::ONE));
            sum
        } else {
            short_dot(product, start, len)
        }
    }
}

/// As [`dot`], in four running sums.
///
/// # Safety
/// As for [`dot`].
#[inline(always)]
unsafe fn short_dot<T: Number>(product: &Product<T>, start: usize, len: usize) -> T {
    let (a, b) = (product.a, product.b);
    // SAFETY: the caller's promise.
    let term = |at: usize| unsafe { a.at(0, start + at).read().times(b.at(start + at, 0).read()) };
    let mut sums = [T::ZERO; 4];
    for group in 0..len / 4 {
        for (lane, sum) in sums.iter_mut().enumerate() {
            *sum = sum.plus(term(4 * group + lane));
        }
    }
    let [p, q, r, s] = sums;
    (len / 4 * 4..len).map(term).fold(p.plus(q).plus(r.plus(s)), T::plus)
}

/// Returns whether it did the work, which it does if the result is simply to be stored.
///
/// # Safety
/// P2 must hold, `c` must be one column, and `a` must have two to four columns.
#[inline(never)]
unsafe fn tall_times_vector<T: Number>(product: &Product<T>) -> bool {
    let Product { a, c, alpha, accumulate, .. } = *product;
    // Contiguous columns are summed by the `gemv` kernel.
    if alpha != T::ONE || accumulate || c.row_stride != 1 || a.row_stride == 1 {
        return false;
    }
    for_each_range(a.rows, grain((a.cols + 1) * size_of::<T>()), &|rows| {
        let part = &product.block(rows, 0..1);
        // SAFETY: disjoint blocks inherit P2.
        unsafe {
            match a.cols {
                2 => weigh_rows::<T, 2>(part),
                3 => weigh_rows::<T, 3>(part),
                _ => weigh_rows::<T, 4>(part),
            }
        }
    });
    true
}

/// # Safety
/// P2 must hold, `c` must be one contiguous column, and `a` must have `K` columns.
unsafe fn weigh_rows<T: Number, const K: usize>(product: &Product<T>) {
    let Product { a, b, c, .. } = *product;
    // SAFETY: the caller's promise.
    unsafe {
        let weights: [T; K] = std::array::from_fn(|at| b.at(at, 0).read());
        let weigh = move |row_stride: isize, col_stride: isize| {
            for row in 0..a.rows {
                let item =
                    |at: usize| *a.ptr.offset(row as isize * row_stride + at as isize * col_stride);
                let sum = (0..K).fold(T::ZERO, |sum, at| sum.plus(item(at).times(weights[at])));
                c.ptr.add(row).write(sum);
            }
        };
        // With constant strides, the compiler turns the loop into vector shuffles.
        match (a.row_stride, a.col_stride) == (K as isize, 1) {
            true => vectorized!(move || weigh(K as isize, 1)),
            false => weigh(a.row_stride, a.col_stride),
        }
    }
}
