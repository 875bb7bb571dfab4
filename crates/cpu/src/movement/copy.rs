//! Copying between any two layouts and dtypes.

use polyad_core::layout::broadcast_stride;
use polyad_core::planner::{Loop, plan};
use polyad_core::{Operand, Order, PerAxis};
use polyad_runtime::{Result, grain};

use crate::arithmetic::has_same_bits;
use crate::block::{Cursor, Out};
use crate::elementwise::{cast, map, map_loops};
use crate::tile_copy::copy_tile;
use crate::tiling::{share, tile_map};

/// # Safety
/// `out` is writable and not empty. `source` broadcasts to it, and coincides with it or is apart.
pub(crate) unsafe fn copy(source: Operand, out: Out) -> Result {
    let (from, rank) = (Cursor::new(source), out.layout.ndim());
    let bytes = out.layout.size() * from.dtype.itemsize();
    if !has_same_bits(from.dtype, out.first.dtype) {
        // SAFETY: the caller's promise.
        return unsafe { map(&cast(from.dtype, out.first.dtype), &[source], out) };
    }
    if from.address == out.first.address {
        return Ok(());
    }
    if bytes < grain(2)
        && source.layout().size() == out.layout.size()
        && source.layout().is_contiguous(Order::C)
        && out.layout.is_contiguous(Order::C)
    {
        // SAFETY: both are `bytes` long, and apart.
        unsafe { out.first.address.copy_from_nonoverlapping(from.address, bytes) };
        return Ok(());
    }
    let strides =
        |axis: usize| [out.layout.strides()[axis], broadcast_stride(source.layout(), axis, rank)];
    // SAFETY: the loops visit each index of `out` once, and the source's element for it.
    unsafe {
        copy_loops(out.first, from, (0..rank).map(|axis| (out.layout.shape()[axis], strides(axis))))
    }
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
    let loops = plan(loops, Some(0));
    if loops.iter().any(|&(len, _)| len == 0) {
        return Ok(());
    }
    if !has_same_bits(from.dtype, to.dtype) {
        let loops: PerAxis<_> =
            loops.iter().map(|&(len, [to, from])| (len, [to, from, 0, 0])).collect();
        // SAFETY: the caller's promise.
        return unsafe { map_loops(&cast(from.dtype, to.dtype), to, &[from], &loops) };
    }
    let itemsize = to.dtype.itemsize();
    let tiling = tile_map(&loops, itemsize);
    share(&tiling, 2 * itemsize, &|tiles| {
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
