//! Other ways to index the same memory.

use polyad::{Array, Layout};
use polyad_core::memory::{BYTES_PER_ARRAY, check_room};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::Object;
use crate::arguments::truth;
use crate::arguments::{Integers, PyOrder, Shape, axes, saturated};
use crate::class::{PyArray, reshaped};
use crate::error::Result;
use crate::input::{Input, unshared};
use crate::sparse::Mixed;

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    export!(module => reshape ravel permute_dims transpose matrix_transpose swapaxes moveaxis);
    export!(module => squeeze expand_dims flip rot90 diagonal rollaxis fliplr flipud);
    export!(module => broadcast_to broadcast_arrays broadcast_shapes);
    Ok(())
}

/// The same elements in another shape, of which one length may be -1. It is a view whenever the
/// strides allow, unless `copy=True`; `copy=False` refuses to copy.
#[pyfunction]
#[pyo3(signature = (x, /, shape, order=None, *, copy=None))]
fn reshape<'py>(
    x: Mixed<'_, 'py>,
    shape: Shape,
    order: Option<PyOrder>,
    copy: Option<bool>,
) -> Result<Object<'py>> {
    match (x, &shape, order, copy) {
        (Mixed::Sparse(x), Shape::Known(shape), None, None) => {
            Ok(x.call_method1("reshape", (&shape.values[..],))?)
        }
        (x, ..) => {
            let py = x.py();
            reshaped(&x.into_dense()?, &shape, order, copy)?.into_object(py)
        }
    }
}

/// The elements as a contiguous vector; a view if they lie so already.
#[pyfunction]
#[pyo3(signature = (a, order=None))]
fn ravel(a: Input, order: Option<PyOrder>) -> Result<PyArray> {
    if order.is_none() && (polyad_array::raw::is_dynamic(&a) || a.is_contiguous(polyad::Order::C)) {
        return Ok(a.view(a.flatten()?));
    }
    Ok(a.view(a.run(|a| PyOrder::ravel(order, a)?.contiguous(polyad::Order::C))?))
}

/// A view whose axis `i` is axis `axes[i]` of `a`; without `axes`, they are reversed.
#[pyfunction]
#[pyo3(signature = (a, axes=None))]
fn permute_dims<'py>(a: Mixed<'_, 'py>, axes: Option<Integers>) -> Result<Object<'py>> {
    transpose(a, axes)
}

/// The same as `permute_dims`.
#[pyfunction]
#[pyo3(signature = (a, axes=None))]
fn transpose<'py>(a: Mixed<'_, 'py>, axes: Option<Integers>) -> Result<Object<'py>> {
    let axes = axes.as_ref().map(|axes| &axes.values[..]);
    match a {
        Mixed::Sparse(a) => Ok(a.call_method1("transpose", (axes,))?),
        Mixed::Dense(a) => {
            let view = axes.map_or_else(|| Ok(a.t()), |axes| a.permute_dims(axes))?;
            a.view(view).into_object(a.py())
        }
    }
}

/// A view with each matrix in the last two axes transposed.
#[pyfunction]
#[pyo3(signature = (x, /))]
pub(super) fn matrix_transpose<'py>(x: Mixed<'_, 'py>) -> Result<Object<'py>> {
    match x {
        Mixed::Sparse(x) if x.getattr("ndim")?.eq(2)? => Ok(x.call_method0("transpose")?),
        x => {
            let x = x.into_dense()?;
            x.view(x.matrix_transpose()?).into_object(x.py())
        }
    }
}

/// A view with two axes exchanged.
#[pyfunction]
#[pyo3(signature = (a, axis1, axis2))]
fn swapaxes(a: Input, axis1: isize, axis2: isize) -> Result<PyArray> {
    Ok(a.view(a.swapaxes(axis1, axis2)?))
}

/// A view with the axes `source` moved to `destination`; the others keep their order.
#[pyfunction]
#[pyo3(signature = (a, source, destination))]
fn moveaxis(a: Input, source: Integers, destination: Integers) -> Result<PyArray> {
    Ok(a.view(a.moveaxis(&source.values[..], &destination.values[..])?))
}

/// A view with `axis` moved to just before the axis `start`.
#[pyfunction]
#[pyo3(signature = (a, axis, start=0))]
fn rollaxis(a: Input, axis: isize, start: isize) -> Result<PyArray> {
    Ok(a.view(a.rollaxis(axis, start)?))
}

/// A view without the given axes, which must have length one; by default, without all such axes.
#[pyfunction]
#[pyo3(signature = (a, axis=None))]
fn squeeze(a: Input, axis: Option<Integers>) -> Result<PyArray> {
    Ok(a.view(a.squeeze(axes(axis))?))
}

/// A view with new axes of length one, at the given positions of the result.
#[pyfunction]
#[pyo3(signature = (a, axis))]
fn expand_dims(a: Input, axis: Integers) -> Result<PyArray> {
    Ok(a.view(a.expand_dims(&axis.values[..])?))
}

