//! NumPy's products and convolutions of vectors.

use polyad::Array;
use polyad::signal::Mode;
use polyad_core::bail;
use pyo3::Borrowed;
use pyo3::prelude::*;

use crate::class::{PyArray, product};
use crate::error::{Raised, Result};
use crate::input::Input;
use crate::scalar::Computed;

exports!(inner vdot cross convolve correlate);

/// The sum of products over the last axis of both arrays. If either has no axes, it scales the other.
#[pyfunction]
#[pyo3(signature = (a, b, /))]
fn inner(a: Input, b: Input) -> Result<Computed> {
    product(&a, &b, Array::inner).map(Computed)
}

/// The dot product of all the elements, with those of `a` conjugated.
#[pyfunction]
#[pyo3(signature = (a, b, /))]
fn vdot(a: Input, b: Input) -> Result<Computed> {
    product(&a, &b, Array::vdot).map(Computed)
}

/// The cross products of the vectors along `axisa` and `axisb`, placed along `axisc`; `axis` sets all
/// three. A vector of length 2 lies in the plane, and two of those give only the third component.
#[pyfunction]
#[pyo3(signature = (a, b, axisa=-1, axisb=-1, axisc=-1, axis=None))]
#[pyo3(text_signature = "(a, b, axisa=-1, axisb=-1, axisc=-1, axis=None)")]
fn cross(
    a: Input,
    b: Input,
    axisa: isize,
    axisb: isize,
    axisc: isize,
    axis: Option<isize>,
) -> Result<Computed> {
    let axes = axis.map_or([axisa, axisb, axisc], |axis| [axis; 3]);
    product(&a, &b, |a, b| a.cross(b, axes)).map(Computed)
}

/// A mode, by its name or by NumPy's number for it.
struct PyMode(Mode);

impl FromPyObject<'_, '_> for PyMode {
    type Error = Raised;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        Ok(Self(match object.extract::<isize>() {
            Ok(0) => Mode::Valid,
            Ok(1) => Mode::Same,
            Ok(2) => Mode::Full,
            Ok(other) => {
                bail!(Value, "convolve", "there is no mode {other}"; "use full, same or valid")
            }
            Err(_) => object.extract::<&str>()?.parse()?,
        }))
    }
}

/// The convolution of two vectors. The `mode` keeps every shift at which they overlap (`"full"`), the
/// middle of that as long as the longer (`"same"`), or where one lies within the other (`"valid"`).
#[pyfunction]
#[pyo3(signature = (a, v, mode=PyMode(Mode::Full)), text_signature = "(a, v, mode='full')")]
fn convolve(a: Input, v: Input, mode: PyMode) -> Result<PyArray> {
    product(&a, &v, |a, v| a.convolve(v, mode.0))
}

/// The cross-correlation of two vectors: `convolve` with `v` reversed and conjugated.
#[pyfunction]
#[pyo3(signature = (a, v, mode=PyMode(Mode::Valid)), text_signature = "(a, v, mode='valid')")]
fn correlate(a: Input, v: Input, mode: PyMode) -> Result<PyArray> {
    product(&a, &v, |a, v| a.correlate(v, mode.0))
}
