//! Removing the instructions that have no effect.

use std::iter::zip;

use crate::Kernel;
use crate::form::{Action, Operands};

impl Kernel {
    /// Branches and loops stay, but give and carry only what is used.
    pub(crate) fn prune(&mut self) {
        // For each instruction, the values that its operands become where paths meet.
        let targets = Vec::from_iter(zip(&self.instructions, self.constructs()).map(
            |(instruction, [first, _, last])| match instruction.action {
                Action::Loop | Action::Repeat => {
                    Some(self.instructions[first as usize].results.clone())
                }
                Action::Else { .. } | Action::End => {
                    Some(self.instructions[last as usize].results.clone())
                }
                _ => None,
            },
        ));
        let is_pure =
            |action| matches!(action, Action::Compute(_) | Action::Choose(_) | Action::Load(_));
        let (mut sources, mut waiting) = (vec![Operands::new(); self.values.len()], Vec::new());
        for (instruction, targets) in zip(&self.instructions, &targets) {
            let operands = &instruction.operands;
            match targets {
                Some(targets) => zip(targets, operands)
                    .for_each(|(target, &operand)| sources[target.index()].push(operand)),
                None if is_pure(instruction.action) => {
                    sources[instruction.results[0].index()] = operands.clone()
                }
                None => waiting.extend_from_slice(operands),
            }
        }
        let mut is_used = vec![false; self.values.len()];
        while let Some(value) = waiting.pop() {
            is_used[value.index()] = true;
            waiting.extend(sources[value.index()].drain(..));
        }
        for (instruction, targets) in zip(&mut self.instructions, targets) {
            if let Some(targets) = targets {
                let mut stays = targets.iter().map(|target| is_used[target.index()]);
                instruction.operands.retain(|_| stays.next() == Some(true));
                instruction.results.retain(|result| is_used[result.index()]);
            }
        }
        self.instructions.retain(|instruction| {
            !is_pure(instruction.action) || is_used[instruction.results[0].index()]
        });
    }
}
