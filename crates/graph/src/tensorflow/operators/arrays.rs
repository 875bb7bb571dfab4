//! Version 1's `TensorArray` operations.
//!
//! In TensorFlow, an array is mutable state behind a handle, and a dummy number called the flow
//! orders its uses. Here the flow is the list itself, so that loops over it can be compiled and
//! differentiated. If a graph relies on the state being shared, the lists are [`Resource`]s
//! instead, and the nodes run one by one.

use std::collections::HashSet;

use polyad_array::Array;
use polyad_array::raw::Scope;
use polyad_core::{DType, Result, bail, error};
use polyad_trace::TensorArray;

use super::lists::{concatenated, with_default_shape};
use super::{dtype, indices};
use crate::Value;
use crate::layers::indexing::split;
use crate::nodes::{Attribute, Call, ModelNode, Operator, Resource, many, one};

/// An attribute that loading adds. No attribute from a file can have this name.
const SHARED: &str = "_shared";
const OPTIONS: &str =
    "clear_after_read dtype dynamic_size element_shape identical_element_shapes tensor_array_name";

pub(super) const OPERATORS: &[Operator] = &[
    many("TensorArrayCloseV3", 1, "", |_| Ok(vec![Value::Absent])),
    many("TensorArrayConcatV3", 2, "dtype element_shape_except0", |c| concatenated(&list(c)?))
        .giving("value lengths")
        .with_state(),
    one("TensorArrayGatherV3", 3, "dtype element_shape", |c| {
        with_default_shape(list(c)?, element_shape(c)).gather(&indices(c, 1)?)
    })
    .with_state(),
    many("TensorArrayGradV3", 2, "source", gradient).giving("grad_handle flow_out").with_state(),
    one("TensorArrayReadV3", 3, "dtype", |c| list(c)?.read(indices(c, 1)?)).with_state(),
    many("TensorArrayScatterV3", 4, "", |c| {
        let (positions, x) = (indices(c, 1)?, c.array(2)?);
        if !holds_gradients(c)? {
            return stored(c, list(c)?.scatter(&positions, x)?);
        }
        accumulated(c, positions.unstack(0)?, x.unstack(0)?)
    })
    .with_state(),
    one("TensorArraySizeV3", 2, "", |c| list(c)?.size()?.astype(DType::I32)).with_state(),
    many("TensorArraySplitV3", 4, "", |c| {
        let (x, lengths) = (c.array(1)?, c.counts(2)?);
        if !holds_gradients(c)? || x.ndim() == 0 {
            return stored(c, list(c)?.split(x, &lengths)?);
        }
        accumulated(c, (0..).map(Array::scalar::<i64>), split(x, &lengths, 0)?)
    })
    .with_state(),
    many("TensorArrayV3", 1, OPTIONS, created).giving("handle flow").with_state(),
    many("TensorArrayWriteV3", 4, "", |c| {
        let (position, x) = (indices(c, 1)?, c.array(2)?);
        if !holds_gradients(c)? {
            return stored(c, list(c)?.write(position, x)?);
        }
        accumulated(c, [position], [x.clone()])
    })
    .with_state(),
];

/// Makes the arrays resources if any array has a gradient, or has a write that is awaited only
/// through a control input.
pub(in crate::tensorflow) fn share_arrays_if_needed(nodes: &mut [ModelNode]) {
    let read: HashSet<_> = nodes.iter().flat_map(|node| &node.inputs).collect();
    let awaited: HashSet<_> = nodes.iter().flat_map(|node| &node.after).collect();
    let needs_sharing = |node: &ModelNode| match node.operator.as_str() {
        "TensorArrayGradV3" => true,
        "TensorArrayScatterV3" | "TensorArraySplitV3" | "TensorArrayWriteV3" => {
            awaited.contains(&node.outputs[0]) && !read.contains(&node.outputs[0])
        }
        _ => false,
    };
    if nodes.iter().any(needs_sharing) {
        for node in nodes.iter_mut().filter(|node| node.operator == "TensorArrayV3") {
            node.attributes.push((SHARED.into(), Attribute::Int(1)));
        }
    }
}

