//! The general product, as tiles within blocks that fit the caches.
//!
//! The scheme is Goto and van de Geijn's ("Anatomy of high-performance matrix multiplication",
//! 2008): a packed block of `b` stays in the level-2 cache while strips of `a` pass over it. Here
//! the tiles take any strides, so an operand is copied only where that pays.

use polyad_runtime::with_scratch;

use super::Field;
use super::cache::{self, L1, LINE};
use super::kernel::{Kernels, Tile};
use super::plan::copy_cycles;
use super::product::{Product, Size};
use super::split::{chunks, pieces};
use crate::matrix::RawMat;

/// Rows at most this many bytes apart share pages, and spread well enough over the cache's sets.
const COMPACT_BYTES: usize = 512;

/// The rows of `a` that are packed at a time: whole tiles of any height, and whole squares.
const PACKED_ROWS: usize = 48;

/// The room for a block of `c` whose rows are not contiguous.
const STAGE_BYTES: usize = 128 << 10;

/// How the tiles get at `b`.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    /// Where it lies, as it is small or narrow.
    InPlace,
    /// Where it lies, a few long rows at a time, as too few rows of `a` would repay packing.
    Streamed,
    /// Through a copy in which each tile's share is contiguous.
    Packed,
}

/// Which operands are copied, and how large the blocks are.
#[derive(Clone, Copy)]
pub struct Tiling {
    b: Access,
    pack_a: bool,
    stage_c: bool,
    /// The most terms and columns in a block of `b`.
    depth: usize,
    cols: usize,
}

/// A block of `b` in panels as wide as a tile. Each row of a panel is contiguous.
#[derive(Clone, Copy)]
struct Panels<T> {
    first: *const T,
    row_stride: isize,
    panel_stride: usize,
}

impl Tiling {
    #[inline]
    pub fn new<T: Field>(kernels: &Kernels<T>, product: &Product<T>) -> Self {
        let (Product { a, b, c, .. }, Size { m, n, k }) = (product, product.size());
        let bytes = |stride: isize| stride.unsigned_abs().saturating_mul(size_of::<T>());
        let is_compact =
            |stride| bytes(stride) <= COMPACT_BYTES || bytes(stride).saturating_mul(k) <= L1;
        let readable = b.col_stride == 1 && (kernels.fast_masks || n & (kernels.width - 1) == 0);
        let (b, depth, cols) = if readable && is_compact(b.row_stride) && m <= 128 {
            (Access::InPlace, 128, n)
        } else if readable && m <= 16 {
            (Access::Streamed, 16, 16384 / size_of::<T>())
        } else {
            let room = cache::l2() * 8 / 16 / size_of::<T>();
            let usual = (2048 / size_of::<T>()).min(512);
            // A narrow block has room for more terms, which saves passes over `c`.
            let depth = if n * 2 * usual <= room { 2 * usual } else { usual };
            let cols = (room / depth.min(k)).min(1024);
            (Access::Packed, depth, cols)
        };
        let pack_a = !is_compact(a.col_stride);
        Self { b, pack_a, stage_c: c.col_stride != 1, depth, cols: cols.max(kernels.tile_cols()) }
    }

    pub fn copies_nothing(&self) -> bool {
        self.b != Access::Packed && !self.pack_a && !self.stage_c
    }

    /// The estimated cycles for a part of `product` of the given size.
    pub fn cycles<T: Field>(&self, kernels: &Kernels<T>, product: &Product<T>, size: Size) -> f32 {
        let [m, n, k, vectors] =
            [size.m, size.n, size.k, kernels.vectors(size.n)].map(|x| x as f32);
        // A term takes at least the latency of an addition, however small the tile.
        let mut cycles = k * (m * (vectors + 0.2) * kernels.cycles).max(4.0) + 2.0 * m * vectors;
        if self.pack_a {
            cycles += m * k * copy_cycles(product.a) * (n / self.cols as f32).max(1.0);
        }
        if self.b == Access::Packed {
            cycles += k * n * copy_cycles(product.b) + 100.0;
        }
        if self.stage_c {
            cycles += m * n * copy_cycles(product.c) + 100.0;
        }
        cycles
    }

