//! Branches and loops, and what is known inside them.

use std::iter::zip;

use smallvec::smallvec;

use super::{Builder, Expression, Memory};
use crate::form::{Action, Condition, Instruction, Operands, Test};
use crate::{Op, Type, Value};

/// An open arm or loop.
#[derive(Default)]
pub(super) struct Scope {
    /// The expressions that it made available.
    pub expressions: Vec<Expression>,
    /// The number of facts that were known before it.
    facts: usize,
    /// The position of the `If` or the `Loop`.
    start: usize,
    /// What was known of memory there; or for a second arm, at the end of the first.
    memory: Memory,
    /// For an arm, the mask that is set in the second, and whether that is rare.
    otherwise: Option<(Value, bool)>,
    /// For a second arm, what the first gives, with the range of each word.
    given: Vec<(Value, [i128; 2])>,
}

impl Builder {
    /// The question whether any lane of `mask` is set.
    pub(super) fn condition(&mut self, mask: Value) -> (Condition, Operands) {
        let is_single = mask.ty.lanes <= 1;
        if let Some(plain) = self.negation_of(mask).filter(|_| is_single) {
            let (condition, operands) = self.condition(plain);
            return (condition.negated(), operands);
        }
        let asking = |test, is_negated| Condition { test, is_negated };
        match self.definition(mask) {
            Some((op @ (Op::Equal | Op::Less | Op::Below), operands)) if mask.ty.is_word() => {
                (asking(Test::Compare(op), false), operands.into())
            }
            _ if is_single => {
                let (word, zero) = (self.retype(Op::ToWord, mask, Type::WORD), self.word(0));
                (asking(Test::Compare(Op::Equal), true), smallvec![word, zero])
            }
            _ => (asking(Test::Any, false), smallvec![mask]),
        }
    }

    fn open_scope(&mut self, scope: Scope) {
        self.scopes.push(Scope { facts: self.facts.count(), ..scope });
    }

    /// The scope for the branch or the loop that has just begun.
    fn new_scope(&self, otherwise: Option<(Value, bool)>) -> Scope {
        Scope {
            start: self.kernel.instructions.len() - 1,
            memory: self.memory(),
            otherwise,
            ..Scope::default()
        }
    }

    fn close_scope(&mut self) -> Scope {
        let scope = self.scopes.pop().expect("a branch or a loop is open");
        scope.expressions.iter().for_each(|expression| _ = self.available.remove(expression));
        self.facts.forget_after(scope.facts);
        scope
    }

    /// Starts the arm that runs if any lane of `mask` is set.
    pub fn begin_if(&mut self, mask: Value) {
        let ((condition, operands), opposite) = (self.condition(mask), self.not(mask));
        self.push(Action::If(condition), &operands, &[]);
        self.open_scope(self.new_scope(Some((opposite, false))));
        self.assume(mask);
    }

    /// Starts the arm that runs if no lane of `mask` is set, as is nearly always so.
    pub fn begin_unless(&mut self, mask: Value) {
        let ((condition, operands), opposite) = (self.condition(mask), self.not(mask));
        self.push(Action::If(condition.negated()), &operands, &[]);
        self.open_scope(self.new_scope(Some((mask, true))));
        self.assume(opposite);
    }

    /// Ends the first arm, which `gives` these values, and starts the second.
    pub fn begin_else(&mut self, gives: &[Value]) {
        let given = gives.iter().map(|&value| (value, self.range(value))).collect();
        let Scope { start, memory, otherwise, .. } = self.close_scope();
        let ((holds, is_rare), memory) =
            (otherwise.expect("a first arm is open"), std::mem::replace(&mut self.memory, memory));
        self.push(Action::Else { is_rare }, gives, &[]);
        self.open_scope(Scope { start, memory, otherwise, given, ..Scope::default() });
        self.assume(holds);
    }

