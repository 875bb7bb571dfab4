//! `loadtxt` and `savetxt`.

use polyad::files::{Delimiter, Format, LiteralOptions, Unreadable};
use polyad::{Array, SaveTextOptions, Table, TextOptions};
use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::{Borrowed, IntoPyObjectExt};

use super::flat::{write_pieces, write_with};
use super::{File, literal};
use crate::Object;
use crate::arguments::{Integers, length, truth};
use crate::callback::call_back;
use crate::class::PyArray;
use crate::dtype::{PyDType, given};
use crate::error::Result;
use crate::input::Input;

exports!(loadtxt savetxt);

/// One marker, several or `None`.
pub(super) struct Comments(pub(super) Vec<String>);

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

/// A table's file. Lines from an iterable, or text in a named `encoding`, become UTF-8 bytes first.
pub(super) fn text_source<'py>(source: &Object<'py>, encoding: Option<&str>) -> Result<File<'py>> {
    match source.extract() {
        Ok(file @ File::Text(_)) => Ok(file),
        Ok(file) if encoding.is_none() => Ok(file),
        Err(error) if !source.hasattr("__iter__")? => Err(error),
        _ => {
            call_back(python!(source.py(), "_text", "as_utf8"), (source, encoding), None)?.extract()
        }
    }
}

pub(super) fn check_ndmin(operation: &'static str, ndmin: isize) -> Result<()> {
    if !(0..=2).contains(&ndmin) {
        bail!(Value, operation, "a table cannot have {ndmin} axes"; "set `ndmin` to 0, 1 or 2");
    }
    Ok(())
}

/// A table with the axes that NumPy leaves it, on the device of `like`.
pub(super) fn shaped(
    values: Array,
    ndmin: isize,
    unpack: bool,
    like: Option<Input>,
) -> Result<PyArray> {
    let values = if let Some(like) = like { values.to_device(like.device())? } else { values };
    let values = if ndmin == 2 { values } else { values.squeeze(..)?.with_rank(ndmin as usize)? };
    Ok(PyArray::new(if unpack { values.t() } else { values }))
}

/// The numbers of a text table, without axes of length one unless `ndmin` keeps them. With
/// `return_names`, also the names in its header, or `None`. `fname` may also be lines of text.
///
/// The delimiter, decimal mark, header and any title are found from the file unless they are given.
/// An empty cell is an error unless `missing` gives its value. With `converters`, or a `quotechar`
/// other than the double quote, nothing is found from the file, as in NumPy.
#[pyfunction]
#[pyo3(signature = (
    fname, dtype=None, comments=Comments::default(), delimiter=None, converters=None, skiprows=0,
    usecols=None, unpack=false, ndmin=0, encoding=None, max_rows=None, *, quotechar=None, like=None,
    decimal=None, header=None, missing=None, return_names=false
))]
#[pyo3(text_signature = "(fname, dtype=None, comments='#', delimiter=None, converters=None, \
    skiprows=0, usecols=None, unpack=False, ndmin=0, encoding=None, max_rows=None, *, \
    quotechar=None, like=None, decimal=None, header=None, missing=None, return_names=False)")]
