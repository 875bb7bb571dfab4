//! Converting the rows of numbers, in parallel and straight into the result.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use memchr::memchr;
use polyad_array::{Array, raw, s};
use polyad_core::{Constant, DType, Error, Layout, Order, Result, bail, error, with_number};
use polyad_runtime::for_each_item;

use super::TextOptions;
use super::cell::{self, Decimal};
use super::plan::TablePlan;
use super::rows::{Row, Rows, SPACES, count_line_ends, line_number, split_line};
use super::value::{Value, truth};

/// The text that one task converts.
const PIECE_BYTES: usize = 64 << 10;

pub(super) fn read(
    text: &str,
    plan: &TablePlan,
    decimal: Decimal,
    options: &TextOptions,
) -> Result<Array> {
    let body = Body { text, plan, decimal, options };
    let (pieces, width) = (body.pieces(), plan.columns.len());
    let room = pieces.iter().map(|piece| piece.most_rows).sum();
    let layout = Layout::contiguous(&[room, width], Order::C)?;
    let mut rows = 0;
    let array = raw::with_bytes("loadtxt", options.dtype, layout, |bytes| {
        rows = with_number!(options.dtype, T => {
            body.convert::<T>(&pieces, bytemuck::cast_slice_mut(bytes))?
        });
        Ok(())
    })?;
    // Comments and empty lines leave room unused.
    if rows == room { Ok(array) } else { array.slice(s![..rows])?.copy() }
}

/// A span of the text that holds whole rows.
struct Piece {
    span: Range<usize>,
    most_rows: usize,
}

struct Body<'a> {
    text: &'a str,
    plan: &'a TablePlan,
    decimal: Decimal,
    options: &'a TextOptions,
}

