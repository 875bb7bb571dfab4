//! Cutting a region into tiles, given where its arrays lie.

use polyad_core::layout::IndexMap;
use polyad_core::planner::{ColumnCut, Extent, Loop, MapCosts, TileShape, Tiling, merge};
use polyad_core::primitive::{Formula, Fused, Region};
use polyad_core::{DType, Layout, PerAxis};

use crate::Mode;
use crate::item::fits_register;

/// The size of a tile of the widest dtype where it passes through scratch memory, which should stay in L1.
const STAGED_BYTES: usize = 8 << 10;
/// The elements of any other tile. A sum within one is in a few plain sequences, so it is not longer.
const TILE: usize = 4096;

/// Rows shorter than this are put end to end, so that they fill the vectors.
pub(super) const SHORT_ROW: usize = 32;

/// The work is a grid of *strips*, each of which is a run of tiles, one below the other. The grid's
/// last two axes count down the rows and across the columns.
///
/// Invariant G1: each access stays inside its array at every tile, and no two strips write one element.
pub(super) struct Geometry {
    pub strips: Tiling<0>,
    /// The rows and columns of the whole.
    pub whole: Extent,
    /// Those of a tile that is not at an edge.
    pub tile: Extent,
    pub strip_rows: usize,
    /// One for each load, in order, and then for each store.
    pub accesses: Vec<Access>,
    /// The number of partial results that are written for the folded output.
    pub parts: usize,
}

/// How a load or a store moves through its array, in elements.
pub(super) struct Access {
    /// The array's number, counting the inputs and then the outputs.
    pub array: usize,
    pub dtype: DType,
    pub start: isize,
    /// The stride along each axis of the grid.
    pub steps: PerAxis<isize>,
    pub row: isize,
    pub column: isize,
}

