//! Seeing that writes can go in place.
//!
//! A write takes over its target's memory if nothing else needs that. So whatever still does is copied
//! beforehand: mostly a small view, which would otherwise cost a copy of the whole target.

use std::collections::HashMap;

use polyad_core::Order;
use polyad_core::primitive::{ArrayOp, DynamicOp, Primitive};

use crate::ir::{Equation, Op, Program, Type, Var};

/// Which inputs a program may take the memory of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Inputs {
    Shared,
    Owned,
    /// It is a part of a loop, whose `fixed` inputs stay for the next iteration, and whose state begins at `start`.
    State {
        fixed: usize,
        start: usize,
    },
}

/// Whether `op` gives its first operand with some elements changed.
pub(super) fn is_write(op: &Op) -> bool {
    use ArrayOp::{Dynamic, Kernel, Update};
    matches!(
        op,
        Op::Array(
            Update { .. }
                | Kernel(Primitive::Scatter { .. })
                | Dynamic(
                    DynamicOp::Assign { .. }
                        | DynamicOp::Expand
                        | DynamicOp::Kernel(Primitive::Scatter { .. })
                )
        )
    )
}

fn is_reshape(op: &Op) -> bool {
    matches!(op, Op::Array(ArrayOp::Reshape(_) | ArrayOp::Dynamic(DynamicOp::Reshape(_))))
}

/// Whether `op` may give a view of its first operand.
pub(super) fn is_view(op: &Op) -> bool {
    use ArrayOp::{Dynamic, Part, Require, View};
    is_reshape(op)
        || matches!(
            op,
            Op::Array(
                View(_)
                    | Part(_)
                    | Require(..)
                    | Dynamic(DynamicOp::Slice(_) | DynamicOp::Broadcast(_))
            )
        )
}

/// For each output of `op`, the operand that it is with some elements changed, if it is such.
pub(super) fn written_operands(op: &Op) -> Vec<Option<usize>> {
    match op {
        Op::Cond(arms) => {
            let [yes, no] = arms.each_ref().map(|arm| sources(arm));
            let mut taken = Vec::new();
            let agreed = |pair| match pair {
                (Some((input, writes)), Some((other, also)))
                    if input == other && (writes || also) && !taken.contains(&input) =>
                {
                    taken.push(input);
                    Some(1 + input)
                }
                _ => None,
            };
            yes.into_iter().zip(no).map(agreed).collect()
        }
        Op::Loop(node) => {
            let own = |(at, source)| {
                Some(node.state_start() + at)
                    .filter(|&input| at < node.state_len() && source == Some((input, true)))
            };
            sources(&node.body).into_iter().enumerate().map(own).collect()
        }
        _ => vec![is_write(op).then_some(0)],
    }
}

/// For each variable that is made from another by a write or a reshape, that one, and whether it is a write.
fn predecessors(program: &Program) -> Vec<Option<(Var, bool)>> {
    let mut all = vec![None; program.types.len()];
    for Equation { op, inputs, outputs, .. } in &program.equations {
        for (&output, operand) in outputs.iter().zip(written_operands(op)) {
            all[output] =
                operand.map(|at| (inputs[at], true)).or(is_reshape(op).then(|| (inputs[0], false)));
        }
    }
    all
}

/// For each output, the input of its type that it is made from in that way, and whether by any write.
fn sources(program: &Program) -> Vec<Option<(usize, bool)>> {
    let predecessors = predecessors(program);
    let source = |&output: &Var| {
        let (mut var, mut is_written) = (output, false);
        while let Some((before, writes)) = predecessors[var] {
            (var, is_written) = (before, is_written || writes);
        }
        let input = program.inputs.iter().position(|&input| input == var)?;
        (program.types[var] == program.types[output]).then_some((input, is_written))
    };
    program.outputs.iter().map(source).collect()
}

/// For each variable, the one whose memory it may view.
pub(super) fn roots(program: &Program) -> Vec<Var> {
    let mut roots = Vec::from_iter(0..program.types.len());
    for equation in program.equations.iter().filter(|equation| is_view(&equation.op)) {
        roots[equation.outputs[0]] = roots[equation.inputs[0]];
    }
    roots
}

/// The writes on the way from an input that the program owns to the output that it stays the same as.
fn owned_writes(program: &Program, inputs: Inputs) -> Vec<bool> {
    let (predecessors, mut is_owned, mut taken) =
        (predecessors(program), vec![false; program.types.len()], Vec::new());
    for (at, (&output, source)) in program.outputs.iter().zip(sources(program)).enumerate() {
        let Some((input, true)) = source else { continue };
        let stays = if let Inputs::State { start, .. } = inputs {
            input == start + at
        } else {
            inputs == Inputs::Owned
        };
        if stays && !taken.contains(&input) {
            taken.push(input);
            std::iter::successors(Some(output), |&var| Some(predecessors[var]?.0))
                .for_each(|var| is_owned[var] = true);
        }
    }
    is_owned
}

