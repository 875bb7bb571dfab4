//! Lowering a loop, with all that is nested in it, to one kernel.

use std::iter::zip;
use std::sync::Arc;

use polyad_compiler::{Held, LoopBuilder, LoopKernel, Mode};
use polyad_core::primitive::{ArrayOp, Primitive};
use polyad_core::{DType, Layout, Order};

use super::executable::{Action, CompiledLoop, Executable, Input, Instruction};
use crate::ir::{Trips, Type, Value, dense};

/// The dtype of an array, and its layout in C order.
pub(super) fn packed(ty: &Type) -> Option<(DType, Layout)> {
    let Type::Array(ty) = ty else { return None };
    Some((ty.dtype, Layout::contiguous(&ty.shape, Order::C).ok()?))
}

impl CompiledLoop {
    /// The kernel for these `inputs`, if the loop suits one. `results` are the loop's types.
    pub(super) fn kernel(
        &self,
        inputs: &[Value],
        results: &[Type],
    ) -> Option<Arc<Option<LoopKernel>>> {
        let kernels = self.kernels.as_ref().filter(|_| !inputs.iter().any(Value::is_list))?;
        let read = inputs[..self.fixed + self.sliced].iter().map(dense);
        let lower =
            |mode| self.lower(mode, read.clone().map(|x| (x.dtype(), x.layout().clone())), results);
        Some(kernels.get_or(read.clone().map(|x| x.layout()), lower))
    }

    /// The kernel's arguments are the fixed and sliced arrays, which are `read`, and then the `results`:
    /// the state, which it updates, and the stacks.
    pub(super) fn lower(
        &self,
        mode: Mode,
        read: impl Iterator<Item = (DType, Layout)>,
        results: &[Type],
    ) -> Option<LoopKernel> {
        let written: Vec<_> = results.iter().map(packed).collect::<Option<_>>()?;
        let marked = |is_written| move |(dtype, layout)| (dtype, layout, is_written);
        let (mut builder, mut inputs) = LoopBuilder::new(
            mode,
            read.map(marked(false)).chain(written.into_iter().map(marked(true))),
        );
        let stacks = inputs.split_off(self.body.is_read.len());
        let state = inputs.split_off(self.fixed + self.sliced);
        inputs.extend(state.iter().map(Held::lend));
        let last = self.add_to(&mut builder, inputs, &stacks)?;
        zip(&state, &last).for_each(|(argument, values)| builder.set_argument(argument, values));
        Some(builder.finish())
    }

    /// Adds the loop, and returns its last state.
    fn add_to(
        &self,
        builder: &mut LoopBuilder,
        mut inputs: Vec<Held>,
        stacks: &[Held],
    ) -> Option<Vec<Held>> {
        let state = inputs.split_off(self.fixed + self.sliced);
        let (fixed, sliced) = inputs.split_at(self.fixed);
        let add = |code: &Executable, builder: &mut LoopBuilder, own: Vec<Held>| {
            code.add_to(builder, fixed.iter().cloned().chain(own))
        };
        let body = &mut |builder: &mut LoopBuilder, own| add(&self.body, builder, own);
        match &self.trips {
            &Trips::Each { len, reverse } => {
                builder.repeat_each((len, reverse), sliced, state, stacks, body)
            }
            Trips::While(test) => {
                builder.repeat_while(state, &mut |builder, own| add(test, builder, own), body)
            }
        }
    }
}

impl Executable {
    /// Adds the instructions, and returns the outputs. As when it runs, each value goes at its last use.
    fn add_to(
        &self,
        builder: &mut LoopBuilder,
        inputs: impl IntoIterator<Item = Held>,
    ) -> Option<Vec<Held>> {
        let constants: Vec<_> = self
            .constants
            .iter()
            .map(|x| (!x.is_list()).then(|| builder.constant(dense(x))))
            .collect::<Option<_>>()?;
        let mut registers = Vec::from_iter(
            zip(inputs, &self.is_read).map(|(input, is_read)| is_read.then_some(input)),
        );
        let take = |registers: &mut [Option<Held>], sources: &[Input]| -> Option<Vec<Held>> {
            let one = |&source: &Input| match source {
                Input::Constant(at) => Some(constants[at].clone()),
                Input::Shared(register) => registers[register].clone(),
                Input::Last(register) => registers[register].take(),
            };
            sources.iter().map(one).collect()
        };
        for instruction in &self.instructions {
            let operands = take(&mut registers, &instruction.inputs)?;
            registers.extend(
                self.add_instruction(builder, instruction, operands)?.into_iter().map(Some),
            );
            instruction.unread.iter().for_each(|&register| registers[register] = None);
        }
        take(&mut registers, &self.outputs)
    }

    fn add_instruction(
        &self,
        builder: &mut LoopBuilder,
        instruction: &Instruction,
        mut operands: Vec<Held>,
    ) -> Option<Vec<Held>> {
        let Instruction { operation, action, outputs, .. } = instruction;
        Some(vec![match action {
            Action::Fused(kernel, _) => {
                return builder.fused(operation, kernel.formulas(), &operands);
            }
            &Action::Array(ArrayOp::Kernel(Primitive::Scatter { indexing, add })) => {
                builder.scatter(operation, indexing, add, operands.remove(0), &operands)?
            }
            Action::Array(ArrayOp::Kernel(primitive)) => {
                builder.primitive(operation, *primitive, &operands)?
            }
            Action::Array(ArrayOp::Update { view, add }) => {
                builder.update(operands.remove(0), view, &operands[0], *add)?
            }
            Action::Array(ArrayOp::View(view)) => operands[0].view(view),
            Action::Array(ArrayOp::Reshape(shape)) => builder.reshape(&operands[0], shape)?,
            Action::Array(ArrayOp::Require(kind, message)) => {
                builder.require(&operands[1], *kind, operation, message);
                operands.remove(0)
            }
            Action::CopyOf(view) => builder.copy(&operands[0].view(view))?,
            Action::Cond(arms) => {
                let [mut yes, mut no] = arms.each_ref().map(|arm| {
                    |builder: &mut LoopBuilder, inputs: Vec<Held>| arm.add_to(builder, inputs)
                });
                return builder.branch(&operands.remove(0), operands, [&mut yes, &mut no]);
            }
            Action::Loop(node) => {
                let stacked = outputs[operands.len() - node.fixed - node.sliced..]
                    .iter()
                    .map(|&register| packed(&self.types[register]));
                let stacks: Vec<_> = stacked
                    .map(|ty| ty.and_then(|(dtype, layout)| builder.blank(dtype, layout.shape())))
                    .collect::<Option<_>>()?;
                let mut results = node.add_to(builder, operands, &stacks)?;
                results.extend(stacks);
                return Some(results);
            }
            Action::Array(_) | Action::List(_) => return None,
        }])
    }
}
