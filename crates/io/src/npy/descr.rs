//! NumPy's type strings, such as `<f4`: a byte order, a kind and a size.

use polyad_core::{DType, Error, Kind, Result, error};

const KINDS: [(char, Kind); 5] = [
    ('b', Kind::Bool),
    ('u', Kind::Unsigned),
    ('i', Kind::Signed),
    ('f', Kind::Float),
    ('c', Kind::Complex),
];

const NATIVE: char = if cfg!(target_endian = "little") { '<' } else { '>' };
const SWAPPED: char = if cfg!(target_endian = "little") { '>' } else { '<' };

/// The dtype, and whether its bytes are in the opposite order to this machine's.
pub(super) fn parse(descr: &str) -> Result<(DType, bool)> {
    let mut code = descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr).chars();
    let letter = code.next();
    let kind = KINDS.iter().find(|&&(known, _)| Some(known) == letter);
    kind.and_then(|&(_, kind)| DType::from_kind(kind, code.as_str().parse().ok()?))
        .map(|dtype| (dtype, descr.starts_with(SWAPPED)))
        .ok_or_else(|| unsupported(descr, letter))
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

pub(super) fn format(dtype: DType, is_swapped: bool) -> String {
    let order = match (dtype.itemsize(), is_swapped) {
        (1, _) => '|',
        (_, false) => NATIVE,
        (_, true) => SWAPPED,
    };
    let (letter, _) =
        KINDS.iter().find(|(_, kind)| *kind == dtype.kind()).expect("each kind has a letter");
    format!("{order}{letter}{}", dtype.itemsize())
}
