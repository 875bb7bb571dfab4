//! Copying between any two layouts and dtypes.

use polyad_core::layout::broadcast_stride;
use polyad_core::planner::{Loop, plan, run_forwards};
use polyad_core::{Layout, Operand, Order, PerAxis};
use polyad_runtime::{Result, for_each_range, grain};

use crate::arithmetic::has_same_bits;
use crate::block::{Cursor, Out};
use crate::elementwise::{cast, map_any, map_loops};
use crate::tile_copy::{copy_run, copy_tile};
use crate::tiling::{as_one_tile, share, tile_map};

/// # Safety
/// `out` is writable and not empty. `source` broadcasts to it, and coincides with it or is apart.
pub(crate) unsafe fn copy(source: Operand, out: Out) -> Result {
    let (from, rank, size) = (Cursor::new(source), out.layout.ndim(), out.layout.size());
    if !has_same_bits(from.dtype, out.first.dtype) {
        // SAFETY: the caller's promise.
        return unsafe { map_any(&cast(from.dtype, out.first.dtype), &[source], out) };
    }
    if from.address == out.first.address {
        return Ok(());
    }
    let from_stride = match source.layout().size() {
        own if own == size => source.layout().flat_stride(),
        own => (own == 1).then_some(0),
    };
    let is_columnwise = |layout: &Layout| layout.size() == size && layout.is_contiguous(Order::F);
    let strides =
        |axis: usize| [out.layout.strides()[axis], broadcast_stride(source.layout(), axis, rank)];
    // SAFETY: each way visits each index of `out` once, and the source's element for it.
    unsafe {
        if let (Some(to_stride), Some(from_stride)) = (out.layout.flat_stride(), from_stride) {
            copy_loop(out.first, from, (size, [to_stride, from_stride]));
        } else if is_columnwise(out.layout) && is_columnwise(source.layout()) {
            copy_loop(out.first, from, (size, [1, 1]));
        } else if let Some(([to, from], extent)) =
            as_one_tile(out.layout, from.dtype.itemsize(), [out.first, from], strides)
        {
            copy_tile(to, from, extent);
        } else {
            let loops = (0..rank).map(|axis| (out.layout.shape()[axis], strides(axis)));
            copy_loops(out.first, from, loops)?;
        }
    }
    Ok(())
}

/// Copies over one loop, which needs no tiles.
///
/// # Safety
/// As for [`copy_loops`], and the arrays have the same bits.
#[inline(always)]
unsafe fn copy_loop(to: Cursor, from: Cursor, only: Loop<[isize; 2]>) {
    let mut loops = [only];
    let [to_start, from_start] = run_forwards(&mut loops);
    let ([(len, [to_stride, from_stride])], itemsize) = (loops, to.dtype.itemsize());
    let copy = |start: isize, len: usize| {
        let to = to.offset(to_start + start * to_stride);
        let from = from.offset(from_start + start * from_stride);
        // SAFETY: the caller's promise, and no other task has this part.
        unsafe { copy_run(to.address, to_stride, from.address, from_stride, len, to.dtype) }
    };
    if len * itemsize < 2 * grain(1) {
        return copy(0, len);
    }
    for_each_range(len, grain(itemsize), &|part| copy(part.start as isize, part.len()));
}

/// Copies and converts over loops, in any order, whose strides are `to`'s and then `from`'s.
///
/// # Safety
/// The loops stay inside both arrays and write no element twice. The arrays are apart, or else
/// coincide and need converting.
pub(crate) unsafe fn copy_loops(
    to: Cursor,
    from: Cursor,
    loops: impl Iterator<Item = Loop<[isize; 2]>>,
) -> Result {
    let mut loops = plan(loops, Some(0));
    if loops.iter().any(|&(len, _)| len == 0) {
        return Ok(());
    }
    if !has_same_bits(from.dtype, to.dtype) {
        let mut loops: PerAxis<_> =
            loops.iter().map(|&(len, [to, from])| (len, [to, from, 0, 0])).collect();
        // SAFETY: the caller's promise.
        return unsafe {
            map_loops(&cast(from.dtype, to.dtype), [to, from, from, from], 1, &mut loops)
        };
    }
    if let [only] = loops[..] {
        // SAFETY: the caller's promise.
        unsafe { copy_loop(to, from, only) };
        return Ok(());
    }
    let [to_start, from_start] = run_forwards(&mut loops);
    let (to, from) = (to.offset(to_start), from.offset(from_start));
    let itemsize = to.dtype.itemsize();
    let tiling = tile_map(&loops, itemsize);
    share(&tiling, itemsize, &|tiles| {
        for tile in tiling.tiles(tiles) {
            let block = |i: usize, first: Cursor| {
                first.offset(tile.offsets[i]).block(tiling.row_strides[i], tiling.column_strides[i])
            };
            // SAFETY: the tile is inside both arrays, and no other task has it.
            unsafe { copy_tile(block(0, to), block(1, from), tile.extent) };
        }
        Ok(())
    })
}
