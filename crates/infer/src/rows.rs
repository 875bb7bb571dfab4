//! Normalising each row.

use std::iter::zip;

use polyad_runtime::{chunk_len, cost_of_cycles, for_each_item, grain};
use polyad_simd::vectorized;

/// Folds `term` of each value, in independent lanes so that it vectorises.
#[inline(always)]
fn folded(
    values: &[f32],
    start: f32,
    term: impl Fn(f32) -> f32,
    join: impl Fn(f32, f32) -> f32,
) -> f32 {
    let (mut lanes, (chunks, rest)) = ([start; 16], values.as_chunks::<16>());
    for chunk in chunks {
        for (lane, &value) in zip(&mut lanes, chunk) {
            *lane = join(*lane, term(value));
        }
    }
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] = join(lanes[lane], lanes[lane + half]);
        }
    }
    rest.iter().fold(lanes[0], |total, &value| join(total, term(value)))
}

/// A long row is summed in blocks, which keeps its rounding error small.
#[inline(always)]
fn sum_of(values: &[f32], term: impl Fn(f32) -> f32 + Copy) -> f32 {
    let mut total = 0.0;
    for block in values.chunks(1024) {
        total += f64::from(folded(block, 0.0, term, |a, b| a + b));
    }
    total as f32
}

/// Calls `work` in parallel with runs of whole rows of `x` and of `out`.
fn for_each_run(
    x: &[f32],
    width: usize,
    out: &mut [f32],
    work: impl Fn(&[f32], &mut [f32]) + Sync,
) {
    assert!(x.len() == out.len() && x.len().is_multiple_of(width));
    let len = width * chunk_len(x.len() / width, grain(cost_of_cycles(width)));
    for_each_item(zip(x.chunks(len), out.chunks_mut(len)), |(x, out)| work(x, out));
}

/// Gives each row of `x` a mean of zero and a variance of one, and then scales and shifts it.
///
/// # Panics
/// Unless `x` and `out` are the same number of rows, each as long as `scale` and `shift` and not empty.
pub fn layer_norm(x: &[f32], [scale, shift]: [&[f32]; 2], epsilon: f32, out: &mut [f32]) {
    let width = scale.len();
    assert!(shift.len() == width);
    for_each_run(x, width, out, |x, out| {
        vectorized!(|| {
            for (row, out) in zip(x.chunks(width), out.chunks_mut(width)) {
                let mean = sum_of(row, |x| x) / width as f32;
                let variance = sum_of(row, |x| (x - mean) * (x - mean)) / width as f32;
                let gain = (variance + epsilon).sqrt().recip();
                for ((out, x), (scale, shift)) in zip(zip(out, row), zip(scale, shift)) {
                    *out = (x - mean) * gain * scale + shift;
                }
            }
        })
    });
}

/// The softmax of each row of `x`.
///
/// # Panics
/// Unless `x` and `out` are the same number of rows of this `width`, which is not zero.
pub fn softmax(x: &[f32], width: usize, out: &mut [f32]) {
    for_each_run(x, width, out, |x, out| {
        vectorized!(|| {
            let len = width * (4096 / width).max(1);
            for (rows, out) in zip(x.chunks(len), out.chunks_mut(len)) {
                out.copy_from_slice(rows);
                softmax_in_place(out, width);
            }
        })
    });
}

/// Each step goes over all the rows, so that short ones need not wait for their own folds.
#[inline(always)]
pub(crate) fn softmax_in_place(rows: &mut [f32], width: usize) {
    for row in rows.chunks_mut(width) {
        let peak = folded(row, f32::NEG_INFINITY, |x| x, |a, b| if b > a { b } else { a });
        for x in row {
            *x -= peak;
        }
    }
    for x in &mut *rows {
        *x = polyad_math::exp(*x);
    }
    for row in rows.chunks_mut(width) {
        let share = sum_of(row, |x| x).recip();
        for x in row {
            *x *= share;
        }
    }
}
