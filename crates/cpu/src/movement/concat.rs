//! Joining arrays along an axis.

use std::ops::Range;

use polyad_core::{Layout, Operand, Order};
use polyad_runtime::{Result, for_each_range, grain, try_for_each_range};
use smallvec::SmallVec;

use super::copy_loops;
use crate::block::{Cursor, Extent, Out};
use crate::tile_copy::copy_tile;

/// A matrix this small stays in L1 in whatever order it is written, so it needs no plan.
const ONE_TILE_BYTES: usize = 16 << 10;

/// The result is written in strips of this size, each from all the operands. Otherwise, operands
/// whose elements alternate would each pull the whole result through the cache.
const STRIP_BYTES: usize = 128 << 10;

/// Pieces of rows with this mean size are worth a copy each.
const LONG_RUN_BYTES: usize = 256;

/// # Safety
/// `out` is new, not empty, and laid out as the shape rule says for these operands.
pub(crate) unsafe fn concat(axis: usize, operands: &[Operand], out: Out) -> Result {
    let (shape, strides) = (out.layout.shape(), out.layout.strides());
    let bytes = out.layout.size() * out.first.dtype.itemsize();
    let is_one_run = |layout: &Layout| layout.is_contiguous(Order::C);
    if bytes < grain(2)
        && is_one_run(out.layout)
        && shape[..axis].iter().all(|&len| len == 1)
        && operands.iter().all(|x| x.dtype() == out.first.dtype && is_one_run(x.layout()))
    {
        let mut to = out.first.address;
        for x in operands {
            let bytes = x.layout().size() * x.dtype().itemsize();
            // SAFETY: the result is the operands' runs, one after the other.
            unsafe { to.copy_from_nonoverlapping(x.first(), bytes) };
            to = to.wrapping_add(bytes);
        }
        return Ok(());
    }
    if let &[rows, columns] = shape
        && bytes <= ONE_TILE_BYTES
        && operands.iter().all(|x| x.dtype() == out.first.dtype)
    {
        let mut to = out.first.block(strides[0], strides[1]);
        for x in operands.iter().filter(|x| x.layout().size() > 0) {
            let (len, from) = (x.shape()[axis], x.layout().strides());
            let extent = if axis == 0 {
                Extent { rows: len, columns }
            } else {
                Extent { rows, columns: len }
            };
            // SAFETY: the tile is this operand, and its own place in the result.
            unsafe { copy_tile(to, Cursor::new(*x).block(from[0], from[1]), extent) };
            to.first = to.first.offset(len as isize * strides[axis]);
        }
        return Ok(());
    }
    let has_runs = |x: &Operand| x.dtype() == out.first.dtype && x.layout().strides()[1] == 1;
    if let (&[rows, _], [_, 1], 1) = (shape, strides, axis)
        && bytes / rows >= operands.len() * LONG_RUN_BYTES
        && operands.iter().all(has_runs)
    {
        // SAFETY: the caller's promise, and the conditions just checked.
        unsafe { join_rows(operands, out) };
        return Ok(());
    }
    let mut end = 0;
    let place = |x: &Operand| {
        let start = out.first.offset(end * strides[axis]);
        end += x.shape()[axis] as isize;
        start
    };
    let starts: SmallVec<[Cursor; 4]> = operands.iter().map(place).collect();
    let pieces: SmallVec<[_; 4]> = operands.iter().map(|x| (Cursor::new(*x), x.layout())).collect();

    let outermost = out.layout.non_unit_axes().max_by_key(|&axis| strides[axis]).unwrap_or(axis);
    let is_stacked_in_memory = outermost == axis;
    let is_c_order = out.layout.is_contiguous(Order::C);
    // Copies one operand, or just its `strip` of the outermost axis.
    let copy_piece = |piece: usize, strip: Option<Range<usize>>| {
        let (to, (from, layout)) = (starts[piece], pieces[piece]);
        let piece_bytes = layout.size() * from.dtype.itemsize();
        if is_stacked_in_memory
            && is_c_order
            && from.dtype == to.dtype
            && piece_bytes < grain(2)
            && layout.is_contiguous(Order::C)
        {
            // SAFETY: the operand and its place are both one run of `piece_bytes`.
            unsafe { to.address.copy_from_nonoverlapping(from.address, piece_bytes) };
            return Ok(());
        }
        let strip = strip.unwrap_or(0..layout.shape()[outermost]);
        let len = |a: usize| if a == outermost { strip.len() } else { layout.shape()[a] };
        let loops = (0..shape.len()).map(|a| (len(a), [strides[a], layout.strides()[a]]));
        let skip = |first: Cursor, strides: &[isize]| {
            first.offset(strip.start as isize * strides[outermost])
        };
        // SAFETY: the loops cover part of this operand and of its own place in the result.
        unsafe { copy_loops(skip(to, strides), skip(from, layout.strides()), loops) }
    };

    if bytes <= STRIP_BYTES || is_stacked_in_memory && operands.len() < 16 {
        (0..operands.len()).try_for_each(|piece| copy_piece(piece, None))
    } else if is_stacked_in_memory {
        let grain = grain(2 * bytes / operands.len());
        try_for_each_range(operands.len(), grain, &|mut pieces| {
            pieces.try_for_each(|piece| copy_piece(piece, None))
        })
    } else {
        // Each operand's part of a strip must be large enough to be worth planning a copy for.
        let strip_bytes = STRIP_BYTES.max(operands.len() << 10);
        let rows = strip_bytes.div_ceil(bytes / shape[outermost]);
        try_for_each_range(shape[outermost].div_ceil(rows), 1, &|strips| {
            for strip in strips.map(|strip| strip * rows..shape[outermost].min((strip + 1) * rows))
            {
                (0..pieces.len()).try_for_each(|piece| copy_piece(piece, Some(strip.clone())))?;
            }
            Ok(())
        })
    }
}

/// Joins matrices side by side, writing the result from its start to its end.
///
/// # Safety
/// As for [`concat`]. All have one dtype and contiguous rows.
unsafe fn join_rows(operands: &[Operand], out: Out) {
    let (shape, itemsize) = (out.layout.shape(), out.first.dtype.itemsize());
    let (first, stride) = (out.first, out.layout.strides()[0]);
    let pieces: SmallVec<[_; 4]> = operands
        .iter()
        .map(|x| (Cursor::new(*x), x.layout().strides()[0], x.shape()[1] * itemsize))
        .collect();
    for_each_range(shape[0], grain(2 * shape[1] * itemsize), &|rows| {
        for row in rows {
            let mut to = first.offset(row as isize * stride).address;
            for &(from, stride, bytes) in &pieces {
                // SAFETY: a row of the result is the operands' rows, one after the other.
                unsafe {
                    to.copy_from_nonoverlapping(from.offset(row as isize * stride).address, bytes)
                };
                to = to.wrapping_add(bytes);
            }
        }
    });
}
