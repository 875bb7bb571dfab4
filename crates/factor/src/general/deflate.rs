//! Aggressive early deflation (Braman, Byers and Mathias, 2002).
//!
//! A window at the bottom of a block is taken to Schur form, which spreads the one entry to its
//! left into a spike. An eigenvalue whose part of the spike is negligible has converged, often long
//! before any entry below the diagonal is small. The others make good shifts.

use std::ops::Range;

use num_complex::Complex64;

use super::corner::{self, Block2x2};
use super::double::Double;
use super::schur::Schur;
use super::small_reflector::SmallReflector;
use crate::base::{Matrix, Real, Rows, RowsMut, Scalar, product, transfer};
use crate::error::Outcome;
use crate::orthogonal::hessenberg;

impl<T: Double> Schur<'_, T> {
    /// Looks at the last `len < block.len()` rows. Returns how many have converged, and the
    /// eigenvalues of the others.
    pub fn deflate_early(
        &mut self,
        block: Range<usize>,
        len: usize,
    ) -> Outcome<(usize, Vec<Complex64>)> {
        let (window, start) = (block.end - len..block.end, block.end - len);
        let link = self.h[(start, start - 1)];
        // The first column is for the spike, and the first row makes the matrix square.
        let (mut bordered, mut turn) = (Matrix::zeroed(len + 1, len + 1)?, Matrix::new(len, len)?);
        let mut inner = Schur::new(bordered.view_mut().into_block(1.., 1..), turn.view_mut());
        transfer::copy(inner.h.reborrow(), self.h.view().block(window.clone(), window.clone()));
        inner.basis.fill_identity();
        inner.iterate()?;
        let kept = inner.sink_converged(link.abs1());
        let values = corner::eigenvalues(inner.h.view().block(..kept, ..kept));
        if kept == len {
            return Ok((0, values));
        }

        let (mut bordered, mut turn) = (bordered.view_mut(), turn.view_mut());
        (0..kept).for_each(|row| bordered[(row + 1, 0)] = turn[(row, 0)] * link);
        let mut restoring = Matrix::new(kept + 1, kept + 1)?;
        hessenberg::reduce(bordered.block(..=kept, ..=kept))?.expand(restoring.view_mut())?;
        let restoring = restoring.view().block(1.., 1..);
        multiply_left(restoring, bordered.block(1..=kept, kept + 1..))?;
        multiply_left(restoring, turn.block(..kept, ..))?;

        let (reach, turn) = (self.reach(&block), turn.view());
        transfer::copy(
            self.h.block(window.clone(), start - 1..block.end),
            bordered.view().block(1.., ..),
        );
        multiply_left(turn, self.h.block(window.clone(), block.end..reach.end))?;
        multiply_left(turn, self.basis.block(window.clone(), ..))?;
        let above = self.h.block(reach.start..start, window);
        let mut turned = Matrix::new(above.height(), len)?;
        product::multiply_adjoint(turned.view_mut(), above.view(), turn)?;
        transfer::copy(above, turned.view());
        Ok((len - kept, values))
    }

    /// Moves the blocks that have not converged to the top, and returns the rows that they fill.
    fn sink_converged(&mut self, link: f64) -> usize {
        let (mut tested, mut end) = (0, self.h.height());
        while tested < end {
            let side = corner::side_until(self.h.view(), end);
            let mut at = end - side;
            let size = match side {
                1 => self.h[(at, at)].abs1(),
                _ => Block2x2::of(self.h.view(), at).values[0].abs1(),
            };
            let bound = (f64::EPSILON * if size == 0.0 { link } else { size }).max(f64::TINY);
            if (at..end).all(|row| link * self.basis[(row, 0)].abs1() <= bound) {
                end = at;
                continue;
            }
            while at > tested {
                let other = corner::side_until(self.h.view(), at);
                if !self.exchange(at - other, other, side) {
                    break;
                }
                at -= other;
            }
            tested = at + side;
        }
        end
    }

    /// Exchanges neighbouring blocks of these sides (Bai and Demmel, 1993), unless their
    /// eigenvalues are too close for that to be accurate. Returns whether it did.
    fn exchange(&mut self, at: usize, upper: usize, lower: usize) -> bool {
        let len = upper + lower;
        let mut room = [T::ZERO; 16];
        let mut trial = RowsMut::packed(&mut room, len, len);
        let mut size = 0.0;
        for row in 0..len {
            trial.row(row).copy_from_slice(&self.h.row(at + row)[at..at + len]);
            size = trial.row(row).iter().fold(size, |size, x| x.abs1().max(size));
        }
        let noise = (f64::EPSILON * size).max(f64::TINY);

        // The reflectors that turn the lower block's invariant subspace into the first axes.
        let mut subspace = invariant_subspace(trial.view(), upper, noise);
        let mut subspace = RowsMut::packed(&mut subspace, len, lower);
        let mut reflectors = [SmallReflector::zeroing(0, &[T::ZERO; 2]).0; 2];
        let reflectors = &mut reflectors[..lower];
        for (col, reflector) in reflectors.iter_mut().enumerate() {
            let column: [T; 4] = std::array::from_fn(|i| subspace[((col + i).min(len - 1), col)]);
            *reflector = SmallReflector::zeroing(col, &column[..len - col]).0;
            SmallReflector::reflect_rows(&[*reflector], subspace.block(.., col + 1..), 0);
        }
        // Two single eigenvalues can always be exchanged.
        if len > 2 {
            SmallReflector::reflect_rows(reflectors, trial.reborrow(), 0);
            reflectors.iter().for_each(|reflector| reflector.reflect_columns(trial.reborrow()));
            if (lower..len)
                .any(|row| trial.row(row)[..lower].iter().any(|x| x.abs1() > 10.0 * noise))
            {
                return false;
            }
        }
        reflectors.iter_mut().for_each(|reflector| reflector.start += at);
        SmallReflector::reflect_rows(reflectors, self.h.block(.., at..), 0);
        SmallReflector::reflect_rows(reflectors, self.basis.reborrow(), 0);
        reflectors
            .iter()
            .for_each(|reflector| reflector.reflect_columns(self.h.block(..at + len, ..)));
        self.h.block(at + lower..at + len, at..at + lower).fill_zero();
        true
    }
}

