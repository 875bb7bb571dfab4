//! Norms of vectors and matrices.

use polyad::linalg::{self, MatrixNorm};
use polyad::over;
use polyad_core::{Tuple, bail};
use pyo3::prelude::*;

use super::computed;
use crate::Object;
use crate::arguments::{Integers, axes, truth};
use crate::error::Result;
use crate::input::Input;
use crate::output::{Out, deliver};
use crate::scalar::Computed;

exports!(vector_norm matrix_norm norm cond);

/// `sum(abs(x) ** ord) ** (1 / ord)` over the axes. An infinite order gives the greatest or least
/// magnitude, and 0 counts the non-zero values.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=None, keepdims=false, ord=2.0, out=None))]
fn vector_norm<'py>(
    x: Input<'_, 'py>,
    axis: Option<Integers>,
    keepdims: bool,
    ord: f64,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let norms = x.compute(|x| linalg::vector_norm(x, ord, over(axes(axis)).keepdims(keepdims)))?;
    deliver(x.py(), "vector_norm", norms, out)
}

fn vector_order(ord: Option<&Object>) -> Result<f64> {
    let Some(ord) = ord else { return Ok(2.0) };
    match ord.extract() {
        Ok(order) => Ok(order),
        Err(_) => bail!(Value, "norm", "vectors have no order {ord}"; "use a number"),
    }
}

fn matrix_order(ord: Option<&Object>) -> Result<MatrixNorm> {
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

/// The norm of each matrix in the last two axes.
#[pyfunction]
#[pyo3(signature = (x, /, *, keepdims=false, ord=None, out=None))]
#[pyo3(text_signature = "(x, /, *, keepdims=False, ord='fro', out=None)")]
fn matrix_norm<'py>(
    x: Input<'_, 'py>,
    keepdims: bool,
    ord: Option<&Object>,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    norm_over(&x, matrix_order(ord)?, [-2, -1], keepdims, out)
}

fn norm_over<'py>(
    x: &Input<'_, 'py>,
    norm: MatrixNorm,
    axes: [isize; 2],
    keepdims: bool,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let norms = x.compute(|x| linalg::matrix_norm_over(x, norm, over(axes).keepdims(keepdims)))?;
    deliver(x.py(), "matrix_norm", norms, out)
}

/// A vector norm over one axis or a matrix norm over two; with neither `ord` nor `axis`, the
/// Euclidean norm of all the elements.
#[pyfunction]
#[pyo3(signature = (x, ord=None, axis=None, keepdims=false, *, out=None))]
fn norm<'py>(
    x: Input<'_, 'py>,
    ord: Option<&Object>,
    axis: Option<Integers>,
    #[pyo3(from_py_with = truth)] keepdims: bool,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let all = (0..x.ndim() as isize).collect();
    match *axis.as_ref().map_or(&all, |axis| &axis.values).as_slice() {
        _ if ord.is_none() && axis.is_none() => vector_norm(x, None, keepdims, 2.0, out),
        [_] => vector_norm(x, axis, keepdims, vector_order(ord)?, out),
        [rows, columns] => norm_over(&x, matrix_order(ord)?, [rows, columns], keepdims, out),
        ref axes => bail!(
            Value, "norm", "axes {} make neither vectors nor matrices", Tuple(axes);
            "name one or two, or use `vector_norm`"
        ),
    }
}

/// The condition number of each matrix: its norm of order `p` times its inverse's. By default, that is
/// the greatest singular value over the least.
#[pyfunction]
#[pyo3(signature = (x, p=None))]
fn cond(x: Input, p: Option<&Object>) -> Result<Computed> {
    let norm = if p.is_some() { matrix_order(p)? } else { MatrixNorm::MaxSingularValue };
    computed(&x, |x| linalg::cond(x, norm)).map(Computed)
}
