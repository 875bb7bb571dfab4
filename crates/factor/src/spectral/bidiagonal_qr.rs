//! The implicit QR iteration for upper bidiagonal matrices, which finds even the smallest singular
//! values to high relative accuracy (Demmel and Kahan, 1990).

use crate::base::kernels::Rotation;
use crate::base::{Real, RowsMut};
use crate::error::{Fault, Outcome};

/// The relative change to the singular values that dropping an entry may make.
const TOLERANCE: f64 = 4.0 * f64::EPSILON;

/// Far more than any matrix is known to need for each singular value.
const SWEEPS_PER_VALUE: usize = 40;

/// Replaces the diagonal `d` by the singular values, in no order, and rotates the left vectors `u`
/// and the right vectors `v` to match.
///
/// If `e` is as long as `d`, the matrix has an extra column, and the last row of `v` ends as its
/// null vector.
pub fn diagonalise<'a, R: Real>(
    d: &mut [f64],
    e: &mut [f64],
    u: RowsMut<'a, R>,
    mut v: RowsMut<'a, R>,
) -> Outcome {
    let n = d.len();
    if e.len() == n {
        drop_last_column(d, e, &mut v);
    }
    let (e, mut sides) = (&mut e[..n - 1], [u, v]);
    let floor = (TOLERANCE * least_value_bound(d, e) / (n as f64).sqrt()).max(f64::TINY);
    let (mut end, mut sweeps) = (n, SWEEPS_PER_VALUE * n);
    let (mut previous_start, mut is_flipped) = (n, false);
    while end > 1 {
        let start = (1..end).rev().find(|&index| e[index - 1].abs() <= floor).unwrap_or(0);
        if start > 0 {
            e[start - 1] = 0.0;
        }
        if start + 1 == end {
            end = start;
            continue;
        }
        if start + 2 == end {
            let (rotations, values) = solve_pair(d[start], e[start], d[start + 1]);
            for (side, rotation) in sides.iter_mut().zip(rotations) {
                rotation.apply(side, [start, start + 1]);
            }
            d[start..end].copy_from_slice(&values);
            (e[start], end) = (0.0, start);
            continue;
        }
        sweeps = sweeps.checked_sub(1).ok_or(Fault::NoConvergence)?;
        let (d, e) = (&mut d[start..end], &mut e[start..end - 1]);
        // Sweeps run from the large end of a new block to the small one. Running upwards is running
        // downwards on the transpose in reverse order.
        if end <= previous_start {
            is_flipped = d[0].abs() < d[d.len() - 1].abs();
        }
        previous_start = start;
        let flip = |d: &mut [f64], e: &mut [f64]| {
            if is_flipped {
                d.reverse();
                e.reverse();
            }
        };
        let row = |index: usize| if is_flipped { end - 1 - index } else { start + index };
        flip(d, e);
        sweep(d, e, |rotations, index| {
            for (side, rotation) in rotations.into_iter().enumerate() {
                let side = &mut sides[side ^ usize::from(is_flipped)];
                rotation.apply(side, [row(index), row(index + 1)]);
            }
        });
        flip(d, e);
    }
    for (index, value) in d.iter_mut().enumerate() {
        if *value < 0.0 {
            sides[1].row(index).iter_mut().for_each(|x| *x = -*x);
        }
        *value = value.abs();
    }
    Ok(())
}

/// The left and right rotations that diagonalise `[[f, g], [0, h]]`, and the diagonal that they
/// leave, larger value first. `g` is not zero. The method and signs are those of Demmel and Kahan in
/// LAPACK's `dlasv2`, so the singular vectors are NumPy's, as are random vectors made of them.
fn solve_pair(f: f64, g: f64, h: f64) -> ([Rotation; 2], [f64; 2]) {
    if h.abs() > f.abs() {
        let ([left, right], values) = solve_pair(h, g, f);
        let exchanged = |Rotation { cos, sin }: Rotation| Rotation { cos: sin, sin: cos };
        return ([exchanged(right), exchanged(left)], values);
    }
    if f.abs() < f64::EPSILON * g.abs() {
        let (left, right) = (Rotation { cos: 1.0, sin: h / g }, Rotation { cos: f / g, sin: 1.0 });
        return ([left, right], [g, f / g * h]);
    }
    let (gap, slope) = ((f.abs() - h.abs()) / f.abs(), g / f);
    let (sum, difference) = ((2.0 - gap).hypot(slope), gap.hypot(slope));
    let growth = (sum + difference) / 2.0;
    let tangent = (slope / (sum + 2.0 - gap) + slope / (difference + gap)) * (1.0 + growth);
    let (right, _) = Rotation::zeroing(2.0, tangent);
    let (cos, sin) = (right.cos + right.sin * slope, h / f * right.sin);
    ([Rotation { cos: cos / growth, sin: sin / growth }, right], [f * growth, h / growth])
}

