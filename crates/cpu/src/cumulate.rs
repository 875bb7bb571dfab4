//! Running totals, products and extremes.
//!
//! Each series is summed in order, as NumPy does. So the bits are NumPy's on any layout, and the
//! totals of positive values never fall. Speed comes from working on many series at once. In a
//! tile, each series is a column.

use polyad_core::Operand;
use polyad_core::planner::{TileShape, Tiling, plan};
use polyad_core::primitive::CumulateOp;
use polyad_runtime::{Result, Scratch};
use polyad_simd::vectorized_narrow;

use crate::arithmetic::{Arithmetic, has_same_bits, with_type};
use crate::block::{Block, Cursor, Extent, Grid, Out};
use crate::movement::copy;
use crate::tiling::share;

/// [`scan`] for one type and step.
type Scan = unsafe fn(Block, Block, Extent, bool) -> Result;

macro_rules! scan_by {
    ($T:ty, $step:expr) => {{
        // SAFETY: whoever calls a `Scan` promises what `scan` asks for.
        let scan: Scan = |to, from, extent, side_by_side| unsafe {
            scan::<$T>(to, from, extent, side_by_side, $step)
        };
        scan
    }};
}

/// # Safety
/// `out` is new, not empty, and of the source's shape, which has `axis`.
pub(crate) unsafe fn cumulate(op: CumulateOp, axis: usize, source: Operand, out: Out) -> Result {
    let scan = with_type!(addable out.first.dtype, T => match op {
        CumulateOp::Sum => scan_by!(T, Arithmetic::plus),
        CumulateOp::Prod => scan_by!(T, Arithmetic::times),
    });
    // SAFETY: the caller's promise.
    unsafe { scan_tiles(scan, axis, source, out) }
}

/// As [`cumulate`], for the greatest or else the least value so far.
///
/// # Safety
/// As for `cumulate`, and the dtype is real, and not a 16-bit float.
pub(crate) unsafe fn running_extreme(
    is_greatest: bool,
    axis: usize,
    source: Operand,
    out: Out,
) -> Result {
    let scan = with_type!(real out.first.dtype, T => match is_greatest {
        true => scan_by!(T, Arithmetic::extreme::<true, false>),
        false => scan_by!(T, Arithmetic::extreme::<false, false>),
    });
    // SAFETY: the caller's promise.
    unsafe { scan_tiles(scan, axis, source, out) }
}

/// # Safety
/// As for [`cumulate`], and `scan` is for the dtype of `out`.
unsafe fn scan_tiles(scan: Scan, axis: usize, source: Operand, out: Out) -> Result {
    let (from, from_strides) = if has_same_bits(source.dtype(), out.first.dtype) {
        (Cursor::new(source), source.layout().strides())
    } else {
        // SAFETY: the caller's promise. The scan then works in place.
        unsafe { copy(source, out) }?;
        (out.first, out.layout.strides())
    };
    let (shape, strides) = (out.layout.shape(), out.layout.strides());
    let others = (0..shape.len()).filter(|&other| other != axis);
    let along = |other: usize| (shape[other], [strides[other], from_strides[other]]);
    let columns = plan(others.map(along), Some(0));

    let itemsize = out.first.dtype.itemsize();
    let are_side_by_side = matches!(columns.last(), Some(&(16.., [1, 1])));
    let width = if are_side_by_side {
        SIDE_BY_SIDE_BYTES / itemsize
    } else {
        (4096 / shape[axis]).next_multiple_of(INTERLEAVED).max(INTERLEAVED)
    };
    let tiling = Tiling::new(&columns, TileShape::along(columns.len().checked_sub(1), width));
    share(&tiling, shape[axis].saturating_mul(4 * itemsize).min(1 << 20), &|tiles| {
        for tile in tiling.tiles(tiles) {
            let ([to_at, from_at], [to_column, from_column]) =
                (tile.offsets, tiling.column_strides);
            let to = out.first.offset(to_at).block(strides[axis], to_column);
            let from = from.offset(from_at).block(from_strides[axis], from_column);
            let extent = Extent { rows: shape[axis], ..tile.extent };
            // SAFETY: the tile is inside both arrays, and no other task has it.
            unsafe { scan(to, from, extent, are_side_by_side) }?;
        }
        Ok(())
    })
}

/// The width of a tile when neighbouring columns are contiguous.
const SIDE_BY_SIDE_BYTES: usize = 2048;
/// Otherwise, how many columns advance in turn, to hide the latency of each step.
const INTERLEAVED: usize = 4;

/// Scans down each column.
///
/// # Safety
/// Both blocks hold `T` and are valid over `extent`; they coincide or are apart. If
/// `are_side_by_side`, their rows are contiguous and no longer than `SIDE_BY_SIDE_BYTES`.
unsafe fn scan<T: Arithmetic>(
    to: Block,
    from: Block,
    extent: Extent,
    are_side_by_side: bool,
    step: impl Fn(T, T) -> T,
) -> Result {
    let (to, from) = (Grid::<T>::new(to), Grid::<T>::new(from));
    // SAFETY: every access is within `extent`, and an element is read before its place is written.
    unsafe {
        if are_side_by_side {
            let running = &mut *Scratch::<T>::new(extent.columns)?;
            running.as_mut_ptr().copy_from_nonoverlapping(from.at(0, 0), extent.columns);
            for row in 0..extent.rows {
                let items = std::slice::from_raw_parts(from.at(row, 0), extent.columns);
                if row > 0 {
                    let pairs = running.iter_mut().zip(items);
                    vectorized_narrow!(
                        || pairs.for_each(|(running, &item)| *running = step(*running, item))
                    );
                }
                to.at(row, 0).copy_from_nonoverlapping(running.as_ptr(), extent.columns);
            }
            return Ok(());
        }
        macro_rules! scan_columns {
            ($first:expr, $count:expr) => {{
                let mut running: [T; $count] = std::array::from_fn(|i| *from.at(0, $first + i));
                (0..$count).for_each(|i| *to.at(0, $first + i) = running[i]);
                for row in 1..extent.rows {
                    for (i, running) in running.iter_mut().enumerate() {
                        *running = step(*running, *from.at(row, $first + i));
                        *to.at(row, $first + i) = *running;
                    }
                }
            }};
        }
        // An integer's step has no latency to hide, and one stream is prefetched better than several.
        let at_once = if T::DTYPE.is_inexact() || from.row != 1 || extent.rows < 64 {
            INTERLEAVED
        } else {
            1
        };
        for first in (0..extent.columns).step_by(at_once) {
            match at_once.min(extent.columns - first) {
                1 => scan_columns!(first, 1),
                2 => scan_columns!(first, 2),
                3 => scan_columns!(first, 3),
                _ => scan_columns!(first, INTERLEAVED),
            }
        }
    }
    Ok(())
}
