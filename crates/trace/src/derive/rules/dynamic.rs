//! Operations on lengths and positions that are known only at run time.

use std::iter::zip;
use std::sync::Arc;

use polyad_array::{Array, Selector, Size, Span, keep, raw, s};
use polyad_core::primitive::{ArrayOp, CumulateOp, DynamicOp, Primitive, ReduceOp, UNKNOWN};
use polyad_core::{AxisSet, Result};

use super::{Dependence, Rule, Step, kernel, of_primitive, perform};
use crate::derive::tape::{Recording, TapeNode};
use crate::ir::{Eager, Op, Value};
use crate::stack::bind;

/// Whether the rule for known shapes does without them, or there is one here.
fn has_rule(primitive: &Primitive) -> bool {
    use Primitive::*;
    primitive.is_elementwise()
        || matches!(
            primitive,
            Reduce {
                op: ReduceOp::Sum | ReduceOp::Mean | ReduceOp::Min | ReduceOp::Max,
                skip_nan: false,
                ..
            } | Cumulate { op: CumulateOp::Sum, .. }
                | Concat { .. }
                | Matmul { .. }
                | Gather(_)
        )
}

pub(super) fn dependence(op: &DynamicOp) -> Dependence {
    use DynamicOp::*;
    match op {
        Kernel(primitive) => match of_primitive(primitive) {
            Dependence::Linear if !has_rule(primitive) => Dependence::Smooth,
            own => own,
        },
        Length(_) | Nonzero | Exact(_) | Keep => Dependence::None,
        Slice(_) | Assign { .. } | Broadcast(_) | SumTo(_) | Reshape(_) | Compress | Expand => {
            Dependence::Linear
        }
    }
}

/// Whether the rule of `op` needs the lengths of inputs that have no derivatives too.
pub(in crate::derive) fn reads_all_lengths(op: &Op) -> bool {
    matches!(op, Op::Array(ArrayOp::Dynamic(DynamicOp::Kernel(Primitive::Concat { .. }))))
}

/// Whether a backward pass may read the lengths of an operand in one run and not in another, because it
/// makes zeros for a cotangent that is missing.
pub(in crate::derive) fn may_read_lengths(node: &TapeNode, operand: usize) -> bool {
    match &node.rule {
        Rule::Plain(Op::Array(ArrayOp::Dynamic(
            DynamicOp::Slice(_) | DynamicOp::Kernel(Primitive::Gather(_)),
        ))) => operand == 0,
        rule => matches!(rule, Rule::Cond(_) | Rule::Loop(..)),
    }
}

/// Whether an unknown length of an input may turn out to be one, and be broadcast.
pub(in crate::derive) fn may_be_stretched(node: &TapeNode, input: usize) -> bool {
    let Rule::Plain(Op::Array(ArrayOp::Dynamic(op))) = &node.rule else { return false };
    let shape = |at: usize| node.input_types[at].array().shape.iter().rev();
    let others = || {
        (0..node.inputs.len()).filter(|&other| {
            other != input
                && (node.inputs[other].is_none() || node.inputs[other] != node.inputs[input])
        })
    };
    let stretches = |skipped| {
        others().any(|other| {
            zip(shape(input), shape(other))
                .skip(skipped)
                .any(|(&own, &len)| own == UNKNOWN && len != 1)
        })
    };
    match op {
        DynamicOp::Kernel(Primitive::Matmul { .. }) => stretches(2),
        DynamicOp::Kernel(primitive) => primitive.is_elementwise() && stretches(0),
        DynamicOp::Assign { .. } | DynamicOp::Expand => {
            input == 1 && node.input_types[1].is_dynamic()
        }
        DynamicOp::Broadcast(_) => node.input_types[0].is_dynamic(),
        DynamicOp::SumTo(_) => true,
        _ => false,
    }
}

