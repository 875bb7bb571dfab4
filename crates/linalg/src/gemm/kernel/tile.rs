//! The micro-kernel: a tile of `c` summed in registers, one outer product at a time.

use bytemuck::Zeroable;

use super::at_level;
use super::lanes::Lanes;
use super::opaque::{opaque, opaque_offset};
use crate::gemm::Field;
use crate::gemm::cache::{LINE, prefetch};

/// A run of equal products, each small enough for its `c` to fit in registers. The kernel knows
/// their number of rows.
///
/// Invariant T1: P2 holds for each product, with `c` of `cols` contiguous columns, `a` of `depth`
/// columns and `b` of `depth` contiguous rows. Without fast masks, the rows of `b` are readable to
/// the end of a whole vector.
pub struct Tiles<T> {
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
    pub count: usize,
    /// How far `[c, a, b]` move from one tile to the next.
    pub steps: [isize; 3],
    /// Where to prefetch, in elements past what is being read. Any values are safe.
    pub a_ahead: isize,
    pub b_ahead: isize,
    /// How far the prefetch of `a` moves with each term.
    pub a_pace: isize,
}

/// The fewest terms that hide a prefetch of `c`.
const PREFETCH_DEPTH: usize = 16;

/// Computes tiles of `ROWS` rows by `VECTORS` vectors, the last of them partial if `RAGGED`.
///
/// # Safety
/// K1 and T1 must hold, and `cols` must need exactly `VECTORS` vectors, whole unless `RAGGED`.
pub unsafe fn multiply<L: Lanes, const ROWS: usize, const VECTORS: usize, const RAGGED: bool>(
    tiles: &Tiles<L::Item>,
) {
    // SAFETY: the caller upholds K1 and T1, and each tile gets `depth` terms.
    unsafe {
        Tile::<L, ROWS, VECTORS, RAGGED>::for_each(
            tiles,
            #[inline(always)]
            |tile| {
                if tiles.depth >= PREFETCH_DEPTH {
                    (0..ROWS * tile.lines_in_row()).for_each(|line| tile.prefetch_output(line));
                }
                let mut ahead = tile.a[0].wrapping_offset(tiles.a_ahead);
                for _ in 0..tiles.depth {
                    prefetch(ahead);
                    prefetch(tile.b.wrapping_offset(tiles.b_ahead));
                    ahead = ahead.wrapping_offset(tiles.a_pace);
                    tile.add_term(0);
                    tile.advance_a(tiles.a_col_stride);
                }
            },
        )
    }
}

/// The same for the common case, in so few instructions that arithmetic alone sets the pace.
///
/// The terms take turns to prefetch the rows of `a`, and `b` is left to the hardware.
///
/// # Safety
/// As for [`multiply`] with whole vectors, and the rows of `a` must be contiguous.
pub unsafe fn multiply_unrolled<L: Lanes, const ROWS: usize, const VECTORS: usize>(
    tiles: &Tiles<L::Item>,
) {
    // SAFETY: the caller upholds K1 and T1, and each tile gets `depth` terms.
    unsafe {
        Tile::<L, ROWS, VECTORS, false>::for_each(
            tiles,
            #[inline(always)]
            |tile| {
                let mut ahead = tile.a.map(|a| a.wrapping_offset(tiles.a_ahead));
                // A macro, as the compiler will not unroll a loop with so long a body.
                macro_rules! add_terms {
                    ($($turn:literal)+) => {$(
                        if $turn < ROWS {
                            prefetch(tile.row_of_a(ahead, $turn));
                        }
                        tile.add_term($turn);
                        tile.advance_a(0);
                    )+};
                }
                // Asking for all of `c` at once would take every buffer that `b` streams through.
                let (rounds, lines) = (tiles.depth / 8, ROWS * tile.lines_in_row());
                if rounds < lines && tiles.depth >= PREFETCH_DEPTH {
                    (0..lines).for_each(|line| tile.prefetch_output(line));
                }
                let end = opaque(tile.a[0].wrapping_add(tiles.depth));
                for round in 0..rounds {
                    if round < lines {
                        tile.prefetch_output(round);
                    }
                    add_terms!(0 1 2 3 4 5 6 7);
                    tile.advance_a(8);
                    ahead = ahead.map(|ahead| opaque(ahead.wrapping_add(8)));
                }
                while tile.a[0] != end {
                    tile.add_term(0);
                    tile.advance_a(1);
                }
            },
        )
    }
}

