//! Version 1's `Switch`es and `Merge`s, rebuilt as `If` nodes.
//!
//! A `Switch` puts each of its outputs in a branch, and any node that needs a value from a branch
//! is in that branch too. Working from the innermost branches outwards, `Merge`s become `If`s whose
//! bodies hold the nodes that lead to them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use polyad_array::Array;
use polyad_core::{Result, bail};

use super::regions::{Region, Regions};
use super::{passing, synthetic};
use crate::nodes::{Attribute, Body, MOST_NODES, ModelNode, in_order, too_many_nodes};
use crate::{Port, Values};

/// The attributes that hold the branches, in the order of a `Switch`'s outputs.
const TITLES: [&str; 2] = ["else_branch", "then_branch"];

/// Two branches that exclude each other.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Fork {
    condition: String,
    parent: Region,
    /// The region where the condition is false, and the region where it is true.
    sides: [Region; 2],
}

struct Placed {
    node: Arc<ModelNode>,
    region: Region,
    /// The branches that it joins, if it is a `Merge`.
    joins: Option<Fork>,
}

struct Rebuilder {
    regions: Regions<(String, usize)>,
    /// The total size of the bodies made so far. It is checked, since two bodies may each hold a
    /// copy of the same nodes.
    size: usize,
}

pub(super) fn rebuilt(nodes: Vec<Arc<ModelNode>>) -> Result<Vec<Arc<ModelNode>>> {
    let mut rebuilder = Rebuilder { regions: Regions::new(), size: 0 };
    let mut placed = rebuilder.place(in_order(nodes)?)?;
    let deepest = placed.iter().map(|node| rebuilder.regions.depth(node.region)).max();
    for depth in (1..=deepest.unwrap_or(0)).rev() {
        placed = rebuilder.close(placed, depth)?;
    }
    Ok(placed.into_iter().map(|placed| placed.node).collect())
}

impl Rebuilder {
    fn place(&mut self, nodes: Vec<Arc<ModelNode>>) -> Result<Vec<Placed>> {
        let (mut placed, mut forks) = (Vec::new(), HashMap::<Region, Fork>::new());
        // One condition reaches its `Switch`es under several names.
        let mut originals = HashMap::<String, String>::new();
        for node in nodes {
            let original = |name: &String| originals.get(name).unwrap_or(name).clone();
            let source = node.inputs.first().map(original);
            let mut add = |regions: &mut Regions<_>, node: Arc<ModelNode>, region, joins| {
                regions.place(&node, region);
                placed.push(Placed { node, region, joins });
            };
            match (node.operator.as_str(), &node.inputs[..]) {
                ("Switch", [data, condition]) => {
                    let (condition, parent) = (original(condition), self.regions.of_needs(&node)?);
                    let [no, yes] =
                        [0, 1].map(|side| self.regions.child(parent, (condition.clone(), side)));
                    let fork = Fork { condition, parent, sides: [no?, yes?] };
                    for (output, side) in node.outputs.iter().zip(fork.sides) {
                        add(&mut self.regions, passing(&node, data, output).into(), side, None);
                        forks.insert(side, fork.clone());
                    }
                }
                ("Merge", [first, second]) => {
                    let sides = [first, second].map(|name| self.regions.of_value(name));
                    let fits =
                        |fork: &&Fork| fork.sides == sides || fork.sides == [sides[1], sides[0]];
                    let Some(fork) = forks.get(&sides[0]).filter(fits) else {
                        bail!(
                            Format,
                            "load",
                            "{node} does not join the two branches of one condition"
                        );
                    };
                    add(&mut self.regions, node.clone(), fork.parent, Some(fork.clone()));
                }
                (operator, inputs) => {
                    let region = self.regions.of_needs(&node)?;
                    let own = match (operator, inputs) {
                        ("Merge", [only]) => passing(&node, only, &node.outputs[0]).into(),
                        _ => node.clone(),
                    };
                    add(&mut self.regions, own, region, None);
                }
            }
            if let ("Identity" | "Switch", Some(source)) = (node.operator.as_str(), source) {
                originals.extend(node.results().map(|name| (name.into(), source.clone())));
            }
        }
        Ok(placed)
    }

