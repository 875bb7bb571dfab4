//! QR iteration from Hessenberg form to Schur form.
//!
//! A real Schur form keeps a 2 × 2 block on its diagonal for each conjugate pair.

use std::ops::Range;

use num_complex::Complex64;

use super::corner::Block2x2;
use super::double::{Double, convert};
use crate::base::{Real, RowsMut, Scalar, kernels};
use crate::error::{Fault, Outcome};

/// A pair of shifts. For a real matrix, both are real or they are conjugates.
pub type Shifts = [Complex64; 2];

/// From this side on, a block is deflated early and swept with many shifts.
const CHAIN_SIDE: usize = 100;

/// Far more than any matrix is known to need for each eigenvalue.
const SWEEPS_PER_VALUE: usize = 100;

/// After this many sweeps without a deflation, exceptional shifts break the cycle.
const EXCEPTIONAL_PERIOD: usize = 8;

/// After this many, an entry is dropped if it is small compared with its whole block.
const MAX_STALLED_SWEEPS: usize = 5 * EXCEPTIONAL_PERIOD;

/// `h` and `basis` change together, so that `basisᴴ h basis` stays the same.
pub struct Schur<'a, T> {
    pub h: RowsMut<'a, T>,
    /// If it has no columns, only the blocks on the diagonal of `h` are kept up to date.
    pub basis: RowsMut<'a, T>,
    /// Whether some eigenvalues may be far smaller than the others.
    pub is_graded: bool,
}

impl<'a, T: Double> Schur<'a, T> {
    pub fn new(h: RowsMut<'a, T>, basis: RowsMut<'a, T>) -> Self {
        Self { h, basis, is_graded: false }
    }

    /// The rows and columns that must be updated when `block` is transformed.
    pub fn reach(&self, block: &Range<usize>) -> Range<usize> {
        if self.basis.width() > 0 { 0..self.h.height() } else { block.clone() }
    }

    pub fn iterate(&mut self) -> Outcome {
        let mut end = self.h.height();
        let (mut sweeps, mut stalled_sweeps) = (SWEEPS_PER_VALUE * end.max(10), 0);
        while end > 0 {
            let start = (1..end).rfind(|&row| self.is_negligible(row)).unwrap_or(0);
            if start > 0 {
                self.h[(start, start - 1)] = T::ZERO;
            }
            if end - start <= 2 {
                if end - start == 2 {
                    self.split(start);
                }
                (end, stalled_sweeps) = (start, 0);
                continue;
            }
            sweeps = sweeps.checked_sub(1).ok_or(Fault::NoConvergence)?;
            stalled_sweeps += 1;
            if stalled_sweeps > MAX_STALLED_SWEEPS && self.drop_rounding_errors(start..end) {
                continue;
            }
            if stalled_sweeps % EXCEPTIONAL_PERIOD == 0 {
                let shifts = match stalled_sweeps / EXCEPTIONAL_PERIOD {
                    round if round % 2 == 0 => self.perturbed_shifts(end, round),
                    round if round % 4 == 1 => self.exceptional_shifts(end - 1),
                    _ => self.exceptional_shifts(start + 2),
                };
                self.chase_one(start..end, shifts);
            } else if end - start < CHAIN_SIDE {
                self.chase_one(start..end, self.corner_shifts(end));
            } else {
                self.sweep_large(start..end)?;
            }
        }
        Ok(())
    }

    /// Ahues and Tisseur's test (1997) of the entry to the left of the diagonal in `row`, which
    /// spares the small eigenvalues of a graded matrix.
    fn is_negligible(&self, row: usize) -> bool {
        let h = self.h.view();
        let (below, before, after) =
            (h[(row, row - 1)].abs1(), h[(row - 1, row - 1)], h[(row, row)]);
        if below <= f64::TINY {
            return true;
        }
        let mut neighbours = before.abs1() + after.abs1();
        if neighbours == 0.0 {
            let others = [row - 1, row + 1].into_iter().filter(|row| (1..h.height()).contains(row));
            neighbours = others.map(|row| h[(row, row - 1)].abs1()).sum();
        }
        if below > f64::EPSILON * neighbours {
            return false;
        }
        let (above, gap, own) = (h[(row - 1, row)].abs1(), (before - after).abs1(), after.abs1());
        let size = below.max(above) + gap.max(own);
        let bound = f64::EPSILON * gap.min(own) * (gap.max(own) / size);
        below.min(above) * (below.max(above) / size) <= bound.max(f64::TINY)
    }

