//! Getting back the arrays that a loop has written to, by putting back what each write replaced.
//!
//! The backward pass then takes its slices of them again. So a loop that reads much and writes little
//! keeps little.

use std::sync::Arc;

use polyad_core::Result;
use polyad_core::primitive::{ArrayOp, DynamicOp};

use crate::derive::linear::{Linear, Source};
use crate::ir::{Equation, Loop, Op, Program, Type, Value, Var};

pub(in crate::derive) struct Undo {
    /// The positions in the state of the arrays that it restores.
    pub parts: Vec<usize>,
    /// The body's forward program, whose outputs end with the iteration's *log*.
    pub forward: Arc<Program>,
    /// Takes those arrays as they are after an iteration, and its log. Gives them as they were before.
    restore: Program,
}

/// The writes, from last to first, that are all that a `body` does to a part of its state.
fn writes_to<'a>(node: &Loop, body: &'a Program, part: usize) -> Option<Vec<&'a Equation>> {
    let (definitions, mut var, mut writes) = (body.definitions(), body.outputs[part], Vec::new());
    while var != body.inputs[node.state_start() + part] {
        let is_write = |own: &&Equation| {
            matches!(
                own.op,
                Op::Array(ArrayOp::Update { .. } | ArrayOp::Dynamic(DynamicOp::Assign { .. }))
            )
        };
        let write = definitions[var].filter(is_write)?;
        writes.push(write);
        var = write.inputs[0];
    }
    Some(writes)
}

/// The operations that read what a write replaces, and that put it back.
fn reading_and_restoring(write: &Equation) -> [Op; 2] {
    match &write.op {
        Op::Array(ArrayOp::Update { view, .. }) => {
            [ArrayOp::View(view.clone()), ArrayOp::Update { view: view.clone(), add: false }]
        }
        Op::Array(ArrayOp::Dynamic(DynamicOp::Assign { path, .. })) => {
            [DynamicOp::Slice(path.clone()), DynamicOp::Assign { path: path.clone(), add: false }]
                .map(ArrayOp::Dynamic)
        }
        _ => unreachable!("it is a write"),
    }
    .map(Op::Array)
}

/// The operands of a write, without its values.
fn place(write: &Equation) -> Vec<Var> {
    [&write.inputs[..1], &write.inputs[2..]].concat()
}

impl Undo {
    /// Whether an iteration overwrites less of a part of the state than `body` keeps of it.
    pub(super) fn saves_memory(node: &Loop, body: &Linear, part: usize) -> bool {
        let (program, input) = (&body.forward, node.state_start() + part);
        let Some(writes) = writes_to(node, program, part).filter(|writes| !writes.is_empty())
        else {
            return false;
        };
        let (definitions, size) =
            (program.definitions(), |var: Var| program.types[var].array().size());
        let source = |&var: &Var| match definitions[var]? {
            Equation {
                op:
                    Op::Array(
                        ArrayOp::View(_)
                        | ArrayOp::Require(..)
                        | ArrayOp::Dynamic(DynamicOp::Slice(_)),
                    ),
                inputs,
                ..
            } => Some(inputs[0]),
            _ => None,
        };
        let kept = body.sources.iter().map(|&own| match own {
            Source::Input(at) => program.inputs[at],
            Source::Output(at) => program.outputs[at],
        });
        let kept = kept.filter(|&var| {
            std::iter::successors(Some(var), source).last() == Some(program.inputs[input])
        });
        let replaced = |write: &&Equation| {
            let types = Vec::from_iter(place(write).into_iter().map(|var| &program.types[var]));
            reading_and_restoring(write)[0]
                .results("grad", &types)
                .map_or(usize::MAX, |types| types[0].array().size())
        };
        kept.map(size).fold(0, usize::saturating_add) / 2
            > writes.iter().map(replaced).fold(1, usize::saturating_add)
    }

    /// For `parts` that [save memory](Self::saves_memory).
    pub(super) fn new(node: &Loop, body: &Linear, parts: Vec<usize>) -> Result<Self> {
        let source = &body.forward;
        let all = Vec::from_iter(
            parts.iter().map(|&part| writes_to(node, source, part).expect("it has only writes")),
        );
        let (mut forward, mut restore) = (
            source.with(source.inputs.clone(), Vec::new(), source.outputs.clone()),
            Program::default(),
        );
        let mut replaced = std::collections::HashMap::new();
        for equation in &source.equations {
            if all.iter().flatten().any(|write| std::ptr::eq(*write, equation)) {
                let [read, _] = reading_and_restoring(equation);
                replaced
                    .insert(equation.outputs[0], forward.push("grad", read, place(equation))?[0]);
            }
            forward.equations.push(equation.clone());
        }
        restore.inputs = parts
            .iter()
            .map(|&part| restore.var(source.types[source.outputs[part]].clone()))
            .collect();
        for (at, writes) in all.iter().enumerate() {
            let mut array = restore.inputs[at];
            for write in writes {
                let logged = [&[replaced[&write.outputs[0]]], &write.inputs[2..]].concat();
                let operands = Vec::from_iter(
                    logged.iter().map(|&var| restore.var(forward.types[var].clone())),
                );
                restore.inputs.extend(&operands);
                forward.outputs.extend(logged);
                let [_, put_back] = reading_and_restoring(write);
                array = restore.push("grad", put_back, [vec![array], operands].concat())?[0];
            }
            restore.outputs.push(array);
        }
        Ok(Self {
            forward: if parts.is_empty() { source.clone() } else { Arc::new(forward) },
            parts,
            restore,
        })
    }

    pub(super) fn log_types(&self) -> Vec<Type> {
        self.restore.input_types().split_off(self.parts.len())
    }

    /// The arrays before an iteration, from those `after` it and its `log`.
    pub(super) fn before(
        &self,
        after: Vec<Value>,
        log: impl Iterator<Item = Value>,
    ) -> Result<Vec<Value>> {
        self.restore.replay(Vec::from_iter(
            after.into_iter().chain(log.take(self.restore.inputs.len() - self.parts.len())),
        ))
    }

    /// The position among its parts of the array that a `source` is, if it is one of them.
    pub(super) fn position_of(&self, node: &Loop, source: Source) -> Option<usize> {
        self.parts.iter().position(
            |&part| matches!(source, Source::Input(at) if at == node.state_start() + part),
        )
    }
}
