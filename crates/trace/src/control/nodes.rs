//! Building branch and loop operations from closures.

use std::sync::Arc;

use polyad_array::Array;
use polyad_array::raw::Placement;
use polyad_core::Result;

use super::idle::{bind_branch, bind_loop};
use crate::ir::{ListOp, Loop, Op, Trips, Type, Value, device_of};
use crate::stack::bind_one;
use crate::stage::{Staged, stage, stage_repeated};

/// `arm(true)` or `arm(false)`, as a 0-d boolean says. Both give values of the same types.
pub(crate) fn branch(
    operation: &'static str,
    condition: &Array,
    mut arm: impl FnMut(bool) -> Result<Vec<Value>>,
) -> Result<Vec<Value>> {
    if !condition.is_traced() {
        return arm(condition.item()?);
    }
    let arms = [stage(operation, |_| arm(true))?, stage(operation, |_| arm(false))?];
    choose(operation, condition, arms)
}

pub(super) fn choose(
    operation: &'static str,
    condition: &Array,
    arms: [Staged; 2],
) -> Result<Vec<Value>> {
    let (arms, operands) = Staged::side_by_side(arms);
    bind_branch(operation, condition, &arms, operands)
}

/// Tells from a loop's state whether to go on, as a 0-d boolean.
pub(crate) type Test<'a> = &'a mut dyn FnMut(Vec<Value>) -> Result<Array>;

/// The positions that a loop visits.
pub(crate) enum Iterations<'a> {
    Each {
        len: usize,
        reverse: bool,
    },
    /// From one below a count, which is a 0-d `I64`, down to zero.
    Countdown(Array),
    /// From zero up.
    While(Test<'a>),
}

/// An array or a list, with an item for each position of a loop.
#[derive(Clone)]
pub(crate) struct Sequence {
    pub items: Value,
    pub item: Type,
}

impl Sequence {
    /// The sequence of an array's sub-arrays, or of the lists in a list.
    pub(crate) fn of(items: Value) -> Self {
        Self { item: items.ty().item(), items }
    }
}

pub(crate) struct Looped {
    pub state: Vec<Value>,
    /// Arrays if the number of iterations and the items' shapes are known, and otherwise lists.
    pub collected: Vec<Value>,
    /// The position after the last.
    pub end: Array,
}

/// [`repeat_as`], where the state keeps the types that it starts with.
pub(crate) fn repeat(
    operation: &'static str,
    iterations: Iterations,
    state: Vec<Value>,
    sequences: &[Sequence],
    step: impl FnOnce(Vec<Value>, Vec<Value>) -> Result<(Vec<Value>, Vec<Value>)>,
) -> Result<Looped> {
    repeat_as(operation, iterations, state.iter().map(Value::ty).collect(), state, sequences, step)
}

/// A loop as one operation. `step` is traced once: from the state and an item of each sequence, it
/// gives a state that fits the same `types`, and an item for each collection.
pub(crate) fn repeat_as(
    operation: &'static str,
    iterations: Iterations,
    types: Vec<Type>,
    state: Vec<Value>,
    sequences: &[Sequence],
    step: impl FnOnce(Vec<Value>, Vec<Value>) -> Result<(Vec<Value>, Vec<Value>)>,
) -> Result<Looped> {
    record_loop(operation, iterations, types, state, sequences, Box::new(step))
}

/// Boxed, so that what surrounds its call is compiled once.
type LoopStep<'a> =
    Box<dyn FnOnce(Vec<Value>, Vec<Value>) -> Result<(Vec<Value>, Vec<Value>)> + 'a>;

fn record_loop(
    operation: &'static str,
    iterations: Iterations,
    mut types: Vec<Type>,
    mut state: Vec<Value>,
    sequences: &[Sequence],
    step: LoopStep,
) -> Result<Looped> {
    let device = device_of(state.iter().chain(sequences.iter().map(|sequence| &sequence.items)));
    let _placement = (!device.is_cpu()).then(|| Placement::on(device));
    let (first, stride) = match &iterations {
        Iterations::Each { len, reverse: true } => (Array::scalar(*len as i64 - 1), -1),
        Iterations::Countdown(count) => (count.subtract(1)?, -1),
        _ => (Array::scalar(0_i64), 1),
    };
    let (is_static, own_len) = (matches!(iterations, Iterations::Each { .. }), state.len());
    let sliced = Vec::from_iter(sequences.iter().filter(|sequence| !sequence.items.is_list()));
    // The operation slices and stacks only arrays. Lists are indexed by a counter in the state.
    state.push(first.into());
    types.push(state[own_len].ty());
    let mut is_listed = Vec::new();
    let body = stage_repeated(operation, |stage| {
        let mut slices =
            stage.inputs(sliced.iter().map(|sequence| sequence.item.clone()))?.into_iter();
        let mut current = stage.inputs(types.clone())?;
        let position = current.pop().expect("it was just added");
        let item = |Sequence { items, item }: &Sequence| match items.is_list() {
            true => {
                let get = Op::List(ListOp::Get(Some(item.clone())));
                bind_one(operation, get, vec![items.clone(), position.clone()])
            }
            false => Ok(slices.next().expect("there is one for each array")),
        };
        let (mut next, items) = step(current, sequences.iter().map(item).collect::<Result<_>>()?)?;
        debug_assert!(next.len() == own_len && next.iter().zip(&types).all(|(x, ty)| x.fits(ty)));
        next.push(position.array().add(stride)?.into());
        let needs_list = |item: &Value| item.is_list() || !is_static || item.ty().is_dynamic();
        is_listed = Vec::from_iter(items.iter().map(needs_list));
        let (listed, stacked): (Vec<_>, _) = items.into_iter().partition(needs_list);
        for item in listed {
            let inputs = vec![stage.input(Type::List)?, position.clone(), item];
            next.push(bind_one(operation, Op::List(ListOp::Set), inputs)?);
        }
        next.extend(stacked);
        Ok(next)
    })?;
    for _ in is_listed.iter().filter(|&&is_listed| is_listed) {
        state.push(Type::List.zero()?);
        types.push(Type::List);
    }

    let with_test = |body, test: Test| {
        let test = stage_repeated(operation, |stage| {
            Ok(vec![test(stage.inputs(types.clone())?)?.into()])
        })?;
        let ([body, test], fixed) = Staged::side_by_side([body, test]);
        Ok::<_, polyad_core::Error>((body, Trips::While(test), fixed))
    };
    let (body, trips, mut inputs) = match iterations {
        Iterations::Each { len, reverse } => {
            (Arc::new(body.program), Trips::Each { len, reverse }, body.captured)
        }
        Iterations::Countdown(_) => {
            with_test(body, &mut |state| state[own_len].array().greater_equal(0))?
        }
        Iterations::While(test) => with_test(body, &mut |state| test(state[..own_len].to_vec()))?,
    };
    let node = Loop { body, trips, fixed: inputs.len(), sliced: sliced.len() };
    let state_len = state.len();
    inputs.extend(sliced.iter().map(|sequence| sequence.items.clone()).chain(state));

    let mut state = bind_loop(operation, node, inputs)?;
    let mut stacked = state.split_off(state_len).into_iter();
    let mut listed = state.split_off(own_len + 1).into_iter();
    let end = state.pop().expect("the position is there").into_array();
    let collected = is_listed
        .iter()
        .filter_map(|&is_listed| if is_listed { listed.next() } else { stacked.next() });
    Ok(Looped { state, collected: collected.collect(), end })
}
