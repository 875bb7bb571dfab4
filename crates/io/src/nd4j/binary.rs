//! The binary stream of `Nd4j.write`: a buffer with the shape record, and one with the elements.

use polyad_array::Array;
use polyad_core::{DType, Result, Tuple, bail};

use super::buffer::{self, Header, Mode};
use super::record::Record;
use super::types::Type;
use super::{compressed, oldest};
use crate::Format;
use crate::sink::{ByteSink, in_order, stored_order};
use crate::source::{ByteSource, corrupt, vector};

pub(crate) fn is_signature(start: &[u8]) -> bool {
    buffer::starts_with_mode(start) || oldest::reader(start).is_some()
}

pub(crate) fn read(source: &mut ByteSource, limit: u64) -> Result<Array> {
    if let Some(read) = oldest::reader(source.peek(oldest::SIGNATURE_BYTES)?) {
        return read(source);
    }
    let record = read_record(source)?;
    // An empty array has no buffer of elements in ND4J, so it may have none in the file.
    if record.is_empty() && source.is_at_end()? {
        return Array::zeros(&record.shape, Type::dtype_in(record.flags)?);
    }
    let header = Header::read(source)?;
    record.arrange(&match header.type_name.as_str() {
        compressed::TYPE_NAME => compressed::read(source, header.mode, limit)?,
        _ => header.values(source)?,
    })
}

fn read_record(source: &mut ByteSource) -> Result<Record> {
    let header = Header::read(source)?;
    if header.count > Record::LONGEST || !["INT", "LONG"].contains(&header.type_name.as_str()) {
        return Err(corrupt("the first buffer is not a shape record"));
    }
    let record = Record::parse(&header.values(source)?.astype(DType::I64)?.to_vec()?)?;
    if header.mode == Mode::Short && record.flags != 0 {
        return Err(corrupt("the shape record has an offset, which ND4J never writes"));
    }
    Ok(record)
}

pub(crate) fn write(
    sink: &mut ByteSink,
    array: &Array,
    format: Format,
    is_compressed: bool,
) -> Result<()> {
    let of_type = Type::of(array.dtype(), format)?;
    let (mode, flag) = match format {
        Format::Nd4jBeta3 => check_for_beta3(array).map(|()| (Mode::Beta3, 0))?,
        _ => (Mode::Current, of_type.flag),
    };
    let order = stored_order(array);
    buffer::write(sink, mode, "LONG", &vector(Record::numbers(array.shape(), order, flag)?)?)?;
    let values = in_order(array, order);
    if is_compressed && array.size() > 0 {
        compressed::write(sink, mode, of_type, &values)
    } else {
        buffer::write(sink, mode, of_type.name, &values)
    }
}

fn check_for_beta3(array: &Array) -> Result<()> {
    if !matches!(array.dtype(), DType::F32 | DType::F64) {
        return Err(Format::Nd4jBeta3.lacks(array.dtype()));
    }
    if array.size() == 0 {
        bail!(
            Shape, "save", "the nd4j-beta3 format cannot hold the empty shape {}", Tuple(array.shape());
            "save it as nd4j"
        );
    }
    Ok(())
}
