//! The micro-kernel: a tile of `c` summed in registers, one outer product at a time.

use polyad_simd::{CACHE_LINE, Prefix, Simd, Vector, prefetch};

use super::level::at_level;
use super::opaque::{opaque, opaque_offset};
use super::sum::{Factor, Sum, multiple};
use crate::gemm::number::Number;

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
    pub a_prefetch_stride: isize,
}

/// The least depth at which a prefetch of `c` has time to complete.
const PREFETCH_DEPTH: usize = 16;

/// Computes tiles of `ROWS` rows by `VECTORS` vectors, the last of them partial if `RAGGED`.
///
/// # Safety
/// K1 and T1 must hold, and `cols` must need exactly `VECTORS` vectors, whole unless `RAGGED`.
pub unsafe fn multiply<
    S: Simd,
    T: Number,
    const ROWS: usize,
    const VECTORS: usize,
    const RAGGED: bool,
>(
    tiles: &Tiles<T>,
) {
    // SAFETY: the caller upholds K1 and T1, and each tile gets `depth` terms.
    unsafe {
        Tile::<S, T, ROWS, VECTORS, RAGGED>::for_each(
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
                    ahead = ahead.wrapping_offset(tiles.a_prefetch_stride);
                    tile.add_term(0);
                    tile.advance_a(tiles.a_col_stride);
                }
            },
        )
    }
}

/// [`multiply`] for the common case, unrolled so that only arithmetic limits its speed.
///
/// Each term prefetches one row of `a`, in rotation. The hardware prefetches `b`.
///
/// # Safety
/// As for [`multiply`] with whole vectors, and the rows of `a` must be contiguous.
pub unsafe fn multiply_unrolled<S: Simd, T: Number, const ROWS: usize, const VECTORS: usize>(
    tiles: &Tiles<T>,
) {
    // SAFETY: the caller upholds K1 and T1, and each tile gets `depth` terms.
    unsafe {
        Tile::<S, T, ROWS, VECTORS, false>::for_each(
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
                // Prefetching all of `c` at once would occupy the fill buffers that `b` needs.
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
struct Tile<'t, S: Simd, T: Number, const ROWS: usize, const VECTORS: usize, const RAGGED: bool> {
    simd: S,
    tiles: &'t Tiles<T>,
    sums: [[Sum<S, T>; VECTORS]; ROWS],
    /// The lanes of the last vector in a row.
    tail: Prefix<S, T>,
    c: *mut T,
    /// The start of each group of rows, and the bytes from there to each of its rows.
    a: [*const T; 2],
    row_offsets: [isize; GROUP],
    /// The row for the next term.
    b: *const T,
}

impl<'t, S: Simd, T: Number, const ROWS: usize, const VECTORS: usize, const RAGGED: bool>
    Tile<'t, S, T, ROWS, VECTORS, RAGGED>
{
    /// For each of `tiles`, calls `add_terms` to compute its sums, and writes them to `c`.
    ///
    /// # Safety
    /// K1 and T1 must hold.
    #[inline(always)]
    unsafe fn for_each(tiles: &'t Tiles<T>, add_terms: impl Fn(&mut Self)) {
        // SAFETY: the caller's promises.
        unsafe {
            at_level!(S, |simd| {
                let tail = Prefix::new(simd, tiles.cols - (VECTORS - 1) * Vector::<S, T>::LANES);
                let Tiles { mut c, mut a, mut b, .. } = *tiles;
                let offset = |row| opaque_offset::<T>(row * tiles.a_row_stride);
                let row_offsets = [0, offset(1), offset(2), offset(3)];
                for _ in 0..tiles.count {
                    let groups = [a, a.wrapping_offset(GROUP as isize * tiles.a_row_stride)];
                    let sums = [[Sum::zero(simd); VECTORS]; ROWS];
                    let mut tile = Self { simd, tiles, sums, tail, c, a: groups, row_offsets, b };
                    add_terms(&mut tile);
                    tile.write_back();
                    c = opaque(c.wrapping_offset(tiles.steps[0])).cast_mut();
                    a = opaque(a.wrapping_offset(tiles.steps[1]));
                    b = opaque(b.wrapping_offset(tiles.steps[2]));
                }
            })
        }
    }

    #[inline(always)]
    fn is_partial(vector: usize) -> bool {
        RAGGED && vector == VECTORS - 1
    }

    #[inline(always)]
    fn lines_in_row(&self) -> usize {
        (VECTORS * size_of::<Vector<S, T>>()).div_ceil(CACHE_LINE)
    }

    /// Asks for one cache line of `c`, counting along the rows.
    #[inline(always)]
    fn prefetch_output(&self, line: usize) {
        let (row, line) = (line / self.lines_in_row(), line % self.lines_in_row());
        let start = self.c.wrapping_offset(row as isize * self.tiles.c_row_stride);
        prefetch(start.wrapping_byte_add(line * CACHE_LINE));
    }

    #[inline(always)]
    fn row_of_a(&self, groups: [*const T; 2], row: usize) -> *const T {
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
        let Self { simd, tiles, a, b, .. } = *self;
        let mut b_row = [Vector::zero(simd); VECTORS];
        for (index, vector) in b_row.iter_mut().enumerate() {
            let from = b.wrapping_add(index * Vector::<S, T>::LANES);
            // SAFETY: by T1 the row has `cols` items, or whole vectors where masks are slow.
            *vector = unsafe {
                if Self::is_partial(index) && S::FAST_MASKS {
                    Vector::load_prefix(simd, self.tail, from)
                } else {
                    Vector::load(simd, from)
                }
            };
        }
        for row in 0..ROWS {
            let from = self.row_of_a(a, row).wrapping_add(skip);
            // SAFETY: by T1 the column has `ROWS` items.
            let factor = Factor::new(simd, unsafe { from.read() });
            for (index, sum) in self.sums[row].iter_mut().enumerate() {
                sum.add_multiple(&factor, b_row[index]);
            }
        }
        self.b = opaque(b.wrapping_offset(tiles.b_row_stride));
    }

    /// # Safety
    /// T1 must hold.
    #[inline(always)]
    unsafe fn write_back(self) {
        let Self { simd, tail, c, .. } = self;
        let &Tiles { c_row_stride, alpha, accumulate, .. } = self.tiles;
        let at = |row: usize, index: usize| {
            c.wrapping_offset(row as isize * c_row_stride)
                .wrapping_add(index * Vector::<S, T>::LANES)
        };
        let mut values = [[Vector::zero(simd); VECTORS]; ROWS];
        for row in 0..ROWS {
            for index in 0..VECTORS {
                values[row][index] = self.sums[row][index].value();
            }
        }
        // Multiplying by `1 + 0i` would turn an infinity into NaN.
        if alpha != T::ONE {
            let alpha = Factor::new(simd, alpha);
            for row in 0..ROWS {
                for index in 0..VECTORS {
                    values[row][index] = multiple(&alpha, values[row][index]);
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
                            Vector::load_prefix(simd, tail, at(row, index))
                        } else {
                            Vector::load(simd, at(row, index))
                        }
                    };
                    values[row][index] = old + values[row][index];
                }
            }
        }
        for row in 0..ROWS {
            for index in 0..VECTORS {
                // SAFETY: by T1 the row has `cols` items, and they are ours.
                unsafe {
                    if Self::is_partial(index) {
                        values[row][index].store_prefix(tail, at(row, index));
                    } else {
                        values[row][index].store(at(row, index));
                    }
                }
            }
        }
    }
}
