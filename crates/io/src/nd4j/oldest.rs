//! The two streams of releases before 0.4-rc3.9, which have no shape record.

use polyad_array::Array;
use polyad_core::{Result, bail};

use super::buffer::{Header, read_string};
use super::record::Record;
use crate::source::{ByteSource, corrupt, length, rank, vector};
use crate::text::cell::shown;
use crate::text::value::Value;

pub(super) const SIGNATURE_BYTES: usize = 8;

/// The reader for a file that starts with these bytes, if it is in one of the two formats.
pub(super) fn reader(start: &[u8]) -> Option<fn(&mut ByteSource) -> Result<Array>> {
    match start {
        [0, 0, 0, 0..=64, ..] => Some(read_buffered),
        [0, b'r', 0, 0, 0, _, 0, b'c' | b'f', ..] => Some(read_spelled),
        _ => None,
    }
}

/// The format that has the rank, the lengths, the strides, two words and a buffer.
fn read_buffered(source: &mut ByteSource) -> Result<Array> {
    let axes = rank(int(source)?)?;
    let record = layout(source, axes)?;
    if !["float", "double"].contains(&read_string(source)?.as_str()) {
        bail!(
            Format, "load", "the file starts like ND4J's oldest format, but the rest does not match";
            "check that it is a file of arrays"
        );
    }
    if read_string(source)? != "real" {
        bail!(DType, "load", "the array is of ND4J's old complex kind"; "save its two parts apart");
    }
    record.arrange(&Header::read(source)?.values(source)?)
}

/// The format that has a mark, the rank, an order, the lengths, the strides and an offset. The
/// whole buffer that the array views follows, as decimal text.
fn read_spelled(source: &mut ByteSource) -> Result<Array> {
    let [.., axes, _, _] = source.fixed::<SIGNATURE_BYTES>("the header")?;
    let record = layout(source, rank(axes.into())?)?;
    let offset = length(int(source)?, "the offset")?;
    let rest = source.rest()?;
    let (mut rest, mut values) = (&rest[..], Vec::new());
    let mut strings = ByteSource::of_slice(&mut rest);
    while !strings.is_at_end()? {
        let (word, end) = (read_string(&mut strings)?, read_string(&mut strings)?);
        let value = f64::parse(&word).filter(|_| end == "\n");
        values
            .push(value.ok_or_else(|| corrupt(format_args!("{} is not a number", shown(&word))))?);
    }
    record.view(&vector(values)?, offset)?.copy()
}

fn layout(source: &mut ByteSource, axes: usize) -> Result<Record> {
    let numbers = (0..2 * axes).map(|_| int(source)).collect::<Result<Vec<_>>>()?;
    Record::new(&numbers[..axes], &numbers[axes..], 0)
}

fn int(source: &mut ByteSource) -> Result<i64> {
    Ok(i32::from_be_bytes(source.fixed("the header")?).into())
}
