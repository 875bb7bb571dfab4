//! A program split for differentiation, into a tape and a program that also returns residuals.

use std::collections::HashMap;
use std::sync::Arc;

use polyad_array::raw;
use polyad_core::primitive::{ArrayOp, ArrayType, DynamicOp, UNKNOWN};
use polyad_core::{Result, bail};

use super::sums::Cotangent;
use super::tape::Recording;
use crate::ir::{Equation, Memo, Op, Program, Type, Value, Var};
use crate::stack::{is_portable, with_portability};
use crate::stage::stage;
use crate::traced::{Kind, Traced};

/// What a split depends on.
#[derive(PartialEq)]
pub(crate) struct Split {
    /// The inputs whose derivatives are wanted.
    active: Vec<bool>,
    /// The inputs that cost nothing to keep, because no loop around the program changes them.
    pub(super) lasting: Vec<bool>,
    is_portable: bool,
}

pub(crate) struct Linear {
    /// Takes the program's inputs, and returns its outputs followed by the computed sources.
    pub(super) forward: Arc<Program>,
    /// What is kept for the backward pass.
    pub(super) sources: Vec<Source>,
    /// Makes from those the *residuals*: the values that the backward pass reads.
    recipe: Program,
    pub(super) recording: Recording,
    /// Each residual's number, by its variable in `forward`.
    numbers: HashMap<Var, usize>,
    /// The backward pass as a program, for each set of outputs that have cotangents.
    pub(super) backward: Memo<Vec<bool>, (Arc<Program>, Vec<bool>)>,
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    Input(usize),
    /// An output of `forward`.
    Output(usize),
}

/// For each variable of a program, whether computing it again costs less than keeping it.
fn worth_repeating(program: &Program, lasting: &[bool]) -> Vec<bool> {
    let (mut is_lasting, mut repeats) =
        (vec![false; program.types.len()], vec![false; program.types.len()]);
    program.inputs.iter().zip(lasting).for_each(|(&var, &own)| is_lasting[var] = own);
    let size = |var: Var| program.types[var].array().size();
    for Equation { op, inputs, outputs, .. } in &program.equations {
        let var = outputs[0];
        (repeats[var], is_lasting[var]) = match op {
            Op::Constant(_) => (true, true),
            // A slice is smaller than its source, but a broadcast is larger.
            Op::Array(ArrayOp::View(_)) => {
                (is_lasting[inputs[0]] || size(inputs[0]) <= size(var), is_lasting[inputs[0]])
            }
            Op::Array(ArrayOp::Dynamic(DynamicOp::Slice(_) | DynamicOp::Length(_))) => {
                (is_lasting[inputs[0]], is_lasting[inputs[0]])
            }
            Op::Array(ArrayOp::Dynamic(DynamicOp::Broadcast(_) | DynamicOp::Exact(_))) => {
                (true, false)
            }
            Op::Array(ArrayOp::Require(..)) if is_lasting[inputs[0]] => (true, true),
            _ => (false, false),
        };
    }
    repeats
}

pub(super) fn var_of(value: &Value) -> Option<Var> {
    if let Some(&Traced { kind: Kind::Staged(var), .. }) = value.traced() {
        Some(var)
    } else {
        None
    }
}

impl Linear {
    /// Splits `program` for derivatives by its `active` inputs. The result is cached.
    pub(super) fn of(program: &Program, active: &[bool], lasting: &[bool]) -> Result<Arc<Self>> {
        let split = Split {
            active: active.to_vec(),
            lasting: lasting.to_vec(),
            is_portable: is_portable() && !program.is_dynamic(),
        };
        program.linear.get_or(split, |split| {
            with_portability(split.is_portable, || Self::new(program, split))
        })
    }

