//! Removing the instructions that have no effect.

use crate::Kernel;
use crate::form::Action;

impl Kernel {
    /// Branches and loops stay, with all their operands.
    pub(crate) fn prune(&mut self) {
        let mut is_used = vec![false; self.values.len()];
        self.instructions.reverse();
        self.instructions.retain(|instruction| {
            let is_pure = matches!(instruction.action, Action::Compute(_) | Action::Load(_));
            let stays = !is_pure || is_used[instruction.results[0].index()];
            instruction.operands.iter().for_each(|operand| is_used[operand.index()] |= stays);
            stays
        });
        self.instructions.reverse();
    }
}
