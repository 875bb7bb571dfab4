//! The pass over a matrix that each step of a two-sided reduction makes.
//!
//! A step needs products of the matrix with its reflector before it can update the matrix. So one
//! pass applies the update of the last step and gathers the products for this one, while each band
//! of rows is in the level-1 cache (Howell, Demmel, Fulton, Hammarling and Marmol, 2008). Memory is
//! then read once a step, where LAPACK reads it twice.
//!
//! Matrices and vectors are padded with zeros to whole cache lines, and a pass starts on a line, so
//! no vector is partial or misaligned. Zeros in the vectors mask what is already reduced.

use polyad_runtime::{Scratch, for_each_item, threads_for};
use polyad_simd::{Simd, Span, Vector, spans, with_simd};

use crate::base::{CyclicBands, Matrix, RowsMut, Scalar, kernels, line};
use crate::error::Outcome;

/// The rows that share each load of a vector.
const BAND: usize = 4;

/// The cost of passing over one cache line of the matrix, for the thread budget.
const LINE_COST: usize = 49;

/// `len`, rounded up to whole lines, and so to whole bands.
pub fn padded<T>(len: usize) -> usize {
    len.next_multiple_of(line::<T>())
}

/// A `(height, width)` matrix of arbitrary elements inside a padding of zeros.
pub fn padded_matrix<T: Scalar>(height: usize, width: usize) -> Outcome<Matrix<T>> {
    let mut matrix = Matrix::new(padded::<T>(height), padded::<T>(width))?;
    let (top, mut bottom) = matrix.view_mut().split_rows(height);
    top.into_block(.., width..).fill_zero();
    bottom.fill_zero();
    Ok(matrix)
}

/// The update `x[i][j] -= Σ columns[k][i] · rows[k][j]` that the matrix still awaits.
pub struct Update<T> {
    pub columns: [Scratch<T>; 2],
    pub rows: [Scratch<T>; 2],
}

impl<T: Scalar> Update<T> {
    pub fn none(height: usize, width: usize) -> Outcome<Self> {
        let zeros = |len| Scratch::zeroed(padded::<T>(len));
        Ok(Self { columns: [zeros(height)?, zeros(height)?], rows: [zeros(width)?, zeros(width)?] })
    }

    /// Updates the row `index` from column `start` on, and leaves it out of later passes.
    pub fn apply_to_row(&mut self, index: usize, row: &mut [T], start: usize) {
        let factors =
            self.columns.each_mut().map(|col| -std::mem::replace(&mut col[index], T::ZERO));
        let rows = &self.rows;
        with_simd!(|simd| {
            for k in 0..2 {
                kernels::axpy(simd, &mut row[start..], factors[k], &rows[k][start..]);
            }
        });
    }

    /// The factors for the band that starts at `row`, negated.
    #[inline(always)]
    fn factors<S: Simd>(&self, simd: S, row: usize) -> [[Vector<S, T>; BAND]; 2] {
        let mut factors = [[Vector::zero(simd); BAND]; 2];
        for k in 0..2 {
            let column = &self.columns[k][row..row + BAND];
            for i in 0..BAND {
                factors[k][i] = Vector::splat(simd, -column[i]);
            }
        }
        factors
    }
}

/// Sums that each thread gathers in a row of its own, to be added up after the pass.
pub struct Sums<T>(Matrix<T>);

impl<T: Scalar> Sums<T> {
    /// For passes over a matrix with this many `elements`.
    pub fn new(len: usize, elements: usize) -> Outcome<Self> {
        Ok(Self(Matrix::new(thread_count::<T>(elements), len)?))
    }

    /// Runs `pass` on each thread's bands of `x` from row `from` on, and returns the totals.
    fn gather(
        &mut self,
        x: RowsMut<T>,
        from: usize,
        elements: usize,
        pass: impl Fn(CyclicBands<T>, &mut [T]) + Sync,
    ) -> &mut [T] {
        let mut sums = self.0.view_mut();
        let threads = thread_count::<T>(elements).min(sums.height());
        let parts = x.cyclic_bands(BAND, from, threads).zip(sums.block(..threads, ..).bands(1));
        for_each_item(parts, |(bands, (_, mut sums))| {
            sums.fill_zero();
            pass(bands, sums.row(0));
        });
        for thread in 1..threads {
            let [total, part] = sums.rows([0, thread]);
            with_simd!(|simd| kernels::axpy(simd, total, T::ONE, part));
        }
        sums.into_row(0)
    }
}

fn thread_count<T: Scalar>(elements: usize) -> usize {
    let lines = elements / line::<T>() * if T::IS_COMPLEX { 2 } else { 1 };
    threads_for(lines * LINE_COST)
}

/// Updates a Hermitian `x` from row and column `from` on, and returns `u x`, valid from there on.
///
/// `x` holds its upper triangle and the whole of each line-wide square on the diagonal.
pub fn hermitian<'a, T: Scalar>(
    x: RowsMut<T>,
    from: usize,
    update: &Update<T>,
    u: &[T],
    sums: &'a mut Sums<T>,
) -> &'a mut [T] {
    let elements = (x.height() - from).pow(2) / 2;
    sums.gather(x, from, elements, |bands, sums| {
        with_simd!(|simd| hermitian_bands(simd, bands, update, u, sums));
    })
}

