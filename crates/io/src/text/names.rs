//! Writing and reading the names of columns, so that they stay text and are never taken for values.

use super::cell;

/// What spreadsheets put before a cell to say that it is text.
const TEXT_MARK: char = '\'';

/// The name as a cell.
pub(super) fn write(name: &str, delimiter: char) -> String {
    let marked = if needs_mark(name) { format!("{TEXT_MARK}{name}") } else { name.into() };
    if name.is_empty() || name.contains([delimiter, '"', '#', '\r', '\n']) {
        format!("\"{}\"", marked.replace('"', "\"\""))
    } else {
        marked
    }
}

/// The name in a cell whose quotes have been removed.
pub(super) fn read(cell: &str) -> String {
    cell.strip_prefix(TEXT_MARK).filter(|name| needs_mark(name)).unwrap_or(cell).into()
}

/// Whether it could be taken for a formula or a value. Marks that the name already starts with are
/// ignored, so that such a name also reads back as it was.
fn needs_mark(name: &str) -> bool {
    let bare = name.trim_start_matches(TEXT_MARK).trim();
    bare.starts_with(['=', '+', '-', '@']) || cell::is_number(bare)
}