impl Body<'_> {
    fn pieces(&self) -> Vec<Piece> {
        let (text, max_rows) = (self.text, self.options.max_rows);
        let mut start = self.plan.start;
        // A line end may lie between quotes, and only reading from the start can tell.
        let can_cut = max_rows.is_none() && memchr(b'"', &text.as_bytes()[start..]).is_none();
        let (mut pieces, least_width) = (Vec::new(), self.plan.least_width());
        while start < text.len() {
            let cut = (start + PIECE_BYTES..text.len()).find(|&at| text.is_char_boundary(at));
            let cut = cut.filter(|_| can_cut).unwrap_or(text.len());
            let end = text.len() - split_line(&text[cut..]).1.len();
            let lines = count_line_ends(text[start..end].trim_end().as_bytes()) + 1;
            // Each cell takes at least a byte. Without this bound, many empty lines could make a
            // wide table allocate a lot of memory.
            let most_rows = lines.min((end - start) / least_width + 1);
            let most_rows = most_rows.min(max_rows.unwrap_or(usize::MAX));
            pieces.push(Piece { span: start..end, most_rows });
            start = end;
        }
        pieces
    }

    /// Fills the start of `values`, and gives the number of rows.
    fn convert<T: Value>(&self, pieces: &[Piece], values: &mut [T]) -> Result<usize> {
        let width = self.plan.columns.len();
        let missing = self.missing_value()?;
        let mut counts: Vec<Result<usize>> = pieces.iter().map(|_| Ok(0)).collect();
        let mut rest = &mut *values;
        let tasks = pieces.iter().zip(&mut counts).map(|(piece, count)| {
            let share = rest.split_off_mut(..piece.most_rows * width);
            (piece, share.expect("there is room for every piece"), count)
        });
        // Pieces after a fault are skipped: only the first fault is reported, and each costs a
        // count of the lines above it.
        let first_fault = AtomicUsize::new(usize::MAX);
        for_each_item(tasks, |(piece, share, count)| {
            if piece.span.start < first_fault.load(Relaxed) {
                *count = self.convert_piece(piece.span.clone(), share, missing);
            }
            if count.is_err() {
                first_fault.fetch_min(piece.span.start, Relaxed);
            }
        });
        let (mut from, mut to) = (0, 0);
        for (piece, count) in pieces.iter().zip(counts) {
            let count = count?;
            if from != to {
                values.copy_within(from * width..(from + count) * width, to * width);
            }
            (from, to) = (from + piece.most_rows, to + count);
        }
        Ok(to)
    }

    fn missing_value<T: Value>(&self) -> Result<Option<T>> {
        let convert = |value: f64| {
            let constant = Constant::new("loadtxt", value.into(), T::DTYPE);
            Ok(*bytemuck::from_bytes(constant.map_err(|error| error.about("`missing`"))?.bytes()))
        };
        self.options.missing.map(convert).transpose()
    }

    fn convert_piece<T: Value>(
        &self,
        span: Range<usize>,
        values: &mut [T],
        missing: Option<T>,
    ) -> Result<usize> {
        let (plan, text) = (self.plan, &self.text[..span.end]);
        let mut rows = Rows::new(text, span.start, plan.delimiter, &self.options.comments)
            .keeping_quoted_gaps(plan.extent.end == 1);
        let may_be_in_number = |c: char| c.is_alphanumeric() || "+-.(\"".contains(c);
        let may_be_plain = self.decimal == Decimal::Point
            && plan.columns.iter().copied().eq(0..plan.extent.end)
            && !self.options.comments.iter().any(|marker| marker.starts_with(may_be_in_number));
        let (mut row, mut count) = (Row::default(), 0);
        for out in values.chunks_exact_mut(plan.columns.len()) {
            let rest = &text.as_bytes()[rows.position..];
            if may_be_plain && let Some(len) = plain_row(rest, plan.delimiter, out) {
                rows.position += len;
            } else if rows.read_filled(&mut row)? {
                self.convert_row(&row, out, missing)?;
            } else {
                return Ok(count);
            }
            count += 1;
        }
        if Some(count) != self.options.max_rows && rows.read_filled(&mut row)? {
            // The piece has too few bytes left for a whole row.
            return Err(self.ragged(&row));
        }
        Ok(count)
    }

    fn convert_row<T: Value>(&self, row: &Row, out: &mut [T], missing: Option<T>) -> Result<()> {
        let Some(columns) = self.plan.columns_of(row) else { return Err(self.ragged(row)) };
        for (out, &column) in out.iter_mut().zip(columns.iter()) {
            let cell = &row.cells[column];
            let value = self.decimal.normalise(cell).and_then(|plain| T::parse(&plain));
            match value.or_else(|| missing.filter(|_| cell::is_missing(cell))) {
                Some(value) => *out = value,
                None => return self.refuse_cell(row, column),
            }
        }
        Ok(())
    }

    #[cold]
    fn ragged(&self, row: &Row) -> Error {
        let (found, expected) = (row.extent(), &self.plan.extent);
        let line = line_number(self.text, row.span.start);
        let fix = if self.plan.choice.is_some() && row.cells.len() >= self.plan.least_width() {
            "its cells may have slipped out of their columns, so quote any that holds the delimiter, \
            or mend the line".into()
        } else if row.span.start == self.plan.start {
            format!("if the line is a title, set `skip_rows` to {line}")
        } else {
            "mend the line, or set `delimiter`, `comment`, or `max_rows` to stop above it".into()
        };
        let (column, what) = match () {
            () if found.start < expected.start => {
                (found.start, "a cell lies left of the table".into())
            }
            () if found.end > expected.end => (expected.end, lengths(found.end, expected.end)),
            () => (row.cells.len(), lengths(row.cells.len(), expected.end)),
        };
        error!(Format, "loadtxt", "line {line}, column {}: {what}", column + 1; "{fix}")
    }

    #[cold]
    fn refuse_cell(&self, row: &Row, column: usize) -> Result<()> {
        let (cell, dtype) = (row.cells[column].as_ref(), self.options.dtype);
        let line = line_number(self.text, row.span.start);
        let (place, shown) = (format!("line {line}, column {}", column + 1), cell::shown(cell));
        let or_header = match (row.span.start == self.plan.start, &self.plan.names) {
            (true, None) => {
                ", or `header` to true or `skip_rows` if the line is a header or a title"
            }
            (true, Some(_)) => ", or `skip_rows` to pass it",
            (false, _) => "",
        };
        if cell.is_empty() && self.plan.delimiter == b'\t' {
            bail!(
                Format, "loadtxt", "{place}: the cell is empty";
                "set `missing` to the value that it stands for, or `delimiter` to ' ' if tabs pad \
                the columns{or_header}"
            );
        }
        if cell::is_missing(cell) {
            let what = if cell.is_empty() {
                "the cell is empty"
            } else {
                &format!("{shown} marks a missing value")
            };
            bail!(
                Format, "loadtxt", "{place}: {what}";
                "set `missing` to the value that it stands for, such as NaN{or_header}"
            );
        }
        if self.decimal.read(cell).is_some() || truth(cell).is_some() && dtype != DType::Bool {
            bail!(Value, "loadtxt", "{place}: {shown} does not fit in {dtype}"; "set another `dtype`");
        }
        if cell::may_lack_its_exponents_letter(cell) {
            bail!(
                Format, "loadtxt", "{place}: {shown} may be a range, or a number whose exponent has \
                lost its letter"; "put an `e` before the exponent, or mend it otherwise"
            );
        }
        if cell::is_number(cell) {
            let mark = if self.decimal == Decimal::Point { "point" } else { "comma" };
            bail!(
                Format, "loadtxt", "{place}: {shown} does not go with the table's decimal {mark}";
                "use one decimal mark throughout, or set `decimal`"
            );
        }
        bail!(
            Format, "loadtxt", "{place}: {shown} is not a number";
            "mend it, or set `columns` to leave the column out, `max_rows` to stop above it{or_header}"
        )
    }
}

fn lengths(found: usize, expected: usize) -> String {
    format!("the row has a length of {found}, but the table has a width of {expected}")
}

/// The fast path: reads a line of nothing but plain numbers in one pass, and returns its length.
/// Nearly every line is such a line. For any other it returns `None`, and may leave partial results
/// in `out` for the general reader to overwrite.
#[inline]
fn plain_row<T: Value>(bytes: &[u8], delimiter: u8, out: &mut [T]) -> Option<usize> {
    let skip_padding = |mut at: usize| {
        while bytes.get(at).is_some_and(|&b| b == b' ' || b == b'\t' && delimiter == SPACES) {
            at += 1;
        }
        at
    };
    let (mut at, last) = (0, out.len() - 1);
    for (column, out) in out.iter_mut().enumerate() {
        at = skip_padding(at);
        let quote = usize::from(bytes.get(at) == Some(&b'"'));
        let (value, len) = T::parse_prefix(&bytes[at + quote..])?;
        (*out, at) = (value, at + quote + len);
        if quote > 0 {
            bytes.get(at).filter(|&&next| next == b'"')?;
            at += 1;
        }
        if column < last {
            bytes.get(at).filter(|&&next| next == delimiter)?;
            at += 1;
        }
    }
    at = skip_padding(at);
    match bytes[at..] {
        [b'\r', b'\n', ..] => Some(at + 2),
        [b'\n' | b'\r', ..] => Some(at + 1),
        [] => Some(at),
        _ => None,
    }
}
