//! Reading and writing where a mask is true, and choosing among several arrays.

use polyad::{Array, DType};
use polyad_core::bail;
use polyad_core::memory::{BYTES_PER_ARRAY, check_room};
use pyo3::prelude::*;

use super::options::index_mode;
use crate::Object;
use crate::arguments::{Casting, along};
use crate::class::{PyArray, index_array};
use crate::error::Result;
use crate::input::{Input, Value, create};
use crate::output::{Out, deliver};

exports!(compress extract argwhere flatnonzero choose place putmask copyto);

/// The sub-arrays along `axis` at which the vector `condition` is true; by default, the elements of
/// the flattened array.
#[pyfunction]
#[pyo3(signature = (condition, a, axis=None, out=None))]
fn compress<'py>(
    condition: Input,
    a: Input<'_, 'py>,
    axis: Option<isize>,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let condition = &*condition;
    let kept =
        a.compute(|a| along(a, axis).and_then(|(a, axis)| a.compress_along(condition, axis)));
    deliver(a.py(), "compress", kept?, out)
}

/// The elements at which `condition` is true, with both arrays flattened.
#[pyfunction]
fn extract(condition: Input, arr: Input) -> Result<PyArray> {
    let condition = &*condition;
    arr.compute(|arr| arr.extract(condition))
}

/// The indices of the elements that are not zero: a row for each element.
#[pyfunction]
fn argwhere(a: Input) -> Result<PyArray> {
    a.compute(Array::argwhere)
}

/// The positions of the elements that are not zero, in the flattened array.
#[pyfunction]
fn flatnonzero(a: Input) -> Result<PyArray> {
    a.compute(Array::flatnonzero)
}

/// At each index, the element of the choice whose number `a` has there. All broadcast together.
#[pyfunction]
#[pyo3(signature = (a, choices, out=None, mode="raise"))]
fn choose<'py>(
    a: &Object<'py>,
    choices: &Object<'py>,
    out: Option<Out<'py>>,
    mode: &str,
) -> Result<Object<'py>> {
    let (py, numbers, mode) = (a.py(), index_array(a)?, index_mode("choose", mode)?);
    check_room("choose", choices.len()?, BYTES_PER_ARRAY)?;
    let objects: Vec<_> = choices.try_iter()?.collect::<PyResult<_>>()?;
    let values: Vec<Value> =
        objects.iter().map(|choice| choice.extract()).collect::<Result<_>>()?;
    let choices = Vec::from_iter(values.iter().map(Value::operand));
    deliver(py, "choose", create(py, || numbers.choose(choices, mode))?, out)
}

/// Sets the elements at which `mask` is true to `vals` in turn, in place. The values repeat if there
/// are too few.
#[pyfunction]
fn place(arr: Out, mask: Input, vals: Value) -> Result<()> {
    let (mask, values) = (&*mask, vals.operand());
    arr.write("place", |arr| arr.place(mask, values)).map(drop)
}

/// Where `mask` is true, sets the element at flat position `i` to value `i`, in place. The values
/// repeat if there are too few.
#[pyfunction]
#[pyo3(signature = (a, /, mask, values))]
fn putmask(a: Out, mask: Input, values: Value) -> Result<()> {
    let (mask, values) = (&*mask, values.operand());
    a.write("putmask", |a| a.putmask(mask, values)).map(drop)
}

/// Copies `src` into `dst`, everywhere or only `where` a mask is true. Both are broadcast to `dst`.
#[pyfunction]
#[pyo3(signature = (dst, src, casting=Casting::SameKind, r#where=None))]
#[pyo3(text_signature = "(dst, src, casting='same_kind', where=True)")]
fn copyto(dst: Out, src: Value, casting: Casting, r#where: Option<Value>) -> Result<()> {
    const NAME: &str = "copyto";
    let (value, dtype) = (src.operand(), dst.array.dtype());
    let given = match &src {
        Value::Number(number) => number.promote(dtype),
        Value::Scalar(scalar) if scalar.is_weak => {
            polyad::Scalar::zero(scalar.dtype()).promote(dtype)
        }
        Value::Scalar(scalar) => scalar.dtype(),
        Value::Array(array) => array.dtype(),
    };
    casting.check(NAME, given, dtype)?;
    let mask = match r#where {
        None | Some(Value::Number(polyad::Scalar::Bool(true))) => None,
        Some(mask) => Some(polyad_array::raw::operand_as(NAME, &mask.operand(), DType::Bool)?),
    };
    if let Some(mask) = mask.as_ref().filter(|mask| mask.dtype() != DType::Bool) {
        bail!(DType, NAME, "`where` holds {}", mask.dtype(); "pass booleans");
    }
    let copy = |dst: &mut polyad::ArrayMut| match &mask {
        Some(mask) => dst.assign_where(mask, value),
        None => dst.assign(value),
    };
    dst.write(NAME, |dst| copy(dst).map_err(|error| error.during(NAME))).map(drop)
}
