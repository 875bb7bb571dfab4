//! Weighted averages, covariance and correlation.

use polyad::{Covariance, ErrorKind, over};
use polyad_core::{AxisSet, bail};
use pyo3::exceptions::{PyRuntimeError, PyZeroDivisionError};
use pyo3::prelude::*;

use crate::Object;
use crate::arguments::{Integers, axes, truth};
use crate::class::PyArray;
use crate::dtype::{PyDType, given};
use crate::error::Result;
use crate::input::{Input, fresh_tuple, unshared};
use crate::scalar::Computed;

exports!(average cov corrcoef);

/// The mean in which each value counts by its weight. `weights` has the shape of `a` or of the
/// reduced axes. With `returned`, the total weights come too.
#[pyfunction]
#[pyo3(signature = (a, axis=None, weights=None, returned=false, *, keepdims=false))]
fn average<'py>(
    a: Input<'_, 'py>,
    axis: Option<Integers>,
    weights: Option<Input>,
    #[pyo3(from_py_with = truth)] returned: bool,
    #[pyo3(from_py_with = truth)] keepdims: bool,
) -> Result<Object<'py>> {
    if let Some(axis) = &axis {
        AxisSet::resolve("average", &axis.values, a.ndim())?;
    }
    let (how, weights) = (over(axes(axis)).keepdims(keepdims), weights.as_deref());
    let (average, total) = match a.run(|a| Ok(a.average_with_total(weights, how)))? {
        // The axes are valid, so the only unusable value is a total weight of zero.
        Err(error) if error.kind() == ErrorKind::Value => {
            return Err(PyZeroDivisionError::new_err(error.to_string()).into());
        }
        result => result?,
    };
    if returned {
        return Ok(fresh_tuple(a.py(), [average, total.copy()?])?.into_any());
    }
    Computed::of(average)?.into_pyobject(a.py())
}

fn variables(y: Option<Input>, rowvar: bool, dtype: Option<PyDType>) -> Covariance {
    let how = if rowvar { Covariance::of_rows() } else { Covariance::of_columns() };
    y.as_deref().into_iter().fold(how.dtype(given(dtype)), Covariance::with)
}

/// The covariance of each pair of variables: the rows of `m` and `y`, or without `rowvar` their
/// columns. It divides by the number of observations less `ddof`, which is 1 unless `bias` is set.
/// `fweights` counts the repeats of each observation, and `aweights` gives its relative weight.
#[pyfunction]
#[pyo3(signature = (
    m, y=None, rowvar=true, bias=false, ddof=None, fweights=None, aweights=None, *, dtype=None
))]
#[allow(clippy::too_many_arguments, reason = "they are NumPy's")]
fn cov(
    m: Input,
    y: Option<Input>,
    #[pyo3(from_py_with = truth)] rowvar: bool,
    #[pyo3(from_py_with = truth)] bias: bool,
    ddof: Option<f64>,
    fweights: Option<Input>,
    aweights: Option<Input>,
    dtype: Option<PyDType>,
) -> Result<PyArray> {
    let ddof = ddof.unwrap_or(if bias { 0.0 } else { 1.0 });
    if ddof.fract() != 0.0 {
        bail!(Value, "cov", "`ddof` is {ddof}"; "give a whole number");
    }
    let how = variables(y, rowvar, dtype).correction(ddof);
    let how = fweights.as_deref().into_iter().fold(how, Covariance::frequencies);
    let how = aweights.as_deref().into_iter().fold(how, Covariance::reliabilities);
    match m.run(|m| Ok(m.cov(how).and_then(unshared)))? {
        // This is NumPy's exception for weights of the wrong shape.
        Err(error) if error.kind() == ErrorKind::Shape => {
            Err(PyRuntimeError::new_err(error.to_string()).into())
        }
        matrix => Ok(PyArray::new(matrix?)),
    }
}

/// Pearson's correlation coefficient of each pair of variables, which are laid out as for `cov`.
#[pyfunction]
#[pyo3(signature = (x, y=None, rowvar=true, *, dtype=None))]
fn corrcoef(
    x: Input,
    y: Option<Input>,
    #[pyo3(from_py_with = truth)] rowvar: bool,
    dtype: Option<PyDType>,
) -> Result<Computed> {
    let how = variables(y, rowvar, dtype);
    x.compute(|x| x.corrcoef(how)).map(Computed)
}
