//! A stable sort that needs no memory: merging by rotation (Dudziński and Dydek, 1981).
//!
//! It takes `O(n log² n)` steps, so it serves only where a faster sort cannot.

use crate::rank::Ranked;

/// Insertion sorts up to this many elements.
pub(crate) const INSERTION_LEN: usize = 16;

pub(crate) fn sort<T: Ranked>(lane: &mut [T], descending: bool) {
    if lane.len() <= INSERTION_LEN {
        return insertion_sort(lane, descending);
    }
    let middle = lane.len() / 2;
    sort(&mut lane[..middle], descending);
    sort(&mut lane[middle..], descending);
    merge(lane, middle, descending);
}

fn insertion_sort<T: Ranked>(lane: &mut [T], descending: bool) {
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

/// Merges the sorted runs before and after `middle`.
fn merge<T: Ranked>(lane: &mut [T], middle: usize, descending: bool) {
    let rank = |value: &T| value.directed_rank(descending);
    let (left, right) = lane.split_at(middle);
    if left.last().zip(right.first()).is_none_or(|(last, first)| rank(last) <= rank(first)) {
        return;
    }
    // Halve the longer run, and cut the other where the value in the middle belongs.
    let (left_cut, right_cut) = if left.len() >= right.len() {
        let pivot = rank(&left[left.len() / 2]);
        (left.len() / 2, right.partition_point(|value| rank(value) < pivot))
    } else {
        let pivot = rank(&right[right.len() / 2]);
        (left.partition_point(|value| rank(value) <= pivot), right.len() / 2)
    };
    lane[left_cut..middle + right_cut].rotate_right(right_cut);
    let (lesser, greater) = lane.split_at_mut(left_cut + right_cut);
    merge(lesser, left_cut, descending);
    merge(greater, middle - left_cut, descending);
}

#[cfg(test)]
mod tests {
    /// Outside this test, arbitrary values come here only when memory runs out.
    #[test]
    fn agrees_with_the_standard_stable_sort() {
        let values = [0.0, -0.0, 1.0, -1.0, 2.5, 7.0, f32::INFINITY];
        for len in 0..300_usize {
            let lane: Vec<f32> = (0..len).map(|i| values[(i * i + len) % 101 % 7]).collect();
            for (descending, sign) in [(false, 1.0), (true, -1.0)] {
                let (mut got, mut want) = (lane.clone(), lane.clone());
                super::sort(&mut got, descending);
                want.sort_by(|a, b| (sign * a).partial_cmp(&(sign * b)).unwrap());
                assert!(got.iter().zip(want).all(|(a, b)| a.to_bits() == b.to_bits()), "{len}");
            }
        }
    }
}
