//! Python's file objects as Rust's readers and writers.

use std::io::{self, Read, Write};

use pyo3::exceptions::PyBlockingIOError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::Object;
use crate::error::Result;

/// The most bytes that pass through Python in one call, since each is copied on the way.
const PIECE: usize = 1 << 20;

/// A file object. One in text mode can only be written.
pub(crate) struct Stream<'a, 'py> {
    file: &'a Object<'py>,
    is_text: bool,
    /// Whether `write` returns a count, so that `None` means it would block. A user's own `write`
    /// often takes everything and returns `None`.
    counts: bool,
    raised: Option<PyErr>,
}

impl<'a, 'py> Stream<'a, 'py> {
    /// Lends `file` to `job`. An exception from the file reaches the caller as it was raised.
    pub(crate) fn lend<T>(
        file: &'a Object<'py>,
        is_text: bool,
        job: impl FnOnce(&mut Self) -> polyad::Result<T>,
    ) -> Result<T> {
        let counts = file.is_instance(&file.py().import("io")?.getattr("RawIOBase")?)?;
        let mut stream = Self { file, is_text, counts, raised: None };
        let outcome = job(&mut stream);
        stream.raised.map_or(Ok(()), Err)?;
        Ok(outcome?)
    }

    /// Runs `call`, unless the file has raised: a dropped buffer must not wait for it again.
    fn attempt<T>(&mut self, call: impl FnOnce(&mut Self) -> PyResult<T>) -> io::Result<T> {
        if self.raised.is_none() {
            match call(self) {
                Ok(done) => return Ok(done),
                Err(error) => self.raised = Some(error),
            }
        }
        Err(io::ErrorKind::Other.into())
    }

    fn write_binary(&mut self, bytes: &[u8]) -> PyResult<usize> {
        let py = self.file.py();
        let count = self.file.call_method1(intern!(py, "write"), (copied(py, bytes)?,))?;
        match count.extract::<Option<usize>>()? {
            Some(count) => {
                self.counts = true;
                Ok(count.min(bytes.len()))
            }
            None if self.counts => Err(would_block(py, "save")?),
            None => Ok(bytes.len()),
        }
    }

    /// A piece may end within a character, which is left for the next.
    fn write_text(&mut self, bytes: &[u8]) -> PyResult<usize> {
        let py = self.file.py();
        let whole = str::from_utf8(bytes).map_or_else(|cut| cut.valid_up_to(), str::len);
        let text = PyString::from_bytes(py, &bytes[..whole])?;
        self.file.call_method1(intern!(py, "write"), (text,)).map(|_| whole)
    }
}

impl Read for Stream<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.attempt(|&mut Self { file, .. }| {
            let piece =
                file.call_method1(intern!(file.py(), "read"), (buffer.len().min(PIECE),))?;
            if piece.is_none() {
                return Err(would_block(file.py(), "load")?);
            }
            let bytes = piece.cast::<PyBytes>()?.as_bytes();
            Ok((&mut *buffer).write_all(bytes).map(|()| bytes.len())?)
        })
    }
}

impl Write for Stream<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let write = if self.is_text { Self::write_text } else { Self::write_binary };
        self.attempt(|stream| write(stream, &bytes[..bytes.len().min(PIECE)]))
    }

    /// The file's owner flushes it, as with NumPy.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The rest of a file in text mode.
pub(crate) fn read_text<'py>(file: &Object<'py>) -> Result<Bound<'py, PyString>> {
    let (py, text) = (file.py(), file.call_method0("read")?);
    // If it does not block, `read` gives what has come so far as if that were all.
    let blocks = || {
        py.import("os")?.call_method1("get_blocking", (file.call_method0("fileno")?,))?.is_truthy()
    };
    if matches!(blocks(), Ok(false))
        && let Ok(buffer) = file.getattr("buffer")
        && !buffer.call_method1("read", (1,))?.eq(b"")?
    {
        return Err(would_block(py, "load")?.into());
    }
    Ok(text.cast::<PyString>()?.clone())
}

/// As `PyBytes::new`, which panics if memory is short.
pub(crate) fn copied<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
    PyBytes::new_with(py, bytes.len(), |mut copy| Ok(copy.write_all(bytes)?))
}

fn would_block(py: Python, operation: &str) -> PyResult<PyErr> {
    let number: i32 = py.import("errno")?.getattr("EAGAIN")?.extract()?;
    let message = format!(
        "{operation}: the file is non-blocking and not ready, so only a part has passed; make it \
        block with `os.set_blocking`, or go through an `io.BytesIO`"
    );
    Ok(PyBlockingIOError::new_err((number, message)))
}
