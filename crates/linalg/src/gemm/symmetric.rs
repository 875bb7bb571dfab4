//! A matrix times its own transpose, in half the work.

use polyad_runtime::for_each_task;

use super::kernel::Kernels;
use super::number::Number;
use super::product::{Product, Size};
use super::split::chunks;
use crate::matrix::RawMat;

/// With fewer rows, tiles cover nearly all of the matrix anyway.
const MIN_SIDE: usize = 16;

/// With fewer terms, computing an element is as quick as copying it.
const MIN_TERMS: usize = 48;

/// The side of the squares that are mirrored in one copy.
const BAND: usize = 16;

/// The work for the diagonal and above, if [`mirror`] can supply the rest and that pays.
pub fn upper_half<T: Number>(product: &Product<T>) -> Option<Product<T>> {
    let (Product { a, b, .. }, Size { m, n, k }) = (product, product.size());
    let is_own_transpose =
        (a.ptr, m, a.row_stride, a.col_stride) == (b.ptr, n, b.col_stride, b.row_stride);
    let pays = n >= MIN_SIDE && k >= MIN_TERMS;
    (is_own_transpose && pays && !product.accumulate)
        .then_some(Product { diagonal: Some(0), ..*product })
}

/// Copies what lies above the diagonal to below it.
///
/// # Safety
/// `c` must be square, keep V2 and be initialised above the diagonal.
pub unsafe fn mirror<T: Number>(kernels: &Kernels<T>, c: RawMat<T>, threads: usize) {
    // Lower bands are longer, so tasks take bands in rotation.
    let tasks = threads.min(c.rows.div_ceil(8 * BAND));
    for_each_task(tasks, &|task| {
        for rows in chunks(c.rows, BAND).skip(task).step_by(tasks) {
            let left = |matrix: RawMat<T>| matrix.block(rows.clone(), 0..rows.start);
            // SAFETY: all reads are above the diagonal, and all writes are below it in our rows.
            unsafe {
                (kernels.copy)(&left(c), &left(c.transposed()));
                for row in rows.clone() {
                    (rows.start..row).for_each(|col| c.at(row, col).write(c.at(col, row).read()));
                }
            }
        }
    });
}
