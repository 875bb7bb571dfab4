//! The forward transform of any length, as a convolution with a chirp (Bluestein, 1970).

use bytemuck::Zeroable;
use num_complex::{Complex, Complex64};
use polyad_simd::{Simd, vectorized};
use rustfft::FftPlannerScalar;

use super::points::{Point, Points};
use super::radix::MixedRadix;
use crate::float::Float;
use crate::roots::Direction::Forward;
use crate::roots::{narrow, root};

pub(super) struct Bluestein<T> {
    /// `exp(-πi j² / len)`
    chirp: Vec<Complex<T>>,
    /// The transform of the conjugate chirp, padded, and divided by its padded length.
    filter: Vec<Complex<T>>,
    padded: MixedRadix<T>,
}

impl<T: Float> Bluestein<T> {
    pub fn new(len: usize) -> Self {
        let lengths = [1, 3, 5, 7].map(|odd| odd * (2 * len - 1).div_ceil(odd).next_power_of_two());
        let padded_len = lengths.into_iter().fold(usize::MAX, usize::min);
        let padded = MixedRadix::new(padded_len).expect("the factors are at most 7");

        let chirp: Vec<_> = (0..len).map(|index| root(index * index, 2 * len, Forward)).collect();
        let mut filter = vec![Complex64::ZERO; padded_len];
        for (index, value) in chirp.iter().enumerate() {
            filter[index] = value.conj() / padded_len as f64;
            filter[(padded_len - index) % padded_len] = filter[index];
        }
        FftPlannerScalar::new().plan_fft_forward(padded_len).process(&mut filter);
        let [chirp, filter] = [chirp, filter].map(|table| table.into_iter().map(narrow).collect());
        Self { chirp, filter, padded }
    }

    pub fn work_len(&self) -> usize {
        2 * self.filter.len()
    }

    pub fn run<S: Simd>(&self, simd: S, buffer: &mut [Point<S, T>], work: &mut [Point<S, T>]) {
        let (padded_len, positions) = (self.filter.len(), &self.padded.positions[..]);
        let (spectrum, convolved) = work[..2 * padded_len].split_at_mut(padded_len);
        multiply(simd, buffer, &self.chirp, positions, spectrum);
        for &position in &positions[buffer.len()..] {
            spectrum[position as usize] = Zeroable::zeroed();
        }
        self.padded.run(simd, spectrum);
        multiply(simd, spectrum, &self.filter, positions, convolved);
        self.padded.run(simd, convolved);
        vectorized!(simd, || {
            // A second forward transform is the inverse, read backwards from point 0.
            buffer[0] = convolved[0];
            let backwards = convolved.iter().rev().zip(&self.chirp[1..]);
            for (point, (&value, &factor)) in buffer[1..].iter_mut().zip(backwards) {
                *point = (Points::new(simd, value) * Points::splat(simd, factor)).parts();
            }
        });
    }
}

fn multiply<S: Simd, T: Float>(
    simd: S,
    points: &[Point<S, T>],
    factors: &[Complex<T>],
    positions: &[u32],
    out: &mut [Point<S, T>],
) {
    vectorized!(simd, || {
        for ((&point, &factor), &position) in points.iter().zip(factors).zip(positions) {
            out[position as usize] =
                (Points::new(simd, point) * Points::splat(simd, factor)).parts();
        }
    });
}
