//! Running an executable.

use polyad_array::raw::{self, Placement, dispatch, timed};
use polyad_array::{Array, Index};
use polyad_compiler::{LoopKernel, Parameter};
use polyad_core::memory::Spares;
use polyad_core::primitive::{ArrayOp, BinaryOp, Primitive, ViewOp, Windowed};
use polyad_core::{Dense, Layout, Operand, Order, Result, Target};
use smallvec::SmallVec;

use super::executable::{Action, CompiledLoop, Executable, Input, Instruction};
use crate::interrupts::Interrupts;
use crate::ir::{Trips, Type, Value, dense, into_dense, value_of};

type Frame = [Option<Value>];
type Values = SmallVec<[Value; 4]>;

/// The state of one call of an executable.
#[derive(Default)]
struct Machine {
    /// Memory that one iteration of a loop frees, to be reused for results in the next.
    spares: Spares,
    loops: usize,
    interrupts: Interrupts,
}

impl Executable {
    /// The outputs for `inputs`, which have the program's types and are not traced.
    pub(crate) fn call(&self, inputs: Vec<Value>) -> Result<Vec<Value>> {
        let (mut frame, mut machine) = (vec![None; self.frame_len], Machine::default());
        self.set_inputs(&mut frame, 0, inputs);
        machine.run(self, &mut frame)?;
        Ok(self.outputs.iter().map(|&source| self.take(&mut frame, source)).collect())
    }

    /// Puts `values` in the inputs from `first` on.
    #[inline]
    fn set_inputs(&self, frame: &mut Frame, first: usize, values: impl IntoIterator<Item = Value>) {
        for (register, value) in
            (first..).zip(values).filter(|(register, _)| self.is_read[*register])
        {
            frame[register] = Some(value);
        }
    }

    #[inline]
    fn get<'a>(&'a self, frame: &'a Frame, source: Input) -> &'a Value {
        match source {
            Input::Constant(at) => &self.constants[at],
            Input::Shared(register) | Input::Last(register) => {
                frame[register].as_ref().expect("it is set before it is read")
            }
        }
    }

    #[inline]
    fn take(&self, frame: &mut Frame, source: Input) -> Value {
        match source {
            Input::Last(register) => frame[register].take().expect("it is set before it is read"),
            _ => self.get(frame, source).clone(),
        }
    }

    #[inline]
    fn operands<'a>(&'a self, frame: &'a Frame, sources: &[Input]) -> SmallVec<[Operand<'a>; 8]> {
        sources.iter().map(|&source| dense(self.get(frame, source)).operand()).collect()
    }
}

impl Machine {
    #[inline]
    fn release(&mut self, value: Option<Value>) {
        if let (Some(value @ Value::Array(_)), 1..) = (value, self.loops) {
            into_dense(value).retire(&mut self.spares);
        }
    }

    fn run(&mut self, code: &Executable, frame: &mut Frame) -> Result<()> {
        let (frame, nested) = frame.split_at_mut(code.types.len());
        for instruction in &code.instructions {
            self.execute(code, instruction, frame, nested)
                .map_err(|error| error.at(&instruction.site))?;
            for source in &instruction.inputs {
                if let Input::Last(register) = *source {
                    self.release(frame[register].take());
                }
            }
            instruction.unread.iter().for_each(|&register| self.release(frame[register].take()));
        }
        Ok(())
    }

