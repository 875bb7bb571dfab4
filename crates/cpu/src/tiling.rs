//! Cutting planned loops into tiles, and sharing tiles among threads.

use std::cmp::Reverse;
use std::ops::Range;

use polyad_core::PerAxis;
use polyad_core::layout::LoopPlan;
use polyad_runtime::{OutOfMemory, grain, try_for_each_range};

use crate::block::{Extent, LONG_ROW};

/// A loop's length, and the stride of each of `N` arrays along it.
pub(crate) type Loop<const N: usize> = (usize, [isize; N]);

/// Orders loops by the first array's memory, repeats outermost, and merges what it can.
#[inline]
pub(crate) fn plan<const N: usize>(loops: impl Iterator<Item = Loop<N>>) -> LoopPlan<N> {
    let mut loops: PerAxis<_> = loops.filter(|&(len, _)| len != 1).collect();
    loops.sort_by_key(|(_, strides)| Reverse(distance(strides[0])));
    LoopPlan::from_loops(loops, [0; N])
}

/// How far a step moves through memory. A step that goes nowhere gains nothing from being taken in
/// an inner loop, so it counts as the farthest.
#[inline]
pub(crate) fn distance(stride: isize) -> usize {
    stride.unsigned_abs().wrapping_sub(1)
}

/// One loop of a tiling: `step` indices at a time.
#[derive(Clone, Copy, Debug)]
struct Axis<const N: usize> {
    len: usize,
    step: usize,
    strides: [isize; N],
}

/// Nested loops, one or two of which are taken many indices at a time.
#[derive(Debug)]
pub(crate) struct Tiling<const N: usize> {
    /// Outermost first.
    axes: PerAxis<Axis<N>>,
    row_axis: Option<usize>,
    column_axis: Option<usize>,
    count: usize,
    /// The size of a whole tile; those at the edges are smaller.
    pub(crate) extent: Extent,
    pub(crate) row_strides: [isize; N],
    pub(crate) column_strides: [isize; N],
}

/// One tile: each array's offset at its first element, and its size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tile<const N: usize> {
    pub(crate) offsets: [isize; N],
    pub(crate) extent: Extent,
}

impl<const N: usize> Tiling<N> {
    /// Tiles of at most `extent`, whose rows and columns follow the given loops.
    pub(crate) fn new(
        loops: &[Loop<N>],
        row_axis: Option<usize>,
        column_axis: Option<usize>,
        extent: Extent,
    ) -> Self {
        let mut axes: PerAxis<_> =
            loops.iter().map(|&(len, strides)| Axis { len, step: 1, strides }).collect();
        let mut widen = |axis: Option<usize>, step: usize| {
            axis.map_or((1, [1; N]), |axis| {
                axes[axis].step = step.clamp(1, axes[axis].len);
                (axes[axis].step, axes[axis].strides)
            })
        };
        let (rows, row_strides) = widen(row_axis, extent.rows);
        let (columns, column_strides) = widen(column_axis, extent.columns);
        let steps =
            |axis: &Axis<N>| if axis.step == axis.len { 1 } else { axis.len.div_ceil(axis.step) };
        let (count, extent) = (axes.iter().map(steps).product(), Extent { rows, columns });
        Self { axes, row_axis, column_axis, count, extent, row_strides, column_strides }
    }

    /// Tiles of about `size` elements for moving data into the first array from the others.
    pub(crate) fn for_map(loops: &[Loop<N>], size: usize) -> Self {
        let Some((&(columns, inner), outer)) = loops.split_last() else {
            return Self::new(loops, None, None, Extent::row(1));
        };
        let column_axis = Some(outer.len());
        // An operand that runs along another axis is read in square tiles, which use the whole of
        // each cache line that they touch, on both sides.
        let runs_along = |operand: usize| {
            let axis = (0..outer.len()).min_by_key(|&axis| distance(outer[axis].1[operand]))?;
            (distance(outer[axis].1[operand]) < distance(inner[operand]) && inner[operand] != 0)
                .then_some(axis)
        };
        if let Some(axis) = (1..N).find_map(runs_along) {
            let size = TRANSPOSED_SCALE * size;
            let rows = outer[axis].0.min(TRANSPOSED_ROWS.max(size / columns));
            let columns = (size / rows).next_multiple_of(16);
            return Self::new(loops, Some(axis), column_axis, Extent { rows, columns });
        }
        let row_axis = match outer.last() {
            Some(&(rows, _)) if rows * columns < LONG_ROW => longest(outer),
            _ => outer.len().checked_sub(1),
        };
        let rows = if columns < size { size / columns } else { 1 };
        Self::new(loops, row_axis, column_axis, Extent { rows, columns: size })
    }

    /// The number of tiles.
    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// The tiles with these numbers, in order.
    #[inline]
    pub(crate) fn tiles(&self, numbers: Range<usize>) -> impl Iterator<Item = Tile<N>> {
        let mut at = PerAxis::from_elem(0, self.axes.len());
        let mut rest = numbers.start;
        for (at, axis) in at.iter_mut().zip(&self.axes).rev() {
            if rest > 0 {
                let steps = axis.len.div_ceil(axis.step);
                (*at, rest) = (rest % steps * axis.step, rest / steps);
            }
        }
        numbers.map(move |_| {
            let tile = self.tile_at(&at);
            for (at, axis) in at.iter_mut().zip(&self.axes).rev() {
                *at += axis.step;
                if *at < axis.len {
                    break;
                }
                *at = 0;
            }
            tile
        })
    }

    #[inline]
    fn tile_at(&self, at: &[usize]) -> Tile<N> {
        let mut offsets = [0; N];
        for (&at, axis) in at.iter().zip(&self.axes) {
            offsets = std::array::from_fn(|i| offsets[i] + at as isize * axis.strides[i]);
        }
        let left = |axis: usize| self.axes[axis].step.min(self.axes[axis].len - at[axis]);
        let (rows, columns) = (self.row_axis.map_or(1, left), self.column_axis.map_or(1, left));
        Tile { offsets, extent: Extent { rows, columns } }
    }

    /// Covers the tiles' numbers with ranges, in parallel if `cost` for each element warrants it.
    #[inline]
    pub(crate) fn share(
        &self,
        cost: usize,
        work: &(dyn Fn(Range<usize>) -> Result<(), OutOfMemory> + Sync),
    ) -> Result<(), OutOfMemory> {
        if self.count == 1 {
            return work(0..1);
        }
        try_for_each_range(self.count, grain(cost * self.extent.size()), work)
    }
}

/// A transposed tile's rows, and its size as a multiple of an ordinary tile's.
const TRANSPOSED_ROWS: usize = 64;
const TRANSPOSED_SCALE: usize = 4;

/// The position of the longest loop.
pub(crate) fn longest<const N: usize>(loops: &[Loop<N>]) -> Option<usize> {
    (0..loops.len()).max_by_key(|&axis| loops[axis].0)
}
