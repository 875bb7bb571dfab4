//! Operations that hold functions. On the way forward each also gives what its functions' rules
//! will read, and on the way back it is an operation of the same kind.

use std::iter::zip;
use std::sync::Arc;

use polyad_core::{Result, bail};

use super::{Rule, Step};
use crate::control::{Looped, Rounds, Sequence, branch, repeat};
use crate::derive::custom::{Backward, Forward};
use crate::derive::linear::{Linear, Source};
use crate::ir::{Loop, Op, Trips, Type, Value};
use crate::stack::bind;
use crate::stage::stage;

/// The outputs of `op`, its rule, and the values that the rule needs.
pub(in crate::derive) fn forward(
    operation: &'static str,
    op: &Op,
    inputs: Vec<Value>,
    active: &[bool],
) -> Result<(Vec<Value>, Rule, Vec<Value>)> {
    match op {
        Op::Call(program) => {
            let linear = Linear::of(program, active)?;
            let mut outputs = bind(operation, &Op::Call(linear.forward.clone()), inputs.clone())?;
            let saved = linear.sources(&inputs, &outputs);
            outputs.truncate(program.outputs.len());
            Ok((outputs, Rule::Call(linear), saved))
        }
        Op::Cond([yes, no]) => {
            let arms = [Linear::of(yes, &active[1..])?, Linear::of(no, &active[1..])?];
            forward_cond(operation, arms, yes.outputs.len(), &inputs)
        }
        Op::Loop(node) => {
            // The state may come to depend on an active value in a later round.
            let active = [&active[..node.state_start()], &vec![true; node.state_len()]].concat();
            forward_loop(operation, node, Linear::of(&node.body, &active)?, &inputs)
        }
        Op::Custom(custom) => {
            let Forward { outputs, residuals, backward } = custom.forward(inputs)?;
            let types = outputs.iter().map(Value::ty).collect();
            Ok((outputs, Rule::Custom(backward, types), residuals))
        }
        Op::Array(_) | Op::List(_) | Op::Constant(_) => unreachable!("it holds no function"),
    }
}

fn saved(step: &Step) -> Vec<Value> {
    step.saved.iter().flatten().cloned().collect()
}

fn presence(cotangents: &[Option<Value>]) -> Vec<bool> {
    cotangents.iter().map(Option::is_some).collect()
}

/// `values` where `mask` is true, and `None` elsewhere.
fn placed(mask: &[bool], values: &mut impl Iterator<Item = Value>) -> Vec<Option<Value>> {
    mask.iter().map(|&is_here| if is_here { values.next() } else { None }).collect()
}

/// The `cotangents` where `mask` is true, with zeros for those that are absent.
fn picked(mask: &[bool], cotangents: &[Option<Value>], types: &[Type]) -> Result<Vec<Value>> {
    let or_zero = |at: usize| cotangents[at].clone().map_or_else(|| types[at].zero(), Ok);
    positions(mask).map(or_zero).collect()
}

fn positions(mask: &[bool]) -> impl Iterator<Item = usize> {
    (0..mask.len()).filter(|&at| mask[at])
}

pub(super) fn call(step: &mut Step, linear: &Linear, cotangents: Vec<Option<Value>>) -> Result<()> {
    let backward = linear.backward.get_or(presence(&cotangents), |is_seeded| {
        let mut is_reached = Vec::new();
        let staged = stage("grad", |stage| {
            let sources = stage.inputs(linear.source_types())?;
            let seeds = stage.inputs(cotangents.iter().flatten().map(Value::ty))?;
            let terms =
                linear.pull(&sources, placed(is_seeded, &mut seeds.into_iter()), Vec::new())?;
            is_reached = presence(&terms);
            Ok(terms.into_iter().flatten().collect())
        })?;
        Ok((Arc::new(staged.program), is_reached))
    })?;
    let (program, is_reached) = &*backward;
    let inputs = saved(step).into_iter().chain(cotangents.into_iter().flatten()).collect();
    let terms = bind("grad", &Op::Call(program.clone()), inputs)?;
    zip(positions(is_reached), terms).try_for_each(|(input, term)| step.give_value(input, term))
}

