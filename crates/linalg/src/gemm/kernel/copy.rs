//! Copying a block between layouts.

use polyad_simd::{CACHE_LINE, Prefix, Simd, Vector, block_side, prefetch};

use super::level::at_level;
use crate::gemm::number::Number;
use crate::gemm::split::chunks;
use crate::matrix::RawMat;

/// `to = from`, whatever their strides.
///
/// # Safety
/// K1 must hold, the shapes must be equal, `from` must keep V1 and `to` must keep V2.
pub unsafe fn copy<S: Simd, T: Number>(to: &RawMat<T>, from: &RawMat<T>) {
    // SAFETY: the caller's promises, which transposing both sides keeps.
    unsafe {
        at_level!(S, |simd| {
            let flip = to.col_stride != 1;
            let [to, from] = [*to, *from].map(|side| if flip { side.transposed() } else { side });
            match (to.col_stride, from.col_stride, from.row_stride) {
                (1, 1, _) if to.cols > 1 => copy_rows(simd, to, from),
                (1, _, 1) => copy_squares(simd, to, from),
                _ => copy_items(to, from),
            }
        })
    }
}

/// # Safety
/// As for [`copy`], and the rows of both sides must be contiguous.
#[inline(always)]
unsafe fn copy_rows<S: Simd, T: Number>(simd: S, to: RawMat<T>, from: RawMat<T>) {
    let width = Vector::<S, T>::LANES;
    let (vectors, rest) = (to.cols / width, to.cols % width);
    let tail = Prefix::new(simd, rest);
    for row in 0..to.rows {
        let (mut to, mut from) = (to.at(row, 0), from.at(row, 0));
        // SAFETY: the vectors and the tail cover one row, so V1 and V2 cover them.
        unsafe {
            for _ in 0..vectors {
                Vector::load(simd, from).store(to);
                (to, from) = (to.add(width), from.add(width));
            }
            if rest > 0 {
                Vector::load_prefix(simd, tail, from).store_prefix(tail, to);
            }
        }
    }
}

/// # Safety
/// As for [`copy`], and the rows of `to` and the columns of `from` must be contiguous.
#[inline(always)]
unsafe fn copy_squares<S: Simd, T: Number>(simd: S, to: RawMat<T>, from: RawMat<T>) {
    let side = block_side::<T>();
    let (rows, cols) = (to.rows / side * side, to.cols / side * side);
    // A band reads a few columns from end to end, and fills whole lines of `to`.
    let line = side.max(CACHE_LINE / size_of::<T>());
    for band in chunks(cols, line) {
        for row in (0..rows).step_by(side) {
            if row % line == 0 && band.end < cols {
                (band.end..band.end + line).for_each(|col| prefetch(from.at(row, col)));
            }
            for col in band.clone().step_by(side) {
                let target = (to.at(row, col), to.row_stride);
                // SAFETY: the square is in range, so V1 and V2 cover it.
                unsafe { simd.transpose_block(target, (from.at(row, col), from.col_stride)) }
            }
        }
    }
    for (rows, cols) in [(0..rows, cols..to.cols), (rows..to.rows, 0..to.cols)] {
        // SAFETY: blocks inherit the caller's promises.
        unsafe { copy_items(to.block(rows.clone(), cols.clone()), from.block(rows, cols)) }
    }
}

/// # Safety
/// As for [`copy`].
#[inline(never)]
unsafe fn copy_items<T: Copy>(to: RawMat<T>, from: RawMat<T>) {
    // The inner loop follows the source, unless that would make it very short.
    let down = match (from.rows, from.cols) {
        (0, _) | (_, 0) => return,
        (..8, _) | (_, ..8) => from.rows > from.cols,
        _ => from.row_stride.unsigned_abs() < from.col_stride.unsigned_abs(),
    };
    let (to, from) = if down { (to.transposed(), from.transposed()) } else { (to, from) };
    for row in 0..to.rows {
        for col in 0..to.cols {
            // SAFETY: the element is in range, so V1 and V2 cover it.
            unsafe { to.at(row, col).write(from.at(row, col).read()) }
        }
    }
}
