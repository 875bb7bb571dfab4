//! The implicit QL iteration, for small symmetric tridiagonal matrices.

use crate::base::kernels::Rotation;
use crate::base::{Real, RowsMut};
use crate::error::{Fault, Outcome};

/// Far more than any matrix is known to need for each eigenvalue.
const SWEEPS_PER_VALUE: usize = 30;

/// Replaces the diagonal `d` by the eigenvalues, in no order, and rotates `vectors` to match.
pub fn diagonalise<R: Real>(d: &mut [f64], e: &mut [f64], mut vectors: RowsMut<R>) -> Outcome {
    let mut sweeps = SWEEPS_PER_VALUE * d.len();
    let mut start = 0;
    while start < d.len() {
        let last = block_end(d, e, start);
        let (d, e) = (&mut d[start..=last], &mut e[start..last]);
        let largest = d.iter().chain(&*e).fold(f64::MIN_POSITIVE, |size, x| size.max(x.abs()));
        let scale = largest.unit_scale();
        d.iter_mut().chain(&mut *e).for_each(|x| *x *= scale);
        // Eigenvalues appear at the top, and those of a graded matrix are best found small first.
        let is_flipped = d.len() > 2 && d[d.len() - 1].abs() < d[0].abs();
        if is_flipped {
            d.reverse();
            e.reverse();
        }
        let row = |index: usize| if is_flipped { last - index } else { start + index };
        iterate(d, e, &mut sweeps, |rotation, index| {
            rotation.apply(&mut vectors, [row(index), row(index + 1)]);
        })?;
        if is_flipped {
            d.reverse();
        }
        d.iter_mut().for_each(|x| *x /= scale);
        start = last + 1;
    }
    Ok(())
}

/// The last index of the unreduced block that starts at `start`, whatever its scale.
fn block_end(d: &[f64], e: &[f64], start: usize) -> usize {
    let mean = |index: usize| d[index].abs().sqrt() * d[index + 1].abs().sqrt();
    (start..e.len()).find(|&index| e[index].abs() <= ROUNDOFF * mean(index)).unwrap_or(e.len())
}

const ROUNDOFF: f64 = f64::EPSILON / 2.0;

/// Diagonalises a block whose largest entry is about one, and reports each rotation of two
/// neighbours with the index of the first.
fn iterate(
    d: &mut [f64],
    e: &mut [f64],
    sweeps: &mut usize,
    mut rotate: impl FnMut(Rotation, usize),
) -> Outcome {
    let mut top = 0;
    while top < e.len() {
        let is_negligible = |&index: &usize| {
            let bound = ROUNDOFF * ROUNDOFF * (d[index] * d[index + 1]).abs();
            e[index] * e[index] <= bound + f64::MIN_POSITIVE
        };
        let bottom = (top..e.len()).find(is_negligible).unwrap_or(e.len());
        if bottom < e.len() {
            e[bottom] = 0.0;
        }
        if bottom == top + 1 {
            let rotation;
            (d[top], d[bottom], rotation) = two_by_two(d[top], e[top], d[bottom]);
            rotate(rotation, top);
        }
        if bottom <= top + 1 {
            top = bottom + 1;
            continue;
        }
        *sweeps = sweeps.checked_sub(1).ok_or(Fault::NoConvergence)?;

        // Wilkinson's shift, from the top corner.
        let half_gap = (d[top + 1] - d[top]) / 2.0;
        let root = (half_gap * half_gap + e[top] * e[top]).sqrt().copysign(half_gap);
        let mut pivot = d[bottom] - d[top] + e[top] * (e[top] / (half_gap + root));
        let (mut cos, mut sin, mut carry) = (1.0, 1.0, 0.0);
        for index in (top..bottom).rev() {
            let (bulge, kept) = (sin * e[index], cos * e[index]);
            let length;
            (Rotation { cos, sin }, length) = Rotation::zeroing(pivot, bulge);
            if index + 1 < bottom {
                e[index + 1] = length;
            }
            let below = d[index + 1] - carry;
            let mixed = (d[index] - below) * sin + 2.0 * cos * kept;
            carry = sin * mixed;
            d[index + 1] = below + carry;
            pivot = cos * mixed - kept;
            rotate(Rotation { cos, sin: -sin }, index);
        }
        d[top] -= carry;
        e[top] = pivot;
    }
    Ok(())
}

/// The eigenvalues of `[[a, b], [b, c]]`, the larger in magnitude first, and their vectors with the
/// signs that LAPACK gives them. `b` must not be zero.
fn two_by_two(a: f64, b: f64, c: f64) -> (f64, f64, Rotation) {
    let (sum, gap) = (a + c, a - c);
    let spread = (gap * gap + 4.0 * b * b).sqrt();
    let (sum_sign, gap_sign) = (sign(sum), sign(gap));
    let larger = 0.5 * (sum + sum_sign * spread);
    // The determinant gives the smaller one without cancellation.
    let (big, small) = if a.abs() > c.abs() { (a, c) } else { (c, a) };
    let smaller = big / larger * small - b / larger * b;
    // `(-2b, lead)` is the eigenvector for `(sum - gap_sign · spread) / 2`.
    let lead = gap + gap_sign * spread;
    let (cos, sin) = if lead.abs() > (2.0 * b).abs() {
        let Rotation { cos, sin } = Rotation::zeroing(lead, -2.0 * b).0;
        (sin, cos)
    } else {
        let Rotation { cos, sin } = Rotation::zeroing(-2.0 * b, lead).0;
        (cos, sin)
    };
    let rotation =
        if sum_sign == gap_sign { Rotation { cos: -sin, sin: cos } } else { Rotation { cos, sin } };
    (larger, smaller, rotation)
}

fn sign(x: f64) -> f64 {
    if x < 0.0 { -1.0 } else { 1.0 }
}
