//! An array as compact bytes, to store or to send.
//!
//! The bytes carry their codec, dtype and shape, a version and a checksum. Later releases of polyad
//! will decode them.
//!
//! ```
//! use polyad::codecs::{self, Codec};
//! use polyad::prelude::*;
//!
//! let x = Array::arange(0, 1000, 1, DType::F64)?;
//! let bytes = codecs::encode(&x, Codec::Int8)?;
//! assert!(bytes.len() < 1100);
//! let error = (codecs::decode(&bytes)? - &x).abs()?.max(..)?.item::<f64>()?;
//! assert!(error <= 999.0 / 510.0);
//! # Ok::<(), polyad::Error>(())
//! ```

mod envelope;
mod lossless;
mod lossy;

use std::fmt;
use std::str::FromStr;

use polyad_array::Array;
use polyad_core::{Error, Result, error};

use crate::progress::NO_PROGRESS;
use crate::sink::ByteSink;
use crate::source::DEFAULT_MAX_DECOMPRESSED;
use envelope::Envelope;
pub(crate) use envelope::SIGNATURE;

/// A way to make an array smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "getCompressor")]
pub enum Codec {
    /// Lossless, for any dtype.
    Gzip,
    /// Lossless, for any dtype.
    Zstd,
    /// Two bytes for each real float. A value `x` comes back within `|x| / 2048`, or within 2⁻²⁵ if
    /// that is more. NaN and infinity are kept. A finite value that would become infinite is
    /// refused.
    Float16,
    /// One byte for each real float: the nearest of 256 evenly spaced levels from the least value
    /// to the greatest. A value comes back within `(max - min) / 510`, plus the rounding of its
    /// dtype. NaN and infinity are refused.
    Int8,
}

impl Codec {
    const ALL: [Self; 4] = [Self::Gzip, Self::Zstd, Self::Float16, Self::Int8];

    /// `"gzip"`, `"zstd"`, `"float16"` or `"int8"`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Float16 => "float16",
            Self::Int8 => "int8",
        }
    }
}

/// The array as bytes that [`decode`] turns back into one of the same dtype and shape.
///
/// # Errors
/// If the codec is lossy and cannot keep its stated error for these values.
pub fn encode(array: &Array, codec: Codec) -> Result<Vec<u8>> {
    let envelope = Envelope { codec, dtype: array.dtype(), shape: array.shape().into() };
    let sealed = envelope.seal(|out| {
        let sink = &mut ByteSink::new(out, NO_PROGRESS);
        match codec {
            Codec::Gzip => lossless::write_gzip(sink, array),
            Codec::Zstd => lossless::write_zstd(sink, array),
            Codec::Float16 => lossy::write_halves(sink, array),
            Codec::Int8 => lossy::write_levels(sink, array),
        }
    });
    sealed.map_err(|error| error.during("encode"))
}

/// Decodes the bytes that [`encode`] made. The array may take at most 4 GiB.
///
/// # Errors
/// If the bytes are cut short or changed, or the array is larger than that.
pub fn decode(bytes: &[u8]) -> Result<Array> {
    decode_within(bytes, DEFAULT_MAX_DECOMPRESSED)
}

/// As [`decode`], for an array of at most `max_decompressed` bytes.
pub fn decode_within(bytes: &[u8], max_decompressed: u64) -> Result<Array> {
    let decoded = Envelope::open(bytes, max_decompressed).and_then(|(envelope, payload)| {
        match envelope.codec {
            Codec::Gzip => lossless::read_gzip(&envelope, payload),
            Codec::Zstd => lossless::read_zstd(&envelope, payload),
            Codec::Float16 => lossy::read_halves(&envelope, payload),
            Codec::Int8 => lossy::read_levels(&envelope, payload),
        }
    });
    decoded.map_err(|error| error.during("decode"))
}

impl fmt::Display for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Codec {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|codec| codec.name().eq_ignore_ascii_case(name)).ok_or_else(
            || error!(Value, "codec", "there is no codec {name:?}"; "use gzip, zstd, float16 or int8"),
        )
    }
}
