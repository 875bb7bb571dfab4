//! Arranging the positions of a row around one of its values.

use polyad_core::{DType, Dense, Operand, Result};
use polyad_runtime::{Scratch, chunk_len, cost_of_cycles, grain, try_for_each_item};
use polyad_simd::vectorized;

use super::allocate;
use crate::arithmetic::{Arithmetic, with_type};
use crate::block::{contents, elements};
use crate::execute::assert_in_main_memory;
use crate::indexing::{count_true, visit_true};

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

/// Marks each piece's three kinds of value in masks, so that no branch depends on a single value.
fn split<T: Arithmetic>(row: &[T], pivot: T, positions: &mut [i64], ties: &mut [i64]) {
    const PIECE: usize = 1024;
    let sorts_before = |a: T, b: T| a.is_below(b) | (b.is_missing() & !a.is_missing());
    let [mut are_lesser, mut are_greater, mut are_tied] = [[0; PIECE]; 3];
    let (mut lesser, mut end, mut tied) = (0, row.len(), 0);
    for (start, piece) in (0..).step_by(PIECE).zip(row.chunks(PIECE)) {
        let marks = are_lesser.iter_mut().zip(&mut are_greater).zip(&mut are_tied);
        vectorized!(move || {
            for (((is_lesser, is_greater), is_tied), &value) in marks.zip(piece) {
                *is_lesser = u8::from(sorts_before(value, pivot));
                *is_greater = u8::from(sorts_before(pivot, value));
                *is_tied = 1 ^ *is_lesser ^ *is_greater;
            }
        });
        let list = |mask: &[u8], places: &mut [i64]| {
            if !places.is_empty() {
                visit_true(&mask[..piece.len()], places.len(), move |slot, at| {
                    places[slot] = (start + at) as i64;
                });
            }
        };
        let [below, above] =
            [&are_lesser, &are_greater].map(|mask| count_true(&mask[..piece.len()]));
        let equal = piece.len() - below - above;
        list(&are_lesser, &mut positions[lesser..][..below]);
        list(&are_greater, &mut positions[end - above..end]);
        list(&are_tied, &mut ties[tied..][..equal]);
        (lesser, end, tied) = (lesser + below, end - above, tied + equal);
    }
    positions[lesser..end].copy_from_slice(&ties[..tied]);
}