    #[inline]
    fn execute(
        &mut self,
        code: &Executable,
        instruction: &Instruction,
        frame: &mut Frame,
        nested: &mut Frame,
    ) -> Result<()> {
        let Instruction { operation, action, inputs, outputs, .. } = instruction;
        // Output registers come after all inputs, so both can be borrowed at once.
        let (frame, later) = frame.split_at_mut(outputs[0]);
        let mut registers = later.iter_mut();
        let mut deliver =
            |value| *registers.next().expect("there is a register for each output") = Some(value);
        match action {
            Action::Fused(kernel, _) => {
                let operands = code.operands(frame, inputs);
                let deliver = |result| deliver(value_of(result));
                timed(operation, || {
                    match dispatch::run_fused_on_gpu(operation, kernel.formulas(), &operands)? {
                        Some(results) => {
                            results.into_iter().for_each(deliver);
                            Ok(())
                        }
                        None => kernel.run(operation, &operands, &mut self.spares, deliver),
                    }
                })?;
            }
            Action::Array(op) => match self.array(operation, op, code, inputs, frame)? {
                Some(result) => deliver(value_of(result)),
                None => {
                    let inputs = inputs
                        .iter()
                        .map(|&source| code.take(frame, source).into_array())
                        .collect();
                    raw::perform(operation, op, inputs)?
                        .into_iter()
                        .for_each(|result| deliver(result.into()));
                }
            },
            Action::Eager(eager) => {
                let inputs = Vec::from_iter(
                    inputs.iter().map(|&source| code.take(frame, source).into_array()),
                );
                eager
                    .call(operation, &inputs)?
                    .into_iter()
                    .for_each(|result| deliver(result.into()));
            }
            Action::List(op) => deliver(
                op.execute(operation, inputs.iter().map(|&source| code.take(frame, source)))?,
            ),
            Action::Cond(arms, _) => {
                let arm = &arms[usize::from(!code.get(frame, inputs[0]).array().item::<bool>()?)];
                for (register, &source) in
                    inputs[1..].iter().enumerate().filter(|(register, _)| arm.is_read[*register])
                {
                    nested[register] = Some(code.take(frame, source));
                }
                self.run(arm, nested)?;
                arm.outputs.iter().for_each(|&source| deliver(arm.take(nested, source)));
            }
            Action::Loop(_) | Action::Sweep(..) => {
                let mut inputs: Values =
                    inputs.iter().map(|&source| code.take(frame, source)).collect();
                if let Some(results) = self.run_kernel(code, instruction, &mut inputs)? {
                    results.into_iter().map(value_of).for_each(deliver);
                    return Ok(());
                }
                let Action::Loop(node) = action else {
                    unreachable!("a sweep always has a kernel")
                };
                self.loops += 1;
                let results =
                    self.repeat(node, inputs, &code.types[outputs[0]..][..outputs.len()], nested);
                self.loops -= 1;
                results?.into_iter().for_each(deliver);
            }
        }
        Ok(())
    }

    fn kernel(
        &mut self,
        operation: &'static str,
        primitive: &Primitive,
        operands: &[Operand],
    ) -> Result<Dense> {
        timed(operation, || dispatch::run(operation, primitive, operands, &mut self.spares))
    }

    fn copy(&mut self, operation: &'static str, x: &Dense) -> Result<Dense> {
        self.kernel(
            operation,
            &Primitive::Copy { dtype: x.dtype(), order: Some(Order::C) },
            &[x.operand()],
        )
    }

    /// Runs an operation that is common in loops, in reused memory. Returns `None` for any other.
    #[inline]
    fn array(
        &mut self,
        operation: &'static str,
        op: &ArrayOp,
        code: &Executable,
        inputs: &[Input],
        frame: &mut Frame,
    ) -> Result<Option<Dense>> {
        let first = dense(code.get(frame, inputs[0]));
        Ok(Some(match op {
            ArrayOp::Kernel(Primitive::Scatter { .. }) | ArrayOp::Update { .. }
                if first.device() == Placement::current() =>
            {
                // It is not exclusive, and so is copied, if another operand is the same value.
                let mut whole = match inputs[0] {
                    Input::Last(_) if first.is_exclusive() => {
                        into_dense(code.take(frame, inputs[0]))
                    }
                    _ => self.copy("copy", first)?,
                };
                let target = whole.target().expect("it is exclusive");
                timed(operation, || {
                    write(operation, op, &code.operands(frame, &inputs[1..]), target)
                })?;
                whole
            }
            ArrayOp::Kernel(Primitive::Scatter { .. }) => return Ok(None),
            ArrayOp::Kernel(primitive) => {
                self.kernel(operation, primitive, &code.operands(frame, inputs))?
            }
            ArrayOp::Windowed(op, axes) => self.kernel(
                operation,
                &Primitive::Windowed(Windowed { op: *op, axes }),
                &code.operands(frame, inputs),
            )?,
            ArrayOp::Require(..) if code.get(frame, inputs[1]).array().item()? => first.clone(),
            ArrayOp::View(view) => first.mapped(view)?,
            ArrayOp::Reshape(shape) => match ViewOp::Reshape(shape, Order::C).of(first)? {
                Some(view) => view,
                None => self
                    .copy(operation, first)?
                    .reinterpret(first.dtype(), Layout::contiguous(shape, Order::C)?)?,
            },
            _ => return Ok(None),
        }))
    }

    /// Runs an instruction as one kernel, if it has one. That takes the `inputs`.
    fn run_kernel(
        &mut self,
        code: &Executable,
        instruction: &Instruction,
        inputs: &mut Values,
    ) -> Result<Option<Vec<Dense>>> {
        let Some(kernels) =
            instruction.kernels.as_ref().filter(|_| !inputs.iter().any(Value::is_list))
        else {
            return Ok(None);
        };
        for &at in &kernels.written {
            if !dense(&inputs[at]).is_exclusive() {
                inputs[at] = value_of(self.copy("copy", dense(&inputs[at]))?);
            }
        }
        let parameters = code.parameters(instruction, inputs.iter().map(|x| dense(x).layout()));
        let kernel = kernels.variants.get_or(parameters.iter().map(Parameter::strides), |mode| {
            code.kernel(instruction, mode, &parameters)
        });
        let run = |kernel: &LoopKernel| {
            timed(instruction.operation, || {
                kernel.run(inputs.drain(..).map(into_dense), || self.interrupts.check())
            })
        };
        Option::as_ref(&kernel).map(run).transpose()
    }

