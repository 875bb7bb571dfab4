//! Forward transforms of a few points, in registers.

use std::f64::consts::FRAC_1_SQRT_2;

use num_complex::Complex;
use polyad_simd::Simd;

use super::points::Points;
use crate::float::Float;

/// The largest prime that is cheaper to transform by definition than as a convolution.
pub(crate) const LARGEST_RADIX: usize = 61;

/// Transforms `x`, whose length is 2, 4, 8 or odd. `work` is as long.
#[inline(always)]
pub(super) fn transform<S: Simd, T: Float>(
    x: &mut [Points<S, T>],
    work: &mut [Points<S, T>],
    roots: &[Complex<T>],
) {
    match *x {
        [a, b] => x.copy_from_slice(&a.butterfly(b)),
        [a, b, c, d] => x.copy_from_slice(&four([a, b, c, d])),
        [a, b, c, d, e, f, g, h] => x.copy_from_slice(&eight([a, c, e, g], [b, d, f, h])),
        _ => odd(x, work, roots),
    }
}

#[inline(always)]
fn four<S: Simd, T: Float>([a, b, c, d]: [Points<S, T>; 4]) -> [Points<S, T>; 4] {
    let ([even0, even1], [odd0, odd1]) = (a.butterfly(c), b.butterfly(d));
    let ([x0, x2], [x1, x3]) = (even0.butterfly(odd0), even1.rotated_butterfly(odd1));
    [x0, x1, x2, x3]
}

#[inline(always)]
fn eight<S: Simd, T: Float>(
    evens: [Points<S, T>; 4],
    odds: [Points<S, T>; 4],
) -> [Points<S, T>; 8] {
    let (even, odd, root_half) = (four(evens), four(odds), T::rounded(FRAC_1_SQRT_2));
    // The odd eighth roots are `(1 - i) / √2` and `-(1 + i) / √2`.
    let [first, _] = odd[1].rotated_butterfly(odd[1]);
    let [_, third] = odd[3].rotated_butterfly(odd[3]);
    let ([x0, x4], [x2, x6]) = (even[0].butterfly(odd[0]), even[2].rotated_butterfly(odd[2]));
    let (x1, x5) = (even[1].add_scaled(root_half, first), even[1].add_scaled(-root_half, first));
    let (x3, x7) = (even[3].add_scaled(-root_half, third), even[3].add_scaled(root_half, third));
    [x0, x1, x2, x3, x4, x5, x6, x7]
}

/// Opposite points share a cosine and a sine, and so do opposite frequencies. `roots` has the
/// cosine and sine for each frequency and point from 1 to half the length.
#[inline(always)]
fn odd<S: Simd, T: Float>(x: &mut [Points<S, T>], work: &mut [Points<S, T>], roots: &[Complex<T>]) {
    let (len, half, first) = (x.len(), x.len() / 2, x[0]);
    let (sums, differences) = work[..2 * half].split_at_mut(half);
    for point in 0..half {
        [sums[point], differences[point]] = x[point + 1].butterfly(x[len - 1 - point]);
        x[0] = x[0] + sums[point];
    }
    for frequency in 0..half {
        let roots = &roots[frequency * half..][..half];
        let mut cosines = first.add_scaled(roots[0].re, sums[0]);
        let mut sines = differences[0].scaled(roots[0].im);
        for point in 1..half {
            cosines = cosines.add_scaled(roots[point].re, sums[point]);
            sines = sines.add_scaled(roots[point].im, differences[point]);
        }
        [x[frequency + 1], x[len - 1 - frequency]] = cosines.rotated_butterfly(sines);
    }
}