/// Chases the entry in the extra column up and out of the matrix.
fn drop_last_column<R: Real>(d: &mut [f64], e: &mut [f64], v: &mut RowsMut<R>) {
    let last = d.len();
    let mut stray = e[last - 1];
    for index in (0..last).rev() {
        let rotation;
        (rotation, d[index]) = Rotation::zeroing(d[index], stray);
        rotation.apply(v, [index, last]);
        if index > 0 {
            (e[index - 1], stray) = rotation.of(e[index - 1], 0.0);
        }
    }
}

/// The next term of a recurrence whose least term is within `√n` of the least singular value.
fn next_bound(bound: f64, d: f64, e: f64) -> f64 {
    if bound == 0.0 { 0.0 } else { d.abs() * (bound / (bound + e.abs())) }
}

fn least_value_bound(d: &[f64], e: &[f64]) -> f64 {
    let mut bound = d[0].abs();
    d[1..].iter().zip(e).fold(bound, |least, (&d, &e)| {
        bound = next_bound(bound, d, e);
        least.min(bound)
    })
}

/// Drops a negligible entry of an unreduced block, or else makes one step of the iteration. Reports
/// each left and right rotation of two neighbours, with the index of the first.
fn sweep(d: &mut [f64], e: &mut [f64], mut rotate: impl FnMut([Rotation; 2], usize)) {
    let last = e.len();
    if e[last - 1].abs() <= TOLERANCE * d[last].abs() {
        e[last - 1] = 0.0;
        return;
    }
    let (mut bound, mut least, mut largest) = (d[0].abs(), d[0].abs(), d[0].abs());
    for index in 0..last {
        if e[index].abs() <= TOLERANCE * bound {
            e[index] = 0.0;
            return;
        }
        bound = next_bound(bound, d[index + 1], e[index]);
        (least, largest) = (least.min(bound), largest.max(d[index + 1].abs()).max(e[index].abs()));
    }

    // A shift costs the least value its relative accuracy in proportion to the condition number.
    if 100.0 * d.len() as f64 * least <= largest {
        let (mut right_cos, mut left) = (1.0, Rotation { cos: 1.0, sin: 0.0 });
        for index in 0..last {
            let (right, length) = Rotation::zeroing(d[index] * right_cos, e[index]);
            if index > 0 {
                e[index - 1] = left.sin * length;
            }
            (left, d[index]) = Rotation::zeroing(left.cos * length, d[index + 1] * right.sin);
            right_cos = right.cos;
            rotate([left, right], index);
        }
        let corner = d[last] * right_cos;
        (d[last], e[last - 1]) = (corner * left.cos, corner * left.sin);
        return;
    }

    let shift = smaller_value(d[last - 1], e[last - 1], d[last]);
    let (mut kept, mut bulge) = ((d[0].abs() - shift) * (d[0].signum() + shift / d[0]), e[0]);
    for index in 0..last {
        let (right, length) = Rotation::zeroing(kept, bulge);
        if index > 0 {
            e[index - 1] = length;
        }
        (kept, e[index]) = right.of(d[index], e[index]);
        (bulge, d[index + 1]) = (right.sin * d[index + 1], right.cos * d[index + 1]);
        let left;
        (left, d[index]) = Rotation::zeroing(kept, bulge);
        (kept, d[index + 1]) = left.of(e[index], d[index + 1]);
        if index + 1 < last {
            (bulge, e[index + 1]) = (left.sin * e[index + 1], left.cos * e[index + 1]);
        }
        rotate([left, right], index);
    }
    e[last - 1] = kept;
}

/// The smaller singular value of `[[a, b], [0, c]]`, where `b` is not zero.
fn smaller_value(a: f64, b: f64, c: f64) -> f64 {
    let scale = a.abs().max(b.abs()).max(c.abs()).unit_scale();
    let [x, y, z] = [a, b, c].map(|entry| entry.abs() * scale);
    let twice_larger = ((x + z).powi(2) + y * y).sqrt() + ((x - z).powi(2) + y * y).sqrt();
    2.0 * x / twice_larger * c.abs()
}
