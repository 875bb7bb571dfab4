//! The general product, as tiles within blocks that fit the caches.
//!
//! The scheme is Goto and van de Geijn's ("Anatomy of high-performance matrix multiplication",
//! 2008): a packed block of `b` stays in the level-2 cache while strips of `a` pass over it. Here
//! the tiles take any strides, so an operand is copied only where that pays.

use polyad_runtime::{Result, Scratch};
use polyad_simd::CACHE_LINE;

use super::cache::{self, L1, copy_cycles};
use super::kernel::Kernels;
use super::number::Number;
use super::panels::Panels;
use super::product::{Product, Size};
use super::split::{chunks, pieces};
use crate::matrix::RawMat;

/// Rows at most this many bytes apart share pages, and spread well enough over the cache's sets.
const COMPACT_BYTES: usize = 512;

/// With at most `IN_PLACE_ROWS` rows in `a`, a compact `b` is read in place, in blocks this deep.
const IN_PLACE_ROWS: usize = 128;
const IN_PLACE_DEPTH: usize = 128;

/// With at most `STREAMED_ROWS` rows in `a`, a wide `b` is streamed, in blocks this deep.
const STREAMED_ROWS: usize = 16;
const STREAMED_DEPTH: usize = 16;

/// The rows of `a` that are packed at a time: whole tiles of any height, and whole squares.
const PACKED_ROWS: usize = 48;

/// With at least this many panels and terms, even a compact `a` is worth packing, since the
/// quickest tiles need contiguous rows.
const REUSED_PANELS: usize = 8;
const REUSED_DEPTH: usize = 32;

/// The size of the buffer for a block of `c` whose rows are not contiguous.
const STAGE_BYTES: usize = 128 << 10;

/// How the tiles get at `b`.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    /// Directly, because it is small or narrow.
    InPlace,
    /// Directly, a few long rows at a time, because `a` has too few rows to make packing pay.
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

impl Tiling {
    pub fn new<T: Number>(kernels: &Kernels<T>, product: &Product<T>) -> Self {
        let (Product { a, b, c, .. }, Size { m, n, k }) = (product, product.size());
        let is_compact = |stride: isize| {
            let bytes = stride.unsigned_abs() * size_of::<T>();
            bytes <= COMPACT_BYTES || bytes.saturating_mul(k) <= L1
        };
        let is_reused = n >= REUSED_PANELS * kernels.tile_cols() && k >= REUSED_DEPTH;
        let pack_a = !is_compact(a.col_stride) || a.col_stride != 1 && is_reused;
        let readable = b.col_stride == 1 && (kernels.fast_masks || n.is_multiple_of(kernels.width));
        let (b, depth, cols) = if readable && is_compact(b.row_stride) && m <= IN_PLACE_ROWS {
            (Access::InPlace, IN_PLACE_DEPTH, n)
        } else if readable && m <= STREAMED_ROWS {
            // The block of `c` is updated again and again, so it must stay in the cache.
            (Access::Streamed, STREAMED_DEPTH, cache::l2() / 4 / size_of::<T>() / m.max(4))
        } else {
            let (depth, cols) = packed_block::<T>(n, k, pack_a);
            (Access::Packed, depth, cols)
        };
        Self { b, pack_a, stage_c: c.col_stride != 1, depth, cols: cols.max(kernels.tile_cols()) }
    }

    fn copies_nothing(&self) -> bool {
        self.b != Access::Packed && !self.pack_a && !self.stage_c
    }

