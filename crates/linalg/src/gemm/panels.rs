//! A block of `b` as the tiles read it, and the loop that covers `c` with tiles.

use polyad_simd::CACHE_LINE;

use super::kernel::{Kernels, Tiles};
use super::number::Number;
use super::product::{Product, Size};
use super::split::{chunks, pieces};
use crate::matrix::RawMat;

/// The rows that are packed together. The hardware prefetches a few long rows best.
const PACKED_BAND: usize = 16;

/// How far to prefetch in an `a` that is one stream, enough to cover the latency of memory.
const STREAM_AHEAD_LINES: usize = 32;

/// A block of `b` in panels as wide as a tile. Each row of a panel is contiguous.
#[derive(Clone, Copy)]
pub struct Panels<T> {
    first: *const T,
    row_stride: isize,
    panel_stride: usize,
    /// The offset of a part of `b` to prefetch meanwhile, or zero.
    ahead: isize,
}

impl<T: Number> Panels<T> {
    /// The panels of `b` itself, with no copy. Its rows must be contiguous.
    pub fn in_place(kernels: &Kernels<T>, b: RawMat<T>, ahead: isize) -> Self {
        Self { first: b.ptr, row_stride: b.row_stride, panel_stride: kernels.tile_cols(), ahead }
    }

    /// Copies `b` into `buffer`, in rows of whole vectors.
    ///
    /// # Safety
    /// `b` must keep V1.
    pub unsafe fn pack(kernels: &Kernels<T>, buffer: &mut [T], b: RawMat<T>) -> Self {
        let stride = kernels.tile_cols().min(kernels.vectors(b.cols) * kernels.width);
        let panel_stride = b.rows * stride;
        let band = if b.col_stride == 1 && b.cols > stride { PACKED_BAND } else { b.rows };
        for rows in chunks(b.rows, band) {
            for (panel, cols) in chunks(b.cols, stride).enumerate() {
                let buffer = &mut buffer[panel * panel_stride + rows.start * stride..];
                if !kernels.fast_masks && cols.len() < stride {
                    // Tiles discard the spare lanes, but stale subnormals there would slow them.
                    buffer[..rows.len() * stride].fill(T::ZERO);
                }
                // SAFETY: a block inherits V1.
                unsafe { kernels.copy_into(buffer, stride, b.block(rows.clone(), cols)) };
            }
        }
        Self { first: buffer.as_ptr(), row_stride: stride as isize, panel_stride, ahead: 0 }
    }

    /// Computes `product` by strips of rows, and each strip by tiles.
    ///
    /// # Safety
    /// P2 must hold, the rows of `c` must be contiguous, and the panels must hold `b`, in rows of
    /// whole vectors unless the kernels have fast masks.
    #[inline(always)]
    pub unsafe fn macro_kernel(&self, kernels: &Kernels<T>, product: &Product<T>) {
        let Size { m, n, .. } = product.size();
        // SAFETY: the caller's promises, which for a single tile amount to T1.
        unsafe {
            if n <= kernels.tile_cols() && m <= kernels.tile_rows(n) {
                kernels.multiply_tiles(m, &self.first_tile(product));
            } else {
                self.macro_kernel_by_strips(kernels, product);
            }
        }
    }

    /// Computes `count` products a tile at a time, without packing `b`.
    ///
    /// # Safety
    /// As for [`Self::macro_kernel`] with [`Self::in_place`], for `first` and for each later
    /// product, `steps` apart.
    pub unsafe fn macro_kernel_batched(
        kernels: &Kernels<T>,
        first: &Product<T>,
        count: usize,
        steps: [isize; 3],
    ) {
        let Size { m, n, .. } = first.size();
        let [_, a_ahead, b_ahead] = steps.map(|step| step * count as isize);
        for cols in chunks(n, kernels.tile_cols()) {
            for rows in pieces(m, 1, kernels.tile_rows(cols.len())) {
                let block = first.block(rows, cols.clone());
                let tile = Self::in_place(kernels, block.b, b_ahead).first_tile(&block);
                let tiles = Tiles {
                    count,
                    steps,
                    a_ahead,
                    a_prefetch_stride: block.c.rows as isize,
                    ..tile
                };
                // SAFETY: the block fits one tile, so the caller's promises amount to T1.
                unsafe { kernels.multiply_tiles(block.c.rows, &tiles) };
            }
        }
    }

