//! Matrix Market: a banner, comments, a line of sizes, and then a line for each entry.
//!
//! The banner says three things: whether each entry comes with its coordinates or all come column
//! by column; the field, which is the type of the values; and the symmetry. A file with a symmetry
//! leaves out the upper triangle.

mod field;
mod read;
mod write;

use crate::text::cell::is_number;
pub(crate) use read::read;
pub(crate) use write::write;

/// The most bytes that may come before the banner.
const LONGEST_PREAMBLE: usize = 64 << 10;

/// Where the banner starts, if one comes before any line of numbers. People indent it, and put empty
/// lines or notes above it.
pub(crate) fn find_banner(text: &str) -> Option<usize> {
    let mut start = 0;
    let preamble = (LONGEST_PREAMBLE..text.len()).find_map(|end| text.get(..end)).unwrap_or(text);
    for line in preamble.split_inclusive(['\n', '\r']) {
        if line
            .split([' ', '\t', ',', ';', '\n', '\r'])
            .find(|word| !word.is_empty())
            .is_some_and(is_number)
        {
            return None;
        }
        if banner_words(line).is_some() {
            return Some(start);
        }
        start += line.len();
    }
    None
}

/// The words that follow the format's name in a banner, in lower case. Some programs write only one
/// `%`.
fn banner_words(line: &str) -> Option<String> {
    let line = line.trim_start().strip_prefix('%')?.trim_start_matches('%').to_ascii_lowercase();
    let words = line.trim_start().strip_prefix("matrixmarket")?;
    // If a space follows the `%`, the line may be a comment that only mentions the format.
    (!line.starts_with(' ') || words.starts_with(" matrix ")).then(|| words.into())
}