/// `x = factor x`.
fn multiply_left<T: Scalar>(factor: Rows<T>, x: RowsMut<T>) -> Outcome {
    let mut result = Matrix::new(x.height(), x.width())?;
    product::multiply(result.view_mut(), factor, x.view())?;
    transfer::copy(x, result.view());
    Ok(())
}

/// For `t = [[A, C], [0, B]]`, where `A` has side `upper`, the rows of `[X; I]` with
/// `X B - A X = C`. Pivots below `noise` are raised to it.
fn invariant_subspace<T: Double>(t: Rows<T>, upper: usize, noise: f64) -> [T; 8] {
    let lower = t.height() - upper;
    let unknowns = upper * lower;
    // One equation for each entry of `X`, with its right side last.
    let mut system = [[T::ZERO; 5]; 4];
    for (index, equation) in system.iter_mut().enumerate().take(unknowns) {
        let (row, col) = (index / lower, index % lower);
        (0..lower).for_each(|k| equation[row * lower + k] += t[(upper + k, upper + col)]);
        (0..upper).for_each(|k| equation[k * lower + col] -= t[(row, k)]);
        equation[4] = t[(row, upper + col)];
    }
    for step in 0..unknowns {
        let size = |row: &usize| system[*row][step].abs1();
        let pivot = (step..unknowns).max_by(|x, y| size(x).total_cmp(&size(y))).unwrap_or(step);
        system.swap(step, pivot);
        if system[step][step].abs1() < noise {
            system[step][step] = T::from_real(noise);
        }
        let pivot = system[step];
        for equation in &mut system[step + 1..unknowns] {
            let multiplier = equation[step].div_by(pivot[step]);
            equation.iter_mut().zip(pivot).for_each(|(x, y)| *x -= multiplier * y);
        }
    }
    let mut x = [T::ZERO; 8];
    for (step, equation) in system.iter().enumerate().take(unknowns).rev() {
        let sum = (step + 1..unknowns).fold(equation[4], |sum, k| sum - equation[k] * x[k]);
        x[step] = sum.div_by(equation[step]);
    }
    (0..lower).for_each(|k| x[unknowns + k * lower + k] = T::ONE);
    x
}
