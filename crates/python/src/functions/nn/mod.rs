//! `polyad.nn`.

use pyo3::prelude::*;

use super::submodule;

/// Returns the module, to which the element-wise table adds its activations.
pub(super) fn register<'py>(parent: &Bound<'py, PyModule>) -> PyResult<Bound<'py, PyModule>> {
    submodule(parent, "nn")
}
