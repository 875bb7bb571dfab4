//! Running a loop over small arrays as a [`Routine`], which is planned once for all its iterations.

use std::ops::Range;

use polyad_array::raw::timed;
use polyad_core::primitive::ArrayOp;
use polyad_core::{Error, ErrorKind, Result};
use polyad_cpu::{Routine, Slot};

use super::executable::{Action, CompiledLoop, Executable, Input};
use crate::interrupts::Interrupts;
use crate::ir::{Trips, Value, dense, value_of};

/// Planning costs about as much as this many ordinary iterations.
pub(super) const MIN_ITERATIONS: usize = 8;

/// The results of a loop that suits a routine, given its fixed and sliced `inputs` and its `state`.
pub(super) fn repeat(
    node: &CompiledLoop,
    inputs: &[Value],
    state: &[Value],
    interrupts: &mut Interrupts,
) -> Result<impl Iterator<Item = Value> + use<>> {
    let CompiledLoop { body, trips, fixed, .. } = node;
    let mut routine = Routine::new(if let Trips::Each { len, .. } = *trips { len } else { 1 });
    let mut slots = Vec::from_iter(inputs[..*fixed].iter().map(|x| routine.fixed(dense(x))));
    for whole in &inputs[*fixed..] {
        slots.push(routine.sliced(dense(whole))?);
    }
    let mut results: Vec<_> =
        state.iter().map(|x| routine.state(dense(x))).collect::<Result<_>>()?;
    slots.extend(&results);

    let (mut test_checks, mut body_checks) = (Vec::new(), Vec::new());
    let goes_on = match trips {
        Trips::While(test) => add(&mut routine, test, &slots, &mut test_checks)?,
        Trips::Each { .. } => Vec::new(),
    };
    let test_end = routine.steps();
    let outputs = add(&mut routine, body, &slots, &mut body_checks)?;
    let (next_state, items) = outputs.split_at(state.len());
    for &item in items {
        results.push(routine.stack(item)?);
    }
    routine.carry(&results[..state.len()], next_state)?;
    let test = Part { steps: 0..test_end, checks: test_checks };
    let body = Part { steps: test_end..routine.steps(), checks: body_checks };

    match *trips {
        Trips::Each { len, reverse } => {
            for count in 0..len {
                interrupts.check()?;
                body.run(&mut routine, if reverse { len - 1 - count } else { count })?;
            }
        }
        Trips::While(_) => loop {
            interrupts.check()?;
            test.run(&mut routine, 0)?;
            if !routine.is_true(goes_on[0]) {
                break;
            }
            body.run(&mut routine, 0)?;
        },
    }
    Ok(routine.finish(&results).into_iter().map(value_of))
}

/// A loop's test or its body.
struct Part<'a> {
    steps: Range<usize>,
    checks: Vec<Check<'a>>,
}

/// A condition that must hold before the step `before` runs, and the error if it does not.
struct Check<'a> {
    before: usize,
    condition: Slot,
    error: (ErrorKind, &'static str, &'a str),
}

impl Part<'_> {
    #[inline]
    fn run(&self, routine: &mut Routine, iteration: usize) -> Result<()> {
        let run = |routine: &mut Routine, mut steps: Range<usize>| {
            steps.try_for_each(|step| {
                timed(routine.operation(step), || routine.run(iteration, step))
            })
        };
        let mut next = self.steps.start;
        for &Check { before, condition, error: (kind, operation, message) } in &self.checks {
            run(routine, std::mem::replace(&mut next, before)..before)?;
            if !routine.is_true(condition) {
                return Err(Error::new(kind, operation, message));
            }
        }
        run(routine, next..self.steps.end)
    }
}

/// Adds the steps of `code` and its `checks`, and gives its outputs.
fn add<'a>(
    routine: &mut Routine,
    code: &'a Executable,
    inputs: &[Slot],
    checks: &mut Vec<Check<'a>>,
) -> Result<Vec<Slot>> {
    let constants = Vec::from_iter(code.constants.iter().map(|x| routine.fixed(dense(x))));
    let slots_of = |sources: &[Input], registers: &[Slot]| {
        Vec::from_iter(sources.iter().map(|&source| match source {
            Input::Constant(at) => constants[at],
            Input::Shared(register) | Input::Last(register) => registers[register],
        }))
    };
    let mut registers = inputs.to_vec();
    for instruction in &code.instructions {
        let (operation, inputs) =
            (instruction.operation, slots_of(&instruction.inputs, &registers));
        match &instruction.action {
            Action::Fused(kernel, _) => {
                registers.extend(routine.fused(operation, kernel, &inputs)?)
            }
            Action::Array(ArrayOp::Kernel(primitive)) => {
                registers.push(routine.kernel(operation, *primitive, &inputs)?);
            }
            Action::Array(ArrayOp::View(map)) => registers.push(routine.view(inputs[0], map)?),
            Action::Array(ArrayOp::Reshape(shape)) => {
                registers.push(routine.reshape(inputs[0], shape)?);
            }
            Action::Array(ArrayOp::Require(kind, message)) => {
                let (before, error) = (routine.steps(), (*kind, operation, &message[..]));
                checks.push(Check { before, condition: inputs[1], error });
                registers.push(inputs[0]);
            }
            _ => unreachable!("the loop does not suit a routine"),
        }
    }
    Ok(slots_of(&code.outputs, &registers))
}
