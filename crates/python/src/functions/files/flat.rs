//! Elements one after another, with no header and no rows.

use std::io::{BufWriter, Write};

use polyad::{DType, files};
use polyad_io::raw;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::File;
use crate::Object;
use crate::callback::call_back;
use crate::class::PyArray;
use crate::dtype::{PyDType, given};
use crate::error::Result;
use crate::input::Input;

exports!(_tofile _read_separated);

/// `Array.tofile`: writes the elements in C order as their bytes, or as text with `sep` between them.
#[pyfunction]
#[pyo3(signature = (array, file, sep="", format="%s"))]
fn _tofile(array: &Object, file: File, sep: &str, format: &str) -> Result<()> {
    let (py, x) = (array.py(), Input::of(array)?.clone());
    if !sep.is_empty() {
        let pieces = call_back(python!(py, "_text", "separated"), (array, sep, format), None)?;
        let pieces = pieces.unbind();
        return write_with(py, "tofile", file, false, |out| write_pieces(out, &pieces));
    }
    // As in NumPy, bytes go past the encoding of a file in text mode.
    let file = match file {
        File::Text(file) if file.hasattr("buffer")? => {
            file.call_method0("flush")?;
            File::Binary(file.getattr("buffer")?)
        }
        File::Text(file) => File::Binary(file),
        file => file,
    };
    write_with(py, "tofile", file, false, |out| raw::write_elements(out, &x))
}

/// Lends `file` to `write`. With `may_compress`, a name that ends in `.gz` asks for gzip.
pub(super) fn write_with(
    py: Python,
    operation: &'static str,
    file: File,
    may_compress: bool,
    write: impl Fn(&mut dyn Write) -> polyad::Result<()> + Sync,
) -> Result<()> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::new(out);
        write(&mut out).map_err(|error| error.during(operation))?;
        Ok(out.flush()?)
    };
    let by_path = |path: std::path::PathBuf| {
        let written = raw::write_file(&path, may_compress, &buffered);
        written.map_err(|error| error.during(operation).about(path.display()))
    };
    file.write(py, operation, by_path, buffered)
}

/// Writes the bytes that a Python iterator gives.
pub(super) fn write_pieces(out: &mut dyn Write, pieces: &Py<PyAny>) -> polyad::Result<()> {
    let next = |py: Python| -> Result<Option<PyBackedBytes>> {
        let next = py.import("builtins")?.getattr("next")?;
        let piece = call_back(&next, (pieces, py.None()), None)?;
        Ok(if piece.is_none() { None } else { Some(piece.extract()?) })
    };
    while let Some(piece) = Python::attach(next)? {
        out.write_all(&piece)?;
    }
    Ok(())
}

/// For `fromstring` and `fromfile`: up to `count` numbers of `text`, and how many bytes they took.
#[pyfunction]
fn _read_separated(
    py: Python,
    text: &str,
    dtype: Option<PyDType>,
    sep: &str,
    count: isize,
) -> Result<(PyArray, usize)> {
    let (dtype, count) = (given(dtype).unwrap_or(DType::F64), count.try_into().ok());
    let (values, used) = py.detach(|| files::fromstring(text, dtype, sep, count))?;
    Ok((PyArray::new(values), used))
}
