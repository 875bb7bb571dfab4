//! Which nodes are needed to compute some values, and when each value can be freed.

use std::collections::HashSet;
use std::sync::Arc;

use super::ModelNode;

#[derive(Default)]
pub(crate) struct Schedule {
    pub steps: Vec<Step>,
    /// The names that it needs from outside, because no step computes them.
    pub needs: Vec<String>,
}

pub(crate) struct Step {
    pub node: Arc<ModelNode>,
    /// The values that no later step needs.
    pub last_used: Vec<String>,
}

impl Schedule {
    /// Schedules those of `nodes`, which must be in order, that the `wanted` values need. No node
    /// is run just to compute a value that is `given`.
    pub(crate) fn new(
        nodes: &[Arc<ModelNode>],
        wanted: &[impl AsRef<str>],
        given: &HashSet<&str>,
    ) -> Self {
        let mut is_live = HashSet::new();
        let wanted = wanted.iter().map(AsRef::as_ref);
        let mut needs = Vec::from_iter(wanted.filter(|name| is_live.insert(*name)));
        let (mut steps, mut computed) = (Vec::new(), HashSet::new());
        for node in nodes.iter().rev() {
            if node.results().any(|name| is_live.contains(name) && !given.contains(name)) {
                computed.extend(node.results().filter(|name| !given.contains(name)));
                let first_new = needs.len();
                needs.extend(node.needs().filter(|name| is_live.insert(*name)));
                let last_used = needs[first_new..].iter().map(|&name| name.into()).collect();
                steps.push(Step { node: node.clone(), last_used });
            }
        }
        steps.reverse();
        let needs = needs.into_iter().rev().filter(|name| !computed.contains(name));
        Self { steps, needs: needs.map(String::from).collect() }
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = &Arc<ModelNode>> {
        self.steps.iter().map(|step| &step.node)
    }
}
