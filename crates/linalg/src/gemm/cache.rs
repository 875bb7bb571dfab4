//! The sizes of the CPU's caches, and the cost of copying through them.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::matrix::RawMat;

/// The smallest level-1 data cache in common use, in bytes.
pub const L1: usize = 32 << 10;

/// The bytes in one core's level-2 cache. It is clamped, which also limits the scratch memory.
pub fn l2() -> usize {
    static BYTES: AtomicUsize = AtomicUsize::new(0);
    if BYTES.load(Relaxed) == 0 {
        BYTES.store(reported_l2().unwrap_or(1 << 20).clamp(256 << 10, 2 << 20), Relaxed);
    }
    BYTES.load(Relaxed)
}

#[cfg(target_arch = "x86_64")]
fn reported_l2() -> Option<usize> {
    // SAFETY: every x86-64 CPU has the instruction.
    #[allow(unused_unsafe, reason = "the intrinsic is safe only in recent versions of Rust")]
    let cpuid = |leaf, index| unsafe { std::arch::x86_64::__cpuid_count(leaf, index) };
    // Intel and AMD list their caches in one format, under different leaves.
    let leaves = [4, 0x8000_001d].into_iter().filter(|&leaf| leaf <= cpuid(leaf & 1 << 31, 0).eax);
    let mut caches = leaves.flat_map(|leaf| (0..4).map(move |index| cpuid(leaf, index)));
    let cache = caches.find(|cache| (cache.eax >> 5) & 7 == 2)?;
    let (ways, line, sets) = (cache.ebx >> 22, cache.ebx & 0xfff, cache.ecx);
    Some([ways, line, sets].into_iter().map(|less_one| less_one as usize + 1).product())
}

#[cfg(not(target_arch = "x86_64"))]
fn reported_l2() -> Option<usize> {
    None
}

/// The estimated cycles to copy one element between `matrix` and contiguous rows.
pub fn copy_cycles<T>(matrix: RawMat<T>) -> f32 {
    let bytes = size_of::<T>() as f32;
    if matrix.col_stride == 1 {
        (bytes / 16.0).max(4.0 / matrix.cols as f32)
    } else if matrix.row_stride == 1 && matrix.rows.min(matrix.cols) >= 8 {
        bytes.max(4.0) / 7.0
    } else {
        bytes.max(8.0) / 5.0
    }
}
