//! `genfromtxt`, and the options that send `loadtxt` to the same reader.

use std::ffi::CString;
use std::sync::Arc;

use polyad::files::{self, Converter, Delimiter, LiteralOptions, LiteralTable, Unreadable};
use polyad::{Array, DType, Scalar};
use polyad_core::bail;
use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyString};

use super::File;
use super::tables::{Comments, check_ndmin, shaped, text_source};
use crate::Object;
use crate::arguments::{Integers, is_list_or_tuple, length, truth};
use crate::callback::call_back;
use crate::class::PyArray;
use crate::dtype::{PyDType, given};
use crate::error::Result;
use crate::input::{Input, Value};

exports!(genfromtxt);

/// The entries of an option that is one value for all columns, a list with one for each column that is
/// read, or a dict by the file's columns. Those for all columns come first, so that the others win.
fn per_column<'py>(
    option: Option<&Object<'py>>,
    read: &Option<Vec<isize>>,
) -> Result<Vec<(Option<isize>, Object<'py>)>> {
    let Some(option) = option else { return Ok(Vec::new()) };
    if let Ok(dict) = option.cast::<PyDict>() {
        let mut entries: Vec<(Option<isize>, _)> = dict.items().extract()?;
        entries.sort_by_key(|(column, _)| column.is_some());
        return Ok(entries);
    }
    if !is_list_or_tuple(option) {
        return Ok(vec![(None, option.clone())]);
    }
    let values: Vec<Object> = option.extract()?;
    let columns = read.clone().unwrap_or_else(|| (0..values.len() as isize).collect());
    Ok(columns.into_iter().map(Some).zip(values).collect())
}

pub(super) fn converters(
    option: Option<&Object>,
    read: &Option<Vec<isize>>,
) -> Result<Vec<(Option<isize>, Converter)>> {
    let converter = |function: Py<PyAny>| -> Converter {
        let call = move |py: Python, cell: &str| -> Result<Scalar> {
            let mut value = call_back(function.bind(py), (cell,), None)?;
            // As in NumPy, a converter may just respell the cell.
            if value.is_instance_of::<PyString>() {
                let whole = py.get_type::<PyInt>().call1((&value,));
                value = whole.or_else(|_| py.get_type::<PyFloat>().call1((&value,)))?;
            }
            value.extract::<Value>()?.scalar()
        };
        Arc::new(move |cell| Ok(Python::attach(|py| call(py, cell))?))
    };
    let entries = per_column(option, read)?.into_iter();
    Ok(entries.map(|(column, function)| (column, converter(function.unbind()))).collect())
}

/// Each column's words for a missing value. One text may hold several, with commas between.
fn missing_words(
    option: Option<&Object>,
    read: &Option<Vec<isize>>,
) -> Result<Vec<(Option<isize>, String)>> {
    let mut words = Vec::new();
    for (column, entry) in per_column(option, read)? {
        let items: Vec<Object> =
            if is_list_or_tuple(&entry) { entry.extract()? } else { vec![entry] };
        for item in items {
            words.extend(item.str()?.to_str()?.split(',').map(|word| (column, word.into())));
        }
    }
    Ok(words)
}

fn delimiter_of(object: Option<&Object>) -> Result<Delimiter> {
    let Some(object) = object else { return Ok(Delimiter::Spaces) };
    if object.is_instance_of::<PyString>() {
        let text: String = object.extract()?;
        return Ok(if text.is_empty() { Delimiter::Spaces } else { Delimiter::Text(text) });
    }
    let given: Integers = object.extract()?;
    let widths = given.lengths("genfromtxt")?;
    Ok(if given.is_single {
        Delimiter::Width(widths[0])
    } else {
        Delimiter::Widths(widths.to_vec())
    })
}

