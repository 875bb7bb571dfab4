//! Solutions and inverses from an LU factorisation.

use polyad_runtime::{Scratch, available_threads, cost_of_cycles, threads_for, try_for_each_item};

use super::lu::Lu;
use super::triangular::{self, solve_strip};
use crate::base::stack::{Diagonal, Triangle};
use crate::base::{Rows, RowsMut, Scalar, batch, line};
use crate::error::Outcome;

/// Up to this side, an inverse is found as the solution for an identity matrix.
const PLAIN_INVERSE_SIDE: usize = 64;

/// The factorisation of a square matrix that is not singular.
pub struct Solver<T> {
    lu: Lu<T>,
    order: Scratch<usize>,
}

impl<T: Scalar> Solver<T> {
    pub fn new(a: Rows<T>) -> Outcome<Self> {
        let lu = Lu::new(a)?;
        triangular::check_diagonal(lu.factors.view())?;
        Ok(Self { order: lu.row_order()?, lu })
    }

    pub fn solve(&self, b: Rows<T>, x: RowsMut<T>) -> Outcome {
        let width = triangular::strip_width::<T>(x.height(), x.width());
        try_for_each_item(x.strips(width), &|(start, mut strip)| {
            let b = b.block(.., start..start + strip.width());
            for (row, &source) in self.order.iter().enumerate() {
                match strip.row(row) {
                    [only] => *only = b[(source, 0)],
                    items => items.copy_from_slice(b.row(source)),
                }
            }
            self.substitute(0, strip)
        })
    }

    pub fn invert(&self, mut inverse: RowsMut<T>) -> Outcome {
        let n = inverse.height();
        if n <= PLAIN_INVERSE_SIDE {
            inverse.fill_zero();
            self.order.iter().enumerate().for_each(|(row, &col)| inverse[(row, col)] = T::ONE);
            return self.substitute(0, inverse);
        }
        // Leaving the permutation until last keeps `L⁻¹` triangular, which saves a quarter of the
        // work.
        let width = batch::part_len(n, (4 * available_threads()).max(n / 256), 4 * line::<T>());
        try_for_each_item(inverse.reborrow().strips(width), &|(start, mut strip)| {
            strip.block(..start, ..).fill_zero();
            strip.block(start.., ..).fill_identity();
            self.substitute(start, strip)
        })?;
        let height = batch::part_len(n, threads_for(cost_of_cycles(n * n)), 1);
        try_for_each_item(inverse.bands(height), &|(_, mut band)| {
            let mut old = Scratch::new(n)?;
            for row in 0..band.height() {
                let row = band.row(row);
                old.copy_from_slice(row);
                self.order.iter().zip(old.iter()).for_each(|(&col, &item)| row[col] = item);
            }
            Ok(())
        })
    }

    /// `x = U⁻¹ L⁻¹ x`, where `x` starts with `zeros` rows of zeros.
    fn substitute(&self, zeros: usize, mut x: RowsMut<T>) -> Outcome {
        let factors = self.lu.factors.view();
        let lower = factors.block(zeros.., zeros..);
        solve_strip(lower, Triangle::Lower, Diagonal::Unit, x.block(zeros.., ..))?;
        solve_strip(factors, Triangle::Upper, Diagonal::Stored, x)
    }
}
