//! The costs that eager operations give the planner, and sharing tiles among threads.

use std::ops::Range;

use polyad_core::planner::{ColumnCut, Extent, Loop, MapCosts, Tiling};
use polyad_runtime::{Result, grain, try_for_each_range};

use crate::block::LONG_ROW;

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
