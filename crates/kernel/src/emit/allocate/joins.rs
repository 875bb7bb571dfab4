//! Branches and loops. Where two paths meet, the first to arrive fixes what each register holds, and the
//! second moves its values to match.

use std::iter::zip;

use smallvec::SmallVec;

use super::{Allocator, Assignment, Join};
use crate::Value;
use crate::emit::moves::{Move, emit_moves};
use crate::emit::{Emitter, Place, Placed, Register};
use crate::form::{Action, Condition, Instruction, Test};

impl<E: Emitter> Allocator<'_, E> {
    /// The moves that bring the registers to the `wanted` assignment, in which the `results` have the
    /// values of the `sources`. Values that are used after the position `join` are kept.
    fn moves_to(
        &mut self,
        wanted: &Assignment,
        results: &[Value],
        sources: &[Value],
        join: usize,
    ) -> Vec<Move> {
        let mut moves = Vec::new();
        for (result, source) in zip(results, sources)
            .filter(|(result, _)| self.liveness.is_used_after(result.index(), join))
        {
            let to = self.place_in(wanted.register_of(result.index()), result.index());
            moves.push(Move { ty: result.ty, to, from: self.place_of(source.index()) });
        }
        let is_result = |value: usize| results.iter().any(|result| result.index() == value);
        for (register, value) in wanted.held().filter(|&(_, value)| !is_result(value)) {
            moves.push(Move {
                ty: self.ty(value),
                to: Place::Register(register),
                from: self.place_of(value),
            });
        }
        // What a loop finds at home when it starts is still there when it repeats.
        let unsaved = self
            .now
            .held()
            .filter(|&(register, _)| join >= self.at && !self.now.is_saved(register));
        for (register, value) in Vec::from_iter(unsaved) {
            let must_be_home = wanted.register_of(value).is_none_or(|own| wanted.is_saved(own));
            if must_be_home && self.liveness.is_used_after(value, join) {
                moves.push(Move {
                    ty: self.ty(value),
                    to: self.home(value),
                    from: Place::Register(register),
                });
            }
        }
        moves.retain(|step| step.to != step.from);
        moves
    }

    pub(super) fn move_to(
        &mut self,
        wanted: &Assignment,
        results: &[Value],
        sources: &[Value],
        join: usize,
    ) {
        let moves = self.moves_to(wanted, results, sources, join);
        emit_moves(&mut self.emitter, moves, self.spare);
        self.now = wanted.clone();
    }

    /// The present assignment as far as it matters after `join`, with a register for each of the
    /// `results` while more than `spare` of its class are free. Each takes its source's if it can.
    pub(super) fn with_results(
        &self,
        results: &[Value],
        sources: &[Value],
        join: usize,
        spare: u32,
    ) -> Assignment {
        let mut wanted = self.now.clone();
        wanted.occupied &= !self.dead(&wanted, join);
        let used = || {
            zip(results, sources)
                .filter(|(result, _)| self.liveness.is_used_after(result.index(), join))
        };
        for (result, source) in used() {
            if let Some(register) =
                self.now.register_of(source.index()).filter(|own| wanted.occupied & 1 << own == 0)
            {
                wanted.set(register, result.index(), false);
            }
        }
        for (result, _) in used() {
            let free = self.class(result.ty) & !wanted.occupied;
            if free.count_ones() > spare && wanted.register_of(result.index()).is_none() {
                wanted.set(free.trailing_zeros() as Register, result.index(), false);
            }
        }
        wanted
    }

    pub(super) fn place_question(
        &mut self,
        condition: Condition,
        operands: &[Value],
    ) -> SmallVec<[Placed; 3]> {
        self.place_operands(
            if let Test::Compare(op) = condition.test { Some(op) } else { None },
            operands,
        )
    }

    /// Jumps to the second arm of a branch, or out of a loop.
    pub(super) fn leave_unless(&mut self, condition: Condition, operands: &[Value]) {
        let (placed, label) = (self.place_question(condition, operands), self.emitter.label());
        self.emitter.jump_if(condition.negated(), &placed, label);
        self.joins.push(Join { label, assignment: self.now.clone() });
    }

    /// Whether the second arm that starts at `middle` goes out of the way, so that the first takes no jump.
    pub(super) fn is_deferred(&self, middle: usize) -> bool {
        let [own, next] = [middle, middle + 1].map(|at| self.kernel.instructions[at].action);
        matches!(own, Action::Else { is_rare: true }) || matches!(next, Action::End)
    }

    /// Ends the branch here, if its second arm is empty and has nothing to move. Returns whether it did.
    pub(super) fn join_directly(&mut self, gives: &[Value], end: usize) -> bool {
        let Instruction { operands: others, results, .. } = &self.kernel.instructions[end];
        if self.at + 1 != end {
            return false;
        }
        let second = self.joins.pop().expect("a branch is open");
        let first = std::mem::replace(&mut self.now, second.assignment.clone());
        let wanted = self.with_results(results, others, end, 0);
        let has_no_moves = self.moves_to(&wanted, results, others, end).is_empty();
        self.now = first;
        if has_no_moves {
            self.move_to(&wanted, results, gives, end);
            self.emitter.bind(second.label);
            self.at = end;
        } else {
            self.joins.push(second);
        }
        has_no_moves
    }

    pub(super) fn end_first_arm(&mut self, gives: &[Value], end: usize, second_is_rare: bool) {
        let second = self.joins.pop().expect("a branch is open");
        let results = &self.kernel.instructions[end].results;
        let (assignment, label) = (self.with_results(results, gives, end, 0), self.emitter.label());
        self.move_to(&assignment, results, gives, end);
        if second_is_rare {
            self.emitter.bind(label);
            self.emitter.defer();
        } else {
            self.emitter.jump(label);
        }
        self.joins.push(Join { label, assignment });
        self.emitter.bind(second.label);
        self.now = second.assignment;
    }

    /// Gives the registers to what the loop uses: first the carried values, and then the invariants.
    pub(super) fn begin_loop(&mut self, initial: &[Value], carried: &[Value], end: usize) {
        /// So many of each class are left for the body's own values.
        const SPARE: u32 = 3;
        let invariants = self.liveness.invariants(end);
        let is_invariant =
            |value: usize| invariants.iter().any(|invariant| invariant.index() == value);
        for (register, value) in self.now.held() {
            if !is_invariant(value) && self.liveness.is_used_after(value, self.at) {
                self.evict(register);
            }
        }
        let mut assignment = self.with_results(carried, initial, self.at, SPARE);
        for invariant in invariants {
            let free = self.class(invariant.ty) & !assignment.occupied;
            if free.count_ones() > 2 * SPARE && assignment.register_of(invariant.index()).is_none()
            {
                assignment.set(free.trailing_zeros() as Register, invariant.index(), true);
            }
        }
        self.move_to(&assignment, carried, initial, self.at);
        for (value, next) in zip(carried, &self.kernel.instructions[end].operands) {
            self.hints.extend(
                assignment.register_of(value.index()).map(|register| (next.index(), register)),
            );
        }
        let label = self.emitter.label();
        self.emitter.bind(label);
        self.joins.push(Join { label, assignment });
    }

    /// Ends the loop that starts at `first` with one jump, if this test is its last instruction and
    /// nothing has to move. Returns whether it did.
    pub(super) fn repeat_directly(
        &mut self,
        condition: Condition,
        operands: &[Value],
        first: usize,
    ) -> bool {
        let Instruction { action: Action::Repeat, operands: next, .. } =
            &self.kernel.instructions[self.at + 1]
        else {
            return false;
        };
        let placed = self.place_question(condition, operands);
        let start = self.joins.pop().expect("a loop is open");
        if !self
            .moves_to(&start.assignment, &self.kernel.instructions[first].results, next, first)
            .is_empty()
        {
            self.joins.push(start);
            return false;
        }
        self.emitter.jump_if(condition, &placed, start.label);
        self.at += 1;
        true
    }
}