    /// The estimated cycles for a part of `product` of the given size.
    pub fn cycles<T: Number>(&self, kernels: &Kernels<T>, product: &Product<T>, size: Size) -> f32 {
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
    /// P2 must hold, and `product` must be part of the one that this tiling was made for, at any
    /// offset and cut only at whole vectors. Its `c` may be replaced by contiguous rows.
    #[inline(always)]
    pub unsafe fn run<T: Number>(&self, kernels: &Kernels<T>, product: &Product<T>) -> Result {
        // SAFETY: the caller's promises, and `c` has contiguous rows wherever they are needed.
        unsafe {
            if product.c.col_stride != 1 {
                self.run_staged(kernels, product)
            } else if self.copies_nothing() && product.a.cols <= self.depth {
                Panels::in_place(kernels, product.b, 0).macro_kernel(kernels, product);
                Ok(())
            } else {
                self.run_blocks(kernels, product)
            }
        }
    }

    /// Computes each block of `c` in contiguous rows, and then copies it to its place.
    ///
    /// # Safety
    /// As for [`Self::run`].
    #[inline(never)]
    unsafe fn run_staged<T: Number>(&self, kernels: &Kernels<T>, product: &Product<T>) -> Result {
        let Size { m, n, .. } = product.size();
        let capacity = STAGE_BYTES / size_of::<T>();
        let max_cols = (capacity / m.min(4 * PACKED_ROWS)).max(kernels.tile_cols()).min(n);
        let stride = kernels.vectors(max_cols) * kernels.width;
        let max_rows = (capacity / stride).max(PACKED_ROWS).min(m);
        let mut stage = Scratch::new(max_rows * stride)?;
        for cols in pieces(n, kernels.tile_cols(), max_cols) {
            for rows in pieces(m, PACKED_ROWS, max_rows) {
                let block = product.block(rows, cols.clone());
                let c = RawMat::within(&mut stage, block.c.rows, block.c.cols, stride);
                // SAFETY: the block inherits P2, and the stage keeps V2 and stands in for `c`.
                unsafe {
                    if block.accumulate {
                        (kernels.copy)(&c, &block.c);
                    }
                    self.run_blocks(kernels, &Product { c, ..block })?;
                    (kernels.copy)(&block.c, &c);
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::run`], and the rows of `c` must be contiguous.
    #[inline(never)]
    unsafe fn run_blocks<T: Number>(&self, kernels: &Kernels<T>, product: &Product<T>) -> Result {
        let Size { m, n, k } = product.size();
        let (line, tile_cols) = (CACHE_LINE / size_of::<T>(), kernels.tile_cols());
        let depth = self.depth.min(k);
        // The extra line keeps the rows of a strip out of each other's cache sets.
        let a_stride = depth.next_multiple_of(line) + line;
        let a_len = if self.pack_a { PACKED_ROWS * a_stride } else { 0 };
        let packed_cols = if self.b == Access::Packed { self.cols.min(n) } else { 0 };
        let mut scratch = Scratch::new(a_len + depth * packed_cols.next_multiple_of(tile_cols))?;
        let (a_buffer, b_buffer) = scratch.split_at_mut(a_len);
        for cols in pieces(n, tile_cols, self.cols) {
            for terms in pieces(k, line.min(self.depth), self.depth) {
                let block = product.block(0..m, cols.clone()).terms(terms);
                let m = block.wanted_rows();
                // SAFETY: blocks whose terms run in order inherit P2. The copies keep V1, as their
                // buffers are not touched until the macro-kernels have returned.
                unsafe {
                    let panels = match self.b {
                        Access::Packed => Panels::pack(kernels, b_buffer, block.b),
                        Access::InPlace => {
                            let next_block = block.b.row_stride * block.b.rows as isize;
                            Panels::in_place(kernels, block.b, next_block)
                        }
                        Access::Streamed => {
                            Panels::in_place(kernels, block.b, (2 * tile_cols) as isize)
                        }
                    };
                    for rows in chunks(m, if self.pack_a { PACKED_ROWS } else { m }) {
                        let mut strip = block.block(rows, 0..cols.len());
                        if self.pack_a {
                            strip.a = kernels.copy_into(a_buffer, a_stride, strip.a);
                        }
                        panels.macro_kernel(kernels, &strip);
                    }
                }
            }
        }
        Ok(())
    }
}

/// The most terms and columns in a packed block of `b`, which fills half of the level-2 cache.
///
/// A deeper block saves passes over `c`, and a wider one saves passes over `a`.
fn packed_block<T>(n: usize, k: usize, pack_a: bool) -> (usize, usize) {
    let capacity = cache::l2() / 2 / size_of::<T>();
    let usual = (2048 / size_of::<T>()).min(512);
    let depth = match n.saturating_mul(usual) {
        whole_width if whole_width <= capacity / 2 => 2 * usual,
        whole_width if whole_width > capacity && pack_a => usual / 2,
        _ => usual,
    };
    (depth, (capacity / depth.min(k)))
}
