//! Finding the decimal mark.

use polyad_core::{Result, bail};

use super::TextOptions;
use super::cell::{Decimal, shown};
use super::plan::TablePlan;
use super::rows::{Row, Rows, line_number};

/// The decimal mark: that of the first cell which can be read in only one way.
pub(super) fn choose(text: &str, plan: &TablePlan, options: &TextOptions) -> Result<Decimal> {
    if let Some(mark) = options.decimal {
        return Ok(if mark == ',' { Decimal::Comma } else { Decimal::Point });
    }
    let holds = |byte| memchr::memchr(byte, &text.as_bytes()[plan.start..]).is_some();
    // Locales that put semicolons between cells may well put points between thousands.
    let doubts_points = plan.delimiter == b';';
    let may_hold_commas = if plan.delimiter == b',' { holds(b'"') } else { holds(b',') };
    if !(may_hold_commas || doubts_points && holds(b'.')) {
        return Ok(Decimal::Point);
    }
    let mut rows = Rows::new(text, plan.start, plan.delimiter, &options.comments);
    let (mut row, mut first_doubt) = (Row::default(), None);
    for _ in 0..options.max_rows.unwrap_or(usize::MAX) {
        if !rows.read_filled(&mut row)? {
            break;
        }
        for &column in plan.columns_of(&row).unwrap_or_default().iter() {
            let cell = &row.cells[column];
            if !cell.contains(['.', ',']) {
                continue;
            }
            match [Decimal::Point, Decimal::Comma].map(|mark| mark.read(cell).is_some()) {
                [true, false] => return Ok(Decimal::Point),
                [false, true] => return Ok(Decimal::Comma),
                [true, true] if doubts_points || cell.contains(',') => {
                    first_doubt.get_or_insert_with(|| (row.span.start, column, shown(cell)));
                }
                _ => {}
            }
        }
    }
    let Some((position, column, cell)) = first_doubt else { return Ok(Decimal::Point) };
    bail!(
        Format, "loadtxt", "line {}, column {}: the mark in {cell} may be the decimal one or stand \
        between thousands", line_number(text, position), column + 1; "set `decimal` to '.' or ','"
    )
}
