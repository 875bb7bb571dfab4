//! Distinct values, membership and the algebra of sets.

use polyad::{Array, Lookup, Unique, Uniqueness};
use polyad_core::bail;
use pyo3::prelude::*;

use super::{named, one_or_tuple};
use crate::Object;
use crate::arguments::truth;
use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Input, create, fresh_tuple};

exports! {
    unique unique_values unique_counts unique_inverse unique_all isin intersect1d union1d setdiff1d
    setxor1d
}

/// The distinct values, or the distinct sub-arrays along `axis`; and if asked for, the first position
/// of each, the position of each element among them, and their counts. With `equal_nan`, all NaN
/// elements are one value. `sorted=False` allows any order, but the result is always ascending.
#[pyfunction]
#[pyo3(signature = (
    ar, return_index=false, return_inverse=false, return_counts=false, axis=None, *, equal_nan=true,
    sorted=true
))]
fn unique<'py>(
    ar: Input<'_, 'py>,
    #[pyo3(from_py_with = truth)] return_index: bool,
    #[pyo3(from_py_with = truth)] return_inverse: bool,
    #[pyo3(from_py_with = truth)] return_counts: bool,
    axis: Option<isize>,
    #[pyo3(from_py_with = truth)] equal_nan: bool,
    #[pyo3(from_py_with = truth)] sorted: bool,
) -> Result<Object<'py>> {
    let (how, _) = (Uniqueness::new().equal_nan(equal_nan), sorted);
    let how = axis.into_iter().fold(how, Uniqueness::axis);
    let results = ar.run(|x| {
        if return_index || return_inverse {
            let Unique { values, indices, inverse_indices, counts, .. } =
                x.unique_with_indices(how)?;
            let parts = [
                Some(values),
                return_index.then_some(indices),
                return_inverse.then_some(inverse_indices),
                return_counts.then_some(counts),
            ];
            Ok(parts.into_iter().flatten().collect())
        } else if return_counts {
            x.unique_with_counts(how).map(|(values, counts)| vec![values, counts])
        } else {
            Ok(vec![x.unique(how)?])
        }
    })?;
    one_or_tuple(fresh_tuple(ar.py(), results)?)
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
    let Unique { values, indices, inverse_indices, counts, .. } = x.run(Array::unique_all)?;
    named(x.py(), "UniqueAll", [values, indices, inverse_indices, counts])
}

/// Whether each of `element` equals one of `test_elements`; with `invert`, whether it equals none.
/// `kind` is "sort", or "table" for integers. The result never depends on `assume_unique`.
#[pyfunction]
#[pyo3(signature = (element, test_elements, assume_unique=false, invert=false, *, kind=None))]
fn isin(
    element: Input,
    test_elements: Input,
    #[pyo3(from_py_with = truth)] assume_unique: bool,
    #[pyo3(from_py_with = truth)] invert: bool,
    kind: Option<&str>,
) -> Result<PyArray> {
    let lookup = match kind {
        None => Lookup::Auto,
        Some("sort") => Lookup::Sort,
        Some("table") => Lookup::Table,
        Some(kind) => {
            bail!(Value, "isin", "there is no kind {kind:?}"; "use \"sort\" or \"table\"")
        }
    };
    let (x, set, _) = (&*element, &*test_elements, assume_unique);
    create(element.py(), || {
        let found = x.isin_by(set, lookup)?;
        if invert { found.logical_not() } else { Ok(found) }
    })
}

fn combine(
    a: &Input,
    b: &Array,
    method: fn(&Array, &Array) -> polyad::Result<Array>,
) -> Result<PyArray> {
    let (py, a) = (a.py(), &**a);
    create(py, || method(a, b))
}

/// The distinct values that are in both arrays, ascending; with `return_indices`, also the first flat
/// position of each in either. The result never depends on `assume_unique`.
#[pyfunction]
#[pyo3(signature = (ar1, ar2, assume_unique=false, return_indices=false))]
fn intersect1d<'py>(
    ar1: Input<'_, 'py>,
    ar2: Input,
    #[pyo3(from_py_with = truth)] assume_unique: bool,
    #[pyo3(from_py_with = truth)] return_indices: bool,
) -> Result<Object<'py>> {
    let (py, other, _) = (ar1.py(), &*ar2, assume_unique);
    if !return_indices {
        return combine(&ar1, other, Array::intersect1d)?.into_object(py);
    }
    let found = ar1.run(|x| x.intersect1d_with_indices(other))?;
    Ok(fresh_tuple(py, <[_; 3]>::from(found))?.into_any())
}

/// The distinct values that are in either array, ascending.
#[pyfunction]
fn union1d(ar1: Input, ar2: Input) -> Result<PyArray> {
    combine(&ar1, &ar2, Array::union1d)
}

/// The distinct values of `ar1` that are not in `ar2`, ascending. With `assume_unique`, they keep
/// their order instead.
#[pyfunction]
#[pyo3(signature = (ar1, ar2, assume_unique=false))]
fn setdiff1d(
    ar1: Input,
    ar2: Input,
    #[pyo3(from_py_with = truth)] assume_unique: bool,
) -> Result<PyArray> {
    combine(&ar1, &ar2, if assume_unique { Array::without } else { Array::setdiff1d })
}

/// The distinct values that are in just one of the arrays, ascending. The result never depends on
/// `assume_unique`.
#[pyfunction]
#[pyo3(signature = (ar1, ar2, assume_unique=false))]
fn setxor1d(
    ar1: Input,
    ar2: Input,
    #[pyo3(from_py_with = truth)] assume_unique: bool,
) -> Result<PyArray> {
    let _ = assume_unique;
    combine(&ar1, &ar2, Array::setxor1d)
}
