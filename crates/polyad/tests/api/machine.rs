//! Running an operation at every vector level and thread count.

use std::sync::{Mutex, PoisonError};

use polyad::{Array, Order, Result, SimdLevel, cap_simd_level, set_num_threads};

use crate::reference::Model;

/// The level and the thread count belong to the process.
static SETTINGS: Mutex<()> = Mutex::new(());

/// What `operation` gives with 1 and 2 threads, at each level that this CPU has.
pub fn everywhere(operation: impl Fn() -> Result<Array>) -> Vec<(SimdLevel, [Array; 2])> {
    let _settings = SETTINGS.lock().unwrap_or_else(PoisonError::into_inner);
    let with_threads = |threads| {
        set_num_threads(threads);
        operation().unwrap()
    };
    [SimdLevel::Scalar, SimdLevel::Neon, SimdLevel::Avx2, SimdLevel::Avx512]
        .into_iter()
        .filter(|&level| cap_simd_level(level) == level)
        .map(|level| (level, [1, 2].map(with_threads)))
        .collect()
}

/// The results that differ among the levels. The thread count must not change a bit.
#[track_caller]
pub fn at_every_level(name: &str, operation: impl Fn() -> Result<Array>) -> Vec<(String, Array)> {
    let mut results = Vec::new();
    for (level, [alone, shared]) in everywhere(operation) {
        assert!(bytes(&alone) == bytes(&shared), "{name} at {level} depends on the thread count");
        results.push((format!("{name} at {level}"), alone));
    }
    results.dedup_by_key(|(_, result)| bytes(result));
    results
}

#[track_caller]
pub fn check_everywhere(name: &str, want: &Model, operation: impl Fn() -> Result<Array>) {
    for (context, result) in at_every_level(name, operation) {
        want.check(&result, &context);
    }
}

/// The elements' bytes in C order.
pub fn bytes(array: &Array) -> Vec<u8> {
    array.contiguous(Order::C).unwrap().as_bytes().unwrap().to_vec()
}
