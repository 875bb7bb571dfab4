//! Diagonals and transposes. Unlike NumPy's in the main namespace, these take the last two axes.

use polyad::over;
use pyo3::prelude::*;

use crate::arguments::saturated;
use crate::class::PyArray;
use crate::dtype::{PyDType, given};
use crate::error::Result;
use crate::functions::views::matrix_transpose;
use crate::input::Input;
use crate::scalar::Computed;

exports!(diagonal trace matrix_transpose);

/// A writable view of a diagonal of each matrix in the last two axes.
#[pyfunction]
#[pyo3(signature = (x, /, *, offset=0))]
fn diagonal(x: Input, #[pyo3(from_py_with = saturated)] offset: isize) -> Result<PyArray> {
    Ok(x.view(x.diagonal(offset)?))
}

/// The sum of a diagonal of each matrix in the last two axes.
#[pyfunction]
#[pyo3(signature = (x, /, *, offset=0, dtype=None))]
fn trace(
    x: Input,
    #[pyo3(from_py_with = saturated)] offset: isize,
    dtype: Option<PyDType>,
) -> Result<Computed> {
    let sum = |diagonal: polyad::Array| diagonal.sum(over(-1).dtype(given(dtype)));
    x.compute(|x| x.diagonal(offset).and_then(sum).map_err(|error| error.during("trace")))
        .map(Computed)
}
