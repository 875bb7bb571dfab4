//! Finding the running means and variances of a model's batch norms. A file keeps them among the
//! weights, but they were measured, not learned, so a gradient step would spoil them.

use std::collections::{HashMap, HashSet};

use crate::nodes::{Body, ModelNode};

/// Whether it only hands on its first input, perhaps in another dtype or shape.
fn is_passing(node: &ModelNode) -> bool {
    const PASSING: &str = "Cast CastLike ExpandDims Identity Reshape Snapshot Squeeze Unsqueeze";
    PASSING.split(' ').any(|operator| operator == node.operator)
}

/// The names that `body` reads as statistics, in its own nodes or in the bodies that those hold.
pub(crate) fn read_in(body: &Body) -> HashSet<&str> {
    let mut found = HashSet::from_iter(written_out(body));
    for node in body.nodes.iter().rev() {
        let inputs = node.inputs.iter().map(String::as_str);
        if node.operator == "BatchNormalization" || node.operator.starts_with("FusedBatchNorm") {
            found.extend(inputs.clone().skip(3));
        } else if is_passing(node) && node.results().any(|name| found.contains(name)) {
            found.extend(inputs.clone().take(1));
        }
        for (_, inner) in node.bodies() {
            let within = read_in(inner);
            // A branch's condition comes before the arguments.
            let arguments = inputs.clone().skip(inputs.len().saturating_sub(inner.inputs.len()));
            let passed = arguments.zip(&inner.inputs).map(|(outer, port)| (outer, port.name()));
            let captured = inner.free.iter().map(|name| (name.as_str(), name.as_str()));
            let known = passed.chain(captured).filter(|(_, own)| within.contains(own));
            found.extend(known.map(|(outer, _)| outer));
        }
    }
    found
}

/// The mean and the variance in each `offset - mean * (rsqrt(variance + epsilon) * scale)`, which
/// is how TensorFlow writes a batch norm that it does not fuse. The offset and the scale may be
/// left out.
fn written_out(body: &Body) -> Vec<&str> {
    let producers: HashMap<&str, &ModelNode> = (body.nodes.iter())
        .flat_map(|node| node.results().map(move |name| (name, &**node)))
        .collect();
    let first_input = |name: &str, operators: &[&str]| {
        let node =
            producers.get(name).filter(|node| operators.contains(&node.operator.as_str()))?;
        node.inputs.first().map(String::as_str)
    };
    let variance = |gain: &str| {
        let unscaled = first_input(gain, &["Mul"]).unwrap_or(gain);
        first_input(first_input(unscaled, &["Rsqrt"])?, &["Add", "AddV2"])
    };
    let pair = |node: &ModelNode| {
        let term = match (node.operator.as_str(), &node.inputs[..]) {
            ("Add" | "AddV2" | "Sub", [_, term]) => term,
            _ => return None,
        };
        let product = producers.get(term.as_str()).filter(|node| node.operator == "Mul")?;
        let [mean, gain] = &product.inputs[..] else { return None };
        let mean = if node.operator == "Sub" { mean } else { first_input(mean, &["Neg"])? };
        // A variance that the graph computes belongs to another kind of norm.
        let is_held = |name: &&str| producers.get(name).is_none_or(|node| is_passing(node));
        Some([mean, variance(gain).filter(is_held)?])
    };
    body.nodes.iter().filter_map(|node| pair(node)).flatten().collect()
}
