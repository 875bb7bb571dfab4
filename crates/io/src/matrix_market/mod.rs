//! Matrix Market: a banner, comments, a line of sizes, and then a line for each entry.
//!
//! The banner says whether each entry comes with its coordinates or all come column by column, the
//! field of the values, and the symmetry, which leaves out the upper triangle.

mod field;
mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;

/// Some programs write only one `%`.
pub(crate) fn is_signature(start: &[u8]) -> bool {
    let word = start.strip_prefix(b"%%").or(start.strip_prefix(b"%"));
    word.is_some_and(|word| word.to_ascii_lowercase().starts_with(b"matrixmark"))
}
