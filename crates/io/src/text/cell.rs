//! What a cell is, and the ways in which people spell numbers.

use std::borrow::Cow;

use polyad_core::Complex;

use super::value::{Value, truth};

const MISSING: [&str; 8] = ["", "NA", "N/A", "#N/A", "null", "None", "-", "?"];
/// Words that may stand for a missing value, but may mean something else. So they count neither as
/// gaps nor as names.
const OTHER_GAPS: [&str; 4] = [".", "n.a.", "n.d.", "NaT"];
/// How spreadsheets and Microsoft's C library spell what is not finite.
const NOT_FINITE: [(&str, &str); 5] =
    [("∞", "inf"), ("1.#INF", "inf"), ("1.#IND", "nan"), ("1.#QNAN", "nan"), ("1.#SNAN", "nan")];
/// The marks that may separate thousands. So may whichever of the point and the comma is not the
/// decimal mark.
const GROUP_MARKS: [char; 6] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’'];

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    /// `cell` with a decimal point, ASCII signs and no marks between thousands. `None` if a mark is
    /// in an impossible position.
    pub fn normalise(self, cell: &str) -> Option<Cow<'_, str>> {
        let (mark, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let is_plain = |byte: u8| {
            byte.is_ascii_alphanumeric()
                || b"+-()".contains(&byte)
                || byte == b'.' && self == Self::Point
        };
        if cell.bytes().all(is_plain) {
            return Some(cell.into());
        }
        let cell = cell.replace('−', "-");
        let (sign, unsigned) = cell.split_at(usize::from(cell.starts_with(['+', '-'])));
        let unpadded = unsigned.trim_end_matches('0');
        if let Some((_, plain)) = NOT_FINITE.iter().find(|(spelling, _)| *spelling == unpadded) {
            return Some([sign, plain].concat().into());
        }
        let is_group_mark = |c: char| c == other || GROUP_MARKS.contains(&c);
        let (whole, fraction) = unsigned.split_at(unsigned.find(mark).unwrap_or(unsigned.len()));
        let groups: Vec<_> = whole.split(is_group_mark).collect();
        let is_valid = !fraction.contains(is_group_mark)
            && fraction != ","
            && (groups.len() == 1 || are_thousands(&groups));
        is_valid.then(|| [sign, &groups.concat(), &fraction.replace(mark, ".")].concat().into())
    }

    /// The cell's value under this mark.
    pub fn read(self, cell: &str) -> Option<Complex<f64>> {
        Value::parse(&self.normalise(cell)?)
    }
}

fn are_thousands(groups: &[&str]) -> bool {
    groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()))
        && (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3)
}

/// Whether it is a number under either decimal mark.
pub(crate) fn is_number(cell: &str) -> bool {
    Decimal::Point.read(cell).or_else(|| Decimal::Comma.read(cell)).is_some()
}

/// Whether it is empty, or says that there is no value.
pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether a cell that is not a number still stands for a value and not a name: a date, a price, a
/// bound, a failed formula.
pub(super) fn is_figure(cell: &str) -> bool {
    cell.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_numeric)
        || cell.starts_with(['<', '>'])
        || OTHER_GAPS.iter().any(|word| word.eq_ignore_ascii_case(cell))
        // Fortran writes asterisks for a number that is too wide to show.
        || cell.len() > 3 && cell.bytes().all(|byte| byte == b'*')
        || truth(cell).is_some()
        || starts_with_spreadsheet_error(cell)
}

/// Whether it is like `2.5-120`, which is how Fortran writes an exponent of three digits.
pub(super) fn may_lack_its_exponents_letter(cell: &str) -> bool {
    let parts = cell.split_at_checked(cell.len().saturating_sub("-120".len()));
    parts.is_some_and(|(mantissa, exponent)| {
        mantissa.contains('.')
            && exponent.starts_with(['+', '-'])
            && f64::parse(&format!("{mantissa}e{exponent}")).is_some()
    })
}

/// Whether it starts with a spreadsheet's error, such as `#DIV/0!`, `#NAME?` or `#N/A` in any
/// language, or with the `###` of a number that is too wide to show.
pub(super) fn starts_with_spreadsheet_error(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('#') else { return false };
    let (word, after) = rest.split_at(rest.find([',', ';', '\t', '|', ' ']).unwrap_or(rest.len()));
    let next = after.chars().skip(1).find(|c| !c.is_whitespace());
    if word.len() >= 2 && word.bytes().all(|byte| byte == b'#') {
        return !after.starts_with(' ') && next.is_some_and(|c| c.is_ascii_digit() || c == '-');
    }
    let is_in_capitals = word.contains(char::is_uppercase) && !word.contains(char::is_lowercase);
    let is_not_available = word == "NV" || word.chars().nth(1) == Some('/');
    let starts_sentence = after.starts_with(' ') && next.is_some_and(char::is_alphabetic);
    is_in_capitals && (word.ends_with(['!', '?']) || is_not_available) && !starts_sentence
}

/// The cell in quotes for a message, shortened if it is long.
pub(crate) fn shown(cell: &str) -> String {
    match cell.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &cell[..end]),
        None => format!("{cell:?}"),
    }
}
