//! `loadtxt` and `savetxt`.

use polyad::{SaveTextOptions, Table, TextOptions};
use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::{Borrowed, IntoPyObjectExt};

use super::File;
use crate::arguments::{Integers, length};
use crate::class::PyArray;
use crate::dtype::{PyDType, given};
use crate::error::Result;
use crate::input::Input;

exports!(loadtxt savetxt);

/// One marker, several or `None`.
struct Comments(Vec<String>);

impl Default for Comments {
    fn default() -> Self {
        Self(vec!["#".into()])
    }
}

impl FromPyObject<'_, '_> for Comments {
    type Error = PyErr;

    fn extract(markers: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(one) = markers.extract::<Option<String>>() {
            return Ok(Self(one.into_iter().collect()));
        }
        markers.try_iter()?.map(|marker| marker?.extract()).collect::<PyResult<_>>().map(Self)
    }
}

/// The numbers of a text table, without axes of length one unless `ndmin` keeps them. With
/// `return_names`, also the names in its header, or `None`.
///
/// The delimiter, decimal mark, header and any title are found from the file unless they are given.
/// An empty cell is an error unless `missing` gives its value.
#[pyfunction]
#[pyo3(signature = (
    fname, dtype=None, *, comments=Comments::default(), delimiter=None, skiprows=0, usecols=None, unpack=false,
    ndmin=0, max_rows=None, decimal=None, header=None, missing=None, return_names=false
))]
#[pyo3(text_signature = "(fname, dtype=None, *, comments='#', delimiter=None, skiprows=0, \
    usecols=None, unpack=False, ndmin=0, max_rows=None, decimal=None, header=None, missing=None, \
    return_names=False)")]
#[expect(clippy::too_many_arguments, reason = "they are keywords, most of them NumPy's")]
fn loadtxt<'py>(
    py: Python<'py>,
    fname: File,
    dtype: Option<PyDType>,
    comments: Comments,
    delimiter: Option<char>,
    skiprows: isize,
    usecols: Option<Integers>,
    unpack: bool,
    ndmin: isize,
    max_rows: Option<isize>,
    decimal: Option<char>,
    header: Option<bool>,
    missing: Option<f64>,
    return_names: bool,
) -> Result<Bound<'py, PyAny>> {
    if !(0..=2).contains(&ndmin) {
        bail!(Value, "loadtxt", "a table cannot have {ndmin} axes"; "set `ndmin` to 0, 1 or 2");
    }
    let max_rows = max_rows.map(|rows| length("loadtxt", rows)).transpose()?;
    let options = TextOptions::new().comments(comments.0);
    let options = options.skip_rows(length("loadtxt", skiprows)?);
    let options = given(dtype).into_iter().fold(options, TextOptions::dtype);
    let options = delimiter.into_iter().fold(options, TextOptions::delimiter);
    let options =
        usecols.map(|usecols| usecols.values).into_iter().fold(options, TextOptions::columns);
    let options = max_rows.into_iter().fold(options, TextOptions::max_rows);
    let options = decimal.into_iter().fold(options, TextOptions::decimal);
    let options = header.into_iter().fold(options, TextOptions::header);
    let options = &missing.into_iter().fold(options, TextOptions::missing);
    let by_path = |path| polyad::loadtxt(path, options);
    let Table { values, names, .. } =
        fname.read(py, by_path, |stream| polyad::loadtxt_from(stream, options))?;
    let values = if ndmin == 2 { values } else { values.squeeze(..)?.with_rank(ndmin as usize)? };
    let values = PyArray::new(if unpack { values.t() } else { values });
    Ok(if return_names {
        (values, names).into_bound_py_any(py)
    } else {
        values.into_bound_py_any(py)
    }?)
}

/// Writes a matrix, or a vector as one column, with the fewest digits that read back exactly.
///
/// The delimiter is by default a comma in a `.csv` file, a tab in a `.tsv` file, and else a space.
#[pyfunction]
#[pyo3(signature = (fname, x, /, *, delimiter=None, names=None))]
fn savetxt(
    fname: File,
    x: Input,
    delimiter: Option<char>,
    names: Option<Vec<String>>,
) -> Result<()> {
    let options = delimiter.into_iter().fold(SaveTextOptions::new(), SaveTextOptions::delimiter);
    let options = &names.into_iter().fold(options, SaveTextOptions::names);
    let array = &*x;
    let by_path = |path| polyad::savetxt(path, array, options);
    fname.write(x.py(), "savetxt", by_path, |stream| polyad::savetxt_to(stream, array, options))
}
