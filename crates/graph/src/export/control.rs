//! Branches and loops.

use std::sync::Arc;

use polyad_core::Result;
use polyad_core::primitive::ArrayType;
use polyad_trace::raw::{Loop, Program, Trips, Type};

use super::builder::{Name, int};
use super::{Exporter, inexpressible};

impl Exporter<'_> {
    pub(super) fn choice(
        &self,
        [yes, no]: &[Arc<Program>; 2],
        inputs: &[Name],
    ) -> Result<Vec<Name>> {
        let branch = |program| self.inline(program, &inputs[1..]);
        self.builder.choose(
            &inputs[0],
            self.ports(yes, &yes.outputs),
            [&|| branch(yes), &|| branch(no)],
        )
    }

    /// A loop. Its body reads the loop-invariant inputs from the enclosing scope.
    pub(super) fn write_loop(&self, node: &Loop, inputs: &[Name]) -> Result<Vec<Name>> {
        let (b, body, [fixed, sliced, state]) = (self.builder, &*node.body, node.split(inputs));
        let ports = self.ports(body, &body.outputs);
        let (len, reverse) = match &node.trips {
            &Trips::Each { len, reverse } => (len, reverse),
            Trips::While(test) => {
                let goes_on = |state: &[Name]| self.inline(test, &[fixed, state].concat());
                return b.repeat([None, goes_on(state)?.first()], state, ports, |_, state| {
                    let next = self.inline(body, &[fixed, state].concat())?;
                    Ok([goes_on(&next)?, next].concat())
                });
            }
        };
        let stack_type = |&var: &usize| match &body.types[var] {
            Type::Array(ty) => Ok(ArrayType::new(ty.dtype, &[&[len], &ty.shape[..]].concat())),
            Type::List => Err(inexpressible("a list of lists")),
        };
        node.split(&body.inputs)[1].iter().try_for_each(|var| stack_type(var).map(drop))?;
        let stacks =
            body.outputs[state.len()..].iter().map(stack_type).collect::<Result<Vec<_>>>()?;
        if len == 0 {
            return state
                .iter()
                .cloned()
                .map(Ok)
                .chain(stacks.iter().map(|ty| b.zeros(ty)))
                .collect();
        }
        let mut results =
            b.repeat([Some(&b.integer(len as i64)), None], state, ports, |iteration, state| {
                let at = if reverse {
                    &b.binary("Sub", &b.integer(len as i64 - 1), iteration)
                } else {
                    iteration
                };
                let items = Vec::from_iter(
                    sliced.iter().map(|x| b.op("Gather", [x, at], [("axis", int(0))])),
                );
                self.inline(body, &[fixed, &items, state].concat())
            })?;
        for (stack, ty) in results[state.len()..].iter_mut().zip(stacks).filter(|_| reverse) {
            *stack = b
                .slice(&stack.clone().typed(ty.dtype, &ty.shape), 0, [len as isize - 1, -1], len)
                .name;
        }
        Ok(results)
    }
}
