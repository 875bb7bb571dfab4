//! Finding the shape of a table from its first rows: the delimiter, the title, the header, the width.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use polyad_core::{DType, Error, Result, bail, error};

use super::rows::{QUOTED_GAP, Row, Rows, SPACES, line_number, split_line};
use super::{TextOptions, cell, names};

/// The sample ends after this many rows with numbers, or with fewer if they are this long.
const SAMPLE_ROWS: usize = 32;
const SAMPLE_BYTES: usize = 16 << 10;
const MOST_TITLE_ROWS: usize = 10_000;

/// Where the numbers are.
pub(super) struct Plan {
    pub delimiter: u8,
    /// The position of the first row of numbers.
    pub start: usize,
    /// The cells of each row. Any others must be empty.
    pub extent: Range<usize>,
    /// The cells to convert, in the result's order.
    pub columns: Vec<usize>,
    pub names: Option<Vec<String>>,
}

pub(super) fn survey(text: &str, options: &TextOptions) -> Result<Plan> {
    let mut rest = text;
    for _ in 0..options.skip_rows.min(text.len()) {
        rest = split_line(rest).1;
    }
    let sample = |delimiter| Sample::take(text, text.len() - rest.len(), delimiter, options);
    let candidates = match (options.delimiter, options.decimal) {
        (Some(delimiter), _) => return sample(delimiter as u8)?.plan(),
        (None, Some(',')) => [b'\t', b';', b'|', SPACES, b','],
        (None, _) => [b',', b'\t', b';', b'|', SPACES],
    };
    // The first of the best. A quote that is never closed may be the wrong delimiter's doing.
    let samples = candidates.into_iter().map(sample);
    let best = samples.min_by_key(|sample| Reverse(sample.as_ref().ok().and_then(Sample::score)));
    best.expect("there are candidates")?.plan()
}

/// How many cells of each sort some columns of a row hold.
#[derive(Clone, Copy, Default)]
struct Tally {
    numbers: usize,
    /// Cells such as `NA`.
    gaps: usize,
    words: usize,
    /// Words such as `12%`.
    figures: usize,
}

impl Tally {
    fn of<'a>(cells: impl Iterator<Item = &'a str>, dtype: DType) -> Self {
        let mut tally = Self::default();
        for cell in cells.filter(|cell| !cell.is_empty()) {
            if cell::is_number(cell) || dtype == DType::Bool && cell::truth(cell).is_some() {
                tally.numbers += 1;
            } else if cell::is_missing(cell) {
                tally.gaps += 1;
            } else {
                tally.words += 1;
                tally.figures += usize::from(cell::is_figure(cell));
            }
        }
        tally
    }
}

/// The first rows, as one delimiter cuts them.
struct Sample<'a> {
    text: &'a str,
    options: &'a TextOptions,
    delimiter: u8,
    start: usize,
    rows: Vec<(Row<'a>, Tally)>,
}

impl<'a> Sample<'a> {
    fn take(text: &'a str, start: usize, delimiter: u8, options: &'a TextOptions) -> Result<Self> {
        let mut reader = Rows::new(text, start, delimiter, &options.comment);
        let (mut rows, mut row) = (Vec::new(), Row::default());
        let (mut counted, mut bytes) = (0, 0);
        while counted < SAMPLE_ROWS
            && (counted < 3 || bytes < SAMPLE_BYTES)
            && rows.len() < MOST_TITLE_ROWS
            && reader.read_filled(&mut row)?
        {
            // Judged by the line, so that every delimiter sees the same rows.
            let line = &text[row.span.clone()];
            if line.bytes().filter(u8::is_ascii_digit).count() * 8 >= line.len() {
                (counted, bytes) = (counted + 1, bytes + line.len());
            }
            let tally = Tally::of(row.cells.iter().map(AsRef::as_ref), options.dtype);
            rows.push((std::mem::take(&mut row), tally));
        }
        Ok(Self { text, options, delimiter, start, rows })
    }

    /// Higher for a likelier delimiter: by the rows of numbers alone, or if there are none, by more
    /// numbers and then fewer words.
    fn score(&self) -> Option<(usize, usize, Reverse<usize>)> {
        let is_cut = |row: &Row| row.cells.len() > 1 || self.delimiter == SPACES;
        let tallies = self.rows.iter().filter(|(row, _)| is_cut(row)).map(|(_, tally)| tally);
        let numbers = tallies.clone().map(|tally| tally.numbers).sum();
        match tallies.clone().filter(|tally| tally.words == 0).count() {
            0 if numbers == 0 => None,
            0 => Some((0, numbers, Reverse(tallies.map(|tally| tally.words).sum()))),
            pure_rows => Some((pure_rows, 0, Reverse(0))),
        }
    }