    /// Ends the second arm, which `gives` values of the same shapes as the first. Returns those of the
    /// arm that ran.
    pub fn end_if(&mut self, gives: &[Value]) -> Vec<Value> {
        let second = Vec::from_iter(gives.iter().map(|&value| self.range(value)));
        let Scope { start, memory, otherwise, given, .. } = self.close_scope();
        let (is_second, is_rare) = otherwise.expect("a second arm is open");
        self.memory.meet(memory);
        let are_single = gives.iter().chain([&is_second]).all(|value| value.ty.lanes <= 1);
        if !is_rare && are_single && gives.len() <= 4 && self.flatten(start) {
            return zip(gives, given)
                .map(|(&second, (first, _))| self.either(is_second, second, first))
                .collect();
        }
        let results = Vec::from_iter(gives.iter().map(|given| self.value(given.ty, None)));
        for (&result, ((_, [a, b]), [c, d])) in zip(&results, zip(given, second)) {
            self.facts.set_range(result, [a.min(c), b.max(d)]);
        }
        self.push(Action::End, gives, &results);
        results
    }

    /// Lets both arms of the branch at `start` run, if they only do a little arithmetic. Returns whether it did.
    fn flatten(&mut self, start: usize) -> bool {
        const MOST: usize = 8;
        let instructions = &mut self.kernel.instructions;
        let is_quick = |own: &Instruction| match own.action {
            Action::Compute(op) => !matches!(op, Op::Divide | Op::Sqrt),
            action => matches!(action, Action::Choose(_) | Action::Else { .. }),
        };
        if instructions.len() - start > MOST + 2 || !instructions[start + 1..].iter().all(is_quick)
        {
            return false;
        }
        for instruction in
            instructions.split_off(start).into_iter().filter(|own| !own.results.is_empty())
        {
            self.definitions.remove(&instruction.results[0].number);
            instructions.push(instruction);
        }
        true
    }

    /// A choice between the values of two arms. Their ranges hold only where they are chosen.
    fn either(&mut self, mask: Value, yes: Value, no: Value) -> Value {
        let (own, wanted) =
            (mask.read_as(mask.ty.element.integer()), yes.ty.of(yes.ty.element.integer()));
        match (self.bits_of(mask), yes.ty.is_word()) {
            _ if yes == no => yes,
            (Some(bits), _) => {
                if bits == 0 {
                    no
                } else {
                    yes
                }
            }
            (_, true) => self.compute(Op::Select, Type::WORD, smallvec![mask, yes, no]),
            _ if mask.ty.has_shape_of(yes.ty) => self.select(mask, yes, no),
            _ => {
                let mask = self.retype(
                    if mask.ty.is_word() { Op::Splat } else { Op::Convert },
                    own,
                    wanted,
                );
                self.select(mask, yes, no)
            }
        }
    }

    /// Starts a loop, and returns the values that it carries.
    pub fn begin_loop(&mut self, initial: &[Value]) -> Vec<Value> {
        self.early_reads.push(Vec::new());
        let carried = Vec::from_iter(initial.iter().map(|first| self.value(first.ty, None)));
        self.push(Action::Loop, initial, &carried);
        self.open_scope(self.new_scope(None));
        self.memory.begin_iteration();
        carried
    }

    /// Whether a value may differ between the iterations of the innermost loop.
    pub fn varies(&self, value: Value) -> bool {
        !self.early_reads.is_empty() && self.depths[value.index()] >= self.early_reads.len()
    }

    /// Leaves the loop unless some lane of `mask` is set. Each loop does this once, outside any branch.
    /// The carried values, and all that the loop has computed so far, can be used after it.
    pub fn continue_if(&mut self, mask: Value) {
        let (condition, operands) = self.condition(mask);
        self.push(Action::While(condition), &operands, &[]);
        self.assume(mask);
    }

    /// Goes back to the start of the loop whose `carried` values these are, with `next` in their place.
    pub fn end_loop(&mut self, carried: &[Value], next: &[Value]) {
        assert!(
            carried.len() == next.len() && zip(carried, next).all(|(a, b)| a.ty.has_shape_of(b.ty))
        );
        let Scope { start, memory, .. } = self.close_scope();
        let initial = self.kernel.instructions[start].operands.clone();
        self.note_forwarding(
            (0..carried.len())
                .filter(|&at| carried[at].ty.is_word())
                .map(|at| [initial[at], carried[at], next[at]]),
        );
        self.early_reads.pop();
        self.memory = memory;
        self.memory.forget();
        self.push(Action::Repeat, next, &[]);
    }
}
