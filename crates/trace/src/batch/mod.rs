//! Running a function on a whole batch at once.
//!
//! The first axis of a mapped array is the batch axis, and a mapped list is a list of lists. Arrays
//! whose lengths may differ are mapped as a list. Each operation has a rule for a whole batch. A loop over the batch is the last resort.

mod arrays;
mod batched;
mod custom;
mod nested;
mod vmap;

pub(crate) use batched::{Batched, over_batch};
pub(crate) use nested::BatchedProgram;
pub use vmap::{Mapping, map_over_axes, vmap, vmap_with};

use std::iter::zip;

use polyad_array::raw::Placement;
use polyad_core::Result;

use crate::control::{Iterations, Sequence, repeat};
use crate::ir::{Op, Type, Value, device_of};
use crate::stack::{Level, bind};
use crate::traced::{Kind, Traced};

/// Applies `op` to a batch of `len` elements, for the `vmap` at `level`.
pub(crate) fn record(
    level: Level,
    len: usize,
    operation: &'static str,
    op: &Op,
    inputs: Vec<Value>,
) -> Result<Vec<Value>> {
    let _placement = (!matches!(op, Op::Array(_))).then(|| Placement::on(device_of(&inputs)));
    let types = Vec::from_iter(inputs.iter().map(Value::ty));
    let inputs = Vec::from_iter(inputs.into_iter().map(|input| Batched::beneath(level, input)));
    let results = match op {
        Op::Custom(custom) => Some(custom::apply(operation, level, len, custom, &inputs)?),
        // The batch elements may differ in their lengths.
        _ if op.is_dynamic() || types.iter().any(Type::is_dynamic) => None,
        Op::Array(op) => {
            let results = arrays::apply(operation, len, op, &inputs)?;
            results.map(|results| results.into_iter().map(|y| Batched::each(y.into())).collect())
        }
        Op::Call(program) => Some(nested::call(len, program, &inputs)?),
        Op::Cond(arms) => nested::cond(operation, len, arms, &inputs)?,
        Op::Loop(node) => nested::repeated(operation, len, node, &inputs)?,
        Op::List(_) | Op::Constant(_) | Op::Eager(_) => None,
    };
    match results {
        Some(results) => results.into_iter().map(|result| result.traced(level)).collect(),
        None => loop_over_batch(level, len, operation, op, (&inputs, types)),
    }
}

fn loop_over_batch(
    level: Level,
    len: usize,
    operation: &'static str,
    op: &Op,
    (inputs, types): (&[Batched], Vec<Type>),
) -> Result<Vec<Value>> {
    let mapped = zip(inputs, types)
        .filter(|(x, _)| x.is_mapped)
        .map(|(x, item)| Sequence { items: x.value.clone(), item });
    let (iterations, mut types) = (Iterations::Each { len, reverse: false }, Vec::new());
    let looped = repeat(operation, iterations, Vec::new(), &Vec::from_iter(mapped), |_, items| {
        let mut items = items.into_iter();
        let own = inputs
            .iter()
            .filter_map(|x| if x.is_mapped { items.next() } else { Some(x.value.clone()) });
        let results = bind(operation, op, own.collect())?;
        types = results.iter().map(Value::ty).collect();
        Ok((Vec::new(), results))
    })?;
    zip(types, looped.collected)
        .map(|(ty, all)| Traced::value(level, ty, Kind::Batched(all)))
        .collect()
}
