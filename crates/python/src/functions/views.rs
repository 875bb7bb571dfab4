//! Other ways to index the same memory.

use polyad::{Array, Layout};
use polyad_core::bail;
use polyad_core::memory::{BYTES_PER_ARRAY, check_room};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arguments::{Integers, PyOrder, axes, saturated};
use crate::class::{PyArray, reshaped};
use crate::error::Result;
use crate::input::{Input, read_only, unshared};
use crate::sparse::Mixed;
use crate::{Object, submodule};

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    export!(module => reshape ravel permute_dims transpose matrix_transpose swapaxes moveaxis);
    export!(module => squeeze expand_dims flip rot90 diagonal as_strided may_share_memory);
    export!(module => broadcast_to broadcast_arrays broadcast_shapes);
    let tricks = submodule(&submodule(module, "lib")?, "lib.stride_tricks")?;
    export!(&tricks => as_strided sliding_window_view);
    Ok(())
}

/// The same elements in another shape, of which one length may be -1. It is a view whenever the
/// strides allow, unless `copy=True`; `copy=False` refuses to copy.
#[pyfunction]
#[pyo3(signature = (x, /, shape, order=None, *, copy=None))]
fn reshape<'py>(
    x: Mixed<'_, 'py>,
    shape: Integers,
    order: Option<PyOrder>,
    copy: Option<bool>,
) -> Result<Object<'py>> {
    match (x, order, copy) {
        (Mixed::Sparse(x), None, None) => Ok(x.call_method1("reshape", (&shape.values[..],))?),
        (x, ..) => {
            Ok(Bound::new(x.py(), reshaped(&x.into_dense()?, &shape, order, copy)?)?.into_any())
        }
    }
}

/// The elements as a contiguous vector; a view if they lie so already.
#[pyfunction]
#[pyo3(signature = (x, /, order=None))]
fn ravel(x: Input, order: Option<PyOrder>) -> Result<PyArray> {
    Ok(x.view(x.run(|x| PyOrder::ravel(order, x)?.contiguous(polyad::Order::C))?))
}

/// A view whose axis `i` is axis `axes[i]` of `x`.
#[pyfunction]
#[pyo3(signature = (x, /, axes))]
fn permute_dims<'py>(x: Mixed<'_, 'py>, axes: Integers) -> Result<Object<'py>> {
    transpose(x, Some(axes))
}

/// As `permute_dims`; without `axes`, they are reversed.
#[pyfunction]
#[pyo3(signature = (x, /, axes=None))]
fn transpose<'py>(x: Mixed<'_, 'py>, axes: Option<Integers>) -> Result<Object<'py>> {
    let axes = axes.as_ref().map(|axes| &axes.values[..]);
    match x {
        Mixed::Sparse(x) => Ok(x.call_method1("transpose", (axes,))?),
        Mixed::Dense(x) => {
            let view = axes.map_or_else(|| Ok(x.t()), |axes| x.permute_dims(axes))?;
            x.view(view).into_object(x.py())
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
#[pyo3(signature = (x, /, axis1, axis2))]
fn swapaxes(x: Input, axis1: isize, axis2: isize) -> Result<PyArray> {
    Ok(x.view(x.swapaxes(axis1, axis2)?))
}

/// A view with the axes `source` moved to `destination`; the others keep their order.
#[pyfunction]
#[pyo3(signature = (x, /, source, destination))]
fn moveaxis(x: Input, source: Integers, destination: Integers) -> Result<PyArray> {
    Ok(x.view(x.moveaxis(&source.values[..], &destination.values[..])?))
}

/// A view without the given axes, which must have length one; by default, without all such axes.
#[pyfunction]
#[pyo3(signature = (x, /, axis=None))]
fn squeeze(x: Input, axis: Option<Integers>) -> Result<PyArray> {
    Ok(x.view(x.squeeze(axes(axis))?))
}

/// A view with new axes of length one, at the given positions of the result.
#[pyfunction]
#[pyo3(signature = (x, /, axis))]
fn expand_dims(x: Input, axis: Integers) -> Result<PyArray> {
    Ok(x.view(x.expand_dims(&axis.values[..])?))
}

/// A view with the elements in reverse order along the given axes; by default, along all.
#[pyfunction]
#[pyo3(signature = (x, /, axis=None))]
fn flip(x: Input, axis: Option<Integers>) -> Result<PyArray> {
    Ok(x.view(x.flip(axes(axis))?))
}

/// A view that is turned by `k` right angles, from the first of `axes` towards the second.
#[pyfunction]
#[pyo3(signature = (x, /, k=1, axes=[0, 1]), text_signature = "(x, /, k=1, axes=(0, 1))")]
fn rot90(
    x: Input,
    #[pyo3(from_py_with = quarter_turns)] k: isize,
    axes: [isize; 2],
) -> Result<PyArray> {
    Ok(x.view(x.rot90(k, axes)?))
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
#[pyo3(signature = (x, /, offset=0, axis1=0, axis2=1))]
fn diagonal(
    x: Mixed,
    #[pyo3(from_py_with = saturated)] offset: isize,
    axis1: isize,
    axis2: isize,
) -> Result<PyArray> {
    diagonal_of("diagonal", x, offset, [axis1, axis2])
}

/// A view with any shape and strides, starting `offset` from the first element of `x`. Strides and
/// offset are in bytes. Every element must lie inside the memory that `x` views.
#[pyfunction]
#[pyo3(signature = (x, /, shape, strides, offset=0))]
fn as_strided(x: Input, shape: Integers, strides: Integers, offset: isize) -> Result<PyArray> {
    let itemsize = x.dtype().itemsize() as isize;
    if let Some(odd) = strides.values.iter().chain([&offset]).find(|&bytes| bytes % itemsize != 0) {
        bail!(
            Value, "as_strided", "{odd} bytes are not a whole number of {} values", x.dtype();
            "use multiples of {itemsize}"
        );
    }
    let strides: Vec<_> = strides.values.iter().map(|bytes| bytes / itemsize).collect();
    Ok(x.view(x.as_strided(&shape.lengths("as_strided")?, &strides, offset / itemsize)?))
}

/// A read-only view of every window of `window_shape` along `axis`, by default along each axis. Those
/// axes count the windows, and a new last axis for each runs within one.
#[pyfunction]
#[pyo3(signature = (x, window_shape, axis=None))]
fn sliding_window_view(
    x: Input,
    window_shape: Integers,
    axis: Option<Integers>,
) -> Result<PyArray> {
    let windows =
        x.sliding_window_view(&window_shape.lengths("sliding_window_view")?, axes(axis))?;
    Ok(x.view(read_only(&windows)))
}

/// Whether the stretches of memory that the two arrays span overlap.
#[pyfunction]
#[pyo3(signature = (a, b, /))]
fn may_share_memory(a: Input, b: Input) -> bool {
    a.may_share_memory(&b)
}

/// A read-only view with the elements repeated to fill `shape`.
#[pyfunction]
#[pyo3(signature = (x, /, shape))]
fn broadcast_to(x: Input, shape: Integers) -> Result<PyArray> {
    Ok(x.view(x.broadcast_to(&shape.lengths("broadcast_to")?)?))
}

/// A view of each array in their common shape.
#[pyfunction]
#[pyo3(signature = (*arrays))]
fn broadcast_arrays<'py>(arrays: &Bound<'py, PyTuple>) -> Result<Bound<'py, PyTuple>> {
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
