//! NumPy's `.npy` format: a signature, a version, a header and the elements.

mod descr;
mod header;

use std::io::Write;

use polyad_array::Array;
use polyad_core::layout::checked_size;
use polyad_core::{DType, Error, Order, Result};

use crate::Format;
use crate::endian::Endian;
use crate::sink::{ByteSink, in_order, stored_order};
use crate::source::ByteSource;
use header::Header;

pub(crate) const SIGNATURE: &[u8] = b"\x93NUMPY";

/// Strings, dates or time spans, for which polyad has no dtype, as they were stored.
#[derive(Clone, Debug)]
pub struct Labels {
    /// NumPy's type string.
    pub descr: String,
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// The order in which the elements lie.
    pub order: Order,
    /// The elements' bytes.
    pub bytes: Array,
}

impl Labels {
    /// The text, if it is one short ASCII string.
    pub(crate) fn word(&self) -> Option<String> {
        const LONGEST: usize = 256;
        let bytes =
            self.bytes.as_bytes().filter(|all| self.shape.is_empty() && all.len() <= LONGEST)?;
        // Zero bytes pad a string, and are three of the four bytes of each ASCII letter in a
        // Unicode one.
        Some(bytes.iter().filter(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect())
    }

    /// Why it cannot be loaded as an array.
    pub(crate) fn refusal(&self) -> Error {
        descr::unsupported(&self.descr)
    }
}

/// What a `.npy` file holds.
pub(crate) enum Item {
    Array(Array),
    Labels(Labels),
}

pub(crate) fn read(source: &mut ByteSource) -> Result<Array> {
    elements(Header::read(source)?, source)
}

pub(crate) fn read_item(source: &mut ByteSource) -> Result<Item> {
    let header = Header::read(source)?;
    let Some(itemsize) = descr::label_size(&header.descr) else {
        return elements(header, source).map(Item::Array);
    };
    let Header { descr, order, shape } = header;
    let size = checked_size("load", &shape)?;
    let bytes = source.array(DType::U8, &[size, itemsize], Order::C, Endian::NATIVE)?;
    Ok(Item::Labels(Labels { descr, shape, order, bytes }))
}

fn elements(header: Header, source: &mut ByteSource) -> Result<Array> {
    let (dtype, endian) = descr::parse(&header.descr)?;
    source.array(dtype, &header.shape, header.order, endian)
}

pub(crate) fn check_dtype(format: Format, dtype: DType) -> Result<()> {
    if dtype == DType::BF16 { Err(format.lacks(dtype)) } else { Ok(()) }
}

pub(crate) fn write(sink: &mut ByteSink, array: &Array) -> Result<()> {
    check_dtype(Format::Npy, array.dtype())?;
    let (descr, order) = (descr::format(array.dtype()), stored_order(array));
    sink.write_all(&Header { descr, order, shape: array.shape().to_vec() }.to_bytes())?;
    sink.array(&in_order(array, order), Endian::NATIVE)
}

pub(crate) fn write_word(sink: &mut ByteSink, word: &str) -> Result<()> {
    let header = Header { descr: format!("|S{}", word.len()), order: Order::C, shape: Vec::new() };
    Ok(sink.write_all(&[&header.to_bytes(), word.as_bytes()].concat())?)
}
