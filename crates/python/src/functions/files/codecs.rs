//! `polyad.codecs`.

use polyad::codecs;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::Bytes;
use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Input, create};
use crate::stream::copied;

exports!("codecs" => encode decode);

/// The array as bytes that `decode` turns back into one of the same dtype and shape.
///
/// `"gzip"` and `"zstd"` are lossless. The other two take real floats. With `"float16"` a value `x`
/// comes back within `max(abs(x) / 2048, 2**-25)`, and a finite one that would overflow is refused.
/// With `"int8"` it comes back within `(a.max() - a.min()) / 510` and the rounding of its dtype, and
/// NaN and infinity are refused.
#[pyfunction]
#[pyo3(signature = (a, /, codec))]
fn encode<'py>(py: Python<'py>, a: Input, codec: &str) -> Result<Bound<'py, PyBytes>> {
    Ok(copied(py, &a.run(|a| codecs::encode(a, codec.parse()?))?)?)
}

/// The array that `encode` made `data` of. It may take `max_decompressed` bytes: 4 GiB by default.
#[pyfunction]
#[pyo3(signature = (data, /, *, max_decompressed=None))]
fn decode(py: Python, data: Bytes, max_decompressed: Option<u64>) -> Result<PyArray> {
    create(py, || match max_decompressed {
        Some(limit) => codecs::decode_within(&data.0, limit),
        None => codecs::decode(&data.0),
    })
}
