//! Following values from node to node, in search of a pattern.

use std::sync::Arc;

use polyad_array::Array;
use polyad_core::DType;
use rustc_hash::FxHashMap;

use crate::nodes::{Action, Attribute, Kernel, ModelNode};

pub(crate) type Constants<'a> = FxHashMap<&'a str, &'a Array>;

/// The names of a sum, in both formats.
pub(super) const ADD: &str = "Add AddV2";

/// A kernel for some nodes. It sees the attributes of the node at which it was found.
pub(super) struct Found {
    pub kernel: Box<dyn Kernel>,
    pub inputs: Vec<String>,
    /// The positions of the nodes. The last gives the result.
    pub members: Vec<usize>,
}

/// Nodes in order, with the makers and the users of each value.
pub(super) struct Index<'a> {
    nodes: &'a [Arc<ModelNode>],
    constants: &'a Constants<'a>,
    makers: FxHashMap<&'a str, usize>,
    /// A value that is wanted has a user past the last node.
    users: FxHashMap<&'a str, Vec<usize>>,
    is_taken: Vec<bool>,
}

impl<'a> Index<'a> {
    pub(super) fn new(
        nodes: &'a [Arc<ModelNode>],
        wanted: &'a [String],
        constants: &'a Constants,
    ) -> Self {
        let (mut makers, mut users) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for (at, node) in nodes.iter().enumerate() {
            makers.extend(node.results().take(1).map(|name| (name, at)));
            node.needs().for_each(|name| users.entry(name).or_default().push(at));
        }
        wanted.iter().for_each(|name| users.entry(name).or_default().push(nodes.len()));
        Self { nodes, constants, makers, users, is_taken: vec![false; nodes.len()] }
    }

    pub(super) fn take(&mut self, members: &[usize]) {
        members.iter().for_each(|&member| self.is_taken[member] = true);
    }

    pub(super) fn has_taken_any(&self) -> bool {
        self.is_taken.contains(&true)
    }

    /// The node, if it is still free, and only its first output is used.
    pub(super) fn node(&self, at: usize) -> Option<&'a ModelNode> {
        let node = self.nodes.get(at).filter(|_| !self.is_taken[at])?;
        let is_used = |name: &String| self.users.contains_key(name.as_str());
        let (first, others) = node.outputs.split_first()?;
        let is_plain = matches!(node.action, Action::Operator(_) | Action::Fused(_));
        (is_plain && is_used(first) && !others.iter().any(is_used)).then_some(node)
    }

    /// The only node that uses the value.
    pub(super) fn only_user(&self, name: &str) -> Option<(usize, &'a ModelNode)> {
        let (&first, others) = self.users.get(name)?.split_first()?;
        others.iter().all(|&other| other == first).then_some((first, self.node(first)?))
    }

    /// Whether nothing outside a pattern uses a value within it.
    pub(super) fn is_closed(&self, Found { members, .. }: &Found) -> bool {
        let inner = members.iter().filter(|&member| Some(member) != members.iter().max());
        inner
            .flat_map(|&member| &self.users[self.nodes[member].outputs[0].as_str()])
            .all(|user| members.contains(user))
    }

    pub(super) fn constant(&self, name: &str) -> Option<&'a Array> {
        self.constants.get(name).copied()
    }

    /// The value, if it is a constant `F32` that broadcasts to any array with an axis.
    pub(super) fn number(&self, name: &str) -> Option<f32> {
        self.constant(name).filter(|x| x.dtype() == DType::F32 && x.ndim() <= 1)?.item().ok()
    }
}

/// A pattern so far, which grows from its result back to its inputs.
pub(super) struct Pattern<'a> {
    pub index: &'a Index<'a>,
    members: Vec<usize>,
}

impl<'a> Pattern<'a> {
    /// The pattern of one node, and that node.
    pub(super) fn at(index: &'a Index, at: usize) -> Option<(Self, &'a ModelNode)> {
        Some((Self { index, members: vec![at] }, index.node(at)?))
    }

