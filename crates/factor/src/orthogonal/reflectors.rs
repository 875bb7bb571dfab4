//! A product of reflectors, applied a block at a time.
//!
//! A block `H₁ ⋯ Hₖ` is `I - Uᴴ T U`, where the rows of `U` are the reflectors and `T` is upper
//! triangular (Schreiber and Van Loan, 1989).

use std::ops::Range;

use polyad_runtime::{cost_of_cycles, threads_for, try_for_each_item};

use super::reflector::reflect;
use crate::base::{Matrix, Rows, RowsMut, Scalar, batch, kernels, line, product, transfer};
use crate::error::Outcome;

/// With fewer rows to transform, or fewer reflectors, computing a block's `T` costs more than it
/// saves.
const BLOCKED_ROWS: usize = 12;

/// Up to this size, rows and reflectors fit in the level-1 cache together, so blocks do not pay.
const BLOCKED_BYTES: usize = 16 << 10;

/// Reflector `j` is the row `j` of `vectors`, in which it starts at column `j + shift`. Before that
/// the row is zero.
pub struct Reflectors<T> {
    pub(super) vectors: Matrix<T>,
    /// The `T` of each block, one below another. Its diagonal holds each `τ`.
    pub(super) triangles: Matrix<T>,
    /// How many reflectors have their whole `T` computed, rather than only its diagonal.
    pub(super) completed: usize,
    count: usize,
    len: usize,
    shift: usize,
}

impl<T: Scalar> Reflectors<T> {
    /// Room for `count` reflectors of rows of `len`, in `vectors`, which may be larger.
    pub(super) fn new(vectors: Matrix<T>, count: usize, len: usize, shift: usize) -> Outcome<Self> {
        let block = if count * T::COST > 600 { 64 } else { 32 };
        let triangles = Matrix::new(count, count.clamp(1, block))?;
        Ok(Self { vectors, triangles, completed: 0, count, len, shift })
    }

    /// The length of the rows that the reflectors act on.
    pub fn len(&self) -> usize {
        self.len
    }

    pub(super) fn block_len(&self) -> usize {
        self.triangles.view().width()
    }

    pub(super) fn set_tau(&mut self, index: usize, tau: T) {
        let col = index % self.block_len();
        self.triangles.view_mut()[(index, col)] = tau;
    }

    fn blocks(&self) -> impl DoubleEndedIterator<Item = Range<usize>> + use<T> {
        let (count, len) = (self.count, self.block_len());
        (0..count).step_by(len).map(move |start| start..count.min(start + len))
    }

    /// `x = x Hₖᴴ ⋯ H₁ᴴ`, which undoes the reduction.
    pub fn restore(&mut self, x: RowsMut<T>) -> Outcome {
        self.apply_adjoint(x, false)
    }

    /// Fills `x` with the first rows of `Hₖᴴ ⋯ H₁ᴴ`.
    pub fn expand(&mut self, mut x: RowsMut<T>) -> Outcome {
        transfer::by_bands(x.reborrow(), |start, mut band| {
            band.block(.., ..start).fill_zero();
            band.block(.., start..).fill_identity();
        });
        self.apply_adjoint(x, true)
    }

