//! Chosen elements of a dense product.

use std::iter::zip;

use polyad_core::{Dense, Operand};
use polyad_simd::vectorized;

use super::matrix::{Outcome, Position, blank, contents, elements};
use super::share::{even_ranges, task_count, try_each_run};
use crate::arithmetic::Arithmetic;

/// For each pair of `rows` and `columns`, the dot product of that row of `a` and that row of `b`.
pub(super) fn sample<I: Position, T: Arithmetic>(
    rows: &[I],
    columns: &[I],
    a: &Operand,
    b: &Operand,
) -> Outcome<Dense> {
    let width = a.shape()[1];
    assert!(b.shape()[1] == width && rows.len() == columns.len());
    let mut result = blank(a.dtype(), &[rows.len()])?;
    let (a, b) = (elements::<T>(a), elements::<T>(b));
    let start = |row: I| row.get().checked_mul(width);
    let runs = even_ranges(rows.len(), task_count(rows.len(), 16 + 2 * width * size_of::<T>()));
    try_each_run(runs, contents::<T>(&mut result), |entries, out| {
        vectorized!(|| {
            for (entry, out) in zip(entries, out) {
                let (a, b) = (a.get(start(rows[entry])?..)?, b.get(start(columns[entry])?..)?);
                *out = dot(a.get(..width)?, b.get(..width)?);
            }
            Some(())
        })
    })?;
    Ok(result)
}

#[inline(always)]
fn dot<T: Arithmetic>(a: &[T], b: &[T]) -> T {
    const LANES: usize = 8;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [T::ZERO; LANES];
    for (a, b) in zip(a, b) {
        (0..LANES).for_each(|lane| sums[lane] = sums[lane].plus(a[lane].times(b[lane])));
    }
    let rest = zip(a_rest, b_rest).map(|(&a, &b)| a.times(b));
    sums.into_iter().chain(rest).fold(T::ZERO, T::plus)
}
