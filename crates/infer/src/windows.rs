//! Windows over images that treat each channel alone.

use std::iter::zip;

use polyad_core::primitive::Window;
use polyad_runtime::{chunk_len, cost_of_cycles, for_each_item, grain};
use polyad_simd::vectorized;

use crate::epilogue::Epilogue;

/// The channels that are folded together, in registers.
const WIDE: usize = 64;
const NARROW: usize = 8;

/// Images of `[batch][height][width][channels]`, and the windows over their two spatial axes.
#[derive(Clone, Copy)]
pub struct Images<'a> {
    /// The elements.
    pub values: &'a [f32],
    /// The height, the width and the channels, of which none is zero.
    pub shape: [usize; 3],
    /// The vertical and the horizontal window.
    pub windows: [Window; 2],
    /// The height and the width of the result.
    pub output: [usize; 2],
}

/// A window's offsets that fall within an axis of length `len`, each with its position there.
fn taps(window: Window, len: usize, output: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    let (start, margin) = (output * window.stride, window.padding[0]);
    let first = margin.saturating_sub(start).div_ceil(window.dilation);
    let end = (margin + len).saturating_sub(start).div_ceil(window.dilation).min(window.kernel_len);
    (first..end).map(move |offset| (offset, start + offset * window.dilation - margin))
}

/// What is computed from each window.
trait Fold: Sync {
    const START: f32;

    /// Takes in the `values` of some channels at a `tap`, from the `channel` on.
    fn take<const N: usize>(
        &self,
        totals: &mut [f32; N],
        values: &[f32; N],
        tap: usize,
        channel: usize,
    );

    /// Writes the results of a pixel, which start at `position` among all.
    fn finish(&self, totals: &[f32], position: usize, out: &mut [f32]);
}

impl Images<'_> {
    fn fold<F: Fold>(&self, fold: &F, out: &mut [f32]) {
        let ([height, width, channels], [down, across]) = (self.shape, self.windows);
        let line = self.output[1] * channels;
        let cost = cost_of_cycles(
            line.saturating_mul(down.kernel_len).saturating_mul(across.kernel_len) / 8,
        );
        let lines = chunk_len(out.len() / line, grain(cost));
        let columns = Vec::from_iter((0..self.output[1]).map(|x| taps(across, width, x)));
        for_each_item(out.chunks_mut(lines * line).enumerate(), |(chunk, out)| {
            let (mut totals, mut places) = (vec![0.0; channels], Vec::new());
            vectorized!(|| {
                for (number, out) in zip(chunk * lines.., out.chunks_mut(line)) {
                    let (image, rows) =
                        (number / self.output[0], taps(down, height, number % self.output[0]));
                    for (x, out) in out.chunks_mut(channels).enumerate() {
                        places.clear();
                        for (i, row) in rows.clone() {
                            for (j, column) in columns[x].clone() {
                                let pixel = (image * height + row) * width + column;
                                places.push((i * across.kernel_len + j, pixel * channels));
                            }
                        }
                        let done = self.fold_channels::<F, WIDE>(fold, &places, 0, &mut totals);
                        let done =
                            self.fold_channels::<F, NARROW>(fold, &places, done, &mut totals);
                        self.fold_channels::<F, 1>(fold, &places, done, &mut totals);
                        fold.finish(&totals, number * line + x * channels, out);
                    }
                }
            })
        });
    }

    /// Folds the channels from `first` on, `N` at a time, and tells where it stopped. Each of the `places`
    /// is a tap and the start of its pixel.
    #[inline(always)]
    fn fold_channels<F: Fold, const N: usize>(
        &self,
        fold: &F,
        places: &[(usize, usize)],
        mut first: usize,
        totals: &mut [f32],
    ) -> usize {
        while let Some(out) = totals[first..].first_chunk_mut() {
            let mut own = [F::START; N];
            for &(tap, pixel) in places {
                let values =
                    self.values[pixel + first..].first_chunk().expect("the pixel is within");
                fold.take(&mut own, values, tap, first);
            }
            (*out, first) = (own, first + N);
        }
        first
    }
}

struct Weighted<'a>(&'a [f32], Epilogue<'a>);

impl Fold for Weighted<'_> {
    const START: f32 = 0.0;

    #[inline(always)]
    fn take<const N: usize>(
        &self,
        totals: &mut [f32; N],
        values: &[f32; N],
        tap: usize,
        channel: usize,
    ) {
        let weights = &self.0[tap * self.1.scale.len() + channel..][..N];
        for lane in 0..N {
            totals[lane] += values[lane] * weights[lane];
        }
    }

    #[inline(always)]
    fn finish(&self, totals: &[f32], position: usize, out: &mut [f32]) {
        self.1.finish(totals, 0..totals.len(), position, out);
    }
}

struct Greatest;

impl Fold for Greatest {
    const START: f32 = f32::NEG_INFINITY;

    #[inline(always)]
    fn take<const N: usize>(&self, peaks: &mut [f32; N], values: &[f32; N], _: usize, _: usize) {
        for (peak, &value) in zip(peaks, values) {
            *peak = if (value > *peak) | value.is_nan() { value } else { *peak };
        }
    }

    #[inline(always)]
    fn finish(&self, peaks: &[f32], _: usize, out: &mut [f32]) {
        out.copy_from_slice(peaks);
    }
}

/// Convolves each channel with a filter of its own. The `weights` are `[taps][channels]`.
///
/// # Panics
/// If anything is not of the size that the `images` need.
pub fn depthwise(images: Images, weights: &[f32], epilogue: Epilogue, out: &mut [f32]) {
    images.fold(&Weighted(weights, epilogue), out);
}

/// The greatest value in each window, or NaN if it has one.
///
/// # Panics
/// If `out` is not of the size that the `images` need.
pub fn max_pool(images: Images, out: &mut [f32]) {
    images.fold(&Greatest, out);
}
