//! The branches and loops of every format.

use polyad_array::Array;
use polyad_array::raw::Scope;
use polyad_core::{DType, Result, bail};
use polyad_trace::raw::Interrupts;
use polyad_trace::{cond, while_loop};

use super::Call;
use crate::Value;

/// What the node's `then_branch` or `else_branch` gives for `arguments`.
pub(crate) fn choose(call: &Call, condition: &Array, arguments: &[Value]) -> Result<Vec<Value>> {
    let branch = |name| call.scope.enter(call.body(name)?, arguments.to_vec());
    cond(condition, || branch("then_branch"), || branch("else_branch"))
}

/// [`while_loop`], except that the state may change shape when the loop is not traced.
///
/// The values that `is_fixed` marks are kept out of a traced loop's state, so that a constant is
/// still a constant inside the body.
pub(crate) fn repeat(
    mut goes_on: impl FnMut(&[Value]) -> Result<Array>,
    mut body: impl FnMut(Vec<Value>) -> Result<Vec<Value>>,
    mut state: Vec<Value>,
    is_fixed: impl Fn(usize) -> bool,
) -> Result<Vec<Value>> {
    let len = state.len();
    let mut step = |state| match body(state)? {
        next if next.len() == len => Ok(next),
        next => bail!(Format, "run", "the body turns {len} values into {}", next.len()),
    };
    if Scope::current() != Scope::Once {
        let mut interrupts = Interrupts::default();
        while goes_on(&state)?.astype(DType::Bool)?.item()? {
            interrupts.check()?;
            state = step(state)?;
        }
        return Ok(state);
    }
    let moving = |state: Vec<Value>| {
        let kept = |(at, value)| if is_fixed(at) { Value::Absent } else { value };
        Vec::from_iter(state.into_iter().enumerate().map(kept))
    };
    let whole = |moving: &Vec<Value>| {
        Vec::from_iter((0..len).map(|at| if is_fixed(at) { &state } else { moving }[at].clone()))
    };
    let iteration = |state| step(whole(&state)).map(moving);
    Ok(whole(&while_loop(|state| goes_on(&whole(state)), iteration, moving(state.clone()))?))
}
