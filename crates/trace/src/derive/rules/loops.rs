//! Loops. The forward loop also collects the residuals of its body, and the backward pass is a loop
//! in the other direction.

use std::iter::zip;
use std::sync::Arc;

use polyad_core::Result;

use super::nested::{packed, picked, placed, positions, saved, seeded, seeds, unpacked};
use super::stacks::Stacks;
use super::{Rule, Step};
use crate::control::{Iterations, Looped, Sequence, repeat_as};
use crate::derive::linear::{Linear, Source};
use crate::derive::sums::{Cotangent, summed_as};
use crate::ir::{Loop, Trips, Type, Value};
use crate::stack::is_portable;

/// Whether a source of the body is a fixed or sliced operand, and so need not be collected.
fn is_operand(node: &Loop, source: Source) -> bool {
    matches!(source, Source::Input(at) if at < node.state_start())
}

/// The types of the sources that each iteration must leave behind.
fn collected_types(node: &Loop, body: &Linear) -> Vec<Type> {
    zip(body.source_types(), &body.sources)
        .filter(|(_, source)| !is_operand(node, **source))
        .map(|(ty, _)| ty)
        .collect()
}

fn split(node: &Loop, active: &[bool], lasting: &[bool]) -> Result<Arc<Linear>> {
    let (mut active, start) = (active.to_vec(), node.state_start());
    // A part of the state that is active in any iteration must be so in all.
    loop {
        let depends = node.body.dependents(&active);
        let before = active.clone();
        zip(&mut active[start..], depends).for_each(|(is_active, depends)| *is_active |= depends);
        if active == before {
            return Linear::of(
                &node.body,
                &active,
                &[&lasting[..start], &vec![false; node.state_len()]].concat(),
            );
        }
    }
}

/// Saves the iteration count, then the operands that are sources, and then the others: a sequence for
/// each, or else their stacks.
pub(super) fn forward(
    operation: &'static str,
    node: &Loop,
    inputs: &[Value],
    active: &[bool],
    lasting: &[bool],
) -> Result<(Vec<Value>, Rule, Vec<Value>)> {
    let (body, [fixed, sliced, state]) = (split(node, active, lasting)?, node.split(inputs));
    let (mut test, state_len, types) = (None, node.state_len(), collected_types(node, &body));
    let iterations = match &node.trips {
        &Trips::Each { len, reverse } => Iterations::Each { len, reverse },
        Trips::While(program) => Iterations::While(test.insert(|state: Vec<Value>| {
            Ok(program
                .replay(fixed.iter().chain(&state[..state_len]).cloned())?
                .remove(0)
                .into_array())
        })),
    };
    let is_open_ended = matches!(node.trips, Trips::While(_)) && !is_portable();
    let has_stacks =
        !types.contains(&Type::List) && (is_open_ended || types.iter().any(Type::is_dynamic));
    let stacks = Stacks::new(if has_stacks { &types } else { &[] });
    let (types, state) =
        ([node.state_types(), stacks.types()].concat(), [state, &stacks.empty()?].concat());
    let sequences = Vec::from_iter(sliced.iter().cloned().map(Sequence::of));
    let Looped { mut state, mut collected, end } =
        repeat_as(operation, iterations, types, state, &sequences, |mut state, items| {
            let piles = state.split_off(state_len);
            let inputs = [fixed, &items, &state].concat();
            let mut outputs = body.forward.replay(inputs.iter().cloned())?;
            let sources = zip(body.pick_sources(&inputs, &outputs), &body.sources);
            let kept = Vec::from_iter(
                sources.filter(|(_, source)| !is_operand(node, **source)).map(|(value, _)| value),
            );
            outputs.truncate(node.body.outputs.len());
            let mut items = outputs.split_off(state_len);
            if has_stacks {
                outputs.extend(stacks.push(piles, &kept)?)
            } else {
                items.extend(kept)
            }
            Ok((outputs, items))
        })?;
    let operands = body.sources.iter().filter_map(|&source| match source {
        Source::Input(at) if is_operand(node, source) => Some(inputs[at].clone()),
        _ => None,
    });
    let kept =
        [state.split_off(state_len), collected.split_off(node.body.outputs.len() - state_len)]
            .concat();
    let saved = [end.into()].into_iter().chain(operands).chain(kept).collect();
    state.extend(collected);
    Ok((state, Rule::Loop(node.clone(), body, has_stacks), saved))
}

/// Which outputs of the body have a cotangent in some iteration, and which in every one, given that
/// the `seeded` ones have a cotangent in the last.
fn seeded_in_iterations(node: &Loop, body: &Linear, seeded: Vec<bool>) -> [Vec<bool>; 2] {
    let (mut in_some, mut in_every) = (seeded.clone(), seeded);
    let state = || (0..node.state_len()).map(|at| (at, node.state_start() + at));
    loop {
        let (may, must) =
            (body.recording.reaches(&in_some), body.recording.always_reaches(&in_every));
        let mut has_changed = false;
        for (output, input) in state() {
            let next = (in_some[output] || may[input], in_every[output] && must[input]);
            has_changed |= next != (in_some[output], in_every[output]);
            (in_some[output], in_every[output]) = next;
        }
        if !has_changed {
            return [in_some, in_every];
        }
    }
}