/// Each arm gives its own residuals, and zeros in place of the other's.
fn forward_cond(
    operation: &'static str,
    arms: [Arc<Linear>; 2],
    count: usize,
    inputs: &[Value],
) -> Result<(Vec<Value>, Rule, Vec<Value>)> {
    let (condition, operands) = (inputs[0].array(), &inputs[1..]);
    let mut outputs = branch(operation, condition, |is_first| {
        let (own, other) = if is_first { (&arms[0], &arms[1]) } else { (&arms[1], &arms[0]) };
        let mut outputs = own.forward.replay(operands.iter().cloned())?;
        let zeros: Vec<_> =
            other.forward.output_types()[count..].iter().map(Type::zero).collect::<Result<_>>()?;
        let at = if is_first { outputs.len() } else { count };
        outputs.splice(at..at, zeros);
        Ok(outputs)
    })?;
    let mut saved = vec![inputs[0].clone()];
    saved.extend(arms[0].sources(operands, &outputs));
    outputs.drain(count..arms[0].forward.outputs.len());
    saved.extend(arms[1].sources(operands, &outputs));
    outputs.truncate(count);
    Ok((outputs, Rule::Cond(arms), saved))
}

pub(super) fn cond(
    step: &mut Step,
    arms: &[Arc<Linear>; 2],
    cotangents: Vec<Option<Value>>,
) -> Result<()> {
    let (saved, is_seeded, types) =
        (saved(step), presence(&cotangents), &step.node.input_types[1..]);
    let is_reached = Vec::from_iter(
        zip(arms[0].reaches(&is_seeded), arms[1].reaches(&is_seeded)).map(|(a, b)| a || b),
    );
    // The arms add to the sums so far, so reading one element costs one element.
    let so_far: Vec<_> =
        positions(&is_reached).map(|at| step.borrow(1 + at)).collect::<Result<_>>()?;
    let (first, second) = saved[1..].split_at(arms[0].residuals.len());
    let sums = branch("grad", saved[0].array(), |is_first| {
        let (arm, sources) = if is_first { (&arms[0], first) } else { (&arms[1], second) };
        let initial = placed(&is_reached, &mut so_far.iter().cloned());
        picked(&is_reached, &arm.pull(sources, cotangents.clone(), initial)?, types)
    })?;
    zip(positions(&is_reached), sums).try_for_each(|(at, sum)| step.give_value(1 + at, sum))
}

/// Whether a residual of a loop's body is an operand that the loop itself has whole.
fn is_operand(node: &Loop, source: Source) -> bool {
    matches!(source, Source::Input(at) if at < node.state_start())
}

/// Saves the number of rounds, and then for each residual an operand or a sequence of its values.
fn forward_loop(
    operation: &'static str,
    node: &Loop,
    body: Arc<Linear>,
    inputs: &[Value],
) -> Result<(Vec<Value>, Rule, Vec<Value>)> {
    let [fixed, sliced, state] = node.split(inputs);
    let mut test;
    let rounds = match &node.trips {
        &Trips::Each { len, reverse } => Rounds::Each { len, reverse },
        Trips::While(program) => {
            test = |state| {
                Ok(program.replay(fixed.iter().cloned().chain(state))?.remove(0).into_array())
            };
            Rounds::While(&mut test)
        }
    };
    let sequences = Vec::from_iter(sliced.iter().cloned().map(Sequence::of));
    let Looped { mut state, mut collected, end } =
        repeat(operation, rounds, state.to_vec(), &sequences, |state, items| {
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
        Source::Input(at) if is_operand(node, residual.source) => Some(inputs[at].clone()),
        _ => kept.next(),
    });
    let saved = [end.into()].into_iter().chain(sources).collect();
    state.extend(collected);
    Ok((state, Rule::Loop(node.clone(), body), saved))
}

