//! The step between the two halves of a long transform.

use num_complex::Complex;
use polyad_simd::{MAX_LANES, Simd, Vector, vectorized};

use super::points::{Point, Points};
use crate::float::Float;
use crate::roots::{Direction, narrow, root};

/// The roots that join the transforms of a matrix's columns into one of all its points.
///
/// The root for a frequency and a column is kept as two factors, which take little memory.
pub(crate) struct Twiddles<T> {
    pub(super) columns: usize,
    /// For each multiple of `MAX_LANES` columns, the factor at each position in the buffer.
    coarse: Vec<Complex<T>>,
    /// For each position, the real and the imaginary parts of the factors for `MAX_LANES` columns.
    fine: Vec<[[T; MAX_LANES]; 2]>,
}

impl<T: Float> Twiddles<T> {
    pub fn new(rows: usize, columns: usize, direction: Direction) -> Self {
        let factor = |position: usize, column: usize| {
            let frequency = match direction {
                Direction::Forward => position,
                Direction::Inverse => (rows - position) % rows,
            };
            narrow::<T>(root(frequency * column, rows * columns, direction))
        };
        let coarse = |column| (0..rows).map(move |position| factor(position, column));
        let fine = |position| {
            let factors: [_; MAX_LANES] = std::array::from_fn(|column| factor(position, column));
            [factors.map(|factor| factor.re), factors.map(|factor| factor.im)]
        };
        Self {
            columns,
            coarse: (0..columns).step_by(MAX_LANES).flat_map(coarse).collect(),
            fine: (0..rows).map(fine).collect(),
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.coarse[..]) + size_of_val(&self.fine[..])
    }

    pub(super) fn apply<S: Simd>(&self, simd: S, first_column: usize, buffer: &mut [Point<S, T>]) {
        let coarse = &self.coarse[first_column / MAX_LANES * self.fine.len()..];
        let lanes = first_column % MAX_LANES..first_column % MAX_LANES + Vector::<S, T>::LANES;
        let vector = |parts: &[T; MAX_LANES]| {
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(&parts[lanes.clone()]))
        };
        vectorized!(simd, || {
            for ((point, [re, im]), &coarse) in buffer.iter_mut().zip(&self.fine).zip(coarse) {
                let factor =
                    Points::new(simd, [vector(re), vector(im)]) * Points::splat(simd, coarse);
                *point = (Points::new(simd, *point) * factor).parts();
            }
        });
    }
}
