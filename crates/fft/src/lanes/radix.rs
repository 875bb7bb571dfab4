//! The forward transform of a length with small factors: Cooley and Tukey's (1965), in place, by
//! decimation in time.

use num_complex::Complex;
use polyad_simd::{Simd, vectorized};

use super::butterflies::{self, LARGEST_RADIX};
use super::points::{Point, Points};
use crate::float::Float;
use crate::roots::Direction::{Forward, Inverse};
use crate::roots::{narrow, root};

/// A buffer of this size stays in the first-level cache from pass to pass.
const CACHED_BYTES: usize = 32 << 10;

pub(super) struct MixedRadix<T> {
    passes: Vec<Pass<T>>,
    /// Where each point of the input goes: its index with the digits reversed.
    pub positions: Vec<u32>,
}

/// Joins each `radix` neighbouring transforms of `span` points into one.
struct Pass<T> {
    radix: usize,
    span: usize,
    /// For each frequency, the twiddle factors of all the short transforms except the first.
    twiddles: Vec<Complex<T>>,
    /// What a butterfly of odd radix needs.
    roots: Vec<Complex<T>>,
}

impl<T: Float> MixedRadix<T> {
    /// `None` if `len` has a large prime factor.
    pub fn new(len: usize) -> Option<Self> {
        let (mut passes, mut positions) = (Vec::new(), vec![0]);
        for radix in radices(len)? {
            let span = positions.len();
            passes.push(Pass::new(radix, span));
            let spread =
                |position: u32| (0..radix).map(move |digit| position + (digit * span) as u32);
            positions = positions.into_iter().flat_map(spread).collect();
        }
        Some(Self { passes, positions })
    }

    /// Transforms points that are in their `positions`, and leaves the frequencies in order.
    pub fn run<S: Simd>(&self, simd: S, buffer: &mut [Point<S, T>]) {
        run_passes(simd, &self.passes, buffer);
    }
}

/// The largest first, since the first pass has no twiddles.
fn radices(len: usize) -> Option<Vec<usize>> {
    let twos = len.trailing_zeros() as usize;
    let mut radices = match (twos / 3, twos % 3) {
        (0, 1) => vec![2],
        (eights, 1) => [vec![8; eights - 1], vec![4, 4]].concat(),
        (eights, rest) => [vec![8; eights], vec![4; rest / 2]].concat(),
    };
    let mut rest = len >> twos;
    for radix in (3..=LARGEST_RADIX).step_by(2) {
        while rest.is_multiple_of(radix) {
            radices.push(radix);
            rest /= radix;
        }
    }
    radices.sort_unstable_by(|a, b| b.cmp(a));
    (rest == 1).then_some(radices)
}

/// Finishes each part that fits the cache before it starts the next.
fn run_passes<S: Simd, T: Float>(simd: S, passes: &[Pass<T>], buffer: &mut [Point<S, T>]) {
    match passes {
        [earlier @ .., last] if size_of_val(buffer) > CACHED_BYTES => {
            for part in buffer.chunks_exact_mut(last.span) {
                run_passes(simd, earlier, part);
            }
            last.run(simd, buffer);
        }
        _ => passes.iter().for_each(|pass| pass.run(simd, buffer)),
    }
}

impl<T: Float> Pass<T> {
    fn new(radix: usize, span: usize) -> Self {
        let table = |rows: std::ops::Range<usize>, last_column: usize, order, direction| {
            let powers = rows.flat_map(|row| (1..=last_column).map(move |column| row * column));
            powers.map(|power| narrow(root(power, order, direction))).collect()
        };
        let twiddles = table(1..span, radix - 1, radix * span, Forward);
        Self { radix, span, twiddles, roots: table(1..radix / 2 + 1, radix / 2, radix, Inverse) }
    }

    fn run<S: Simd>(&self, simd: S, buffer: &mut [Point<S, T>]) {
        match self.radix {
            2 => self.run_within::<S, 2>(simd, buffer),
            3 => self.run_within::<S, 3>(simd, buffer),
            4 => self.run_within::<S, 4>(simd, buffer),
            5 => self.run_within::<S, 5>(simd, buffer),
            7 => self.run_within::<S, 7>(simd, buffer),
            8 => self.run_within::<S, 8>(simd, buffer),
            _ => self.run_within::<S, LARGEST_RADIX>(simd, buffer),
        }
    }

    /// `MAX_RADIX` is the radix, as a constant so that the butterfly unrolls. If it is
    /// `LARGEST_RADIX`, it is only an upper bound.
    #[inline(never)]
    fn run_within<S: Simd, const MAX_RADIX: usize>(&self, simd: S, buffer: &mut [Point<S, T>]) {
        vectorized!(simd, || {
            let (radix, span) =
                (if MAX_RADIX < LARGEST_RADIX { MAX_RADIX } else { self.radix }, self.span);
            let [mut x, mut work] = [[Points::zero(simd); MAX_RADIX]; 2];
            let (x, roots) = (&mut x[..radix], &self.roots[..(radix / 2) * (radix / 2)]);
            for block in buffer.chunks_exact_mut(radix * span) {
                join(simd, (block, span), None, x, &mut work, roots);
                for (frequency, twiddles) in (1..).zip(self.twiddles.chunks_exact(radix - 1)) {
                    let points = (&mut block[frequency..], span);
                    join(simd, points, Some(twiddles), x, &mut work, roots);
                }
            }
        });
    }
}

/// One butterfly, on points that are `span` apart.
#[inline(always)]
fn join<S: Simd, T: Float>(
    simd: S,
    (points, span): (&mut [Point<S, T>], usize),
    twiddles: Option<&[Complex<T>]>,
    x: &mut [Points<S, T>],
    work: &mut [Points<S, T>],
    roots: &[Complex<T>],
) {
    x[0] = Points::new(simd, points[0]);
    for index in 1..x.len() {
        x[index] = Points::new(simd, points[index * span]);
        if let Some(twiddles) = twiddles {
            x[index] = x[index] * Points::splat(simd, twiddles[index - 1]);
        }
    }
    butterflies::transform(x, work, roots);
    for index in 0..x.len() {
        points[index * span] = x[index].parts();
    }
}
