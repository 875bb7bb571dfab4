//! Finding where the least or greatest value is.

use std::marker::PhantomData;

use super::folds::Extreme;
use super::reducer::{Finish, Numbered, Positions, Reducer, Rows, WIDEST};
use crate::arithmetic::Arithmetic;

/// The first position of the greatest value if `GREATER`, or else of the least. The first NaN wins,
/// unless `SKIP_NAN`; then a row of only NaNs gives -1.
pub(super) struct PositionOfExtreme<T, const GREATER: bool, const SKIP_NAN: bool>(PhantomData<T>);

impl<T: Arithmetic, const GREATER: bool, const SKIP_NAN: bool>
    PositionOfExtreme<T, GREATER, SKIP_NAN>
{
    #[inline(always)]
    fn displaces(item: T, best: T) -> bool {
        let (winner, loser) = if SKIP_NAN { (best, item) } else { (item, best) };
        item.beats::<GREATER>(best) | (winner.is_missing() & !loser.is_missing())
    }
}

impl<T: Arithmetic, const GREATER: bool, const SKIP_NAN: bool> Reducer
    for PositionOfExtreme<T, GREATER, SKIP_NAN>
{
    type Item = T;
    type State = Numbered<T>;
    type Output = i64;

    /// Finds the value and then its position, in two passes that each vectorise well. The row is
    /// short enough to stay in the cache.
    #[inline(always)]
    fn along(row: &[T], positions: Positions) -> Numbered<T> {
        let best = Extreme::<T, GREATER, SKIP_NAN>::along(row, positions);
        let found = match best.is_missing() {
            true => row.iter().position(|item| item.is_missing()),
            false => find(row, best),
        };
        // Nothing is found only if another thread is changing the values.
        Numbered(best, positions.nth(found.unwrap_or(0)))
    }

    #[inline(always)]
    fn across(states: &mut [Numbered<T>], rows: Rows<T>, positions: Positions) {
        /// How many columns are taken at once: few, so that a narrow tile needs little setup.
        const STRIP: usize = WIDEST / 4;
        for (strip, states) in states.chunks_mut(STRIP).enumerate() {
            let columns = strip * STRIP..strip * STRIP + states.len();
            let (mut best, mut best_rows) = ([T::ZERO; STRIP], [0_u32; STRIP]);
            best[..states.len()].copy_from_slice(&rows.get(0)[columns.clone()]);
            for row in 1..rows.extent.rows {
                let items = &rows.get(row)[columns.clone()];
                for ((best, best_row), &item) in best.iter_mut().zip(&mut best_rows).zip(items) {
                    let displaces = Self::displaces(item, *best);
                    *best = if displaces { item } else { *best };
                    *best_row = if displaces { row as u32 } else { *best_row };
                }
            }
            for ((state, &best), &row) in states.iter_mut().zip(&best).zip(&best_rows) {
                *state = Numbered(best, positions.nth(row as usize));
            }
        }
    }

    /// Tiles come in the order of memory, which need not be the order of positions.
    #[inline(always)]
    fn merge(a: Numbered<T>, b: Numbered<T>) -> Numbered<T> {
        let is_b = Self::displaces(b.0, a.0) | (!Self::displaces(a.0, b.0) & (b.1 < a.1));
        std::hint::select_unpredictable(is_b, b, a)
    }

    #[inline(always)]
    fn finish(Numbered(best, position): Numbered<T>, _: usize, _: Finish) -> i64 {
        if SKIP_NAN && best.is_missing() { -1 } else { position }
    }
}

/// Skips whole groups that lack `wanted`, with a test that vectorises.
#[inline(always)]
fn find<T: Arithmetic>(row: &[T], wanted: T) -> Option<usize> {
    const GROUP: usize = 32;
    let mut start = 0;
    for group in row.as_chunks::<GROUP>().0 {
        let mut is_here = false;
        for item in group {
            is_here |= item.equals(wanted);
        }
        if is_here {
            break;
        }
        start += GROUP;
    }
    Some(start + row[start..].iter().position(|item| item.equals(wanted))?)
}
