//! Moving out of a loop what is the same in every iteration.

use crate::form::{Action, Instruction};
use crate::{Kernel, Op};

impl Kernel {
    /// Only arithmetic moves, as a load may rest on a check inside the loop.
    pub(crate) fn hoist(&mut self) {
        // For each value, the number of loops around its definition, or that it was last inside.
        let mut depths = vec![0; self.values.len()];
        // The instructions outside all loops, and then those of each open loop.
        let mut blocks = vec![Vec::new()];
        let mut rare_arms = Vec::new();
        for instruction in std::mem::take(&mut self.instructions) {
            let Instruction { action, operands, results } = &instruction;
            match *action {
                Action::Loop => blocks.push(Vec::new()),
                Action::Else { is_rare } => rare_arms.push(is_rare),
                Action::End => _ = rare_arms.pop(),
                _ => {}
            }
            let (innermost, ends_loop) = (blocks.len() - 1, matches!(action, Action::Repeat));
            let can_move = match action {
                // A division of words can trap.
                Action::Compute(op) => *op != Op::Divide || !results[0].ty.is_word(),
                _ => matches!(action, Action::Choose(_)),
            };
            let needed = operands.iter().map(|operand| depths[operand.index()]).max().unwrap_or(0);
            let stays = !can_move || rare_arms.contains(&true);
            let depth = if stays { innermost } else { needed.min(innermost) };
            results.iter().for_each(|result| depths[result.index()] = depth);
            blocks[depth].push(instruction);
            if ends_loop {
                let body = blocks.pop().expect("a loop is open");
                let results = body.iter().flat_map(|instruction| &instruction.results);
                results.for_each(|result| depths[result.index()] = innermost - 1);
                blocks[innermost - 1].extend(body);
            }
        }
        self.instructions = blocks.remove(0);
    }
}
