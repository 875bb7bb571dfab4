//! Thin products as dot products, with vectors along the inner length.

use polyad_runtime::{Result, Scratch};

use super::cache::copy_cycles;
use super::kernel::Kernels;
use super::number::Number;
use super::product::{Product, Size};
use super::split::pieces;
use crate::matrix::RawMat;

/// The most columns of `c` that this method takes. Beyond them tiles always win.
pub const MAX_COLS: usize = 16;

/// The bytes of a row that are summed in one go. It keeps a column of `b` in the cache, and each
/// lane's sum short enough to be accurate.
pub const RUN_BYTES: usize = 16 << 10;

/// The rows of `a` that are copied at a time, if they are not contiguous.
const COPIED_ROWS: usize = 8;

/// The estimated cycles for a part of `product` of the given size.
pub fn cycles<T: Number>(kernels: &Kernels<T>, product: &Product<T>, size: Size) -> f32 {
    let [m, n, k, vectors] = [size.m, size.n, size.k, kernels.vectors(size.k)].map(|x| x as f32);
    let copies = |x: RawMat<T>| if x.col_stride == 1 { 0.0 } else { k * copy_cycles(x) };
    let each = kernels.cycles * (1.5 * vectors + 12.0);
    m * n * each + m * copies(product.a) + n * copies(product.b.transposed())
}

/// # Safety
/// P2 must hold.
pub unsafe fn run<T: Number>(kernels: &Kernels<T>, product: &Product<T>) -> Result {
    let Size { m, n, k } = product.size();
    let run = RUN_BYTES / size_of::<T>();
    let parts = pieces(k, kernels.width, run).map(|terms| product.terms(terms));
    let (copy_a, copy_b) = (product.a.col_stride != 1, product.b.row_stride != 1);
    if !copy_a && !copy_b {
        // SAFETY: parts that run in order inherit P2, and the operands are contiguous.
        parts.for_each(|part| unsafe { (kernels.dots)(&part) });
        return Ok(());
    }
    let stride = kernels.vectors(k.min(run)) * kernels.width;
    let mut scratch = Scratch::new((n + COPIED_ROWS) * stride)?;
    let (b_buffer, a_buffer) = scratch.split_at_mut(n * stride);
    for mut part in parts {
        // SAFETY: parts that run in order inherit P2. The copies are contiguous, and they keep V1
        // because their buffers are not touched until the kernel has returned.
        unsafe {
            if copy_b {
                part.b = kernels.copy_into(b_buffer, stride, part.b.transposed()).transposed();
            }
            for rows in pieces(m, 1, if copy_a { COPIED_ROWS } else { m }) {
                let mut block = part.block(rows, 0..n);
                if copy_a {
                    block.a = kernels.copy_into(a_buffer, stride, block.a);
                }
                (kernels.dots)(&block);
            }
        }
    }
    Ok(())
}
