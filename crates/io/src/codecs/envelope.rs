//! The envelope around every codec's payload. Users store these bytes, so a change needs a new
//! version.
//!
//! | Bytes | Hold |
//! |---|---|
//! | 7 | the signature |
//! | 1 | the version, 1 |
//! | 1 + n, twice | the codec's name and the dtype's, each after its length |
//! | 1 + 8 × rank | the rank, and the length of each axis |
//! | any | the payload, with the elements in C order |
//! | 4 | the CRC-32 of all that comes before |
//!
//! Every number is little-endian.

use std::io::Write;

use polyad_array::Array;
use polyad_core::layout::checked_size;
use polyad_core::{DType, Order, Result, bail, error};

use super::Codec;
use crate::endian::Endian;
use crate::sink::Growing;
use crate::source::{ByteSource, length, past_limit, rank};

pub(crate) const SIGNATURE: &[u8] = b"\x89POLYAD";
const VERSION: u8 = 1;
const WHAT: &str = "the header";

pub(super) struct Envelope {
    pub codec: Codec,
    pub dtype: DType,
    pub shape: Vec<usize>,
}

impl Envelope {
    /// Encodes the header, then the payload that `write` gives, then the checksum.
    pub fn seal(&self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Vec<u8>> {
        let mut bytes = [SIGNATURE, &[VERSION]].concat();
        for name in [self.codec.name(), self.dtype.name()] {
            bytes.push(name.len() as u8);
            bytes.extend(name.as_bytes());
        }
        bytes.push(self.shape.len() as u8);
        bytes.extend(self.shape.iter().flat_map(|&len| (len as u64).to_le_bytes()));
        write(&mut Growing(&mut bytes))?;
        let sum = crc32fast::hash(&bytes);
        Growing(&mut bytes).write_all(&sum.to_le_bytes())?;
        bytes.shrink_to_fit();
        Ok(bytes)
    }

    /// The header and the payload. Fails if the checksum is wrong, or the array would take over
    /// `limit` bytes.
    pub fn open(bytes: &[u8], limit: u64) -> Result<(Self, &[u8])> {
        let Some([version, rest @ ..]) = bytes.strip_prefix(SIGNATURE) else {
            bail!(Format, "decode", "these bytes are not from `encode`"; "use `load` for a file");
        };
        if *version != VERSION {
            bail!(Format, "decode", "the encoding has version {version}"; "use a later polyad");
        }
        let is_whole = |(body, sum): &(&[u8], &[u8; 4])| {
            crc32fast::hash(&bytes[..SIGNATURE.len() + 1 + body.len()]).to_le_bytes() == **sum
        };
        let Some((mut body, _)) = rest.split_last_chunk().filter(is_whole) else {
            bail!(
                Format, "decode", "the {} bytes are cut short or changed, since their checksum is \
                wrong", bytes.len(); "copy or encode them again"
            );
        };
        let envelope = Self::read(&mut ByteSource::of_slice(&mut body))?;
        let size = checked_size("decode", &envelope.shape)? as u64;
        if size.saturating_mul(envelope.dtype.itemsize() as u64) > limit {
            return Err(past_limit(limit));
        }
        Ok((envelope, body))
    }

    fn read(source: &mut ByteSource) -> Result<Self> {
        let mut name = || {
            let [len] = source.fixed(WHAT)?;
            source.bytes(len.into(), WHAT).map(|name| String::from_utf8_lossy(&name).into_owned())
        };
        let (codec, dtype) = (name()?, name()?);
        let (Ok(codec), Ok(dtype)) = (codec.parse(), dtype.parse()) else {
            bail!(Format, "decode", "{codec:?} of {dtype:?} is unknown"; "use a later polyad");
        };
        let [axes] = source.fixed(WHAT)?;
        let len = |_| length(i64::from_le_bytes(source.fixed(WHAT)?), "the length of an axis");
        Ok(Self { codec, dtype, shape: (0..rank(axes.into())?).map(len).collect::<Result<_>>()? })
    }

    /// Reads an array of the envelope's shape and of `dtype`. `source` must hold nothing more.
    pub fn elements(&self, source: &mut ByteSource, dtype: DType) -> Result<Array> {
        let array = source.array(dtype, &self.shape, Order::C, Endian::Little)?;
        if !source.is_at_end()? {
            return Err(error!(Format, "decode", "the payload holds more than its shape needs"));
        }
        Ok(array)
    }
}