#[inline(always)]
fn hermitian_bands<S: Simd, T: Scalar>(
    simd: S,
    bands: CyclicBands<T>,
    update: &Update<T>,
    u: &[T],
    sums: &mut [T],
) {
    let (len, width) = (u.len(), Vector::<S, T>::LANES);
    let vectors = [&update.rows[0][..len], &update.rows[1][..len]];
    for (row, mut band) in bands {
        let (mut rows, factors) = (band.rows([0, 1, 2, 3]), update.factors(simd, row));
        let (mut dots, mut weights) = ([Vector::zero(simd); BAND], [Vector::zero(simd); BAND]);
        for i in 0..BAND {
            weights[i] = Vector::splat(simd, u[row + i]);
        }
        let square = row - row % line::<T>();
        for start in (square..square + line::<T>()).step_by(width) {
            let span = Span::whole(simd, start, len);
            let (new, u) = (apply(span, &mut rows, factors, vectors), span.load(u));
            for i in 0..BAND {
                dots[i] = dots[i].add_conj_product(new[i], u);
            }
        }
        spans!(cover_from(simd, square + line::<T>(), len), |span| {
            let (new, u) = (apply(span, &mut rows, factors, vectors), span.load(u));
            let mut sum = span.load(sums);
            for i in 0..BAND {
                dots[i] = dots[i].add_conj_product(new[i], u);
                sum = sum.add_product(weights[i], new[i]);
            }
            span.store(sums, sum);
        });
        for i in 0..BAND {
            sums[row + i] += dots[i].reduce_sum();
        }
    }
}

/// Updates one span of a band, and returns its new values.
#[inline(always)]
fn apply<S: Simd, T: Scalar>(
    span: Span<S, T>,
    rows: &mut [&mut [T]; BAND],
    factors: [[Vector<S, T>; BAND]; 2],
    vectors: [&[T]; 2],
) -> [Vector<S, T>; BAND] {
    let (first, second) = (span.load(vectors[0]), span.load(vectors[1]));
    let mut new = [first; BAND];
    for i in 0..BAND {
        new[i] = span.load(rows[i]).add_product(factors[0][i], first);
        new[i] = new[i].add_product(factors[1][i], second);
    }
    for i in 0..BAND {
        span.store(rows[i], new[i]);
    }
    new
}

/// How a general pass weighs the rows that it adds up.
#[derive(Clone, Copy)]
pub enum Weights {
    /// By the reflector, which then acts from both sides.
    Reflector,
    /// By the conjugate of what the reflector leaves in its first column. The first row is left
    /// out.
    FirstColumn,
}

/// One step of a reduction of a general matrix.
pub struct Step<'a, T> {
    /// The first row and column that the pass must cover.
    pub corner: (usize, usize),
    pub u: &'a [T],
    pub tau: T,
    pub weights: Weights,
}

/// What a general pass gathers, valid from the step's corner on.
pub struct Products<'a, T> {
    /// `τ x uᴴ`.
    pub along: &'a mut [T],
    pub weights: &'a mut [T],
    /// The weighted sum of the rows, before the reflector acts on them.
    pub combined: &'a mut [T],
}

impl<'a, T: Scalar> Products<'a, T> {
    /// The room that a `(height, width)` matrix needs.
    pub fn sums(height: usize, width: usize) -> Outcome<Sums<T>> {
        Sums::new(2 * padded::<T>(height) + padded::<T>(width), height * width)
    }

    #[inline(always)]
    fn within(sums: &'a mut [T], width: usize) -> Self {
        let (combined, rest) = sums.split_at_mut(width);
        let (along, weights) = rest.split_at_mut(rest.len() / 2);
        Self { along, weights, combined }
    }
}

/// Updates a general `x` and gathers the products for `step`.
pub fn general<'a, T: Scalar>(
    x: RowsMut<T>,
    update: &Update<T>,
    step: &Step<T>,
    sums: &'a mut Sums<T>,
) -> Products<'a, T> {
    let ((row, col), width) = (step.corner, x.width());
    let elements = (x.height() - row) * (width - col);
    let totals = sums.gather(x, row, elements, |bands, sums| {
        let products = Products::within(sums, width);
        with_simd!(|simd| general_bands(simd, bands, update, step, products));
    });
    Products::within(totals, width)
}

#[inline(always)]
fn general_bands<S: Simd, T: Scalar>(
    simd: S,
    bands: CyclicBands<T>,
    update: &Update<T>,
    &Step { corner: (first_row, first_col), u, tau, weights: weighing }: &Step<T>,
    Products { along, weights, combined }: Products<T>,
) {
    let (start, len) = (first_col - first_col % line::<T>(), u.len());
    let vectors = [&update.rows[0][..len], &update.rows[1][..len]];
    for (row, mut band) in bands {
        let (mut rows, factors) = (band.rows([0, 1, 2, 3]), update.factors(simd, row));
        let (mut dots, mut splats) = ([Vector::zero(simd); BAND], [Vector::zero(simd); BAND]);
        spans!(cover_from(simd, start, len), |span| {
            let (new, u) = (apply(span, &mut rows, factors, vectors), span.load(u));
            for i in 0..BAND {
                dots[i] = dots[i].add_conj_product(u, new[i]);
            }
        });
        for i in 0..BAND {
            let index = row + i;
            if index >= first_row {
                along[index] = tau * dots[i].reduce_sum();
                let (weight, is_added) = match weighing {
                    Weights::Reflector => (u[index], true),
                    Weights::FirstColumn => {
                        ((rows[i][first_col] - along[index]).conj(), index > first_row)
                    }
                };
                weights[index] = weight;
                splats[i] = Vector::splat(simd, if is_added { weight } else { T::ZERO });
            }
        }
        spans!(cover_from(simd, start, len), |span| {
            let mut sum = span.load(combined);
            for i in 0..BAND {
                sum = sum.add_product(splats[i], span.load(rows[i]));
            }
            span.store(combined, sum);
        });
    }
}
