//! When each value is next needed.

use smallvec::SmallVec;

use crate::form::Action;
use crate::{Kernel, Value};

/// The positions of the instructions that use each value, in order. A value that comes from outside a
/// loop that uses it is also used at that loop's end, because the next iteration needs it again.
pub(super) struct Liveness {
    uses: Vec<SmallVec<[u32; 4]>>,
    /// For each `Repeat`, the values that are used there in that way.
    invariants: Vec<Vec<Value>>,
    is_carried: Vec<bool>,
}

impl Liveness {
    pub(super) fn of(kernel: &Kernel) -> Self {
        let mut uses = vec![SmallVec::<[u32; 4]>::new(); kernel.values.len()];
        let mut is_carried = vec![false; kernel.values.len()];
        let mut defined_at = vec![0; kernel.values.len()];
        let mut invariants = vec![Vec::new(); kernel.instructions.len()];
        // The start of each open loop, and the earlier values that it has used.
        let mut loops = Vec::<(u32, Vec<Value>)>::new();
        for (at, instruction) in (0..).zip(&kernel.instructions) {
            let mut note = |value: Value, loops: &mut [(u32, Vec<Value>)]| {
                let own = &mut uses[value.index()];
                if own.last() != Some(&at) {
                    own.push(at);
                }
                if let Some((start, used)) = loops.last_mut()
                    && defined_at[value.index()] < *start
                    && kernel.values[value.index()].constant.is_none()
                {
                    used.push(value);
                }
            };
            let operands = instruction.operands.iter().filter(|&&operand| operand != Value::FRAME);
            operands.for_each(|&operand| note(operand, &mut loops));
            match instruction.action {
                Action::Loop => {
                    loops.push((at, Vec::new()));
                    instruction.results.iter().for_each(|result| is_carried[result.index()] = true);
                }
                Action::Repeat => {
                    let (_, mut used) = loops.pop().expect("a loop is open");
                    used.sort_unstable_by_key(|value| value.number);
                    used.dedup_by_key(|value| value.number);
                    used.iter().for_each(|&value| note(value, &mut loops));
                    invariants[at as usize] = used;
                }
                _ => {}
            }
            instruction.results.iter().for_each(|result| defined_at[result.index()] = at);
        }
        Self { uses, invariants, is_carried }
    }

    pub(super) fn is_carried(&self, value: usize) -> bool {
        self.is_carried[value]
    }

    /// The first use of a value that comes after `position`.
    pub(super) fn next_use(&self, value: usize, position: usize) -> Option<usize> {
        let uses = &self.uses[value];
        uses.get(uses.partition_point(|&at| at as usize <= position)).map(|&at| at as usize)
    }

    pub(super) fn is_used_after(&self, value: usize, position: usize) -> bool {
        self.uses[value].last().is_some_and(|&last| last as usize > position)
    }

    /// The values from outside the loop that ends at this `position` which it uses.
    pub(super) fn invariants(&self, position: usize) -> &[Value] {
        &self.invariants[position]
    }
}
