//! Values under `vmap`, and the trace that they belong to.

use std::iter::zip;

use polyad_array::Array;
use polyad_core::{Result, bail};

use crate::control::{Iterations, repeat};
use crate::ir::Value;
use crate::stack::{self, Level, Trace};
use crate::traced::{Kind, Traced};

/// A value under `vmap`: mapped, with an entry for each batch element, or shared by all of them.
#[derive(Clone)]
pub(crate) struct Batched {
    pub value: Value,
    pub is_mapped: bool,
}

impl Batched {
    pub(crate) fn each(value: Value) -> Self {
        Self { value, is_mapped: true }
    }

    pub(crate) fn shared(value: Value) -> Self {
        Self { value, is_mapped: false }
    }

    pub(super) fn beneath(level: Level, value: Value) -> Self {
        match value.traced() {
            Some(Traced { level: own, kind: Kind::Batched(batch), .. }) if *own == level => {
                Self::each(batch.clone())
            }
            _ => Self::shared(value),
        }
    }

    pub(super) fn traced(self, level: Level) -> Result<Value> {
        match self.is_mapped {
            true => Traced::value(level, self.value.ty().item(), Kind::Batched(self.value)),
            false => Ok(self.value),
        }
    }

    /// The value with an entry for each of `len` batch elements. A shared one is repeated.
    pub(crate) fn spread(self, len: usize) -> Result<Value> {
        match self.value {
            value if self.is_mapped => Ok(value),
            Value::Array(x) => Ok(x.broadcast_to(&[&[len], x.shape()].concat())?.into()),
            list => {
                let iterations = Iterations::Each { len, reverse: false };
                Ok(repeat("vmap", iterations, Vec::new(), &[], |_, _| {
                    Ok((Vec::new(), vec![list]))
                })?
                .collected
                .remove(0))
            }
        }
    }

    pub(super) fn array(&self) -> &Array {
        self.value.array()
    }

    /// The number of axes, without the batch axis.
    pub(super) fn rank(&self) -> usize {
        self.array().ndim() - usize::from(self.is_mapped)
    }
}

/// Applies `function` to a batch of `len` elements.
pub(crate) fn over_batch(
    operation: &'static str,
    len: usize,
    inputs: Vec<Batched>,
    function: impl FnOnce(Vec<Value>) -> Result<Vec<Value>>,
) -> Result<Vec<Batched>> {
    over_batch_at(Level::new(), operation, len, inputs, function)
}

/// As [`over_batch`], but reopens the trace at `level`, whose values `function` may capture.
pub(super) fn over_batch_at(
    level: Level,
    operation: &'static str,
    len: usize,
    inputs: Vec<Batched>,
    function: impl FnOnce(Vec<Value>) -> Result<Vec<Value>>,
) -> Result<Vec<Batched>> {
    // A program that holds a custom function can run under the very `vmap` that made it.
    let level = if stack::is_open(level) { Level::new() } else { level };
    let inputs = inputs.into_iter().map(|input| input.traced(level)).collect::<Result<_>>()?;
    let (results, _) = stack::within(level, Trace::Batch(len), || function(inputs))?;
    if let Some(ragged) = results
        .iter()
        .find(|x| x.ty().is_dynamic() && x.traced().is_some_and(|own| own.level == level))
    {
        bail!(
            Trace, operation, "a result is {}, whose length may differ within the batch", ragged.ty();
            "reduce it, or keep its shape fixed with `where`"
        );
    }
    let results = Vec::from_iter(results.into_iter().map(|result| Batched::beneath(level, result)));
    results.iter().try_for_each(|result| stack::check_open(operation, &result.value))?;
    Ok(results)
}

pub(super) fn marks(batched: &[Batched]) -> Vec<bool> {
    batched.iter().map(|x| x.is_mapped).collect()
}

pub(super) fn values(batched: &[Batched]) -> Vec<Value> {
    batched.iter().map(|x| x.value.clone()).collect()
}

pub(super) fn marked(values: Vec<Value>, marks: &[bool]) -> Vec<Batched> {
    zip(values, marks).map(|(value, &is_mapped)| Batched { value, is_mapped }).collect()
}

pub(super) fn spread_all(batched: Vec<Batched>, len: usize) -> Result<Vec<Value>> {
    batched.into_iter().map(|x| x.spread(len)).collect()
}
