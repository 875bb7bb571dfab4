//! Evenly spaced values.

#![allow(clippy::too_many_arguments, reason = "they are NumPy's")]

use polyad::{Array, DType, Scalar, Spec};
use polyad_array::raw;
use polyad_core::bail;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::options::check_like;
use crate::Object;
use crate::arguments::truth;
use crate::arguments::{length, spec};
use crate::class::PyArray;
use crate::device::PyDevice;
use crate::dtype::PyDType;
use crate::error::Result;
use crate::input::{Value, create, work};
use crate::scalar::Computed;

exports!(arange linspace logspace geomspace);

/// The values from `start` up to but not including `stop`, `step` apart; with one argument, from 0.
#[pyfunction]
#[pyo3(signature = (start=None, stop=None, step=None, dtype=None, *, device=None, like=None))]
#[pyo3(text_signature = "(start=None, stop=None, step=1, dtype=None, *, device=None, like=None)")]
fn arange(
    py: Python,
    start: Option<Value>,
    stop: Option<Value>,
    step: Option<Value>,
    dtype: Option<PyDType>,
    device: Option<PyDevice>,
    like: Option<&Object>,
) -> Result<PyArray> {
    check_like("arange", like)?;
    let is_traced = |end: &Value| matches!(end, Value::Scalar(end) if end.is_traced() && end.dtype().is_integer());
    let is_whole = |end: &Value| is_traced(end) || matches!(end, Value::Number(Scalar::Int(_)));
    let ends = Vec::from_iter(start.iter().chain(&stop));
    if step.is_none()
        && ends.iter().any(|end| is_traced(end))
        && ends.iter().all(|end| is_whole(end))
    {
        let ends: Vec<_> = ends
            .iter()
            .map(|end| raw::converted("arange", &end.operand(), DType::I64))
            .collect::<polyad::Result<_>>()?;
        let start = if ends.len() == 2 { ends[0].clone() } else { Array::scalar(0_i64) };
        let range =
            Array::iota_to(ends[ends.len() - 1].subtract(&start)?.maximum(0)?)?.add(start)?;
        return Ok(PyArray::new(range.astype(dtype.map_or(DType::I64, |dtype| dtype.0))?));
    }
    let (start, stop) = match (start, stop) {
        (Some(start), Some(stop)) => (start.scalar()?, stop.scalar()?),
        (Some(stop), None) | (None, Some(stop)) => (0.into(), stop.scalar()?),
        (None, None) => bail!(DType, "arange", "the range has no end"; "pass `stop`"),
    };
    let step = step.map_or(Ok(1.into()), |step| step.scalar())?;
    let spec = spec(Spec::new(), dtype, None, device);
    let count = (stop.to_f64() - start.to_f64()) / step.to_f64();
    Ok(work(py, count as usize, || Array::arange(start, stop, step, spec)).map(PyArray::new)?)
}

/// Whether an end is one known number that is computed with in double precision.
fn is_plain(end: &Value) -> bool {
    let is_double = |dtype: DType| !dtype.is_inexact() || dtype.to_real() == DType::F64;
    match end {
        Value::Number(_) => true,
        Value::Scalar(end) => !end.is_traced() && is_double(end.dtype()),
        Value::Array(end) => end.ndim() == 0 && !end.is_traced() && is_double(end.dtype()),
    }
}

/// The values that `make` gives along its first axis, moved to `axis`.
fn along(
    py: Python,
    axis: isize,
    make: impl FnOnce() -> polyad::Result<Array> + Send,
) -> Result<PyArray> {
    create(py, || if axis == 0 { make() } else { make()?.moveaxis(0, axis) })
}

/// `num` evenly spaced values from `start` to `stop`, or without `endpoint` to one step short of it.
/// Arrays as ends give such values along a new `axis`. With `retstep`, the step is returned too.
#[pyfunction]
#[pyo3(signature = (
    start, stop, num=50, endpoint=true, retstep=false, dtype=None, axis=0, *, device=None
))]
fn linspace<'py>(
    py: Python<'py>,
    start: Value,
    stop: Value,
    num: isize,
    #[pyo3(from_py_with = truth)] endpoint: bool,
    #[pyo3(from_py_with = truth)] retstep: bool,
    dtype: Option<PyDType>,
    axis: isize,
    device: Option<PyDevice>,
) -> Result<Object<'py>> {
    let (count, spec) = (length("linspace", num)?, spec(Spec::new(), dtype, None, device));
    let (first, last) = (start.operand(), stop.operand());
    let line = if is_plain(&start) && is_plain(&stop) {
        let (start, stop) = (start.scalar()?, stop.scalar()?);
        let space = if endpoint { Array::linspace } else { Array::linspace_open };
        along(py, axis, || space(start, stop, count, spec))?
    } else {
        along(py, axis, || Array::linspace_between(&first, &last, count, endpoint, spec))?
    };
    if !retstep {
        return line.into_object(py);
    }
    let step = Array::linspace_step(first, last, count, endpoint)?;
    Ok((line, Computed::of(step)?).into_bound_py_any(py)?)
}

/// `base` to the powers that `linspace` gives.
#[pyfunction]
#[pyo3(signature = (start, stop, num=50, endpoint=true, base=Value::Number(10.0.into()), dtype=None, axis=0))]
#[pyo3(text_signature = "(start, stop, num=50, endpoint=True, base=10.0, dtype=None, axis=0)")]
fn logspace(
    py: Python,
    start: Value,
    stop: Value,
    num: isize,
    #[pyo3(from_py_with = truth)] endpoint: bool,
    base: Value,
    dtype: Option<PyDType>,
    axis: isize,
) -> Result<PyArray> {
    let (count, spec) = (length("logspace", num)?, spec(Spec::new(), dtype, None, None));
    let (start, stop, base) = (start.operand(), stop.operand(), base.operand());
    along(py, axis, || Array::logspace(start, stop, count, endpoint, base, spec))
}

/// As `linspace`, but each value is a constant multiple of the one before.
#[pyfunction]
#[pyo3(signature = (start, stop, num=50, endpoint=true, dtype=None, axis=0))]
fn geomspace(
    py: Python,
    start: Value,
    stop: Value,
    num: isize,
    #[pyo3(from_py_with = truth)] endpoint: bool,
    dtype: Option<PyDType>,
    axis: isize,
) -> Result<PyArray> {
    let (count, spec) = (length("geomspace", num)?, spec(Spec::new(), dtype, None, None));
    let (start, stop) = (start.operand(), stop.operand());
    along(py, axis, || Array::geomspace(start, stop, count, endpoint, spec))
}
