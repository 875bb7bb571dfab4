//! Refusing lines that may be one number or several.

use polyad_core::{Result, bail};

use super::Sample;
use crate::text::cell;
use crate::text::rows::{Row, SPACES};

impl Sample<'_> {
    /// Lines such as `1,5` are read as two columns. If anything hints that they are one number with
    /// a decimal comma, this fails, and the caller must say which.
    pub(super) fn refuse_doubtful_commas(
        &self,
        data: &[&Row],
        has_header: bool,
        has_one_name: bool,
    ) -> Result<()> {
        let line = |row: &Row| self.line_of(row);
        let is_one_number = |row: &&Row| cell::is_number(line(row)) && !line(row).contains(' ');
        let is_hint = |row: &&&Row| match &row.cells[..] {
            // Some other line has no comma, or else the comma would have been chosen as the
            // delimiter.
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
    pub(super) fn refuse_doubtful_spaces(&self, data: &[&Row], has_one_name: bool) -> Result<()> {
        let line = |row: &Row| self.line_of(row);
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
}

fn has_leading_zero(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..])
}
