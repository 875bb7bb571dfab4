//! A buffer of the binary stream: a mode, a count, a type and that many values, all big-endian.

use std::io::Write;

use polyad_array::Array;
use polyad_core::{Order, Result, bail};

use super::types::Type;
use crate::endian::Endian;
use crate::sink::ByteSink;
use crate::source::{ByteSource, corrupt, length};

const WHAT: &str = "a buffer's header";

/// Which releases of ND4J write a buffer in this way. The two buffers of one file may differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Up to 1.0.0-beta, with counts of 32 bits.
    Short,
    Beta3,
    Current,
}

/// The first name of each mode is the one that is written.
const MODES: [(Mode, &str); 5] = [
    (Mode::Short, "JAVACPP"),
    (Mode::Short, "HEAP"),
    (Mode::Short, "DIRECT"),
    (Mode::Beta3, "LONG_SHAPE"),
    (Mode::Current, "MIXED_DATA_TYPES"),
];

/// Whether these bytes start with the name of a mode. They may end partway through the name.
pub(super) fn starts_with_mode(start: &[u8]) -> bool {
    let [0, len, name @ ..] = start else { return false };
    let agrees = |known: &str| known.bytes().zip(name).all(|(a, &b)| a == b);
    MODES.iter().any(|(_, known)| known.len() == usize::from(*len) && agrees(known))
}

pub(super) struct Header {
    pub mode: Mode,
    pub count: usize,
    pub type_name: String,
}

impl Header {
    pub fn read(source: &mut ByteSource) -> Result<Self> {
        let name = read_string(source)?;
        let Some(&(mode, _)) = MODES.iter().find(|(_, known)| *known == name) else {
            return Err(corrupt("a buffer does not start with the name of a mode"));
        };
        let count = match mode {
            Mode::Short => i32::from_be_bytes(source.fixed(WHAT)?).into(),
            _ => i64::from_be_bytes(source.fixed(WHAT)?),
        };
        Ok(Self {
            mode,
            count: length(count, "a buffer's length")?,
            type_name: read_string(source)?,
        })
    }

    /// Reads the values that follow the header.
    pub fn values(&self, source: &mut ByteSource) -> Result<Array> {
        let dtype = Type::dtype_where(|known| known.name == self.type_name, &self.type_name)?;
        source.array(dtype, &[self.count], Order::C, Endian::Big)
    }

    pub fn write(&self, sink: &mut ByteSink) -> Result<()> {
        let (_, mode) = MODES.iter().find(|(mode, _)| *mode == self.mode).expect("each has a name");
        write_string(sink, mode)?;
        match (self.mode, i32::try_from(self.count)) {
            (Mode::Short, Ok(count)) => sink.write_all(&count.to_be_bytes())?,
            (Mode::Short, Err(_)) => bail!(
                Shape, "save", "{} bytes are more than an old ND4J buffer holds", self.count;
                "leave `compress` unset"
            ),
            _ => sink.write_all(&(self.count as i64).to_be_bytes())?,
        }
        write_string(sink, &self.type_name)
    }
}

/// Writes a whole buffer with the elements in C order.
pub(super) fn write(
    sink: &mut ByteSink,
    mode: Mode,
    type_name: &str,
    values: &Array,
) -> Result<()> {
    Header { mode, count: values.size(), type_name: type_name.into() }.write(sink)?;
    sink.array(values, Endian::Big)
}

/// A string as Java's `writeUTF` writes it, if it is ASCII.
pub(super) fn read_string(source: &mut ByteSource) -> Result<String> {
    let len = u16::from_be_bytes(source.fixed("a string")?);
    Ok(String::from_utf8_lossy(&source.bytes(len.into(), "a string")?).into())
}

pub(super) fn write_string(sink: &mut ByteSink, text: &str) -> Result<()> {
    sink.write_all(&(text.len() as u16).to_be_bytes())?;
    Ok(sink.write_all(text.as_bytes())?)
}
