//! Arranging the positions of a row around one of its values.

use polyad_core::{DType, Dense, Operand, Result};
use polyad_runtime::{Scratch, chunk_len, cost_of_cycles, grain, try_for_each_item};

use super::allocate;
use crate::arithmetic::{Arithmetic, with_type};
use crate::block::{contents, elements};
use crate::execute::assert_in_main_memory;

/// For each row along the last axis: the positions of the values that sort before its pivot, then
/// of those equal to it, and then of the rest.
///
/// # Panics
/// Unless both are contiguous and of one dtype that is real and not a 16-bit float, with one pivot
/// for each row.
pub fn split_positions(operands @ [rows, pivots]: [Operand; 2]) -> Result<Dense> {
    assert_in_main_memory(&operands);
    let len = *rows.shape().last().expect("it has an axis");
    assert!(rows.dtype() == pivots.dtype() && rows.layout().size() == len * pivots.layout().size());
    let mut result = allocate(DType::I64, rows.shape(), false)?;
    with_type!(real rows.dtype(), T => {
        split_rows::<T>(elements(&rows), elements(&pivots), contents(&mut result), len.max(1))
    })?;
    Ok(result)
}

fn split_rows<T: Arithmetic>(
    rows: &[T],
    pivots: &[T],
    positions: &mut [i64],
    len: usize,
) -> Result<()> {
    let count = chunk_len(pivots.len(), grain(cost_of_cycles(2 * len)));
    let tasks =
        rows.chunks(count * len).zip(positions.chunks_mut(count * len)).zip(pivots.chunks(count));
    try_for_each_item(tasks, &|((rows, positions), pivots)| {
        let mut ties = Scratch::new(len)?;
        for ((row, positions), &pivot) in
            rows.chunks(len).zip(positions.chunks_mut(len)).zip(pivots)
        {
            split(row, pivot, positions, &mut ties);
        }
        Ok(())
    })
}

/// Each position is written to the next place of all three kinds, and only one kind then advances.
/// So there is no branch to mispredict.
fn split<T: Arithmetic>(row: &[T], pivot: T, positions: &mut [i64], ties: &mut [i64]) {
    let sorts_before = |a: T, b: T| a.is_below(b) | (b.is_missing() & !a.is_missing());
    let (mut lesser, mut end, mut tied) = (0, row.len(), 0);
    for (at, &value) in (0..).zip(row) {
        let (is_lesser, is_greater) = (sorts_before(value, pivot), sorts_before(pivot, value));
        (positions[lesser], positions[end - 1], ties[tied]) = (at, at, at);
        lesser += usize::from(is_lesser);
        end -= usize::from(is_greater);
        tied += usize::from(!is_lesser & !is_greater);
    }
    positions[lesser..end].copy_from_slice(&ties[..tied]);
}
