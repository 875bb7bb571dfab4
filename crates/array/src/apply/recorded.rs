//! Recording operations in a trace, and computing operations that were recorded.

use polyad_core::layout::IndexMap;
use polyad_core::primitive::{
    ArrayOp, BinaryOp, DynamicOp, Path, Primitive, Step, ViewOp, Windowed,
};
use polyad_core::{DType, Error, Layout, Order, PerAxis, Result, bail, layout};

use super::{
    Driver, Input, Placement, apply, apply_by, apply_factor, apply_into, apply_view, run_sparse,
};
use crate::array::expect_tracing;
use crate::{Array, ArrayMut, Size, dynamic};

/// Computes `op`, or records it if an input is traced. An update reuses the memory of its first
/// input if nothing shares that.
pub fn perform(operation: &'static str, op: &ArrayOp, inputs: Vec<Array>) -> Result<Vec<Array>> {
    if inputs.iter().any(Array::is_traced) {
        return record(operation, op, inputs);
    }
    let operands = || PerAxis::from_iter(inputs.iter().map(Input::Array));
    Ok(vec![match op {
        ArrayOp::Factor(factor) => {
            return Ok(apply_factor(operation, *factor, &operands())?.into_vec());
        }
        ArrayOp::Sparse(op) => return run_sparse(operation, *op, &Vec::from_iter(&inputs)),
        ArrayOp::Windowed(op, axes) => {
            apply(operation, Primitive::Windowed(Windowed { op: *op, axes }), &operands())?
        }
        ArrayOp::Kernel(Primitive::Scatter { .. }) => arrange_eagerly(operation, op, inputs)?,
        ArrayOp::Kernel(primitive) => apply(operation, *primitive, &operands())?,
        ArrayOp::Dynamic(DynamicOp::Kernel(primitive)) => {
            dynamic::perform_kernel(operation, *primitive, inputs)?
        }
        _ => arrange_eagerly(operation, op, inputs)?,
    }])
}

/// [`perform`], for an operation with one result.
pub fn perform_one(operation: &'static str, op: ArrayOp, inputs: Vec<Array>) -> Result<Array> {
    perform(operation, &op, inputs).map(only)
}

/// [`perform_one`], for an operation that picks, places or checks elements. Whoever calls this instead
/// does not have every kernel linked into the program.
pub(crate) fn arrange(operation: &'static str, op: ArrayOp, inputs: Vec<Array>) -> Result<Array> {
    match inputs.iter().any(Array::is_traced) {
        true => record(operation, &op, inputs).map(only),
        false => arrange_eagerly(operation, &op, inputs),
    }
}

fn only(mut results: Vec<Array>) -> Array {
    results.pop().expect("the operation has a result")
}

/// Records `op` of `inputs`, at least one of which is traced.
pub(super) fn record(
    operation: &'static str,
    op: &ArrayOp,
    inputs: Vec<Array>,
) -> Result<Vec<Array>> {
    let tracer = inputs.iter().find_map(Array::tracer).expect("an input is traced").clone();
    tracer.record(operation, dynamic::generalized(op, &inputs), inputs)
}

fn arrange_eagerly(operation: &'static str, op: &ArrayOp, mut inputs: Vec<Array>) -> Result<Array> {
    if let ArrayOp::Dynamic(op) = op {
        return dynamic::perform(operation, op, inputs);
    }
    if let ArrayOp::Kernel(Primitive::Scatter { .. }) | ArrayOp::Update { .. } | ArrayOp::Complex =
        op
    {
        // The result is written over a copy of the first input, so that input must be on the same
        // device as the others.
        let gpu = inputs.iter().map(Array::device).find(|device| !device.is_cpu());
        if let Some(gpu) = gpu.filter(|&gpu| inputs[0].is_number() || Placement::current() == gpu) {
            inputs[0] = inputs[0].to_device(gpu)?;
        }
    }
    let (first, others) = inputs.split_first_mut().expect("every operation has an input");
    let others = others.iter().map(Input::Array);
    let with = |first| [first].into_iter().chain(others.clone()).collect::<PerAxis<_>>();
    Ok(match op {
        ArrayOp::Kernel(scatter @ Primitive::Scatter { .. }) => {
            let others = PerAxis::from_iter(others);
            apply_into(operation, *scatter, &others, &mut first.memory_mut(operation)?)?;
            first.clone()
        }
        ArrayOp::Kernel(gather @ Primitive::Gather(_)) => {
            apply_by(Driver::INDEXING, operation, gather, &with(Input::Array(first)))?
        }
        ArrayOp::View(view) => {
            let dense = first.memory(operation)?.mapped(view)?;
            Array::over(if view.repeating_axes().is_empty() { dense } else { dense.read_only() })
        }
        ArrayOp::Reshape(shape) => apply_view(ViewOp::Reshape(shape, Order::C), first)?,
        ArrayOp::Part(part) => apply_view(ViewOp::Part(*part), first)?,
        ArrayOp::Transfer { to, .. } => first.to_device(*to)?,
        ArrayOp::Complex => {
            let mut joined = first.astype(first.dtype().promote(DType::Complex64))?;
            joined.memory_mut(operation)?.imag_mut()?.assign(&inputs[1])?;
            joined
        }
        ArrayOp::Update { view, add } => {
            let (dtype, inputs) = (first.dtype(), with(Input::Target(first.dtype())));
            let (primitive, inputs) = match add {
                true => (Primitive::Binary { op: BinaryOp::Add, dtype }, &inputs[..]),
                false => (Primitive::Copy { dtype, order: None }, &inputs[1..]),
            };
            let mut target: ArrayMut = first.memory_mut(operation)?.mapped(view);
            apply_into(operation, primitive, inputs, &mut target)?;
            first.clone()
        }
        ArrayOp::Require(kind, message) if !inputs[1].item::<bool>()? => {
            return Err(Error::new(*kind, operation, dynamic::message_with(message, &inputs[2..])));
        }
        ArrayOp::Require(..)
        | ArrayOp::AsNorm { .. }
        | ArrayOp::StopGradient
        | ArrayOp::Barrier => inputs.swap_remove(0),
        _ => unreachable!("only `perform` computes it"),
    })
}

