//! Arrays made from a shape or a range.

use polyad::{Array, GridIndexing, Operand, Spec};
use polyad_array::raw;
use polyad_core::{PerAxis, bail};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arguments::{Integers, PyOrder, length, saturated, spec};
use crate::class::PyArray;
use crate::device::PyDevice;
use crate::dtype::PyDType;
use crate::error::Result;
use crate::input::{Arrays, Input, Value, create, fresh_tuple, work};

exports! {
    zeros ones empty full zeros_like ones_like empty_like full_like arange linspace meshgrid eye
    identity tri tril triu diag
}

/// The shape and options of a new array.
struct NewArray(PerAxis<usize>, Spec);

impl NewArray {
    fn new(
        operation: &'static str,
        shape: Integers,
        dtype: Option<PyDType>,
        order: Option<PyOrder>,
        device: Option<PyDevice>,
    ) -> Result<Self> {
        let order = PyOrder::fixed(order, operation)?;
        Ok(Self(shape.lengths(operation)?, spec(Spec::new(), dtype, Some(order), device)))
    }

    fn like(
        operation: &'static str,
        x: &Array,
        shape: Option<Integers>,
        (dtype, order, device): (Option<PyDType>, Option<PyOrder>, Option<PyDevice>),
    ) -> Result<Self> {
        let shape = shape.map_or(Ok(x.shape().into()), |shape| shape.lengths(operation))?;
        Ok(Self(shape, spec(Spec::like(x), dtype, PyOrder::resolve(order, x), device)))
    }

    fn build(
        self,
        py: Python,
        make: impl FnOnce(&[usize], Spec) -> polyad::Result<Array> + Send,
    ) -> Result<PyArray> {
        let Self(shape, spec) = self;
        let size = shape.iter().fold(1, |size: usize, &len| size.saturating_mul(len));
        Ok(work(py, size, || make(&shape, spec)).map(PyArray::new)?)
    }
}

macro_rules! constant_arrays {
    ($($name:ident $like:ident $contents:literal;)*) => {$(
        #[doc = concat!("A new array of ", $contents, ", `float64` by default.")]
        #[pyfunction]
        #[pyo3(signature = (shape, dtype=None, order=None, *, device=None))]
        fn $name(
            py: Python,
            shape: Integers,
            dtype: Option<PyDType>,
            order: Option<PyOrder>,
            device: Option<PyDevice>,
        ) -> Result<PyArray> {
            NewArray::new(stringify!($name), shape, dtype, order, device)?.build(py, Array::$name)
        }

        #[doc = concat!("A new array of ", $contents, ", otherwise like `x`.")]
        #[pyfunction]
        #[pyo3(signature = (x, /, dtype=None, order=None, *, shape=None, device=None))]
        fn $like(
            x: Input,
            dtype: Option<PyDType>,
            order: Option<PyOrder>,
            shape: Option<Integers>,
            device: Option<PyDevice>,
        ) -> Result<PyArray> {
            let new = NewArray::like(stringify!($like), &x, shape, (dtype, order, device))?;
            new.build(x.py(), Array::$name)
        }
    )*};
}

constant_arrays! {
    zeros zeros_like "zeros";
    ones ones_like "ones";
    empty empty_like "arbitrary values";
}

fn filled(py: Python, new: NewArray, value: Operand) -> Result<PyArray> {
    new.build(py, |shape, spec| Array::full(shape, value, spec))
}

/// A new array of `fill_value`, which gives the dtype by default.
#[pyfunction]
#[pyo3(signature = (shape, fill_value, dtype=None, order=None, *, device=None))]
fn full(
    py: Python,
    shape: Integers,
    fill_value: Value,
    dtype: Option<PyDType>,
    order: Option<PyOrder>,
    device: Option<PyDevice>,
) -> Result<PyArray> {
    filled(py, NewArray::new("full", shape, dtype, order, device)?, fill_value.operand())
}

/// A new array of `fill_value`, otherwise like `x`.
#[pyfunction]
#[pyo3(signature = (x, /, fill_value, dtype=None, order=None, *, shape=None, device=None))]
fn full_like(
    x: Input,
    fill_value: Value,
    dtype: Option<PyDType>,
    order: Option<PyOrder>,
    shape: Option<Integers>,
    device: Option<PyDevice>,
) -> Result<PyArray> {
    let new = NewArray::like("full_like", &x, shape, (dtype, order, device))?;
    filled(x.py(), new, fill_value.operand())
}

/// The values from `start` up to but not including `stop`, `step` apart; with one argument, from 0.
#[pyfunction]
#[pyo3(signature = (start, /, stop=None, step=None, dtype=None, *, device=None))]
#[pyo3(text_signature = "(start, /, stop=None, step=1, dtype=None, *, device=None)")]
fn arange(
    py: Python,
    start: Value,
    stop: Option<Value>,
    step: Option<Value>,
    dtype: Option<PyDType>,
    device: Option<PyDevice>,
) -> Result<PyArray> {
    let (start, stop) = match stop {
        Some(stop) => (start.scalar()?, stop.scalar()?),
        None => (0.into(), start.scalar()?),
    };
    let step = step.map_or(Ok(1.into()), |step| step.scalar())?;
    let spec = spec(Spec::new(), dtype, None, device);
    let count = (stop.to_f64() - start.to_f64()) / step.to_f64();
    Ok(work(py, count as usize, || Array::arange(start, stop, step, spec)).map(PyArray::new)?)
}

