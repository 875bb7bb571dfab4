//! Choosing the tiles of element-wise work.

use std::ops::RangeInclusive;

use super::loops::{Loop, distance, longest};
use super::tiling::{Extent, TileShape};

/// What a back end wants of its tiles. Sizes count elements.
#[derive(Clone, Debug)]
pub struct MapCosts {
    /// The size of a tile.
    pub size: usize,
    /// Short rows share a tile only if at least this many fit in it.
    pub fewest_rows: usize,
    /// If the two innermost loops cover fewer elements, the rows follow the longest loop instead.
    pub smallest_size: usize,
    /// How rows that are too long for a tile are cut.
    pub cut: ColumnCut,
    /// The rows and columns of a transposed tile. That is a tile for an array that runs along an
    /// outer loop: it is nearly square, so that every array uses whole cache lines.
    pub transposed: Extent,
    /// An array is transposed only if its stride along the innermost loop is at least this long.
    pub far_stride: usize,
    /// It must also have one of these strides along the outer loop.
    pub near_strides: RangeInclusive<isize>,
    /// Both of those loops must be at least this long.
    pub shortest_transposed: usize,
}

/// How the innermost loop is cut into the columns of tiles.
#[derive(Clone, Copy, Debug)]
pub enum ColumnCut {
    /// Into pieces of the wanted width, rounded up to a multiple of this. The last may be narrow.
    Fixed(usize),
    /// Into nearly equal pieces, each a multiple of this and up to half again as wide as wanted.
    Even(usize),
    /// Not at all.
    Never,
}

impl MapCosts {
    /// The tiles for planned `loops`. Their columns follow the innermost loop.
    #[inline]
    pub fn tile<S: AsRef<[isize]>>(&self, loops: &[Loop<S>]) -> TileShape {
        let Some((inner @ &(len, _), outer)) = loops.split_last() else {
            return TileShape::along(None, 1);
        };
        let rows_in = |size| Some(size / len).filter(|&rows| rows >= self.fewest_rows).unwrap_or(1);
        let (row_loop, rows, wanted) = if let Some(at) = self.transposing_loop(outer, inner) {
            let size = self.transposed.size();
            let rows = outer[at].0.min(self.transposed.rows.max(rows_in(size)));
            (Some(at), rows, size / rows)
        } else if outer.last().is_some_and(|&(rows, _)| rows * len < self.smallest_size) {
            (longest(outer), rows_in(self.size), self.size)
        } else {
            let row_loop = outer.len().checked_sub(1);
            (row_loop, row_loop.map_or(1, |_| rows_in(self.size)), self.size)
        };
        let columns = match self.cut {
            ColumnCut::Fixed(unit) => wanted.next_multiple_of(unit),
            ColumnCut::Even(unit) => {
                len.div_ceil(len.div_ceil(wanted + wanted / 2)).next_multiple_of(unit)
            }
            ColumnCut::Never => len,
        };
        TileShape { row_loop, column_loop: Some(outer.len()), extent: Extent { rows, columns } }
    }

    /// The outer loop along which the first transposed array runs.
    #[inline]
    fn transposing_loop<S: AsRef<[isize]>>(
        &self,
        outer: &[Loop<S>],
        (len, inner): &Loop<S>,
    ) -> Option<usize> {
        let runs_along = |(array, &far): (usize, &isize)| {
            let near = |at: usize| outer[at].1.as_ref()[array];
            let suits = |&at: &usize| {
                distance(near(at)) < distance(far)
                    && self.near_strides.contains(&near(at))
                    && outer[at].0.min(*len) >= self.shortest_transposed
            };
            (0..outer.len()).filter(suits).min_by_key(|&at| distance(near(at)))
        };
        let arrays = inner.as_ref().iter().enumerate();
        arrays.filter(|(_, far)| far.unsigned_abs() >= self.far_stride).find_map(runs_along)
    }
}
