//! LU with partial pivoting.
//!
//! A panel is factorised by halving (Toledo, 1997). With several threads, one factorises the next
//! panel while the others still apply the last (Strazdins's look-ahead, 1998).

use bytemuck::cast_slice;
use polyad_linalg::Number;
use polyad_runtime::{Scratch, available_threads, for_each_item, try_for_each_item};
use polyad_simd::{Simd, Span, Vector, spans, with_simd};

use super::{midpoint, triangular};
use crate::base::stack::{Diagonal, Triangle};
use crate::base::{
    Divisor, Matrix, Real, Rows, RowsMut, Scalar, batch, kernels, line, product, transfer,
};
use crate::error::Outcome;

/// The most columns that are eliminated one by one.
const LEAF: usize = 16;

/// The fewest pivots for which threads look ahead.
const LOOK_AHEAD_SIDE: usize = 144;

/// `L` below the diagonal and `U` on and above it, with the exchanges that led to them.
pub struct Lu<T> {
    pub factors: Matrix<T>,
    /// Step `k` exchanged rows `k` and `pivots[k]`.
    pub pivots: Scratch<usize>,
}

impl<T: Scalar> Lu<T> {
    /// A singular matrix is factorised too, and leaves a zero on the diagonal.
    pub fn new(a: Rows<T>) -> Outcome<Self> {
        let mut factors = Matrix::new(a.height(), a.width())?;
        let mut pivots = Scratch::new(a.height().min(a.width()))?;
        batch::parallel_if_large::<T, _>((a.height(), a.width()), 1, || {
            transfer::copy(factors.view_mut(), a);
            if pivots.len() >= LOOK_AHEAD_SIDE && available_threads() > 1 {
                factor_looking_ahead(factors.view_mut(), &mut pivots)
            } else {
                factor_by_halves(factors.view_mut(), &mut pivots)
            }
        })?;
        Ok(Self { factors, pivots })
    }

    /// For each row of `L U`, the row of the matrix that it equals.
    pub fn row_order(&self) -> Outcome<Scratch<usize>> {
        let mut order = Scratch::collect(0..self.factors.view().height())?;
        self.pivots.iter().enumerate().for_each(|(row, &pivot)| order.swap(row, pivot));
        Ok(order)
    }

    pub fn unpack(&self, mut lower: RowsMut<T>, mut upper: RowsMut<T>) {
        let (factors, k) = (self.factors.view(), self.pivots.len());
        for row in 0..factors.height() {
            let (left, right) = factors.row(row).split_at(row.min(k));
            lower.row(row)[..left.len()].copy_from_slice(left);
            if row < k {
                lower.row(row)[row..].fill(T::ZERO);
                lower[(row, row)] = T::ONE;
                upper.row(row)[..row].fill(T::ZERO);
                upper.row(row)[row..].copy_from_slice(right);
            }
        }
    }
}

fn factor_looking_ahead<T: Scalar>(mut a: RowsMut<T>, pivots: &mut [usize]) -> Outcome {
    let k = pivots.len();
    // A wider panel makes faster products, but keeps the other threads waiting for longer.
    let width = (k / 10).next_multiple_of(32).min(256);
    factor_by_halves(a.block(.., ..width), &mut pivots[..width])?;
    for start in (0..k).step_by(width) {
        let end = k.min(start + width);
        let (done, later) = pivots[start..].split_at_mut(end - start);
        let (panel, rest) = a.block(start.., start..).split_cols(done.len());
        let next_pivots = &mut later[..width.min(k - end)];
        let (next, rest) = rest.split_cols(next_pivots.len());
        let strip = batch::part_len(rest.width(), 4 * available_threads(), 4 * line::<T>());
        let others = rest.strips(strip).map(|(_, strip)| (strip, Default::default()));
        let tasks = std::iter::once((next, next_pivots)).chain(others);
        try_for_each_item(tasks, &|(mut strip, pivots): (RowsMut<T>, &mut [usize])| {
            apply_panel(panel.view(), done, strip.reborrow())?;
            factor_by_halves(strip.into_block(done.len().., ..pivots.len()), pivots)
        })?;
    }
    // Each panel still lacks the exchanges of the later ones.
    for_each_item(a.block(.., ..k).strips(width), |(start, mut panel)| {
        for later in (start + width..k).step_by(width) {
            exchange_rows(panel.block(later.., ..), &pivots[later..k.min(later + width)]);
        }
    });
    pivots.iter_mut().enumerate().for_each(|(step, pivot)| *pivot += step / width * width);
    Ok(())
}

fn factor_by_halves<T: Scalar>(a: RowsMut<T>, pivots: &mut [usize]) -> Outcome {
    if pivots.is_empty() {
        return Ok(());
    }
    if a.width() <= LEAF {
        return factor_leaf(a, pivots);
    }
    let half = midpoint(pivots.len().max(LEAF), LEAF).min(pivots.len());
    let (mut left, mut right) = a.split_cols(half);
    let (first, second) = pivots.split_at_mut(half);
    factor_by_halves(left.reborrow(), first)?;
    apply_panel(left.view(), first, right.reborrow())?;
    factor_by_halves(right.into_block(half.., ..), second)?;
    exchange_rows(left.into_block(half.., ..), second);
    second.iter_mut().for_each(|pivot| *pivot += half);
    Ok(())
}