/// The rows of `a` that are reached from one pointer. Two pointers and three offsets then reach
/// eight rows, and leave x86 enough registers for the rest of the loop.
const GROUP: usize = 4;

/// A tile in progress.
struct Tile<'t, L: Lanes, const ROWS: usize, const VECTORS: usize, const RAGGED: bool> {
    lanes: L,
    tiles: &'t Tiles<L::Item>,
    sums: [[L::Sum; VECTORS]; ROWS],
    last_lanes: L::Mask,
    c: *mut L::Item,
    /// The start of each group of rows, and the bytes from there to each of its rows.
    a: [*const L::Item; 2],
    row_offsets: [isize; GROUP],
    /// The row for the next term.
    b: *const L::Item,
}

impl<'t, L: Lanes, const ROWS: usize, const VECTORS: usize, const RAGGED: bool>
    Tile<'t, L, ROWS, VECTORS, RAGGED>
{
    /// Has `add_terms` sum each of `tiles`, and writes it to `c`.
    ///
    /// # Safety
    /// K1 and T1 must hold.
    #[inline(always)]
    unsafe fn for_each(tiles: &'t Tiles<L::Item>, add_terms: impl Fn(&mut Self)) {
        // SAFETY: the caller's promises.
        unsafe {
            at_level(
                #[inline(always)]
                move |lanes: L| {
                    let last_lanes = lanes.mask(tiles.cols - (VECTORS - 1) * L::WIDTH);
                    let Tiles { mut c, mut a, mut b, .. } = *tiles;
                    let offset = |row| opaque_offset::<L::Item>(row * tiles.a_row_stride);
                    let row_offsets = [0, offset(1), offset(2), offset(3)];
                    for _ in 0..tiles.count {
                        let groups = [a, a.wrapping_offset(GROUP as isize * tiles.a_row_stride)];
                        let sums = [[L::Sum::zeroed(); VECTORS]; ROWS];
                        let mut tile =
                            Self { lanes, tiles, sums, last_lanes, c, a: groups, row_offsets, b };
                        add_terms(&mut tile);
                        tile.write_back();
                        c = opaque(c.wrapping_offset(tiles.steps[0])).cast_mut();
                        a = opaque(a.wrapping_offset(tiles.steps[1]));
                        b = opaque(b.wrapping_offset(tiles.steps[2]));
                    }
                },
            )
        }
    }

    #[inline(always)]
    fn is_partial(vector: usize) -> bool {
        RAGGED && vector == VECTORS - 1
    }

    #[inline(always)]
    fn lines_in_row(&self) -> usize {
        (VECTORS * size_of::<L::Vector>()).div_ceil(LINE)
    }

    /// Asks for one cache line of `c`, counting along the rows.
    #[inline(always)]
    fn prefetch_output(&self, line: usize) {
        let (row, line) = (line / self.lines_in_row(), line % self.lines_in_row());
        let start = self.c.wrapping_offset(row as isize * self.tiles.c_row_stride);
        prefetch(start.wrapping_byte_add(line * LINE));
    }

    #[inline(always)]
    fn row_of_a(&self, groups: [*const L::Item; 2], row: usize) -> *const L::Item {
        groups[row / GROUP].wrapping_byte_offset(self.row_offsets[row % GROUP])
    }

    /// Moves along `a`. Even a move of zero keeps the compiler from loading later terms too early.
    #[inline(always)]
    fn advance_a(&mut self, by: isize) {
        self.a = self.a.map(|a| opaque(a.wrapping_offset(by)));
    }

    /// Adds the outer product of the next row of `b` and the column `skip` elements along `a`.
    ///
    /// # Safety
    /// T1 must hold, and that row and column must be in range.
    #[inline(always)]
    unsafe fn add_term(&mut self, skip: usize) {
        let Self { lanes, tiles, a, b, .. } = *self;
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
        for row in 0..ROWS {
            let from = self.row_of_a(a, row).wrapping_add(skip);
            // SAFETY: by T1 the column has `ROWS` items.
            let factor = lanes.splat(unsafe { from.read() });
            for (index, sum) in self.sums[row].iter_mut().enumerate() {
                *sum = lanes.add_multiple(*sum, factor, b_row[index]);
            }
        }
        self.b = opaque(b.wrapping_offset(tiles.b_row_stride));
    }

    /// # Safety
    /// T1 must hold.
    #[inline(always)]
    unsafe fn write_back(self) {
        let Self { lanes, last_lanes, c, .. } = self;
        let &Tiles { c_row_stride, alpha, accumulate, .. } = self.tiles;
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