    fn plan(&self) -> Result<Plan> {
        let first = match self.options.header {
            Some(is_present) => usize::from(is_present).min(self.rows.len()),
            None => self.first_data_row()?,
        };
        let (above, data) = self.rows.split_at(first);
        let most = self.options.max_rows.unwrap_or(usize::MAX).max(1);
        let data: Vec<_> = data.iter().map(|(row, _)| row).take(most).collect();
        let above: Vec<_> = above.iter().map(|(row, _)| row).collect();
        let Some(width) = commonest(data.iter().map(|row| row.cells.len()))
            .or(above.last().map(|header| header.cells.len()))
        else {
            return Err(self.no_numbers());
        };
        let regular = data.iter().filter(|row| row.cells.len() == width);
        let filled = regular.map(|row| row.extent()).reduce(union).unwrap_or(0..width);
        let header = self.header(&above, &data, filled.end..=width)?;
        let extent = match header {
            Some(header) => union(filled, header.extent()),
            None if self.options.missing.is_some() => 0..width,
            None => filled,
        };
        if self.options.delimiter.is_none() && self.options.decimal.is_none() {
            let has_one_name = header.is_none()
                && above.last().zip(data.first()).is_some_and(|(upper, lower)| touch(upper, lower));
            self.refuse_doubtful_commas(&data, header.is_some(), has_one_name)?;
            if header.is_none() {
                self.refuse_doubtful_spaces(&data, has_one_name)?;
            }
        }
        let columns = self.columns(&extent)?;
        let name =
            |header: &Row, column: usize| header.cells.get(column).map(|cell| names::read(cell));
        let names = header.map(|header| {
            columns.iter().map(|&column| name(header, column).unwrap_or_default()).collect()
        });
        let start = data.first().map_or(self.text.len(), |row| row.span.start);
        let start = if extent.end == 1 { self.before_quoted_gaps(&above, start) } else { start };
        Ok(Plan { delimiter: self.delimiter, start, extent, columns, names })
    }

    /// The sample passes over `""`, which in a single column is a gap before the first number.
    fn before_quoted_gaps(&self, above: &[&Row], first_number: usize) -> usize {
        let after_words = above.last().map_or(self.start, |row| row.span.end);
        let mut lines = self.text[after_words..first_number].split(['\r', '\n']);
        if lines.any(|line| line.trim() == QUOTED_GAP) { after_words } else { first_number }
    }

    /// Below a header, a row such as `Graz,NA` is data although it holds no number.
    fn before_rows_of_gaps(&self, first: usize) -> usize {
        let numbers = &self.rows[first].0.cells;
        let has_only_gaps = |row: &Row| {
            let mut pairs = row.cells.iter().zip(numbers);
            row.cells.len() == numbers.len()
                && pairs.all(|(cell, below)| cell::is_missing(cell) || !cell::is_number(below))
        };
        let header = self.rows[..first].iter().rposition(|(row, _)| !has_only_gaps(row));
        header.filter(|_| self.rows[first].1.numbers > 0).map_or(first, |at| at + 1)
    }

    /// The first row that cannot safely be passed over. If it is not all numbers, reading it fails.
    fn first_data_row(&self) -> Result<usize> {
        let width_of = |is_wanted: fn(&Tally) -> bool| {
            let rows = self.rows.iter().filter(|(_, tally)| tally.numbers > 0 && is_wanted(tally));
            commonest(rows.map(|(row, _)| row.extent().len()))
        };
        let width = width_of(|tally| tally.words == 0).or_else(|| width_of(|_| true)).unwrap_or(1);
        let is_full = |row: &Row| row.extent().len() == width;
        let is_data = |(row, Tally { numbers, gaps, words, figures }): &(Row, Tally)| {
            let starts_with_number = cell::is_number(&row.cells[row.extent().start]);
            (*numbers > 0 && (is_full(row) || starts_with_number || numbers > words))
                || (is_full(row) && figures + gaps > 0 && figures == words)
        };
        let first = self.rows.iter().position(is_data).ok_or_else(|| self.no_numbers())?;
        let first = self.before_rows_of_gaps(first);

        // A number may be part of a title, but not below a header or in a row with the table's cells.
        let header = self.rows[..first].iter().rposition(|(row, _)| is_full(row));
        let has_all_cells = |row: &Row| {
            self.delimiter != SPACES && row.cells.len() >= self.rows[first].0.cells.len()
        };
        let is_stray = |&at: &usize| {
            let (row, tally) = &self.rows[at];
            let has_only_figures = tally.figures > 0 && tally.figures == tally.words;
            match header {
                Some(_) => tally.numbers > 0 || has_only_figures,
                None => tally.numbers > 0 && has_all_cells(row),
            }
        };
        Ok((header.map_or(0, |at| at + 1)..first).find(is_stray).unwrap_or(first))
    }