    fn new(program: &Program, Split { active, lasting, .. }: &Split) -> Result<Self> {
        let mut traced = None;
        let forward = stage("grad", |forward| {
            let inputs = forward.inputs(program.input_types())?;
            // Outside any loop, what the program computes lasts too.
            let in_loop = lasting.contains(&false).then(|| lasting.clone());
            let (recording, outputs) =
                Recording::of("grad", inputs, active, in_loop, |inputs| program.replay(inputs))?;
            // The residuals are what the whole backward pass captures. No part of it can need more.
            let backward = stage("grad", |backward| {
                let seeds =
                    backward.inputs(outputs.iter().map(Value::ty))?.into_iter().map(Some).collect();
                recording.pull(seeds).map(|_| recording.lengths().cloned().collect())
            })?;
            traced = Some((recording, backward.captured.clone()));
            Ok([outputs, backward.captured].concat())
        })?;
        if !forward.captured.is_empty() {
            bail!(Trace, "custom_vjp", "its functions capture a traced value"; "pass that as an argument");
        }
        let (recording, needed) = traced.expect("the function has returned");
        let (mut forward, own) = (forward.program, program.outputs.len());
        let vars = forward.outputs.split_off(own);
        let (repeats, mut is_needed) =
            (worth_repeating(&forward, lasting), vec![false; forward.types.len()]);
        vars.iter().for_each(|&var| is_needed[var] = true);
        let mut steps = Vec::new();
        for equation in forward.equations.iter().rev() {
            if repeats[equation.outputs[0]] && std::mem::take(&mut is_needed[equation.outputs[0]]) {
                equation.inputs.iter().for_each(|&var| is_needed[var] = true);
                steps.push(equation.clone());
            }
        }
        steps.reverse();
        let recipe =
            forward.with((0..is_needed.len()).filter(|&var| is_needed[var]).collect(), steps, vars);
        let source = |&var: &Var| {
            forward.inputs.iter().position(|&input| input == var).map(Source::Input).unwrap_or_else(
                || {
                    forward.outputs.push(var);
                    Source::Output(forward.outputs.len() - 1)
                },
            )
        };
        let sources = recipe.inputs.iter().map(source).collect();
        let numbers = needed
            .iter()
            .enumerate()
            .filter_map(|(at, value)| Some((var_of(value)?, at)))
            .collect();
        Ok(Self {
            forward: Arc::new(forward),
            sources,
            recipe,
            recording,
            numbers,
            backward: Memo::default(),
        })
    }

    pub(super) fn source_types(&self) -> Vec<Type> {
        self.recipe.input_types()
    }

    /// Each source, from among the `inputs` and `outputs` of `forward`.
    pub(super) fn pick_sources<T: Clone>(&self, inputs: &[T], outputs: &[T]) -> Vec<T> {
        let pick = |source: &Source| match *source {
            Source::Input(at) => inputs[at].clone(),
            Source::Output(at) => outputs[at].clone(),
        };
        self.sources.iter().map(pick).collect()
    }

    /// As [`Recording::pull_onto`], for the run that gave these `sources`.
    pub(super) fn pull(
        &self,
        sources: &[Value],
        mut cotangents: Vec<Option<Cotangent>>,
        initial: Vec<Option<Cotangent>>,
    ) -> Result<Vec<Option<Cotangent>>> {
        // The program may know a length that the branch or the loop around it does not.
        for (g, &var) in cotangents.iter_mut().zip(&self.forward.outputs) {
            if let (Some(Cotangent { value: Value::Array(g), .. }), Type::Array(ty)) =
                (g, &self.forward.types[var])
                && !ty.includes(&ArrayType::new(ty.dtype, raw::known_shape(g)))
            {
                let sizes = g
                    .sizes()?
                    .into_iter()
                    .zip(&ty.shape)
                    .map(|(own, &len)| if len == UNKNOWN { own } else { len.into() });
                *g = g.broadcast_to_sizes(&Vec::from_iter(sizes))?;
            }
        }
        let residuals = self.recipe.replay(sources.iter().cloned())?;
        let restore = |saved: &Value| {
            var_of(saved)
                .and_then(|var| self.numbers.get(&var))
                .map_or(saved, |&at| &residuals[at])
                .clone()
        };
        let mut terms = self.recording.pull_onto(cotangents, initial, &restore)?;
        self.recording.fill_in(&mut terms, &restore)?;
        Ok(terms)
    }
}
