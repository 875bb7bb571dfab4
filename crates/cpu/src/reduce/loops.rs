//! The loops that every reducer is built from.

use super::reducer::Rows;

/// Folds a row with many running states, which vectorises and hides each step's latency.
///
/// Their number depends only on the types, so every vector level adds in the same order.
#[inline(always)]
pub(super) fn fold_row<T: Copy, S: Copy>(
    row: &[T],
    identity: S,
    step: impl Fn(S, T) -> S,
    merge: impl Fn(S, S) -> S,
) -> S {
    match size_of::<S>() {
        1 | 2 => fold_in_groups::<T, S, 32>(row, identity, step, merge),
        4 => fold_in_groups::<T, S, 16>(row, identity, step, merge),
        8 => fold_in_groups::<T, S, 8>(row, identity, step, merge),
        _ => fold_in_groups::<T, S, 4>(row, identity, step, merge),
    }
}

/// A load cannot take its value from an earlier store that crosses a cache line, and so waits.
#[repr(align(64))]
struct Aligned<T>(T);

/// Keeps four groups of `N` states, a group being as wide as the widest vector.
#[inline(always)]
fn fold_in_groups<T: Copy, S: Copy, const N: usize>(
    row: &[T],
    identity: S,
    step: impl Fn(S, T) -> S,
    merge: impl Fn(S, S) -> S,
) -> S {
    let (vectors, tail) = row.as_chunks::<N>();
    if vectors.is_empty() {
        return fold_in_order(tail, identity, step);
    }
    let (blocks, last_vectors) = vectors.as_chunks::<4>();
    let mut states = [[identity; N]; 4];
    for block in blocks {
        for (group, vector) in states.iter_mut().zip(block) {
            update(group, vector, &step);
        }
    }
    let [mut first, second, mut third, fourth] = states;
    update(&mut first, &second, &merge);
    update(&mut third, &fourth, &merge);
    update(&mut first, &third, &merge);
    for vector in last_vectors {
        update(&mut first, vector, &step);
    }
    // Passing the states through memory keeps the compiler from narrowing the loops above to suit
    // the halving below.
    let mut group = std::hint::black_box(&Aligned(first)).0;
    let mut width = N;
    while width > 1 {
        width /= 2;
        for i in 0..width {
            group[i] = merge(group[i], group[i + width]);
        }
    }
    fold_in_order(tail, group[0], step)
}

/// A plain loop. For integers the compiler vectorises it, better than it does [`fold_row`].
#[inline(always)]
pub(super) fn fold_in_order<T: Copy, S>(row: &[T], mut state: S, step: impl Fn(S, T) -> S) -> S {
    for &item in row {
        state = step(state, item);
    }
    state
}

#[inline(always)]
fn update<T: Copy, S: Copy, const N: usize>(
    states: &mut [S; N],
    items: &[T; N],
    step: &impl Fn(S, T) -> S,
) {
    for (state, &item) in states.iter_mut().zip(items) {
        *state = step(*state, item);
    }
}

/// Folds each column into its state, from the first row to the last. `step` also gets the column's
/// entry in `context`.
#[inline(always)]
pub(super) fn fold_columns<T: Copy, S: Copy, C: Copy>(
    states: &mut [S],
    rows: Rows<T>,
    context: &[C],
    step: impl Fn(S, T, C) -> S,
) {
    let (count, width) = (rows.extent.rows, rows.extent.columns);
    let (states, context) = (&mut states[..width], &context[..width]);
    // Four rows at a time, so that a state is loaded and stored once for every four steps.
    for row in (0..count - count % 4).step_by(4) {
        let four = [rows.get(row), rows.get(row + 1), rows.get(row + 2), rows.get(row + 3)];
        for column in 0..width {
            let mut state = states[column];
            for items in four {
                state = step(state, items[column], context[column]);
            }
            states[column] = state;
        }
    }
    for items in (count - count % 4..count).map(|row| rows.get(row)) {
        for column in 0..width {
            states[column] = step(states[column], items[column], context[column]);
        }
    }
}
