//! Version 1's frames, rebuilt as `While` nodes.
//!
//! Each variable of a loop goes `Enter`, `Merge`, `Switch`, and from there either to `Exit` or
//! through the body and `NextIteration` back to the `Merge`. Both the test and the body become
//! functions of the `Merge`s' values, and read all else from the nodes around the loop.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use polyad_core::{Result, bail};

use super::regions::{OUTERMOST, Region, Regions};
use super::{branches, passing, synthetic};
use crate::Port;
use crate::nodes::{Attribute, Body, ModelNode, in_order};

#[derive(Default)]
struct Frame {
    name: String,
    parent: Region,
    nodes: Vec<Arc<ModelNode>>,
    variables: Vec<Variable>,
    /// The value of its `LoopCond`.
    condition: Option<String>,
}

/// The names that a loop variable has before the loop, in this iteration, and in the next.
struct Variable {
    first: String,
    current: String,
    next: String,
}

/// The same computation without version 1's control flow.
pub(super) fn rebuilt(mut nodes: Vec<ModelNode>) -> Result<Vec<Arc<ModelNode>>> {
    nodes.iter().try_for_each(check_inputs)?;
    let mut back_edges = cut_back_edges(&mut nodes);
    let (mut regions, mut frames) = (Regions::new(), BTreeMap::<Region, Frame>::new());
    // What each loop's `Switch` sends to its `Exit`.
    let mut leaving = HashMap::new();
    for node in in_order(nodes.into_iter().map(Arc::new).collect())? {
        let region = regions.of_needs(&node)?;
        let frame = frames.entry(region).or_default();
        let forwarded =
            |output: usize| Arc::new(passing(&node, &node.inputs[0], &node.outputs[output]));
        regions.place(&node, region);
        match node.operator.as_str() {
            "Enter" => {
                let Some(Attribute::Text(name)) = node.attribute("frame_name") else {
                    bail!(Format, "load", "{node} names no frame");
                };
                frame.nodes.push(forwarded(0));
                let inner = regions.child(region, name.clone())?;
                regions.place(&node, inner);
                let new = || Frame { name: name.clone(), parent: region, ..Frame::default() };
                frames.entry(inner).or_insert_with(new);
            }
            "Merge" => {
                let Some(next) = back_edges.remove(&node.name) else {
                    frame.nodes.push(node);
                    continue;
                };
                if region == OUTERMOST {
                    bail!(Format, "load", "{node} is on a cycle, but in no loop's frame");
                }
                let (first, current) = (node.inputs[0].clone(), node.outputs[0].clone());
                frame.variables.push(Variable { first, current, next });
            }
            "LoopCond" => {
                if frame.condition.replace(node.outputs[0].clone()).is_some() {
                    bail!(Format, "load", "{node} is the second condition of its loop");
                }
                frame.nodes.push(forwarded(0));
            }
            "Switch" if frame.condition.as_ref() == Some(&node.inputs[1]) => {
                leaving.insert(node.outputs[0].clone(), node.inputs[0].clone());
                frame.nodes.push(forwarded(1));
            }
            "NextIteration" => frame.nodes.push(forwarded(0)),
            "Exit" => {
                let (Some(last), Some(parent)) =
                    (leaving.get(&node.inputs[0]), regions.parent(region))
                else {
                    bail!(Format, "load", "{node} does not follow a loop's Switch");
                };
                regions.place(&node, parent);
                let exit = passing(&node, last, &node.outputs[0]);
                frames.entry(parent).or_default().nodes.push(Arc::new(exit));
            }
            _ => frame.nodes.push(node),
        }
    }
    while let Some((region, frame)) = frames.pop_last() {
        if region == OUTERMOST {
            return branches::rebuilt(frame.nodes);
        }
        frames.entry(frame.parent).or_default().nodes.push(Arc::new(frame.into_node()?));
    }
    Ok(Vec::new())
}

fn check_inputs(node: &ModelNode) -> Result<()> {
    let needed = match node.operator.as_str() {
        "Enter" | "Exit" | "LoopCond" | "NextIteration" => 1..=1,
        "Merge" => 1..=2,
        "Switch" => 2..=2,
        _ => return Ok(()),
    };
    if !needed.contains(&node.inputs.len()) {
        bail!(Format, "load", "{node} has {} inputs, not {}", node.inputs.len(), needed.end());
    }
    Ok(())
}

/// Removes from each loop's `Merge` the input that closes the cycle. Returns those inputs, by the
/// name of their `Merge`.
fn cut_back_edges(nodes: &mut [ModelNode]) -> HashMap<String, String> {
    let nexts = nodes.iter().filter(|node| node.operator == "NextIteration");
    let nexts: HashSet<_> = nexts.map(|node| node.outputs[0].clone()).collect();
    let merges = nodes.iter_mut().filter(|node| node.operator == "Merge" && node.inputs.len() == 2);
    let cut = |merge: &mut ModelNode| {
        let at = merge.inputs.iter().position(|input| nexts.contains(input))?;
        Some((merge.name.clone(), merge.inputs.remove(at)))
    };
    merges.filter_map(cut).collect()
}

impl Frame {
    /// The `While` node. Its results have the names that the variables have inside the loop.
    fn into_node(self) -> Result<ModelNode> {
        let Some(condition) = self.condition else {
            bail!(Format, "load", "the loop {:?} has no LoopCond", self.name);
        };
        let each = |part: fn(&Variable) -> &String| {
            Vec::from_iter(self.variables.iter().map(part).cloned())
        };
        let (nodes, current) = (branches::rebuilt(self.nodes)?, each(|variable| &variable.current));
        let body = |title: &str, outputs: &[String]| {
            let [inputs, outputs] =
                [&current, outputs].map(|names| names.iter().map(Port::untyped).collect());
            Body::pruned(inputs, nodes.clone(), outputs)
                .map(|body| (title.into(), Attribute::Body(body.into())))
        };
        Ok(ModelNode {
            attributes: vec![
                body("cond", &[condition])?,
                body("body", &each(|variable| &variable.next))?,
            ],
            inputs: each(|variable| &variable.first),
            outputs: current.clone(),
            ..synthetic("While", &self.name)
        })
    }
}