/// A view with the elements in reverse order along the given axes; by default, along all.
#[pyfunction]
#[pyo3(signature = (m, axis=None))]
fn flip(m: Input, axis: Option<Integers>) -> Result<PyArray> {
    Ok(m.view(m.flip(axes(axis))?))
}

/// A view with the columns in reverse order: `flip` along the second axis.
#[pyfunction]
fn fliplr(m: Input) -> Result<PyArray> {
    Ok(m.view(m.flip(1).map_err(|error| error.during("fliplr"))?))
}

/// A view with the rows in reverse order: `flip` along the first axis.
#[pyfunction]
fn flipud(m: Input) -> Result<PyArray> {
    Ok(m.view(m.flip(0).map_err(|error| error.during("flipud"))?))
}

/// A view that is turned by `k` right angles, from the first of `axes` towards the second.
#[pyfunction]
#[pyo3(signature = (m, k=1, axes=[0, 1]), text_signature = "(m, k=1, axes=(0, 1))")]
fn rot90(
    m: Input,
    #[pyo3(from_py_with = quarter_turns)] k: isize,
    axes: [isize; 2],
) -> Result<PyArray> {
    Ok(m.view(m.rot90(k, axes)?))
}

fn quarter_turns(k: &Object) -> PyResult<isize> {
    crate::arguments::modulo(k, 4)
}

pub(super) fn diagonal_of(
    operation: &'static str,
    x: Mixed,
    offset: isize,
    axes: [isize; 2],
) -> Result<PyArray> {
    let named = |error: polyad::Error| error.during(operation);
    if let Some(x) = x.sparse()?.filter(|x| x.ndim() == 2) {
        return Ok(PyArray::new(
            x.permute_dims(&axes)
                .and_then(|x| x.diagonal(offset))
                .and_then(unshared)
                .map_err(named)?,
        ));
    }
    let x = x.into_dense()?;
    let matrices = if x.ndim() < 2 { Ok(x.clone()) } else { x.moveaxis(axes, [-2, -1]) };
    Ok(x.view(matrices.and_then(|matrices| matrices.diagonal(offset)).map_err(named)?))
}

/// A writable view of a diagonal, which runs through `axis1` and `axis2` and becomes the last axis.
#[pyfunction]
#[pyo3(signature = (a, offset=0, axis1=0, axis2=1))]
fn diagonal(
    a: Mixed,
    #[pyo3(from_py_with = saturated)] offset: isize,
    axis1: isize,
    axis2: isize,
) -> Result<PyArray> {
    diagonal_of("diagonal", a, offset, [axis1, axis2])
}

/// A read-only view with the elements repeated to fill `shape`.
#[pyfunction]
#[pyo3(signature = (array, shape, subok=false))]
fn broadcast_to(
    array: Input,
    shape: Shape,
    #[pyo3(from_py_with = truth)] subok: bool,
) -> Result<PyArray> {
    let _ = subok; // There are no subclasses to keep.
    Ok(array.view(match shape {
        Shape::Known(shape) => array.broadcast_to(&shape.lengths("broadcast_to")?)?,
        Shape::Traced(sizes) => array.broadcast_to_sizes(&sizes)?,
    }))
}

/// A view of each array in their common shape.
#[pyfunction]
#[pyo3(signature = (*arrays, subok=false))]
fn broadcast_arrays<'py>(
    arrays: &Bound<'py, PyTuple>,
    #[pyo3(from_py_with = truth)] subok: bool,
) -> Result<Bound<'py, PyTuple>> {
    let _ = subok; // There are no subclasses to keep.
    check_room("broadcast_arrays", arrays.len(), BYTES_PER_ARRAY)?;
    let inputs: Vec<Input> = arrays.iter_borrowed().map(|x| x.extract()).collect::<Result<_>>()?;
    let views = Array::broadcast_arrays(&inputs.iter().map(|x| &**x).collect::<Vec<_>>())?;
    Ok(PyTuple::new(arrays.py(), inputs.iter().zip(views).map(|(x, view)| x.view(view)))?)
}

/// The shape that all of `shapes` broadcast to.
#[pyfunction]
#[pyo3(signature = (*shapes))]
fn broadcast_shapes<'py>(shapes: &Bound<'py, PyTuple>) -> Result<Bound<'py, PyTuple>> {
    let lengths = |shape: Bound<PyAny>| shape.extract::<Integers>()?.lengths("broadcast_shapes");
    let all: Vec<_> = shapes.iter().map(lengths).collect::<Result<_>>()?;
    let all: Vec<_> = all.iter().map(|shape| &shape[..]).collect();
    Ok(PyTuple::new(shapes.py(), Layout::broadcast_shapes(&all)?)?)
}
