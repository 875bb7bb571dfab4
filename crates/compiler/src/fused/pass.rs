//! Running a region's kernel over its tiles.

use std::ops::Range;

use polyad_core::Result;
use polyad_core::planner::Extent;
use polyad_core::primitive::Region;
use polyad_cpu::parts::{Fold, copy_tile};
use polyad_runtime::{Scratch, grain, try_for_each_range};

use super::geometry::{Access, Geometry};
use super::routes::{MOST_LANES, Pointer, Route, Routes};
use super::row::{TileKernel, tile_kernel};
use crate::Mode;
use crate::unit::set_word;

pub(super) struct Pass {
    geometry: Geometry,
    routes: Routes,
    /// For whole tiles, and then for those at the edge if their rows are shorter.
    kernels: Vec<TileKernel>,
    frame_size: usize,
}

/// The first elements of the inputs and then the outputs.
struct Arrays<'a>(&'a [*mut u8]);

// SAFETY: they are only addresses, and by G1 each strip writes its own elements.
unsafe impl Sync for Arrays<'_> {}

impl Pass {
    pub(super) fn new(region: &Region, geometry: Geometry, mode: Mode) -> Self {
        let (routes, Geometry { whole, tile, .. }) =
            (Routes::new(region, &geometry, true), &geometry);
        let (rows, lengths) = match routes.is_flat {
            true => (1, [tile.size(), whole.rows % tile.rows * tile.columns]),
            false => (tile.rows, [tile.columns, whole.columns % tile.columns]),
        };
        let kernel = |columns| tile_kernel(region, &routes, Extent { rows, columns }, mode);
        let kernels =
            Vec::from_iter(lengths.into_iter().filter(|&columns| columns > 0).map(kernel));
        let frame_size = kernels
            .iter()
            .map(|kernel| kernel.compiled.frame_size())
            .max()
            .unwrap_or(0)
            .next_multiple_of(64);
        Self { geometry, routes, kernels, frame_size }
    }

    pub(super) fn listing(&self) -> String {
        let one = |kernel: &TileKernel| {
            format!("for rows of {}:\n{}", kernel.columns, kernel.compiled.text)
        };
        self.kernels.iter().map(one).collect()
    }

    /// # Safety
    /// `arrays` have the layouts that the geometry was made for, and nothing else uses the outputs.
    #[inline]
    pub(super) unsafe fn run(&self, arrays: &[*mut u8]) -> Result<()> {
        let (arrays, geometry) = (&Arrays(arrays), &self.geometry);
        let work = |strips| {
            let mut memory = Scratch::<u8>::new(self.frame_size + self.routes.scratch)?;
            let frame = memory.as_mut_ptr();
            // SAFETY: the caller's promise, and tasks get different strips.
            unsafe {
                Task { pass: self, arrays, frame, scratch: frame.add(self.frame_size) }
                    .strips(strips)
            }
        };
        if geometry.strips.count == 1 {
            return work(0..1);
        }
        try_for_each_range(
            geometry.strips.count,
            grain(self.kernels[0].cost * geometry.strip_rows * geometry.tile.columns),
            &work,
        )
    }
}

struct Task<'a> {
    pass: &'a Pass,
    arrays: &'a Arrays<'a>,
    frame: *mut u8,
    scratch: *mut u8,
}

