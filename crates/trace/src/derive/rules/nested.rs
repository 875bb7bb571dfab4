//! Calls, branches and custom functions. The forward pass also returns the residuals of the nested
//! programs, and the backward pass is an operation of the same kind.

use std::iter::zip;
use std::sync::Arc;

use polyad_core::{Result, bail};

use super::{Rule, Step};
use crate::control::branch;
use crate::derive::linear::Linear;
use crate::derive::sums::{Cotangent, Presence, summed_as};
use crate::ir::{Backward, Op, Type, Value};
use crate::stack::bind;
use crate::stage::stage;

pub(super) fn saved(step: &Step) -> Vec<Value> {
    step.saved.iter().flatten().cloned().collect()
}

pub(super) fn seeded(cotangents: &[Option<Value>]) -> Vec<bool> {
    cotangents.iter().map(Option::is_some).collect()
}

/// The outputs' cotangents, for the rules inside a branch or a loop.
pub(super) fn seeds(step: &Step, cotangents: Vec<Option<Value>>) -> Vec<Option<Cotangent>> {
    cotangents
        .into_iter()
        .map(|g| Some(Cotangent { value: g?, presence: step.presence.clone() }))
        .collect()
}

/// `items` where `mask` is true, and `None` elsewhere.
pub(super) fn placed<T: Into<Cotangent>>(
    mask: &[bool],
    items: &mut impl Iterator<Item = T>,
) -> Vec<Option<Cotangent>> {
    mask.iter().map(|&is_here| is_here.then(|| items.next())?.map(T::into)).collect()
}

/// The `cotangents` where `mask` is true, in these `types`.
pub(super) fn picked(
    mask: &[bool],
    cotangents: &[Option<Cotangent>],
    types: &[Type],
) -> Result<Vec<Cotangent>> {
    positions(mask).map(|at| Cotangent::or_absent(cotangents[at].clone(), &types[at])).collect()
}

pub(super) fn positions(mask: &[bool]) -> impl Iterator<Item = usize> {
    (0..mask.len()).filter(|&at| mask[at])
}

/// Turns each cotangent into two values that a branch or a loop can return: itself and its flag.
pub(super) fn packed(cotangents: &[Cotangent]) -> Vec<Value> {
    cotangents.iter().flat_map(|g| [g.value.clone(), g.presence.flag()]).collect()
}

/// The reverse of [`packed`]. The flags of those that are `certain` are left unread.
pub(super) fn unpacked(values: &[Value], certain: &[bool]) -> Result<Vec<Cotangent>> {
    let unpack = |([value, flag], &is_certain): (&[Value; 2], &bool)| {
        let presence =
            if is_certain { Presence::Always } else { Presence::of(flag.array().clone())? };
        Ok(Cotangent { value: value.clone(), presence })
    };
    zip(values.as_chunks().0, certain).map(unpack).collect()
}

pub(super) fn call(step: &mut Step, linear: &Linear, cotangents: Vec<Option<Value>>) -> Result<()> {
    let backward = linear.backward.get_or(seeded(&cotangents), |is_seeded| {
        let mut is_reached = Vec::new();
        let staged = stage("grad", |stage| {
            let sources = stage.inputs(linear.source_types())?;
            let types = linear.forward.output_types();
            let seeds = stage.inputs(positions(is_seeded).map(|at| types[at].clone()))?;
            let terms =
                linear.pull(&sources, placed(is_seeded, &mut seeds.into_iter()), Vec::new())?;
            let terms = linear.recording.narrowed(terms)?;
            is_reached = seeded(&terms);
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
pub(super) fn forward_cond(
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
    saved.extend(arms[0].pick_sources(operands, &outputs));
    outputs.drain(count..arms[0].forward.outputs.len());
    saved.extend(arms[1].pick_sources(operands, &outputs));
    outputs.truncate(count);
    Ok((outputs, Rule::Cond(arms), saved))
}

pub(super) fn cond(
    step: &mut Step,
    arms: &[Arc<Linear>; 2],
    cotangents: Vec<Option<Value>>,
) -> Result<()> {
    let (saved, is_seeded) = (saved(step), seeded(&cotangents));
    let types = Vec::from_iter(step.node.input_types[1..].iter().map(summed_as));
    let [by_first, by_second] = arms.each_ref().map(|arm| arm.recording.reaches(&is_seeded));
    let is_reached = Vec::from_iter(zip(by_first, by_second).map(|(a, b)| a || b));
    let seeds = seeds(step, cotangents);
    // The arms add to the running sums, so reading one element costs O(1).
    let so_far: Vec<_> =
        positions(&is_reached).map(|at| step.borrow(1 + at)).collect::<Result<_>>()?;
    let (first, second) = saved[1..].split_at(arms[0].sources.len());
    let mut certain = vec![true; so_far.len()];
    let sums = branch("grad", saved[0].array(), |is_first| {
        let (arm, sources) = if is_first { (&arms[0], first) } else { (&arms[1], second) };
        let initial = placed(&is_reached, &mut so_far.iter().cloned());
        let sums = picked(&is_reached, &arm.pull(sources, seeds.clone(), initial)?, &types)?;
        zip(&mut certain, &sums).for_each(|(certain, sum)| *certain &= sum.presence.is_certain());
        Ok(packed(&sums))
    })?;
    zip(positions(&is_reached), unpacked(&sums, &certain)?)
        .try_for_each(|(at, sum)| step.give_cotangent(1 + at, sum))
}

pub(super) fn custom(
    step: &mut Step,
    backward: &Backward,
    types: &[Type],
    cotangents: Vec<Option<Value>>,
) -> Result<()> {
    let or_zero = |(g, ty): (Option<Value>, &Type)| g.map_or_else(|| ty.zero(), Ok);
    let terms = backward(saved(step), zip(cotangents, types).map(or_zero).collect::<Result<_>>()?)?;
    if (terms.len()..step.node.inputs.len()).any(|input| step.wants(input)) {
        bail!(Trace, "custom_vjp", "the function captures a value that is being differentiated"; "pass that as an argument");
    }
    for (input, term) in terms.into_iter().enumerate() {
        term.map_or(Ok(()), |term| step.give_value(input, term))?;
    }
    Ok(())
}