pub(super) fn dynamic(step: &mut Step, op: &DynamicOp, g: Array) -> Result<()> {
    let apply = |op: DynamicOp, operands: Vec<Array>| perform(ArrayOp::Dynamic(op), operands);
    let zero = Array::zeros(&[], g.dtype())?;
    match op {
        DynamicOp::Kernel(primitive) if !has_rule(primitive) => {
            let (operation, op) = (step.node.operation, ArrayOp::Kernel(*primitive));
            at_run_time(
                step,
                Arc::new(move |inputs| raw::perform(operation, &op, inputs.to_vec())),
                vec![Some(g.into())],
            )
        }
        &DynamicOp::Kernel(Primitive::Reduce { op, axes, keep, .. }) => {
            reduce(step, op, axes, keep, g)
        }
        &DynamicOp::Kernel(Primitive::Concat { axis, .. }) => concat(step, axis, &g),
        DynamicOp::Kernel(Primitive::Matmul { .. }) => {
            let (a, b) = (step.input(0), step.input(1));
            step.give(0, || g.matmul(&b.matrix_transpose()?))?;
            step.give(1, || a.matrix_transpose()?.matmul(&g))
        }
        DynamicOp::Kernel(primitive) => kernel(step, *primitive, g),
        DynamicOp::Slice(path) => {
            let add = ArrayOp::Dynamic(DynamicOp::Assign { path: path.clone(), add: true });
            step.update(0, add, [vec![g], step.inputs_from(1)].concat())
        }
        DynamicOp::Assign { path, add } => {
            let integers = step.inputs_from(2);
            step.give(1, || {
                apply(
                    DynamicOp::Slice(path.clone()),
                    [std::slice::from_ref(&g), &integers].concat(),
                )
            })?;
            step.give(0, || {
                if *add { Ok(g) } else { apply(op.clone(), [vec![g, zero], integers].concat()) }
            })
        }
        DynamicOp::Broadcast(_) | DynamicOp::SumTo(_) => step.give(0, || Ok(g)),
        DynamicOp::Reshape(_) => {
            let sizes = step.sizes(0);
            step.give(0, || g.reshape_to_sizes(&sizes))
        }
        DynamicOp::Compress => {
            let mask = step.input(1);
            step.give(0, || {
                apply(
                    DynamicOp::Expand,
                    vec![zero.broadcast_to_sizes(&mask.sizes()?)?, g, mask.clone()],
                )
            })
        }
        DynamicOp::Expand => {
            let mask = step.input(2);
            step.give(1, || g.index(s![mask]))?;
            step.give(0, || mask.select(0, g))
        }
        DynamicOp::Length(_) | DynamicOp::Nonzero | DynamicOp::Exact(_) | DynamicOp::Keep => {
            unreachable!("it has no derivative")
        }
    }
}

fn reduce(step: &mut Step, op: ReduceOp, axes: AxisSet, is_kept: bool, g: Array) -> Result<()> {
    let listed = Vec::from_iter(axes.iter());
    let with_axes = |y: &Array| if is_kept { Ok(y.clone()) } else { y.expand_dims(&listed[..]) };
    let g = with_axes(&g)?;
    let term = match op {
        ReduceOp::Sum => g.broadcast_to_sizes(&step.sizes(0))?,
        ReduceOp::Mean => {
            let sizes = step.sizes(0);
            let count = Size::product(axes.iter().map(|axis| &sizes[axis]))?.to_array()?;
            g.divide(raw::weak(&count))?.broadcast_to_sizes(&sizes)?
        }
        // A tie is shared evenly.
        _ => {
            let is_extreme = step.input(0).equal(with_axes(step.output(0))?)?;
            let count = is_extreme.count_nonzero(keep(listed.clone()))?.maximum(1)?;
            is_extreme.select(g.divide(count.astype(g.dtype().to_real())?)?, 0)?
        }
    };
    step.give(0, || Ok(term))
}

fn concat(step: &mut Step, axis: usize, g: &Array) -> Result<()> {
    let (mut key, mut start) = (vec![Selector::from(..); axis + 1], Size::from(0).to_array()?);
    for input in 0..step.node.inputs.len() {
        let end = start.add(step.sizes(input)[axis].to_array()?)?;
        (key[axis], start) = (Span::new(start, &end).into(), end);
        step.give(input, || g.index(&key))?;
    }
    Ok(())
}

type Function = Arc<dyn Fn(&[Array]) -> Result<Vec<Array>> + Send + Sync>;

/// The rule of any `function` of the inputs, which is differentiated when the program runs.
pub(super) fn at_run_time(
    step: &mut Step,
    function: Function,
    cotangents: Vec<Option<Value>>,
) -> Result<()> {
    let active = Vec::from_iter((0..step.node.inputs.len()).map(|input| step.wants(input)));
    let is_seeded = Vec::from_iter(cotangents.iter().map(Option::is_some));
    let wanted = Vec::from_iter((0..active.len()).filter(|&input| active[input]));
    let results = wanted.iter().map(|&input| step.ty(input).clone()).collect();
    let pull = move |operands: &[Array]| {
        let (inputs, seeds) = operands.split_at(active.len());
        let call = |values: Vec<Value>| {
            let inputs = Vec::from_iter(values.into_iter().map(Value::into_array));
            Ok(function(&inputs)?.into_iter().map(Value::Array).collect())
        };
        let (recording, _) = Recording::of(
            "grad",
            inputs.iter().cloned().map(Value::Array).collect(),
            &active,
            None,
            call,
        )?;
        let mut seeds = seeds.iter().cloned().map(Value::Array);
        let terms =
            recording.pull(is_seeded.iter().map(|&own| own.then(|| seeds.next())?).collect())?;
        let wanted = zip(zip(terms, inputs), &active).filter(|(_, is_active)| **is_active);
        wanted
            .map(|((term, x), _)| term.map_or_else(|| x.zeros_like(), |term| Ok(term.into_array())))
            .collect()
    };
    let operands =
        step.inputs_from(0).into_iter().map(Value::Array).chain(cotangents.into_iter().flatten());
    let terms = bind(
        "grad",
        &Op::Eager(Eager { function: Arc::new(pull), results, draws: false }),
        operands.collect(),
    )?;
    zip(wanted, terms).try_for_each(|(input, term)| step.give_value(input, term))
}