    /// # Safety
    /// P2 must hold, and `product` must be part of the one that this tiling was made for, moved
    /// anywhere and cut only between vectors. Its `c` may be replaced by contiguous rows.
    #[inline]
    pub unsafe fn run<T: Field>(&self, kernels: &Kernels<T>, product: &Product<T>) {
        // SAFETY: the caller's promises, and `c` has contiguous rows wherever they are needed.
        unsafe {
            if product.c.col_stride != 1 {
                self.run_staged(kernels, product);
            } else if self.copies_nothing() && product.a.cols <= self.depth {
                self.sweep(kernels, product, Panels::in_place(kernels, product.b));
            } else {
                self.run_blocks(kernels, product);
            }
        }
    }

    /// Computes each block of `c` in contiguous rows, and then copies it to its place.
    ///
    /// # Safety
    /// As for [`Self::run`].
    #[inline(never)]
    unsafe fn run_staged<T: Field>(&self, kernels: &Kernels<T>, product: &Product<T>) {
        let Size { m, n, .. } = product.size();
        let room = STAGE_BYTES / size_of::<T>();
        let max_cols = (room / m.min(4 * PACKED_ROWS)).max(kernels.tile_cols()).min(n);
        let stride = kernels.vectors(max_cols) * kernels.width;
        let max_rows = (room / stride).max(PACKED_ROWS).min(m);
        with_scratch(max_rows * stride, |stage| {
            for cols in pieces(n, kernels.tile_cols(), max_cols) {
                for rows in pieces(m, PACKED_ROWS, max_rows) {
                    let block = product.block(rows, cols.clone());
                    let c = RawMat::within(stage, block.c.rows, block.c.cols, stride);
                    // SAFETY: the block inherits P2, and the stage keeps V2 and stands in for `c`.
                    unsafe {
                        if block.accumulate {
                            (kernels.copy)(&c, &block.c);
                        }
                        self.run_blocks(kernels, &Product { c, ..block });
                        (kernels.copy)(&block.c, &c);
                    }
                }
            }
        });
    }

    /// # Safety
    /// As for [`Self::run`], and the rows of `c` must be contiguous.
    #[inline(never)]
    unsafe fn run_blocks<T: Field>(&self, kernels: &Kernels<T>, product: &Product<T>) {
        let Size { m, n, k } = product.size();
        let (line, tile_cols) = (LINE / size_of::<T>(), kernels.tile_cols());
        let depth = self.depth.min(k);
        // The extra line keeps the rows of a strip out of each other's cache sets.
        let a_stride = depth.next_multiple_of(line) + line;
        let a_len = if self.pack_a { PACKED_ROWS * a_stride } else { 0 };
        let packed_cols = if self.b == Access::Packed { self.cols.min(n) } else { 0 };
        with_scratch(a_len + depth * packed_cols.next_multiple_of(tile_cols), |scratch| {
            let (a_room, b_room) = scratch.split_at_mut(a_len);
            for cols in pieces(n, tile_cols, self.cols) {
                for terms in pieces(k, line.min(self.depth), self.depth) {
                    let block = product.block(0..m, cols.clone()).terms(terms);
                    // SAFETY: blocks whose terms run in order inherit P2. The copies keep V1, as
                    // their rooms are not touched until the sweeps have returned.
                    unsafe {
                        let panels = match self.b {
                            Access::Packed => Panels::pack(kernels, b_room, block.b),
                            _ => Panels::in_place(kernels, block.b),
                        };
                        for rows in chunks(m, if self.pack_a { PACKED_ROWS } else { m }) {
                            let mut strip = block.block(rows, 0..cols.len());
                            if self.pack_a {
                                strip.a = kernels.copy_into(a_room, a_stride, strip.a);
                            }
                            self.sweep(kernels, &strip, panels);
                        }
                    }
                }
            }
        });
    }