fn copy_of(program: &mut Program, var: Var, like: &Equation) -> Equation {
    let ty = program.types[var].clone();
    let copy = Primitive::Copy { dtype: ty.array().dtype, order: Some(Order::C) };
    let op = Op::Array(if ty.is_dynamic() {
        ArrayOp::Dynamic(DynamicOp::Kernel(copy))
    } else {
        ArrayOp::Kernel(copy)
    });
    Equation {
        operation: "copy",
        op,
        inputs: vec![var],
        outputs: vec![program.var(ty)],
        site: like.site.clone(),
    }
}

/// The program with a copy before each write, of whatever shares the target's memory and is needed then
/// or later.
pub(super) fn with_copies(source: &Program, inputs: Inputs) -> Program {
    let mut program = source.with(source.inputs.clone(), Vec::new(), source.outputs.clone());
    let (roots, is_owned, definitions) =
        (roots(source), owned_writes(source, inputs), source.definitions());
    let (mut last_use, mut aliases) = (vec![0; roots.len()], HashMap::<Var, Vec<Var>>::new());
    for (position, equation) in source.equations.iter().enumerate() {
        equation.inputs.iter().for_each(|&var| last_use[var] = position + 1);
    }
    source.outputs.iter().for_each(|&var| last_use[var] = usize::MAX);
    let mut copies = HashMap::<Var, Var>::new();
    let renamed = |copies: &HashMap<Var, Var>, var: Var| copies.get(&var).copied().unwrap_or(var);
    for (position, equation) in source.equations.iter().enumerate() {
        let mut targets = Vec::new();
        for (&output, at) in equation.outputs.iter().zip(written_operands(&equation.op)) {
            let Some((at, target)) = at.map(|at| (at, equation.inputs[at])) else { continue };
            let is_whole = std::iter::successors(definitions[target], |own| {
                definitions[own.inputs.first().copied()?]
            })
            .take_while(|own| is_view(&own.op))
            .all(|own| is_reshape(&own.op));
            if !is_whole || copies.contains_key(&target) {
                continue;
            }
            let is_needed = |var: Var| {
                let is_operand = equation
                    .inputs
                    .iter()
                    .enumerate()
                    .any(|(other, &own)| other != at && own == var);
                (last_use[var] > position + 1 || is_operand) && !copies.contains_key(&var)
            };
            let views = aliases.remove(&roots[target]).unwrap_or_default();
            let needed = Vec::from_iter(
                views.into_iter().chain([roots[target]]).filter(|&var| is_needed(var)),
            );
            let size = |var: Var| source.types[var].array().size();
            let is_part = |&var: &Var| {
                var != target
                    && var != roots[target]
                    && (size(var) < size(target) || source.types[var].is_dynamic())
            };
            // Otherwise the write copies its target, which is no more work.
            if is_owned[output] || needed.iter().all(is_part) {
                for var in needed {
                    let copy = copy_of(&mut program, var, equation);
                    copies.insert(var, copy.outputs[0]);
                    program.equations.push(copy);
                }
                targets.push(at);
            }
        }
        let input = |(at, &var): (usize, &Var)| {
            if targets.contains(&at) { var } else { renamed(&copies, var) }
        };
        let inputs = Vec::from_iter(equation.inputs.iter().enumerate().map(input));
        let (output, is_of_copy) = (equation.outputs[0], inputs.first() != equation.inputs.first());
        if is_view(&equation.op) && !is_of_copy && !matches!(source.types[output], Type::List) {
            aliases.entry(roots[output]).or_default().push(output);
        }
        program.equations.push(Equation { inputs, ..equation.clone() });
    }
    program.outputs.iter_mut().for_each(|var| *var = renamed(&copies, *var));
    program
}

/// For each variable, the position of the first write to the memory that it views.
pub(super) fn deadlines(program: &Program) -> Vec<usize> {
    let (roots, mut first) = (roots(program), vec![usize::MAX; program.types.len()]);
    for (position, equation) in program.equations.iter().enumerate().rev() {
        written_operands(&equation.op)
            .into_iter()
            .flatten()
            .for_each(|at| first[roots[equation.inputs[at]]] = position);
    }
    roots.into_iter().map(|root| first[root]).collect()
}
