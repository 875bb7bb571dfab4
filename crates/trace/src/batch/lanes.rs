//! The trace that maps.

use polyad_array::Array;
use polyad_array::raw::Placement;
use polyad_core::Result;

use super::{arrays, custom, nested};
use crate::control::{Schedule, Sequence, repeat};
use crate::ir::{Op, Value, device_of};
use crate::stack::{self, Level, Trace, bind};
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

    fn beneath(level: Level, value: Value) -> Self {
        match value.traced() {
            Some(Traced { level: own, kind: Kind::Batched(batch), .. }) if *own == level => {
                Self::each(batch.clone())
            }
            _ => Self::shared(value),
        }
    }

    fn traced(self, level: Level) -> Result<Value> {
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
                let schedule = Schedule::Each { len, reverse: false };
                Ok(repeat("vmap", schedule, Vec::new(), &[], |_, _| Ok((Vec::new(), vec![list])))?
                    .collected
                    .remove(0))
            }
        }
    }

    /// [`spread`](Self::spread), if it `must_be_mapped`.
    pub(super) fn spread_if(self, must_be_mapped: bool, len: usize) -> Result<Value> {
        if must_be_mapped { self.spread(len) } else { Ok(self.value) }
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
    let run = |level| {
        function(inputs.into_iter().map(|input| input.traced(level)).collect::<Result<_>>()?)
    };
    let (results, level, _) = stack::within_level(level, Trace::Batch(len), run)?;
    let results = Vec::from_iter(results.into_iter().map(|result| Batched::beneath(level, result)));
    results.iter().try_for_each(|result| stack::check_open(operation, &result.value))?;
    Ok(results)
}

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
        Schedule::Each { len, reverse: false },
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
