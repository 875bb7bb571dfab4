//! Running a function on a whole batch at once.
//!
//! The first axis of a mapped array is the batch axis, and a mapped list is a list of lists. Each
//! operation has a rule for a whole batch. A loop over the batch is the last resort.

mod arrays;
mod batched;
mod custom;
mod nested;
mod vmap;

pub(crate) use batched::{Batched, over_batch};
pub(crate) use nested::BatchedProgram;
pub use vmap::{Mapping, map_over_axes, vmap, vmap_with};

use polyad_array::raw::Placement;
use polyad_core::Result;

use crate::control::{Iterations, Sequence, repeat};
use crate::ir::{Op, Value, device_of};
use crate::stack::{Level, bind};

/// Applies `op` to a batch of `len` elements, for the `vmap` at `level`.
pub(crate) fn record(
    level: Level,
    len: usize,
    operation: &'static str,
    op: &Op,
    inputs: Vec<Value>,
) -> Result<Vec<Value>> {
    let _placement = (!matches!(op, Op::Array(_))).then(|| Placement::on(device_of(&inputs)));
    let inputs = Vec::from_iter(inputs.into_iter().map(|input| Batched::beneath(level, input)));
    let results = match op {
        Op::Array(op) => {
            let results = arrays::apply(operation, len, op, &inputs)?;
            results.map(|results| results.into_iter().map(|y| Batched::each(y.into())).collect())
        }
        Op::Call(program) => Some(nested::call(len, program, &inputs)?),
        Op::Cond(arms) => nested::cond(operation, len, arms, &inputs)?,
        Op::Loop(node) => nested::repeated(operation, len, node, &inputs)?,
        Op::Custom(custom) => Some(custom::apply(operation, level, len, custom, &inputs)?),
        Op::List(_) | Op::Constant(_) => None,
    };
    let results = results.map_or_else(|| loop_over_batch(operation, len, op, &inputs), Ok)?;
    results.into_iter().map(|result| result.traced(level)).collect()
}

fn loop_over_batch(
    operation: &'static str,
    len: usize,
    op: &Op,
    inputs: &[Batched],
) -> Result<Vec<Batched>> {
    let mapped = Vec::from_iter(
        inputs.iter().filter(|x| x.is_mapped).map(|x| Sequence::of(x.value.clone())),
    );
    let looped = repeat(
        operation,
        Iterations::Each { len, reverse: false },
        Vec::new(),
        &mapped,
        |_, items| {
            let mut items = items.into_iter();
            let own = inputs
                .iter()
                .filter_map(|x| if x.is_mapped { items.next() } else { Some(x.value.clone()) });
            Ok((Vec::new(), bind(operation, op, own.collect())?))
        },
    )?;
    Ok(looped.collected.into_iter().map(Batched::each).collect())
}
