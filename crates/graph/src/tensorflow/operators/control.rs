//! Branches, loops, calls and assertions.

use polyad_array::Array;
use polyad_core::{DType, Result, bail};
use polyad_trace::cond;

use crate::Value;
use crate::nodes::{ANY, Body, Call, Operator, choose, many, repeat};

pub(super) const OPERATORS: &[Operator] = &[
    many("Assert", ANY, "summarize", assertion),
    many("Case StatelessCase", ANY, "branches Tout", |c| {
        let branches = Vec::from_iter(c.node.bodies().map(|(_, body)| body));
        case(c, &c.scalar(0)?, &branches, 0).map(or_signal)
    }),
    many("Identity PlaceholderWithDefault Snapshot", 1, "dtype shape", |c| {
        Ok(vec![c.value(0).clone()])
    }),
    many("IdentityN", ANY, "", |c| Ok(c.inputs.clone())),
    many("If StatelessIf", ANY, "then_branch else_branch Tout", |c| {
        choose(c, &truth(c.array(0)?)?, &c.inputs[1..]).map(or_signal)
    }),
    many("NoOp", 0, "", |_| Ok(vec![Value::Absent])),
    many("PartitionedCall StatefulPartitionedCall", ANY, "f Tout", |c| {
        c.scope.enter(c.body("f")?, c.inputs.clone()).map(or_signal)
    }),
    many("While StatelessWhile", ANY, "cond body", looped),
    // Loading replaces these.
    many("Enter", 1, "frame_name is_constant", stray),
    many("Exit LoopCond NextIteration", 1, "", stray),
    many("Merge", 2, "", stray).giving("output value_index"),
    many("Placeholder", 0, "dtype shape", stray),
    many("Switch", 2, "", stray).giving("output_false output_true"),
];

fn stray(_: &Call) -> Result<Vec<Value>> {
    bail!(Format, "run", "it cannot run inside a function")
}

/// A node with no results still gives one absent value, so that others can wait for it.
fn or_signal(results: Vec<Value>) -> Vec<Value> {
    if results.is_empty() { vec![Value::Absent] } else { results }
}

/// An array with axes counts as true unless it is empty.
fn truth(x: &Array) -> Result<Array> {
    if x.ndim() == 0 { x.astype(DType::Bool) } else { Ok(Array::scalar(x.size() > 0)) }
}

/// Reads the condition at once, because a compiled program would drop a check that no result needs.
fn assertion(c: &Call) -> Result<Vec<Value>> {
    if !c.scalar(0)?.astype(DType::Bool)?.item::<bool>()? {
        bail!(Value, "run", "the assertion does not hold");
    }
    Ok(vec![Value::Absent])
}

/// Runs the branch at `index`, where `branches` are numbered from `first`. The last branch is also
/// the default.
fn case(c: &Call, index: &Array, branches: &[&Body], first: usize) -> Result<Vec<Value>> {
    match branches {
        [] => bail!(Format, "run", "it has no branches"),
        [only] => c.scope.enter(only, c.inputs[1..].to_vec()),
        _ => {
            let (lower, upper) = branches.split_at(branches.len() / 2);
            let middle = first + lower.len();
            let is_lower = index.greater_equal(0)?.logical_and(index.less(middle)?)?;
            cond(&is_lower, || case(c, index, lower, first), || case(c, index, upper, middle))
        }
    }
}

fn looped(c: &Call) -> Result<Vec<Value>> {
    let (test, body) = (c.body("cond")?, c.body("body")?);
    let goes_on = |state: &[Value]| match &c.scope.enter(test, state.to_vec())?[..] {
        [Value::Array(condition)] => truth(condition),
        _ => bail!(Format, "run", "its condition does not give one array"),
    };
    let is_fixed = |at| body.passed_on.get(at) == Some(&Some(at));
    repeat(goes_on, |state| c.scope.enter(body, state), c.inputs.clone(), is_fixed)
}
