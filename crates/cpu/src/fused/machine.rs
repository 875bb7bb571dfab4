//! Running a region's instructions over its tiles.

use std::ops::Range;

use polyad_core::DType;
use polyad_runtime::{Result, grain, try_for_each_range};
use smallvec::SmallVec;

use super::chain;
use super::code::{Code, Instruction, Side};
use super::geometry::Geometry;
use super::register::{Location, Span};
use crate::block::{Cursor, Extent, with_regions};
use crate::tile_copy::copy_tile;

/// The first elements of the inputs and then the outputs.
struct Arrays<'a>(&'a [*mut u8]);

// SAFETY: they are only addresses, and by G1 each strip writes its own elements.
unsafe impl Sync for Arrays<'_> {}

/// # Safety
/// `arrays` have the layouts that the geometry was made for, and nothing else uses the outputs.
#[inline]
pub(super) unsafe fn run(geometry: &Geometry, code: &Code, arrays: &[*mut u8]) -> Result {
    let (arrays, strips) = (&Arrays(arrays), geometry.strips.count);
    let work = |strips| {
        with_regions([code.scratch], |[scratch]| {
            let address = |location: &Location| match location {
                &Location::Scratch(offset) => scratch.wrapping_add(offset),
                Location::Constant(constant) => constant.bytes().as_ptr().cast_mut(),
                Location::Access(_) => scratch,
            };
            let addresses = code.locations.iter().map(address).collect();
            // SAFETY: the caller's promise, and tasks get different strips.
            unsafe { Machine { geometry, code, arrays, addresses }.strips(strips) }
        })
    };
    if strips == 1 {
        return work(0..1);
    }
    let cost = code.cost * geometry.strip_rows * geometry.tile.columns;
    try_for_each_range(strips, grain(cost), &work)
}

struct Machine<'a> {
    geometry: &'a Geometry,
    code: &'a Code,
    arrays: &'a Arrays<'a>,
    /// The address of each register at the current tile.
    addresses: SmallVec<[*mut u8; 48]>,
}

/// The methods are unsafe as [`run`] is, and rest on G1 and F1.
impl Machine<'_> {
    unsafe fn strips(&mut self, strips: Range<usize>) {
        let (geometry, code) = (self.geometry, self.code);
        if !code.setup.is_empty() {
            self.move_to(&[], 0);
            // SAFETY: the first tile is a whole one.
            unsafe { self.execute(&code.setup, geometry.tile, true) };
        }
        let run_strip = |strip: &[usize], Extent { rows, columns }| {
            let mut row = 0;
            while row < rows {
                self.move_to(strip, row);
                let extent = Extent { rows: geometry.tile.rows.min(rows - row), columns };
                // SAFETY: the tile ends where the whole does.
                unsafe { self.execute(&code.each_tile, extent, row == 0) };
                row += extent.rows;
            }
            // SAFETY: as above; and what it stores does not move down the strip.
            unsafe { self.execute(&code.each_strip, Extent::row(columns), false) };
        };
        geometry.strips.map_tiles(strips, run_strip).for_each(drop);
    }

    /// Points the registers that lie in arrays at the tile `row` rows into a strip.
    #[inline]
    fn move_to(&mut self, strip: &[usize], row: usize) {
        for &(register, access) in &self.code.moving {
            let access = &self.geometry.accesses[access];
            let steps = strip.iter().zip(&access.steps).map(|(&at, step)| at as isize * step);
            let offset = access.start + steps.sum::<isize>() + row as isize * access.row;
            let first = Cursor { address: self.arrays.0[access.array], dtype: access.dtype };
            self.addresses[register] = first.offset(offset).address;
        }
    }

    #[inline]
    unsafe fn execute(&self, instructions: &[Instruction], extent: Extent, is_first: bool) {
        let (addresses, pitch) = (&self.addresses[..], self.geometry.tile.columns);
        let len = |span| match span {
            Span::One => 1,
            Span::Rows => extent.rows,
            Span::Tile => (extent.rows - 1) * pitch + extent.columns,
        };
        let first = |register: usize, dtype| Cursor { address: addresses[register], dtype };
        // A reducer knows its own dtype.
        let tile = |input| first(input, DType::U8).block(pitch as isize, 1);
        for instruction in instructions {
            // SAFETY: F1 gives each kernel what it asks for.
            unsafe {
                match *instruction {
                    Instruction::Copy { to, from, dtype, rows, columns } => {
                        let block = |at: Side| first(at.register, dtype).block(at.row, at.column);
                        let extent = Extent {
                            rows: if rows { extent.rows } else { 1 },
                            columns: if columns { extent.columns } else { 1 },
                        };
                        copy_tile(block(to), block(from), extent);
                    }
                    Instruction::Call { kernel, out, inputs, span } => {
                        let inputs = inputs.map(|input| addresses[input].cast_const());
                        kernel(addresses[out], &inputs, len(span));
                    }
                    Instruction::Chain(ref chain) => chain::run(chain, addresses, len(Span::Tile)),
                    Instruction::FoldRows { ref reducer, out, input } => {
                        reducer.fold_rows(addresses[out], tile(input), extent)
                    }
                    Instruction::FoldColumns { ref reducer, sums, spare, input } => {
                        let states = [addresses[sums], addresses[spare]];
                        reducer.fold_columns(states, tile(input), extent, is_first);
                    }
                }
            }
        }
    }
}
