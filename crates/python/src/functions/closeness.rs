//! Comparing whole arrays, and comparing within a tolerance.

use polyad::Array;
use polyad_array::raw;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::Object;
use crate::arguments::{is_list_or_tuple, truth};
use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Input, Value, work};
use crate::output::{Out, deliver};

exports!(isclose allclose array_equal array_equiv);

fn closeness(py: Python, [a, b, rtol, atol]: [&Value; 4], equal_nan: bool) -> Result<Array> {
    let size = a.size_with(b);
    let (a, b, rtol, atol) = (a.operand(), b.operand(), rtol.operand(), atol.operand());
    Ok(work(py, size, || raw::isclose(&a, &b, [&rtol, &atol], equal_nan))?)
}

/// Whether each `abs(a - b)` is at most `atol + rtol * abs(b)`. All four broadcast together.
#[pyfunction]
#[pyo3(signature = (a, b, rtol=Value::Number(1e-5.into()), atol=Value::Number(1e-8.into()), equal_nan=false, *, out=None))]
#[pyo3(text_signature = "(a, b, rtol=1e-05, atol=1e-08, equal_nan=False, *, out=None)")]
fn isclose<'py>(
    py: Python<'py>,
    a: Value,
    b: Value,
    rtol: Value,
    atol: Value,
    #[pyo3(from_py_with = truth)] equal_nan: bool,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    deliver(py, "isclose", PyArray::new(closeness(py, [&a, &b, &rtol, &atol], equal_nan)?), out)
}

/// Whether every element `isclose`.
#[pyfunction]
#[pyo3(signature = (a, b, rtol=Value::Number(1e-5.into()), atol=Value::Number(1e-8.into()), equal_nan=false))]
#[pyo3(text_signature = "(a, b, rtol=1e-05, atol=1e-08, equal_nan=False)")]
fn allclose(
    py: Python,
    a: Value,
    b: Value,
    rtol: Value,
    atol: Value,
    #[pyo3(from_py_with = truth)] equal_nan: bool,
) -> Result<bool> {
    let is_close = closeness(py, [&a, &b, &rtol, &atol], equal_nan)?;
    Ok(work(py, is_close.size(), || is_close.all(..)?.item())?)
}

/// `compare` of two arrays. As in NumPy, `None` equals only itself, and ragged lists equal nothing.
fn compared(
    a1: &Object,
    a2: &Object,
    compare: fn(&Array, &Array) -> polyad::Result<bool>,
) -> Result<bool> {
    if a1.is_none() || a2.is_none() {
        return Ok(a1.is(a2));
    }
    let (Some(first), Some(second)) = (unless_ragged(a1)?, unless_ragged(a2)?) else {
        return Ok(false);
    };
    let second = &*second;
    first.run(|first| compare(first, second))
}

fn unless_ragged<'a, 'py>(object: &'a Object<'py>) -> Result<Option<Input<'a, 'py>>> {
    match Input::of(object).map_err(PyErr::from) {
        Err(error)
            if is_list_or_tuple(object) && error.is_instance_of::<PyValueError>(object.py()) =>
        {
            Ok(None)
        }
        array => Ok(Some(array?)),
    }
}

/// Whether the shapes and all the values are equal.
#[pyfunction]
#[pyo3(signature = (a1, a2, equal_nan=false))]
fn array_equal(
    a1: &Object,
    a2: &Object,
    #[pyo3(from_py_with = truth)] equal_nan: bool,
) -> Result<bool> {
    compared(a1, a2, if equal_nan { Array::array_equal_nan } else { Array::array_equal })
}

/// Whether the shapes broadcast together, and all the values are then equal.
#[pyfunction]
fn array_equiv(a1: &Object, a2: &Object) -> Result<bool> {
    compared(a1, a2, Array::array_equiv)
}
