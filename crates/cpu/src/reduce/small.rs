//! Reducing a source that is one tile, or searching one of booleans, without the planner.

use std::cmp::Reverse;

use polyad_core::planner::folds_along;
use polyad_core::{AxisSet, DType, Layout, Operand, Order};
use polyad_runtime::Result;

use super::driver::{ROWS, SHORT, STATES_BYTES, TILE};
use super::reducer::{Erased, Positions, WIDEST};
use crate::arithmetic::has_same_bits;
use crate::block::{Block, Cursor, Extent, Out, with_regions};

/// The most elements that are staged here. For any dtype, they fit in small scratch.
const MOST_STAGED: usize = 1024;

/// So few elements are folded a row at a time, whichever way they lie: that takes no setting up.
const FEW: usize = 32;

/// A search of booleans stops at its first find, so up to this size it is seldom worth a plan.
const LONGEST_SEARCH: usize = 1 << 20;

/// Does the reduction if it suits this module, and returns `None` if not.
///
/// # Safety
/// As for [`reduce`](super::reduce).
#[inline(always)]
pub(super) unsafe fn reduce_if_small(
    reducer: &Erased,
    axes: AxisSet,
    source: Operand,
    out: Out,
) -> Option<Result> {
    let (layout, width, first) = (source.layout(), out.layout.size(), Cursor::new(source));
    let size = layout.size();
    let is_search = reducer.item == DType::Bool && reducer.is_final.is_some();
    if size > if is_search { LONGEST_SEARCH } else { TILE }
        || width > WIDEST
        || width * reducer.state_size > STATES_BYTES
        || !has_same_bits(reducer.output, out.first.dtype)
    {
        return None;
    }
    // What is read from the source, what is folded, and whether that is along its rows.
    let (block, read, folded, is_along) = if width == 1 {
        let (block, read) = as_one_row(first, layout, reducer.is_positional)?;
        (block, read, Extent::row(size), true)
    } else {
        let (block, extent) = as_rows(first, layout, axes, width)?;
        let runs_along = block.column.unsigned_abs() <= block.row.unsigned_abs();
        let is_along = size <= FEW
            || folds_along(runs_along, width, extent.columns, SHORT)
            || reducer.rounds && extent.columns > ROWS;
        match is_along {
            true => (block, extent, extent, true),
            false => (block.transposed(), extent.transposed(), extent.transposed(), false),
        }
    };
    let stage = reducer.stage_from(source.dtype());
    let is_staged = stage.converts() || block.column != 1 || read != folded;
    if is_staged && size > MOST_STAGED || !is_along && size > TILE {
        return None;
    }
    let staged = if is_staged { size * 16 } else { 0 };
    Some(with_regions([width * reducer.state_size, staged, staged], |[states, tile, spare]| {
        let summarise = if is_along { reducer.along } else { reducer.across };
        let len = if is_along { folded.columns } else { folded.rows };
        // SAFETY: the block is the source, and staging it if need be gives R1. The results are
        // packed in the order of the tile.
        unsafe {
            if is_staged {
                stage.transfer(Block::packed(tile, reducer.item, read), block, read, spare);
            }
            let rows = if is_staged { Block::packed(tile, reducer.item, folded) } else { block };
            summarise(states, rows, folded, Positions { first: 0, step: 1 });
            (reducer.finish)(out.first.address, states, width, len, reducer.finish_as);
        }
    }))
}

/// A tile whose rows, one after the other, are all the elements: in C order if `must_keep_order`.
#[inline(always)]
fn as_one_row(first: Cursor, layout: &Layout, must_keep_order: bool) -> Option<(Block, Extent)> {
    let row = |stride| (first.block(0, stride), Extent::row(layout.size()));
    match (layout.flat_stride(), layout.shape(), layout.strides()) {
        (Some(stride), ..) => Some(row(stride)),
        _ if !must_keep_order && layout.is_contiguous(Order::F) => Some(row(1)),
        (_, &[rows, columns], &[row, column]) => {
            Some((first.block(row, column), Extent { rows, columns }))
        }
        _ => None,
    }
}

/// A tile that has a row for each of the `width` results.
#[inline(always)]
fn as_rows(first: Cursor, layout: &Layout, axes: AxisSet, width: usize) -> Option<(Block, Extent)> {
    if let (&[rows, columns], &[row, column]) = (layout.shape(), layout.strides()) {
        let (block, extent) = (first.block(row, column), Extent { rows, columns });
        match (axes.contains(0), axes.contains(1)) {
            (false, true) => return Some((block, extent)),
            (true, false) => return Some((block.transposed(), extent.transposed())),
            _ => {}
        }
    }
    let (stride, extent) =
        (layout.flat_stride()?, Extent { rows: width, columns: layout.size() / width });
    let is_reduced = || layout.non_unit_axes().map(|axis| axes.contains(axis));
    if is_reduced().is_sorted() {
        Some((first.block(stride * extent.columns as isize, stride), extent))
    } else {
        let is_leading = is_reduced().map(Reverse).is_sorted();
        is_leading.then(|| (first.block(stride, stride * width as isize), extent))
    }
}
