//! Convolutions of 3 by 3 in 16 products for each four results, in place of 36.
//!
//! It is Winograd's minimal filtering F(2 x 2, 3 x 3), as Lavin and Gray (2016) apply it. Larger tiles
//! would save more, but this one has only halves in its transforms, and so loses no digits.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::{cast_slice, cast_slice_mut};
use polyad_core::primitive::Window;
use polyad_runtime::{Result, Scratch, available_threads, try_for_each_item};
use polyad_simd::{Simd, Vector, spans, with_simd};

use crate::epilogue::Epilogue;
use crate::filters::{FilterShape, Packed, Patches};
use crate::product::{Finished, Product};
use crate::tile::{Arithmetic, STRIP, TILE_ROWS};
use crate::windows::Images;

/// The points of a transformed tile. Each has a product of its own.
const POINTS: usize = 16;
/// The tiles that are transformed at a time.
const MOST_TILES: usize = 9 * TILE_ROWS;

/// The transformed weights of a convolution.
pub struct WinogradFilters(Packed);

/// Applies a transform of vectors to each column of a square, and then to each row.
#[inline(always)]
fn both_ways<T: Copy, const FROM: usize, const TO: usize>(
    square: [[T; FROM]; FROM],
    transform: impl Fn([T; FROM]) -> [T; TO],
) -> [[T; TO]; TO] {
    let (mut half, mut whole) = ([[square[0][0]; FROM]; TO], [[square[0][0]; TO]; TO]);
    for j in 0..FROM {
        let mut column = square[0];
        for i in 0..FROM {
            column[i] = square[i][j];
        }
        let column = transform(column);
        for i in 0..TO {
            half[i][j] = column[i];
        }
    }
    for i in 0..TO {
        whole[i] = transform(half[i]);
    }
    whole
}

/// The image of a tile, and the row and the column of its first result.
type Corner = [usize; 3];

impl WinogradFilters {
    /// Whether it is the quicker way for 3 by 3 `windows` that give so many `pixels` for each image. The
    /// transforms need enough channels to pay for them, and the larger weights enough tiles.
    pub fn pays([filters, channels]: [usize; 2], windows: &[Window], pixels: usize) -> bool {
        let is_dense = windows.iter().all(|window| window.stride == 1 && window.dilation == 1);
        is_dense && filters.min(channels) >= 48 && pixels >= 144
    }

    /// # Panics
    /// Unless the weights are of that shape, which has one group and nine taps.
    pub fn new(weights: &[f32], shape: FilterShape) -> Result<Self> {
        let FilterShape { groups: 1, filters, taps: 9, channels } = shape else {
            panic!("it is not 3 by 3")
        };
        let mut points = Scratch::new(POINTS * filters * channels)?;
        for (filter, own) in weights.chunks(9 * channels).enumerate() {
            for channel in 0..channels {
                let taps = [0, 3, 6]
                    .map(|row| [0, 1, 2].map(|j| f64::from(own[(row + j) * channels + channel])));
                let square =
                    both_ways(taps, |[a, b, c]| [a, (a + b + c) / 2.0, (a - b + c) / 2.0, c]);
                for (point, &value) in square.as_flattened().iter().enumerate() {
                    points[(point * filters + filter) * channels + channel] = value as f32;
                }
            }
        }
        let shape = FilterShape { groups: POINTS, filters: POINTS * filters, taps: 1, channels };
        Packed::new(&points, shape, Arithmetic::Floats, |terms| terms[0].to_bits()).map(Self)
    }

