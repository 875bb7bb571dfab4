//! Choosing the kind of kernel for a pass.

use polyad_core::Result;

use super::{Node, Pass, fold, map};
use crate::Gpu;

impl Pass {
    /// Queues the pass.
    ///
    /// # Safety
    /// Invariant A1: at each index, every access and every place that an expression steps to is an
    /// element on this GPU. The caller may write those that are stored to, and none of them is read
    /// at another index.
    pub(crate) unsafe fn run(self, gpu: &'static Gpu) -> Result<()> {
        // SAFETY: A1.
        unsafe {
            match self.nodes.iter().any(|node| matches!(node, Node::Fold(_))) {
                _ if self.shape.contains(&0) => Ok(()),
                true => fold::run(self, gpu),
                false => map::run(&self, gpu),
            }
        }
    }
}
