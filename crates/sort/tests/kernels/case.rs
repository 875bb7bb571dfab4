//! One input, its order by the standard library's stable sort, and a check for each kernel.

use std::any::type_name;

use bytemuck::{bytes_of, cast_slice};
use polyad_runtime::num_threads;
use polyad_simd::simd_level;
use polyad_sort::{SortOrder, argsort_rows, partition_rows, search_sorted, sort_rows, top_k_rows};

use crate::inputs::{Pattern, Sample, noise};

pub struct Case<T> {
    pattern: Pattern,
    data: Vec<T>,
    row_len: usize,
    descending: bool,
    /// The expected results, in the direction above.
    indices: Vec<i64>,
    sorted: Vec<T>,
    fingerprints: Vec<u64>,
}

impl<T: Sample> Case<T> {
    pub fn new(pattern: Pattern, rows: usize, row_len: usize, descending: bool) -> Self {
        let data: Vec<T> = pattern.rows(rows, row_len);
        let mut pairs: Vec<_> = data.iter().copied().zip((0..row_len as i64).cycle()).collect();
        for row in pairs.chunks_mut(row_len) {
            row.sort_by(|(a, _), (b, _)| if descending { b.compare(a) } else { a.compare(b) });
        }
        let (sorted, indices) = pairs.into_iter().unzip();
        let fingerprints = fingerprints(&data, row_len);
        Self { pattern, data, row_len, descending, indices, sorted, fingerprints }
    }

    #[track_caller]
    pub fn expect(&self, holds: bool, what: &str) {
        let Self { pattern, row_len, descending, .. } = self;
        assert!(
            holds,
            "{what}: {} rows of {row_len} {}, {pattern:?}, descending: {descending}, \
             {}, {} threads",
            self.data.len() / row_len,
            type_name::<T>(),
            simd_level(),
            num_threads(),
        );
    }

    /// Checks every kernel, and returns the bits of the results that the oracle leaves open.
    pub fn check(&self) -> [Vec<u8>; 2] {
        self.check_argsort();
        self.check_top_k();
        let unstable = self.check_sort();
        let mut partitioned = Vec::new();
        if !self.descending {
            self.check_search();
            partitioned = self.check_partition();
        }
        [unstable, partitioned].map(|values| cast_slice(&values).to_vec())
    }

    /// Returns the result of the unstable sort.
    fn check_sort(&self) -> Vec<T> {
        let [stable, unstable] = [true, false].map(|stable| {
            let mut got = self.data.clone();
            sort_rows(&mut got, self.row_len, SortOrder { descending: self.descending, stable })
                .unwrap();
            got
        });
        self.expect(same_bits(&stable, &self.sorted), "stable sort");
        if !same_bits(&unstable, &self.sorted) {
            let in_order = unstable.iter().zip(&self.sorted).all(|(a, b)| a.compare(b).is_eq());
            self.expect(in_order, "unstable sort");
            self.expect_permutation(&unstable);
        }
        unstable
    }

    fn check_argsort(&self) {
        let mut got = vec![-1; self.data.len()];
        argsort_rows(&self.data, self.row_len, self.descending, &mut got).unwrap();
        self.expect(got == self.indices, "argsort");
    }

    fn check_top_k(&self) {
        let len = self.row_len;
        for k in [1 + len % 5, len / (2 + len % 40)].map(|k| k.clamp(1, len)) {
            let mut got = vec![-1; self.data.len() / len * k];
            top_k_rows(&self.data, len, k, self.descending, &mut got).unwrap();
            let agree = got.chunks(k).zip(self.indices.chunks(len)).all(|(a, b)| *a == b[..k]);
            self.expect(agree, &format!("top {k}"));
        }
    }

    fn check_partition(&self) -> Vec<T> {
        let len = self.row_len;
        let choices: [&[usize]; 4] =
            [&[len / 2], &[0, len - 1], &[len / 9, len / 9, len / 4, len * 9 / 10], &[len - 1]];
        let ranks = choices[(len + self.pattern as usize) % choices.len()];
        let mut got = self.data.clone();
        partition_rows(&mut got, len, ranks).unwrap();
        for (row, sorted) in got.chunks(len).zip(self.sorted.chunks(len)) {
            for &rank in ranks {
                let settled = row[..=rank].iter().all(|v| v.compare(&sorted[rank]).is_le())
                    && row[rank..].iter().all(|v| v.compare(&sorted[rank]).is_ge());
                self.expect(settled, "partition");
            }
        }
        self.expect_permutation(&got);
        got
    }

    fn check_search(&self) {
        let sorted = &self.sorted[..self.row_len];
        let present = self.data.iter().copied().take(self.row_len / 16 + 2);
        let needles: Vec<T> = present.chain((0..16).map(|i| T::extreme(i * 19))).collect();
        let mut got = vec![-1; needles.len()];
        for right in [false, true] {
            search_sorted(sorted, &needles, right, &mut got);
            let agree = needles.iter().zip(&got).all(|(needle, &position)| {
                let goes_before = |v: &T| (v.compare(needle) as i8) < i8::from(right);
                let (before, after) = sorted.split_at(position as usize);
                before.last().is_none_or(goes_before) && !after.first().is_some_and(goes_before)
            });
            self.expect(agree, "search");
        }
        search_sorted(&self.data, &needles, false, &mut got);
        let in_range = got.iter().all(|&position| position as usize <= self.data.len());
        self.expect(in_range, "search in unsorted data");
    }

    #[track_caller]
    fn expect_permutation(&self, got: &[T]) {
        self.expect(fingerprints(got, self.row_len) == self.fingerprints, "changed bits");
    }
}

fn same_bits<T: Sample>(a: &[T], b: &[T]) -> bool {
    cast_slice::<T, u8>(a) == cast_slice::<T, u8>(b)
}

/// For each row, a hash of its elements' bits that ignores their order.
fn fingerprints<T: Sample>(data: &[T], row_len: usize) -> Vec<u64> {
    let hash = |value: &T| {
        let mut bits = [0_u64; 2];
        bytemuck::bytes_of_mut(&mut bits)[..size_of::<T>()].copy_from_slice(bytes_of(value));
        noise(bits[0] ^ noise(bits[1]))
    };
    data.chunks(row_len).map(|row| row.iter().map(hash).fold(0, u64::wrapping_add)).collect()
}
