//! Lowering a loop, with all that is nested in it, or a sweep, to one kernel.

use std::iter::zip;
use std::sync::Arc;

use polyad_array::{Array, raw};
use polyad_compiler::{Held, Independent, LoopBuilder, LoopKernel, Mode, Parameter};
use polyad_core::primitive::{ArrayOp, ArrayType, DynamicOp, Primitive};
use polyad_core::{Dense, Layout, Result};
use smallvec::SmallVec;

use super::counted::{Bound, Counted};
use super::executable::{Action, CompiledLoop, Executable, Input, Instruction};
use super::independence::Independence;
use crate::interrupts::Interrupts;
use crate::ir::{Trips, Type, dense, into_dense};

/// A loop that has an [`Independence`].
struct Shared(Arc<CompiledLoop>, Counted);

// SAFETY: `Independence::of` has proved it.
#[expect(unsafe_code, reason = "only this crate can make the promise")]
unsafe impl Independent for Shared {
    fn counter(&self) -> usize {
        self.1.counter
    }

    fn written(&self) -> Vec<usize> {
        self.0.carried.iter().flatten().filter_map(|carried| carried.source).collect()
    }

    fn add_until(
        &self,
        builder: &mut LoopBuilder,
        mut operands: Vec<Held>,
        stop: &Held,
    ) -> Option<Vec<Held>> {
        let (node, counter) = (&self.0, self.1.counter - self.0.fixed);
        let state = (&node.carried.as_ref()?[..], operands.split_off(node.fixed));
        let test = &mut |builder: &mut LoopBuilder, state: Vec<Held>| {
            Some(vec![builder.has_steps(&[state[counter].clone(), stop.clone()], 1)])
        };
        builder.repeat_while(state, test, &mut |builder, own| {
            node.body.add_to(builder, operands.iter().cloned().chain(own))
        })
    }

    fn interrupts(&self) -> impl FnMut() -> Result<()> {
        let mut interrupts = Interrupts::default();
        move || interrupts.check()
    }
}

impl CompiledLoop {
    /// Adds the loop, whose results have these `types`.
    fn add_to(
        self: &Arc<Self>,
        builder: &mut LoopBuilder,
        operation: &'static str,
        inputs: Vec<Held>,
        types: &[ArrayType],
    ) -> Option<Vec<Held>> {
        let Some(Independence { counted, fewest }) =
            self.independence.filter(|_| !builder.is_shown())
        else {
            return self.add_serially(builder, inputs, types);
        };
        let stop = match counted.bound {
            Bound::Known(known) => builder.constant(dense(&Array::scalar(known).into())),
            Bound::Operand(at) => inputs[at].clone(),
        };
        let is_long = builder.has_steps(&[inputs[counted.counter].clone(), stop.clone()], fewest);
        let shared = &mut |builder: &mut LoopBuilder, inputs| {
            Some(
                builder
                    .repeat_on_threads(
                        operation,
                        Shared(self.clone(), counted),
                        inputs,
                        stop.clone(),
                    )
                    .split_off(self.fixed),
            )
        };
        builder.branch(
            &is_long,
            inputs,
            self.carried.as_ref()?,
            [shared, &mut |builder, inputs| self.add_serially(builder, inputs, types)],
        )
    }

    fn add_serially(
        &self,
        builder: &mut LoopBuilder,
        mut inputs: Vec<Held>,
        types: &[ArrayType],
    ) -> Option<Vec<Held>> {
        let state = (&self.carried.as_ref()?[..], inputs.split_off(self.fixed + self.sliced));
        let stacks = Vec::from_iter(types[state.1.len()..].iter().map(|ty| builder.blank(ty)));
        let prepared = |(at, x)| if self.body.indexes(at) { builder.stored(x) } else { x };
        let inputs = Vec::from_iter(inputs.into_iter().enumerate().map(prepared));
        let (fixed, sliced) = inputs.split_at(self.fixed);
        let add = |code: &Executable, builder: &mut LoopBuilder, own: Vec<Held>| {
            code.add_to(builder, fixed.iter().cloned().chain(own))
        };
        let body = &mut |builder: &mut LoopBuilder, own| add(&self.body, builder, own);
        let mut results = match &self.trips {
            &Trips::Each { len, reverse } => {
                builder.repeat_each((len, reverse), sliced, state, &stacks, body)
            }
            Trips::While(test) => {
                builder.repeat_while(state, &mut |builder, own| add(test, builder, own), body)
            }
        }?;
        results.extend(stacks);
        Some(results)
    }
}

