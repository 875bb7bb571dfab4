//! How each load and store of a region reaches a tile's kernel.

use polyad_core::planner::Extent;
use polyad_core::primitive::{Formula, ReduceOp, Region};

use super::geometry::{Access, Geometry, SHORT_ROW};

/// An address that the kernel gets for each tile.
pub(super) struct Pointer {
    /// The number of the first access that uses it.
    pub access: usize,
    /// The bytes from one row to the next.
    pub row: isize,
    pub route: Route,
}

/// The offsets are those of scratch memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    /// It points into the array.
    Direct,
    /// The tile is copied in first. That is done only once if it `is_stationary`.
    Gathered { offset: usize, is_stationary: bool },
    /// The tile is copied out afterwards.
    Scattered { offset: usize },
    /// The running fold of each column, which is copied out after a strip.
    Folded { offset: usize, op: ReduceOp },
}

/// What the kernel knows of an access.
#[derive(Clone, Copy)]
pub(super) struct Stream {
    pub pointer: usize,
    /// The bytes from that to its first element.
    pub offset: isize,
    /// Whether a row has an element for each column, and not just one.
    pub varies: bool,
}

pub(super) struct Routes {
    pub pointers: Vec<Pointer>,
    /// One for each access.
    pub streams: Vec<Stream>,
    /// Whether the kernel takes a whole tile as one row.
    pub is_flat: bool,
    pub scratch: usize,
}

/// The last vector of a row overlaps the one before. Among running folds it has room of its own.
pub(super) const MOST_LANES: usize = 16;

impl Routes {
    pub(super) fn new(region: &Region, geometry: &Geometry, may_flatten: bool) -> Self {
        let (Extent { rows, columns }, accesses) = (geometry.tile, &geometry.accesses);
        let first_store = accesses.len() - region.stores.len();
        let folds = region.nodes.iter().any(|node| matches!(node.formula, Formula::Fold(..)))
            || region
                .stores
                .iter()
                .zip(&accesses[first_store..])
                .any(|(store, access)| store.fold.is_some() || access.column == 0);
        let is_flat = may_flatten && !folds && rows > 1 && geometry.whole.columns < SHORT_ROW;
        let mut own = Self { pointers: Vec::new(), streams: Vec::new(), is_flat, scratch: 0 };
        for (number, access) in accesses.iter().enumerate() {
            let (store, itemsize) = (
                number.checked_sub(first_store).map(|at| &region.stores[at]),
                access.dtype.itemsize(),
            );
            let is_single = access.column == 0 && (!is_flat || access.row == 0);
            let is_direct =
                is_single || if is_flat { geometry.is_packed(access) } else { access.column == 1 };
            let (offset, repeats_row) = (own.scratch, access.row == 0 && !is_flat);
            let (route, row, elements) = match store.map(|store| store.fold.filter(|_| !is_single))
            {
                Some(Some(op)) => (Route::Folded { offset, op }, 0, columns + MOST_LANES),
                _ if is_direct => (Route::Direct, access.row, 0),
                Some(_) => (Route::Scattered { offset }, columns as isize, rows * columns),
                None => {
                    let route =
                        Route::Gathered { offset, is_stationary: geometry.is_stationary(access) };
                    if repeats_row {
                        (route, 0, columns)
                    } else {
                        (route, columns as isize, rows * columns)
                    }
                }
            };
            own.scratch += (elements * itemsize).next_multiple_of(64);
            // The loads of a stencil differ only in where they start, and so need only one register.
            let moves_alike = |other: &Access| {
                (other.array, other.row) == (access.array, access.row)
                    && other.steps == access.steps
            };
            let shared = own.pointers.iter().position(|other| {
                [route, other.route] == [Route::Direct; 2] && moves_alike(&accesses[other.access])
            });
            let pointer = shared.unwrap_or_else(|| {
                own.pointers.push(Pointer { access: number, row: row * itemsize as isize, route });
                own.pointers.len() - 1
            });
            let offset =
                (access.start - accesses[own.pointers[pointer].access].start) * itemsize as isize;
            own.streams.push(Stream { pointer, offset, varies: !is_single });
        }
        own
    }
}
