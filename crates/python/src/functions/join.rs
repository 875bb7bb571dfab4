//! Functions of several arrays at once.

use polyad::sparse::SparseArray;
use polyad::{Array, Order};
use pyo3::prelude::*;

use crate::arguments::PyOrder;
use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Arrays, Input};
use crate::output::{Out, deliver, store_all};
use crate::{Object, sparse};

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    export!(module => concat stack hstack vstack column_stack append);
    export!(module => flatten_all unflatten_into add_n average_n);
    module.add("concatenate", module.getattr("concat")?)
}

/// The arrays end to end along `axis`; with `axis=None`, flattened first.
#[pyfunction]
#[pyo3(signature = (arrays, /, axis=0, out=None))]
fn concat<'py>(
    arrays: &Object<'py>,
    axis: Option<isize>,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    if let (Some(axis), None) = (axis, &out)
        && let Some(joined) = sparse::joined(arrays, |arrays| SparseArray::concat(arrays, axis))?
    {
        return Ok(joined);
    }
    let py = arrays.py();
    let joined = arrays.extract::<Arrays>()?.compute(py, |arrays| match axis {
        Some(axis) => Array::concat(arrays, axis),
        None => Array::flatten_all(arrays, Order::C).map_err(|error| error.during("concat")),
    });
    deliver(py, "concat", joined?, out)
}

/// Arrays of one shape side by side along a new axis.
#[pyfunction]
#[pyo3(signature = (arrays, /, axis=0, out=None))]
fn stack<'py>(
    py: Python<'py>,
    arrays: Arrays,
    axis: isize,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    deliver(py, "stack", arrays.compute(py, |arrays| Array::stack(arrays, axis))?, out)
}

/// The arrays side by side: along the second axis, or end to end if they are vectors.
#[pyfunction]
#[pyo3(signature = (arrays, /))]
fn hstack<'py>(arrays: &Object<'py>) -> Result<Object<'py>> {
    join(arrays, Array::hstack, SparseArray::hstack)
}

/// The arrays one above the other, a vector being one row.
#[pyfunction]
#[pyo3(signature = (arrays, /))]
fn vstack<'py>(arrays: &Object<'py>) -> Result<Object<'py>> {
    join(arrays, Array::vstack, SparseArray::vstack)
}

fn join<'py>(
    arrays: &Object<'py>,
    dense: fn(&[Array]) -> polyad::Result<Array>,
    sparse: fn(&[SparseArray]) -> polyad::Result<SparseArray>,
) -> Result<Object<'py>> {
    let py = arrays.py();
    let as_dense = || arrays.extract::<Arrays>()?.compute(py, dense)?.into_object(py);
    sparse::joined(arrays, sparse)?.map_or_else(as_dense, Ok)
}

/// The arrays side by side, a vector being one column.
#[pyfunction]
#[pyo3(signature = (arrays, /))]
fn column_stack(py: Python, arrays: Arrays) -> Result<PyArray> {
    arrays.compute(py, Array::column_stack)
}

/// `x` with `values` after it along `axis`; by default, both flattened first.
#[pyfunction]
#[pyo3(signature = (x, /, values, axis=None))]
fn append(x: Input, values: Input, axis: Option<isize>) -> Result<PyArray> {
    let values = &*values;
    x.compute(|x| match axis {
        Some(axis) => x.append(values, axis),
        None => Array::flatten_all(&[x, values], Order::C),
    })
}

/// One vector of the elements of all the arrays, each read in `order`.
#[pyfunction]
#[pyo3(signature = (arrays, /, order=None))]
fn flatten_all(py: Python, arrays: Arrays, order: Option<PyOrder>) -> Result<PyArray> {
    let order = PyOrder::fixed(order, "flatten_all")?;
    arrays.compute(py, |arrays| Array::flatten_all(arrays, order))
}

/// Fills `arrays`, each in `order`, from consecutive pieces of `vector`: the reverse of `flatten_all`.
#[pyfunction]
#[pyo3(signature = (vector, arrays, /, order=None))]
fn unflatten_into(vector: Input, arrays: Vec<Out>, order: Option<PyOrder>) -> Result<()> {
    const NAME: &str = "unflatten_into";
    let is_in_the_way = arrays.iter().any(|out| out.array.may_share_memory(&vector));
    let vector = if is_in_the_way { vector.copy()? } else { vector.clone() };
    let shapes: Vec<_> = arrays.iter().map(|out| out.array.shape()).collect();
    let pieces = vector.unflatten(&shapes, PyOrder::fixed(order, NAME)?);
    store_all(NAME, &pieces.map_err(|error| error.during(NAME))?, arrays)
}

/// The element-wise sum of arrays of one shape.
#[pyfunction]
#[pyo3(signature = (arrays, /, out=None))]
fn add_n<'py>(py: Python<'py>, arrays: Arrays, out: Option<Out<'py>>) -> Result<Object<'py>> {
    deliver(py, "add_n", arrays.compute(py, Array::add_n)?, out)
}

/// The element-wise mean of arrays of one shape. With `propagate`, it is also written into each.
#[pyfunction]
#[pyo3(signature = (arrays, /, propagate=false, *, out=None))]
fn average_n<'py>(
    arrays: &Object<'py>,
    propagate: bool,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    deliver(arrays.py(), "average_n", mean_of(arrays, propagate)?, out)
}

fn mean_of(arrays: &Object, propagate: bool) -> Result<PyArray> {
    if !propagate {
        return arrays.extract::<Arrays>()?.compute(arrays.py(), Array::average_n);
    }
    let targets: Vec<Out> =
        arrays.try_iter()?.map(|item| item?.extract()).collect::<Result<_>>()?;
    let inputs = Arrays(targets.iter().map(|out| out.array.clone()).collect());
    let mean = inputs.compute(arrays.py(), Array::average_n)?;
    store_all("average_n", &vec![mean.array()?.clone(); targets.len()], targets)?;
    Ok(mean)
}
