//! Loading and saving, by path or through a file object.

use std::path::PathBuf;

use polyad::{SaveTextOptions, Table, TextOptions};
use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::types::PyString;
use pyo3::{Borrowed, IntoPyObjectExt};

use super::export;
use crate::arguments::{Integers, length};
use crate::class::PyArray;
use crate::dtype::{PyDType, given};
use crate::error::{Raised, Result, type_name};
use crate::input::{Input, create};
use crate::stream::Stream;

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    export!(module => load save loadtxt savetxt);
    Ok(())
}

enum File<'py> {
    Path(PathBuf),
    Binary(Bound<'py, PyAny>),
    Text(Bound<'py, PyAny>),
}

impl<'py> FromPyObject<'_, 'py> for File<'py> {
    type Error = Raised;

    fn extract(file: Borrowed<'_, 'py, PyAny>) -> Result<Self> {
        if file.is_instance(&file.py().import("io")?.getattr("TextIOBase")?)? {
            Ok(Self::Text(file.to_owned()))
        } else if file.hasattr("read")? || file.hasattr("write")? {
            Ok(Self::Binary(file.to_owned()))
        } else if let Ok(path) = file.extract() {
            Ok(Self::Path(path))
        } else {
            bail!(DType, "file", "a {} is not a file", type_name(&file); "pass a path or an open file")
        }
    }
}

fn in_text_mode(operation: &'static str, mode: &str) -> Raised {
    polyad_core::error!(DType, operation, "the file is in text mode"; "open it with {mode:?}")
        .into()
}

/// The array in a `.npy` file or a text table. The contents tell which it is, not the name.
#[pyfunction]
fn load(py: Python, file: File) -> Result<PyArray> {
    match file {
        File::Path(path) => create(py, || polyad::load(path)),
        File::Binary(file) => Stream::lend(&file, |file| polyad::load_from(file)).map(PyArray::new),
        File::Text(_) => Err(in_text_mode("load", "rb")),
    }
}

/// Writes `arr` in NumPy's `.npy` format, or as text to a path that ends in `.csv`, `.tsv` or
/// `.txt`. No extension is added, and a failure leaves an old file at that path whole.
#[pyfunction]
fn save(file: File, arr: Input) -> Result<()> {
    match file {
        File::Path(path) => arr.run(|x| polyad::save(path, x)),
        File::Binary(file) => Stream::lend(&file, |file| polyad::save_to(file, &arr)),
        File::Text(_) => Err(in_text_mode("save", "wb")),
    }
}

/// The numbers of a text table, without axes of length one unless `ndmin` keeps them. With
/// `return_names`, also the names in its header, or `None`.
///
/// The delimiter, decimal mark, header and any title are found from the file unless they are given.
/// An empty cell is an error unless `missing` gives its value.
#[pyfunction]
#[pyo3(signature = (
    fname, dtype=None, *, comments="#", delimiter=None, skiprows=0, usecols=None, unpack=false,
    ndmin=0, max_rows=None, decimal=None, header=None, missing=None, return_names=false
))]
#[expect(clippy::too_many_arguments, reason = "they are keywords, most of them NumPy's")]
fn loadtxt<'py>(
    py: Python<'py>,
    fname: File,
    dtype: Option<PyDType>,
    comments: Option<&str>,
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
    let options = TextOptions::new().comment(comments.unwrap_or_default());
    let options = options.skip_rows(length("loadtxt", skiprows)?);
    let options = given(dtype).into_iter().fold(options, TextOptions::dtype);
    let options = delimiter.into_iter().fold(options, TextOptions::delimiter);
    let options =
        usecols.map(|usecols| usecols.values).into_iter().fold(options, TextOptions::columns);
    let options = max_rows.into_iter().fold(options, TextOptions::max_rows);
    let options = decimal.into_iter().fold(options, TextOptions::decimal);
    let options = header.into_iter().fold(options, TextOptions::header);
    let options = &missing.into_iter().fold(options, TextOptions::missing);
    let Table { values, names, .. } = match fname {
        File::Path(path) => py.detach(|| polyad::loadtxt(path, options))?,
        File::Binary(file) => Stream::lend(&file, |file| polyad::loadtxt_from(file, options))?,
        File::Text(file) => {
            let text = file.call_method0("read")?;
            polyad::loadtxt_from(text.cast::<PyString>()?.to_str()?.as_bytes(), options)?
        }
    };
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
    match fname {
        File::Path(path) => x.run(|x| polyad::savetxt(path, x, options)),
        File::Binary(file) => Stream::lend(&file, |file| polyad::savetxt_to(file, &x, options)),
        File::Text(file) => {
            let mut text = Vec::new();
            x.run(|x| polyad::savetxt_to(&mut text, x, options))?;
            Ok(file.call_method1("write", (String::from_utf8_lossy(&text),)).map(drop)?)
        }
    }
}
