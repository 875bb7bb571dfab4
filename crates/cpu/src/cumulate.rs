//! Running totals and products.
//!
//! Each lane is summed in plain sequence, as NumPy does: the bits are NumPy's on any layout, and the
//! totals of positive values never fall. Speed comes from working on many lanes at once.

use polyad_core::planner::{TileShape, Tiling, plan};
use polyad_core::primitive::CumulateOp;
use polyad_core::{Bool, Complex, Operand, bf16, f16, with_number};
use polyad_runtime::{OutOfMemory, Scratch};
use polyad_simd::vectorized;

use crate::arithmetic::{Arithmetic, has_same_bits, unsigned};
use crate::block::{Block, Cursor, Extent, Out};
use crate::movement::copy;
use crate::tiling::share;

/// # Safety
/// `out` is new, not empty, and of the source's shape, which has `axis`.
pub(crate) unsafe fn cumulate(
    op: CumulateOp,
    axis: usize,
    source: Operand,
    out: Out,
) -> Result<(), OutOfMemory> {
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
    let lanes = plan(others.map(along), Some(0));

    let itemsize = out.first.dtype.itemsize();
    let are_side_by_side = matches!(lanes.last(), Some(&(16.., [1, 1])));
    let width = if are_side_by_side {
        SIDE_BY_SIDE_BYTES / itemsize
    } else {
        (4096 / shape[axis]).next_multiple_of(INTERLEAVED).max(INTERLEAVED)
    };
    let tiling = Tiling::new(&lanes, TileShape::along(lanes.len().checked_sub(1), width));
    let scan = with_number!(unsigned(out.first.dtype), T => match op {
        CumulateOp::Sum => scan::<T, false> as unsafe fn(_, _, _, _) -> _,
        CumulateOp::Prod => scan::<T, true>,
    }; Bool: Bool, U8: u8, U16: u16, U32: u32, U64: u64, F16: f16, BF16: bf16, F32: f32, F64: f64,
        Complex64: Complex<f32>, Complex128: Complex<f64>);
    share(&tiling, shape[axis].saturating_mul(4 * itemsize).min(1 << 20), &|tiles| {
        for tile in tiling.tiles(tiles) {
            let to =
                out.first.offset(tile.offsets[0]).block(strides[axis], tiling.column_strides[0]);
            let from =
                from.offset(tile.offsets[1]).block(from_strides[axis], tiling.column_strides[1]);
            // SAFETY: the lanes are inside both arrays, and no other task has them.
            unsafe {
                scan(
                    to,
                    from,
                    Extent { rows: shape[axis], columns: tile.extent.columns },
                    are_side_by_side,
                )
            }?;
        }
        Ok(())
    })
}

/// How much of each row to take when neighbouring lanes are contiguous.
const SIDE_BY_SIDE_BYTES: usize = 2048;
/// How many other lanes to advance in turn, to hide the latency of each step.
const INTERLEAVED: usize = 4;

/// Scans down each column.
///
/// # Safety
/// Both blocks hold `T` and are valid over `extent`; they coincide or are apart. If
/// `are_side_by_side`, their rows are contiguous and no longer than `SIDE_BY_SIDE_BYTES`.
unsafe fn scan<T: Arithmetic, const PRODUCT: bool>(
    to: Block,
    from: Block,
    extent: Extent,
    are_side_by_side: bool,
) -> Result<(), OutOfMemory> {
    let step = |running: T, item: T| if PRODUCT { running.times(item) } else { running.plus(item) };
    let at = |block: Block, row: usize, column: usize| {
        block
            .first
            .address
            .cast::<T>()
            .wrapping_offset(row as isize * block.row + column as isize * block.column)
    };
    // SAFETY: every access is within `extent`, and an element is read before its place is written.
    unsafe {
        if are_side_by_side {
            let running = &mut *Scratch::<T>::new(extent.columns)?;
            running.as_mut_ptr().copy_from_nonoverlapping(at(from, 0, 0), extent.columns);
            for row in 0..extent.rows {
                let items = std::slice::from_raw_parts(at(from, row, 0), extent.columns);
                if row > 0 {
                    vectorized(
                        #[inline(always)]
                        || {
                            running
                                .iter_mut()
                                .zip(items)
                                .for_each(|(running, &item)| *running = step(*running, item))
                        },
                    );
                }
                at(to, row, 0).copy_from_nonoverlapping(running.as_ptr(), extent.columns);
            }
            return Ok(());
        }
        macro_rules! lanes {
            ($first:expr, $count:expr) => {{
                let mut running: [T; $count] =
                    std::array::from_fn(|lane| *at(from, 0, $first + lane));
                (0..$count).for_each(|lane| *at(to, 0, $first + lane) = running[lane]);
                for row in 1..extent.rows {
                    for (lane, running) in running.iter_mut().enumerate() {
                        *running = step(*running, *at(from, row, $first + lane));
                        *at(to, row, $first + lane) = *running;
                    }
                }
            }};
        }
        for first in (0..extent.columns).step_by(INTERLEAVED) {
            match extent.columns - first {
                1 => lanes!(first, 1),
                2 => lanes!(first, 2),
                3 => lanes!(first, 3),
                _ => lanes!(first, INTERLEAVED),
            }
        }
    }
    Ok(())
}
