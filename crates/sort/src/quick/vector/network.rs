//! Sorting networks for up to 16 vectors, held in registers.
//!
//! The vectors are the rows of a matrix whose words are ordered column by column, as in Blacher,
//! Giesen and Kühne's "Fast and robust vectorized in-place sorting of primitive types" (2021), so
//! that most comparators join two whole rows and need no shuffle. The columns are sorted, then
//! joined by Batcher's bitonic merges, and at last transposed into the order of memory. Comparators
//! within a row use Stone's perfect shuffle (1971).

use polyad_simd::{MAX_LANES, Simd, Vector, vectorized};

pub(super) use crate::columns::MAX_ROWS;
use crate::columns::NETWORK;
use crate::word::Word;

/// Repeats a statement for each row that a network of `$rows` has, with `$row` as a constant.
///
/// Rows stay in registers only if every index is known, and the optimiser's own unrolling gives up
/// on loops of this size.
macro_rules! for_each_row {
    ($row:ident < $rows:expr => $body:expr) => {
        for_each_row!($row < $rows => $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($row:ident < $rows:expr => $body:expr; $($index:literal)+) => {$(
        if const { $index < $rows } {
            let $row: usize = $index;
            $body;
        }
    )+};
}

pub(super) fn sort<W: Word, S: Simd>(simd: S, words: &mut [W]) {
    match words.len().div_ceil(Vector::<S, W>::LANES) {
        0..=2 => sort_in_rows::<W, S, 2>(simd, words),
        3..=4 => sort_in_rows::<W, S, 4>(simd, words),
        5..=8 => sort_in_rows::<W, S, 8>(simd, words),
        _ => sort_in_rows::<W, S, MAX_ROWS>(simd, words),
    }
}

fn sort_in_rows<W: Word, S: Simd, const ROWS: usize>(simd: S, words: &mut [W]) {
    vectorized!(simd, || {
        // Knowing the rows that are full, the optimiser drops their masks.
        let (len, lanes) = (words.len(), Vector::<S, W>::LANES);
        assert!(len <= ROWS * lanes && (ROWS == 2 || len > ROWS / 2 * lanes));
        let span = |row: usize| len.min(row * lanes)..len.min((row + 1) * lanes);
        let mut matrix = Matrix { rows: [Vector::zero(simd); ROWS] };
        for_each_row!(row < ROWS => matrix.rows[row] = Vector::load_padded(simd, &words[span(row)], W::max_value()));
        matrix.sort_columns();
        matrix.merge_columns::<2>();
        matrix.merge_columns::<4>();
        if const { Vector::<S, W>::LANES >= 8 } {
            matrix.merge_columns::<8>();
        }
        if const { Vector::<S, W>::LANES >= 16 } {
            matrix.merge_columns::<16>();
        }
        matrix.transpose();
        let rows = matrix.rows;
        for_each_row!(row < ROWS => rows[row].store_truncated(&mut words[span(row)]));
    });
}

struct Matrix<W: Word, S: Simd, const ROWS: usize> {
    rows: [Vector<S, W>; ROWS],
}

impl<W: Word, S: Simd, const ROWS: usize> Matrix<W, S, ROWS> {
    #[inline(always)]
    fn order_rows(&mut self, low: usize, high: usize) {
        [self.rows[low], self.rows[high]] = self.rows[low].min_max(self.rows[high]);
    }

    #[inline(always)]
    fn sort_columns(&mut self) {
        self.run_comparators::<0>();
        self.run_comparators::<16>();
        self.run_comparators::<32>();
        self.run_comparators::<48>();
    }

    /// Applies the sixteen comparators from `FIRST` on, of those that these rows need.
    #[inline(always)]
    fn run_comparators<const FIRST: usize>(&mut self) {
        for_each_row!(step < 16 => match NETWORK.get(FIRST + step) {
            Some(&(low, high)) if high < ROWS => self.order_rows(low, high),
            _ => {}
        });
    }

    /// Merges the two sorted halves of each group of `GROUP` columns.
    #[inline(always)]
    fn merge_columns<const GROUP: usize>(&mut self) {
        for_each_row!(row < ROWS / 2 => self.order_across_columns::<GROUP>(row, ROWS - 1 - row));
        self.order_rows_apart::<8>();
        self.order_rows_apart::<4>();
        self.order_rows_apart::<2>();
        self.order_rows_apart::<1>();
    }

    /// The steps of a merge that compare different columns, for two rows that mirror each other.
    ///
    /// A zip rotates the bits that name a word's row and lane, so each bit of the lane in turn
    /// comes to tell the two vectors apart, and one more zip puts every word back. If zips do not
    /// reach the top bit, it trades places with the row's before them and again after.
    #[inline(always)]
    fn order_across_columns<const GROUP: usize>(&mut self, upper: usize, lower: usize) {
        let spans_halves = S::ZIPS_HALVES_APART && GROUP == Vector::<S, W>::LANES;
        let [mut a, mut b] = [self.rows[upper], self.rows[lower]];
        [a, b] = if spans_halves { a.pair_halves(b) } else { a.zip_groups::<GROUP>(b) };
        // `b` now holds the second half of each group; reversed, it makes the group bitonic.
        b = b.reverse_groups::<GROUP>();
        for _ in 0..GROUP.ilog2() {
            [a, b] = a.min_max(b);
            [a, b] = a.zip_groups::<GROUP>(b);
        }
        [self.rows[upper], self.rows[lower]] = if spans_halves { a.pair_halves(b) } else { [a, b] };
    }

    #[inline(always)]
    fn order_rows_apart<const GAP: usize>(&mut self) {
        if const { GAP < ROWS } {
            for_each_row!(pair < ROWS / 2 => {
                let low = pair / GAP * 2 * GAP + pair % GAP;
                self.order_rows(low, low + GAP);
            });
        }
    }

    /// From column order to row order, by one perfect shuffle for each bit of a row's number.
    #[inline(always)]
    fn transpose(&mut self) {
        for_each_row!(_bit < ROWS.ilog2() => self.shuffle());
        if const { S::ZIPS_HALVES_APART } {
            // The rows' low halves now hold the lesser half of the words, in order.
            let before = self.rows;
            for_each_row!(row < ROWS / 2 => {
                let halves = before[2 * row].pair_halves(before[2 * row + 1]);
                [self.rows[row], self.rows[row + ROWS / 2]] = halves;
            });
        }
    }

    #[inline(always)]
    fn shuffle(&mut self) {
        let before = self.rows;
        for_each_row!(row < ROWS / 2 => {
            let (a, b) = (before[row], before[row + ROWS / 2]);
            [self.rows[2 * row], self.rows[2 * row + 1]] = a.zip_groups::<MAX_LANES>(b);
        });
    }
}