#[expect(clippy::too_many_arguments, reason = "they are keywords, most of them NumPy's")]
fn loadtxt<'py>(
    fname: &Object<'py>,
    dtype: Option<PyDType>,
    comments: Comments,
    delimiter: Option<char>,
    converters: Option<&Object>,
    skiprows: isize,
    usecols: Option<Integers>,
    #[pyo3(from_py_with = truth)] unpack: bool,
    ndmin: isize,
    encoding: Option<&str>,
    max_rows: Option<isize>,
    quotechar: Option<char>,
    like: Option<Input>,
    decimal: Option<char>,
    header: Option<bool>,
    missing: Option<f64>,
    return_names: bool,
) -> Result<Object<'py>> {
    check_ndmin("loadtxt", ndmin)?;
    let (py, file) = (fname.py(), text_source(fname, encoding)?);
    let max_rows = max_rows.map(|rows| length("loadtxt", rows)).transpose()?;
    let (skiprows, columns) =
        (length("loadtxt", skiprows)?, usecols.map(|all| all.values.to_vec()));
    if converters.is_some() || quotechar.is_some_and(|quote| quote != '"') {
        if decimal.is_some() || header.is_some() || missing.is_some() || return_names {
            bail!(
                Value, "loadtxt", "`converters` and `quotechar` do not go with `decimal`, `header`, \
                `missing` or `return_names`"; "use `skiprows` for a header, and a converter for the rest"
            );
        }
        let mut options = LiteralOptions::default();
        options.dtype = given(dtype).or(options.dtype);
        options.delimiter =
            delimiter.map_or(Delimiter::Spaces, |mark| Delimiter::Text(mark.into()));
        options.converters = literal::converters(converters, &columns)?;
        (options.comments, options.quote, options.columns) = (comments.0, quotechar, columns);
        (options.skip_header, options.max_rows) = (skiprows, max_rows);
        options.unreadable = Unreadable::Refuse;
        let values = literal::read(py, "loadtxt", file, &options)?;
        return shaped(values, ndmin, unpack, like)?.into_object(py);
    }
    let options = TextOptions::new().comments(comments.0).skip_rows(skiprows);
    let options = given(dtype).into_iter().fold(options, TextOptions::dtype);
    let options = delimiter.into_iter().fold(options, TextOptions::delimiter);
    let options = columns.into_iter().fold(options, TextOptions::columns);
    let options = max_rows.into_iter().fold(options, TextOptions::max_rows);
    let options = decimal.into_iter().fold(options, TextOptions::decimal);
    let options = header.into_iter().fold(options, TextOptions::header);
    let options = &missing.into_iter().fold(options, TextOptions::missing);
    let by_path = |path| polyad::loadtxt(path, options);
    let Table { values, names, .. } =
        file.read(py, by_path, |stream| polyad::loadtxt_from(stream, options))?;
    let values = shaped(values, ndmin, unpack, like)?;
    Ok(if return_names {
        (values, names).into_bound_py_any(py)
    } else {
        values.into_bound_py_any(py)
    }?)
}

/// Writes a matrix, or a vector as one column. `fmt` is a `%` format for a number or a row, or a list
/// of them. By default each number has the fewest digits that read back exactly.
///
/// The delimiter is by default a space; without `fmt`, it is a comma in a `.csv` file and a tab in a
/// `.tsv` file. Each line of `header` and `footer` follows `comments`. `names` is a header of another
/// kind, with a name for each column, that `loadtxt` reads back.
#[pyfunction]
#[pyo3(signature = (
    fname, X, fmt=None, delimiter=None, newline="\n", header="", footer="", comments="# ",
    encoding=None, *, names=None
))]
#[expect(clippy::too_many_arguments, reason = "they are NumPy's")]
#[allow(non_snake_case, reason = "it is NumPy's keyword")]
fn savetxt(
    fname: File,
    X: Input,
    fmt: Option<&Object>,
    delimiter: Option<&str>,
    newline: &str,
    header: &str,
    footer: &str,
    comments: &str,
    encoding: Option<&str>,
    names: Option<Vec<String>>,
) -> Result<()> {
    let (py, array) = (X.py(), &*X);
    let mark = delimiter.map(str::parse::<char>).transpose();
    if let (Ok(mark), None, "\n", "", "", None) = (mark, fmt, newline, header, footer, encoding) {
        let options = mark.into_iter().fold(SaveTextOptions::new(), SaveTextOptions::delimiter);
        let options = &names.into_iter().fold(options, SaveTextOptions::names);
        let by_path = |path| polyad::savetxt(path, array, options);
        return fname
            .write(py, "savetxt", by_path, |stream| polyad::savetxt_to(stream, array, options));
    }
    if names.is_some() {
        bail!(
            Value, "savetxt", "`names` goes only with a `delimiter` of one character";
            "put the names in `header`"
        );
    }
    let by_name = match (&fname, fmt) {
        (File::Path(path), None) => Format::from_extension(path),
        _ => None,
    };
    let delimiter = delimiter.unwrap_or(match by_name {
        Some(Format::Csv) => ",",
        Some(Format::Tsv) => "\t",
        _ => " ",
    });
    // A file in text mode takes UTF-8 from here, and encodes it in its own way.
    let encoding = encoding.filter(|_| !matches!(fname, File::Text(_))).unwrap_or("utf-8");
    let table = PyArray::new(array.clone());
    let arguments = (table, fmt, delimiter, newline, header, footer, comments, encoding);
    let pieces = call_back(python!(py, "_text", "table"), arguments, None)?.unbind();
    write_with(py, "savetxt", fname, true, |out| write_pieces(out, &pieces))
}
