//! Balancing (Parlett and Reinsch, 1969), by the rule of James, Langou and Lowery (2014).
//!
//! A permutation exposes the eigenvalues that need no arithmetic. Exact scaling then evens out the
//! norms of each row and its column, which can shrink the matrix and its rounding errors a lot.
//! Last, a graded matrix is put large end first, the order in which QR iteration keeps the digits
//! of its small eigenvalues.

use std::ops::Range;

use num_complex::Complex64;
use polyad_runtime::Scratch;

use super::double::Double;
use crate::base::{Real, RowsMut, kernels};
use crate::error::Outcome;

/// A row and its column are scaled only if that shrinks their norms to this fraction.
const WORTHWHILE: f64 = 0.95;

/// A matrix counts as graded if the sizes of two indices are this far apart.
const GRADED: f64 = 256.0;

/// Index `k` of the balanced matrix is `sources[k]` of the original, scaled by `scales[k]`.
pub struct Balance {
    sources: Scratch<usize>,
    scales: Scratch<f64>,
    /// Whether the rows and columns are still of very different sizes.
    pub is_graded: bool,
}

impl Balance {
    /// Balances `a`, which must be normalised.
    pub fn new<T: Double>(mut a: RowsMut<T>) -> Outcome<Self> {
        let n = a.height();
        let (sources, scales) = (Scratch::collect(0..n)?, Scratch::filled(n, 1.0)?);
        let mut balance = Self { sources, scales, is_graded: false };
        let core = balance.isolate(&mut a);
        let mut sizes = balance.equilibrate(&mut a, core.clone())?;
        let largest = sizes.iter().copied().fold(0.0, f64::max);
        balance.is_graded = sizes.iter().any(|size| size * GRADED < largest);
        // Do not sort a matrix that is already Hessenberg: reducing it would lose more accuracy
        // than sorting gains.
        let is_below_band = |row: usize| a.view().row(row)[..row - 1].iter().any(|&x| x != T::ZERO);
        if balance.is_graded && (core.start + 2..core.end).any(is_below_band) {
            balance.sort(&mut a, core.start, &mut sizes);
        }
        Ok(balance)
    }

    /// Makes `a` triangular outside the range that it returns.
    fn isolate<T: Double>(&mut self, a: &mut RowsMut<T>) -> Range<usize> {
        let mut core = 0..a.height();
        let is_isolated = |core: &Range<usize>, index: usize, entry: &dyn Fn(usize) -> T| {
            core.clone().all(|other| other == index || entry(other) == T::ZERO)
        };
        while let Some(row) =
            core.clone().rfind(|&row| is_isolated(&core, row, &|col| a[(row, col)]))
        {
            core.end -= 1;
            self.exchange(a, row, core.end);
        }
        while let Some(col) =
            core.clone().find(|&col| is_isolated(&core, col, &|row| a[(row, col)]))
        {
            self.exchange(a, col, core.start);
            core.start += 1;
        }
        core
    }

    fn exchange<T: Double>(&mut self, a: &mut RowsMut<T>, first: usize, second: usize) {
        if first != second {
            self.sources.swap(first, second);
            self.scales.swap(first, second);
            let [x, y] = a.rows([first, second]);
            x.swap_with_slice(y);
            (0..a.height()).for_each(|row| a.row(row).swap(first, second));
        }
    }

    /// Returns the size of each index of the core: the norm of its row plus that of its column.
    fn equilibrate<T: Double>(
        &mut self,
        a: &mut RowsMut<T>,
        core: Range<usize>,
    ) -> Outcome<Scratch<f64>> {
        let (mut column, mut sizes) = (Scratch::new(core.len())?, Scratch::new(core.len())?);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for index in core.clone() {
                column.iter_mut().zip(core.clone()).for_each(|(to, row)| *to = a[(row, index)]);
                let (down, across) =
                    (kernels::norm(&column), kernels::norm(&a.row(index)[core.clone()]));
                sizes[index - core.start] = down + across;
                if down.min(across) < f64::TINY {
                    continue;
                }
                // The power of two that is nearest to `√(across / down)`, but bounded, since
                // entries outside the core grow with it.
                let ideal = std::f64::consts::SQRT_2 * across.sqrt() / down.sqrt();
                let scale =
                    (self.scales[index] / ideal.unit_scale()).clamp(1.0 / f64::LARGE, f64::LARGE);
                let factor = scale / self.scales[index];
                if down * factor + across / factor < WORTHWHILE * (down + across) {
                    (self.scales[index], has_changed) = (scale, true);
                    let diagonal = a[(index, index)];
                    a.row(index).iter_mut().for_each(|x| *x = x.divided(factor));
                    (0..a.height())
                        .for_each(|row| a[(row, index)] = a[(row, index)].scaled(factor));
                    a[(index, index)] = diagonal;
                }
            }
        }
        Ok(sizes)
    }

    /// Puts the indices from `start` on in order of falling `sizes`.
    fn sort<T: Double>(&mut self, a: &mut RowsMut<T>, start: usize, sizes: &mut [f64]) {
        for position in 0..sizes.len() {
            let larger =
                |best: usize, next: usize| if sizes[next] > sizes[best] { next } else { best };
            let next = (position..sizes.len()).fold(position, larger);
            sizes.swap(position, next);
            self.exchange(a, start + position, start + next);
        }
    }

    /// Turns an eigenvector of the balanced matrix into one of the original.
    pub fn undo(&self, balanced: &[Complex64], original: &mut [Complex64]) {
        for ((&source, &scale), entry) in self.sources.iter().zip(&*self.scales).zip(balanced) {
            original[source] = entry * scale;
        }
    }
}
