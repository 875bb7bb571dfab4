//! Accesses to memory that are the same at every vector level.

use bytemuck::Pod;

/// The bytes in a cache line.
pub const CACHE_LINE: usize = 64;

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 CPU has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(all(target_arch = "aarch64", not(miri)))]
    // SAFETY: a prefetch never faults, and changes nothing that a program can see.
    unsafe {
        std::arch::asm!(
            "prfm pldl1keep, [{}]",
            in(reg) address,
            options(readonly, nostack, preserves_flags),
        );
    }
    let _ = address;
}

/// The side of the square that [`Simd::transpose_block`](crate::Simd::transpose_block) takes.
pub const fn block_side<T>() -> usize {
    if size_of::<T>() <= 4 { 8 } else { 4 }
}

/// # Safety
/// As for [`Simd::transpose_block`](crate::Simd::transpose_block).
#[inline(always)]
pub unsafe fn transpose_by_items<T: Copy>(
    (to, to_stride): (*mut T, isize),
    (from, from_stride): (*const T, isize),
) {
    for i in 0..block_side::<T>() as isize {
        for j in 0..block_side::<T>() as isize {
            // SAFETY: both items are inside the squares that the caller vouches for.
            unsafe { to.offset(i * to_stride + j).write(from.offset(j * from_stride + i).read()) }
        }
    }
}

/// Writes the first `len` items of `register` with plain stores, each half as wide as the last.
///
/// # Safety
/// The register must hold that many items, and they must be writable at `to`.
#[inline(always)]
pub unsafe fn store_in_pieces<T: Pod, R: Pod>(to: *mut T, register: R, len: usize) {
    let (to, from) = (to.cast::<u8>(), std::ptr::from_ref(&register).cast::<u8>());
    let bytes = len * size_of::<T>();
    for piece in [64, 32, 16, 8, 4, 2, 1] {
        if (size_of::<T>()..=size_of::<R>()).contains(&piece) && bytes & piece != 0 {
            let done = bytes & !(2 * piece - 1);
            // SAFETY: the piece ends within `bytes`, which the caller vouches for on both sides.
            unsafe { to.add(done).copy_from_nonoverlapping(from.add(done), piece) }
        }
    }
}
