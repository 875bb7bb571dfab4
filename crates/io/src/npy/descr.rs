//! NumPy's type strings. NumPy writes a byte order, a kind and a size, as in `<f4`. But it reads
//! whatever `numpy.dtype` accepts, and other writers rely on that.

use std::ffi::c_long;

use polyad_core::{DType, Error, Kind, Result, error};

use crate::endian::Endian;

const KINDS: [(char, Kind); 5] = [
    ('b', Kind::Bool),
    ('u', Kind::Unsigned),
    ('i', Kind::Signed),
    ('f', Kind::Float),
    ('c', Kind::Complex),
];

/// The letters and names of C's types, and what they are on this machine.
const ALIASES: [(&[&str], Kind, usize); 18] = [
    (&["?", "bool_"], Kind::Bool, 1),
    (&["b", "byte"], Kind::Signed, 1),
    (&["B", "ubyte"], Kind::Unsigned, 1),
    (&["h", "short"], Kind::Signed, 2),
    (&["H", "ushort"], Kind::Unsigned, 2),
    (&["i", "intc"], Kind::Signed, 4),
    (&["I", "uintc"], Kind::Unsigned, 4),
    (&["l", "long"], Kind::Signed, size_of::<c_long>()),
    (&["L", "ulong"], Kind::Unsigned, size_of::<c_long>()),
    (&["q", "longlong"], Kind::Signed, 8),
    (&["Q", "ulonglong"], Kind::Unsigned, 8),
    (&["n", "p", "int", "int_", "intp"], Kind::Signed, size_of::<isize>()),
    (&["N", "P", "uint", "uintp"], Kind::Unsigned, size_of::<usize>()),
    (&["e", "half"], Kind::Float, 2),
    (&["f", "single"], Kind::Float, 4),
    (&["d", "double", "float"], Kind::Float, 8),
    (&["F", "csingle"], Kind::Complex, 8),
    (&["D", "cdouble", "complex"], Kind::Complex, 16),
];

const ORDERS: [char; 4] = ['<', '>', '|', '='];

pub(super) fn parse(descr: &str) -> Result<(DType, Endian)> {
    let endian = match descr.chars().next() {
        Some('<') => Endian::Little,
        Some('>') => Endian::Big,
        _ => Endian::NATIVE,
    };
    let code = without_order(descr);
    let sized = KINDS.iter().find_map(|&(letter, kind)| {
        DType::from_kind(kind, code.strip_prefix(letter)?.parse().ok()?)
    });
    let alias = || {
        let &(_, kind, size) = ALIASES.iter().find(|(names, ..)| names.contains(&code))?;
        DType::from_kind(kind, size)
    };
    let named = || DType::all().find(|dtype| dtype.name() == code);
    Ok((sized.or_else(alias).or_else(named).ok_or_else(|| unsupported(descr))?, endian))
}

/// The size of an element in bytes, if the type is a string, a date or a time span.
pub(super) fn label_size(descr: &str) -> Option<usize> {
    let is_unit = |unit: &str| unit.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let size = match without_order(descr).split_at_checked(1)? {
        ("S", len) => len.parse().ok()?,
        ("U", len) => len.parse::<usize>().ok()?.checked_mul(size_of::<char>())?,
        ("M" | "m", "8") => 8,
        ("M" | "m", unit) if is_unit(unit.strip_prefix("8[")?.strip_suffix(']')?) => 8,
        _ => return None,
    };
    (size > 0).then_some(size)
}

fn without_order(descr: &str) -> &str {
    descr.strip_prefix(ORDERS).unwrap_or(descr)
}

pub(super) fn unsupported(descr: &str) -> Error {
    let code = without_order(descr);
    let what = match code.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(code) {
        "O" | "object" => "pickled Python objects",
        "S" | "U" | "a" | "bytes" | "str" | "unicode" => "strings",
        "M" | "datetime" => "dates",
        "m" | "timedelta" => "time spans",
        "V" | "void" => "raw bytes",
        "f" | "c" | "g" | "G" | "float" | "complex" | "longdouble" | "clongdouble" => {
            "floats of an unsupported size"
        }
        _ => "an unknown dtype",
    };
    error!(
        DType, "load", "the array holds {what} ({descr:?})";
        "convert it to a numeric dtype with NumPy's `astype`, and save it again"
    )
}

/// The type string of `dtype`, in this machine's byte order.
pub(super) fn format(dtype: DType) -> String {
    let order = match (dtype.itemsize(), Endian::NATIVE) {
        (1, _) => '|',
        (_, Endian::Little) => '<',
        (_, Endian::Big) => '>',
    };
    let (letter, _) =
        KINDS.iter().find(|(_, kind)| *kind == dtype.kind()).expect("each kind has a letter");
    format!("{order}{letter}{}", dtype.itemsize())
}
