//! Proving that the iterations of a loop use different elements, so that threads can share them.

use std::iter::zip;

use polyad_core::primitive::{ArrayOp, DynamicOp, Entry, Number, Path, Step, UNKNOWN};

use super::counted::{Bound, Counted, known_integer};
use super::ownership::{is_view, is_write, written_operands};
use crate::ir::{Equation, Loop, Op, Program, Trips, Type, Var};

/// A loop with about so many instructions in all may be worth threads.
const MUCH_WORK: usize = 1 << 16;

/// A counted loop that uses each array that it writes to only at its counter, along one axis.
#[derive(Clone, Copy)]
pub(super) struct Independence {
    pub counted: Counted,
    /// With fewer iterations it runs on one thread.
    pub fewest: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Other,
    Counter,
    /// The array that is being followed, before or after any write.
    Array,
}

/// The axes that a `path` starts by indexing with the counter, given the marks of its integers.
fn counter_axes<'a>(path: &'a Path, integers: &'a [Mark]) -> impl Iterator<Item = usize> {
    let (key, mut next) =
        (if let Some(Step::Key(key)) = path.0.first() { &key[..] } else { &[] }, 0);
    key.iter().filter(|&&entry| entry != Entry::NewAxis).enumerate().filter_map(
        move |(axis, entry)| {
            next += entry.numbers().filter(|&number| number == Number::Operand).count();
            (*entry == Entry::At(Number::Operand) && integers[next - 1] == Mark::Counter)
                .then_some(axis)
        },
    )
}

/// The marks of a program's outputs, if it uses the array only at the counter along `axis`.
fn follow(program: &Program, inputs: &[Mark], axis: usize) -> Option<Vec<Mark>> {
    let mut marks = vec![Mark::Other; program.types.len()];
    zip(&program.inputs, inputs).for_each(|(&var, &mark)| marks[var] = mark);
    for Equation { op, inputs, outputs, .. } in &program.equations {
        let own = Vec::from_iter(inputs.iter().map(|&var| marks[var]));
        let is_confined = |path, first: usize| {
            !own[1..].contains(&Mark::Array)
                && counter_axes(path, &own[first..]).any(|own| own == axis)
        };
        let results = match op {
            _ if !own.contains(&Mark::Array) => continue,
            Op::Array(ArrayOp::Dynamic(DynamicOp::Length(_))) => continue,
            Op::Array(ArrayOp::Dynamic(DynamicOp::Slice(path))) if is_confined(path, 1) => continue,
            Op::Array(ArrayOp::Dynamic(DynamicOp::Assign { path, .. })) if is_confined(path, 2) => {
                vec![Mark::Array]
            }
            Op::Cond([yes, no]) => follow(yes, &own[1..], axis)
                .filter(|marks| follow(no, &own[1..], axis).as_ref() == Some(marks))?,
            Op::Loop(node) if node.sliced == 0 => follow_loop(node, own, axis)?,
            _ => return None,
        };
        zip(outputs, results).for_each(|(&var, mark)| marks[var] = mark);
    }
    Some(
        program
            .outputs
            .iter()
            .map(|&var| if marks[var] == Mark::Array { Mark::Array } else { Mark::Other })
            .collect(),
    )
}

fn follow_loop(node: &Loop, mut operands: Vec<Mark>, axis: usize) -> Option<Vec<Mark>> {
    // A state that starts as the outer counter does not stay so.
    operands[node.fixed..]
        .iter_mut()
        .filter(|mark| **mark == Mark::Counter)
        .for_each(|mark| *mark = Mark::Other);
    if let Trips::While(test) = &node.trips {
        follow(test, &operands, axis)?;
    }
    let results = follow(&node.body, &operands, axis)?;
    let (state, stacks) = results.split_at(node.state_len());
    (state == &operands[node.fixed..] && !stacks.contains(&Mark::Array)).then_some(results)
}

/// Whether a worker may run it: it calls none of the user's code, and its loops count their iterations.
/// Only the calling thread could be interrupted in one that never ends.
fn suits_threads(program: &Program) -> bool {
    let counts = |node: &Loop| {
        let Trips::While(test) = &node.trips else { return true };
        let (definitions, uses) = (node.body.definitions(), test.use_counts());
        let is_counter = |&output: &Var| {
            definitions[output].is_some_and(|step| {
                matches!(step.op, Op::Array(ArrayOp::Dynamic(DynamicOp::Exact(_))))
            })
        };
        zip(&node.body.outputs, &test.inputs[node.fixed..])
            .any(|(output, &input)| is_counter(output) && uses[input] > 0)
    };
    !program.types.contains(&Type::List)
        && program.equations.iter().all(|Equation { op, .. }| {
            !matches!(op, Op::Eager(_))
                && !matches!(op, Op::Loop(node) if !counts(node))
                && op.programs().all(|own| suits_threads(own))
        })
}

/// About how many instructions a program takes, if each length or count that is not known is `guess`.
fn work(program: &Program, guess: usize) -> usize {
    let definitions = program.definitions();
    let size = |&var: &Var| {
        let lengths = program.types[var]
            .array()
            .shape
            .iter()
            .map(|&len| if len == UNKNOWN { guess } else { len });
        lengths.fold(1, usize::saturating_mul)
    };
    let of_equation = |Equation { op, inputs, outputs, .. }: &Equation| match op {
        Op::Loop(node) => {
            let trips = match (&node.trips, Counted::of(node)) {
                (&Trips::Each { len, .. }, _) => len,
                (_, Some(Counted { counter, bound: Bound::Known(stop) })) => stop
                    .saturating_sub(known_integer(definitions[inputs[counter]]).unwrap_or(stop / 2))
                    .max(0)
                    as usize,
                _ => guess,
            };
            trips.saturating_mul(work(&node.body, guess))
        }
        Op::Cond([yes, no]) => work(yes, guess).max(work(no, guess)),
        Op::Constant(_) | Op::Array(ArrayOp::Dynamic(DynamicOp::Keep | DynamicOp::Length(_))) => 0,
        _ if is_view(op) => 1,
        _ if is_write(op) => size(&inputs[1]).div_ceil(4),
        _ => inputs.iter().chain(outputs).map(size).max().unwrap_or(0).div_ceil(4),
    };
    program.equations.iter().map(of_equation).fold(0, usize::saturating_add)
}

impl Independence {
    pub(super) fn of(node: &Loop) -> Option<Self> {
        let (counted, written) = (Counted::of(node)?, written_operands(&Op::Loop(node.clone())));
        let is_confined = |array: usize| {
            let mut marks = vec![Mark::Other; node.body.inputs.len()];
            marks[array] = Mark::Array;
            let expected = marks[node.fixed..].to_vec();
            marks[counted.counter] = Mark::Counter;
            let rank = node.body.types[node.body.inputs[array]].array().shape.len();
            (0..rank).any(|axis| follow(&node.body, &marks, axis).as_ref() == Some(&expected))
        };
        let is_apart = |at: usize| {
            at == counted.counter || written[at - node.fixed] == Some(at) && is_confined(at)
        };
        (node.state_len() > 1
            && suits_threads(&node.body)
            && (node.fixed..node.body.inputs.len()).all(is_apart))
        .then_some(())?;
        let mut counts = (3..).map(|power| 1_usize << power);
        let fewest = counts
            .find(|&count| count.saturating_mul(work(&node.body, count).max(1)) >= MUCH_WORK)?;
        Some(Self { counted, fewest })
    }
}
