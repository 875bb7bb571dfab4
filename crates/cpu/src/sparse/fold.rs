//! One value from each row.

use polyad_core::Dense;
use polyad_core::primitive::ReduceOp;

use super::matrix::{Outcome, Position, blank, contents, span};
use super::share::{try_each_run, whole_rows};
use crate::arithmetic::Arithmetic;

pub(super) fn fold<I: Position, T: Arithmetic>(
    op: ReduceOp,
    pointers: &[I],
    values: &[T],
    columns: usize,
) -> Outcome<Dense> {
    let seed = |row: &[T]| *row.first().filter(|_| row.len() == columns).unwrap_or(&T::ZERO);
    let fold_row = |row: &[T]| match op {
        ReduceOp::Sum => pairwise_sum(row),
        ReduceOp::Min => row.iter().fold(seed(row), |least, &x| least.extreme::<false, false>(x)),
        ReduceOp::Max => row.iter().fold(seed(row), |most, &x| most.extreme::<true, false>(x)),
        _ => panic!("{op:?} does not fold a sparse row"),
    };
    let mut result = blank(T::DTYPE, &[pointers.len() - 1])?;
    let runs = whole_rows(pointers.len() - 1, 2 * size_of::<T>(), |row| pointers[row].get());
    try_each_run(runs, contents::<T>(&mut result), |rows, out| {
        for (row, out) in rows.zip(out) {
            *out = fold_row(values.get(span(pointers, row..row + 1)?)?);
        }
        Some(())
    })?;
    Ok(result)
}

fn pairwise_sum<T: Arithmetic>(values: &[T]) -> T {
    const LONGEST_IN_ORDER: usize = 32;
    if values.len() <= LONGEST_IN_ORDER {
        return values.iter().fold(T::ZERO, |sum, &x| sum.plus(x));
    }
    let (first, second) = values.split_at(values.len() / 2);
    pairwise_sum(first).plus(pairwise_sum(second))
}
