//! The functions of the namespace, a module for each family.

mod asarray;
mod bits;
mod calculus;
mod closeness;
mod conversion;
mod creation;
mod cumulative;
mod emath;
mod fft;
mod files;
mod float_text;
mod grids;
mod histograms;
mod join;
mod linalg;
mod mapping;
mod masks;
mod nn;
mod options;
mod polynomial;
pub(crate) mod printing;
mod quantiles;
mod ranges;
mod rearrange;
mod reduce;
mod sets;
mod settings;
mod signal;
mod sort;
mod special;
mod splice;
mod split;
mod statistics;
mod strides;
mod take;
mod types;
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
        closeness::register,
        conversion::register,
        creation::register,
        cumulative::register,
        emath::register,
        fft::register,
        files::register,
        float_text::register,
        grids::register,
        histograms::register,
        join::register,
        linalg::register,
        mapping::register,
        masks::register,
        nn::register,
        polynomial::register,
        printing::register,
        quantiles::register,
        crate::random::register,
        ranges::register,
        rearrange::register,
        reduce::register,
        sets::register,
        settings::register,
        signal::register,
        sort::register,
        special::register,
        splice::register,
        split::register,
        statistics::register,
        strides::register,
        take::register,
        types::register,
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
