//! A stable sort for very short rows.

use crate::rank::Ranked;

/// The longest row for which this is the quickest stable sort.
pub(crate) const MAX_LEN: usize = 16;

pub(crate) fn sort<T: Ranked>(row: &mut [T], descending: bool) {
    for next in 1..row.len() {
        let value = row[next];
        let rank = value.directed_rank(descending);
        let mut hole = next;
        while hole > 0 && row[hole - 1].directed_rank(descending) > rank {
            row[hole] = row[hole - 1];
            hole -= 1;
        }
        row[hole] = value;
    }
}
