//! The functions of the namespace, a module for each family.

mod asarray;
mod creation;
mod elementwise;
mod fft;
mod files;
mod float_text;
mod join;
mod linalg;
mod nn;
mod polynomial;
pub(crate) mod printing;
mod rearrange;
mod reduce;
mod settings;
mod signal;
mod sort;
mod split;
mod statistics;
mod take;
mod views;

pub(crate) use files::File;
use pyo3::prelude::*;

use crate::submodule;

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let families = [
        asarray::register,
        creation::register,
        elementwise::register,
        fft::register,
        files::register,
        float_text::register,
        join::register,
        linalg::register,
        polynomial::register,
        printing::register,
        crate::random::register,
        rearrange::register,
        reduce::register,
        settings::register,
        signal::register,
        sort::register,
        split::register,
        statistics::register,
        take::register,
        views::register,
    ];
    families.iter().try_for_each(|register| register(module))?;
    crate::sparse::register(&submodule(module, "sparse")?)
}

/// A named tuple of `values`, of a type from the Python layer.
fn named<'py>(
    py: Python<'py>,
    name: &str,
    values: impl IntoIterator<Item = polyad::Array>,
) -> crate::error::Result<Bound<'py, PyAny>> {
    let values = crate::input::fresh_tuple(py, values)?;
    Ok(py.import("polyad._results")?.getattr(name)?.call1(values)?)
}