    fn repeat(
        &mut self,
        node: &CompiledLoop,
        mut inputs: Values,
        types: &[Type],
        frame: &mut Frame,
    ) -> Result<Values> {
        let &CompiledLoop { ref body, ref trips, fixed, sliced, .. } = node;
        let (frame, test_frame) = frame.split_at_mut(body.frame_len);
        let mut state = Values::from_iter(inputs.drain(fixed + sliced..));
        let (next_state, items) = body.outputs.split_at(state.len());
        body.set_inputs(frame, 0, inputs[..fixed].iter().cloned());
        let iteration = |machine: &mut Self, state: &mut Values, frame: &mut Frame| {
            machine.interrupts.check()?;
            for (register, value) in (fixed + sliced..).zip(state.drain(..)) {
                if body.is_read[register] {
                    frame[register] = Some(value)
                } else {
                    machine.release(Some(value))
                }
            }
            machine.run(body, frame)?;
            state.extend(next_state.iter().map(|&source| body.take(frame, source)));
            Ok::<_, polyad_core::Error>(())
        };
        match trips {
            &Trips::Each { len, reverse } => {
                let mut stacks: SmallVec<[_; 4]> =
                    types[state.len()..].iter().map(blank).collect::<Result<_>>()?;
                for position in (0..len).map(|count| if reverse { len - 1 - count } else { count })
                {
                    for (register, whole) in inputs.iter().enumerate().skip(fixed) {
                        frame[register] =
                            ViewOp::Slice(&[position.into()]).of(dense(whole))?.map(value_of);
                    }
                    iteration(self, &mut state, frame)?;
                    for (stack, &source) in stacks.iter_mut().zip(items) {
                        store(stack, position, body.get(frame, source).array())?;
                        if let Input::Last(register) = source {
                            self.release(frame[register].take());
                        }
                    }
                }
                state.extend(stacks.into_iter().map(value_of));
            }
            Trips::While(test) => {
                test.set_inputs(test_frame, 0, inputs[..fixed].iter().cloned());
                loop {
                    for (register, value) in
                        (fixed..).zip(&state).filter(|(register, _)| test.is_read[*register])
                    {
                        test_frame[register] = Some(value.clone());
                    }
                    self.run(test, test_frame)?;
                    let answer = test.take(test_frame, test.outputs[0]);
                    let goes_on = answer.array().item::<bool>()?;
                    self.release(Some(answer));
                    if !goes_on {
                        break;
                    }
                    iteration(self, &mut state, frame)?;
                }
                test_frame[..fixed].fill(None);
            }
        }
        frame[..fixed].fill(None);
        Ok(state)
    }
}

fn blank(ty: &Type) -> Result<Dense> {
    Ok(into_dense(Array::empty(&ty.array().shape, ty.array().dtype)?.into()))
}

/// Applies a scatter or an update to `target`.
fn write(
    operation: &'static str,
    op: &ArrayOp,
    operands: &[Operand],
    target: Target,
) -> Result<()> {
    let dtype = target.operand().dtype();
    match op {
        ArrayOp::Kernel(scatter) => dispatch::run_into(operation, scatter, operands, &target),
        ArrayOp::Update { view, add: true } => {
            let (target, add) =
                (target.mapped(view), Primitive::Binary { op: BinaryOp::Add, dtype });
            dispatch::run_into(operation, &add, &[target.operand(), operands[0]], &target)
        }
        ArrayOp::Update { view, .. } => dispatch::run_into(
            operation,
            &Primitive::Copy { dtype, order: None },
            operands,
            &target.mapped(view),
        ),
        _ => unreachable!("{op:?} does not write"),
    }
}

/// Copies `item` to a `position` of a packed `stack`.
#[inline]
fn store(stack: &mut Dense, position: usize, item: &Array) -> Result<()> {
    let target = stack.target().expect("nothing else has seen the stack");
    match item.as_bytes().filter(|_| target.operand().device().is_cpu()) {
        Some(bytes) => {
            target.into_bytes().0[position * bytes.len()..][..bytes.len()].copy_from_slice(bytes)
        }
        None => raw::from_target(target.slice(&[Index::from(position)])?).assign(item)?,
    }
    Ok(())
}
