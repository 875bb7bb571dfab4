//! NumPy's `.npy` format: a signature, a version, a header and the elements.

mod descr;
mod header;

use std::io::Write;

use polyad_array::Array;
use polyad_core::{DType, Order, Result};

use crate::Format;
use crate::endian::Endian;
use crate::sink::{Sink, in_order, stored_order};
use crate::source::Source;
use header::Header;

pub(crate) const SIGNATURE: &[u8] = b"\x93NUMPY";

/// What a `.npy` file holds. polyad has no strings, but SciPy's archives name their format in one.
#[derive(Clone)]
pub(crate) enum Item {
    Array(Array),
    Word(String),
}

pub(crate) fn read(source: &mut Source) -> Result<Array> {
    elements(Header::read(source)?, source)
}

/// As `read`, but it also takes one ASCII word, if that ends the source.
pub(crate) fn read_item(source: &mut Source) -> Result<Item> {
    let header = Header::read(source)?;
    if !(header.shape.is_empty() && descr::is_string(&header.descr)) {
        return elements(header, source).map(Item::Array);
    }
    // Zeros pad a string, and are most of each letter of a Unicode one.
    Ok(Item::Word(source.rest()?.into_iter().filter(|&byte| byte != 0).map(char::from).collect()))
}

fn elements(header: Header, source: &mut Source) -> Result<Array> {
    let (dtype, endian) = descr::parse(&header.descr)?;
    source.array(dtype, &header.shape, header.order, endian)
}

pub(crate) fn check_dtype(format: Format, dtype: DType) -> Result<()> {
    if dtype == DType::BF16 { Err(format.lacks(dtype)) } else { Ok(()) }
}

pub(crate) fn write(sink: &mut Sink, array: &Array) -> Result<()> {
    check_dtype(Format::Npy, array.dtype())?;
    let (descr, order) = (descr::format(array.dtype()), stored_order(array));
    sink.write_all(&Header { descr, order, shape: array.shape().to_vec() }.to_bytes())?;
    sink.array(&in_order(array, order), Endian::NATIVE)
}

pub(crate) fn write_word(sink: &mut Sink, word: &str) -> Result<()> {
    let header = Header { descr: format!("|S{}", word.len()), order: Order::C, shape: Vec::new() };
    Ok(sink.write_all(&[&header.to_bytes(), word.as_bytes()].concat())?)
}
