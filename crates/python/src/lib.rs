//! `polyad._native`: Python's way to the Rust API. It converts arguments and computes nothing.

mod arguments;
mod callback;
mod class;
mod device;
mod dtype;
mod error;
mod exchange;
mod functions;
mod input;
mod output;
mod scalar;
mod sparse;
mod stream;
mod trace;
mod watch;

use pyo3::prelude::*;

/// `PyArray` counts on the GIL, so a free-threaded interpreter must turn it on.
#[pymodule(gil_used = true)]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.setattr("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<class::PyArray>()?;
    scalar::register(module)?;
    dtype::register(module)?;
    trace::register(module)?;
    functions::register(module)
}
