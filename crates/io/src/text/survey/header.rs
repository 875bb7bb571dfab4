//! Finding the names of the columns, and R's names of the rows.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use polyad_core::{Result, bail};

use super::{Sample, are_adjacent};
use crate::text::cell;
use crate::text::rows::{Row, SPACES};

impl<'a> Sample<'a> {
    /// The last row above the data that has a name for its last column.
    pub(super) fn header<'r>(
        &self,
        above: &[&'r Row<'a>],
        data: &[&Row],
        widths: RangeInclusive<usize>,
    ) -> Result<Option<&'r Row<'a>>> {
        if let Some(at) = above.iter().rposition(|row| widths.contains(&row.extent().end)) {
            // If the row above it has as many cells, that row has the names and this one has units;
            // unless a title could well have as many cells.
            let is_unit = |cell: &Cow<str>| cell::is_missing(cell) || cell.starts_with(['[', '(']);
            let is_unlike_title = self.delimiter != SPACES
                && (above[at].extent().len() > 2
                    || above[at].cells[..above[at].extent().end].iter().any(is_unit));
            let names = above[..at].last().filter(|upper| {
                is_unlike_title
                    && are_adjacent(upper, above[at])
                    && upper.extent().end == above[at].extent().end
                    && upper.extent().start <= above[at].extent().start
            });
            return Ok(Some(names.unwrap_or(&above[at])));
        }
        let Some(last) = above.last() else { return Ok(None) };
        let (names, width) = (last.extent().end, *widths.start());
        let is_declared = self.options.header == Some(true);
        if (is_declared || last.extent().len() > 1) && last.cells.len() == *widths.end() {
            return Ok(Some(last));
        }
        // With spaces as the delimiter, any title has several cells.
        let seems_header = self.delimiter != SPACES && last.extent().len() > 1;
        if is_declared || seems_header && data.first().is_some_and(|row| are_adjacent(last, row)) {
            bail!(
                Format, "loadtxt", "line {} has {names} names, but the rows below have {width} \
                columns", self.line(last);
                "give each column a name, or set `skip_rows` to {}", self.line(last)
            );
        }
        Ok(None)
    }

    /// Whether the first column holds row names. R gives it no name, and quotes it as text.
    pub(super) fn has_row_names(&self, header: &Row, data: &[&Row], width: usize) -> bool {
        let is_short = header.extent() == (0..width - 1);
        if data.is_empty() || !is_short && header.extent() != (1..width) {
            return false;
        }
        // The rest of the line after a quoted name. A quoted number with a comma is not a name,
        // since it is quoted only because of the comma.
        let after_name = |row: &&Row| {
            let (name, rest) = self.line_of(row).strip_prefix('"')?.split_once('"')?;
            (!(name.contains(',') && cell::is_number(name))).then_some(rest)
        };
        let has_bare_number = |row: &&Row| {
            let mut outside_quotes =
                after_name(row).into_iter().flat_map(|rest| rest.split('"').step_by(2));
            outside_quotes.any(|part| part.contains(|c: char| c.is_ascii_digit()))
        };
        let are_quoted = data.iter().all(|row| after_name(row).is_some())
            && data.iter().any(has_bare_number)
            && self.line_of(header).ends_with('"');
        let is_word =
            |row: &&Row| !cell::is_number(&row.cells[0]) && !cell::is_missing(&row.cells[0]);
        let is_unlike_title = self.options.header == Some(true)
            || self.delimiter != SPACES && width > 2 && are_adjacent(header, data[0]);
        are_quoted || is_short && is_unlike_title && data.iter().all(is_word)
    }

    /// Unquoted, R's header looks like a title, and its row names like a column that counts from 1.
    pub(super) fn refuse_doubtful_row_names(&self, title: &Row, data: &[&Row]) -> Result<()> {
        let (names, line) = (title.cells.len(), self.line(title));
        let is_numbered = |(row, number): (&&Row, usize)| {
            row.cells.len() == names + 1 && row.cells[0].parse() == Ok(number)
        };
        if names > 1
            && data.len() > 1
            && are_adjacent(title, data[0])
            && data.iter().zip(1..).all(is_numbered)
        {
            bail!(
                Format, "loadtxt", "line {line} has {names} names for {} columns, so column 1 may \
                hold R's row names", names + 1;
                "set `columns` to leave them out, or `skip_rows` to {line} if the line is a title"
            );
        }
        Ok(())
    }
}
