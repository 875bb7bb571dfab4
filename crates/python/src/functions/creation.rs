//! Arrays made from a shape, and the diagonals and triangles of matrices.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "the parameters are NumPy's")]

use polyad::{Array, Operand, Size, Spec};
use polyad_array::raw;
use polyad_core::PerAxis;
use pyo3::prelude::*;

use super::options::check_like;
use crate::Object;
use crate::arguments::truth;
use crate::arguments::{PyOrder, Shape, length, saturated, spec};
use crate::class::PyArray;
use crate::device::PyDevice;
use crate::dtype::PyDType;
use crate::error::Result;
use crate::input::{Input, Value, create, work};

exports! {
    zeros ones empty full zeros_like ones_like empty_like full_like eye identity tri tril triu diag
    diagflat
}

/// The shape and options of a new array.
struct NewArray {
    /// It is empty if there are `sizes`.
    shape: PerAxis<usize>,
    /// The shape, if that is known only at run time.
    sizes: Option<Vec<Size>>,
    spec: Spec,
}

impl NewArray {
    #[inline(always)]
    fn new(
        operation: &'static str,
        shape: Shape,
        dtype: Option<PyDType>,
        order: Option<PyOrder>,
        device: Option<PyDevice>,
    ) -> Result<Self> {
        let order = PyOrder::fixed(order, operation)?;
        Self::with(operation, shape, spec(Spec::new(), dtype, Some(order), device))
    }

    #[inline(always)]
    fn with(operation: &'static str, shape: Shape, spec: Spec) -> Result<Self> {
        Ok(match shape {
            Shape::Known(shape) => Self { shape: shape.lengths(operation)?, sizes: None, spec },
            Shape::Traced(sizes) => Self { shape: PerAxis::new(), sizes: Some(sizes), spec },
        })
    }

    fn like(
        operation: &'static str,
        x: &Array,
        shape: Option<Shape>,
        (dtype, order, device): (Option<PyDType>, Option<PyOrder>, Option<PyDevice>),
    ) -> Result<Self> {
        if raw::is_dynamic(x) {
            let shape = shape.map_or_else(|| x.sizes().map(Shape::Traced), Ok)?;
            return Self::with(operation, shape, spec(x.dtype().into(), dtype, None, device));
        }
        let spec = spec(Spec::like(x), dtype, PyOrder::resolve(order, x), device);
        match shape {
            Some(shape) => Self::with(operation, shape, spec),
            None => Ok(Self { shape: x.shape().into(), sizes: None, spec }),
        }
    }

    #[inline(always)]
    fn build(
        self,
        py: Python,
        make: impl FnOnce(&[usize], Spec) -> polyad::Result<Array> + Send,
    ) -> Result<PyArray> {
        let Self { shape, sizes, spec } = self;
        if let Some(sizes) = sizes {
            return Ok(PyArray::new(make(&[], spec)?.broadcast_to_sizes(&sizes)?.copy()?));
        }
        let size = shape.iter().fold(1, |size: usize, &len| size.saturating_mul(len));
        Ok(work(py, size, || make(&shape, spec)).map(PyArray::new)?)
    }
}

