//! Loading and saving, by path or through a file object.

mod arrays;
mod codecs;
mod flat;
mod literal;
mod tables;

use std::io::{self, Read, Write};
use std::path::PathBuf;

use polyad_core::{Error, ErrorKind, bail};
use pyo3::Borrowed;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyMemoryView, PyString};

use crate::error::{Raised, Result, type_name};
use crate::stream::{Stream, read_text};

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    polyad_io::raw::set_interrupt_check(|| {
        Python::try_attach(|py| py.check_signals().map_err(io::Error::other)).unwrap_or(Ok(()))
    });
    arrays::register(module)?;
    codecs::register(module)?;
    flat::register(module)?;
    literal::register(module)?;
    tables::register(module)
}

pub(crate) enum File<'py> {
    Path(PathBuf),
    /// What a file holds, not what it is called.
    Contents(PyBackedBytes),
    Binary(Bound<'py, PyAny>),
    Text(Bound<'py, PyAny>),
}

impl<'py> FromPyObject<'_, 'py> for File<'py> {
    type Error = Raised;

    fn extract(file: Borrowed<'_, 'py, PyAny>) -> Result<Self> {
        // Some path objects have `read` and `write` too, for the whole file at once.
        if let Ok(path) = file.extract() {
            Ok(Self::Path(path))
        } else if is_text(&file)? {
            Ok(Self::Text(file.to_owned()))
        } else if file.hasattr("read")? || file.hasattr("write")? {
            Ok(Self::Binary(file.to_owned()))
        } else if let Ok(Bytes(contents)) = file.extract() {
            Ok(Self::Contents(contents))
        } else {
            bail!(DType, "file", "a {} is not a file", type_name(&file); "pass a path or an open file")
        }
    }
}

/// The wrappers of `tempfile` and `codecs` are no `TextIOBase`, but have an encoding.
fn is_text(file: &Bound<PyAny>) -> PyResult<bool> {
    Ok(file.is_instance(&file.py().import("io")?.getattr("TextIOBase")?)?
        || file.getattr("encoding").is_ok_and(|name| name.is_instance_of::<PyString>()))
}

impl File<'_> {
    /// The result of `by_path` or of `by_stream`, whichever fits.
    pub(crate) fn read<T: Send>(
        self,
        py: Python,
        by_path: impl FnOnce(PathBuf) -> polyad::Result<T> + Send,
        by_stream: impl FnOnce(&mut dyn Read) -> polyad::Result<T> + Send,
    ) -> Result<T> {
        let by_path = |path| by_path(path).map_err(with_pythons_names);
        let by_stream = |stream: &mut dyn Read| by_stream(stream).map_err(with_pythons_names);
        match self {
            Self::Path(path) => py.detach(|| by_path(path)).map_err(|error| raised(py, error)),
            Self::Contents(bytes) => Ok(py.detach(|| by_stream(&mut &*bytes))?),
            Self::Binary(file) => Stream::lend(&file, false, |file| by_stream(file)),
            Self::Text(file) => Ok(by_stream(&mut read_text(&file)?.to_str()?.as_bytes())?),
        }
    }

    /// Calls `by_path` or `by_stream`, whichever fits.
    pub(crate) fn write(
        self,
        py: Python,
        operation: &'static str,
        by_path: impl FnOnce(PathBuf) -> polyad::Result<()> + Send,
        by_stream: impl FnOnce(&mut dyn Write) -> polyad::Result<()> + Send,
    ) -> Result<()> {
        match self {
            Self::Path(path) => py.detach(|| by_path(path)).map_err(|error| raised(py, error)),
            Self::Contents(_) => {
                bail!(DType, operation, "the first argument is data, not a file"; "pass a path or an `io.BytesIO`")
            }
            Self::Binary(file) => Stream::lend(&file, false, |file| by_stream(file)),
            Self::Text(file) => Stream::lend(&file, true, |file| by_stream(file)),
        }
    }
}

/// What a signal's handler raised, if that is what ended a wait.
fn raised(py: Python, error: Error) -> Raised {
    let cause = error.downcast_ref().and_then(io::Error::get_ref);
    match cause.and_then(|cause| cause.downcast_ref::<PyErr>()) {
        Some(interrupt) => interrupt.clone_ref(py).into(),
        None => error.into(),
    }
}

/// Anything that has a buffer. Only `bytes` cannot change, so all else is copied.
struct Bytes(PyBackedBytes);

impl FromPyObject<'_, '_> for Bytes {
    type Error = Raised;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        if let Ok(bytes) = object.cast::<PyBytes>() {
            return Ok(Self(bytes.to_owned().into()));
        }
        let copy = PyMemoryView::from(&object)?.call_method0("tobytes")?;
        Ok(Self(copy.cast::<PyBytes>()?.clone().into()))
    }
}

/// Some of a table's options have NumPy's names in Python.
fn with_pythons_names(error: Error) -> Error {
    // A converter's exception must come back as it was raised. A `ValueError` stays one anyway.
    if error.downcast_ref::<PyErr>().is_some() && error.kind() != ErrorKind::Value {
        return error;
    }
    let renamed = |name: &str| match name {
        "skip_rows" => Some("`skiprows`".into()),
        "columns" => Some("`usecols`".into()),
        "comment" => Some("`comments`".into()),
        _ => None,
    };
    polyad_io::raw::respelled(error, renamed)
}
