//! The generator against NumPy's answers, and against mathematics where NumPy has no such method.

mod numpy;
mod refusals;
mod seeds;
mod truncated;

use std::sync::{Mutex, PoisonError};

use polyad_random::{Generator, SeedSequence};
use polyad_runtime::set_num_threads;
use polyad_simd::{SimdLevel, available_levels, cap_simd_level};

/// The vector level and the thread count belong to the process, so the tests take turns.
static SETTINGS: Mutex<()> = Mutex::new(());

/// Runs `test` at each vector level and several thread counts. With five threads on fewer cores
/// some are late, which exercises other paths.
fn in_every_setting(mut test: impl FnMut(SimdLevel, usize)) {
    let _turn = SETTINGS.lock().unwrap_or_else(PoisonError::into_inner);
    for level in available_levels() {
        for threads in [1, 2, 5] {
            cap_simd_level(level);
            set_num_threads(threads);
            test(level, threads);
        }
    }
}

fn seeded(seed: u128) -> Generator {
    Generator::new(&SeedSequence::from_integers(&[seed]))
}
