//! Finding the shape of a table from its first rows: the delimiter, the title, the header, the width.

mod doubts;
mod first_row;
mod header;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use polyad_core::{DType, Error, Result, error};

use super::plan::{ChosenColumns, TablePlan, resolve};
use super::rows::{Row, Rows, SPACES, line_number, split_line};
use super::value::truth;
use super::{TextOptions, cell, names};

/// The sample ends after this many rows with numbers, or sooner if those reach `SAMPLE_BYTES`.
const SAMPLE_ROWS: usize = 32;
const SAMPLE_BYTES: usize = 16 << 10;
const MOST_TITLE_ROWS: usize = 10_000;

pub(super) fn survey(text: &str, options: &TextOptions) -> Result<TablePlan> {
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
    // Takes the first of the best delimiters. A sample that fails is only ranked last, since a
    // wrong delimiter can make a quote seem unclosed.
    let samples = candidates.into_iter().map(sample);
    let best = samples.min_by_key(|sample| Reverse(sample.as_ref().ok().and_then(Sample::score)));
    best.expect("there are candidates")?.plan()
}

/// How many cells of each kind there are in a row.
#[derive(Clone, Copy, Default)]
struct CellCounts {
    numbers: usize,
    /// Cells such as `NA`.
    gaps: usize,
    words: usize,
    /// Of the words, those that stand for values, such as `12%`.
    figures: usize,
}

impl CellCounts {
    fn of<'a>(cells: impl Iterator<Item = &'a str>, dtype: DType) -> Self {
        let mut tally = Self::default();
        for cell in cells.filter(|cell| !cell.is_empty()) {
            if cell::is_number(cell) || dtype == DType::Bool && truth(cell).is_some() {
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
    rows: Vec<(Row<'a>, CellCounts)>,
}

impl<'a> Sample<'a> {
    fn take(text: &'a str, start: usize, delimiter: u8, options: &'a TextOptions) -> Result<Self> {
        let mut reader = Rows::new(text, start, delimiter, &options.comments);
        let (mut rows, mut row) = (Vec::new(), Row::default());
        let (mut counted, mut bytes) = (0, 0);
        while counted < SAMPLE_ROWS
            && (counted < 3 || bytes < SAMPLE_BYTES)
            && rows.len() < MOST_TITLE_ROWS
            && reader.read_filled(&mut row)?
        {
            // Whether a row has numbers is judged from the raw line, so that every delimiter sees
            // the same rows.
            let line = &text[row.span.clone()];
            if line.bytes().filter(u8::is_ascii_digit).count() * 8 >= line.len() {
                (counted, bytes) = (counted + 1, bytes + line.len());
            }
            let tally = CellCounts::of(row.cells.iter().map(AsRef::as_ref), options.dtype);
            rows.push((std::mem::take(&mut row), tally));
        }
        Ok(Self { text, options, delimiter, start, rows })
    }

    /// Higher for a likelier delimiter. It counts the rows that hold nothing but numbers. If there
    /// are none, more numbers win, and then fewer words.
    fn score(&self) -> Option<(usize, usize, Reverse<usize>)> {
        let last = &self.rows.last()?.0;
        // The numbers in a title must not make spaces likelier than the tabs of the rows below it.
        let has_tab = |row: &Row| self.line_of(row).contains('\t');
        let is_title = |row: &Row, tally: &CellCounts| {
            tally.words > 0 && row.cells.len() != last.cells.len() && has_tab(last) && !has_tab(row)
        };
        let is_cut = |(row, tally): &&(Row, CellCounts)| match self.delimiter {
            SPACES => !is_title(row, tally),
            _ => row.cells.len() > 1,
        };
        let tallies = self.rows.iter().filter(is_cut).map(|(_, tally)| tally);
        let numbers = tallies.clone().map(|tally| tally.numbers).sum();
        match tallies.clone().filter(|tally| tally.words == 0).count() {
            0 if numbers == 0 => None,
            0 => Some((0, numbers, Reverse(tallies.map(|tally| tally.words).sum()))),
            pure_rows => Some((pure_rows, 0, Reverse(0))),
        }
    }

    fn plan(&self) -> Result<TablePlan> {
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
        // With chosen columns, the header may be as long as any row.
        let lengths =
            data.iter().filter(|_| self.options.columns.is_some()).map(|row| row.extent().end);
        let widths = lengths.clone().fold(filled.end, usize::min)..=lengths.fold(width, usize::max);
        let beside_row_names =
            above.last().copied().filter(|last| self.has_row_names(last, &data, filled.end));
        let header = match beside_row_names {
            None => self.header(&above, &data, widths)?,
            found => found,
        };
        let extent = match header {
            Some(header) => union(filled, header.extent()),
            None if self.options.missing.is_some() => 0..width,
            None => filled,
        };
        if self.options.delimiter.is_none() && self.options.decimal.is_none() {
            let has_one_name = header.is_none()
                && above
                    .last()
                    .zip(data.first())
                    .is_some_and(|(upper, lower)| are_adjacent(upper, lower));
            self.refuse_doubtful_commas(&data, header.is_some(), has_one_name)?;
            if header.is_none() {
                self.refuse_doubtful_spaces(&data, has_one_name)?;
            }
        }
        if let (None, None, Some(title)) = (header, &self.options.columns, above.last()) {
            self.refuse_doubtful_row_names(title, &data)?;
        }
        let columns =
            self.columns(extent.start.max(beside_row_names.is_some().into())..extent.end)?;
        let unnamed = beside_row_names.map_or(0, |header| extent.end - header.extent().end);
        let name = |header: &Row, column: usize| {
            Some(names::read(header.cells.get(column.checked_sub(unnamed)?)?))
        };
        let names = header.map(|header| {
            columns.iter().map(|&column| name(header, column).unwrap_or_default()).collect()
        });
        let typical = data.iter().find(|row| row.cells.len() == width);
        let choice = self.options.columns.as_ref().zip(typical);
        let choice = choice
            .map(|(asked, row)| ChosenColumns::new(asked, &row.cells[..width.min(extent.end)]));
        let start = data.first().map_or(self.text.len(), |row| row.span.start);
        let start = if extent.end == 1 { self.before_quoted_gaps(&above, start) } else { start };
        Ok(TablePlan { delimiter: self.delimiter, start, extent, columns, choice, names })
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

    fn columns(&self, extent: Range<usize>) -> Result<Vec<usize>> {
        let Some(columns) = &self.options.columns else { return Ok(extent.collect()) };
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

    fn line_of(&self, row: &Row) -> &'a str {
        self.text[row.span.clone()].trim()
    }

    fn line(&self, row: &Row) -> usize {
        line_number(self.text, row.span.start)
    }
}

/// Whether the two rows are adjacent, with no line between them.
fn are_adjacent(upper: &Row, lower: &Row) -> bool {
    upper.span.end == lower.span.start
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
