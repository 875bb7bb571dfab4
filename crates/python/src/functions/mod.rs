//! The functions of the namespace, a module for each family.

mod asarray;
mod creation;
mod elementwise;
mod fft;
mod files;
mod join;
mod linalg;
mod nn;
mod random;
mod rearrange;
mod reduce;
mod settings;
mod signal;
mod sort;
mod split;
mod statistics;
mod take;
mod views;

pub(crate) use elementwise::{binary, unary};
pub(crate) use files::File;
pub(crate) use linalg::product;
use pyo3::prelude::*;
pub(crate) use random::with_generator;
pub(crate) use reduce::total_dtype;
pub(crate) use views::reshaped;

/// Adds each of the functions to `module`.
macro_rules! export {
    ($module:expr => $($function:ident)*) => {
        $($module.add_function(pyo3::wrap_pyfunction!($function, $module)?)?;)*
    };
}
pub(crate) use export;

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let families = [
        asarray::register,
        creation::register,
        elementwise::register,
        fft::register,
        files::register,
        join::register,
        linalg::register,
        random::register,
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

/// A new module that imports as `polyad.<name>`.
fn submodule<'py>(parent: &Bound<'py, PyModule>, name: &str) -> PyResult<Bound<'py, PyModule>> {
    let (py, path) = (parent.py(), format!("polyad.{name}"));
    let module = PyModule::new(py, &path)?;
    py.import("sys")?.getattr("modules")?.set_item(path, &module)?;
    parent.add(name.rsplit('.').next().unwrap_or(name), &module)?;
    Ok(module)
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