/// The methods are unsafe as [`Pass::run`] is. They rest on G1, and on the room that the routes give.
impl Task<'_> {
    unsafe fn strips(&self, strips: Range<usize>) -> Result<()> {
        let Pass { geometry, routes, kernels, .. } = self.pass;
        for pointer in &routes.pointers {
            if let Route::Gathered { offset, is_stationary: true } = pointer.route {
                // SAFETY: the first tile is a whole one.
                unsafe { self.gather(pointer, offset, self.first(pointer, &[], 0), geometry.tile) };
            }
        }
        let run_strip = |strip: &[usize], Extent { rows, columns }| {
            let kernel = &kernels[usize::from(!routes.is_flat && columns < geometry.tile.columns)];
            // SAFETY: each tile ends where the whole does.
            unsafe {
                self.start_folds(columns);
                for row in (0..rows).step_by(geometry.tile.rows) {
                    let extent = Extent { rows: geometry.tile.rows.min(rows - row), columns };
                    let is_short = routes.is_flat && extent.rows < geometry.tile.rows;
                    self.tile(if is_short { &kernels[1] } else { kernel }, strip, row, extent)?;
                }
                self.finish_folds(kernel, strip);
            }
            Ok(())
        };
        geometry.strips.map_tiles(strips, run_strip).collect()
    }

    fn access(&self, pointer: &Pointer) -> &Access {
        &self.pass.geometry.accesses[pointer.access]
    }

    /// The first element, in its array, of the tile `row` rows into a strip.
    #[inline]
    fn first(&self, pointer: &Pointer, strip: &[usize], row: usize) -> *mut u8 {
        let access = self.access(pointer);
        let steps = strip.iter().zip(&access.steps).map(|(&at, step)| at as isize * step);
        let offset = access.start + steps.sum::<isize>() + row as isize * access.row;
        self.arrays.0[access.array].wrapping_offset(offset * access.dtype.itemsize() as isize)
    }

    /// A tile in scratch memory.
    fn staged(&self, offset: usize) -> (*mut u8, [isize; 2]) {
        (self.scratch.wrapping_add(offset), [self.pass.geometry.tile.columns as isize, 1])
    }

    unsafe fn gather(&self, pointer: &Pointer, offset: usize, first: *mut u8, extent: Extent) {
        let (access, extent) = (
            self.access(pointer),
            if pointer.row == 0 { Extent::row(extent.columns) } else { extent },
        );
        // SAFETY: see above.
        unsafe {
            copy_tile(
                access.dtype,
                self.staged(offset),
                (first, [access.row, access.column]),
                extent,
            )
        }
    }

    #[inline]
    unsafe fn tile(
        &self,
        kernel: &TileKernel,
        strip: &[usize],
        row: usize,
        extent: Extent,
    ) -> Result<()> {
        let pointers = &self.pass.routes.pointers;
        // SAFETY: see above. The frame starts with the number of rows, and then the pointers.
        unsafe {
            self.frame.cast::<u64>().write(extent.rows as u64);
            for (number, pointer) in (1..).zip(pointers) {
                let address = match pointer.route {
                    Route::Direct => self.first(pointer, strip, row),
                    Route::Gathered { offset, is_stationary: false } => {
                        self.gather(pointer, offset, self.first(pointer, strip, row), extent);
                        self.scratch.add(offset)
                    }
                    Route::Gathered { offset, .. }
                    | Route::Scattered { offset }
                    | Route::Folded { offset, .. } => self.scratch.add(offset),
                };
                set_word(self.frame, number, address);
            }
            kernel.compiled.run(self.frame, || Ok(()))?;
            for pointer in pointers {
                if let (Route::Scattered { offset }, access) = (pointer.route, self.access(pointer))
                {
                    copy_tile(
                        access.dtype,
                        (self.first(pointer, strip, row), [access.row, access.column]),
                        self.staged(offset),
                        extent,
                    );
                }
            }
        }
        Ok(())
    }

    #[inline]
    unsafe fn start_folds(&self, columns: usize) {
        for pointer in &self.pass.routes.pointers {
            if let (Route::Folded { offset, op }, &Access { dtype, .. }) =
                (pointer.route, self.access(pointer))
            {
                let identity = Fold::identity(op, dtype);
                let from = (identity.bytes().as_ptr().cast_mut(), [0; 2]);
                // SAFETY: see above.
                unsafe {
                    copy_tile(
                        dtype,
                        self.staged(offset),
                        from,
                        Extent::row(columns.next_multiple_of(MOST_LANES)),
                    )
                };
            }
        }
    }

    #[inline]
    unsafe fn finish_folds(&self, kernel: &TileKernel, strip: &[usize]) {
        for pointer in &self.pass.routes.pointers {
            let (Route::Folded { offset, .. }, access) = (pointer.route, self.access(pointer))
            else {
                continue;
            };
            let (columns, lanes, itemsize) =
                (kernel.columns, kernel.fold_lanes, access.dtype.itemsize());
            let whole = columns / lanes * lanes;
            // The last vector has its own room, after the whole ones.
            for (column, stored_at, len) in
                [(0, 0, whole), (whole, 2 * whole + lanes - columns, columns - whole)]
            {
                let to = self
                    .first(pointer, strip, 0)
                    .wrapping_offset(column as isize * access.column * itemsize as isize);
                if len > 0 {
                    // SAFETY: see above.
                    unsafe {
                        copy_tile(
                            access.dtype,
                            (to, [0, access.column]),
                            self.staged(offset + stored_at * itemsize),
                            Extent::row(len),
                        )
                    };
                }
            }
        }
    }
}