    /// Covers `c` with tiles, one row of them after another.
    ///
    /// # Safety
    /// P2 must hold, the rows of `c` must be contiguous, and `panels` must hold `b`, in rows of
    /// whole vectors unless the kernels have fast masks.
    #[inline]
    unsafe fn sweep<T: Field>(
        &self,
        kernels: &Kernels<T>,
        product: &Product<T>,
        panels: Panels<T>,
    ) {
        let (&Product { a, c, alpha, accumulate, .. }, Size { m, n, k }) =
            (product, product.size());
        let (max_rows, tile_cols) = (kernels.tile_rows(n), kernels.tile_cols());
        let line = (LINE / size_of::<T>()) as isize;
        let next_terms = k as isize;
        let mut row = 0;
        while row < m {
            // The last two strips share their rows evenly, since a very low tile is slow.
            let rows = match m - row {
                left if left <= max_rows => left,
                left => left.div_ceil(2).min(max_rows),
            };
            for (panel, cols) in chunks(n, tile_cols).enumerate() {
                let a_ahead = if a.row_stride == 1 {
                    next_terms.wrapping_mul(a.col_stride)
                } else if cols.end == n {
                    (rows as isize).wrapping_mul(a.row_stride) + line
                } else {
                    2 * line
                };
                let b_ahead = match self.b {
                    Access::Packed => 8 * panels.row_stride,
                    Access::InPlace if row == 0 => next_terms.wrapping_mul(panels.row_stride),
                    Access::Streamed if row == 0 => (2 * tile_cols) as isize,
                    _ => 0,
                };
                let tile = Tile {
                    c: c.at(row, cols.start),
                    c_row_stride: c.row_stride,
                    a: a.at(row, 0),
                    a_row_stride: a.row_stride,
                    a_col_stride: a.col_stride,
                    b: panels.first.wrapping_add(panel * panels.panel_stride),
                    b_row_stride: panels.row_stride,
                    cols: cols.len(),
                    depth: k,
                    alpha,
                    accumulate,
                    a_ahead,
                    b_ahead,
                };
                // SAFETY: the tile is in range, so the caller's promises amount to T1.
                unsafe { kernels.multiply_tile(rows, &tile) };
            }
            row += rows;
        }
    }
}

impl<T: Field> Panels<T> {
    fn in_place(kernels: &Kernels<T>, b: RawMat<T>) -> Self {
        Self { first: b.ptr, row_stride: b.row_stride, panel_stride: kernels.tile_cols() }
    }

    /// Copies `b` into `room`, in rows of whole vectors.
    ///
    /// # Safety
    /// `b` must keep V1.
    unsafe fn pack(kernels: &Kernels<T>, room: &mut [T], b: RawMat<T>) -> Self {
        let stride = kernels.tile_cols().min(kernels.vectors(b.cols) * kernels.width);
        let panel_stride = b.rows * stride;
        // Reading a few rows from end to end suits the hardware's prefetcher.
        let band = if b.col_stride == 1 && b.cols > stride { 16 } else { b.rows };
        for rows in chunks(b.rows, band) {
            for (panel, cols) in chunks(b.cols, stride).enumerate() {
                let room = &mut room[panel * panel_stride + rows.start * stride..];
                if !kernels.fast_masks && cols.len() < stride {
                    // Tiles discard the spare lanes, but stale subnormals there would slow them.
                    room[..rows.len() * stride].fill(T::ZERO);
                }
                // SAFETY: a block inherits V1.
                unsafe { kernels.copy_into(room, stride, b.block(rows.clone(), cols)) };
            }
        }
        Self { first: room.as_ptr(), row_stride: stride as isize, panel_stride }
    }
}
