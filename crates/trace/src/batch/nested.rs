//! The batching rules of calls, branches and loops.
//!
//! If a condition differs within the batch, the function runs on all of it and the results are
//! masked. A batch element that should not run borrows the inputs of one that should. So it cannot
//! fail, loop for ever or put a NaN in a gradient.

use std::iter::zip;
use std::sync::Arc;

use polyad_array::{Array, raw};
use polyad_core::Result;

use super::batched::{Batched, marked, marks, over_batch, spread_all, values};
use crate::control::{Iterations, Sequence, branch, repeat};
use crate::ir::{Loop, Op, Program, Trips, Type, Value};
use crate::stack::bind;
use crate::stage::stage;

/// A program that takes a batch, and which of its outputs are mapped.
pub(crate) struct BatchedProgram(Arc<Program>, Vec<bool>);

/// The values. Each one that `marks` selects is made mapped, if it is not already.
fn spread(batched: Vec<Batched>, marks: &[bool], len: usize) -> Result<Vec<Value>> {
    zip(batched, marks).map(|(x, &mark)| if mark { x.spread(len) } else { Ok(x.value) }).collect()
}

fn replay(program: &Program, len: usize, inputs: Vec<Batched>) -> Result<Vec<Batched>> {
    over_batch("vmap", len, inputs, |inputs| program.replay(inputs))
}

/// Masking works only on arrays, and needs at least one batch element to borrow inputs from.
fn can_mask(len: usize, inputs: &[Batched], outputs: &[Type]) -> bool {
    len > 0
        && !inputs.iter().any(|x| x.is_mapped && x.value.is_list())
        && !outputs.contains(&Type::List)
}

/// `inputs`, where each batch element that does not run is replaced by the first that does.
fn borrowing_inputs(runs: &Array, inputs: &[Batched]) -> Result<Vec<Batched>> {
    let sources = runs.select(raw::iota_along(runs.size(), 0, 1)?, runs.argmax(0)?)?;
    let take = |x: &Batched| {
        if x.is_mapped {
            Ok(Batched::each(x.array().take(&sources, 0)?.into()))
        } else {
            Ok(x.clone())
        }
    };
    inputs.iter().map(take).collect()
}

/// For each batch element, `yes` if it is `chosen` and otherwise `no`.
fn select(chosen: &Array, yes: &[Value], no: &[Value]) -> Result<Vec<Value>> {
    let one = |(yes, no): (&Value, &Value)| {
        let chosen = chosen.expand_dims(Vec::from_iter(1..yes.array().ndim()))?;
        chosen.select(yes.array(), no.array()).map(Value::Array)
    };
    zip(yes, no).map(one).collect()
}

pub(super) fn call(len: usize, program: &Program, inputs: &[Batched]) -> Result<Vec<Batched>> {
    let batched = program.batched.get_or((marks(inputs), len), |(is_mapped, _)| {
        let mut outputs = Vec::new();
        let staged = stage("vmap", |stage| {
            let inputs = stage.inputs(inputs.iter().map(|input| input.value.ty()))?;
            outputs = replay(program, len, marked(inputs, is_mapped))?;
            Ok(values(&outputs))
        })?;
        Ok(BatchedProgram(Arc::new(staged.program), marks(&outputs)))
    })?;
    Ok(marked(bind("jit", &Op::Call(batched.0.clone()), values(inputs))?, &batched.1))
}

pub(super) fn cond(
    operation: &'static str,
    len: usize,
    arms: &[Arc<Program>; 2],
    inputs: &[Batched],
) -> Result<Option<Vec<Batched>>> {
    let (condition, operands, types) = (inputs[0].array(), &inputs[1..], arms[0].output_types());
    if !inputs[0].is_mapped {
        let [first, second] = arms.each_ref().map(|arm| arm.dependents(&marks(operands)));
        let is_mapped = Vec::from_iter(zip(first, second).map(|(a, b)| a || b));
        let arm = |is_first: bool| {
            spread(replay(&arms[usize::from(!is_first)], len, operands.to_vec())?, &is_mapped, len)
        };
        return Ok(Some(marked(branch(operation, condition, arm)?, &is_mapped)));
    }
    if !can_mask(len, operands, &types) {
        return Ok(None);
    }
    let run = |arm: &Program, runs: &Array| {
        branch(operation, &runs.any(..)?, |is_needed| match is_needed {
            true => spread_all(replay(arm, len, borrowing_inputs(runs, operands)?)?, len),
            false => types.iter().map(|ty| ty.stacked(len).zero()).collect(),
        })
    };
    let results =
        select(condition, &run(&arms[0], condition)?, &run(&arms[1], &condition.logical_not()?)?)?;
    Ok(Some(results.into_iter().map(Batched::each).collect()))
}

