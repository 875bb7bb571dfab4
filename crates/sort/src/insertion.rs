//! A stable sort for very short lanes.

use crate::rank::Ranked;

/// The longest lane for which this is the quickest stable sort.
pub(crate) const MAX_LEN: usize = 16;

pub(crate) fn sort<T: Ranked>(lane: &mut [T], descending: bool) {
    for next in 1..lane.len() {
        let value = lane[next];
        let rank = value.directed_rank(descending);
        let mut hole = next;
        while hole > 0 && lane[hole - 1].directed_rank(descending) > rank {
            lane[hole] = lane[hole - 1];
            hole -= 1;
        }
        lane[hole] = value;
    }
}
