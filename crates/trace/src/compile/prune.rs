//! Removing work whose results are not used, inside branches and loops too.

use std::iter::zip;
use std::sync::Arc;

use crate::ir::{Equation, Loop, Op, Program, Trips, Type};

pub(super) fn pruned(program: &Program) -> Program {
    restricted(program, &vec![true; program.inputs.len()], &vec![true; program.outputs.len()])
}

/// Which inputs these `outputs` need.
pub(crate) fn inputs_needed(program: &Program, outputs: &[bool]) -> Vec<bool> {
    needed(program, outputs).0
}

fn kept<T: Clone>(items: &[T], mask: &[bool]) -> Vec<T> {
    zip(items, mask).filter(|(_, is_kept)| **is_kept).map(|(item, _)| item.clone()).collect()
}

/// Which of an equation's inputs and outputs stay.
struct Needs {
    inputs: Vec<bool>,
    outputs: Vec<bool>,
}

/// The inputs that `outputs` need, and from last to first the equations that they need.
fn needed<'a>(program: &'a Program, outputs: &[bool]) -> (Vec<bool>, Vec<(&'a Equation, Needs)>) {
    let (mut is_live, mut equations) = (vec![false; program.types.len()], Vec::new());
    kept(&program.outputs, outputs).into_iter().for_each(|var| is_live[var] = true);
    for equation in program.equations.iter().rev() {
        let mut outputs = Vec::from_iter(equation.outputs.iter().map(|&var| is_live[var]));
        if equation.op.has_effects() {
            // It keeps one output that costs little: a loop's counter, or a branch's token.
            let last = if let Op::Loop(node) = &equation.op {
                counter_of(node)
            } else {
                outputs.len() - 1
            };
            outputs[last] = true;
        }
        if outputs.contains(&true) {
            let needs = needs(equation, outputs);
            kept(&equation.inputs, &needs.inputs).into_iter().for_each(|var| is_live[var] = true);
            equations.push((equation, needs));
        }
    }
    (program.inputs.iter().map(|&var| is_live[var]).collect(), equations)
}

/// The number of some part of a loop's state that is computed in any case, or else of its counter.
fn counter_of(node: &Loop) -> usize {
    let is_integer =
        |ty: &Type| matches!(ty, Type::Array(ty) if ty.shape.is_empty() && ty.dtype.is_integer());
    let (types, start) = (node.state_types(), node.state_start());
    let tested =
        |test: &Program| needed(test, &[true]).0[start..].iter().position(|&is_needed| is_needed);
    let tested = if let Trips::While(test) = &node.trips { tested(test) } else { None };
    tested.or(types.iter().rposition(is_integer)).unwrap_or(0)
}

fn either(a: Vec<bool>, b: &[bool]) -> Vec<bool> {
    zip(a, b).map(|(a, &b)| a || b).collect()
}

fn needs(equation: &Equation, mut outputs: Vec<bool>) -> Needs {
    match &equation.op {
        Op::Cond([yes, no]) => {
            let operands = either(needed(yes, &outputs).0, &needed(no, &outputs).0);
            Needs { inputs: [vec![true], operands].concat(), outputs }
        }
        Op::Loop(node) => {
            let (start, len) = (node.state_start(), node.state_len());
            let tested = if let Trips::While(test) = &node.trips {
                needed(test, &[true]).0
            } else {
                vec![false; start + len]
            };
            // A part of the state that any iteration needs must be computed by every iteration.
            loop {
                let mut inputs = either(needed(&node.body, &outputs).0, &tested);
                let state = either(outputs[..len].to_vec(), &inputs[start..]);
                if state == outputs[..len] {
                    inputs[start..].copy_from_slice(&state);
                    return Needs { inputs, outputs };
                }
                outputs[..len].copy_from_slice(&state);
            }
        }
        _ => {
            Needs { inputs: vec![true; equation.inputs.len()], outputs: vec![true; outputs.len()] }
        }
    }
}

/// The program with only these `outputs` and `inputs`. The inputs must include all that are needed.
fn restricted(program: &Program, inputs: &[bool], outputs: &[bool]) -> Program {
    let restrict = |(equation, Needs { inputs, outputs }): (&Equation, Needs)| {
        let op = match &equation.op {
            Op::Cond(arms) => Op::Cond(
                arms.each_ref().map(|arm| Arc::new(restricted(arm, &inputs[1..], &outputs))),
            ),
            Op::Loop(node) => {
                let [fixed, sliced, _] =
                    node.split(&inputs).map(|part| part.iter().filter(|&&is_kept| is_kept).count());
                let trips =
                    node.trips.map_test(|test| Arc::new(restricted(test, &inputs, &[true])));
                Op::Loop(Loop {
                    body: Arc::new(restricted(&node.body, &inputs, &outputs)),
                    trips,
                    fixed,
                    sliced,
                })
            }
            other => other.clone(),
        };
        Equation {
            op,
            inputs: kept(&equation.inputs, &inputs),
            outputs: kept(&equation.outputs, &outputs),
            ..equation.clone()
        }
    };
    let equations = needed(program, outputs).1.into_iter().rev().map(restrict).collect();
    program.with(kept(&program.inputs, inputs), equations, kept(&program.outputs, outputs))
}
