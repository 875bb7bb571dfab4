//! `polyad.special`. Its element-wise functions are added with the other ufuncs.

use polyad::over;
use pyo3::prelude::*;

use crate::Object;
use crate::arguments::{Integers, axes};
use crate::class::PyArray;
use crate::error::Result;
use crate::input::Input;
use crate::output::{Out, deliver};

exports!("special" => logsumexp softmax log_softmax);

/// `log(sum(exp(x)))`, without overflow on the way.
#[pyfunction]
#[pyo3(signature = (x, /, axis=None, *, keepdims=false, out=None))]
fn logsumexp<'py>(
    x: Input<'_, 'py>,
    axis: Option<Integers>,
    keepdims: bool,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let totals = x.compute(|x| x.logsumexp(over(axes(axis)).keepdims(keepdims)))?;
    deliver(x.py(), "logsumexp", totals, out)
}

/// As `nn.softmax`, but as in SciPy over all the axes by default.
#[pyfunction]
#[pyo3(signature = (x, axis=None))]
fn softmax(x: Input, axis: Option<Integers>) -> Result<PyArray> {
    x.compute(|x| x.softmax(axes(axis)))
}

/// As `nn.log_softmax`, but as in SciPy over all the axes by default.
#[pyfunction]
#[pyo3(signature = (x, axis=None))]
fn log_softmax(x: Input, axis: Option<Integers>) -> Result<PyArray> {
    x.compute(|x| x.log_softmax(axes(axis)))
}
