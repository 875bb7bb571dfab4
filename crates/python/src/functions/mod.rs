//! The functions of the namespace, a module for each family.

mod asarray;
mod closeness;
mod conversion;
mod creation;
mod cumulative;
mod emath;
mod fft;
mod files;
mod grids;
mod join;
mod linalg;
mod mapping;
mod masks;
mod nn;
mod options;
mod ranges;
mod rearrange;
mod reduce;
mod settings;
mod signal;
mod sort;
mod splice;
mod split;
mod statistics;
mod strides;
mod take;
mod types;
mod views;

pub(crate) use files::File;
use pyo3::prelude::*;

use crate::submodule;

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let families = [
        asarray::register,
        closeness::register,
        creation::register,
        cumulative::register,
        emath::register,
        fft::register,
        files::register,
        join::register,
        linalg::register,
        mapping::register,
        crate::random::register,
        rearrange::register,
        reduce::register,
        settings::register,
        signal::register,
        sort::register,
        split::register,
        statistics::register,
        take::register,
        types::register,
        views::register,
        conversion::register,
        grids::register,
        masks::register,
        ranges::register,
        splice::register,
        strides::register,
    ];
    families.iter().try_for_each(|register| register(module))?;
    let (special, logsumexp) =
        (submodule(module, "special")?, pyo3::wrap_pyfunction!(reduce::logsumexp));
    special.add_wrapped(logsumexp)?;
    nn::register(module)?;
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