/// `num` evenly spaced values from `start` to `stop`, or without `endpoint` to one step short of it.
/// Arrays as ends give such values along a new first axis.
#[pyfunction]
#[pyo3(signature = (start, stop, /, num=50, endpoint=true, *, dtype=None, device=None))]
fn linspace(
    py: Python,
    start: Value,
    stop: Value,
    num: isize,
    endpoint: bool,
    dtype: Option<PyDType>,
    device: Option<PyDevice>,
) -> Result<PyArray> {
    let (count, spec) = (length("linspace", num)?, spec(Spec::new(), dtype, None, device));
    let is_plain = |end: &Value| {
        raw::operand_array(&end.operand()).is_none_or(|end| end.ndim() == 0 && !end.is_traced())
    };
    if !is_plain(&start) || !is_plain(&stop) {
        let (start, stop) = (start.operand(), stop.operand());
        return create(py, || Array::linspace_between(start, stop, count, endpoint, spec));
    }
    let (start, stop) = (start.scalar()?, stop.scalar()?);
    let space = if endpoint { Array::linspace } else { Array::linspace_open };
    create(py, || space(start, stop, count, spec))
}

/// For each vector of coordinates, its value at every point of the grid that they span.
#[pyfunction]
#[pyo3(signature = (*arrays, indexing="xy"))]
fn meshgrid<'py>(arrays: &Bound<'py, PyTuple>, indexing: &str) -> Result<Bound<'py, PyTuple>> {
    let indexing = match indexing {
        "xy" => GridIndexing::Cartesian,
        "ij" => GridIndexing::Matrix,
        _ => bail!(Value, "meshgrid", "there is no indexing {indexing:?}"; "use \"xy\" or \"ij\""),
    };
    fresh_tuple(arrays.py(), Array::meshgrid(&arrays.extract::<Arrays>()?.0, indexing)?)
}

fn sides(operation: &'static str, rows: isize, columns: Option<isize>) -> Result<[usize; 2]> {
    Ok([length(operation, rows)?, length(operation, columns.unwrap_or(rows))?])
}

/// A matrix with ones on diagonal `k`, counted upwards from the main one, and zeros elsewhere.
#[pyfunction]
#[pyo3(signature = (n_rows, n_cols=None, /, k=0, dtype=None, order=None, *, device=None))]
fn eye(
    py: Python,
    n_rows: isize,
    n_cols: Option<isize>,
    #[pyo3(from_py_with = saturated)] k: isize,
    dtype: Option<PyDType>,
    order: Option<PyOrder>,
    device: Option<PyDevice>,
) -> Result<PyArray> {
    let ([rows, columns], order) = (sides("eye", n_rows, n_cols)?, PyOrder::fixed(order, "eye")?);
    create(py, || Array::eye(rows, columns, k, spec(Spec::new(), dtype, Some(order), device)))
}

/// The `n` by `n` identity matrix.
#[pyfunction]
#[pyo3(signature = (n, dtype=None, *, device=None))]
fn identity(
    py: Python,
    n: isize,
    dtype: Option<PyDType>,
    device: Option<PyDevice>,
) -> Result<PyArray> {
    eye(py, n, None, 0, dtype, None, device)
}

/// A matrix with ones on and below diagonal `k`, and zeros above it.
#[pyfunction]
#[pyo3(signature = (n_rows, n_cols=None, /, k=0, dtype=None, *, device=None))]
fn tri(
    py: Python,
    n_rows: isize,
    n_cols: Option<isize>,
    #[pyo3(from_py_with = saturated)] k: isize,
    dtype: Option<PyDType>,
    device: Option<PyDevice>,
) -> Result<PyArray> {
    let [rows, columns] = sides("tri", n_rows, n_cols)?;
    create(py, || Array::tri(rows, columns, k, spec(Spec::new(), dtype, None, device)))
}

/// Each matrix in the last two axes, with zeros above diagonal `k`.
#[pyfunction]
#[pyo3(signature = (x, /, k=0))]
fn tril(x: Input, #[pyo3(from_py_with = saturated)] k: isize) -> Result<PyArray> {
    x.compute(|x| x.tril(k))
}

/// Each matrix in the last two axes, with zeros below diagonal `k`.
#[pyfunction]
#[pyo3(signature = (x, /, k=0))]
fn triu(x: Input, #[pyo3(from_py_with = saturated)] k: isize) -> Result<PyArray> {
    x.compute(|x| x.triu(k))
}

/// Of a vector, the square matrix that has it on diagonal `k`; of a matrix, a view of that diagonal.
#[pyfunction]
#[pyo3(signature = (x, /, k=0))]
fn diag(x: Input, #[pyo3(from_py_with = saturated)] k: isize) -> Result<PyArray> {
    if x.ndim() == 2 { Ok(x.view(x.diag(k)?)) } else { x.compute(|x| x.diag(k)) }
}
