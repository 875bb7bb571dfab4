//! Loops. The forward loop also collects the residuals of its body, and the backward pass is a loop
//! in the other direction.

use std::iter::zip;
use std::sync::Arc;

use polyad_core::Result;

use super::nested::{packed, picked, placed, positions, saved, seeded, unpacked};
use super::{Rule, Step};
use crate::control::{Iterations, Looped, Sequence, repeat};
use crate::derive::linear::{Linear, ResidualSource};
use crate::derive::sums::summed_as;
use crate::ir::{Loop, Trips, Value};

/// Whether a residual of the body is a fixed or sliced operand, and so need not be collected.
fn is_operand(node: &Loop, source: ResidualSource) -> bool {
    matches!(source, ResidualSource::Input(at) if at < node.state_start())
}

/// Saves the iteration count, and then for each residual an operand or a sequence of its values.
pub(super) fn forward(
    operation: &'static str,
    node: &Loop,
    body: Arc<Linear>,
    inputs: &[Value],
) -> Result<(Vec<Value>, Rule, Vec<Value>)> {
    let [fixed, sliced, state] = node.split(inputs);
    let mut test;
    let iterations = match &node.trips {
        &Trips::Each { len, reverse } => Iterations::Each { len, reverse },
        Trips::While(program) => {
            test = |state| {
                Ok(program.replay(fixed.iter().cloned().chain(state))?.remove(0).into_array())
            };
            Iterations::While(&mut test)
        }
    };
    let sequences = Vec::from_iter(sliced.iter().cloned().map(Sequence::of));
    let Looped { mut state, mut collected, end } =
        repeat(operation, iterations, state.to_vec(), &sequences, |state, items| {
            let inputs = [fixed, &items, &state].concat();
            let mut outputs = body.forward.replay(inputs.iter().cloned())?;
            let residuals = zip(body.sources(&inputs, &outputs), &body.residuals);
            outputs.truncate(node.body.outputs.len());
            let mut items = outputs.split_off(node.state_len());
            items.extend(
                residuals
                    .filter(|(_, residual)| !is_operand(node, residual.source))
                    .map(|(value, _)| value),
            );
            Ok((outputs, items))
        })?;
    let mut kept = collected.split_off(node.body.outputs.len() - node.state_len()).into_iter();
    let sources = body.residuals.iter().filter_map(|residual| match residual.source {
        ResidualSource::Input(at) if is_operand(node, residual.source) => Some(inputs[at].clone()),
        _ => kept.next(),
    });
    let saved = [end.into()].into_iter().chain(sources).collect();
    state.extend(collected);
    Ok((state, Rule::Loop(node.clone(), body), saved))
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
    cotangents: Vec<Option<Value>>,
) -> Result<()> {
    let (saved, start, state_len) = (saved(step), node.state_start(), node.state_len());
    let given = seeded(&cotangents);
    let mut cotangents = placed(&given, &mut cotangents.into_iter().flatten());
    let [is_seeded, is_always_seeded] = seeded_in_iterations(node, body, given);
    let (types, is_reached) = (node.body.input_types(), body.recording.reaches(&is_seeded));
    let ([fixed_types, item_types, state_types], [is_summed, is_stacked, _]) =
        (node.split(&types), node.split(&is_reached));
    let sum_types = Vec::from_iter(fixed_types.iter().map(summed_as));
    let (is_carried, is_sequenced) = is_seeded.split_at(state_len);

    let is_fixed = Vec::from_iter(
        body.residuals
            .iter()
            .map(|r| matches!(r.source, ResidualSource::Input(at) if at < node.fixed)),
    );
    let residuals =
        zip(&saved[1..], body.source_types()).zip(&is_fixed).filter(|(_, is_fixed)| !**is_fixed);
    let mut sequences =
        Vec::from_iter(residuals.map(|((items, item), _)| Sequence { items: items.clone(), item }));
    let stacks = cotangents.split_off(state_len).into_iter().flatten();
    sequences.extend(stacks.map(|stack| Sequence::of(stack.value)));
    // Iterations add to the fixed operands' running sums, so reading one element costs O(1).
    let mut state = picked(is_carried, &cotangents, state_types)?;
    let mut certain = Vec::from_iter(positions(is_carried).map(|at| is_always_seeded[at]));
    for input in positions(is_summed) {
        let so_far = step.borrow(input)?;
        certain.push(so_far.presence.is_certain());
        state.push(so_far);
    }
    let iterations = match node.trips {
        Trips::Each { len, reverse } => Iterations::Each { len, reverse: !reverse },
        Trips::While(_) => Iterations::Countdown(saved[0].array().clone()),
    };
    let mut certain_at_end = certain.clone();
    let Looped { state, collected, .. } =
        repeat("grad", iterations, packed(&state), &sequences, |state, items| {
            let state = &mut unpacked(&state, &certain)?.into_iter();
            let items = &mut items.into_iter();
            let source = |(whole, &is_fixed): (&Value, &bool)| {
                if is_fixed { Some(whole.clone()) } else { items.next() }
            };
            let sources = Vec::from_iter(zip(&saved[1..], &is_fixed).filter_map(source));
            let seeds = [placed(is_carried, state), placed(is_sequenced, items)].concat();
            let terms = body.pull(&sources, seeds, placed(is_summed, state))?;
            let [of_fixed, of_items, of_state] = node.split(&terms);
            let mut next = picked(is_carried, of_state, state_types)?;
            next.extend(picked(is_summed, of_fixed, &sum_types)?);
            if let Trips::Each { len: 1.., .. } = node.trips {
                certain_at_end = next.iter().map(|g| g.presence.is_certain()).collect();
                zip(&mut certain_at_end, &certain).for_each(|(at_end, &always)| *at_end |= always);
            }
            let items = picked(is_stacked, of_items, item_types)?;
            Ok((packed(&next), items.into_iter().map(|item| item.value).collect()))
        })?;
    let inputs = positions(is_carried).map(|at| start + at).chain(positions(is_summed));
    for (input, term) in zip(inputs, unpacked(&state, &certain_at_end)?) {
        step.give_cotangent(input, term)?;
    }
    zip(positions(is_stacked), collected)
        .try_for_each(|(at, stack)| step.give_value(node.fixed + at, stack))
}
