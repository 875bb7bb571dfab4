//! Choosing the kind of kernel for a pass.

use polyad_core::Result;

use super::{Pass, PassNode, fold, map};
use crate::Gpu;

impl Pass {
    /// Queues the pass.
    ///
    /// # Safety
    /// Invariant A1: at each index, every access and every address that an expression computes is
    /// an element on this GPU. The caller may write the elements that are stored to, and none of
    /// those is read at another index.
    pub(crate) unsafe fn run(self, gpu: &'static Gpu) -> Result<()> {
        // SAFETY: A1.
        unsafe {
            match self.nodes.iter().any(|node| matches!(node, PassNode::Fold(_))) {
                _ if self.shape.contains(&0) => Ok(()),
                true => fold::run(self, gpu),
                false => map::run(&self, gpu),
            }
        }
    }
}
