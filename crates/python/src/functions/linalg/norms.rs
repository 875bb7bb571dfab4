//! Norms of vectors and matrices.

use polyad::linalg::{self, MatrixNorm};
use polyad::over;
use polyad_core::{Tuple, bail};
use pyo3::prelude::*;

use crate::arguments::{Integers, axes};
use crate::class::PyArray;
use crate::error::Result;
use crate::functions::export;
use crate::input::Input;

pub(super) fn register(linalg: &Bound<PyModule>) -> PyResult<()> {
    export!(linalg => vector_norm matrix_norm norm);
    Ok(())
}

/// `sum(abs(x) ** ord) ** (1 / ord)` over the axes. An infinite order gives the greatest or least
/// magnitude, and 0 counts the non-zero values.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=None, keepdims=false, ord=2.0))]
fn vector_norm(x: Input, axis: Option<Integers>, keepdims: bool, ord: f64) -> Result<PyArray> {
    x.compute(|x| linalg::vector_norm(x, ord, over(axes(axis)).keepdims(keepdims)))
}

fn vector_order(ord: Option<&Bound<PyAny>>) -> Result<f64> {
    let Some(ord) = ord else { return Ok(2.0) };
    match ord.extract() {
        Ok(order) => Ok(order),
        Err(_) => bail!(Value, "norm", "vectors have no order {ord}"; "use a number"),
    }
}

fn matrix_order(ord: Option<&Bound<PyAny>>) -> Result<MatrixNorm> {
    let Some(ord) = ord else { return Ok(MatrixNorm::Frobenius) };
    Ok(match (ord.extract::<&str>().ok(), ord.extract::<f64>().ok()) {
        (Some("fro" | "f"), _) => MatrixNorm::Frobenius,
        (Some("nuc"), _) => MatrixNorm::Nuclear,
        (_, Some(2.0)) => MatrixNorm::MaxSingularValue,
        (_, Some(-2.0)) => MatrixNorm::MinSingularValue,
        (_, Some(1.0)) => MatrixNorm::MaxColumnSum,
        (_, Some(-1.0)) => MatrixNorm::MinColumnSum,
        (_, Some(f64::INFINITY)) => MatrixNorm::MaxRowSum,
        (_, Some(f64::NEG_INFINITY)) => MatrixNorm::MinRowSum,
        _ => bail!(
            Value, "matrix_norm", "there is no order {ord}";
            "use \"fro\", \"nuc\", 1, -1, 2, -2, inf or -inf"
        ),
    })
}

fn norm_through(x: &Input, norm: MatrixNorm, axes: [isize; 2], keepdims: bool) -> Result<PyArray> {
    x.compute(|x| {
        let matrices = if x.ndim() < 2 { Ok(x.clone()) } else { x.moveaxis(axes, [-2, -1]) };
        let norms = linalg::matrix_norm(&matrices.map_err(|error| error.during("norm"))?, norm)?;
        if keepdims { norms.expand_dims(axes) } else { Ok(norms) }
    })
}

/// The norm of each matrix in the last two axes.
#[pyfunction]
#[pyo3(signature = (x, /, *, keepdims=false, ord=None))]
#[pyo3(text_signature = "(x, /, *, keepdims=False, ord='fro')")]
fn matrix_norm(x: Input, keepdims: bool, ord: Option<&Bound<PyAny>>) -> Result<PyArray> {
    norm_through(&x, matrix_order(ord)?, [-2, -1], keepdims)
}

/// A vector norm over one axis or a matrix norm over two; with neither `ord` nor `axis`, the
/// Euclidean norm of all the elements.
#[pyfunction]
#[pyo3(signature = (x, /, ord=None, axis=None, keepdims=false))]
fn norm(
    x: Input,
    ord: Option<&Bound<PyAny>>,
    axis: Option<Integers>,
    keepdims: bool,
) -> Result<PyArray> {
    let all = (0..x.ndim() as isize).collect();
    match *axis.as_ref().map_or(&all, |axis| &axis.values).as_slice() {
        _ if ord.is_none() && axis.is_none() => vector_norm(x, None, keepdims, 2.0),
        [_] => vector_norm(x, axis, keepdims, vector_order(ord)?),
        [rows, columns] => norm_through(&x, matrix_order(ord)?, [rows, columns], keepdims),
        ref axes => bail!(
            Value, "norm", "axes {} make neither vectors nor matrices", Tuple(axes);
            "name one or two, or use `vector_norm`"
        ),
    }
}