pub(super) fn repeated(
    step: &mut Step,
    node: &Loop,
    body: &Linear,
    mut cotangents: Vec<Option<Value>>,
) -> Result<()> {
    let (saved, start, state_len) = (saved(step), node.state_start(), node.state_len());
    // A part of the state has a cotangent in every round if it has one in any.
    let mut is_seeded = presence(&cotangents);
    let is_reached = loop {
        let is_reached = body.reaches(&is_seeded);
        match (0..state_len).find(|&at| is_reached[start + at] && !is_seeded[at]) {
            Some(at) => is_seeded[at] = true,
            None => break is_reached,
        }
    };
    let types = node.body.input_types();
    let ([fixed_types, item_types, state_types], [is_summed, is_stacked, _]) =
        (node.split(&types), node.split(&is_reached));
    let (is_carried, is_sequenced) = is_seeded.split_at(state_len);

    let is_fixed = Vec::from_iter(
        body.residuals.iter().map(|r| matches!(r.source, Source::Input(at) if at < node.fixed)),
    );
    let residuals =
        zip(&saved[1..], body.source_types()).zip(&is_fixed).filter(|(_, is_fixed)| !**is_fixed);
    let mut sequences =
        Vec::from_iter(residuals.map(|((items, item), _)| Sequence { items: items.clone(), item }));
    sequences.extend(cotangents.split_off(state_len).into_iter().flatten().map(Sequence::of));
    // The rounds add to the fixed operands' sums so far, so reading one element costs one element.
    let mut state = picked(is_carried, &cotangents, state_types)?;
    for input in positions(is_summed) {
        state.push(step.borrow(input)?);
    }
    let rounds = match node.trips {
        Trips::Each { len, reverse } => Rounds::Each { len, reverse: !reverse },
        Trips::While(_) => Rounds::Countdown(saved[0].array().clone()),
    };
    let Looped { state, collected, .. } =
        repeat("grad", rounds, state, &sequences, |state, items| {
            let (state, items) = (&mut state.into_iter(), &mut items.into_iter());
            let source = |(whole, &is_fixed): (&Value, &bool)| {
                if is_fixed { Some(whole.clone()) } else { items.next() }
            };
            let sources = Vec::from_iter(zip(&saved[1..], &is_fixed).filter_map(source));
            let seeds = [placed(is_carried, state), placed(is_sequenced, items)].concat();
            let terms = body.pull(&sources, seeds, placed(is_summed, state))?;
            let [of_fixed, of_items, of_state] = node.split(&terms);
            let next = [
                picked(is_carried, of_state, state_types)?,
                picked(is_summed, of_fixed, fixed_types)?,
            ];
            Ok((next.concat(), picked(is_stacked, of_items, item_types)?))
        })?;
    let inputs = (positions(is_carried).map(|at| start + at))
        .chain(positions(is_summed))
        .chain(positions(is_stacked).map(|at| node.fixed + at));
    zip(inputs, state.into_iter().chain(collected))
        .try_for_each(|(input, term)| step.give_value(input, term))
}

pub(super) fn custom(
    step: &mut Step,
    backward: &Backward,
    types: &[Type],
    cotangents: Vec<Option<Value>>,
) -> Result<()> {
    let terms = backward(saved(step), picked(&vec![true; types.len()], &cotangents, types)?)?;
    if (terms.len()..step.node.inputs.len()).any(|input| step.wants(input)) {
        bail!(Trace, "custom_vjp", "the function captures a value that is being differentiated"; "pass that as an argument");
    }
    for (input, term) in terms.into_iter().enumerate() {
        term.map_or(Ok(()), |term| step.give_value(input, term))?;
    }
    Ok(())
}