/// The table, with a warning if lines were left out or no cell was read.
pub(super) fn read(
    py: Python,
    operation: &'static str,
    file: File,
    options: &LiteralOptions,
) -> Result<Array> {
    let named = |error: polyad::Error| error.during(operation);
    let by_path = |path| files::genfromtxt(path, options).map_err(named);
    let LiteralTable { values, ragged_lines, filled_cells, .. } =
        file.read(py, by_path, |stream| files::genfromtxt_from(stream, options).map_err(named))?;
    let warn = |what: String| {
        let message = CString::new(format!("{operation}: {what}"))?;
        PyErr::warn(py, &py.get_type::<PyUserWarning>(), &message, 1)
    };
    if let [first, ..] = ragged_lines[..] {
        let count = ragged_lines.len();
        warn(format!("{count} rows of the wrong length are left out, the first at line {first}"))?;
    }
    if values.shape()[0] == 0 {
        warn("the file has no rows".into())?;
        return Ok(values.reshape(&[0, values.shape()[1].max(1)])?);
    }
    if filled_cells == values.size() {
        warn("no cell could be read; check `delimiter`, or let `loadtxt` find it".into())?;
    }
    Ok(values)
}

/// The numbers of a text table, read exactly as the options say: unlike `loadtxt`, it detects nothing.
///
/// A cell that cannot be read, such as a gap or a header's name, becomes its column's value in
/// `filling_values`: by default NaN, or -1 for integers. Unless `loose`, that holds only for a gap or a
/// word in `missing_values`. `delimiter` is a text, a width or a list of widths. With `dtype=None`, the
/// cells tell the dtype. Records and masks, which `names` and `usemask` ask for, are refused.
#[pyfunction]
#[pyo3(signature = (
    fname, dtype=Some(PyDType(DType::F64)), comments=Comments::default(), delimiter=None, skip_header=0,
    skip_footer=0, converters=None, missing_values=None, filling_values=None, usecols=None, names=None, *,
    autostrip=false, unpack=false, usemask=false, loose=true, invalid_raise=true, max_rows=None,
    encoding=None, ndmin=0, like=None
))]
#[pyo3(text_signature = "(fname, dtype=..., comments='#', delimiter=None, skip_header=0, \
    skip_footer=0, converters=None, missing_values=None, filling_values=None, usecols=None, \
    names=None, *, autostrip=False, unpack=False, usemask=False, loose=True, invalid_raise=True, \
    max_rows=None, encoding=None, ndmin=0, like=None)")]
#[expect(clippy::too_many_arguments, reason = "they are NumPy's")]
fn genfromtxt(
    fname: &Object,
    dtype: Option<PyDType>,
    comments: Comments,
    delimiter: Option<&Object>,
    skip_header: isize,
    skip_footer: isize,
    converters: Option<&Object>,
    missing_values: Option<&Object>,
    filling_values: Option<&Object>,
    usecols: Option<Integers>,
    names: Option<&Object>,
    #[pyo3(from_py_with = truth)] autostrip: bool,
    #[pyo3(from_py_with = truth)] unpack: bool,
    #[pyo3(from_py_with = truth)] usemask: bool,
    #[pyo3(from_py_with = truth)] loose: bool,
    #[pyo3(from_py_with = truth)] invalid_raise: bool,
    max_rows: Option<isize>,
    encoding: Option<&str>,
    ndmin: isize,
    like: Option<Input>,
) -> Result<PyArray> {
    const NAME: &str = "genfromtxt";
    if usemask || names.map_or(Ok(false), Object::is_truthy)? {
        bail!(
            DType, NAME, "polyad has neither records nor masked arrays";
            "pass the header with `skip_header` and find gaps with `isnan`, or use `loadtxt` with \
            `return_names`"
        );
    }
    check_ndmin(NAME, ndmin)?;
    let mut options = LiteralOptions::default();
    (options.dtype, options.comments) = (given(dtype), comments.0);
    options.delimiter = delimiter_of(delimiter)?;
    options.skip_header = length(NAME, skip_header)?;
    options.skip_footer = length(NAME, skip_footer)?;
    options.max_rows = max_rows.map(|rows| length(NAME, rows)).transpose()?;
    options.columns = usecols.map(|usecols| usecols.values.to_vec());
    options.converters = self::converters(converters, &options.columns)?;
    options.missing = missing_words(missing_values, &options.columns)?;
    for (column, value) in per_column(filling_values, &options.columns)? {
        options.filling.push((column, value.extract::<Value>()?.scalar()?));
    }
    (options.strip, options.skip_ragged) = (autostrip, !invalid_raise);
    options.unreadable = if loose { Unreadable::Fill } else { Unreadable::FillIfMissing };
    let values = read(fname.py(), NAME, text_source(fname, encoding)?, &options)?;
    shaped(values, ndmin, unpack, like)
}
