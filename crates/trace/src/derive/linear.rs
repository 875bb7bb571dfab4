//! A program split for differentiation, into a tape and a program that also returns residuals.

use std::collections::HashMap;
use std::sync::Arc;

use polyad_core::layout::IndexMap;
use polyad_core::primitive::ArrayOp;
use polyad_core::{Result, bail};

use super::sums::Cotangent;
use super::tape::Recording;
use crate::ir::{Equation, Memo, Op, Program, Type, Value, Var};
use crate::stack::bind_one;
use crate::stage::stage;
use crate::traced::{Kind, Traced};

pub(crate) struct Linear {
    /// Takes the program's inputs, and returns its outputs followed by the computed residuals.
    pub(super) forward: Arc<Program>,
    pub(super) residuals: Vec<Residual>,
    pub(super) recording: Recording,
    /// Each residual's number, by its variable in `forward`.
    numbers: HashMap<Var, usize>,
    /// The backward pass as a program, for each set of outputs that have cotangents.
    pub(super) backward: Memo<Vec<bool>, (Arc<Program>, Vec<bool>)>,
}

/// A value that the backward pass reads.
pub(super) struct Residual {
    pub source: ResidualSource,
    /// A view to take of the source. Taking it again costs less than keeping it.
    view: Option<IndexMap>,
}

#[derive(Clone, Copy)]
pub(super) enum ResidualSource {
    Input(usize),
    /// An output of `forward`.
    Output(usize),
}

fn var_of(value: &Value) -> Option<Var> {
    if let Some(&Traced { kind: Kind::Staged(var), .. }) = value.traced() {
        Some(var)
    } else {
        None
    }
}

impl Linear {
    /// Splits `program` for derivatives by its `active` inputs. The result is cached.
    pub(super) fn of(program: &Program, active: &[bool]) -> Result<Arc<Self>> {
        program.linear.get_or(active.to_vec(), |active| Self::new(program, active))
    }

    fn new(program: &Program, active: &[bool]) -> Result<Self> {
        let mut traced = None;
        let forward = stage("grad", |forward| {
            let inputs = forward.inputs(program.input_types())?;
            let (recording, outputs) =
                Recording::of("grad", inputs, active, |inputs| program.replay(inputs))?;
            // The residuals are what the whole backward pass captures. No part of it can need more.
            let backward = stage("grad", |backward| {
                let seeds =
                    backward.inputs(program.output_types())?.into_iter().map(Some).collect();
                recording.pull(seeds).map(|_| Vec::new())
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
        let definitions = forward.definitions();
        let inputs = HashMap::<_, _>::from_iter(
            forward.inputs.iter().enumerate().map(|(at, &var)| (var, at)),
        );
        let mut computed = Vec::new();
        let mut residual = |&var: &Var| {
            let (mut base, mut view) = (var, None::<IndexMap>);
            while let Some(Equation { op: Op::Array(ArrayOp::View(inner)), inputs, .. }) =
                definitions[base]
            {
                (base, view) =
                    (inputs[0], Some(view.map_or(inner.clone(), |outer| inner.then(&outer))));
            }
            if let Some(&input) = inputs.get(&base) {
                return Residual { source: ResidualSource::Input(input), view };
            }
            // A slice is smaller than its source, but a broadcast is larger.
            let size = |var: Var| forward.types[var].array().size();
            let view = view.filter(|_| size(base) <= size(var));
            computed.push(if view.is_some() { base } else { var });
            Residual { source: ResidualSource::Output(own + computed.len() - 1), view }
        };
        let residuals = vars.iter().map(&mut residual).collect();
        forward.outputs.extend(computed);
        let numbers = needed
            .iter()
            .enumerate()
            .filter_map(|(at, value)| Some((var_of(value)?, at)))
            .collect();
        Ok(Self {
            forward: Arc::new(forward),
            residuals,
            recording,
            numbers,
            backward: Memo::default(),
        })
    }

    /// The type of each residual's source.
    pub(super) fn source_types(&self) -> Vec<Type> {
        let Program { inputs, outputs, types, .. } = &*self.forward;
        self.sources(inputs, outputs).into_iter().map(|var| types[var].clone()).collect()
    }

    /// Each residual's source, from among the `inputs` and `outputs` of `forward`.
    pub(super) fn sources<T: Clone>(&self, inputs: &[T], outputs: &[T]) -> Vec<T> {
        let source = |residual: &Residual| match residual.source {
            ResidualSource::Input(at) => inputs[at].clone(),
            ResidualSource::Output(at) => outputs[at].clone(),
        };
        self.residuals.iter().map(source).collect()
    }

    /// As [`Recording::pull_onto`], for the run that gave these `sources`.
    pub(super) fn pull(
        &self,
        sources: &[Value],
        cotangents: Vec<Option<Cotangent>>,
        initial: Vec<Option<Cotangent>>,
    ) -> Result<Vec<Option<Cotangent>>> {
        let residual = |(residual, source): (&Residual, &Value)| match &residual.view {
            Some(view) => {
                bind_one("grad", Op::Array(ArrayOp::View(view.clone())), vec![source.clone()])
            }
            None => Ok(source.clone()),
        };
        let residuals: Vec<_> =
            self.residuals.iter().zip(sources).map(residual).collect::<Result<_>>()?;
        let restore = |saved: &Value| {
            var_of(saved)
                .and_then(|var| self.numbers.get(&var))
                .map_or(saved, |&at| &residuals[at])
                .clone()
        };
        self.recording.pull_onto(cotangents, initial, &restore)
    }
}
