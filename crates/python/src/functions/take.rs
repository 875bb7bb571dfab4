//! Reading and writing by position.

use polyad::{Array, IndexMode};
use polyad_array::raw;
use polyad_core::{Tuple, bail};
use pyo3::Borrowed;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::options::index_mode;
use crate::arguments::truth;
use crate::arguments::{Integers, PyOrder, along};
use crate::class::{PyArray, index_array};
use crate::error::{Raised, Result};
use crate::input::{Arrays, Input, Value, create, create_up_to, fresh_tuple};
use crate::output::{Out, deliver};
use crate::scalar::Computed;
use crate::sparse::Mixed;

exports! {
    take put take_along_axis put_along_axis add_at fill_diagonal nonzero_of_any unravel_index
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
/// `mode` says what an index out of range does: "raise", "wrap" or "clip".
#[pyfunction]
#[pyo3(signature = (a, indices, axis=None, out=None, mode="raise"))]
fn take<'py>(
    a: Input<'_, 'py>,
    indices: Indices,
    axis: Option<isize>,
    out: Option<Out<'py>>,
    mode: &str,
) -> Result<Bound<'py, PyAny>> {
    let (py, a, mode) = (a.py(), &*a, index_mode("take", mode)?);
    let taken = create_up_to(py, a.size().max(1).saturating_mul(indices.0.size()), || match axis {
        Some(axis) => a.take_with(&indices.0, axis, mode),
        None => a.take_flat(&indices.0, mode),
    });
    deliver(py, "take", taken?, out)
}

/// Sets the elements at the flat positions `ind` to `v`, in place. The values repeat if there are too
/// few. `mode` is as for `take`.
#[pyfunction]
#[pyo3(signature = (a, ind, v, mode="raise"))]
fn put(a: Out, ind: Indices, v: Value, mode: &str) -> Result<()> {
    let (values, mode) = (v.operand(), index_mode("put", mode)?);
    a.write("put", |a| a.put(&ind.0, values, mode)).map(drop)
}

/// From each row along `axis`, the elements at the positions in the same row of `indices`.
#[pyfunction]
#[pyo3(signature = (arr, indices, axis=-1), text_signature = "(arr, indices, axis=-1)")]
fn take_along_axis(arr: Input, indices: Indices, axis: Option<isize>) -> Result<PyArray> {
    let (py, arr) = (arr.py(), &*arr);
    create(py, || along(arr, axis).and_then(|(arr, axis)| arr.take_along_axis(&indices.0, axis)))
}

/// Sets the elements that `take_along_axis` would pick, in place.
#[pyfunction]
fn put_along_axis(arr: Out, indices: Indices, values: Value, axis: Option<isize>) -> Result<()> {
    const NAME: &str = "put_along_axis";
    let (indices, values) = (&indices.0, values.operand());
    if let Some(axis) = axis {
        return arr.write(NAME, |arr| arr.put_along_axis(indices, values, axis)).map(drop);
    }
    if indices.ndim() != 1 {
        bail!(
            Shape, NAME, "the indices have shape {}", Tuple(indices.shape());
            "give them a single dimension, or name an axis"
        );
    }
    let values = raw::converted(NAME, &values, arr.array.dtype())?.broadcast_to(indices.shape())?;
    let positions = raw::to_indices(NAME, indices)?;
    arr.write(NAME, |arr| arr.put(&positions, values, IndexMode::Raise)).map(drop)
}

/// Adds `values` to the sub-arrays at `indices` along `axis`, in place. Where an index repeats,
/// every value counts.
#[pyfunction]
#[pyo3(signature = (x, /, indices, values, axis=0))]
fn add_at(x: Out, indices: Indices, values: Value, axis: isize) -> Result<()> {
    let values = values.operand();
    x.write("add_at", |x| x.add_at(&indices.0, values, axis)).map(drop)
}

/// Sets the elements whose indices are all equal, in place. The values repeat if there are too few.
/// With `wrap`, the diagonal of a tall matrix starts again after each time that it ends.
#[pyfunction]
#[pyo3(signature = (a, val, wrap=false))]
fn fill_diagonal(a: Out, val: Value, #[pyo3(from_py_with = truth)] wrap: bool) -> Result<()> {
    let value = val.operand();
    a.write("fill_diagonal", |a| {
        if wrap { a.fill_diagonal_wrapped(value) } else { a.fill_diagonal(value) }
    })
    .map(drop)
}

/// The indices of the elements that are not zero: a vector for each axis.
#[pyfunction(name = "nonzero")]
#[pyo3(signature = (a))]
fn nonzero_of_any<'py>(a: Mixed<'_, 'py>) -> Result<Bound<'py, PyAny>> {
    match a {
        Mixed::Sparse(a) => Ok(a.call_method0("nonzero")?),
        Mixed::Dense(a) => Ok(nonzero(a)?.into_any()),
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

/// The flat positions in an array of shape `dims`, given the index on each axis. `mode` is as for
/// `take`, and may be a tuple with one for each axis.
#[pyfunction]
#[pyo3(signature = (multi_index, dims, mode=None, order=None))]
#[pyo3(text_signature = "(multi_index, dims, mode='raise', order=None)")]
fn ravel_multi_index(
    py: Python,
    mut multi_index: Arrays,
    dims: Integers,
    mode: Option<&Bound<PyAny>>,
    order: Option<PyOrder>,
) -> Result<Computed> {
    const NAME: &str = "ravel_multi_index";
    let (shape, order) = (dims.lengths(NAME)?, PyOrder::fixed(order, NAME)?);
    if let Some(mode) = mode {
        let one_for_all = mode.extract::<String>().map(|mode| vec![mode; shape.len()]);
        let modes = one_for_all.or_else(|_| mode.extract())?;
        if modes.len() != shape.len() {
            bail!(Value, NAME, "{} modes for shape {}", modes.len(), Tuple(&shape); "give one, or one for each axis");
        }
        for ((index, mode), &len) in multi_index.0.iter_mut().zip(modes).zip(&shape) {
            *index =
                index_mode(NAME, &mode)?.apply(index, len).map_err(|error| error.during(NAME))?;
        }
    }
    multi_index
        .compute(py, |indices| Array::ravel_multi_index(indices, &shape, order))
        .map(Computed)
}