    /// Replaces the branches at `depth` with `If` nodes. Any deeper branches must already have been
    /// replaced.
    fn close(&mut self, placed: Vec<Placed>, depth: usize) -> Result<Vec<Placed>> {
        // A `Merge`'s generation is the length of the longest chain of `Merge`s that leads to it.
        // Those of one generation cannot need each other.
        let mut generations = HashMap::<&str, usize>::new();
        let mut groups = BTreeMap::<(usize, &Fork), Vec<&ModelNode>>::new();
        let (mut inside, mut outside, mut needed) = (HashMap::new(), Vec::new(), HashSet::new());
        for Placed { node, region, joins } in &placed {
            needed.extend(node.needs());
            let before = node.needs().filter_map(|name| generations.get(name).copied());
            let mut generation = before.max().unwrap_or(0);
            match joins {
                Some(fork) if self.regions.depth(fork.sides[0]) == depth => {
                    generation += 1;
                    groups.entry((generation, fork)).or_default().push(node);
                }
                _ if self.regions.depth(*region) == depth => {
                    inside.extend(node.results().map(|name| (name, node)))
                }
                _ => outside.push(Placed {
                    node: node.clone(),
                    region: *region,
                    joins: joins.clone(),
                }),
            }
            generations.extend(node.results().map(|name| (name, generation)));
        }
        for ((_, fork), merges) in groups {
            let node = self.choice(fork, &merges, &inside, &needed)?.into();
            outside.push(Placed { node, region: fork.parent, joins: None });
        }
        if depth == 1 { Ok(outside) } else { ordered(outside) }
    }

    fn choice(
        &mut self,
        fork: &Fork,
        merges: &[&ModelNode],
        inside: &HashMap<&str, &Arc<ModelNode>>,
        needed: &HashSet<&str>,
    ) -> Result<ModelNode> {
        let mut choice =
            ModelNode { inputs: vec![fork.condition.clone()], ..synthetic("If", &merges[0].name) };
        // A `Merge`'s second output tells which input it took.
        let told =
            Vec::from_iter(merges.iter().filter(|merge| needed.contains(&*merge.outputs[1])));
        choice.outputs.extend(merges.iter().map(|merge| merge.outputs[0].clone()));
        choice.outputs.extend(told.iter().map(|merge| merge.outputs[1].clone()));
        let is_around = |name: &&String| {
            self.regions.depth(self.regions.of_value(name)) < self.regions.depth(fork.sides[0])
        };
        choice
            .after
            .extend(merges.iter().flat_map(|merge| &merge.after).filter(is_around).cloned());

        for (title, side) in TITLES.into_iter().zip(fork.sides).rev() {
            let taken =
                |merge: &ModelNode| usize::from(self.regions.of_value(&merge.inputs[0]) != side);
            let results =
                Vec::from_iter(merges.iter().map(|merge| merge.inputs[taken(merge)].as_str()));
            let positions: Values = (told.iter())
                .map(|merge| (&merge.outputs[1], Array::scalar(taken(merge) as i32)))
                .collect();
            let names = results.iter().copied().chain(positions.iter().map(|(name, _)| name));
            let (outputs, nodes) =
                (names.map(Port::untyped).collect(), leading_to(results, inside));
            let body = Body::new(Vec::new(), positions, nodes, outputs)?;
            self.size += body.size;
            if self.size > MOST_NODES {
                return Err(too_many_nodes());
            }
            choice.attributes.push((title.into(), Attribute::Body(body.into())));
        }
        Ok(choice)
    }
}

/// The nodes that the `wanted` values need. `producers` has the node that computes each value.
fn leading_to<'a>(
    mut wanted: Vec<&'a str>,
    producers: &HashMap<&str, &'a Arc<ModelNode>>,
) -> Vec<Arc<ModelNode>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    while let Some(name) = wanted.pop() {
        if let Some(&node) = producers.get(name).filter(|node| seen.insert(Arc::as_ptr(node))) {
            wanted.extend(node.needs());
            found.push(node.clone());
        }
    }
    found.reverse();
    found
}

fn ordered(placed: Vec<Placed>) -> Result<Vec<Placed>> {
    let order = in_order(placed.iter().map(|placed| placed.node.clone()).collect())?;
    let mut by_node: HashMap<_, _> =
        placed.into_iter().map(|own| (Arc::as_ptr(&own.node), own)).collect();
    Ok(order.iter().filter_map(|node| by_node.remove(&Arc::as_ptr(node))).collect())
}
