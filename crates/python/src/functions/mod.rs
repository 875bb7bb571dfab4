//! The functions of the namespace, a module for each family.

mod asarray;
mod bits;
mod calculus;
mod creation;
mod elementwise;
mod fft;
mod files;
mod histograms;
mod join;
mod linalg;
mod nn;
mod quantiles;
mod rearrange;
mod reduce;
mod sets;
mod settings;
mod signal;
mod sort;
mod split;
mod statistics;
mod take;
mod views;
mod windows;

pub(crate) use files::File;
use pyo3::prelude::*;

use crate::submodule;

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let families = [
        asarray::register,
        bits::register,
        calculus::register,
        creation::register,
        elementwise::register,
        fft::register,
        files::register,
        histograms::register,
        join::register,
        linalg::register,
        crate::random::register,
        quantiles::register,
        rearrange::register,
        reduce::register,
        sets::register,
        settings::register,
        signal::register,
        sort::register,
        split::register,
        statistics::register,
        take::register,
        views::register,
        windows::register,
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

/// The only item of `results`, or else the tuple itself.
fn one_or_tuple(results: Bound<pyo3::types::PyTuple>) -> crate::error::Result<Bound<PyAny>> {
    Ok(if results.len() == 1 { results.get_item(0)? } else { results.into_any() })
}