    /// A tile that starts where `product` does and spans its width. It prefetches the next terms.
    #[inline(always)]
    fn first_tile(&self, product: &Product<T>) -> Tiles<T> {
        let &Product { a, c, alpha, accumulate, .. } = product;
        Tiles {
            c: c.ptr,
            c_row_stride: c.row_stride,
            a: a.ptr,
            a_row_stride: a.row_stride,
            a_col_stride: a.col_stride,
            b: self.first,
            b_row_stride: self.row_stride,
            cols: c.cols,
            depth: a.cols,
            alpha,
            accumulate,
            count: 1,
            steps: [0; 3],
            a_ahead: a.col_stride * a.cols as isize,
            b_ahead: self.ahead,
            a_prefetch_stride: a.col_stride,
        }
    }

    /// # Safety
    /// As for [`Self::macro_kernel`].
    unsafe fn macro_kernel_by_strips(&self, kernels: &Kernels<T>, product: &Product<T>) {
        let (Product { a, c, .. }, Size { m, n, .. }) = (product, product.size());
        let (max_rows, tile_cols) = (kernels.tile_rows(n), kernels.tile_cols());
        let to_panels = tile_cols.trailing_zeros();
        let is_one_column = n <= tile_cols && product.diagonal.is_none();
        // The first few strips each prefetch one line for every row of every panel.
        let mut unfetched = if self.ahead == 0 { tile_cols } else { 0 };
        let mut tiles = self.first_tile(product);
        let mut row = 0;
        while row < m {
            // The last two strips share their rows evenly, since a very low tile is slow.
            let left = m - row;
            let rows = if left <= max_rows { left } else { left.div_ceil(2).min(max_rows) };
            tiles.a = a.at(row, 0);
            tiles.b_ahead = if unfetched < tile_cols { self.ahead + unfetched as isize } else { 0 };
            let strips = if is_one_column && tiles.b_ahead == 0 && left > 4 * rows {
                left / rows - 1
            } else {
                1
            };
            let mut col = product.first_wanted(row) & !(kernels.width - 1);
            while col < n {
                let (panel, within) = (col >> to_panels, col & (tile_cols - 1));
                tiles.b = self.first.wrapping_add(panel * self.panel_stride + within);
                tiles.c = c.at(row, col);
                tiles.cols = (tile_cols - within).min(n - col);
                // One call covers many strips, or else every panel of a strip but the last.
                let panels = if within == 0 { ((n - col - 1) >> to_panels).max(1) } else { 1 };
                (tiles.count, tiles.steps) = match strips {
                    1 => (panels, [tile_cols as isize, 0, self.panel_stride as isize]),
                    _ => (strips, [c.row_stride, a.row_stride, 0].map(|step| step * rows as isize)),
                };
                col += panels * tiles.cols;
                if a.col_stride == 1 {
                    (tiles.a_ahead, tiles.a_prefetch_stride) = prefetch_of_a(a, rows, col == n);
                }
                // SAFETY: the tiles are in range, so the caller's promises amount to T1.
                unsafe { kernels.multiply_tiles(rows, &tiles) };
            }
            row += strips * rows;
            unfetched += CACHE_LINE / size_of::<T>();
        }
    }
}

/// The prefetch distance and stride in `a`, whose rows are contiguous, for a tile of `rows` rows.
fn prefetch_of_a<T>(a: &RawMat<T>, rows: usize, ends_strip: bool) -> (isize, isize) {
    let (line, rows) = ((CACHE_LINE / size_of::<T>()) as isize, rows as isize);
    if !ends_strip {
        (2 * line, 1)
    } else if a.row_stride == a.cols as isize {
        ((rows * a.row_stride).max(STREAM_AHEAD_LINES as isize * line), rows)
    } else {
        // The extra line keeps the next strip out of the cache sets that this one is using.
        (rows * a.row_stride + line, 1)
    }
}
