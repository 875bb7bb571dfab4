//! Replacing a model's layers by kernels that take any lengths.
//!
//! Patterns that end in a node are found first, such as a layer norm that is written out. Then each
//! product or convolution with constant weights packs them, and takes in the nodes that follow it.

mod activation;
mod attention;
mod chain;
mod layer;
mod normalization;
mod packed;
mod pooling;
mod search;
mod source;

use std::collections::HashSet;
use std::sync::Arc;

use polyad_core::Result;

pub(crate) use self::packed::Packs;
use self::search::{Constants, Found, Index};
use crate::nodes::{Action, Fusion, ModelNode, Schedule};

type Nodes = Vec<Arc<ModelNode>>;

/// A schedule with kernels in it.
pub(crate) struct Fused {
    pub schedule: Schedule,
    pub has_packed_weights: bool,
}

/// `schedule`, with kernels wherever they apply. It gives the same `wanted` values from the same needs.
pub(crate) fn fused(
    schedule: &Schedule,
    wanted: &[String],
    given: &HashSet<&str>,
    constants: &Constants,
    packs: &Packs,
) -> Result<Fused> {
    let mut nodes = Nodes::from_iter(schedule.nodes().cloned());
    replace(&mut nodes, wanted, constants, |index, at| {
        let finders = [activation::find, attention::find, normalization::find, pooling::find];
        Ok(finders.iter().find_map(|find| find(index, at).filter(|found| index.is_closed(found))))
    })?;
    let has_packed_weights =
        replace(&mut nodes, wanted, constants, |index, at| chain::find(index, at, packs))?;
    // A step of a small recurrent layer is far quicker than the calls that it would take.
    for node in nodes.iter_mut().filter(|node| search::is(node, "GRU LSTM RNN")) {
        let action = Action::Compiled(node.row().expect("it is an operator"), Arc::default());
        Arc::make_mut(node).action = action;
    }
    Ok(Fused { schedule: Schedule::new(&nodes, wanted, given), has_packed_weights })
}

/// Replaces what `find` finds at each node, from last to first so that a pattern comes before its parts.
/// Tells whether it found anything.
fn replace(
    nodes: &mut Nodes,
    wanted: &[String],
    constants: &Constants,
    find: impl Fn(&Index, usize) -> Result<Option<Found>>,
) -> Result<bool> {
    let mut index = Index::new(nodes, wanted, constants);
    let mut replaced = Vec::from_iter(nodes.iter().cloned().map(Some));
    for at in (0..nodes.len()).rev() {
        let Some(Found { kernel, inputs, mut members }) = find(&index, at)? else { continue };
        members.sort_unstable();
        members.dedup();
        members.iter().for_each(|&member| replaced[member] = None);
        index.take(&members);
        let parts = Nodes::from_iter(members.iter().map(|&member| nodes[member].clone()));
        let last = members[members.len() - 1];
        let outputs = nodes[last].outputs[..1].to_vec();
        let parts = Schedule::new(&parts, &outputs, &HashSet::new());
        let after = parts.needs.clone();
        let action = Action::Fused(Arc::new(Fusion { kernel, parts }));
        replaced[last] = Some(Arc::new(ModelNode {
            action,
            inputs,
            outputs,
            after,
            ..ModelNode::clone(&nodes[at])
        }));
    }
    let has_found = index.has_taken_any();
    *nodes = replaced.into_iter().flatten().collect();
    Ok(has_found)
}
