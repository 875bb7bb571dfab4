//! NumPy's type strings, such as `<f4`: a byte order, a kind and a size.

use polyad_core::{DType, Error, Kind, Result, error};

use crate::endian::Endian;

const KINDS: [(char, Kind); 5] = [
    ('b', Kind::Bool),
    ('u', Kind::Unsigned),
    ('i', Kind::Signed),
    ('f', Kind::Float),
    ('c', Kind::Complex),
];

const ORDERS: [char; 4] = ['<', '>', '|', '='];

pub(super) fn parse(descr: &str) -> Result<(DType, Endian)> {
    let endian = match descr.chars().next() {
        Some('<') => Endian::Little,
        Some('>') => Endian::Big,
        _ => Endian::NATIVE,
    };
    let mut code = descr.strip_prefix(ORDERS).unwrap_or(descr).chars();
    let letter = code.next();
    let kind = KINDS.iter().find(|&&(known, _)| Some(known) == letter);
    kind.and_then(|&(_, kind)| DType::from_kind(kind, code.as_str().parse().ok()?))
        .map(|dtype| (dtype, endian))
        .ok_or_else(|| unsupported(descr, letter))
}

pub(super) fn is_string(descr: &str) -> bool {
    descr.trim_start_matches(ORDERS).starts_with(['S', 'U'])
}

fn unsupported(descr: &str, letter: Option<char>) -> Error {
    let what = match letter {
        Some('O') => "pickled Python objects",
        Some('S' | 'U' | 'a') => "strings",
        Some('M') => "dates",
        Some('m') => "time spans",
        Some('V') => "raw bytes",
        Some('f' | 'c') => "floats of an unsupported size",
        _ => "an unknown dtype",
    };
    error!(
        DType, "load", "the array holds {what} ({descr:?})";
        "convert it to a numeric dtype with NumPy's `astype`, and save it again"
    )
}

/// In this machine's byte order.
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
