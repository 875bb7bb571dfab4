//! A buffer of compressed elements: after its header, a codec, three sizes and a payload.

use std::io::Write;

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use polyad_array::Array;
use polyad_core::{DType, Kind, Order, Result, bail};

use super::buffer::{self, Header, Mode, read_string, write_string};
use super::types::Type;
use crate::endian::Endian;
use crate::sink::{ByteSink, Growing};
use crate::source::{ByteSource, Extent, corrupt, length, past_limit, vector};

pub(super) const TYPE_NAME: &str = "COMPRESSED";
const GZIP: &str = "GZIP";
const WHAT: &str = "the sizes of a compressed buffer";

/// The elements in the dtype that they had before they were compressed.
pub(super) fn read(source: &mut ByteSource, mode: Mode, limit: u64) -> Result<Array> {
    let codec = read_string(source)?;
    let mut size = || length(i64::from_be_bytes(source.fixed(WHAT)?), "a size");
    let (payload_bytes, original_bytes, count) = (size()?, size()?, size()?);
    let original = if mode == Mode::Current {
        let ordinal = i32::from_be_bytes(source.fixed(WHAT)?);
        Type::dtype_where(|known| known.ordinal == ordinal, ordinal)?
    } else {
        let itemsize = original_bytes.checked_div(count);
        let dtype = itemsize.and_then(|itemsize| DType::from_kind(Kind::Float, itemsize));
        dtype.ok_or_else(|| corrupt(format_args!("{count} floats take {original_bytes} bytes")))?
    };
    let mut packed = |dtype| source.array(dtype, &[count], Order::C, Endian::Little);
    match codec.as_str() {
        "NOOP" => packed(original),
        "FLOAT16" => packed(DType::F16)?.astype(original),
        "INT8" => packed(DType::I8)?.astype(original),
        "UINT8" => packed(DType::U8)?.astype(original),
        "INT16" => packed(DType::I16)?.astype(original),
        "FLOAT8" => {
            let values = vector(Vec::from_iter((0..=u8::MAX).map(float8)))?;
            values.astype(original)?.take(&packed(DType::U8)?, 0)
        }
        GZIP if original_bytes as u64 > limit => Err(past_limit(limit)),
        GZIP => gunzip(&source.bytes(payload_bytes as u64, "the compressed elements")?, limit),
        _ => bail!(
            Format, "load", "the elements are compressed with the unknown codec {codec:?}";
            "decompress the array in ND4J, and save it again"
        ),
    }
}

/// Decompresses a payload. It holds a whole buffer, which may not itself be compressed.
fn gunzip(payload: &[u8], limit: u64) -> Result<Array> {
    let mut decoder = GzDecoder::new(payload);
    let mut inner = ByteSource::new(&mut decoder, Extent::Limited(limit));
    let values = Header::read(&mut inner)?.values(&mut inner)?;
    inner.finish().map(|()| values)
}

/// A sign, three bits of exponent and four of fraction, with IEEE's special values.
fn float8(bits: u8) -> f32 {
    let (exponent, fraction) = (i32::from(bits >> 4 & 7), f32::from(bits & 15) / 16.0);
    let size = match exponent {
        0 => fraction / 4.0,
        7 if fraction == 0.0 => f32::INFINITY,
        7 => f32::NAN,
        _ => (1.0 + fraction) * 2_f32.powi(exponent - 3),
    };
    if bits >> 7 == 1 { -size } else { size }
}

/// Writes the values compressed with gzip, which is ND4J's only lossless codec that makes them
/// smaller.
pub(super) fn write(sink: &mut ByteSink, mode: Mode, of_type: &Type, values: &Array) -> Result<()> {
    let mut payload = Vec::new();
    let mut encoder = GzEncoder::new(Growing(&mut payload), Compression::default());
    buffer::write(&mut ByteSink::new(&mut encoder, sink.progress), mode, of_type.name, values)?;
    encoder.finish()?;
    let mode = if mode == Mode::Current { mode } else { Mode::Short };
    Header { mode, count: payload.len(), type_name: TYPE_NAME.into() }.write(sink)?;
    write_string(sink, GZIP)?;
    for size in [payload.len(), values.nbytes(), values.size()] {
        sink.write_all(&(size as i64).to_be_bytes())?;
    }
    if mode == Mode::Current {
        sink.write_all(&of_type.ordinal.to_be_bytes())?;
    }
    Ok(sink.write_all(&payload)?)
}