    /// Zeroes the entries below the diagonal that are within a rounding error of the largest in
    /// `block`, which is backward stable. Returns whether there were any.
    fn drop_rounding_errors(&mut self, block: Range<usize>) -> bool {
        let largest = kernels::largest_part(self.h.view().block(block.clone(), block.clone()));
        let (noise, mut has_dropped) = (f64::EPSILON * largest.unwrap_or(0.0), false);
        for row in block.start + 1..block.end {
            if self.h[(row, row - 1)].abs1() <= noise {
                (self.h[(row, row - 1)], has_dropped) = (T::ZERO, true);
            }
        }
        has_dropped
    }

    /// Makes the 2 × 2 block at `at` triangular, if its eigenvalues allow.
    pub fn split(&mut self, at: usize) {
        let corner = Block2x2::of(self.h.view(), at);
        if corner.splits::<T>() {
            self.rotate_to(at, corner);
        }
    }

    pub fn rotate_to(&mut self, at: usize, Block2x2 { values, vector }: Block2x2) {
        let scale = vector[0].abs1().max(vector[1].abs1()).unit_scale();
        let vector = vector.map(|entry| entry * scale);
        let length = kernels::norm(&vector);
        let [cos, sin] = vector.map(|entry| convert::<_, T>(entry / length));
        let reach = self.reach(&(at..at + 2));
        for mut rows in [self.h.block(.., at..reach.end), self.basis.reborrow()] {
            let [first, second] = rows.rows([at, at + 1]);
            for (x, y) in first.iter_mut().zip(second) {
                (*x, *y) = (cos.conj() * *x + sin.conj() * *y, cos * *y - sin * *x);
            }
        }
        for row in reach.start..at + 2 {
            let (x, y) = (self.h[(row, at)], self.h[(row, at + 1)]);
            (self.h[(row, at)], self.h[(row, at + 1)]) =
                (x * cos + y * sin, y * cos.conj() - x * sin.conj());
        }
        [self.h[(at, at)], self.h[(at + 1, at + 1)]] = values.map(convert);
        self.h[(at + 1, at)] = T::ZERO;
    }

    /// Wilkinson's shift twice, or Francis's conjugate pair.
    fn corner_shifts(&self, end: usize) -> Shifts {
        let corner = Block2x2::of(self.h.view(), end - 2);
        if corner.splits::<T>() { [corner.values[1]; 2] } else { corner.values }
    }

    /// The exceptional shifts of Martin, Peters and Wilkinson (1970), from the entries about `row`.
    fn exceptional_shifts(&self, row: usize) -> Shifts {
        let size = self.h[(row, row - 1)].abs1() + self.h[(row - 1, row - 2)].abs1();
        let centre: Complex64 = convert(self.h[(row, row)]);
        [1.0, -1.0].map(|sign| centre + size * Complex64::new(0.75, sign * 0.4375_f64.sqrt()))
    }

    /// The corner's shifts, moved by about the entry that joins it to the rest. The eigenvalues of
    /// weakly joined blocks are about that far apart, and the unmoved shifts may lie exactly
    /// between them.
    fn perturbed_shifts(&self, end: usize, round: usize) -> Shifts {
        let perturbation =
            Complex64::from_polar(0.75 * self.h[(end - 2, end - 3)].abs1(), round as f64);
        let shift = self.corner_shifts(end)[0] + perturbation;
        [shift, shift.conj()]
    }

    fn sweep_large(&mut self, block: Range<usize>) -> Outcome {
        let wanted = (block.len() / 16).clamp(6, 32 + block.len() / 200);
        let window = if block.len() > 500 { 3 * wanted } else { 2 * wanted };
        let (deflated, values) = self.deflate_early(block.clone(), window)?;
        // While deflation finds this much, it is cheaper than a sweep.
        if 7 * deflated > window {
            return Ok(());
        }
        let mut shifts = pair_up::<T>(values);
        shifts.truncate(wanted);
        self.chase_chain(block.start..block.end - deflated, &shifts)
    }
}

/// Pairs up eigenvalues as shifts, smallest first. An odd one is left out.
fn pair_up<T: Double>(mut values: Vec<Complex64>) -> Vec<Shifts> {
    values.sort_by(|x, y| x.abs1().total_cmp(&y.abs1()));
    let mut waiting = None;
    let pair = |value: Complex64| {
        if !T::IS_COMPLEX && value.im != 0.0 {
            return (value.im > 0.0).then_some([value, value.conj()]);
        }
        let partner = waiting.take();
        waiting = partner.is_none().then_some(value);
        partner.map(|partner| [partner, value])
    };
    values.into_iter().filter_map(pair).collect()
}