    /// Takes in the node that makes a value, if it is one of these `operators`.
    pub(super) fn maker(&mut self, name: &str, operators: &str) -> Option<&'a ModelNode> {
        let at = *self.index.makers.get(name)?;
        let node =
            self.index.node(at).filter(|node| is(node, operators) && node.outputs[0] == name)?;
        self.members.push(at);
        Some(node)
    }

    /// As [`maker`](Self::maker), and gives its inputs, of which it must have `N`.
    pub(super) fn inputs<const N: usize>(
        &mut self,
        name: &str,
        operators: &str,
    ) -> Option<[&'a str; N]> {
        self.attempt(|own| inputs(own.maker(name, operators)?))
    }

    /// What `rest` finds. If it finds nothing, the pattern is left as it was.
    pub(super) fn attempt<T>(&mut self, rest: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let len = self.members.len();
        rest(self).or_else(|| {
            self.members.truncate(len);
            None
        })
    }

    /// What `rest` finds for the operands of a sum or a product, in either order.
    pub(super) fn either<T>(
        &mut self,
        [a, b]: [&'a str; 2],
        rest: impl Fn(&mut Self, &'a str, &'a str) -> Option<T>,
    ) -> Option<T> {
        self.attempt(|own| rest(own, a, b)).or_else(|| self.attempt(|own| rest(own, b, a)))
    }

    /// Takes in a product or a quotient by a number, and gives the other operand and its factor.
    pub(super) fn scaled(&mut self, name: &str) -> Option<(&'a str, f32)> {
        let quotient = self.attempt(|own| {
            let [x, divisor] = own.inputs(name, "Div RealDiv")?;
            Some((x, own.index.number(divisor)?.recip()))
        });
        quotient.or_else(|| self.attempt(|own| own.with_number(name, "Mul")))
    }

    /// Takes in a sum or a product of which one operand is a number, and gives both.
    pub(super) fn with_number(&mut self, name: &str, operators: &str) -> Option<(&'a str, f32)> {
        let operands = self.inputs(name, operators)?;
        self.either(operands, |own, x, number| Some((x, own.index.number(number)?)))
    }

    pub(super) fn found(self, kernel: impl Kernel + 'static, inputs: &[&str]) -> Found {
        let inputs = inputs.iter().map(|&name| name.into()).collect();
        Found { kernel: Box::new(kernel), inputs, members: self.members }
    }
}

/// Whether it is one of these `operators`, as its file has it.
pub(super) fn is(node: &ModelNode, operators: &str) -> bool {
    matches!(node.action, Action::Operator(_))
        && operators.split(' ').any(|own| own == node.operator)
}

/// Its inputs, if it has exactly `N`.
pub(super) fn inputs<const N: usize>(node: &ModelNode) -> Option<[&str; N]> {
    Some(<&[String; N]>::try_from(&node.inputs[..]).ok()?.each_ref().map(String::as_str))
}

/// An attribute or its default, unless it is of another type. So are [`float`] and [`text`].
pub(super) fn int(node: &ModelNode, name: &str, default: i64) -> Option<i64> {
    node.attribute(name)
        .map_or(Some(default), |x| if let Attribute::Int(x) = x { Some(*x) } else { None })
}

pub(super) fn float(node: &ModelNode, name: &str, default: f32) -> Option<f32> {
    node.attribute(name)
        .map_or(Some(default), |x| if let Attribute::Float(x) = x { Some(*x) } else { None })
}

pub(super) fn text<'a>(node: &'a ModelNode, name: &str, default: &'a str) -> Option<&'a str> {
    node.attribute(name)
        .map_or(Some(default), |x| if let Attribute::Text(x) = x { Some(x) } else { None })
}

/// Only ONNX's nodes have a version.
pub(super) fn is_onnx(node: &ModelNode) -> bool {
    node.version > 0
}

/// Whether a node of TensorFlow's takes its channels last.
pub(super) fn is_channels_last(node: &ModelNode) -> bool {
    text(node, "data_format", "NHWC").is_some_and(|format| ["NHWC", "NDHWC"].contains(&format))
}
