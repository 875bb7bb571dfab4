//! TensorFlow's frozen `GraphDef`s.
//!
//! A value is named `node:k`, as TensorFlow names it. Version 1 expresses control flow by which
//! edges carry values, so `loops` and `branches` first rebuild it into nodes that hold bodies.

mod branches;
mod loops;
mod operators;
mod proto;
mod read;
mod regions;
mod tensor;

pub(crate) use operators::{pool_windows, windows};
pub(crate) use read::decode;

use crate::nodes::{Action, ModelNode};

/// A node that the file does not have, to be completed by the caller.
fn synthetic(operator: &str, name: &str) -> ModelNode {
    let action = operators::find(operator).map_or(Action::None, Action::Operator);
    ModelNode { name: name.into(), operator: operator.into(), action, ..ModelNode::default() }
}

/// An `Identity` node that replaces `node`, where that only passes `input` on as `output`.
fn passing(node: &ModelNode, input: &str, output: &str) -> ModelNode {
    let (inputs, outputs) = (vec![input.into()], vec![output.into()]);
    ModelNode { inputs, outputs, after: node.after.clone(), ..synthetic("Identity", &node.name) }
}