fn perform(operation: &'static str, op: &ArrayOp, inputs: Vec<Dense>) -> Result<Vec<Dense>> {
    let results = raw::perform(operation, op, inputs.into_iter().map(raw::from_dense).collect())?;
    Ok(results.into_iter().map(|result| into_dense(result.into())).collect())
}

/// Adds `op`, unless it is better called for. Then the `operands` are as they were.
fn add_array_op(
    builder: &mut LoopBuilder,
    operation: &'static str,
    op: &ArrayOp,
    operands: &mut Vec<Held>,
    types: [&[ArrayType]; 2],
) -> Option<Held> {
    use ArrayOp::{Dynamic, Kernel};
    let [inputs, [result, ..]] = types else { return None };
    Some(match op {
        &(Kernel(Primitive::Scatter { indexing, add })
        | Dynamic(DynamicOp::Kernel(Primitive::Scatter { indexing, add }))) => {
            builder.scatter(operation, indexing, add, operands.remove(0), operands)
        }
        Kernel(primitive) => builder.primitive(operation, *primitive, operands)?,
        ArrayOp::Update { view, add } => {
            builder.update(operands.remove(0), view, operands.remove(0), *add)
        }
        ArrayOp::View(view) => builder.view(&operands[0], view),
        ArrayOp::Reshape(shape) | Dynamic(DynamicOp::Reshape(shape)) => {
            builder.reshape(operands.remove(0), shape, operands)
        }
        ArrayOp::Barrier => operands.remove(0),
        ArrayOp::Part(part) => builder.part(&operands[0], *part),
        ArrayOp::Complex => builder.complex(result.dtype, operands)?,
        ArrayOp::Require(..) => {
            let op = op.clone();
            let error = move |values: Vec<Dense>| {
                let never = into_dense(Array::scalar(false).into());
                perform(operation, &op, [vec![never; 2], values].concat())
                    .err()
                    .expect("the condition is false")
            };
            builder.require(&operands[1], &operands[2..], error);
            operands.remove(0)
        }
        Dynamic(DynamicOp::Slice(path)) => builder.slice(&operands[0], path, &operands[1..]),
        Dynamic(DynamicOp::Assign { path, add }) => {
            builder.assign(operation, path, *add, operands.remove(0), operands)
        }
        Dynamic(DynamicOp::Length(axis)) => builder.length(&operands[0], *axis),
        Dynamic(DynamicOp::Broadcast(shape)) => {
            builder.broadcast(operation, &operands[0], shape, &operands[1..])
        }
        Dynamic(DynamicOp::Exact(op)) => builder.exact(*op, operands),
        Dynamic(DynamicOp::Keep) => builder.constant(dense(&Array::scalar(false).into())),
        Dynamic(DynamicOp::Kernel(_)) if inputs.iter().any(|ty| ty.dtype != result.dtype) => {
            return None;
        }
        Dynamic(DynamicOp::Kernel(Primitive::Copy { .. })) => builder.copy(&operands[0]),
        Dynamic(DynamicOp::Kernel(Primitive::Concat { axis, .. })) => {
            builder.join(operation, *axis, operands)
        }
        _ => return None,
    })
}

