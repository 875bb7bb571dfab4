//! `polyad.signal`.

use polyad::signal::{self, Filtering};
use pyo3::prelude::*;

use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Input, unshared, work};

exports!("signal" => convolve correlate);

macro_rules! convolutions {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// The `mode` keeps every shift at which they overlap (`"full"`), the middle of that in the
        /// shape of `in1` (`"same"`), or the shifts at which one lies within the other (`"valid"`).
        /// The `method` is `"direct"`, `"fft"`, or `"auto"` for the faster.
        #[pyfunction]
        #[pyo3(signature = (in1, in2, mode="full", method="auto"))]
        fn $name(in1: Input, in2: Input, mode: &str, method: &str) -> Result<PyArray> {
            let (a, b) = (&*in1, &*in2);
            let compute = || {
                let how = Filtering::new(mode.parse()?).method(method.parse()?);
                unshared(signal::$name(a, b, how)?)
            };
            let result = work(in1.py(), a.size().saturating_mul(b.size()), compute);
            Ok(PyArray::new(result.map_err(|error| error.during(stringify!($name)))?))
        }
    )*};
}

convolutions! {
    /// The convolution of two arrays of one rank: element `k` is the sum of `in1[i] * in2[k - i]`.
    convolve;
    /// The cross-correlation of two arrays: `convolve` with `in2` reversed and conjugated.
    correlate;
}