pub(super) fn repeated(
    operation: &'static str,
    len: usize,
    node: &Loop,
    inputs: &[Batched],
) -> Result<Option<Vec<Batched>>> {
    // If a part of the state is mapped in any iteration, it must be mapped in all.
    let (mut is_mapped, start) = (marks(inputs), node.state_start());
    let depends = loop {
        let depends = node.body.dependents(&is_mapped);
        match (0..node.state_len()).find(|&at| depends[at] && !is_mapped[start + at]) {
            Some(at) => is_mapped[start + at] = true,
            None => break depends,
        }
    };
    let ([fixed, sliced, state], [_, is_item_mapped, is_state_mapped]) =
        (node.split(inputs), node.split(&is_mapped));
    let mut test;
    let iterations = match &node.trips {
        &Trips::Each { len, reverse } => Iterations::Each { len, reverse },
        Trips::While(program) if program.dependents(&is_mapped)[0] => {
            let is_possible = can_mask(len, inputs, &node.body.output_types());
            return is_possible
                .then(|| until_all_end(operation, len, [program, &node.body], fixed, state))
                .transpose();
        }
        Trips::While(program) => {
            test = |state| {
                Ok(replay(program, len, [fixed, &marked(state, is_state_mapped)].concat())?[0]
                    .array()
                    .clone())
            };
            Iterations::While(&mut test)
        }
    };
    let batch_second = |x: &Batched| {
        if x.is_mapped { x.array().swapaxes(0, 1).map(Value::Array) } else { Ok(x.value.clone()) }
    };
    let sequences: Vec<_> =
        sliced.iter().map(|x| batch_second(x).map(Sequence::of)).collect::<Result<_>>()?;
    let is_output_mapped = [is_state_mapped, &depends[node.state_len()..]].concat();
    let looped = repeat(
        operation,
        iterations,
        spread(state.to_vec(), is_state_mapped, len)?,
        &sequences,
        |state, items| {
            let inputs =
                [fixed, &marked(items, is_item_mapped), &marked(state, is_state_mapped)].concat();
            let mut outputs = spread(replay(&node.body, len, inputs)?, &is_output_mapped, len)?;
            let items = outputs.split_off(node.state_len());
            Ok((outputs, items))
        },
    )?;
    let stacks = marked(looped.collected, &depends[node.state_len()..]);
    let stacks: Vec<_> = stacks.iter().map(batch_second).collect::<Result<_>>()?;
    Ok(Some(marked([looped.state, stacks].concat(), &is_output_mapped)))
}

/// Loops until every batch element has finished. A mask of the unfinished ones ends the state.
fn until_all_end(
    operation: &'static str,
    len: usize,
    [test, body]: [&Arc<Program>; 2],
    fixed: &[Batched],
    state: &[Batched],
) -> Result<Vec<Batched>> {
    let with_fixed = |state: &[Value]| {
        Vec::from_iter(fixed.iter().cloned().chain(state.iter().cloned().map(Batched::each)))
    };
    let with_test = |mut state: Vec<Value>| -> Result<_> {
        state.extend(spread_all(replay(test, len, with_fixed(&state))?, len)?);
        Ok(state)
    };
    let mut goes_on = |state: Vec<Value>| state[state.len() - 1].array().any(..);
    let initial = with_test(spread_all(state.to_vec(), len)?)?;
    let mut looped =
        repeat(operation, Iterations::While(&mut goes_on), initial, &[], |mut state, _| {
            let runs = state.pop().expect("it was added above").into_array();
            let next =
                spread_all(replay(body, len, borrowing_inputs(&runs, &with_fixed(&state))?)?, len)?;
            Ok((with_test(select(&runs, &next, &state)?)?, Vec::new()))
        })?;
    looped.state.pop();
    Ok(looped.state.into_iter().map(Batched::each).collect())
}
