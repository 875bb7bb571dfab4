//! A stable sort for very short rows.

use crate::rank::Ranked;

/// The longest row for which this is the quickest stable sort.
pub(crate) const MAX_LEN: usize = 16;

/// Sorts a row of at most [`MAX_LEN`].
pub(crate) fn sort<T: Ranked>(row: &mut [T], descending: bool) {
    let Some(first) = row.first() else { return };
    let mut ranks = [first.directed_rank(descending); MAX_LEN];
    for next in 1..row.len() {
        let (value, rank) = (row[next], row[next].directed_rank(descending));
        let mut hole = next;
        while hole > 0 && ranks[hole - 1] > rank {
            (row[hole], ranks[hole]) = (row[hole - 1], ranks[hole - 1]);
            hole -= 1;
        }
        (row[hole], ranks[hole]) = (value, rank);
    }
}
