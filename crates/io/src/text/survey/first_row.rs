//! Telling the first row of numbers from the titles and the header above it.

use polyad_core::{Result, bail};

use super::{CellCounts, Sample, are_adjacent, commonest};
use crate::text::cell;
use crate::text::plan::resolve;
use crate::text::rows::{QUOTED_GAP, Row, SPACES};

impl Sample<'_> {
    /// The first row that cannot safely be skipped. If it is not all numbers, reading it will fail.
    pub(super) fn first_data_row(&self) -> Result<usize> {
        let width_of = |is_wanted: fn(&CellCounts) -> bool| {
            let rows = self.rows.iter().filter(|(_, tally)| tally.numbers > 0 && is_wanted(tally));
            commonest(rows.map(|(row, _)| row.extent().len()))
        };
        let width = width_of(|tally| tally.words == 0).or_else(|| width_of(|_| true)).unwrap_or(1);
        let is_full = |row: &Row| row.extent().len() == width;
        let is_data = |(row, CellCounts { numbers, gaps, words, figures }): &(Row, CellCounts)| {
            let starts_with_number = cell::is_number(&row.cells[row.extent().start]);
            (*numbers > 0 && (is_full(row) || starts_with_number || numbers > words))
                || (is_full(row) && figures + gaps > 0 && figures == words)
        };
        let first = self.rows.iter().position(is_data).ok_or_else(|| self.no_numbers())?;
        let first = self.before_rows_of_gaps(first).min(self.before_rows_of_words(first));

        // A number may be part of a title. But it counts as data if it is below a header, or in a
        // row that has as many cells as the table.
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
        let first = (header.map_or(0, |at| at + 1)..first).find(is_stray).unwrap_or(first);
        self.refuse_doubtful_titles(first).map(|()| first)
    }

    /// Moves `first` up over rows such as `Graz,NA`, which are data although they hold no number.
    fn before_rows_of_gaps(&self, first: usize) -> usize {
        let (numbers, tally) = &self.rows[first];
        let has_only_gaps = |row: &Row| {
            let mut pairs = row.cells.iter().zip(&numbers.cells);
            row.cells.len() == numbers.cells.len()
                && pairs.all(|(cell, below)| cell::is_missing(cell) || !cell::is_number(below))
        };
        // A spreadsheet pads a title with empty cells.
        let is_title = |at: &usize| {
            self.rows[*at].1.gaps == 0 && !are_adjacent(&self.rows[*at].0, &self.rows[at + 1].0)
        };
        let header = self.rows[..first].iter().rposition(|(row, _)| !has_only_gaps(row));
        let above = header.or_else(|| (0..first).rfind(is_title));
        if tally.numbers > 0 { above.map_or(0, |at| at + 1) } else { first }
    }

    /// Moves `first` up over rows that have a word in place of a number. `2024-05-01,unknown` is
    /// data above `2024-05-02,3`. `Graz,unknown` is data between a header and `Linz,3`, since a row
    /// of units would have no label.
    fn before_rows_of_words(&self, first: usize) -> usize {
        let (numbers, tally) = &self.rows[first];
        let is_date =
            |cell: &str| cell.starts_with(|c: char| c.is_ascii_digit()) && !cell::is_number(cell);
        let is_label = |cell: &str| {
            cell.starts_with(char::is_alphabetic)
                && !cell::is_missing(cell)
                && !cell::is_number(cell)
        };
        let shares = |row: &Row, is_it: fn(&str) -> bool| {
            row.cells.iter().zip(&numbers.cells).any(|(cell, below)| is_it(cell) && is_it(below))
        };
        // With spaces as the delimiter, any title may have as many cells as the table. With commas,
        // a title is told by the spaces after its commas.
        let is_header = |row: &Row| {
            self.delimiter != SPACES
                && self.rows[first..].iter().any(|(below, _)| below.extent() == row.extent())
                && (self.line_of(numbers).contains(", ") || !self.line_of(row).contains(", "))
        };
        let is_data = |&at: &usize| {
            let row = &self.rows[at].0;
            let is_below_header = self.rows[..at]
                .last()
                .is_some_and(|(upper, _)| are_adjacent(upper, row) && is_header(upper));
            row.extent().len() > 1
                && are_adjacent(row, &self.rows[at + 1].0)
                && (shares(row, is_date) || is_below_header && shares(row, is_label))
        };
        (0..first).rev().take_while(is_data).last().filter(|_| tally.numbers > 0).unwrap_or(first)
    }

    /// When columns are chosen, a row may have any length. So a title that has a value in a chosen
    /// column might be a row of data, and is refused.
    fn refuse_doubtful_titles(&self, first: usize) -> Result<()> {
        let Some(columns) = &self.options.columns else { return Ok(()) };
        let (above, data) = self.rows.split_at(first);
        let is_header = |(row, tally): &(Row, CellCounts)| {
            tally.numbers + tally.gaps == 0
                && data.iter().any(|(below, _)| below.extent().end == row.extent().end)
        };
        let has_labels = data[0].1.words > 0;
        for at in above.iter().rposition(is_header).map_or(0, |header| header + 1)..first {
            let row = &self.rows[at].0;
            let is_value = |&column: &usize| {
                let cell = &row.cells[column];
                cell::is_number(cell)
                    || cell::is_missing(cell) && cell.contains(char::is_alphabetic)
            };
            let chosen =
                columns.iter().map(|&column| resolve(column, row.extent().end).filter(is_value));
            let is_beside = || {
                self.rows[at..=first].windows(2).all(|pair| are_adjacent(&pair[0].0, &pair[1].0))
            };
            let is_like_data = || has_labels && chosen.clone().all(|column| column.is_some());
            if let Some(column) =
                chosen.clone().flatten().next().filter(|_| is_like_data() || is_beside())
            {
                bail!(
                    Format, "loadtxt", "line {}, column {}: {} may be a value or part of a title, \
                    since its line has another length than the rows below", self.line(row), column + 1,
                    cell::shown(&row.cells[column]);
                    "set `header` to false for a value, or `skip_rows` to {} for a title", self.line(row)
                );
            }
        }
        Ok(())
    }

    /// Where the data of a single column starts. The sample skips lines of `""`, but before the
    /// first number they are gaps.
    pub(super) fn before_quoted_gaps(&self, above: &[&Row], first_number: usize) -> usize {
        let after_words = above.last().map_or(self.start, |row| row.span.end);
        let mut lines = self.text[after_words..first_number].split(['\r', '\n']);
        if lines.any(|line| line.trim() == QUOTED_GAP) { after_words } else { first_number }
    }
}
