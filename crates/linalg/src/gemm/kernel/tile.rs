//! The micro-kernel: a tile of `c` summed in registers, one outer product at a time.

use bytemuck::Zeroable;

use super::at_level;
use super::lanes::Lanes;
use crate::gemm::Field;
use crate::gemm::cache::{LINE, prefetch};

/// A product small enough for `c` to fit in registers. The kernel knows its number of rows.
///
/// Invariant T1: P2 holds for `c` of `cols` contiguous columns, `a` of `depth` columns and `b` of
/// `depth` contiguous rows. Without fast masks, the rows of `b` are readable to a whole vector.
pub struct Tile<T> {
    pub c: *mut T,
    pub c_row_stride: isize,
    pub a: *const T,
    pub a_row_stride: isize,
    pub a_col_stride: isize,
    pub b: *const T,
    pub b_row_stride: isize,
    pub cols: usize,
    pub depth: usize,
    pub alpha: T,
    pub accumulate: bool,
    /// How many elements past those being read to prefetch. Any value is safe.
    pub a_ahead: isize,
    pub b_ahead: isize,
}

const UNROLL: usize = 4;

/// Computes a tile of `ROWS` rows by `VECTORS` vectors, the last of them partial if `RAGGED`.
///
/// # Safety
/// K1 and T1 must hold, and `tile.cols` must need exactly `VECTORS` vectors, whole unless `RAGGED`.
pub unsafe fn multiply<L: Lanes, const ROWS: usize, const VECTORS: usize, const RAGGED: bool>(
    tile: &Tile<L::Item>,
) {
    // SAFETY: the caller upholds K1, and T1 for `depth` terms.
    unsafe {
        at_level(
            #[inline(always)]
            |lanes: L| {
                let mut registers = Registers::<L, ROWS, VECTORS, RAGGED>::new(lanes, tile);
                if tile.depth >= 8 * UNROLL {
                    registers.prefetch_output();
                }
                for _ in 0..tile.depth / UNROLL {
                    // Written out, as the compiler will not unroll a loop with so long a body.
                    registers.add_term(Some(0));
                    registers.add_term(Some(1));
                    registers.add_term(Some(2));
                    registers.add_term(Some(3));
                }
                for _ in 0..tile.depth % UNROLL {
                    registers.add_term(None);
                }
                registers.write_back();
            },
        )
    }
}

/// A tile in progress. `a` and `b` point at its next term.
struct Registers<'t, L: Lanes, const ROWS: usize, const VECTORS: usize, const RAGGED: bool> {
    lanes: L,
    tile: &'t Tile<L::Item>,
    sums: [[L::Sum; VECTORS]; ROWS],
    last_lanes: L::Mask,
    a: *const L::Item,
    b: *const L::Item,
}

impl<'t, L: Lanes, const ROWS: usize, const VECTORS: usize, const RAGGED: bool>
    Registers<'t, L, ROWS, VECTORS, RAGGED>
{
    #[inline(always)]
    fn new(lanes: L, tile: &'t Tile<L::Item>) -> Self {
        let last_len = if RAGGED { tile.cols - (VECTORS - 1) * L::WIDTH } else { L::WIDTH };
        let sums = [[L::Sum::zeroed(); VECTORS]; ROWS];
        Self { lanes, tile, sums, last_lanes: lanes.mask(last_len), a: tile.a, b: tile.b }
    }

    #[inline(always)]
    fn is_partial(vector: usize) -> bool {
        RAGGED && vector == VECTORS - 1
    }

    #[inline(always)]
    fn prefetch_row(start: *const L::Item) {
        for line in 0..(VECTORS * size_of::<L::Vector>()).div_ceil(LINE) {
            prefetch(start.wrapping_byte_add(line * LINE));
        }
    }

    #[inline(always)]
    fn prefetch_output(&self) {
        for row in 0..ROWS as isize {
            Self::prefetch_row(self.tile.c.wrapping_offset(row * self.tile.c_row_stride));
        }
    }

    /// Adds one outer product. Terms take turns to prefetch the rows of `a`.
    ///
    /// # Safety
    /// T1 must hold, and fewer than `depth` terms have been added.
    #[inline(always)]
    unsafe fn add_term(&mut self, turn: Option<usize>) {
        let Self { lanes, tile, a, b, .. } = *self;
        let mut b_row = [L::Vector::zeroed(); VECTORS];
        for (index, vector) in b_row.iter_mut().enumerate() {
            let from = b.wrapping_add(index * L::WIDTH);
            // SAFETY: by T1 the row has `cols` items, or whole vectors where masks are slow.
            *vector = unsafe {
                if Self::is_partial(index) && L::FAST_MASKS {
                    lanes.load_masked(self.last_lanes, from)
                } else {
                    lanes.load(from)
                }
            };
        }
        if turn.is_some() {
            Self::prefetch_row(b.wrapping_offset(tile.b_ahead));
        }
        for row in 0..ROWS {
            let from = a.wrapping_offset(row as isize * tile.a_row_stride);
            if turn == Some(row % UNROLL) {
                prefetch(from.wrapping_offset(tile.a_ahead));
            }
            // SAFETY: by T1 the column has `ROWS` items.
            let factor = lanes.splat(unsafe { from.read() });
            for (index, sum) in self.sums[row].iter_mut().enumerate() {
                *sum = lanes.add_multiple(*sum, factor, b_row[index]);
            }
        }
        self.a = a.wrapping_offset(tile.a_col_stride);
        self.b = b.wrapping_offset(tile.b_row_stride);
    }

    /// # Safety
    /// T1 must hold.
    #[inline(always)]
    unsafe fn write_back(self) {
        let Self { lanes, last_lanes, .. } = self;
        let &Tile { c, c_row_stride, alpha, accumulate, .. } = self.tile;
        let at = |row: usize, index: usize| {
            c.wrapping_offset(row as isize * c_row_stride).wrapping_add(index * L::WIDTH)
        };
        let mut values = [[L::Vector::zeroed(); VECTORS]; ROWS];
        for row in 0..ROWS {
            for index in 0..VECTORS {
                values[row][index] = lanes.settle(self.sums[row][index]);
            }
        }
        // Multiplying by a complex one would turn an infinity into NaN.
        if alpha != L::Item::ONE {
            let alpha = lanes.splat(alpha);
            for row in 0..ROWS {
                for index in 0..VECTORS {
                    let value = &mut values[row][index];
                    *value = lanes.settle(lanes.add_multiple(L::Sum::zeroed(), alpha, *value));
                }
            }
        }
        // All loads come first: after a masked store, a load from the same lines would stall.
        if accumulate {
            for row in 0..ROWS {
                for index in 0..VECTORS {
                    // SAFETY: by T1 the row has `cols` items, initialised as we accumulate.
                    let old = unsafe {
                        if Self::is_partial(index) {
                            lanes.load_masked(last_lanes, at(row, index))
                        } else {
                            lanes.load(at(row, index))
                        }
                    };
                    values[row][index] = lanes.add(old, values[row][index]);
                }
            }
        }
        for row in 0..ROWS {
            for index in 0..VECTORS {
                // SAFETY: by T1 the row has `cols` items, and they are ours.
                unsafe {
                    if Self::is_partial(index) {
                        lanes.store_masked(last_lanes, at(row, index), values[row][index]);
                    } else {
                        lanes.store(at(row, index), values[row][index]);
                    }
                }
            }
        }
    }
}
