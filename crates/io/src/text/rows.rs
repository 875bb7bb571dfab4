//! Cutting text into rows and cells.

use std::borrow::Cow;
use std::ops::Range;

use csv_core::ReadRecordResult;
use memchr::{memchr_iter, memchr2};
use polyad_core::{Result, bail};

use super::cell;

/// The delimiter that stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';

pub(super) const QUOTED_GAP: &str = "\"\"";

#[derive(Clone, Debug, Default)]
pub(super) struct Row<'a> {
    /// Where it lies in the text, with its line end.
    pub span: Range<usize>,
    /// The cells, without quotes or padding.
    pub cells: Vec<Cow<'a, str>>,
}

impl Row<'_> {
    /// The columns from the first cell that is not empty to the last.
    pub fn extent(&self) -> Range<usize> {
        let is_filled = |cell: &Cow<str>| !cell.is_empty();
        let end = self.cells.iter().rposition(is_filled).map_or(0, |last| last + 1);
        self.cells.iter().position(is_filled).unwrap_or(0)..end
    }
}

/// A reader of one row after another.
pub(super) struct Rows<'a> {
    text: &'a str,
    /// The start of the next line.
    pub position: usize,
    delimiter: u8,
    comments: &'a [String],
    keeps_quoted_gaps: bool,
    /// Built for the first row with a quote.
    quoted: Option<Box<QuotedRows>>,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, position: usize, delimiter: u8, comments: &'a [String]) -> Self {
        Self { text, position, delimiter, comments, keeps_quoted_gaps: false, quoted: None }
    }

    /// In a table of one column, a gap is written as `""` to tell it from an empty line.
    pub fn keeping_quoted_gaps(self, is_one_column: bool) -> Self {
        Self { keeps_quoted_gaps: is_one_column, ..self }
    }

    /// Reads the next row that is neither empty nor a comment, if there is one.
    pub fn read_filled(&mut self, row: &mut Row<'a>) -> Result<bool> {
        while self.position < self.text.len() {
            if self.read(row)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Reads the next line, or several if a quoted cell spans them. Returns whether any cell is
    /// filled.
    pub fn read(&mut self, row: &mut Row<'a>) -> Result<bool> {
        let (start, rest) = (self.position, &self.text[self.position..]);
        let (line, after) = split_line(rest);
        let content = self.comments.iter().fold(line, |line, marker| self.before(marker, line));
        self.position = self.text.len() - after.len();
        row.cells.clear();
        if content.contains('"') {
            let delimiter = self.delimiter;
            let quoted = self.quoted.get_or_insert_with(|| Box::new(QuotedRows::new(delimiter)));
            let source = if content.len() < line.len() { content } else { rest };
            let record = &source[..quoted.split(source, &mut row.cells)];
            if row.cells.is_empty() {
                row.cells.push("".into());
            }
            if record.trim_end().len() > line.len() {
                if !has_paired_quotes(record) {
                    bail!(
                        Format, "loadtxt", "line {}: a quote is never closed",
                        line_number(self.text, start); "close it, or set `skip_rows` to pass it"
                    );
                }
                self.position = start + record.len();
            }
        } else if self.delimiter == SPACES {
            row.cells.extend(content.split_ascii_whitespace().map(Cow::from));
        } else {
            let mut cell_start = 0;
            let ends = content.bytes().enumerate().filter(|&(_, byte)| byte == self.delimiter);
            for end in ends.map(|(end, _)| end).chain([content.len()]) {
                row.cells.push(content[cell_start..end].trim().into());
                cell_start = end + 1;
            }
        }
        row.span = start..self.position;
        Ok(!row.extent().is_empty() || self.keeps_quoted_gaps && content.trim() == QUOTED_GAP)
    }

    /// The line without its comment. A marker after a word, as in the name `Item #`, is just text, and
    /// so are `#N/A` and `1.#INF`.
    fn before(&self, marker: &str, line: &'a str) -> &'a str {
        let Some(first) = marker.chars().next() else { return line };
        let starts_comment = |&at: &usize| {
            let (before, after) = (line[..at].trim_end(), &line[at..]);
            let Some(remark) = after.strip_prefix(marker) else { return false };
            // A marker with space on both sides is not part of a label. So it starts a comment if
            // any cell before it is a number, and not only if the last one is.
            let stands_apart = before.len() < at
                && remark.starts_with([' ', '\t'])
                && (self.delimiter == SPACES || !remark.contains(char::from(self.delimiter)));
            let cells = before.rsplit([self.delimiter.into(), ' ', '\t']);
            let mut cells = cells.take(if stands_apart { usize::MAX } else { 1 });
            let is_in_cell = cell::starts_with_spreadsheet_error(after)
                || line[..at].ends_with("1.") && after.starts_with('#');
            !is_in_cell
                && (before.is_empty()
                    || cells.any(|cell| cell::is_number(cell.trim_matches('"')))
                        && has_paired_quotes(before))
        };
        // A few tries are plenty, and keep a line of nothing but markers from taking quadratic time.
        let markers = line.match_indices(first).map(|(at, _)| at);
        &line[..markers.take(64).find(starts_comment).unwrap_or(line.len())]
    }
}

/// csv's parser with its buffers.
struct QuotedRows {
    parser: csv_core::Reader,
    is_spaced: bool,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl QuotedRows {
    fn new(delimiter: u8) -> Self {
        let parser = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        Self { parser, is_spaced: delimiter == SPACES, bytes: vec![0; 256], ends: vec![0; 32] }
    }

    /// Adds the cells of the first record in `text`, and gives that record's length.
    fn split(&mut self, text: &str, cells: &mut Vec<Cow<str>>) -> usize {
        let (mut read, mut written, mut count) = (0, 0, 0);
        self.parser.reset();
        loop {
            let (input, bytes) = (&text.as_bytes()[read..], &mut self.bytes[written..]);
            let step = self.parser.read_record(input, bytes, &mut self.ends[count..]);
            (read, written, count) = (read + step.1, written + step.2, count + step.3);
            match step.0 {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record | ReadRecordResult::End => break,
            }
        }
        let mut start = 0;
        for &end in &self.ends[..count] {
            let field = String::from_utf8_lossy(&self.bytes[start..end]);
            let parts = field.split(|c| self.is_spaced && c == '\t').map(unquote);
            let kept = parts.filter(|part| !(self.is_spaced && part.is_empty()));
            cells.extend(kept.map(|part| part.to_owned().into()));
            start = end;
        }
        read
    }
}

/// csv keeps the quotes of a cell that starts with padding.
fn unquote(cell: &str) -> &str {
    let inner = cell.strip_prefix(' ').and_then(|cell| cell.trim().strip_prefix('"'));
    inner.and_then(|inner| inner.strip_suffix('"')).unwrap_or(cell).trim()
}

fn has_paired_quotes(text: &str) -> bool {
    memchr_iter(b'"', text.as_bytes()).count().is_multiple_of(2)
}

/// The first line, and all that follows its end.
pub(super) fn split_line(text: &str) -> (&str, &str) {
    let (line, rest) = text.split_at(line_end(text.as_bytes()));
    (line, rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default())
}

fn line_end(bytes: &[u8]) -> usize {
    memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len())
}

pub(super) fn count_line_ends(bytes: &[u8]) -> usize {
    let lone_returns = memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n'));
    memchr_iter(b'\n', bytes).count() + lone_returns.count()
}

/// The line that `position` is on, counted from 1 as editors do.
pub(crate) fn line_number(text: &str, position: usize) -> usize {
    count_line_ends(&text.as_bytes()[..position]) + 1
}