macro_rules! constant_arrays {
    ($($name:ident $like:ident $contents:literal;)*) => {$(
        #[doc = concat!("A new array of ", $contents, ", `float64` by default.")]
        #[pyfunction]
        #[pyo3(signature = (shape, dtype=None, order=None, *, device=None, like=None))]
        fn $name(
            py: Python,
            shape: Shape,
            dtype: Option<PyDType>,
            order: Option<PyOrder>,
            device: Option<PyDevice>,
            like: Option<&Object>,
        ) -> Result<PyArray> {
            check_like(stringify!($name), like)?;
            NewArray::new(stringify!($name), shape, dtype, order, device)?.build(py, Array::$name)
        }

        #[doc = concat!("A new array of ", $contents, ", otherwise like `a`.")]
        #[pyfunction]
        #[pyo3(signature = (a, dtype=None, order=None, subok=true, shape=None, *, device=None))]
        fn $like(
            a: Input,
            dtype: Option<PyDType>,
            order: Option<PyOrder>,
            #[pyo3(from_py_with = truth)] subok: bool,
            shape: Option<Shape>,
            device: Option<PyDevice>,
        ) -> Result<PyArray> {
            let _ = subok; // There are no subclasses to keep.
            let new = NewArray::like(stringify!($like), &a, shape, (dtype, order, device))?;
            new.build(a.py(), Array::$name)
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
#[pyo3(signature = (shape, fill_value, dtype=None, order=None, *, device=None, like=None))]
fn full(
    py: Python,
    shape: Shape,
    fill_value: Value,
    dtype: Option<PyDType>,
    order: Option<PyOrder>,
    device: Option<PyDevice>,
    like: Option<&Object>,
) -> Result<PyArray> {
    check_like("full", like)?;
    filled(py, NewArray::new("full", shape, dtype, order, device)?, fill_value.operand())
}

/// A new array of `fill_value`, otherwise like `a`.
#[pyfunction]
#[pyo3(signature = (a, fill_value, dtype=None, order=None, subok=true, shape=None, *, device=None))]
fn full_like(
    a: Input,
    fill_value: Value,
    dtype: Option<PyDType>,
    order: Option<PyOrder>,
    #[pyo3(from_py_with = truth)] subok: bool,
    shape: Option<Shape>,
    device: Option<PyDevice>,
) -> Result<PyArray> {
    let _ = subok; // There are no subclasses to keep.
    let new = NewArray::like("full_like", &a, shape, (dtype, order, device))?;
    filled(a.py(), new, fill_value.operand())
}

pub(super) fn sides(
    operation: &'static str,
    rows: isize,
    columns: Option<isize>,
) -> Result<[usize; 2]> {
    Ok([length(operation, rows)?, length(operation, columns.unwrap_or(rows))?])
}

/// An `N` by `M` matrix with ones on diagonal `k`, counted upwards from the main one, and zeros elsewhere.
#[pyfunction]
#[pyo3(signature = (N, M=None, k=0, dtype=None, order=None, *, device=None, like=None))]
fn eye(
    py: Python,
    N: isize,
    M: Option<isize>,
    #[pyo3(from_py_with = saturated)] k: isize,
    dtype: Option<PyDType>,
    order: Option<PyOrder>,
    device: Option<PyDevice>,
    like: Option<&Object>,
) -> Result<PyArray> {
    check_like("eye", like)?;
    let ([rows, columns], order) = (sides("eye", N, M)?, PyOrder::fixed(order, "eye")?);
    create(py, || Array::eye(rows, columns, k, spec(Spec::new(), dtype, Some(order), device)))
}

/// The `n` by `n` identity matrix.
#[pyfunction]
#[pyo3(signature = (n, dtype=None, *, device=None, like=None))]
fn identity(
    py: Python,
    n: isize,
    dtype: Option<PyDType>,
    device: Option<PyDevice>,
    like: Option<&Object>,
) -> Result<PyArray> {
    eye(py, n, None, 0, dtype, None, device, like)
}

/// An `N` by `M` matrix with ones on and below diagonal `k`, and zeros above it.
#[pyfunction]
#[pyo3(signature = (N, M=None, k=0, dtype=None, *, device=None, like=None))]
fn tri(
    py: Python,
    N: isize,
    M: Option<isize>,
    #[pyo3(from_py_with = saturated)] k: isize,
    dtype: Option<PyDType>,
    device: Option<PyDevice>,
    like: Option<&Object>,
) -> Result<PyArray> {
    check_like("tri", like)?;
    let [rows, columns] = sides("tri", N, M)?;
    create(py, || Array::tri(rows, columns, k, spec(Spec::new(), dtype, None, device)))
}

/// Each matrix in the last two axes, with zeros above diagonal `k`.
#[pyfunction]
#[pyo3(signature = (m, k=0))]
fn tril(m: Input, #[pyo3(from_py_with = saturated)] k: isize) -> Result<PyArray> {
    m.compute(|m| m.tril(k))
}

/// Each matrix in the last two axes, with zeros below diagonal `k`.
#[pyfunction]
#[pyo3(signature = (m, k=0))]
fn triu(m: Input, #[pyo3(from_py_with = saturated)] k: isize) -> Result<PyArray> {
    m.compute(|m| m.triu(k))
}

/// Of a vector, the square matrix that has it on diagonal `k`; of a matrix, a view of that diagonal.
#[pyfunction]
#[pyo3(signature = (v, k=0))]
fn diag(v: Input, #[pyo3(from_py_with = saturated)] k: isize) -> Result<PyArray> {
    if v.ndim() == 2 { Ok(v.view(v.diag(k)?)) } else { v.compute(|v| v.diag(k)) }
}

/// The square matrix that has all the elements on diagonal `k`.
#[pyfunction]
#[pyo3(signature = (v, k=0))]
fn diagflat(v: Input, #[pyo3(from_py_with = saturated)] k: isize) -> Result<PyArray> {
    v.compute(|v| v.diagflat(k))
}
