//! Products and norms.

use polyad::linalg::{self, MatrixNorm};
use polyad::{Array, over};
use polyad_core::{Tuple, bail};
use pyo3::prelude::*;

use super::{export, submodule};
use crate::arguments::{Integers, axes, length};
use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Input, unshared, work};
use crate::output::{Out, deliver};

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    export!(module => matmul tensordot vecdot);
    let linalg = &submodule(module, "linalg")?;
    export!(linalg => vector_norm matrix_norm norm);
    Ok(())
}

#[inline]
pub(crate) fn product(
    a: &Input,
    b: &Input,
    job: impl FnOnce(&Array, &Array) -> polyad::Result<Array> + Send,
) -> Result<PyArray> {
    let (py, a, b) = (a.py(), &**a, &**b);
    Ok(work(py, a.size().saturating_mul(b.size()), || unshared(job(a, b)?)).map(PyArray::new)?)
}

/// The matrix product. Leading axes are stacks, and broadcast; a vector is a row on the left and a
/// column on the right.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, out=None))]
fn matmul<'py>(x1: Input<'_, 'py>, x2: Input, out: Option<Out<'py>>) -> Result<Bound<'py, PyAny>> {
    deliver(x1.py(), "matmul", product(&x1, &x2, Array::matmul)?, out)
}

/// The sum of products over the last `axes` axes of `x1` and the first of `x2`, or over a pair of
/// lists of axes.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, axes=None, *, out=None))]
#[pyo3(text_signature = "(x1, x2, /, axes=2, *, out=None)")]
fn tensordot<'py>(
    x1: Input<'_, 'py>,
    x2: Input,
    axes: Option<&Bound<PyAny>>,
    out: Option<Out<'py>>,
) -> Result<Bound<'py, PyAny>> {
    let (own, theirs): (Vec<_>, Vec<_>) = match axes {
        Some(pair) if pair.len().is_ok() => {
            let [own, theirs]: [Integers; 2] = pair.extract()?;
            (own.values.to_vec(), theirs.values.to_vec())
        }
        count => {
            let count = length("tensordot", count.map_or(Ok(2), |count| count.extract())?)?;
            let count = count.min(polyad::MAX_RANK + 1) as isize;
            ((-count..0).collect(), (0..count).collect())
        }
    };
    deliver(x1.py(), "tensordot", product(&x1, &x2, |a, b| a.tensordot(b, own, theirs))?, out)
}

/// The dot products of the vectors along `axis`, with those of `x1` conjugated.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, *, axis=-1), text_signature = "(x1, x2, /, *, axis=-1)")]
fn vecdot(x1: Input, x2: Input, axis: isize) -> Result<PyArray> {
    product(&x1, &x2, |a, b| a.vecdot(b, axis))
}

/// `sum(abs(x) ** ord) ** (1 / ord)` over the axes. An infinite order gives the greatest or least
/// magnitude, and 0 counts the non-zero values.
#[pyfunction]
#[pyo3(signature = (x, /, *, axis=None, keepdims=false, ord=2.0))]
fn vector_norm(x: Input, axis: Option<Integers>, keepdims: bool, ord: f64) -> Result<PyArray> {
    x.compute(|x| linalg::vector_norm(x, ord, over(axes(axis)).keepdims(keepdims)))
}

fn matrix_order(ord: Option<&Bound<PyAny>>) -> Result<MatrixNorm> {
    let Some(ord) = ord else { return Ok(MatrixNorm::Frobenius) };
    Ok(match (ord.extract::<&str>().ok(), ord.extract::<f64>().ok()) {
        (Some("fro" | "f"), _) => MatrixNorm::Frobenius,
        (_, Some(1.0)) => MatrixNorm::MaxColumnSum,
        (_, Some(-1.0)) => MatrixNorm::MinColumnSum,
        (_, Some(f64::INFINITY)) => MatrixNorm::MaxRowSum,
        (_, Some(f64::NEG_INFINITY)) => MatrixNorm::MinRowSum,
        _ => {
            bail!(Value, "matrix_norm", "there is no order {ord}"; "use \"fro\", 1, -1, inf or -inf")
        }
    })
}

fn norm_through(x: &Input, norm: MatrixNorm, axes: [isize; 2], keepdims: bool) -> Result<PyArray> {
    x.compute(|x| {
        let matrices = if x.ndim() < 2 { x.clone() } else { x.moveaxis(axes, [-2, -1])? };
        let norms = linalg::matrix_norm(&matrices, norm)?;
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
        [_] => vector_norm(x, axis, keepdims, ord.map_or(Ok(2.0), |ord| ord.extract())?),
        [rows, columns] => norm_through(&x, matrix_order(ord)?, [rows, columns], keepdims),
        ref axes => bail!(
            Value, "norm", "axes {} make neither vectors nor matrices", Tuple(axes);
            "name one or two, or use `vector_norm`"
        ),
    }
}
