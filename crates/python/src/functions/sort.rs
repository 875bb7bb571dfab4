//! Sorting, searching and sets.

use polyad::{Array, Side, Sorting};
use polyad_core::bail;
use pyo3::prelude::*;

use super::named;
use crate::Object;
use crate::arguments::{along, length};
use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Input, Value, create};
use crate::scalar::Computed;

exports! {
    sort argsort sort_with_indices sort_rows sort_columns top_k searchsorted unique_values
    unique_counts unique_inverse unique_all isin
}

/// Runs a sort along `axis`, or on the flattened array.
fn sorted<T: Send>(
    x: &Input,
    method: fn(&Array, Sorting) -> polyad::Result<T>,
    (axis, descending, stable): (Option<isize>, bool, bool),
) -> Result<T> {
    x.run(|x| {
        let (x, axis) = along(x, axis)?;
        method(&x, Sorting::along(axis).descending(descending).stable(stable))
    })
}

/// A copy that is sorted along `axis`. NaN is greater than every number.
#[pyfunction]
#[pyo3(signature = (x, /, axis=-1, *, descending=false, stable=true))]
#[pyo3(text_signature = "(x, /, axis=-1, *, descending=False, stable=True)")]
fn sort(x: Input, axis: Option<isize>, descending: bool, stable: bool) -> Result<PyArray> {
    sorted(&x, Array::sort, (axis, descending, stable)).map(PyArray::new)
}

/// The positions along `axis` that would sort the array. Equal values keep their order.
#[pyfunction]
#[pyo3(signature = (x, /, axis=-1, *, descending=false, stable=true))]
#[pyo3(text_signature = "(x, /, axis=-1, *, descending=False, stable=True)")]
fn argsort(x: Input, axis: Option<isize>, descending: bool, stable: bool) -> Result<PyArray> {
    sorted(&x, Array::argsort, (axis, descending, stable)).map(PyArray::new)
}

/// What `sort` and `argsort` give, as a pair.
#[pyfunction]
#[pyo3(signature = (x, /, axis=-1, *, descending=false, stable=true))]
#[pyo3(text_signature = "(x, /, axis=-1, *, descending=False, stable=True)")]
fn sort_with_indices<'py>(
    x: Input<'_, 'py>,
    axis: Option<isize>,
    descending: bool,
    stable: bool,
) -> Result<Object<'py>> {
    let (values, indices) = sorted(&x, Array::sort_with_indices, (axis, descending, stable))?;
    named(x.py(), "ValuesAndIndices", [values, indices])
}

/// The `k` largest values along `axis`, largest first, and their positions. With `mode="smallest"`,
/// the smallest values, smallest first.
#[pyfunction]
#[pyo3(signature = (x, /, k, axis=-1, *, mode="largest"))]
#[pyo3(text_signature = "(x, /, k, axis=-1, *, mode='largest')")]
fn top_k<'py>(x: Input<'_, 'py>, k: isize, axis: isize, mode: &str) -> Result<Object<'py>> {
    let method = match mode {
        "largest" => Array::top_k,
        "smallest" => Array::bottom_k,
        _ => bail!(Value, "top_k", "there is no mode {mode:?}"; "use \"largest\" or \"smallest\""),
    };
    let k = length("top_k", k)?;
    let (values, indices) = x.run(|x| method(x, k, axis))?;
    named(x.py(), "ValuesAndIndices", [values, indices])
}

/// The rows of a matrix in the order of their values in column `by`, stably.
#[pyfunction]
#[pyo3(signature = (x, /, by, descending=false))]
fn sort_rows(x: Input, by: isize, descending: bool) -> Result<PyArray> {
    x.compute(|x| x.sort_rows(by, descending))
}

/// The columns of a matrix in the order of their values in row `by`, stably.
#[pyfunction]
#[pyo3(signature = (x, /, by, descending=false))]
fn sort_columns(x: Input, by: isize, descending: bool) -> Result<PyArray> {
    x.compute(|x| x.sort_columns(by, descending))
}

/// Where each of `x2` would go in the vector `x1`, which is ascending, or is so in the order of
/// `sorter`: before its equals, or with `side="right"` after them.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, side="left", sorter=None))]
fn searchsorted(x1: Input, x2: Value, side: &str, sorter: Option<Input>) -> Result<Computed> {
    let side = match side {
        "left" => Side::Left,
        "right" => Side::Right,
        _ => bail!(Value, "searchsorted", "there is no side {side:?}"; "use \"left\" or \"right\""),
    };
    let sorted = sorter.map_or(Ok(x1.clone()), |sorter| x1.take(&sorter, 0))?;
    let values = x2.operand();
    create(x1.py(), || sorted.searchsorted(values, side)).map(Computed)
}

/// The distinct values, ascending. Each NaN is a value of its own.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn unique_values(x: Input) -> Result<PyArray> {
    x.compute(Array::unique_values)
}

/// The distinct `values`, and the `counts` of each.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn unique_counts<'py>(x: Input<'_, 'py>) -> Result<Object<'py>> {
    named(x.py(), "UniqueCounts", <[_; 2]>::from(x.run(Array::unique_counts)?))
}

/// The distinct `values`, and as `inverse_indices` each element's position among them.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn unique_inverse<'py>(x: Input<'_, 'py>) -> Result<Object<'py>> {
    named(x.py(), "UniqueInverse", <[_; 2]>::from(x.run(Array::unique_inverse)?))
}

/// The distinct `values`, the first flat `indices` of each, `inverse_indices` and `counts`.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn unique_all<'py>(x: Input<'_, 'py>) -> Result<Object<'py>> {
    let polyad::Unique { values, indices, inverse_indices, counts, .. } =
        x.run(Array::unique_all)?;
    named(x.py(), "UniqueAll", [values, indices, inverse_indices, counts])
}

/// Whether each element of `x1` equals some element of `x2`; with `invert`, whether it equals none.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, *, invert=false))]
fn isin(x1: Input, x2: Input, invert: bool) -> Result<PyArray> {
    let (py, x, set) = (x1.py(), &*x1, &*x2);
    create(py, || {
        x.isin(set).and_then(|found| if invert { found.logical_not() } else { Ok(found) })
    })
}
