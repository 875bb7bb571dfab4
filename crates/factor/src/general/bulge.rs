//! Implicit QR steps, which chase a bulge down the diagonal for each pair of shifts.
//!
//! Many bulges travel as a chain (Braman, Byers and Mathias, 2002). They advance inside a window,
//! and their reflectors then pass over the rest of the matrix a cache-sized piece at a time.

use std::ops::Range;

use num_complex::Complex64;
use polyad_runtime::try_for_each_item;

use super::double::{Double, convert};
use super::schur::{Schur, Shifts};
use super::small_reflector::SmallReflector;
use crate::base::{Matrix, RowsMut, Scalar, line, transfer};
use crate::error::Outcome;

/// The rows from one bulge of a chain to the next.
const SPACING: usize = 3;

/// The length of a piece, in cache lines.
const PIECE_LINES: usize = 4;

/// A part of the matrix outside a window.
enum Piece<'a, T> {
    /// It shares the window's rows.
    Beside(RowsMut<'a, T>),
    /// It shares the window's columns.
    Above(RowsMut<'a, T>),
}

impl<T: Double> Schur<'_, T> {
    /// One step on an unreduced `block` of at least three rows. A complex graded matrix uses only
    /// the first shift: a double shift is quicker, but squares the ratio of large to small entries.
    pub fn chase_one(&mut self, block: Range<usize>, shifts: Shifts) {
        if T::IS_COMPLEX && self.is_graded {
            return self.chase_single(block, convert(shifts[0]));
        }
        let reach = self.reach(&block);
        for at in block.start..block.end - 1 {
            let reflector = self.advance(&block, at, shifts, &reach);
            SmallReflector::reflect_rows(&[reflector], self.basis.reborrow(), 0);
        }
    }

    fn chase_single(&mut self, block: Range<usize>, shift: T) {
        let reach = self.reach(&block);
        let lower = (block.start + 1..block.end - 1).rfind(|&row| self.can_start_at(row, shift));
        let (top, h) = (lower.unwrap_or(block.start), &mut self.h);
        for at in top..block.end - 1 {
            let column = match at == top {
                true => [h[(at, at)] - shift, h[(at + 1, at)]],
                false => [h[(at, at - 1)], h[(at + 1, at - 1)]],
            };
            let reflector = SmallReflector::zeroing(at, &column).0;
            let left = if at == block.start { at } else { at - 1 };
            SmallReflector::reflect_rows(&[reflector], h.block(.., left..reach.end), 0);
            if left < at {
                h[(at + 1, left)] = T::ZERO;
            }
            reflector.reflect_columns(h.block(reach.start..block.end.min(at + 3), ..));
            SmallReflector::reflect_rows(&[reflector], self.basis.reborrow(), 0);
        }
    }

    /// Whether a step from `row` down would spill only a negligible entry to its left. A shift that
    /// has to pass two small entries on its way is lost in rounding (Francis, 1962).
    fn can_start_at(&self, row: usize, shift: T) -> bool {
        let h = self.h.view();
        let (head, below) = ((h[(row, row)] - shift).abs1(), h[(row + 1, row)].abs1());
        let diagonal = h[(row, row)].abs1() + h[(row + 1, row + 1)].abs1();
        h[(row, row - 1)].abs1() * (below / head) <= f64::EPSILON * diagonal
    }

    /// A step for each of `shifts`, which must not be empty.
    pub fn chase_chain(&mut self, block: Range<usize>, shifts: &[Shifts]) -> Outcome {
        let (steps, lag) = (block.len() - 1, SPACING * (shifts.len() - 1));
        let stride = (lag / 2).max(12);
        let mut reflectors = Vec::with_capacity(stride * shifts.len());
        for time in (0..steps + lag).step_by(stride) {
            let position =
                |time: usize, lag: usize| block.start + time.saturating_sub(lag).min(steps);
            let window = position(time, lag)..block.end.min(position(time + stride, 0) + 2);
            reflectors.clear();
            for (&shifts, lag) in shifts.iter().zip((0..).step_by(SPACING)) {
                let positions = position(time, lag)..position(time + stride, lag);
                reflectors.extend(positions.map(|at| self.advance(&block, at, shifts, &window)));
            }
            self.update_outside_window(self.reach(&block), window, &reflectors)?;
        }
        Ok(())
    }

    /// Makes a bulge at the top of `block`, or moves one on from row `at`, and transforms the part
    /// of the matrix that is within `reach`.
    fn advance(
        &mut self,
        block: &Range<usize>,
        at: usize,
        shifts: Shifts,
        reach: &Range<usize>,
    ) -> SmallReflector<T> {
        let (h, len) = (&mut self.h, (block.end - at).min(3));
        let reflector = if at == block.start {
            SmallReflector::zeroing(at, &first_column(h.block(at.., at..), shifts)).0
        } else {
            let mut column = [T::ZERO; 3];
            (0..len).for_each(|i| column[i] = std::mem::replace(&mut h[(at + i, at - 1)], T::ZERO));
            let reflector;
            (reflector, h[(at, at - 1)]) = SmallReflector::zeroing(at, &column[..len]);
            reflector
        };
        SmallReflector::reflect_rows(&[reflector], h.block(.., at..reach.end), 0);
        reflector.reflect_columns(h.block(reach.start..block.end.min(at + 4), ..));
        reflector
    }

    /// Applies `reflectors` to what lies within `reach` but outside `window`, and to the basis.
    fn update_outside_window(
        &mut self,
        reach: Range<usize>,
        window: Range<usize>,
        reflectors: &[SmallReflector<T>],
    ) -> Outcome {
        let (len, first) = (PIECE_LINES * line::<T>(), window.start);
        let (above, below) = self.h.block(..window.end, ..reach.end).split_rows(first);
        let above = above.into_block(reach.start.., window.clone()).bands(len);
        let beside = below.into_block(.., window.end..).strips(len);
        let basis = self.basis.block(window, ..).strips(len);
        let pieces = (above.map(|(_, band)| Piece::Above(band)))
            .chain(beside.chain(basis).map(|(_, strip)| Piece::Beside(strip)));
        try_for_each_item(pieces, &|piece| {
            match piece {
                Piece::Beside(strip) => SmallReflector::reflect_rows(reflectors, strip, first),
                Piece::Above(band) => {
                    let mut adjoint = Matrix::new(band.width(), band.height())?;
                    transfer::adjoint(adjoint.view_mut(), band.view());
                    SmallReflector::reflect_rows(reflectors, adjoint.view_mut(), first);
                    transfer::adjoint(band, adjoint.view());
                }
            }
            Ok(())
        })
    }
}

/// A multiple of the first column of `(h - s₀)(h - s₁)`.
fn first_column<T: Double>(h: RowsMut<T>, shifts: Shifts) -> [T; 3] {
    let at = |row, col| convert::<T, Complex64>(h[(row, col)]);
    let (head, below) = (at(0, 0) - shifts[1], at(1, 0));
    let size = (head.abs1() + below.abs1()).max(f64::MIN_POSITIVE);
    let (head, below) = (head / size, below / size);
    let top = (at(0, 0) - shifts[0]) * head + at(0, 1) * below;
    let middle = ((at(0, 0) - shifts[0]) + (at(1, 1) - shifts[1])) * below;
    [top, middle, at(2, 1) * below].map(convert)
}
