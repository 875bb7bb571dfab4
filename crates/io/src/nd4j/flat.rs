//! FlatArray: a FlatBuffers table of a shape record, the elements' bytes, a dtype and a byte order.
//!
//! One flat table is framed by only a few offsets, so this module reads and writes them itself. The
//! FlatBuffers library would follow them in `unsafe` code, and build a second copy of the array to
//! write it.

use std::io::Write;

use polyad_array::Array;
use polyad_core::{Order, Result, bail};

use super::record::Record;
use super::types::Type;
use crate::Format;
use crate::endian::Endian;
use crate::sink::ByteSink;
use crate::source::{ByteSource, corrupt};

const SHAPE: usize = 0;
const BUFFER: usize = 1;
const DTYPE: usize = 2;
const BYTE_ORDER: usize = 3;

pub(crate) fn read(bytes: &[u8]) -> Result<Array> {
    let Some((numbers, mut buffer, code, byte_order)) = fields(bytes) else {
        return Err(corrupt("an offset of its FlatBuffers table leads outside it"));
    };
    let numbers = numbers.as_chunks().0.iter().map(|&bytes| i64::from_le_bytes(bytes));
    let record = Record::parse(&Vec::from_iter(numbers.take(Record::LONGEST + 1)))?;
    let dtype = Type::dtype_where(|known| known.code == code, code)?;
    let endian = match byte_order {
        0 => Endian::Little,
        1 => Endian::Big,
        _ => return Err(corrupt(format_args!("the byte order is {byte_order}"))),
    };
    let count = buffer.len().div_ceil(dtype.itemsize());
    record.arrange(&ByteSource::of_slice(&mut buffer).array(dtype, &[count], Order::C, endian)?)
}

fn fields(bytes: &[u8]) -> Option<(&[u8], &[u8], u8, u8)> {
    let table = Table::root(bytes)?;
    let (shape, buffer) = (table.vector(SHAPE, size_of::<i64>())?, table.vector(BUFFER, 1)?);
    Some((shape, buffer, table.byte(DTYPE)?, table.byte(BYTE_ORDER)?))
}

/// Its methods give `None` for an offset that leads outside the bytes.
struct Table<'a> {
    bytes: &'a [u8],
    position: usize,
    /// For each field, its distance from the table's position, or zero if it has its default.
    slots: &'a [[u8; 2]],
}

impl<'a> Table<'a> {
    fn root(bytes: &'a [u8]) -> Option<Self> {
        let position = u32::from_le_bytes(at(bytes, 0)?) as usize;
        let back = i32::from_le_bytes(at(bytes, position)?) as isize;
        let vtable = bytes.get(position.checked_sub_signed(back)?..)?;
        let slots = vtable.get(4..u16::from_le_bytes(at(vtable, 0)?).into())?.as_chunks().0;
        Some(Self { bytes, position, slots })
    }

    /// The field's position, unless it has its default.
    fn field(&self, slot: usize) -> Option<usize> {
        let distance = u16::from_le_bytes(*self.slots.get(slot)?);
        (distance != 0).then(|| self.position + usize::from(distance))
    }

    fn byte(&self, slot: usize) -> Option<u8> {
        self.field(slot).map_or(Some(0), |field| self.bytes.get(field).copied())
    }

    fn vector(&self, slot: usize, itemsize: usize) -> Option<&'a [u8]> {
        let Some(field) = self.field(slot) else { return Some(&[]) };
        let distance = u32::from_le_bytes(at(self.bytes, field)?) as usize;
        let (count, items) = self.bytes[field..].get(distance..)?.split_first_chunk()?;
        items.get(..(u32::from_le_bytes(*count) as usize).checked_mul(itemsize)?)
    }
}

fn at<const N: usize>(bytes: &[u8], position: usize) -> Option<[u8; N]> {
    bytes.get(position..)?.first_chunk().copied()
}

/// Writes in C order and little-endian, since for some dtypes ND4J assumes both.
pub(crate) fn write(sink: &mut ByteSink, array: &Array) -> Result<()> {
    // The root's offset, the vtable and the table come first. Padding aligns each vector's items to 8.
    const TABLE: u32 = 16;
    const SHAPE_VECTOR: u32 = 36;

    let of_type = Type::of(array.dtype(), Format::FlatArray)?;
    let record = Record::numbers(array.shape(), Order::C, of_type.flag)?;
    let buffer_vector = SHAPE_VECTOR + 4 + 8 * record.len() as u32 + 4;
    let nbytes = array.nbytes();
    if nbytes > (i32::MAX as u32 - buffer_vector - 4) as usize {
        bail!(Shape, "save", "{nbytes} bytes are more than a FlatArray holds"; "save it as nd4j");
    }
    let vtable: [u16; 6] = [12, 16, 4, 8, 12, 13];
    let mut header = TABLE.to_le_bytes().to_vec();
    header.extend(vtable.map(u16::to_le_bytes).as_flattened());
    let table =
        [size_of_val(&vtable) as u32, SHAPE_VECTOR - (TABLE + 4), buffer_vector - (TABLE + 8)];
    header.extend(table.map(u32::to_le_bytes).as_flattened());
    header.extend([of_type.code, 0]);
    header.resize(SHAPE_VECTOR as usize, 0);
    header.extend((record.len() as u32).to_le_bytes());
    header.extend(record.into_iter().flat_map(i64::to_le_bytes));
    header.resize(buffer_vector as usize, 0);
    header.extend((nbytes as u32).to_le_bytes());
    sink.write_all(&header)?;
    sink.array(array, Endian::Little)
}
