//! Nodes in an order in which they can run, with the limits on how many there are.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use polyad_core::{Error, Result, bail, error};

use super::{ModelNode, Schedule};
use crate::{Port, Values};

/// How deep loops, branches and functions may lie within each other.
pub(crate) const MOST_NESTED: usize = 30;
/// How many nodes and edges a model may have, counting a function's at each call.
pub(crate) const MOST_NODES: usize = 1 << 23;

pub(crate) fn too_deep() -> Error {
    error!(Format, "load", "loops, branches and functions are nested over {MOST_NESTED} deep")
}

pub(crate) fn too_many_nodes() -> Error {
    error!(Format, "load", "with its functions written out, it has over 2^23 nodes and edges")
}

/// A whole model, a function, or the inside of a loop or a branch.
pub(crate) struct Body {
    pub inputs: Vec<Port>,
    pub constants: Values,
    /// Each comes after those that it needs.
    pub nodes: Vec<Arc<ModelNode>>,
    pub outputs: Vec<Port>,
    /// The names that it reads from the enclosing bodies.
    pub free: Vec<String>,
    /// The nodes that the outputs need, in order.
    pub schedule: Schedule,
    /// For each output, the input that it passes on unchanged, if there is one.
    pub passed_on: Vec<Option<usize>>,
    depth: usize,
    /// Its count of nodes and edges, which [`MOST_NODES`] limits.
    pub size: usize,
}

impl Body {
    pub(crate) fn new(
        inputs: Vec<Port>,
        constants: Values,
        nodes: Vec<Arc<ModelNode>>,
        outputs: Vec<Port>,
    ) -> Result<Self> {
        let (mut depth, mut size) = (0, 0);
        for node in &nodes {
            size += 1 + node.inputs.len() + node.outputs.len();
            for (_, body) in node.bodies() {
                (depth, size) = (depth.max(body.depth + 1), size + body.size);
            }
            if size > MOST_NODES {
                return Err(too_many_nodes());
            }
        }
        if depth > MOST_NESTED {
            return Err(too_deep());
        }
        let nodes = in_order(nodes)?;
        let wanted = Vec::from_iter(outputs.iter().map(Port::name));

        let (mut known, mut free) = (HashSet::new(), Vec::new());
        let given = inputs.iter().map(Port::name).chain(constants.iter().map(|(name, _)| name));
        for name in given.chain(nodes.iter().flat_map(|node| node.results())) {
            if !known.insert(name) {
                bail!(Format, "load", "two values are named {name:?}");
            }
        }
        let needs = nodes.iter().flat_map(|node| node.needs()).chain(wanted.iter().copied());
        free.extend(needs.filter(|name| known.insert(name)).map(String::from));

        let schedule = Schedule::new(&nodes, &wanted, &HashSet::new());
        let passed_on = passed_on(&inputs, &nodes, &outputs);
        Ok(Self { inputs, constants, nodes, outputs, free, schedule, passed_on, depth, size })
    }

    /// A body with only those of the `nodes` that the outputs need.
    pub(crate) fn pruned(
        inputs: Vec<Port>,
        nodes: Vec<Arc<ModelNode>>,
        outputs: Vec<Port>,
    ) -> Result<Self> {
        let wanted = Vec::from_iter(outputs.iter().map(Port::name));
        let schedule = Schedule::new(&in_order(nodes)?, &wanted, &HashSet::new());
        Self::new(inputs, Values::new(), schedule.nodes().cloned().collect(), outputs)
    }

    /// Refuses a body that needs a name which it does not define.
    pub(crate) fn check_closed(&self) -> Result<()> {
        let Some(name) = self.free.first() else { return Ok(()) };
        match self.nodes.iter().find(|node| node.needs().any(|need| need == name)) {
            Some(node) => bail!(Format, "load", "{node} needs {name:?}, which nothing gives"),
            None => bail!(Format, "load", "nothing gives the output {name:?}"),
        }
    }
}

fn passed_on(inputs: &[Port], nodes: &[Arc<ModelNode>], outputs: &[Port]) -> Vec<Option<usize>> {
    let mut sources: HashMap<_, _> = inputs.iter().map(Port::name).zip(0..).collect();
    for node in nodes.iter().filter(|node| node.operator == "Identity") {
        let is_plain = !matches!(node.action, super::Action::Function(_));
        if let Some(&source) = node.inputs.first().and_then(|name| sources.get(name.as_str())) {
            sources.extend(node.results().filter(|_| is_plain).map(|name| (name, source)));
        }
    }
    outputs.iter().map(|port| sources.get(port.name()).copied()).collect()
}

/// Sorts the nodes so that each comes after those that it needs, and otherwise keeps their order.
pub(crate) fn in_order(nodes: Vec<Arc<ModelNode>>) -> Result<Vec<Arc<ModelNode>>> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        Waiting,
        Placed,
    }
    let results =
        nodes.iter().enumerate().flat_map(|(at, node)| node.results().zip(std::iter::repeat(at)));
    let producers: HashMap<_, _> = results.collect();
    let (mut states, mut order) = (vec![State::New; nodes.len()], Vec::with_capacity(nodes.len()));
    // This search keeps a stack of its own, since recursing along a long chain of nodes could
    // overflow the call stack.
    let mut path = Vec::new();
    for first in 0..nodes.len() {
        let mut next = Some(first);
        while next.is_some() || !path.is_empty() {
            match next.map(|at| (at, states[at])) {
                Some((at, State::New)) => {
                    states[at] = State::Waiting;
                    path.push((
                        at,
                        nodes[at].needs().filter_map(|name| producers.get(name).copied()),
                    ));
                }
                Some((at, State::Waiting)) => {
                    bail!(Format, "load", "{} is on a cycle: it needs its own result", nodes[at])
                }
                Some((_, State::Placed)) => {}
                None => {
                    let (at, _) = path.pop().expect("the path is not empty");
                    states[at] = State::Placed;
                    order.push(nodes[at].clone());
                }
            }
            next = path.last_mut().and_then(|(_, needs)| needs.next());
        }
    }
    Ok(order)
}
