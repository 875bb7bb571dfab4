//! The costs that eager operations give the planner, and sharing tiles among threads.

use std::array;
use std::ops::Range;

use polyad_core::Layout;
use polyad_core::planner::{ColumnCut, Extent, Loop, MapCosts, Tiling, run_forwards};
use polyad_runtime::{Result, grain, try_for_each_range};

use crate::block::{Block, Cursor, LONG_ROW};

/// The bytes of one operand's tile, such that all the operands' tiles fit in L1 together.
const TILE_BYTES: usize = 8 << 10;

/// Tiles for element-wise work on items of at most `itemsize` bytes.
pub(crate) fn tile_map<const N: usize>(loops: &[Loop<[isize; N]>], itemsize: usize) -> Tiling<N> {
    let size = TILE_BYTES >> itemsize.ilog2();
    let costs = MapCosts {
        size,
        fewest_rows: 1,
        smallest_size: LONG_ROW,
        cut: ColumnCut::Fixed(16),
        transposed: Extent { rows: 64, columns: size / 16 },
        far_stride: 2,
        near_strides: isize::MIN..=isize::MAX,
        shortest_transposed: 0,
    };
    Tiling::new(loops, costs.tile(loops))
}

/// `N` arrays as one tile each, if the first has this `layout` of at most two axes, and is small
/// enough. `strides` gives every array's stride along an axis. This skips the planner.
#[inline(always)]
pub(crate) fn as_one_tile<const N: usize>(
    layout: &Layout,
    itemsize: usize,
    firsts: [Cursor; N],
    strides: impl Fn(usize) -> [isize; N],
) -> Option<([Block; N], Extent)> {
    let (one, along) = ((1, [0; N]), |axis: usize| (layout.shape()[axis], strides(axis)));
    let mut loops = match layout.ndim() {
        _ if layout.size().saturating_mul(itemsize) > TILE_BYTES => return None,
        0 => [one, (1, [1; N])],
        1 => [one, along(0)],
        2 => [along(0), along(1)],
        _ => return None,
    };
    let [(rows, outer), (columns, inner)] = &loops;
    if *columns == 1 || *rows > 1 && outer[0].unsigned_abs() < inner[0].unsigned_abs() {
        loops.swap(0, 1);
    }
    let starts = run_forwards(&mut loops);
    let [(rows, outer), (columns, inner)] = loops;
    let blocks = array::from_fn(|i| firsts[i].offset(starts[i]).block(outer[i], inner[i]));
    Some((blocks, Extent { rows, columns }))
}

/// Covers the tiles' numbers with ranges, in parallel if `cost` for each element warrants it.
#[inline]
pub(crate) fn share<const N: usize>(
    tiling: &Tiling<N>,
    cost: usize,
    work: &(dyn Fn(Range<usize>) -> Result + Sync),
) -> Result {
    if tiling.count == 1 {
        return work(0..1);
    }
    try_for_each_range(tiling.count, grain(cost * tiling.extent.size()), work)
}
