//! A model as its file gives it: nodes that name their inputs and outputs, whatever the format.

mod body;
mod call;
mod control;
mod custom;
mod node;
mod operator;
mod schedule;
mod scope;

pub(crate) use body::{Body, MOST_NESTED, MOST_NODES, in_order, too_deep, too_many_nodes};
pub(crate) use call::{Call, MOST_LISTED, integers};
pub(crate) use control::{choose, repeat};
pub(crate) use node::{Action, Attribute, Function, Fusion, Kernel, Meaning, ModelNode};
pub(crate) use operator::{ANY, Operator, Table, Unsupported, many, one, outputs, with_methods};
pub(crate) use schedule::Schedule;
pub(crate) use scope::{Resource, Resources, ValueScope};
