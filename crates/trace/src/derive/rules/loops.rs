//! Loops. The forward loop also collects the residuals of its body, and the backward pass is a loop
//! in the other direction.

use std::iter::zip;
use std::sync::Arc;

use polyad_core::Result;

use super::nested::{packed, picked, placed, positions, saved, seeded, seeds, unpacked};
use super::stacks::Stacks;
use super::undo::Undo;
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

/// How a loop is split, and how its iterations leave what the backward pass needs.
pub(in crate::derive) struct Keeping {
    body: Arc<Linear>,
    undo: Undo,
    has_stacks: bool,
}

impl Keeping {
    fn new(node: &Loop, active: &[bool], lasting: &[bool]) -> Result<Self> {
        let (active, start) = (active_in_any_iteration(node, active), node.state_start());
        let mut own = [&lasting[..start], &vec![false; node.state_len()]].concat();
        let body = Linear::of(&node.body, &active, &own)?;
        // A loop inside another would have to keep each array whole, to start undoing from.
        let is_undone =
            |&part: &usize| lasting[start + part] && Undo::saves_memory(node, &body, part);
        let parts = Vec::from_iter((0..node.state_len()).filter(is_undone));
        parts.iter().for_each(|part| own[start + part] = true);
        let body = Linear::of(&node.body, &active, &own)?;
        let mut keeping = Self { undo: Undo::new(node, &body, parts)?, body, has_stacks: false };
        let (types, is_open_ended) =
            (keeping.types(node), matches!(node.trips, Trips::While(_)) && !is_portable());
        keeping.has_stacks =
            !types.contains(&Type::List) && (is_open_ended || types.iter().any(Type::is_dynamic));
        Ok(keeping)
    }

    /// Those of the `items`, one for each source, that the iterations must leave behind.
    fn collected<T>(&self, node: &Loop, items: Vec<T>) -> impl Iterator<Item = T> {
        let is_collected = |source: Source| {
            !is_operand(node, source) && self.undo.position_of(node, source).is_none()
        };
        zip(items, &self.body.sources)
            .filter(move |(_, source)| is_collected(**source))
            .map(|(item, _)| item)
    }

    /// The types of what each iteration leaves behind: its log, and then sources.
    fn types(&self, node: &Loop) -> Vec<Type> {
        self.undo
            .log_types()
            .into_iter()
            .chain(self.collected(node, self.body.source_types()))
            .collect()
    }
}

/// A part of the state that is active in any iteration must be so in all.
fn active_in_any_iteration(node: &Loop, active: &[bool]) -> Vec<bool> {
    let mut active = active.to_vec();
    loop {
        let (depends, before) = (node.body.dependents(&active), active.clone());
        zip(&mut active[node.state_start()..], depends)
            .for_each(|(is_active, depends)| *is_active |= depends);
        if active == before {
            return active;
        }
    }
}

/// Saves the iteration count, the arrays to undo, the operands that are sources, and then what the iterations
/// left: a sequence for each item, or else their stacks.
pub(super) fn forward(
    operation: &'static str,
    node: &Loop,
    inputs: &[Value],
    active: &[bool],
    lasting: &[bool],
) -> Result<(Vec<Value>, Rule, Vec<Value>)> {
    let (keeping, [fixed, sliced, state]) =
        (Keeping::new(node, active, lasting)?, node.split(inputs));
    let Keeping { ref body, ref undo, has_stacks } = keeping;
    let (mut test, state_len, types) = (None, node.state_len(), keeping.types(node));
    let iterations = match &node.trips {
        &Trips::Each { len, reverse } => Iterations::Each { len, reverse },
        Trips::While(program) => Iterations::While(test.insert(|state: Vec<Value>| {
            Ok(program
                .replay(fixed.iter().chain(&state[..state_len]).cloned())?
                .remove(0)
                .into_array())
        })),
    };
    let stacks = Stacks::new(if has_stacks { &types } else { &[] });
    let (types, state) =
        ([node.state_types(), stacks.types()].concat(), [state, &stacks.empty()?].concat());
    let sequences = Vec::from_iter(sliced.iter().cloned().map(Sequence::of));
    let Looped { mut state, mut collected, end } =
        repeat_as(operation, iterations, types, state, &sequences, |mut state, items| {
            let piles = state.split_off(state_len);
            let inputs = [fixed, &items, &state].concat();
            let mut outputs = undo.forward.replay(inputs.iter().cloned())?;
            let mut kept = outputs.split_off(body.forward.outputs.len());
            kept.extend(keeping.collected(node, body.pick_sources(&inputs, &outputs)));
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
    let undone = undo.parts.iter().map(|&part| state[part].clone());
    let saved = [end.into()].into_iter().chain(undone).chain(operands).chain(kept).collect();
    state.extend(collected);
    Ok((state, Rule::Loop(node.clone(), Box::new(keeping)), saved))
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
    keeping: &Keeping,
    cotangents: Vec<Option<Value>>,
) -> Result<()> {
    let &Keeping { ref body, ref undo, has_stacks } = keeping;
    let (saved, start, state_len) = (saved(step), node.state_start(), node.state_len());
    let [is_seeded, is_always_seeded] = seeded_in_iterations(node, body, seeded(&cotangents));
    let mut cotangents = seeds(step, cotangents);
    let (types, is_reached) = (node.body.input_types(), body.recording.reaches(&is_seeded));
    let ([fixed_types, item_types, state_types], [is_summed, is_stacked, _]) =
        (node.split(&types), node.split(&is_reached));
    let sum_types = Vec::from_iter(fixed_types.iter().map(summed_as));
    let (is_carried, is_sequenced) = is_seeded.split_at(state_len);

    let (undone, others) = saved[1..].split_at(undo.parts.len());
    let (operands, kept) =
        others.split_at(body.sources.iter().filter(|&&source| is_operand(node, source)).count());
    let kept_types = keeping.types(node);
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
    let mut state = [packed(&state), Stacks::heights(piles)?].concat();
    let undone_types = undo.parts.iter().map(|&part| state_types[part].clone());
    let mut own_types = Vec::from_iter(state.iter().map(Value::ty).chain(undone_types));
    state.extend_from_slice(undone);
    let summed = positions(is_summed).map(|at| &sum_types[at]);
    zip(
        own_types.iter_mut().step_by(2),
        positions(is_carried).map(|at| &state_types[at]).chain(summed),
    )
    .for_each(|(own, ty)| *own = ty.clone());
    let Looped { state, collected, .. } =
        repeat_as("grad", iterations, own_types, state, &sequences, |mut state, mut items| {
            let after = state.split_off(state.len() - undone.len());
            let (popped, heights) = stacks.pop(piles, state.split_off(2 * certain.len()))?;
            let state = &mut unpacked(&state, &certain)?.into_iter();
            let items_after = &mut items.split_off(sliced_count).into_iter();
            let (mut operands, mut items) = (operands.iter(), items.into_iter());
            let mut left = popped.into_iter().chain(&mut *items_after);
            let before = undo.before(after, &mut left)?;
            let source = |source: &Source| match (
                is_operand(node, *source),
                undo.position_of(node, *source),
            ) {
                (true, _) if is_fixed(source) => operands.next().cloned(),
                (true, _) => operands.next().and(items.next()),
                (_, Some(at)) => Some(before[at].clone()),
                _ => left.next(),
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
                [packed(&next), heights, before].concat(),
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
