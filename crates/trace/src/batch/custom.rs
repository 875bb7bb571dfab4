//! The batching rule of a function with a custom derivative.

use std::iter::zip;
use std::sync::Arc;

use polyad_core::{Result, bail};

use super::batched::{Batched, marked, marks, over_batch_at, spread_all, values};
use crate::ir::{Custom, Forward, Op, Value};
use crate::stack::{Level, bind};

pub(super) fn apply(
    operation: &'static str,
    level: Level,
    len: usize,
    inner: &Arc<dyn Custom>,
    inputs: &[Batched],
) -> Result<Vec<Batched>> {
    let mapped = MappedCustom { inner: inner.clone(), level, len, is_mapped: marks(inputs) };
    Ok(bind(operation, &Op::Custom(Arc::new(mapped)), values(inputs))?
        .into_iter()
        .map(Batched::each)
        .collect())
}

/// A custom function, applied to a batch. All its outputs are mapped.
struct MappedCustom {
    inner: Arc<dyn Custom>,
    level: Level,
    len: usize,
    is_mapped: Vec<bool>,
}

impl Custom for MappedCustom {
    fn call(&self, inputs: Vec<Value>) -> Result<Vec<Value>> {
        let call = |inputs| self.inner.call(inputs);
        spread_all(
            over_batch_at(self.level, "vmap", self.len, marked(inputs, &self.is_mapped), call)?,
            self.len,
        )
    }

    fn forward(&self, inputs: Vec<Value>, active: &[bool]) -> Result<Forward> {
        let (level, len) = (self.level, self.len);
        let (is_input_mapped, mut inner) = (self.is_mapped.clone(), None);
        let mut outputs =
            over_batch_at(level, "vmap", len, marked(inputs, &self.is_mapped), |inputs| {
                let Forward { outputs, residuals, backward } =
                    self.inner.forward(inputs, active)?;
                inner = Some((outputs.len(), backward));
                Ok([outputs, residuals].concat())
            })?;
        let (count, inner) = inner.expect("the function has returned");
        let residuals = outputs.split_off(count);
        let is_residual_mapped = marks(&residuals);
        let backward = move |saved: Vec<Value>, cotangents: Vec<Value>| {
            let inputs = marked(saved, &is_residual_mapped)
                .into_iter()
                .chain(cotangents.into_iter().map(Batched::each));
            let mut is_present = Vec::new();
            let terms = over_batch_at(level, "vmap", len, inputs.collect(), |mut saved| {
                let cotangents = saved.split_off(is_residual_mapped.len());
                let terms = inner(saved, cotangents)?;
                is_present = terms.iter().map(Option::is_some).collect();
                Ok(terms.into_iter().flatten().collect())
            })?;
            let mut terms = spread_all(terms, len)?.into_iter();
            let term = |(is_present, &is_mapped): (bool, &bool)| match is_present
                .then(|| terms.next())
                .flatten()
            {
                Some(Value::Array(each)) if !is_mapped => Ok(Some(each.sum(0)?.into())),
                Some(_) if !is_mapped => {
                    bail!(Trace, "custom_vjp", "under `vmap` it cannot take a TensorArray that the whole batch shares"; "stack it first")
                }
                term => Ok(term),
            };
            zip(is_present, &is_input_mapped).map(term).collect()
        };
        Ok(Forward {
            outputs: spread_all(outputs, len)?,
            residuals: values(&residuals),
            backward: Arc::new(backward),
        })
    }
}
