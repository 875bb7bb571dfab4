//! Adding and removing elements.

use polyad::Trim;
use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::types::PySlice;

use crate::Object;
use crate::arguments::{Integers, along, axes, is_list_or_tuple};
use crate::class::{PyArray, selector};
use crate::error::Result;
use crate::input::{Input, Value, create};

exports!(delete insert resize trim_zeros);

/// A copy without the sub-arrays along `axis` that `obj` names: a position, a slice, positions or a
/// mask. By default the array is flattened first.
#[pyfunction]
#[pyo3(signature = (arr, obj, axis=None))]
fn delete(arr: Input, obj: &Object, axis: Option<isize>) -> Result<PyArray> {
    let which = selector(obj)?;
    arr.compute(|arr| along(arr, axis).and_then(|(arr, axis)| arr.delete(which, axis)))
}

/// A copy with `values` before the positions along `axis` that `obj` names: a position, a slice,
/// positions or a mask. By default the array is flattened first.
#[pyfunction]
#[pyo3(signature = (arr, obj, values, axis=None))]
fn insert(arr: Input, obj: &Object, values: Value, axis: Option<isize>) -> Result<PyArray> {
    let (at, values) = (selector(obj)?, values.operand());
    arr.compute(|arr| along(arr, axis).and_then(|(arr, axis)| arr.insert(at, values, axis)))
}

/// A new array of `new_shape`, filled with the elements of `a` as often as it takes.
#[pyfunction]
fn resize(a: Input, new_shape: Integers) -> Result<PyArray> {
    let (py, a, shape) = (a.py(), &*a, new_shape.lengths("resize")?);
    create(py, || a.resize(&shape))
}

/// A view without the zeros at the front ("f"), the back ("b") or both ends of the given axes; by
/// default, of all. A flat list or tuple stays one.
#[pyfunction]
#[pyo3(signature = (filt, trim="fb", axis=None))]
fn trim_zeros<'py>(filt: &Object<'py>, trim: &str, axis: Option<Integers>) -> Result<Object<'py>> {
    let ends = match trim.to_lowercase().as_str() {
        "fb" | "bf" => Trim::Both,
        "f" => Trim::Front,
        "b" => Trim::Back,
        _ => bail!(Value, "trim_zeros", "{trim:?} names no ends"; "use f, b or fb"),
    };
    let (py, x) = (filt.py(), Input::of(filt)?);
    let trimmed = x.run(|x| x.trim_zeros(ends, axes(axis)))?;
    if is_list_or_tuple(filt) && x.ndim() == 1 && !x.is_traced() {
        let start = trimmed.layout().offset() as isize;
        return Ok(filt.get_item(PySlice::new(py, start, start + trimmed.size() as isize, 1))?);
    }
    x.view(trimmed).into_object(py)
}
