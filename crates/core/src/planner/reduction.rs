//! Choosing the direction and the tiles of a reduction. A *row* is the values that one result reduces.

use super::loops::{Loop, distance, longest};
use super::tiling::TileShape;

/// The two loops that a reduction's tiles span, and the way in which they are folded.
#[derive(Clone, Copy, Debug)]
pub struct Reduction {
    /// Whether rows are folded one by one. Otherwise many advance side by side.
    pub is_along: bool,
    /// The lead array's stride from each value that is read to the next.
    pub stride: isize,
    /// Whether memory runs along the rows.
    runs_along: bool,
    /// The position and the length of the loop over the rows, and of the loop along them.
    kept: (Option<usize>, usize),
    reduced: (Option<usize>, usize),
}

/// What a back end wants of a reduction's tiles. Sizes count elements.
#[derive(Clone, Copy, Debug)]
pub struct ReductionCosts {
    /// The most values that are folded along a row at once, and the size of a tile that is copied.
    pub size: usize,
    /// The most rows in a tile.
    pub most_rows: usize,
    /// When rows advance side by side, the most values of each that are added in plain sequence.
    pub longest_sequence: usize,
    /// Whether each tile is copied before it is folded.
    pub is_staged: bool,
}

/// Whether to fold `rows` rows of `len` values one by one, given which way memory runs. It goes
/// against memory only to avoid runs shorter than `short`, which do not fill the vectors.
#[inline]
pub fn folds_along(runs_along: bool, rows: usize, len: usize, short: usize) -> bool {
    if runs_along { len >= short || len >= rows } else { rows < short / 2 && len > rows }
}

impl Reduction {
    /// For loops that were planned with this `lead`. See [`folds_along`] for `short`.
    #[inline]
    pub fn new<S: AsRef<[isize]>>(
        kept: &[Loop<S>],
        reduced: &[Loop<S>],
        lead: Option<usize>,
        short: usize,
    ) -> Self {
        let describe = |loops: &[Loop<S>], at: Option<usize>| {
            let stride = at.zip(lead).map_or(0, |(at, lead)| loops[at].1.as_ref()[lead]);
            ((at, at.map_or(1, |at| loops[at].0)), stride)
        };
        let innermost_len = |loops: &[Loop<S>]| loops.last().map_or(1, |&(len, _)| len);
        let is_tiny = innermost_len(kept) * innermost_len(reduced) < 4 * short;
        let [(kept, between), (reduced, along)] = [kept, reduced].map(|loops| {
            describe(loops, if is_tiny { longest(loops) } else { loops.len().checked_sub(1) })
        });
        let runs_along = distance(along) <= distance(between);
        let is_along = folds_along(runs_along, kept.1, reduced.1, short);
        Self { is_along, stride: if is_along { along } else { between }, runs_along, kept, reduced }
    }

    /// The tiles of the kept loops, and those of the reduced loops.
    #[inline]
    pub fn tiles(&self, costs: ReductionCosts) -> [TileShape; 2] {
        let ReductionCosts { size, most_rows, longest_sequence, is_staged } = costs;
        let ((kept, rows), (reduced, len)) = (self.kept, self.reduced);
        let (rows, len) = match (self.is_along, self.runs_along) {
            (true, true) if is_staged || len > size => ((size / len).min(most_rows), size),
            // Rows that are read in place need no scratch, so a tile takes more of them and costs
            // less for each, while enough tiles are left to share among threads.
            (true, true) => ((rows / 32).clamp(size / len, 16 * size / len).min(most_rows), size),
            (true, false) => (rows, size / rows.next_power_of_two()),
            (false, true) => ((size / len.next_power_of_two()).min(most_rows), len),
            (false, false) => {
                let rows = rows.div_ceil(rows.div_ceil(most_rows)).next_multiple_of(16);
                (rows, longest_sequence.min(if is_staged { 2 * size / rows } else { usize::MAX }))
            }
        };
        [TileShape::along(kept, rows), TileShape::along(reduced, len)]
    }
}
