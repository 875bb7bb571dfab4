//! Numbering the tiles of a loop nest, and visiting a range of them.

use std::ops::Range;

use super::loops::Loop;
use crate::PerAxis;

/// The rows and columns of a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Extent {
    pub rows: usize,
    pub columns: usize,
}

impl Extent {
    /// A single row.
    #[inline]
    pub fn row(columns: usize) -> Self {
        Self { rows: 1, columns }
    }

    /// The number of elements.
    #[inline]
    pub fn size(self) -> usize {
        self.rows * self.columns
    }

    /// With the rows as columns.
    #[inline]
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows }
    }
}

/// Which loops a tile spans, and how much of them. The extent may exceed the loops' lengths.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct TileShape {
    pub row_loop: Option<usize>,
    pub column_loop: Option<usize>,
    pub extent: Extent,
}

impl TileShape {
    /// One row of so many `columns`.
    #[inline]
    pub fn along(column_loop: Option<usize>, columns: usize) -> Self {
        Self { row_loop: None, column_loop, extent: Extent::row(columns) }
    }
}

/// Nested loops over `N` arrays, cut into tiles that are numbered in C order.
#[derive(Debug)]
pub struct Tiling<const N: usize> {
    levels: PerAxis<Level<N>>,
    row_loop: Option<usize>,
    column_loop: Option<usize>,
    /// The number of tiles.
    pub count: usize,
    /// The size of a whole tile; those at the edges are smaller.
    pub extent: Extent,
    /// Each array's stride from one row of a tile to the next.
    pub row_strides: [isize; N],
    /// Each array's stride from one column of a tile to the next.
    pub column_strides: [isize; N],
}

/// A loop that is taken `step` indices at a time, which makes `count` steps.
#[derive(Clone, Copy, Debug)]
struct Level<const N: usize> {
    len: usize,
    step: usize,
    count: usize,
    strides: [isize; N],
}

/// One tile of a [`Tiling`].
#[derive(Clone, Copy, Debug)]
pub struct Tile<const N: usize> {
    /// Each array's offset at the first element.
    pub offsets: [isize; N],
    /// Its size.
    pub extent: Extent,
}

impl<const N: usize> Tiling<N> {
    /// Cuts `loops`, none of which is empty.
    pub fn new(loops: &[Loop<[isize; N]>], shape: TileShape) -> Self {
        let TileShape { row_loop, column_loop, extent } = shape;
        let mut levels: PerAxis<_> = loops
            .iter()
            .map(|&(len, strides)| Level { len, step: 1, count: len, strides })
            .collect();
        let mut widen = |at: Option<usize>, step: usize| {
            let Some(level) = at.map(|at| &mut levels[at]) else { return (1, [1; N]) };
            level.step = step.clamp(1, level.len);
            level.count = if level.step == level.len { 1 } else { level.len.div_ceil(level.step) };
            (level.step, level.strides)
        };
        let (rows, row_strides) = widen(row_loop, extent.rows);
        let (columns, column_strides) = widen(column_loop, extent.columns);
        let (count, extent) = (levels.iter().map(|l| l.count).product(), Extent { rows, columns });
        Self { levels, row_loop, column_loop, count, extent, row_strides, column_strides }
    }

    /// The number of tiles along each loop.
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        self.levels.iter().map(|level| level.count)
    }

    /// The tiles with these numbers, in order.
    #[inline]
    pub fn tiles(&self, numbers: Range<usize>) -> impl Iterator<Item = Tile<N>> {
        self.map_tiles(numbers, |index, extent| {
            let mut offsets = [0; N];
            for (at, Level { step, strides, .. }) in index.iter().zip(&self.levels) {
                offsets = std::array::from_fn(|i| offsets[i] + (at * step) as isize * strides[i]);
            }
            Tile { offsets, extent }
        })
    }

    /// Maps the tiles with these numbers through `visit`, which gets a tile's index along each loop,
    /// counted in tiles, and its size.
    #[inline]
    pub fn map_tiles<T>(
        &self,
        numbers: Range<usize>,
        mut visit: impl FnMut(&[usize], Extent) -> T,
    ) -> impl Iterator<Item = T> {
        let levels = &self.levels[..];
        let (mut index, mut rest) = (PerAxis::from_elem(0, levels.len()), numbers.start);
        for (at, level) in index.iter_mut().zip(levels).rev().take_while(|_| numbers.start > 0) {
            (*at, rest) = (rest % level.count, rest / level.count);
        }
        numbers.map(move |_| {
            let index = &mut index[..];
            let left =
                |at: usize| levels[at].step.min(levels[at].len - index[at] * levels[at].step);
            let (rows, columns) = (self.row_loop.map_or(1, left), self.column_loop.map_or(1, left));
            let result = visit(index, Extent { rows, columns });
            for (at, level) in index.iter_mut().zip(levels).rev() {
                *at += 1;
                if *at < level.count {
                    break;
                }
                *at = 0;
            }
            result
        })
    }
}
