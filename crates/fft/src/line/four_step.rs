//! A long transform as two batches of short ones (Gentleman and Sande, 1966; Bailey, 1990).
//!
//! The line is read as a matrix. Its columns are transformed, multiplied by twiddles and written as
//! rows; the columns of that are transformed in turn, which leaves the frequencies in order.

use crate::cache::{CachedPlan, PlanKey};
use crate::float::{Float, width};
use crate::lanes::{BatchedFft, LanePlan, Lines, MAX_POINTS, Twiddles};
use crate::memory::Buffers;
use crate::shape::Error;

pub(super) struct FourStep<T> {
    rows: usize,
    first: LanePlan<T>,
    twiddles: Twiddles<T>,
    second: LanePlan<T>,
}

impl<T: Float> FourStep<T> {
    /// `None` if the length cannot be split into two factors that suit `lanes`.
    pub fn new(key: PlanKey) -> Result<Option<Self>, Error> {
        let Some((rows, columns)) = split(key.len, width::<T>()) else { return Ok(None) };
        Ok(Some(Self {
            rows,
            first: LanePlan::new(PlanKey { len: rows, ..key })?,
            twiddles: Twiddles::new(rows, columns, key.kind.direction()),
            second: LanePlan::new(PlanKey { len: columns, ..key })?,
        }))
    }

    pub fn bytes(&self) -> usize {
        self.first.bytes() + self.twiddles.bytes() + self.second.bytes()
    }

    /// In place, `work` must be as long as the line.
    pub fn run(&self, buffers: Buffers<'_, T>, work: &mut [T], scale: T) -> Result<(), Error> {
        let first = |input: &[T], output: &mut [T]| {
            let (lines, buffers) =
                (Lines::ColumnsToRows(&self.twiddles), Buffers::OutOfPlace(input, output));
            BatchedFft { plan: &self.first, lines, buffers, scale: T::one() }.run()
        };
        let buffers = match buffers {
            Buffers::OutOfPlace(input, output) => {
                first(input, output)?;
                Buffers::InPlace(output)
            }
            Buffers::InPlace(data) => {
                first(data, work)?;
                Buffers::OutOfPlace(work, data)
            }
        };
        let lines = Lines::Columns { outer: 1, inner: self.rows };
        BatchedFft { plan: &self.second, lines, buffers, scale }.run()
    }
}

/// Rows and columns that fill their vectors, and are otherwise as equal as can be.
fn split(len: usize, width: usize) -> Option<(usize, usize)> {
    let waste = |lines: usize| lines.next_multiple_of(width) as f64 / lines as f64;
    let cost = |&(rows, columns): &(usize, usize)| {
        waste(rows) + waste(columns) + (columns as f64 / rows as f64).log2() / 32.0
    };
    let rows = (width.max(len.div_ceil(MAX_POINTS))..=len.isqrt())
        .filter(|&rows| len.is_multiple_of(rows));
    rows.map(|rows| (rows, len / rows)).min_by(|a, b| cost(a).total_cmp(&cost(b)))
}
