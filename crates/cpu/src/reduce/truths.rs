//! Reductions of booleans.

use polyad_core::Bool;

use super::loops::{fold_columns, fold_in_order};
use super::reducer::{Finish, Positions, Reducer, Rows, WIDEST};

/// Whether any value is true if `ANY`, or else whether all are. It takes the greatest or the least
/// byte, which is one instruction for each vector.
pub(super) struct Truth<const ANY: bool>;

impl<const ANY: bool> Truth<ANY> {
    const IDENTITY: u8 = if ANY { 0 } else { 1 };

    #[inline(always)]
    fn step(state: u8, item: Bool) -> u8 {
        Self::merge(state, bytemuck::cast(item))
    }
}

impl<const ANY: bool> Reducer for Truth<ANY> {
    type Item = Bool;
    type State = u8;
    type Output = Bool;
    const ROUNDS: bool = false;
    const IS_FINAL: Option<fn(u8) -> bool> = Some(|state| (state != 0) == ANY);

    #[inline(always)]
    fn along(row: &[Bool], _: Positions) -> u8 {
        // The first value often settles it, and the pieces then grow so that checks stay rare.
        let (mut rest, mut piece_len) = (row, 1);
        while !rest.is_empty() {
            let (piece, later) = rest.split_at(piece_len.min(rest.len()));
            if (fold_in_order(piece, Self::IDENTITY, Self::step) != 0) == ANY {
                return ANY.into();
            }
            (rest, piece_len) = (later, (4 * piece_len).max(256));
        }
        Self::IDENTITY
    }

    #[inline(always)]
    fn across(states: &mut [u8], rows: Rows<Bool>, _: Positions) {
        states.fill(Self::IDENTITY);
        fold_columns(states, rows, &[(); WIDEST], |state, item, ()| Self::step(state, item));
    }

    #[inline(always)]
    fn merge(earlier: u8, later: u8) -> u8 {
        if ANY { earlier.max(later) } else { earlier.min(later) }
    }

    fn finish(state: u8, _: usize, _: Finish) -> Bool {
        Bool::new(state != 0)
    }
}

/// How many values are true. Within a tile it counts in narrow integers, which have more lanes.
pub(super) struct Count;

impl Reducer for Count {
    type Item = Bool;
    type State = i64;
    type Output = i64;
    const ROUNDS: bool = false;

    #[inline(always)]
    fn along(row: &[Bool], _: Positions) -> i64 {
        fold_in_order(row, 0_u16, |count, item| count + u16::from(item.get())).into()
    }

    #[inline(always)]
    fn across(states: &mut [i64], rows: Rows<Bool>, _: Positions) {
        let mut counts = [0_u16; WIDEST];
        fold_columns(&mut counts, rows, &[(); WIDEST], |count, item, ()| {
            count + u16::from(item.get())
        });
        states.iter_mut().zip(&counts).for_each(|(state, &count)| *state = count.into());
    }

    fn merge(earlier: i64, later: i64) -> i64 {
        earlier + later
    }

    fn finish(count: i64, _: usize, _: Finish) -> i64 {
        count
    }
}