    /// A reflector leaves alone the rows of an identity that come before its first column.
    fn apply_adjoint(&mut self, mut x: RowsMut<T>, is_identity: bool) -> Outcome {
        let (height, shift) = (x.height(), self.shift);
        let first_row = |col: usize| if is_identity { col.min(height) } else { 0 };
        if !should_block::<T>(self.count, height, self.len) {
            let (vectors, triangles) = (self.vectors.view(), self.triangles.view());
            for block in self.blocks().rev() {
                for index in block.clone().rev() {
                    let (col, tau) = (index + shift, triangles[(index, index - block.start)]);
                    let u = &vectors.row(index)[col..self.len];
                    reflect(x.block(first_row(col).., col..), u, tau.conj());
                }
            }
            return Ok(());
        }
        self.complete()?;
        // Bands of rows need nothing from each other, but only equal ones keep the threads busy.
        let threads = threads_for(cost_of_cycles(batch::cycles::<T>(height, self.len, 2)));
        let bands = if is_identity || height < 4 * BLOCKED_ROWS * threads { 1 } else { threads };
        try_for_each_item(x.bands(height.div_ceil(bands)), &|(_, mut band)| {
            self.blocks().rev().try_for_each(|block| {
                let col = block.start + shift;
                let u = self.vectors.view().block(block.clone(), col..self.len);
                let mut t = Matrix::new(block.len(), block.len())?;
                transfer::adjoint(
                    t.view_mut(),
                    self.triangles.view().block(block.clone(), ..block.len()),
                );
                let units = if is_identity { block.len() } else { 0 };
                apply_block(band.block(first_row(col).., col..), u, t.view(), units)
            })
        })
    }

    fn complete(&mut self) -> Outcome {
        let (first, len) = (std::mem::replace(&mut self.completed, self.count), self.block_len());
        let (vectors, cols, shift) = (self.vectors.view(), self.len, self.shift);
        let blocks = self.triangles.view_mut().into_block(first.., ..).bands(len);
        try_for_each_item(blocks, &|(offset, t)| {
            let (start, len) = (first + offset, t.height());
            let u = vectors.block(start..start + len, start + shift..cols);
            complete_triangle(t.into_block(.., ..len), u)
        })
    }
}

/// Whether blocks are the quicker way to apply `count` reflectors to a `(height, len)` matrix.
pub(super) fn should_block<T>(count: usize, height: usize, len: usize) -> bool {
    count.min(height) >= BLOCKED_ROWS && height * len * size_of::<T>() > BLOCKED_BYTES
}

/// Finds the `T` of the block `u`, given its diagonal.
pub(super) fn complete_triangle<T: Scalar>(mut t: RowsMut<T>, u: Rows<T>) -> Outcome {
    let len = t.height();
    let mut gram = Matrix::new(len, len)?;
    product::multiply_adjoint(gram.view_mut(), u, u)?;
    let mut gram = gram.view_mut();
    for index in (0..len).rev() {
        let (mut above, below) = t.reborrow().split_rows(index + 1);
        let (row, weights) = (above.row(index), &mut gram.row(index)[index + 1..]);
        let tau = row[index];
        weights.iter_mut().for_each(|weight| *weight *= tau);
        row.fill(T::ZERO);
        kernels::subtract_rows(row, below.view(), weights);
        row[index] = tau;
    }
    Ok(())
}

/// `x = x (I - uᴴ t u)`. The first `units` rows and columns of `x` must be those of an identity
/// matrix.
pub(super) fn apply_block<T: Scalar>(
    x: RowsMut<T>,
    u: Rows<T>,
    t: Rows<T>,
    units: usize,
) -> Outcome {
    let apply = |x: RowsMut<T>, first: usize| {
        let (height, len) = (x.height(), u.height());
        let (mut along, mut mixed) = (Matrix::new(height, len)?, Matrix::new(height, len)?);
        let known = units.saturating_sub(first).min(height);
        let (known_part, rest) = along.view_mut().split_rows(known);
        if known > 0 {
            transfer::adjoint(known_part, u.block(.., first..first + known));
        }
        if known < height {
            product::multiply_adjoint(
                rest,
                x.view().block(known.., units..),
                u.block(.., units..),
            )?;
        }
        product::multiply(mixed.view_mut(), along.view(), t)?;
        product::subtract(x, mixed.view(), u)
    };
    // Where the rows are few and long, the products share them out better by columns.
    let threads = threads_for(cost_of_cycles(x.height() * x.width() * u.height() / line::<T>()));
    let is_tall = x.height() >= 4 * BLOCKED_ROWS * threads && 8 * x.height() > x.width();
    let height = x.height().div_ceil(if is_tall { threads } else { 1 });
    try_for_each_item(x.bands(height), &|(first, band)| apply(band, first))
}
