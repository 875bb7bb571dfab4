//! Leaving out of a branch or a loop the values that it does not change or does not use.

use std::sync::Arc;

use polyad_array::Array;
use polyad_core::Result;

use crate::ir::{Loop, Op, Program, Value};
use crate::stack::bind;

fn picked<T: Clone>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&at| items[at].clone()).collect()
}

fn restricted(program: &Program, inputs: &[usize], outputs: &[usize]) -> Program {
    program.with(
        picked(&program.inputs, inputs),
        program.equations.clone(),
        picked(&program.outputs, outputs),
    )
}

/// Whether each input of a `program` is needed, if only these `outputs` stay.
fn used_inputs(program: &Program, outputs: &[usize]) -> Vec<bool> {
    let mut counts = program.use_counts();
    program.outputs.iter().for_each(|&var| counts[var] -= 1);
    outputs.iter().for_each(|&at| counts[program.outputs[at]] += 1);
    program.inputs.iter().map(|&var| counts[var] > 0).collect()
}

/// For each output, the operand that it is, or else the next of the `results`.
fn all_results(unchanged: &[Option<usize>], operands: &[Value], results: Vec<Value>) -> Vec<Value> {
    let mut results = results.into_iter();
    unchanged
        .iter()
        .filter_map(|own| own.map(|at| operands[at].clone()).or_else(|| results.next()))
        .collect()
}

pub(super) fn bind_branch(
    operation: &'static str,
    condition: &Array,
    arms: &[Arc<Program>; 2],
    operands: Vec<Value>,
) -> Result<Vec<Value>> {
    let source = |at: usize| {
        let [yes, no] =
            arms.each_ref().map(|arm| arm.inputs.iter().position(|&var| var == arm.outputs[at]));
        yes.filter(|_| yes == no)
    };
    let unchanged = Vec::from_iter((0..arms[0].outputs.len()).map(source));
    let outputs = Vec::from_iter((0..unchanged.len()).filter(|&at| unchanged[at].is_none()));
    let [yes, no] = arms.each_ref().map(|arm| used_inputs(arm, &outputs));
    let inputs = Vec::from_iter((0..operands.len()).filter(|&at| yes[at] || no[at]));
    let has_effects = arms.iter().any(|arm| arm.has_effects());
    let arm = |arm: &Program| {
        let mut arm = restricted(arm, &inputs, &outputs);
        if has_effects {
            // This last output stays when all the others are dead.
            let token =
                arm.push("constant", Op::Constant(Array::scalar(false).into()), Vec::new())?;
            arm.outputs.extend(token);
        }
        Ok::<_, polyad_core::Error>(Arc::new(arm))
    };
    let results = match has_effects || !outputs.is_empty() {
        true => bind(
            operation,
            &Op::Cond([arm(&arms[0])?, arm(&arms[1])?]),
            [vec![condition.clone().into()], picked(&operands, &inputs)].concat(),
        )?,
        false => Vec::new(),
    };
    Ok(all_results(&unchanged, &operands, results))
}

pub(super) fn bind_loop(
    operation: &'static str,
    node: Loop,
    operands: Vec<Value>,
) -> Result<Vec<Value>> {
    let (body, start) = (&node.body, node.state_start());
    let source = |at: usize| {
        Some(start + at).filter(|&input| body.inputs.get(input) == Some(&body.outputs[at]))
    };
    let unchanged = Vec::from_iter((0..body.outputs.len()).map(source));
    if unchanged.iter().all(Option::is_none) {
        return bind(operation, &Op::Loop(node), operands);
    }
    let outputs = Vec::from_iter((0..unchanged.len()).filter(|&at| unchanged[at].is_none()));
    let mut is_used = used_inputs(body, &outputs);
    node.trips.map_test(|test| {
        is_used.iter_mut().zip(used_inputs(test, &[0])).for_each(|(own, other)| *own |= other)
    });
    let mut inputs = Vec::from_iter(
        (0..node.fixed).chain(unchanged.iter().flatten().copied()).filter(|&at| is_used[at]),
    );
    let fixed = inputs.len();
    inputs.extend(
        (node.fixed..start)
            .chain(outputs.iter().map(|at| start + at).filter(|&at| at < operands.len())),
    );
    let trips = node.trips.map_test(|test| Arc::new(restricted(test, &inputs, &[0])));
    let node = Loop {
        body: Arc::new(restricted(body, &inputs, &outputs)),
        trips,
        fixed,
        sliced: node.sliced,
    };
    Ok(all_results(
        &unchanged,
        &operands,
        bind(operation, &Op::Loop(node), picked(&operands, &inputs))?,
    ))
}