    fn no_numbers(&self) -> Error {
        let Some((row, _)) = self.rows.last() else {
            return error!(Format, "loadtxt", "the file has no rows");
        };
        error!(
            Format, "loadtxt", "found no row of numbers up to line {}, which starts with {}",
            self.line(row), cell::shown(&row.cells[row.extent().start]);
            "set `delimiter` or `skip_rows`, or `header` to true for a table with no rows"
        )
    }

    /// The last row above the data that has a name for its last column.
    fn header<'r>(
        &self,
        above: &[&'r Row<'a>],
        data: &[&Row],
        widths: RangeInclusive<usize>,
    ) -> Result<Option<&'r Row<'a>>> {
        if let Some(at) = above.iter().rposition(|row| widths.contains(&row.extent().end)) {
            // Under a row with as many cells, it holds units, unless a title could well have as many.
            let is_unit = |cell: &Cow<str>| cell::is_missing(cell) || cell.starts_with(['[', '(']);
            let is_unlike_title = self.delimiter != SPACES
                && (above[at].extent().len() > 2
                    || above[at].cells[..above[at].extent().end].iter().any(is_unit));
            let names = above[..at].last().filter(|upper| {
                is_unlike_title
                    && touch(upper, above[at])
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
        // Between spaces, any title has several cells.
        let seems_header = self.delimiter != SPACES && last.extent().len() > 1;
        if is_declared || seems_header && data.first().is_some_and(|row| touch(last, row)) {
            bail!(
                Format, "loadtxt", "line {} has {names} names, but the rows below have {width} \
                columns", self.line(last);
                "give each column a name, or set `skip_rows` to {}", self.line(last)
            );
        }
        Ok(None)
    }

    /// Lines such as `1,5` are two columns. If anything hints that they are one, the caller must say.
    fn refuse_doubtful_commas(
        &self,
        data: &[&Row],
        has_header: bool,
        has_one_name: bool,
    ) -> Result<()> {
        let line = |row: &Row| self.text[row.span.clone()].trim();
        let is_one_number = |row: &&Row| cell::is_number(line(row)) && !line(row).contains(' ');
        let is_hint = |row: &&&Row| match &row.cells[..] {
            // Some line has no comma, or the comma would have been the delimiter.
            [cell] => cell.contains(',') && cell::is_number(cell) && !line(row).starts_with('"'),
            [_, fraction] if self.delimiter == b',' && !has_header => {
                (has_one_name || has_leading_zero(fraction)) && data.iter().all(is_one_number)
            }
            _ => false,
        };
        let Some(row) = data.iter().find(is_hint) else { return Ok(()) };
        bail!(
            Format, "loadtxt", "line {}, column 1: {} may be one number or two",
            self.line(row), cell::shown(line(row));
            "set `decimal` to ',' for one, or `delimiter` to ',' for two"
        )
    }

    /// The same for lines such as `1 500`.
    fn refuse_doubtful_spaces(&self, data: &[&Row], has_one_name: bool) -> Result<()> {
        let line = |row: &Row| self.text[row.span.clone()].trim();
        let is_hint = |row: &&&Row| {
            row.cells.len() > 1 && (has_one_name || row.cells.iter().any(|c| has_leading_zero(c)))
        };
        let may_be_one =
            self.delimiter == SPACES && data.iter().all(|row| cell::is_number(line(row)));
        let Some(row) = data.iter().find(is_hint).filter(|_| may_be_one) else { return Ok(()) };
        bail!(
            Format, "loadtxt", "line {}, column 1: {} may be one number or several",
            self.line(row), cell::shown(line(row));
            "set `delimiter` to ';' for one, or to ' ' for several"
        )
    }

    fn columns(&self, extent: &Range<usize>) -> Result<Vec<usize>> {
        let Some(columns) = &self.options.columns else { return Ok(extent.clone().collect()) };
        let width = extent.end;
        let checked = |&column: &isize| {
            resolve(column, width).ok_or_else(|| {
                error!(
                    Index, "loadtxt", "`columns` asks for {column}, but there are {width}";
                    "use positions from -{width} to {}", width - 1
                )
            })
        };
        columns.iter().map(checked).collect()
    }

    fn line(&self, row: &Row) -> usize {
        line_number(self.text, row.span.start)
    }
}

fn has_leading_zero(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..])
}

/// Whether no line parts the two.
fn touch(upper: &Row, lower: &Row) -> bool {
    upper.span.end == lower.span.start
}

fn resolve(column: isize, width: usize) -> Option<usize> {
    let start = if column < 0 { width } else { 0 };
    start.checked_add_signed(column).filter(|&column| column < width)
}

fn union(a: Range<usize>, b: Range<usize>) -> Range<usize> {
    a.start.min(b.start)..a.end.max(b.end)
}

/// The first of the values that occur most often.
fn commonest(values: impl Iterator<Item = usize> + Clone) -> Option<usize> {
    let mut counts = HashMap::<usize, usize>::new();
    values.clone().for_each(|value| *counts.entry(value).or_default() += 1);
    values.min_by_key(|value| Reverse(counts[value]))
}