/// Records `primitive` of `inputs`, at least one of which is traced.
#[cold]
pub(super) fn record_kernel(
    operation: &'static str,
    primitive: Primitive,
    inputs: &[Input],
) -> Result<Array> {
    expect_tracing();
    let mut inputs: Vec<_> = inputs.iter().copied().map(Input::to_array).collect::<Result<_>>()?;
    let op = match primitive {
        // A traced array has no memory order to choose.
        Primitive::Copy { dtype, .. } => ArrayOp::Kernel(Primitive::Copy { dtype, order: None }),
        Primitive::Fill { dtype, like } => {
            inputs[0] = inputs[0].broadcast_to(like.shape()).map_err(|e| e.during(operation))?;
            ArrayOp::Kernel(Primitive::Copy { dtype, order: None })
        }
        Primitive::Partition { .. } => {
            ArrayOp::Kernel(Primitive::Sort { descending: false, stable: false })
        }
        Primitive::Windowed(Windowed { op, axes }) => ArrayOp::Windowed(op, axes.to_vec()),
        other => ArrayOp::Kernel(other.detached().expect("those that borrow are above")),
    };
    arrange(operation, op, inputs)
}

/// Records `view` of a traced array.
#[cold]
pub(super) fn record_view(view: ViewOp, x: &Array) -> Result<Array> {
    expect_tracing();
    let mapping = |view: &dyn Fn(&Layout) -> Result<Layout>| IndexMap::of(x.shape(), view);
    let (operation, map) = match view {
        ViewOp::Slice(key) if x.is_dynamic() => return dynamic::slice(x, key),
        ViewOp::Permute(axes) if x.is_dynamic() => {
            // A layout whose strides number its axes checks the order, and resolves it.
            let numbered =
                Layout::new(&vec![1; x.ndim()], &Vec::from_iter(0..x.ndim() as isize), 0)?;
            let axes =
                numbered.permute_dims(axes)?.strides().iter().map(|&axis| axis as usize).collect();
            let slice = DynamicOp::Slice(Path(vec![Step::Permute(axes)]));
            return dynamic::apply("permute_dims", slice, vec![x.clone()]);
        }
        ViewOp::Broadcast(shape) if x.is_dynamic() => {
            return x.broadcast_to_sizes(&Vec::from_iter(shape.iter().map(|&len| Size::from(len))));
        }
        ViewOp::Slice(key) => ("index", mapping(&|x| x.slice(key))?),
        ViewOp::Permute(axes) => ("permute_dims", mapping(&|x| x.permute_dims(axes))?),
        ViewOp::Broadcast(shape) => ("broadcast_to", mapping(&|x| x.broadcast_to(shape))?),
        ViewOp::Diagonal(offset, axes) => ("diagonal", mapping(&|x| x.diagonal(offset, axes))?),
        ViewOp::Reshape(shape, Order::F) => {
            let reversed = PerAxis::from_iter(shape.iter().rev().copied());
            return transposed(&record_view(
                ViewOp::Reshape(&reversed, Order::C),
                &transposed(x)?,
            )?);
        }
        ViewOp::Reshape(shape, Order::C) => match IndexMap::regrouping(x.shape(), shape) {
            Some(map) => ("reshape", map),
            None => return arrange("reshape", ArrayOp::Reshape(shape.into()), vec![x.clone()]),
        },
        ViewOp::Part(part) => {
            return arrange(["real", "imag"][part], ArrayOp::Part(part), vec![x.clone()]);
        }
        ViewOp::Strided(_) => bail!(
            Trace, "as_strided", "a traced array has no memory to stride through";
            "pick the elements with slices or index arrays"
        ),
    };
    layout::checked_size(operation, map.shape())?;
    if map == IndexMap::identity(x.shape()) {
        return Ok(x.clone());
    }
    arrange(operation, ArrayOp::View(map), vec![x.clone()])
}

fn transposed(x: &Array) -> Result<Array> {
    x.permute_dims(&PerAxis::from_iter((0..x.ndim()).rev()))
}
