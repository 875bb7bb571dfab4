//! Copying a block between layouts.

use super::at_level;
use super::lanes::Lanes;
use super::level::{Level, square_side};
use crate::gemm::cache::{LINE, prefetch};
use crate::gemm::split::chunks;
use crate::matrix::RawMat;

/// `to = from`, whatever their strides.
///
/// # Safety
/// K1 must hold, the shapes must be equal, `from` must keep V1 and `to` must keep V2.
pub unsafe fn copy<L: Lanes>(to: &RawMat<L::Item>, from: &RawMat<L::Item>) {
    // SAFETY: the caller's promises, which transposing both sides keeps.
    unsafe {
        at_level(
            #[inline(always)]
            |lanes: L| {
                let flip = to.col_stride != 1;
                let [to, from] =
                    [*to, *from].map(|side| if flip { side.transposed() } else { side });
                match (to.col_stride, from.col_stride, from.row_stride) {
                    (1, 1, _) if to.cols > 1 => copy_rows(lanes, to, from),
                    (1, _, 1) => copy_squares(L::Level::assume(), to, from),
                    _ => copy_items(to, from),
                }
            },
        )
    }
}

/// # Safety
/// As for [`copy`], and the rows of both sides must be contiguous.
#[inline(always)]
unsafe fn copy_rows<L: Lanes>(lanes: L, to: RawMat<L::Item>, from: RawMat<L::Item>) {
    let (vectors, rest) = (to.cols / L::WIDTH, to.cols % L::WIDTH);
    let mask = lanes.mask(rest);
    for row in 0..to.rows {
        let (mut to, mut from) = (to.at(row, 0), from.at(row, 0));
        // SAFETY: the vectors and the mask cover one row, so V1 and V2 cover them.
        unsafe {
            for _ in 0..vectors {
                lanes.store(to, lanes.load(from));
                (to, from) = (to.add(L::WIDTH), from.add(L::WIDTH));
            }
            if rest > 0 {
                lanes.store_masked(mask, to, lanes.load_masked(mask, from));
            }
        }
    }
}

/// # Safety
/// As for [`copy`], and the rows of `to` and the columns of `from` must be contiguous.
#[inline(always)]
unsafe fn copy_squares<S: Level, T: Copy>(level: S, to: RawMat<T>, from: RawMat<T>) {
    let side = square_side::<T>();
    let (rows, cols) = (to.rows / side * side, to.cols / side * side);
    // A band reads a few columns from end to end, and fills whole lines of `to`.
    let line = side.max(LINE / size_of::<T>());
    for band in chunks(cols, line) {
        for row in (0..rows).step_by(side) {
            if row % line == 0 && band.end < cols {
                (band.end..band.end + line).for_each(|col| prefetch(from.at(row, col)));
            }
            for col in band.clone().step_by(side) {
                let target = (to.at(row, col), to.row_stride);
                // SAFETY: the square is in range, so V1 and V2 cover it.
                unsafe { level.transpose(target, (from.at(row, col), from.col_stride)) }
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
