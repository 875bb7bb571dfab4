//! Where a table's numbers are, and which cells of a row hold them.

use std::borrow::Cow;
use std::ops::Range;

use super::cell::{self, Decimal};
use super::rows::Row;

pub(super) struct TablePlan {
    pub delimiter: u8,
    /// The position of the first row of numbers.
    pub start: usize,
    /// The range of cells that a regular row fills. Any cells outside it are empty.
    pub extent: Range<usize>,
    /// The cells of such a row to convert, in the result's order.
    pub columns: Vec<usize>,
    /// Set if the caller chose the columns. Rows that are not regular can then be read too.
    pub choice: Option<ChosenColumns>,
    pub names: Option<Vec<String>>,
}

pub(super) struct ChosenColumns {
    /// The chosen columns: counted from 0, or from each row's own end if negative, as in NumPy.
    columns: Vec<isize>,
    /// The kind of each cell in a typical row.
    kinds: Vec<CellKind>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum CellKind {
    Number,
    Gap,
    Word,
}

impl CellKind {
    fn of(cell: &str) -> Self {
        match () {
            () if cell::is_number(cell) => Self::Number,
            () if cell::is_missing(cell) => Self::Gap,
            () => Self::Word,
        }
    }

    fn admits(self, cell: &str) -> bool {
        self == Self::Gap || [self, Self::Gap].contains(&Self::of(cell))
    }
}

impl TablePlan {
    /// The cells of `row` to convert, or `None` if it does not fit the table.
    #[inline]
    pub fn columns_of(&self, row: &Row) -> Option<Cow<'_, [usize]>> {
        let (found, expected) = (row.extent(), &self.extent);
        if row.cells.len() >= expected.end
            && found.end <= expected.end
            && found.start >= expected.start
        {
            return Some(self.columns[..].into());
        }
        self.choice.as_ref()?.columns_of(row, self.delimiter).map(Cow::from)
    }

    /// The fewest cells that a row can have.
    pub fn least_width(&self) -> usize {
        let reach = |&column: &isize| column.unsigned_abs() + usize::from(column >= 0);
        let chosen = self.choice.as_ref().and_then(|choice| choice.columns.iter().map(reach).max());
        chosen.unwrap_or(self.extent.end)
    }
}

impl ChosenColumns {
    pub fn new(columns: &[isize], typical: &[Cow<str>]) -> Self {
        Self {
            columns: columns.into(),
            kinds: typical.iter().map(|cell| CellKind::of(cell)).collect(),
        }
    }

    /// The chosen cells of a row that is not regular, or `None` if its cells may have slipped into
    /// the wrong columns.
    fn columns_of(&self, row: &Row, delimiter: u8) -> Option<Vec<usize>> {
        let filled = &row.cells[..row.extent().end];
        let position = |&column: &isize| {
            resolve(column, if column < 0 { filled.len() } else { row.cells.len() })
        };
        let positions = self.columns.iter().map(position).collect::<Option<Vec<_>>>()?;
        // How many cells lie before the farthest chosen one, from either end.
        let before = self.columns.iter().filter_map(|&c| usize::try_from(c).ok()).max();
        let after = self.columns.iter().filter(|&&c| c < 0).map(|c| c.unsigned_abs() - 1).max();
        let admits = |(kind, cell): (&CellKind, &Cow<str>)| kind.admits(cell);
        let from_start = self.kinds.iter().zip(filled).take(before.unwrap_or(0));
        let from_end = self.kinds.iter().rev().zip(filled.iter().rev());
        let is_in_line =
            from_start.clone().all(admits) && from_end.clone().take(after.unwrap_or(0)).all(admits);
        if filled.len() <= self.kinds.len() {
            return is_in_line.then_some(positions);
        }
        // A longer row may have had one cell cut in two: `Route 66` between spaces, or `1,200`
        // between commas.
        let last_label = from_start.clone().rposition(|(&kind, _)| kind == CellKind::Word);
        let has_cut_label =
            last_label.is_some_and(|at| from_end.take(self.kinds.len() - at - 1).all(admits));
        let is_one_number = |pair: &[Cow<str>]| Decimal::Point.read(&pair.join(",")).is_some();
        let has_cut_number = delimiter == b','
            && filled.windows(2).take(before.map_or(0, |last| last + 1)).any(is_one_number);
        (is_in_line && !has_cut_label && !has_cut_number).then_some(positions)
    }
}

pub(super) fn resolve(column: isize, width: usize) -> Option<usize> {
    let start = if column < 0 { width } else { 0 };
    start.checked_add_signed(column).filter(|&column| column < width)
}
