//! Finding where the least or greatest value is.

use std::hint::select_unpredictable;
use std::marker::PhantomData;

use polyad_core::{DType, Number};
use polyad_simd::{MAX_LANES, RealLane, Simd, Vector, with_simd};

use super::folds::{Extreme, may_displace};
use super::reducer::{Finish, Numbered, Positions, Reducer, Rows, WIDEST};
use crate::arithmetic::Arithmetic;

/// The first position of the greatest value if `GREATER`, or else of the least. The first NaN wins,
/// unless `SKIP_NAN`; then a row of only NaNs gives -1.
pub(super) struct PositionOfExtreme<T, const GREATER: bool, const SKIP_NAN: bool>(PhantomData<T>);

impl<T: Arithmetic, const GREATER: bool, const SKIP_NAN: bool>
    PositionOfExtreme<T, GREATER, SKIP_NAN>
{
    const UNBEATABLE: T = if GREATER { T::GREATEST } else { T::LEAST };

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
    const ROUNDS: bool = false;
    const IS_POSITIONAL: bool = true;
    const IS_FINAL: Option<fn(Numbered<T>) -> bool> = match T::DTYPE.is_inexact() {
        true => None,
        false => Some(|Numbered(best, _)| best.equals(Self::UNBEATABLE)),
    };

    /// Finds the piece of the row that has the value, and then its position there. Each of those
    /// passes vectorises well.
    #[inline(always)]
    fn along(row: &[T], positions: Positions) -> Numbered<T> {
        const SHORT: usize = 16;
        const PIECE_BYTES: usize = 8 << 10;
        if T::DTYPE == DType::Bool {
            let at = if row[0].equals(Self::UNBEATABLE) {
                0
            } else {
                find(row, Self::UNBEATABLE).unwrap_or(0)
            };
            return Numbered(row[at], positions.nth(at));
        }
        let (mut best, mut start) = (row[0], 0);
        if T::DTYPE.is_complex() {
            for (at, &item) in row.iter().enumerate() {
                if may_displace::<T, GREATER, SKIP_NAN>(item, best) && Self::displaces(item, best) {
                    (best, start) = (item, at);
                }
            }
            return Numbered(best, positions.nth(start));
        }
        if row.len() <= SHORT {
            for (at, &item) in row.iter().enumerate() {
                (best, start) =
                    select_unpredictable(Self::displaces(item, best), (item, at), (best, start));
            }
            return Numbered(best, positions.nth(start));
        }
        let in_one_pass = match T::DTYPE {
            DType::F32 => position_of_float::<f32, GREATER>(bytemuck::cast_slice(row)),
            DType::F64 => position_of_float::<f64, GREATER>(bytemuck::cast_slice(row)),
            _ => None,
        };
        if let Some(at) = in_one_pass {
            return Numbered(row[at], positions.nth(at));
        }
        let piece_len = PIECE_BYTES / size_of::<T>();
        for (number, piece) in row.chunks(piece_len).enumerate() {
            let own = Extreme::<T, GREATER, SKIP_NAN>::along(piece, positions);
            if Self::displaces(own, best) {
                (best, start) = (own, number * piece_len);
            }
        }
        let found = match best.is_missing() {
            true => row[start..].iter().position(|item| item.is_missing()),
            false => find(&row[start..], best),
        };
        // Nothing is found only if another thread is changing the values.
        Numbered(best, positions.nth(start + found.unwrap_or(0)))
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
        select_unpredictable(is_b, b, a)
    }

    #[inline(always)]
    fn finish(Numbered(best, position): Numbered<T>, _: usize, _: Finish) -> i64 {
        if SKIP_NAN && best.is_missing() { -1 } else { position }
    }
}

/// The first position of the extreme in a short row, unless the row may hold a NaN. Each lane keeps
/// its own best value and that value's position.
fn position_of_float<T: RealLane + Number, const GREATER: bool>(row: &[T]) -> Option<usize> {
    /// Two passes take fewer instructions for each element, and more for each row.
    const LONGEST: usize = 1024;
    if !(MAX_LANES..=LONGEST).contains(&row.len()) {
        return None;
    }
    let ramp: [T; MAX_LANES] = std::array::from_fn(|lane| T::from_i64(-(lane as i64)));
    with_simd!(|simd| scan_lanes::<_, T, GREATER>(simd, row, &ramp))
}

/// Positions are kept negated, so that the first is the greatest. `ramp` has those of one vector.
#[inline(always)]
fn scan_lanes<S: Simd, T: RealLane + Number, const GREATER: bool>(
    simd: S,
    row: &[T],
    ramp: &[T],
) -> Option<usize> {
    let lanes = Vector::<S, T>::LANES;
    let (ramp, none) = (
        Vector::load_padded(simd, &ramp[..lanes], T::zero()),
        Vector::splat(simd, T::neg_infinity()),
    );
    let (mut best, mut best_at, mut total) = (none, ramp, Vector::zero(simd));
    let (last, step) = (row.len() - lanes, Vector::splat(simd, T::from_i64(lanes as i64)));
    let last_at = ramp - Vector::splat(simd, T::from_i64(last as i64));
    let (mut start, mut at) = (0, ramp);
    loop {
        // SAFETY: the row has a whole vector from any start up to the last.
        let items = unsafe { Vector::load(simd, row.as_ptr().add(start)) };
        let items = if GREATER { items } else { Vector::zero(simd) - items };
        best_at = at.if_else(items.greater(best), best_at);
        (best, total) = (best.max(items), total + items);
        (start, at) = match last - start {
            0 => break,
            left if left < lanes => (last, last_at),
            _ => (start + lanes, at - step),
        };
    }
    let is_best = best.equal(Vector::splat(simd, best.reduce_max()));
    let first = best_at.if_else(is_best, none).reduce_max();
    (!total.reduce_sum().is_nan()).then(|| (-first).cast::<i64>() as usize)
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
    // No branch could be predicted here, so this too is a fold that vectorises.
    let rest = &row[start..];
    let mut first = u32::MAX;
    for (at, item) in (0_u32..).zip(&rest[..rest.len().min(GROUP)]) {
        first = first.min(if item.equals(wanted) { at } else { u32::MAX });
    }
    (first != u32::MAX).then(|| start + first as usize)
}
