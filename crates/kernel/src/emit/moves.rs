//! Moving several values at once.

use super::{Emitter, Place};
use crate::Type;

#[derive(Clone, Copy)]
pub(super) struct Move {
    pub ty: Type,
    pub to: Place,
    pub from: Place,
}

/// Emits the `moves` in an order in which each reads its source before another overwrites it. A cycle
/// goes through the `spare` place.
pub(super) fn emit_moves(emitter: &mut impl Emitter, mut moves: Vec<Move>, spare: Place) {
    while !moves.is_empty() {
        let (count, mut at) = (moves.len(), 0);
        while let Some(&Move { ty, to, from }) = moves.get(at) {
            if moves.iter().any(|other| other.from == to) {
                at += 1;
            } else {
                emitter.transfer(ty, to, from);
                moves.swap_remove(at);
            }
        }
        if moves.len() == count {
            let Move { ty, from, .. } = moves[0];
            emitter.transfer(ty, spare, from);
            moves
                .iter_mut()
                .filter(|other| other.from == from)
                .for_each(|other| other.from = spare);
        }
    }
}
