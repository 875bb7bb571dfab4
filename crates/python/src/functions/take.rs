//! Reading and writing by position.

use polyad::{Array, Order};
use polyad_core::bail;
use pyo3::Borrowed;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arguments::{Integers, PyOrder, along};
use crate::class::{PyArray, index_array};
use crate::error::{Raised, Result};
use crate::input::{Arrays, Input, Value, create, fresh_tuple};
use crate::output::{Out, deliver};
use crate::scalar::Computed;
use crate::sparse::Mixed;

exports! {
    take take_along_axis put_along_axis add_at fill_diagonal nonzero_of_any unravel_index
    ravel_multi_index
}

/// An array of positions.
struct Indices(Array);

impl FromPyObject<'_, '_> for Indices {
    type Error = Raised;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        index_array(&object).map(Self)
    }
}

/// The sub-arrays at `indices` along `axis`; by default, the elements of the flattened array.
#[pyfunction]
#[pyo3(signature = (x, /, indices, axis=None, out=None))]
fn take<'py>(
    x: Input<'_, 'py>,
    indices: Indices,
    axis: Option<isize>,
    out: Option<Out<'py>>,
) -> Result<Bound<'py, PyAny>> {
    let (py, x) = (x.py(), &*x);
    let taken = create(py, || along(x, axis).and_then(|(x, axis)| x.take(&indices.0, axis)));
    deliver(py, "take", taken?, out)
}

/// From each row along `axis`, the elements at the positions in the same row of `indices`.
#[pyfunction]
#[pyo3(signature = (x, /, indices, axis=-1), text_signature = "(x, /, indices, axis=-1)")]
fn take_along_axis(x: Input, indices: Indices, axis: Option<isize>) -> Result<PyArray> {
    let (py, x) = (x.py(), &*x);
    create(py, || along(x, axis).and_then(|(x, axis)| x.take_along_axis(&indices.0, axis)))
}

/// Sets the elements that `take_along_axis` would pick, in place.
#[pyfunction]
#[pyo3(signature = (x, /, indices, values, axis))]
fn put_along_axis(x: Out, indices: Indices, values: Value, axis: Option<isize>) -> Result<()> {
    let values = values.operand();
    let Some(axis) = axis else {
        let size = x.array.size();
        // Index by the unravelled positions, because the flattened array may not be a view.
        let flat = Array::arange(0, size, 1, polyad::DType::I64)?.take_along_axis(&indices.0, 0)?;
        let key = flat.unravel_index(x.array.shape(), Order::C)?.into_iter().map(Into::into);
        let key: Vec<_> = key.collect();
        return x.write("put_along_axis", |x| x.assign_at(&key, values)).map(drop);
    };
    x.write("put_along_axis", |x| x.put_along_axis(&indices.0, values, axis)).map(drop)
}

/// Adds `values` to the sub-arrays at `indices` along `axis`, in place. Where an index repeats,
/// every value counts.
#[pyfunction]
#[pyo3(signature = (x, /, indices, values, axis=0))]
fn add_at(x: Out, indices: Indices, values: Value, axis: isize) -> Result<()> {
    let values = values.operand();
    x.write("add_at", |x| x.add_at(&indices.0, values, axis)).map(drop)
}

/// Sets the elements whose indices are all equal, in place.
#[pyfunction]
#[pyo3(signature = (x, /, val))]
fn fill_diagonal(x: Out, val: Value) -> Result<()> {
    let value = val.operand();
    x.write("fill_diagonal", |x| x.fill_diagonal(value)).map(drop)
}

/// The indices of the elements that are not zero: a vector for each axis.
#[pyfunction(name = "nonzero")]
#[pyo3(signature = (x, /))]
fn nonzero_of_any<'py>(x: Mixed<'_, 'py>) -> Result<Bound<'py, PyAny>> {
    match x {
        Mixed::Sparse(x) => Ok(x.call_method0("nonzero")?),
        Mixed::Dense(x) => Ok(nonzero(x)?.into_any()),
    }
}

pub(super) fn nonzero<'py>(x: Input<'_, 'py>) -> Result<Bound<'py, PyTuple>> {
    Ok(PyTuple::new(x.py(), x.run(Array::nonzero)?.into_iter().map(PyArray::new))?)
}

/// For flat positions in an array of `shape`, the index on each axis.
#[pyfunction]
#[pyo3(signature = (indices, shape, order=None))]
fn unravel_index(
    py: Python<'_>,
    indices: Indices,
    shape: Integers,
    order: Option<PyOrder>,
) -> Result<Bound<'_, PyTuple>> {
    let (shape, order) = (shape.lengths("unravel_index")?, PyOrder::fixed(order, "unravel_index")?);
    fresh_tuple(py, indices.0.unravel_index(&shape, order)?)
}

/// The flat positions in an array of shape `dims`, given the index on each axis.
#[pyfunction]
#[pyo3(signature = (multi_index, dims, mode="raise", order=None))]
fn ravel_multi_index(
    py: Python,
    multi_index: Arrays,
    dims: Integers,
    mode: &str,
    order: Option<PyOrder>,
) -> Result<Computed> {
    const NAME: &str = "ravel_multi_index";
    if mode != "raise" {
        bail!(Value, NAME, "there is no mode {mode:?}"; "apply `clip` or `remainder` first");
    }
    let (shape, order) = (dims.lengths(NAME)?, PyOrder::fixed(order, NAME)?);
    multi_index
        .compute(py, |indices| Array::ravel_multi_index(indices, &shape, order))
        .map(Computed)
}
