//! A loop over a tree, as one operation.

use std::iter::zip;

use polyad_array::Array;
use polyad_core::{DType, Result, error};

use super::deferred::{can_defer, failing};
use super::probe::{is_probing, placeholders, probing};
use super::state::{outline_of, settle, truth};
use super::{Iterations, Looped, Sequence, repeat_as};
use crate::ir::{Trips, Type, Value};
use crate::outline::Outline;
use crate::tree::{Flat, Leaf, Role, Tree, rebuild};

/// Tells from a loop's state whether to go on.
type Test<'a, S> = &'a mut dyn FnMut(&S) -> Result<Array>;

/// Gives the next state and an iteration's results, from the state and an item of each sequence.
type Step<'a, S> = &'a mut dyn FnMut(S, Vec<Value>) -> Result<(S, Vec<Value>)>;

/// Why a trace of the body was given up.
enum Retrace {
    /// A weak value in the state has changed type. Holds the new types of the state and the items.
    Adapted(Flat, Vec<Type>),
    /// It was only a probe.
    Probed,
    /// An array in the state has changed length.
    Widened,
}

/// The last state, and the stacks of the other values that `step` gives.
pub(super) fn traced_loop<S: Tree>(
    operation: &'static str,
    mut trips: Trips<Test<S>>,
    initial: &S,
    sequences: &[Sequence],
    step: Step<S>,
) -> Result<(S, Vec<Value>)> {
    let given = Flat::of(initial);
    let count = if let Trips::Each { len, .. } = trips { Some(len) } else { None };
    let mut probed = given.leaves.iter().position(|leaf| leaf.role == Role::Weak);
    let mut start = given.clone();
    let mut shapes = Vec::from_iter(given.values().iter().map(Value::ty));
    loop {
        for (ty, leaf) in zip(&mut shapes, &start.leaves) {
            *ty = ty.joined(&leaf.value.ty()).unwrap_or_else(|| leaf.value.ty());
        }
        let mut inside = start.clone();
        inside.leaves.iter_mut().filter_map(outline_of).for_each(Outline::enter_loop);
        let state_of = |values| rebuild(initial, inside.with_values(values));
        let mut test;
        let iterations = match &mut trips {
            &mut Trips::Each { len, reverse } => Iterations::Each { len, reverse },
            Trips::While(goes_on) => {
                test = |values| truth(operation, &goes_on(&state_of(values)?)?);
                Iterations::While(&mut test)
            }
        };
        let (mut end, mut retrace) = (inside.clone(), None);
        let looped = repeat_as(
            operation,
            iterations,
            shapes.clone(),
            start.values(),
            sequences,
            |values, items| {
                let trace = || step(state_of(values.clone())?, items);
                let (traced, has_placeholders) = match probed.take() {
                    Some(number) => probing(values[number].clone(), trace),
                    None => (trace(), false),
                };
                retrace = has_placeholders.then_some(Retrace::Probed);
                let (state, items) = match traced {
                    Err(error)
                        if !has_placeholders && count.is_none() && can_defer(&error, &values) =>
                    {
                        let anchor = values.iter().find(|value| !value.is_list()).cloned();
                        let anchor = anchor.expect("there is an array").into_array();
                        return Ok((failing(operation, &error, &anchor, values)?, Vec::new()));
                    }
                    traced => traced?,
                };
                end = Flat::of(&state);
                // The first state is converted outside the loop, so only its types are settled here.
                let mut types = start.types()?;
                if settle(operation, &mut types, &mut end, true)? {
                    retrace = Some(Retrace::Adapted(types, items.iter().map(Value::ty).collect()));
                }
                // A length that changes is known only at run time.
                for (ty, leaf) in
                    zip(&mut shapes, &end.leaves).filter(|(ty, leaf)| !leaf.value.fits(ty))
                {
                    if let Some(wider) = ty.joined(&leaf.value.ty()) {
                        (*ty, retrace) = (wider, Some(Retrace::Widened));
                    }
                }
                match retrace {
                    Some(_) => Err(error!(Trace, operation, "the body must be traced again")),
                    None => Ok((end.values(), items)),
                }
            },
        );
        if let Some(Retrace::Adapted(types, _)) = &retrace {
            for (leaf, settled) in zip(&mut start.leaves, &types.leaves) {
                leaf.adapt(operation, settled)?;
            }
        }
        match retrace {
            Some(Retrace::Adapted(_, items))
                if is_probing()
                    && are_final(&given, &start, &items)
                    && !shapes.iter().any(Type::is_dynamic) =>
            {
                let stacks = items.iter().map(|item| item.stacked(count.unwrap_or(0)));
                let types = Vec::from_iter(start.values().iter().map(Value::ty).chain(stacks));
                let mut state = placeholders(operation, &types)?;
                let stacks = state.split_off(start.leaves.len());
                return Ok((rebuild(initial, start.with_values(state))?, stacks));
            }
            Some(_) => continue,
            None => {}
        }
        let Looped { state, collected, .. } = looped?;
        let mut leaves = end.with_values(state);
        let outlines = [&mut start.leaves, &mut inside.leaves, &mut leaves];
        let [before, inside, after] =
            outlines.map(|leaves| leaves.iter_mut().filter_map(outline_of));
        for ((before, inside), after) in before.zip(inside).zip(after) {
            after.leave_loop(before, inside, count);
        }
        return Ok((rebuild(initial, leaves)?, collected));
    }
}

/// Whether tracing again would change no type, now that the `given` state is `adapted`. That holds
/// if the only weak values left are counters, and each item is boolean or has the dtype that the
/// others took.
fn are_final(given: &Flat, adapted: &Flat, items: &[Type]) -> bool {
    let keeps_items =
        |dtype: DType| items.iter().all(|item| [dtype, DType::Bool].contains(&item.array().dtype));
    let is_final = |(given, adapted): (&Leaf, &Leaf)| match (&given.role, &adapted.role) {
        (_, Role::List(..)) => false,
        (_, Role::Weak) => !adapted.value.array().dtype().is_inexact(),
        (Role::Weak, _) => keeps_items(adapted.value.array().dtype()),
        _ => true,
    };
    zip(&given.leaves, &adapted.leaves).all(is_final)
}
