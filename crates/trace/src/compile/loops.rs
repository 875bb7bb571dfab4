//! Simplifying a loop, which may then be done by slices, or be written out.

use std::collections::HashMap;
use std::iter::zip;
use std::sync::Arc;

use polyad_core::Result;
use polyad_core::primitive::{ArrayOp, DynamicOp};

use super::counted::{Bound, Counted, known_integer};
use super::ownership::is_write;
use super::prune::pruned;
use super::simplify::{Rewriter, simplified};
use super::vectorize::vectorized;
use crate::ir::{Equation, Loop, Op, Program, Trips, Type, Var};

/// Whether a loop is so short, and works on so few numbers, that its `body` is better written out `trips` times.
fn is_worth_unrolling(body: &Program, trips: u64) -> bool {
    fn size(program: &Program) -> Option<u64> {
        let is_number =
            |&var: &Var| matches!(&program.types[var], Type::Array(ty) if ty.shape.is_empty());
        let of_equation = |Equation { op, inputs, outputs, .. }: &Equation| match op {
            Op::Constant(_) | Op::Array(ArrayOp::Dynamic(DynamicOp::Keep)) => Some(0),
            Op::Cond([yes, no]) => Some(size(yes)? + size(no)? + 1),
            Op::Array(_) => {
                is_number(if is_write(op) { &inputs[1] } else { &outputs[0] }).then_some(1)
            }
            _ => None,
        };
        program.equations.iter().map(of_equation).sum()
    }
    trips <= 8 && size(body).is_some_and(|size| size * trips <= 160)
}

impl Rewriter {
    /// Simplifies a loop. A value that it stacked twice is stacked once.
    pub(super) fn repeated(
        &mut self,
        operation: &'static str,
        node: &Loop,
        mut inputs: Vec<Var>,
    ) -> Result<Vec<Var>> {
        let trips = if let Trips::While(test) = &node.trips {
            Trips::While(self.nested(test)?)
        } else {
            node.trips.clone()
        };
        let body = Arc::new(pruned(&simplified(&node.body, self.keeps_derivatives)?));
        let node = Loop { body: body.clone(), trips, ..*node };
        let known = |at: usize| known_integer(self.definition(inputs[at]));
        if let Some(head) =
            (!self.keeps_derivatives).then(|| vectorized(operation, &node, known)).flatten()
        {
            let state = self.replay(&head, inputs.clone())?;
            inputs.splice(node.fixed.., state);
        }
        if let Some(Counted { counter, bound: Bound::Known(stop) }) = Counted::of(&node)
            && let Some(start) = known_integer(self.definition(inputs[counter]))
            && (start >= stop
                || !self.keeps_derivatives && is_worth_unrolling(&body, stop.abs_diff(start)))
            && zip(&inputs[node.fixed..], node.state_types())
                .all(|(&var, ty)| self.program.types[var] == ty && !ty.is_dynamic())
        {
            for _ in start..stop {
                let state = self.replay(&body, inputs.clone())?;
                inputs.splice(node.fixed.., state);
            }
            return Ok(inputs.split_off(node.fixed));
        }
        let mut outputs = self.push(operation, Op::Loop(node.clone()), inputs)?;
        let mut stacks = HashMap::new();
        for (stack, item) in outputs.iter_mut().zip(&body.outputs).skip(node.state_len()) {
            *stack = *stacks.entry(item).or_insert(*stack);
        }
        Ok(outputs)
    }
}