pub(super) fn backward(
    step: &mut Step,
    node: &Loop,
    body: &Linear,
    has_stacks: bool,
    cotangents: Vec<Option<Value>>,
) -> Result<()> {
    let (saved, start, state_len) = (saved(step), node.state_start(), node.state_len());
    let [is_seeded, is_always_seeded] = seeded_in_iterations(node, body, seeded(&cotangents));
    let mut cotangents = seeds(step, cotangents);
    let (types, is_reached) = (node.body.input_types(), body.recording.reaches(&is_seeded));
    let ([fixed_types, item_types, state_types], [is_summed, is_stacked, _]) =
        (node.split(&types), node.split(&is_reached));
    let sum_types = Vec::from_iter(fixed_types.iter().map(summed_as));
    let (is_carried, is_sequenced) = is_seeded.split_at(state_len);

    let (operands, kept) = saved[1..]
        .split_at(body.sources.iter().filter(|&&source| is_operand(node, source)).count());
    let kept_types = collected_types(node, body);
    let stacks = Stacks::new(if has_stacks { &kept_types } else { &[] });
    let is_fixed = |source: &Source| matches!(*source, Source::Input(at) if at < node.fixed);
    let sliced = zip(operands, body.sources.iter().filter(|&&source| is_operand(node, source)))
        .filter(|(_, source)| !is_fixed(source));
    let mut sequences = Vec::from_iter(sliced.map(|(whole, _)| Sequence::of(whole.clone())));
    let sliced_count = sequences.len();
    sequences.extend(
        zip(kept, &kept_types)
            .filter(|_| !has_stacks)
            .map(|(items, item)| Sequence { items: items.clone(), item: item.clone() }),
    );
    sequences.extend(
        cotangents
            .split_off(state_len)
            .into_iter()
            .flatten()
            .map(|stack| Sequence::of(stack.value)),
    );

    for at in positions(is_carried).filter(|&at| state_types[at].is_dynamic()) {
        if cotangents[at].is_none() {
            let sizes = step.sizes_as(state_types[at].array(), types.len() + at);
            cotangents[at] = Some(Cotangent::absent(&state_types[at], &sizes)?);
        }
    }
    // Iterations add to the fixed operands' running sums, so reading one element costs O(1).
    let mut state = picked(is_carried, &cotangents, state_types)?;
    let mut certain = Vec::from_iter(
        positions(is_carried).map(|at| is_always_seeded[at] && step.presence.is_certain()),
    );
    for input in positions(is_summed) {
        let so_far = step.borrow(input)?;
        certain.push(so_far.presence.is_certain());
        state.push(so_far);
    }
    let iterations = match node.trips {
        Trips::Each { len, reverse } => Iterations::Each { len, reverse: !reverse },
        Trips::While(_) => Iterations::Countdown(saved[0].array().clone()),
    };
    let (mut certain_at_end, piles, presence) =
        (certain.clone(), if has_stacks { kept } else { &[] }, step.presence.clone());
    let state = [packed(&state), Stacks::heights(piles)?].concat();
    let mut own_types = Vec::from_iter(state.iter().map(Value::ty));
    let summed = positions(is_summed).map(|at| &sum_types[at]);
    zip(
        own_types.iter_mut().step_by(2),
        positions(is_carried).map(|at| &state_types[at]).chain(summed),
    )
    .for_each(|(own, ty)| *own = ty.clone());
    let Looped { state, collected, .. } =
        repeat_as("grad", iterations, own_types, state, &sequences, |mut state, mut items| {
            let (popped, heights) = stacks.pop(piles, state.split_off(2 * certain.len()))?;
            let state = &mut unpacked(&state, &certain)?.into_iter();
            let items_after = &mut items.split_off(sliced_count).into_iter();
            let (mut operands, mut items, mut popped) =
                (operands.iter(), items.into_iter(), popped.into_iter());
            let source = |source: &Source| match is_operand(node, *source) {
                true if is_fixed(source) => operands.next().cloned(),
                true => operands.next().and(items.next()),
                false => popped.next().or_else(|| items_after.next()),
            };
            let sources = Vec::from_iter(body.sources.iter().filter_map(source));
            let of_stacks =
                &mut items_after.map(|value| Cotangent { value, presence: presence.clone() });
            let seeds = [placed(is_carried, state), placed(is_sequenced, of_stacks)].concat();
            let terms = body.pull(&sources, seeds, placed(is_summed, state))?;
            let [of_fixed, of_items, of_state] = node.split(&terms);
            let mut next = picked(is_carried, of_state, state_types)?;
            next.extend(picked(is_summed, of_fixed, &sum_types)?);
            if let Trips::Each { len: 1.., .. } = node.trips {
                certain_at_end = next.iter().map(|g| g.presence.is_certain()).collect();
                zip(&mut certain_at_end, &certain).for_each(|(at_end, &always)| *at_end |= always);
            }
            let items = picked(is_stacked, of_items, item_types)?;
            Ok((
                [packed(&next), heights].concat(),
                items.into_iter().map(|item| item.value).collect(),
            ))
        })?;
    let inputs = positions(is_carried).map(|at| start + at).chain(positions(is_summed));
    for (input, term) in zip(inputs, unpacked(&state, &certain_at_end)?) {
        step.give_cotangent(input, term)?;
    }
    zip(positions(is_stacked), collected)
        .try_for_each(|(at, stack)| step.give_value(node.fixed + at, stack))
}
