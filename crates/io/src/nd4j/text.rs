//! The text of `Nd4j.writeTxt`: nearly JSON, with an ordering, a shape and the numbers in C order.

use std::io::{self, Write};

use polyad_array::{Array, raw};
use polyad_core::{DType, Layout, Order, Result, Tuple, bail};

use crate::Format;
use crate::sink::{ByteSink, stored_order};
use crate::source::corrupt;
use crate::text::cell::{Decimal, shown};
use crate::text::value::Value;

pub(crate) fn is_signature(text: &str) -> bool {
    let members = text.trim_start().strip_prefix('{');
    members.is_some_and(|members| members.trim_start().starts_with("\"filefrom"))
}

pub(crate) fn read(text: &str) -> Result<Array> {
    let Some((header, shape, data)) = sections(text) else {
        return Err(corrupt("it does not hold a \"shape\", then \"data\", and then a `}`"));
    };
    let lengths = shape.split(',').map(str::trim).filter(|_| !shape.trim().is_empty());
    let shape: Vec<usize> = match lengths.map(str::parse).collect() {
        // An empty array is written with no shape.
        Ok(_) if shape.trim().is_empty() && data.trim() == "[]" => vec![0],
        Ok(shape) => shape,
        Err(_) => return Err(corrupt(format_args!("the shape is {}", shown(shape)))),
    };
    let layout = Layout::contiguous(&shape, Order::C)?;
    let count = words(data).count();
    if count != layout.size() {
        return Err(corrupt(format_args!("it has {count} numbers for shape {}", Tuple(&shape))));
    }
    let array = raw::with_bytes("load", DType::F64, layout, |bytes| {
        for (value, word) in bytemuck::cast_slice_mut(bytes).iter_mut().zip(words(data)) {
            let Some(number) = number(word) else {
                let before = &text[..word.as_ptr().addr() - text.as_ptr().addr()];
                let line = before.matches('\n').count() + 1;
                bail!(Format, "load", "line {line}: {} is not a number", shown(word); "mend it");
            };
            *value = number;
        }
        Ok(())
    })?;
    array.contiguous(if header.contains("\"f\"") { Order::F } else { Order::C })
}

/// What comes before the shape, the shape within its brackets, and the data.
fn sections(text: &str) -> Option<(&str, &str, &str)> {
    let (header, rest) = text.split_once("\"shape\":")?;
    let (shape, rest) = rest.trim_start().strip_prefix('[')?.split_once(']')?;
    Some((header, shape, rest.split_once("\"data\":")?.1.trim_end().strip_suffix('}')?))
}

/// The numbers in the data, as text. Brackets are ignored, since they need not follow the shape.
/// Old releases let the caller choose the separator.
fn words(data: &str) -> impl Iterator<Item = &str> {
    let words = data.split(|c: char| c.is_ascii_whitespace() || c == '[' || c == ']');
    words.map(|word| word.trim_matches(',')).filter(|word| !word.bytes().all(is_separator))
}

/// A question mark is not a separator: it is what `∞` becomes in a charset that lacks that sign.
fn is_separator(byte: u8) -> bool {
    byte.is_ascii_punctuation() && byte != b'?'
}

fn number(word: &str) -> Option<f64> {
    match word {
        "∞" => Some(f64::INFINITY),
        "-∞" => Some(f64::NEG_INFINITY),
        // Old releases put commas between thousands. But in a number without a point, a comma might
        // be a decimal mark.
        _ if word.contains(',') && !word.contains('.') => None,
        _ => f64::parse(&Decimal::Point.normalise(word)?),
    }
}

/// ND4J's reader relies on the header having five lines, and on a line for each row along the last
/// axis.
pub(crate) fn write(sink: &mut ByteSink, array: &Array) -> Result<()> {
    check_exact(array)?;
    let ordering = if stored_order(array) == Order::F { 'f' } else { 'c' };
    let shape = if array.shape() == [0] { &[] } else { array.shape() };
    writeln!(sink, "{{\n\"filefrom\": \"dl4j\",\n\"ordering\": \"{ordering}\",")?;
    writeln!(sink, "\"shape\":\t{shape:?},\n\"data\":")?;
    if array.size() == 0 {
        return Ok(sink.write_all(b"[]\n}\n")?);
    }
    let (rank, mut index) = (shape.len(), vec![0; shape.len()]);
    sink.write_all(&b"[".repeat(rank))?;
    sink.values(array, |out, value: f64| {
        spell(out, value)?;
        let is_carried = |(at, len): &(&mut usize, &usize)| **at + 1 == **len;
        let ended = index.iter_mut().zip(shape).rev().take_while(is_carried).map(|(at, _)| *at = 0);
        let ended = ended.count();
        out.extend(std::iter::repeat_n(b']', ended));
        if ended == rank {
            return Ok(());
        }
        index[rank - ended - 1] += 1;
        match ended {
            0 => out.write_all(b", "),
            _ => write!(out, ",\n{:1$}{2:[<3$}", "", rank - ended, "", ended),
        }
    })?;
    Ok(sink.write_all(b"\n}\n")?)
}

fn spell(out: &mut Vec<u8>, value: f64) -> io::Result<()> {
    match value {
        f64::INFINITY => out.write_all("∞".as_bytes()),
        f64::NEG_INFINITY => out.write_all("-∞".as_bytes()),
        _ => write!(out, "{value:E}"),
    }
}

/// Refuses values that `F64` cannot hold exactly, since the format stores no dtype and loads as
/// `F64`.
fn check_exact(array: &Array) -> Result<()> {
    if array.dtype().is_complex() {
        return Err(Format::Nd4jText.lacks(array.dtype()));
    }
    if matches!(array.dtype(), DType::I64 | DType::U64)
        && !array.astype(DType::F64)?.astype(array.dtype())?.array_equal(array)?
    {
        bail!(
            DType, "save", "the nd4j-text format holds float64, which would round some of these {}",
            array.dtype(); "save them as nd4j, or convert them with `astype`"
        );
    }
    Ok(())
}