    /// Fills `out`, and tells whether all the sums were finite.
    ///
    /// # Panics
    /// If anything is not of the size that the `images` need.
    pub fn apply(&self, images: Images, epilogue: Epilogue, out: &mut [f32]) -> Result<bool> {
        let ([height, width], filters) = (images.output, self.0.shape.filters / POINTS);
        let (down, across) = (height.div_ceil(2), width.div_ceil(2));
        let tiles = out.len() / (height * width * filters) * down * across;
        let tasks = tiles
            .div_ceil(MOST_TILES)
            .next_multiple_of(available_threads())
            .min(tiles.div_ceil(TILE_ROWS));
        // Two tasks may share a row of results, though not a pixel.
        let rows = Vec::from_iter(out.chunks_mut(width * filters).map(Mutex::new));
        let is_finite = AtomicBool::new(true);
        try_for_each_item(0..tasks, &|task| {
            let corner =
                |tile: usize| [tile / across / down, tile / across % down * 2, tile % across * 2];
            let corners =
                Vec::from_iter((task * tiles / tasks..(task + 1) * tiles / tasks).map(corner));
            let (sums, mut results) =
                (self.products(images, &corners)?, Scratch::new(4 * filters)?);
            let (results, rows) = (&mut results[..], &rows);
            let is_own_finite = with_simd!(|simd| {
                let mut is_finite = true;
                for (&[image, y, x], sums) in corners.iter().zip(sums.chunks(POINTS * filters)) {
                    is_finite &= transform_sums(simd, sums, results);
                    for i in 0..2.min(height - y) {
                        let number = image * height + y + i;
                        let mut row = rows[number].lock().expect("no holder panics");
                        for j in 0..2.min(width - x) {
                            let (own, start) =
                                (&results[(2 * i + j) * filters..][..filters], (x + j) * filters);
                            epilogue.finish(
                                own,
                                0..filters,
                                number * width * filters + start,
                                &mut row[start..][..filters],
                            );
                        }
                    }
                }
                is_finite
            });
            is_finite.fetch_and(is_own_finite, Relaxed);
            Ok(())
        })?;
        Ok(is_finite.into_inner())
    }

    /// For each tile and each point, the sums of all the filters.
    fn products(&self, images: Images, corners: &[Corner]) -> Result<Scratch<f32>> {
        let ([height, width, channels], filters) = (images.shape, self.0.shape.filters);
        // The extra line keeps the rows out of each other's cache sets.
        let stride = POINTS * channels + STRIP;
        let (mut tiles, zeros) =
            (Scratch::new(corners.len() * stride)?, Scratch::zeroed(channels)?);
        let (all, zeros, [top, left]) =
            (&mut tiles[..], &zeros[..], images.windows.map(|window| window.padding[0]));
        with_simd!(|simd| {
            for (&[image, y, x], tile) in corners.iter().zip(all.chunks_mut(stride)) {
                let mut pixels = [zeros; POINTS];
                for (point, pixel) in pixels.iter_mut().enumerate() {
                    let (row, column) =
                        ((y + point / 4).wrapping_sub(top), (x + point % 4).wrapping_sub(left));
                    if row < height && column < width {
                        *pixel = &images.values
                            [((image * height + row) * width + column) * channels..][..channels];
                    }
                }
                transform_pixels(simd, &pixels, tile);
            }
        });
        let mut sums = Scratch::new(corners.len() * filters)?;
        let patches = Patches { axes: &[(corners.len(), stride)], taps: &[0] };
        let finish = |mut block: Finished| {
            for row in 0..block.starts.len() {
                let (sums, _, out) = block.row(row);
                out.copy_from_slice(sums);
            }
        };
        Product { weights: &self.0, input: cast_slice(&tiles), patches }
            .run(cast_slice_mut(&mut sums), &finish)?;
        Ok(sums)
    }
}

#[inline(always)]
fn transform_pixels<S: Simd>(simd: S, pixels: &[&[f32]; POINTS], tile: &mut [f32]) {
    let channels = pixels[0].len();
    spans!(cover(simd, channels), |span| {
        let mut square = [[Vector::zero(simd); 4]; 4];
        for point in 0..POINTS {
            square[point / 4][point % 4] = span.load(pixels[point]);
        }
        let square = both_ways(
            square,
            #[inline(always)]
            |[a, b, c, d]| [a - c, b + c, c - b, b - d],
        );
        for point in 0..POINTS {
            span.store(&mut tile[point * channels..], square[point / 4][point % 4]);
        }
    });
}

/// Makes a tile's four `results` of its `sums`, and tells whether they are finite.
#[inline(always)]
fn transform_sums<S: Simd>(simd: S, sums: &[f32], results: &mut [f32]) -> bool {
    let (filters, zero) = (sums.len() / POINTS, Vector::zero(simd));
    let mut total = zero;
    spans!(cover(simd, filters), |span| {
        let mut square = [[zero; 4]; 4];
        for point in 0..POINTS {
            square[point / 4][point % 4] = span.load(&sums[point * filters..]);
        }
        let square = both_ways(
            square,
            #[inline(always)]
            |[a, b, c, d]| [a + b + c, b - c - d],
        );
        for result in 0..4 {
            total = total.add_product(square[result / 2][result % 2], zero);
            span.store(&mut results[result * filters..], square[result / 2][result % 2]);
        }
    });
    total.reduce_sum() == 0.0
}
