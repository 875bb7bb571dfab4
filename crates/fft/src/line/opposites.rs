//! The butterflies between a real line's spectrum and that of its paired samples.

use num_complex::Complex;
use polyad_runtime::{for_each_item, grain};
use polyad_simd::vectorized;

use crate::float::Float;

/// The cost of one butterfly, for the thread budget.
const BUTTERFLY_COST: usize = 12;
const GRAIN: usize = grain(BUTTERFLY_COST);

/// Joins the first of `points` with the last, and so on inwards.
pub(super) fn join_opposites<T: Float>(
    points: &mut [Complex<T>],
    twiddles: &[Complex<T>],
    weight: T,
) {
    let pairs = points.len() / 2;
    let (lows, rest) = points.split_at_mut(pairs);
    let (middle, highs) = rest.split_at_mut(rest.len() - pairs);
    if let [point] = middle {
        [*point, _] = butterfly([*point; 2], twiddles[pairs], weight);
    }
    if pairs < 2 * GRAIN {
        return join_runs(lows, highs, twiddles, weight);
    }
    let runs = lows.chunks_mut(GRAIN).zip(highs.rchunks_mut(GRAIN)).zip(twiddles.chunks(GRAIN));
    for_each_item(runs, |((lows, highs), twiddles)| join_runs(lows, highs, twiddles, weight));
}

fn join_runs<T: Float>(
    lows: &mut [Complex<T>],
    highs: &mut [Complex<T>],
    twiddles: &[Complex<T>],
    weight: T,
) {
    vectorized!(move || {
        for ((low, high), &twiddle) in lows.iter_mut().zip(highs.iter_mut().rev()).zip(twiddles) {
            [*low, *high] = butterfly([*low, *high], twiddle, weight);
        }
    });
}

#[inline(always)]
fn butterfly<T: Float>(
    [low, high]: [Complex<T>; 2],
    twiddle: Complex<T>,
    weight: T,
) -> [Complex<T>; 2] {
    let (sum, rotated) = ((low + high.conj()) * weight, (low - high.conj()) * twiddle);
    [sum + rotated, (sum - rotated).conj()]
}
