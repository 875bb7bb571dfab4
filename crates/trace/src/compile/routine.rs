//! Running a loop over small arrays as a [`Routine`], which is planned once for all its rounds.

use std::ops::Range;

use polyad_array::raw::timed;
use polyad_core::Result;
use polyad_core::primitive::ArrayOp;
use polyad_cpu::{Routine, Slot};

use super::Interrupts;
use super::executable::{Action, Executable, Repetition, Rounds, Source};
use super::run::{dense, value_of};
use crate::ir::{Type, Value};

/// Planning costs about as much as this many plain rounds.
pub(super) const FEWEST_ROUNDS: usize = 8;

/// Above this size the work hides the overhead, and reusing memory matters more.
const LARGEST_VALUE_BYTES: usize = 8 << 10;

/// Whether `code` can be part of a routine, and gains by it. Its `fixed` inputs may have any size.
pub(super) fn suits(code: &Executable, fixed: usize) -> bool {
    let is_small = |(place, ty): (usize, &Type)| match ty {
        Type::Array(ty) => place < fixed || ty.size() <= LARGEST_VALUE_BYTES / ty.dtype.itemsize(),
        Type::List => false,
    };
    let is_step = |action: &Action| match action {
        Action::Array(ArrayOp::Kernel(primitive)) => Routine::takes(primitive),
        Action::Fused(..) | Action::Array(ArrayOp::View(_) | ArrayOp::Reshape(_)) => true,
        _ => false,
    };
    code.types.iter().enumerate().all(is_small)
        && !code.constants.iter().any(Value::is_list)
        && code.instructions.iter().all(|instruction| is_step(&instruction.action))
}

/// The results of a loop that [`suits`], given its fixed and sliced `inputs` and its `state`.
pub(super) fn repeat(
    repetition: &Repetition,
    inputs: &[Value],
    state: &[Value],
    interrupts: &mut Interrupts,
) -> Result<impl Iterator<Item = Value> + use<>> {
    let Repetition { body, rounds, fixed, .. } = repetition;
    let mut routine = Routine::new(if let Rounds::Each { len, .. } = *rounds { len } else { 1 });
    let mut slots = Vec::from_iter(inputs[..*fixed].iter().map(|x| routine.fixed(dense(x))));
    for whole in &inputs[*fixed..] {
        slots.push(routine.sliced(dense(whole))?);
    }
    let mut results: Vec<_> =
        state.iter().map(|x| routine.state(dense(x))).collect::<Result<_>>()?;
    slots.extend(&results);

    let goes_on = match rounds {
        Rounds::While(test) => add(&mut routine, test, &slots)?,
        Rounds::Each { .. } => Vec::new(),
    };
    let test_end = routine.steps();
    let outputs = add(&mut routine, body, &slots)?;
    let (next_state, items) = outputs.split_at(state.len());
    for &item in items {
        results.push(routine.stack(item)?);
    }
    routine.carry(&results[..state.len()], next_state)?;
    let body_steps = test_end..routine.steps();

    match *rounds {
        Rounds::Each { len, reverse } => {
            for count in 0..len {
                interrupts.check()?;
                run(&mut routine, if reverse { len - 1 - count } else { count }, &body_steps)?;
            }
        }
        Rounds::While(_) => loop {
            interrupts.check()?;
            run(&mut routine, 0, &(0..test_end))?;
            if !routine.is_true(goes_on[0]) {
                break;
            }
            run(&mut routine, 0, &body_steps)?;
        },
    }
    Ok(routine.finish(&results).into_iter().map(value_of))
}

#[inline]
fn run(routine: &mut Routine, round: usize, steps: &Range<usize>) -> Result<()> {
    steps.clone().try_for_each(|step| timed(routine.operation(step), || routine.run(round, step)))
}

/// Adds the steps of `code`, and gives its outputs.
fn add(routine: &mut Routine, code: &Executable, inputs: &[Slot]) -> Result<Vec<Slot>> {
    let constants = Vec::from_iter(code.constants.iter().map(|x| routine.fixed(dense(x))));
    let slots_of = |sources: &[Source], places: &[Slot]| {
        Vec::from_iter(sources.iter().map(|&source| match source {
            Source::Constant(at) => constants[at],
            Source::Shared(place) | Source::Last(place) => places[place],
        }))
    };
    let mut places = inputs.to_vec();
    for instruction in &code.instructions {
        let (operation, inputs) = (instruction.operation, slots_of(&instruction.inputs, &places));
        match &instruction.action {
            Action::Fused(kernel, _) => places.extend(routine.fused(operation, kernel, &inputs)?),
            Action::Array(ArrayOp::Kernel(primitive)) => {
                places.push(routine.kernel(operation, *primitive, &inputs)?);
            }
            Action::Array(ArrayOp::View(map)) => places.push(routine.view(inputs[0], map)?),
            Action::Array(ArrayOp::Reshape(shape)) => {
                places.push(routine.reshape(inputs[0], shape)?);
            }
            _ => unreachable!("the loop does not suit a routine"),
        }
    }
    Ok(slots_of(&code.outputs, &places))
}