impl Executable {
    /// Whether it reads a register at positions that are not known.
    fn indexes(&self, register: usize) -> bool {
        self.instructions.iter().any(|Instruction { action, inputs, .. }| {
            let is_it = |&at: &usize| matches!(inputs[at], Input::Shared(own) | Input::Last(own) if own == register);
            (0..inputs.len()).filter(is_it).any(|at| match action {
                Action::Array(ArrayOp::Dynamic(DynamicOp::Slice(_)) | ArrayOp::Kernel(Primitive::Gather(_))) => at == 0,
                Action::Cond(arms, _) => at > 0 && arms.iter().any(|arm| arm.indexes(at - 1)),
                Action::Loop(node) => at < node.fixed && node.body.indexes(at),
                _ => false,
            })
        })
    }

    /// What the kernel of an `instruction` knows of inputs that have these `layouts`.
    pub(super) fn parameters<'a>(
        &self,
        instruction: &Instruction,
        layouts: impl Iterator<Item = &'a Layout>,
    ) -> SmallVec<[Parameter; 4]> {
        let written = instruction.kernels.as_ref().map_or(&[][..], |kernels| &kernels.written);
        let parameter = |(at, (&source, layout))| {
            Parameter::new(self.ty(source).array(), layout, written.contains(&at))
        };
        zip(&instruction.inputs, layouts).enumerate().map(parameter).collect()
    }

    /// An `instruction` as one kernel, unless it uses a list.
    pub(super) fn kernel(
        &self,
        instruction: &Instruction,
        mode: Mode,
        parameters: &[Parameter],
    ) -> Option<LoopKernel> {
        LoopBuilder::build(mode, parameters, |builder, mut operands| {
            for (operand, &source) in zip(&mut operands, &instruction.inputs)
                .filter(|(operand, _)| !operand.is_exclusive())
            {
                if let Input::Constant(at) = source
                    && self.constants[at].array().ndim() == 0
                {
                    *operand = builder.constant(dense(&self.constants[at]));
                }
            }
            self.add_instruction(builder, instruction, operands)
        })
    }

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
        let &Instruction { operation, ref action, ref inputs, ref outputs, ref site, .. } =
            instruction;
        let array = |ty: Type| if let Type::Array(ty) = ty { Some(ty) } else { None };
        let types: Vec<_> = outputs
            .iter()
            .map(|&register| array(self.types[register].clone()))
            .collect::<Option<_>>()?;
        builder.set_site(site);
        let results = match action {
            Action::Fused(kernel, _) => builder.fused(operation, kernel.formulas(), operands),
            Action::Sweep(sweep, _) => vec![builder.sweep(operation, sweep, operands)],
            Action::Array(op) => {
                let inputs: Vec<_> =
                    inputs.iter().map(|&source| array(self.ty(source))).collect::<Option<_>>()?;
                let added = add_array_op(builder, operation, op, &mut operands, [&inputs, &types]);
                added.map(|result| vec![result]).unwrap_or_else(|| {
                    let op = op.clone();
                    builder.call(operation, &operands, &types, move |inputs| {
                        perform(operation, &op, inputs)
                    })
                })
            }
            Action::Eager(eager) => {
                let eager = eager.clone();
                builder.call(operation, &operands, &types, move |inputs| {
                    // The function may keep its arguments.
                    let inputs: Vec<_> = inputs
                        .into_iter()
                        .map(|x| raw::from_dense(x).copy())
                        .collect::<Result<_>>()?;
                    Ok(eager
                        .call(operation, &inputs)?
                        .into_iter()
                        .map(|result| into_dense(result.into()))
                        .collect())
                })
            }
            Action::Cond(arms, results) => {
                let [mut yes, mut no] = arms.each_ref().map(|arm| {
                    |builder: &mut LoopBuilder, inputs: Vec<Held>| arm.add_to(builder, inputs)
                });
                builder.branch(
                    &operands.remove(0),
                    operands,
                    results.as_ref()?,
                    [&mut yes, &mut no],
                )?
            }
            Action::Loop(node) => node.add_to(builder, operation, operands, &types)?,
            Action::List(_) => return None,
        };
        Some(zip(results, &types).map(|(result, ty)| builder.conformed(result, ty)).collect())
    }
}
