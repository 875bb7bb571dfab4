//! Copying small regions, whose rows are often too short to be worth a call each.

use polyad_core::layout::LoopPlan;
use polyad_core::planner::Loop;
use polyad_simd::vectorized;

use crate::block::{Cursor, Extent};
use crate::tile_copy::copy_tile;

/// Copies over loops, none of them empty, on this thread. Their strides are `to`'s and then `from`'s.
///
/// # Safety
/// The loops stay inside both arrays, which are apart, and write no element twice.
pub(super) unsafe fn copy_nest(
    to: Cursor,
    from: Cursor,
    loops: impl Iterator<Item = Loop<[isize; 2]>>,
) {
    let mut outer = LoopPlan::led_by_first(loops);
    let ((columns, column), rows) = (outer.pop_innermost(), outer.pop_innermost());
    let planes = outer.pop_innermost();
    let row_bytes = if column == [1, 1] { columns * to.dtype.itemsize() } else { 0 };
    for offsets in outer.offsets() {
        let firsts = [to.offset(offsets[0] as isize), from.offset(offsets[1] as isize)];
        // SAFETY: the caller's promise, and no chunk is longer than a row.
        unsafe {
            match row_bytes {
                8..16 => copy_rows::<8>(firsts, planes, rows, row_bytes),
                16..32 => copy_rows::<16>(firsts, planes, rows, row_bytes),
                32..512 => copy_rows::<32>(firsts, planes, rows, row_bytes),
                _ => (0..planes.0 as isize).for_each(|plane| {
                    let block = |i: usize| {
                        firsts[i].offset(plane * planes.1[i]).block(rows.1[i], column[i])
                    };
                    copy_tile(block(0), block(1), Extent { rows: rows.0, columns });
                }),
            }
        }
    }
}

/// Copies contiguous rows of so many `bytes` in chunks, the last of which overlaps the one before.
///
/// # Safety
/// As for [`copy_nest`], and a row holds at least one chunk.
unsafe fn copy_rows<const CHUNK: usize>(
    firsts: [Cursor; 2],
    (planes, plane_strides): Loop<[isize; 2]>,
    (rows, row_strides): Loop<[isize; 2]>,
    bytes: usize,
) {
    let (itemsize, last) = (firsts[0].dtype.itemsize() as isize, bytes - CHUNK);
    let start = move |i: usize, plane: usize, row: usize| {
        let elements = plane as isize * plane_strides[i] + row as isize * row_strides[i];
        firsts[i].address.wrapping_offset(elements * itemsize)
    };
    vectorized!(move || {
        for plane in 0..planes {
            for row in 0..rows {
                let (to, from) = (start(0, plane, row), start(1, plane, row));
                // SAFETY: each chunk ends within the row.
                let copy = |at| unsafe { to.add(at).copy_from_nonoverlapping(from.add(at), CHUNK) };
                copy(0);
                let mut at = 0;
                while at < last {
                    at = last.min(at + CHUNK);
                    copy(at);
                }
            }
        }
    });
}
