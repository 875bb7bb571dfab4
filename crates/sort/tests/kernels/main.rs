//! Every kernel against the standard library's stable sort, at each vector level and thread count.

mod case;
mod inputs;

use std::sync::{Mutex, PoisonError};

use case::Case;
use half::{bf16, f16};
use inputs::{Pattern, Sample};
use num_complex::{Complex32, Complex64};
use polyad_runtime::set_num_threads;
use polyad_simd::{available_levels, cap_simd_level};
use polyad_sort::{SortOrder, argsort_rows, partition_rows, search_sorted, sort_rows, top_k_rows};

/// The vector level and the thread count belong to the process, so the tests take turns.
static SETTINGS: Mutex<()> = Mutex::new(());

fn check<T: Sample>(case: &Case<T>, thread_counts: &[usize]) {
    let _turn = SETTINGS.lock().unwrap_or_else(PoisonError::into_inner);
    let mut sorts = Vec::new();
    for level in available_levels() {
        cap_simd_level(level);
        let mut partitions = Vec::new();
        for &threads in thread_counts {
            set_num_threads(threads);
            let [sorted, partitioned] = case.check();
            sorts.push(sorted);
            partitions.push(partitioned);
        }
        case.expect(partitions.windows(2).all(|pair| pair[0] == pair[1]), "partitions differ");
    }
    case.expect(sorts.windows(2).all(|pair| pair[0] == pair[1]), "unstable sorts differ");
}

/// Checks each pattern on every `stride`-th shape, so that a shape meets several patterns and the
/// directions alternate.
fn sweep<T: Sample>(shapes: &[(usize, usize)], stride: usize, thread_counts: &[usize]) {
    for (offset, pattern) in Pattern::ALL.into_iter().enumerate() {
        let chosen = shapes.iter().skip(offset % stride).step_by(stride);
        for (turn, &(rows, row_len)) in chosen.enumerate() {
            let descending = (turn + offset / stride) % 2 == 1;
            check(&Case::<T>::new(pattern, rows, row_len, descending), thread_counts);
        }
    }
}

macro_rules! for_each_key {
    ($test:ident($($argument:expr),*)) => {
        for_each_key!($test($($argument),*): u8, u16, u32, u64, i8, i16, i32, i64);
        for_each_key!($test($($argument),*): f16, bf16, f32, f64, Complex32, Complex64);
    };
    ($test:ident $arguments:tt: $($key:ty),+) => { $($test::<$key> $arguments;)+ };
}

fn around(lengths: &[usize]) -> Vec<(usize, usize)> {
    lengths.iter().flat_map(|&len| [len - 1, len, len + 1]).map(|len| (1, len)).collect()
}

#[test]
fn every_length_through_the_networks_and_the_first_partitions() {
    let shapes: Vec<_> = (1..=400).map(|len| (1, len)).collect();
    for_each_key!(sweep(&shapes, 6, &[1]): f32, i64);
}

#[test]
fn every_key_around_the_vector_widths() {
    let shapes = around(&[2, 8, 16, 32, 64, 128, 256, 1024]);
    for_each_key!(sweep(&shapes, 1, &[1]));
}

#[test]
fn every_key_in_many_short_rows() {
    let mut shapes: Vec<_> = (1..=17).map(|len| (6 + 3 * len, len)).collect();
    shapes.extend([(1100, 2), (7, 5), (8, 5), (25, 100), (9, 300)]);
    for_each_key!(sweep(&shapes, 2, &[1]));
}

#[test]
fn every_key_around_the_thread_threshold() {
    let mut shapes = around(&[1 << 14]);
    shapes.extend([(1, 4096), (5500, 3), (41, 500)]);
    for_each_key!(sweep(&shapes, 6, &[1, 2]));
}

#[test]
fn rows_that_threads_split_together() {
    let shapes = [(1, 1 << 16), (1, (1 << 16) + 1), (3, 1 << 15), (2, 20_000)];
    for_each_key!(sweep(&shapes, 4, &[1, 2]): f32, i64);
    check(&Case::<i16>::new(Pattern::AnyBits, 1, (1 << 17) - 1, true), &[2]);
    check(&Case::<f16>::new(Pattern::Numbers, 1, 1 << 17, true), &[2]);
    check(&Case::<u8>::new(Pattern::AnyBits, 1, 100_001, false), &[1, 3]);
    check(&Case::<u32>::new(Pattern::AnyBits, 1, 270_001, false), &[1, 2, 5]);
}

#[test]
fn empty_inputs_are_left_alone() {
    for row_len in [0, 3] {
        sort_rows::<f32>(&mut [], row_len, SortOrder::default()).unwrap();
        argsort_rows::<f32>(&[], row_len, false, &mut []).unwrap();
        partition_rows::<f32>(&mut [], row_len, &[0]).unwrap();
        top_k_rows::<f32>(&[], row_len, row_len, true, &mut []).unwrap();
    }
    top_k_rows(&[1, 2], 2, 0, true, &mut []).unwrap();
    search_sorted(&[1, 2], &[], false, &mut []);
    let mut positions = [-1];
    search_sorted(&[], &[5], true, &mut positions);
    assert_eq!(positions, [0]);
}

#[test]
#[should_panic = "5 elements do not make whole rows of 2"]
fn a_broken_row_is_refused() {
    sort_rows(&mut [0; 5], 2, SortOrder::default()).unwrap();
}