/// Repeats the steps that factorised `panel` on some columns to its right.
fn apply_panel<T: Scalar>(panel: Rows<T>, pivots: &[usize], mut right: RowsMut<T>) -> Outcome {
    let k = pivots.len();
    exchange_rows(right.reborrow(), pivots);
    let (mut top, bottom) = right.split_rows(k);
    triangular::solve(panel.block(..k, ..), Triangle::Lower, Diagonal::Unit, top.reborrow())?;
    product::subtract(bottom, panel.block(k.., ..), top.view())
}

fn exchange_rows<T: Scalar>(mut a: RowsMut<T>, pivots: &[usize]) {
    with_simd!(|simd| {
        for (row, &pivot) in pivots.iter().enumerate().filter(|&(row, &pivot)| row != pivot) {
            let [x, y] = a.rows([row, pivot]);
            spans!(cover(simd, x.len()), |span| {
                let old_x = span.load(x);
                span.store(x, span.load(y));
                span.store(y, old_x);
            });
        }
    });
}

/// Works on a transposed copy, in which the search for a pivot and the updates run along rows.
fn factor_leaf<T: Scalar>(a: RowsMut<T>, pivots: &mut [usize]) -> Outcome {
    let mut columns = Matrix::new(a.width(), a.height())?;
    transfer::transpose(columns.view_mut(), a.view());
    let view = columns.view_mut();
    with_simd!(|simd| eliminate_columns(simd, view, pivots));
    transfer::transpose(a, columns.view());
    Ok(())
}

/// Crout's order: each column is written once, when its turn comes.
#[inline(always)]
fn eliminate_columns<S: Simd, T: Scalar>(simd: S, mut columns: RowsMut<T>, pivots: &mut [usize]) {
    for (step, pivot) in pivots.iter_mut().enumerate() {
        let (done, mut rest) = columns.reborrow().split_rows(step);
        let (upper, lower) = rest.row(0).split_at_mut(step);
        kernels::eliminate_rounding(simd, lower, done.view().block(.., step..), |k| upper[k]);
        *pivot = step + find_pivot(simd, lower);
        for col in 0..columns.height() {
            columns.row(col).swap(step, *pivot);
        }
        let column = &mut columns.row(step)[step..];
        let diagonal = column[0];
        if diagonal != T::ZERO {
            kernels::divide(simd, &mut column[1..], Divisor::new(diagonal));
        }
        let mut multipliers = [T::ZERO; LEAF];
        (0..step).for_each(|col| multipliers[col] = columns[(col, step)]);
        for col in step + 1..columns.height() {
            let (upper, rest) = columns.row(col).split_at_mut(step);
            rest[0] = upper.iter().zip(&multipliers).fold(rest[0], |sum, (&u, &l)| sum - l * u);
        }
    }
}

/// The index of the first largest entry. NaN need not win, as elimination spreads it anyway.
#[inline(always)]
fn find_pivot<S: Simd, T: Scalar>(simd: S, column: &[T]) -> usize {
    if T::IS_COMPLEX {
        let mut best = (0, T::Real::ZERO);
        for (index, size) in column.iter().map(|x| x.abs1()).enumerate() {
            if size > best.1 {
                best = (index, size);
            }
        }
        return best.0;
    }
    first_largest::<S, T::Real>(simd, cast_slice(column))
}

#[inline(always)]
fn first_largest<S: Simd, R: Real>(simd: S, column: &[R]) -> usize {
    // Indices are kept as floating-point numbers, which must count exactly.
    const EXACT: usize = 1 << 20;
    let mut best = (0, R::ZERO);
    let offsets: [R; 16] = std::array::from_fn(|lane| R::narrow(-(lane as f64)));
    for (chunk, items) in column.chunks(EXACT).enumerate() {
        let mut negated_index = Span::whole(simd, 0, offsets.len()).load(&offsets);
        let width = Vector::splat(simd, R::narrow(Vector::<S, R>::LANES as f64));
        let (mut sizes, mut indices) = (Vector::zero(simd), Vector::zero(simd));
        spans!(cover(simd, items.len()), |span| {
            let size = span.load(items).abs();
            let wins = size.greater(sizes);
            (sizes, indices) = (size.if_else(wins, sizes), negated_index.if_else(wins, indices));
            negated_index = negated_index - width;
        });
        let size = sizes.reduce_max();
        if size > best.1 {
            let is_largest = sizes.equal(Vector::splat(simd, size));
            let index =
                indices.if_else(is_largest, Vector::splat(simd, R::min_value())).reduce_max();
            best = (chunk * EXACT + (-index.widen()) as usize, size);
        }
    }
    best.0
}
