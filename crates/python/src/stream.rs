//! Python's file objects as Rust's readers and writers.

use std::io::{self, Read, Write};

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::Result;

/// The most bytes that pass through Python in one call, since each is copied on the way.
const PIECE: usize = 1 << 20;

/// A binary file object.
pub(crate) struct Stream<'a, 'py> {
    file: &'a Bound<'py, PyAny>,
    raised: Option<PyErr>,
}

impl<'a, 'py> Stream<'a, 'py> {
    /// Lends `file` to `job`. An exception from the file reaches the caller as it was raised.
    pub(crate) fn lend<T>(
        file: &'a Bound<'py, PyAny>,
        job: impl FnOnce(&mut Self) -> polyad::Result<T>,
    ) -> Result<T> {
        let mut stream = Self { file, raised: None };
        let outcome = job(&mut stream);
        stream.raised.map_or(Ok(()), Err)?;
        Ok(outcome?)
    }

    fn attempt<T>(&mut self, call: impl FnOnce(&Bound<PyAny>) -> PyResult<T>) -> io::Result<T> {
        call(self.file).map_err(|error| {
            self.raised.get_or_insert(error);
            io::ErrorKind::Other.into()
        })
    }
}

impl Read for Stream<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.attempt(|file| {
            let piece =
                file.call_method1(intern!(file.py(), "read"), (buffer.len().min(PIECE),))?;
            let bytes = piece.cast::<PyBytes>()?.as_bytes();
            Ok((&mut *buffer).write_all(bytes).map(|()| bytes.len())?)
        })
    }
}

impl Write for Stream<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE)];
        self.attempt(|file| {
            let count = file.call_method1(intern!(file.py(), "write"), (piece,))?;
            Ok(count
                .extract::<Option<usize>>()?
                .map_or(piece.len(), |count| count.min(piece.len())))
        })
    }

    /// The file's owner flushes it, as with NumPy.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
