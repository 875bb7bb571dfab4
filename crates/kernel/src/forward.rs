//! Carrying in a register what one iteration stores and the next loads. Through memory, that takes
//! several times as long as the arithmetic of a recurrence.

use smallvec::smallvec;

use crate::form::{Action, Condition, Instruction, Origin, Test};
use crate::{Kernel, Op, Type, Value};

/// A value that is `loaded`, and was `stored` an iteration before unless the `counter` has its `first` value.
pub(crate) struct Forwarded {
    pub loaded: Value,
    pub stored: Value,
    pub counter: Value,
    pub first: Value,
}

impl Kernel {
    pub(crate) fn value(&mut self, ty: Type, constant: Option<u64>) -> Value {
        self.values.push(Origin { ty, constant });
        Value { number: self.values.len() as u32 - 1, ty }
    }

    pub(crate) fn forward(&mut self, Forwarded { loaded, stored, counter, first }: Forwarded) {
        let [carried, fresh, unread] =
            [None, None, Some(0)].map(|constant| self.value(loaded.ty, constant));
        let defining = |value: Value| {
            self.instructions
                .iter()
                .position(|own| own.results.contains(&value))
                .expect("it is defined")
        };
        let (start, at) = (defining(counter), defining(loaded));
        let end = self.constructs()[start][2] as usize;
        self.instructions[start].operands.push(unread);
        self.instructions[start].results.push(carried);
        self.instructions[end].operands.push(stored);
        let is_later = Condition { test: Test::Compare(Op::Equal), is_negated: true };
        let branch = [
            Instruction {
                action: Action::If(is_later),
                operands: smallvec![counter, first],
                results: smallvec![],
            },
            Instruction {
                action: Action::Else { is_rare: true },
                operands: smallvec![carried],
                results: smallvec![],
            },
            Instruction { results: smallvec![fresh], ..self.instructions[at].clone() },
            Instruction {
                action: Action::End,
                operands: smallvec![fresh],
                results: smallvec![loaded],
            },
        ];
        self.instructions.splice(at..=at, branch);
    }
}
