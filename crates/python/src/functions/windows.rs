//! Tapering windows, and the two functions that filters are designed with.

use polyad::signal::{Window, window};
use polyad::{Array, DType};
use polyad_core::bail;
use pyo3::prelude::*;

use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Input, create};
use crate::scalar::Computed;

exports!(bartlett blackman hamming hanning kaiser i0 sinc);

/// A window of `len` samples. As in NumPy, the length may be a float, and a negative one means none.
fn sampled(py: Python, operation: &'static str, shape: Window, len: f64) -> Result<PyArray> {
    if len.fract() != 0.0 {
        bail!(Value, operation, "a window cannot have {len} samples"; "give a whole number");
    }
    create(py, || window(shape, len as usize, DType::F64).map_err(|error| error.during(operation)))
}

macro_rules! windows {
    ($($name:ident $shape:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[pyfunction]
        #[allow(non_snake_case, reason = "it is NumPy's name")]
        fn $name(py: Python, M: f64) -> Result<PyArray> {
            sampled(py, stringify!($name), Window::$shape, M)
        }
    )*};
}

windows! {
    bartlett Bartlett "A triangular window of `M` samples, with zero at both ends.";
    blackman Blackman "A window of `M` samples that is a sum of three cosines, with small side lobes.";
    hamming Hamming "A window of `M` samples that is a raised cosine, with 0.08 at both ends.";
    hanning Hann "A window of `M` samples that is a raised cosine, with zero at both ends.";
}

/// A window of `M` samples that is flat if `beta` is zero, and narrows as that grows.
#[pyfunction]
#[allow(non_snake_case, reason = "it is NumPy's name")]
fn kaiser(py: Python, M: f64, beta: f64) -> Result<PyArray> {
    sampled(py, "kaiser", Window::Kaiser(beta), M)
}

/// The modified Bessel function of the first kind and order zero.
#[pyfunction]
fn i0(x: Input) -> Result<PyArray> {
    x.compute(Array::i0)
}

/// `sin(pi * x) / (pi * x)`, which is 1 at zero.
#[pyfunction]
fn sinc(x: Input) -> Result<Computed> {
    x.compute(Array::sinc).map(Computed)
}
