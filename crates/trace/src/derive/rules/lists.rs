//! Operations on lists.

use polyad_core::Result;

use super::Step;
use crate::ir::{ListOp, Op, Value};
use crate::stack::bind_one;

pub(super) fn list(step: &mut Step, op: &ListOp, g: Value) -> Result<()> {
    let saved = step.saved;
    let position = || saved[1].clone().expect("an index is saved");
    let at = |op, list| bind_one("grad", Op::List(op), vec![list, position()]);
    let term = match op {
        ListOp::Get(_) => {
            let empty = step.node.input_types[0].zero()?;
            bind_one("grad", Op::List(ListOp::Set), vec![empty, position(), g])?
        }
        ListOp::Set => {
            // An element that nothing read must not get zeros, which an infinite slope would spoil.
            let is_unread = matches!((&g, position().array().item()), (Value::List(g), Ok(at)) if g.is_absent(at));
            if step.wants(2) && !is_unread {
                let get = ListOp::Get(Some(step.node.input_types[2].clone()));
                step.give_value(2, at(get, g.clone())?)?;
            }
            at(ListOp::Clear { is_emptied: false }, g)?
        }
        ListOp::Clear { .. } => at(ListOp::Clear { is_emptied: false }, g)?,
        ListOp::Open => at(ListOp::Close, g)?,
        ListOp::Close => at(ListOp::Open, g)?,
        ListOp::Extend => g,
        ListOp::Add => {
            step.give_value(1, g.clone())?;
            g
        }
        ListOp::Length | ListOp::Locate(_) | ListOp::StopGradient => {
            unreachable!("it has no derivative")
        }
    };
    step.give_value(0, term)
}