impl Geometry {
    /// `layouts` are those of the inputs and then the outputs.
    pub(super) fn new(fused: &Fused, region: &Region, layouts: &[&Layout], mode: Mode) -> Self {
        let loads = region.nodes.iter().filter_map(|node| match &node.formula {
            Formula::Load { input, at } => {
                Some((*input, at, node.dtype, fused.inputs[*input].dtype))
            }
            _ => None,
        });
        let stores = region.stores.iter().map(|store| {
            let (array, dtype) =
                (fused.inputs.len() + store.output, region.nodes[store.node].dtype);
            (array, &store.at, dtype, fused.outputs[store.output].dtype)
        });
        let access = |(array, at, dtype, stored): (usize, &IndexMap, DType, DType)| {
            assert!(dtype == stored && at.shape() == &region.shape[..]);
            // This checks that the view is inside the array, which gives the first half of G1.
            let view = at.layout(layouts[array]);
            let start = view.offset() as isize - layouts[array].offset() as isize;
            (Access { array, dtype, start, steps: PerAxis::new(), row: 0, column: 0 }, view)
        };
        let (mut accesses, views): (Vec<_>, Vec<_>) = loads.chain(stores).map(access).unzip();
        let first_store = accesses.len() - region.stores.len();
        let folding =
            region.stores.iter().position(|store| store.fold.is_some()).map(|at| first_store + at);
        let is_folded = |(len, strides): &Loop<Vec<isize>>| {
            *len > 1 && folding.is_some_and(|at| strides[at] == 0)
        };

        // The region's axes are in their best order already, and a folded row must stay one loop.
        let along = |axis: usize| {
            (region.shape[axis], Vec::from_iter(views.iter().map(|view| view.strides()[axis])))
        };
        let (rank, unit) = (region.shape.len(), (1, vec![0; views.len()]));
        let row_axis = region.row_axis.filter(|&axis| region.shape[axis] != 1);
        let mut loops = merge((0..row_axis.unwrap_or(rank)).map(along));
        if let Some(axis) = row_axis {
            loops.extend(merge((axis + 1..rank).map(along)).into_iter().chain([along(axis)]));
        }
        let columns = loops.pop().unwrap_or(unit.clone());
        // To keep the columns, a strip sums down its rows, which must then be a folded loop.
        let folds_columns = folding.is_some() && !is_folded(&columns);
        if folds_columns {
            let rows =
                loops.iter().rposition(is_folded).map_or(unit.clone(), |at| loops.remove(at));
            loops.push(rows);
        }
        let is_direct = mode.is_machine_code()
            && columns.0 >= SHORT_ROW
            && columns.1.iter().all(|stride| matches!(stride, 0 | 1));
        loops.push(columns);
        let shape = costs(region, row_axis.is_some(), folds_columns, is_direct).tile(&loops);
        let rows = shape.row_loop.map_or(unit, |at| loops.remove(at));
        let (down, across) = (loops.len() - 1, loops.len());
        loops.insert(down, rows);

        let whole = Extent { rows: loops[down].0, columns: loops[across].0 };
        let Extent { rows, columns } = shape.extent;
        let tile = Extent { rows: rows.min(whole.rows), columns: columns.min(whole.columns) };
        // A strip is summed in order. Longer strips lose accuracy, and more strips take memory.
        let strip_rows = if folds_columns {
            whole.rows.isqrt().max(64).next_multiple_of(tile.rows)
        } else {
            tile.rows
        };
        let extent = Extent { rows: strip_rows, ..tile };
        let strip = TileShape { row_loop: Some(down), column_loop: Some(across), extent };
        let strips = Tiling::new(&Vec::from_iter(loops.iter().map(|&(len, _)| (len, []))), strip);

        let steps = [vec![1; down], vec![strip_rows, tile.columns]].concat();
        let mut parts = 1;
        for (at, access) in accesses.iter_mut().enumerate() {
            let scaled =
                |(along, &step): (&Loop<Vec<isize>>, _)| along.1[at].wrapping_mul(step as _);
            access.steps = loops.iter().zip(&steps).map(scaled).collect();
            (access.row, access.column) = (loops[down].1[at], loops[across].1[at]);
            let Some(store) = at.checked_sub(first_store).map(|store| &region.stores[store]) else {
                continue;
            };
            let repeats = |(len, strides): &Loop<Vec<isize>>| *len > 1 && strides[at] == 0;
            if store.fold.is_none() {
                assert!(
                    !loops[..loops.len() - usize::from(row_axis.is_some())].iter().any(repeats)
                );
                continue;
            }
            // Each step along a folded loop has a partial result of its own, for the rest of G1.
            let size = layouts[access.array].size() as isize;
            parts = 1;
            for (level, (along, count)) in loops.iter().zip(strips.counts()).enumerate() {
                assert_eq!(is_folded(along), repeats(along));
                if is_folded(along) {
                    let is_by_row = level == down && !folds_columns;
                    let stride = size * parts as isize;
                    access.steps[level] = stride * if is_by_row { strip_rows as isize } else { 1 };
                    access.row = if is_by_row { stride } else { access.row };
                    parts *= if is_by_row { along.0 } else { count };
                }
            }
        }
        Self { strips, whole, tile, strip_rows, accesses, parts }
    }

    /// Whether an access gives the same tile wherever it is.
    pub(super) fn is_stationary(&self, access: &Access) -> bool {
        let moves = |(count, &step): (usize, &isize)| count > 1 && step != 0;
        !self.strips.counts().zip(&access.steps).any(moves)
            && (access.row == 0 || self.whole.rows == self.tile.rows)
    }

    /// Whether an access's tiles are each one run.
    pub(super) fn is_packed(&self, access: &Access) -> bool {
        let Extent { rows, columns } = self.tile;
        access.column == 1
            && (rows == 1 || access.row == columns as isize && columns == self.whole.columns)
    }
}

fn costs(
    region: &Region,
    keeps_rows_whole: bool,
    folds_columns: bool,
    is_direct: bool,
) -> MapCosts {
    let widest = region.nodes.iter().map(|node| node.dtype.itemsize()).fold(2, usize::max);
    let is_direct =
        is_direct && !folds_columns && region.nodes.iter().all(|node| fits_register(node.dtype));
    let size = if is_direct { TILE } else { STAGED_BYTES / widest };
    MapCosts {
        size,
        fewest_rows: 1,
        smallest_size: 0,
        cut: if keeps_rows_whole { ColumnCut::Never } else { ColumnCut::Even(64) },
        transposed: Extent { rows: 16, columns: size / 16 },
        // These folds have chosen both of the tile's loops, so nothing is transposed.
        far_stride: if keeps_rows_whole || folds_columns { usize::MAX } else { 2 },
        near_strides: 1..=1,
        shortest_transposed: 0,
    }
}