fn element_shape(c: &Call) -> Option<Vec<usize>> {
    let Attribute::Type(port) = c.attribute("element_shape")? else { return None };
    port.shape()?.iter().copied().collect()
}

fn created(c: &Call) -> Result<Vec<Value>> {
    let list = TensorArray::with_size(dtype(c, "dtype", None)?, c.count(0)?)?;
    let list =
        with_default_shape(list.dynamic_size(c.flag("dynamic_size", false)?), element_shape(c));
    if !c.flag(SHARED, false)? {
        return Ok(vec![Value::Absent, list.into()]);
    }
    if Scope::current() == Scope::Once {
        bail!(Trace, "run", "the graph changes its TensorArrays in place"; "run it outside `jit` and `vmap`");
    }
    let mut resources = c.scope.resources.borrow_mut();
    resources.push(Resource { list, gradient_of: None });
    Ok(handle_and_flow(resources.len() - 1))
}

fn handle_and_flow(resource: usize) -> Vec<Value> {
    vec![Array::scalar(resource as i64).into(), Array::scalar(0.0_f32).into()]
}

/// The resource that the node's handle names, if the arrays are shared.
fn resource(c: &Call) -> Result<Option<usize>> {
    let known = |number: usize| {
        let is_known = number < c.scope.resources.borrow().len();
        is_known
            .then_some(number)
            .ok_or_else(|| error!(Value, "run", "input 0 is not the handle of a TensorArray"))
    };
    c.optional(0)?.map(|_| known(c.count(0)?)).transpose()
}

fn list(c: &Call) -> Result<TensorArray> {
    match resource(c)? {
        Some(number) => Ok(c.scope.resources.borrow()[number].list.clone()),
        None => c.list(c.inputs.len().saturating_sub(1)).cloned(),
    }
}

/// Stores the changed `list`, and returns the flow that follows the change.
fn stored(c: &Call, list: TensorArray) -> Result<Vec<Value>> {
    let Some(number) = resource(c)? else { return Ok(vec![list.into()]) };
    c.scope.resources.borrow_mut()[number].list = list;
    Ok(handle_and_flow(number).split_off(1))
}

fn holds_gradients(c: &Call) -> Result<bool> {
    Ok(resource(c)?.is_some_and(|number| c.scope.resources.borrow()[number].gradient_of.is_some()))
}

/// A write to an array of gradients adds to what is there.
fn accumulated(
    c: &Call,
    positions: impl IntoIterator<Item = Array>,
    terms: impl IntoIterator<Item = Array>,
) -> Result<Vec<Value>> {
    let add = |sums: TensorArray, (position, term): (Array, Array)| {
        // A read fails only for a slot that was never written, or else the write below fails too.
        let sum = sums.read(&position).map_or(Ok(term.clone()), |sum| sum.add(&term))?;
        sums.write(position, sum)
    };
    stored(c, positions.into_iter().zip(terms).try_fold(list(c)?, add)?)
}

/// The array that sums the gradients of another for one `source`.
fn gradient(c: &Call) -> Result<Vec<Value>> {
    let (forward, source) = (list(c)?, c.required("source", c.text("source")?)?);
    let key = Some((c.required("handle", resource(c)?)?, source.to_owned()));
    let mut resources = c.scope.resources.borrow_mut();
    if let Some(number) = resources.iter().position(|resource| resource.gradient_of == key) {
        return Ok(handle_and_flow(number));
    }
    let zeros = TensorArray::with_size(forward.dtype(), forward.size()?.item::<i64>()? as usize)?;
    let list = with_default_shape(zeros, forward.element_shape().map(Into::into));
    resources.push(Resource { list, gradient_of: key });
    Ok(handle_and_flow(resources.len() - 1))
}
