//! What the kernels need of a vector level beyond pulp's arithmetic.

use pulp::Simd;

/// A vector level. A value proves that the CPU has it.
pub trait Level: Simd {
    /// # Safety
    /// The CPU must have this level.
    unsafe fn assume() -> Self;

    /// Writes the transpose of a square of [`square_side`] items; the strides separate its rows.
    ///
    /// # Safety
    /// The square at `from` must be readable, and the one at `to` writable and apart from it.
    #[inline(always)]
    unsafe fn transpose<T: Copy>(self, to: (*mut T, isize), from: (*const T, isize)) {
        // SAFETY: the caller's promise.
        unsafe { transpose_by_items(to, from) }
    }
}

/// The side of the squares that [`Level::transpose`] takes.
pub const fn square_side<T>() -> usize {
    if size_of::<T>() <= 4 { 8 } else { 4 }
}

/// # Safety
/// As for [`Level::transpose`].
#[inline(always)]
unsafe fn transpose_by_items<T: Copy>(
    (to, to_stride): (*mut T, isize),
    (from, from_stride): (*const T, isize),
) {
    for i in 0..square_side::<T>() as isize {
        for j in 0..square_side::<T>() as isize {
            // SAFETY: both items are inside their squares.
            unsafe { to.offset(i * to_stride + j).write(from.offset(j * from_stride + i).read()) }
        }
    }
}

impl Level for pulp::Scalar {
    #[inline(always)]
    unsafe fn assume() -> Self {
        Self
    }
}

#[cfg(target_arch = "aarch64")]
impl Level for pulp::aarch64::Neon {
    #[inline(always)]
    unsafe fn assume() -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::new_unchecked() }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use pulp::x86::{V3, V4};

    use super::{Level, transpose_by_items};

    impl Level for V3 {
        #[inline(always)]
        unsafe fn assume() -> Self {
            // SAFETY: the caller's promise.
            unsafe { Self::new_unchecked() }
        }

        #[inline(always)]
        unsafe fn transpose<T: Copy>(self, to: (*mut T, isize), from: (*const T, isize)) {
            // SAFETY: the caller's promise, `self` proves AVX, and shuffles keep every bit.
            unsafe {
                match size_of::<T>() {
                    4 => transpose_8x8((to.0.cast(), to.1), (from.0.cast(), from.1)),
                    8 => transpose_4x4((to.0.cast(), to.1), (from.0.cast(), from.1)),
                    _ => transpose_by_items(to, from),
                }
            }
        }
    }

    impl Level for V4 {
        #[inline(always)]
        unsafe fn assume() -> Self {
            // SAFETY: the caller's promise.
            unsafe { Self::new_unchecked() }
        }

        #[inline(always)]
        unsafe fn transpose<T: Copy>(self, to: (*mut T, isize), from: (*const T, isize)) {
            // SAFETY: the caller's promise.
            unsafe { V3::transpose(*self, to, from) }
        }
    }

    /// Loads halves of two rows into each register, which spares the one shuffle port all moves
    /// between halves.
    ///
    /// # Safety
    /// As for [`Level::transpose`], and the CPU must have AVX.
    #[inline(always)]
    unsafe fn transpose_8x8(
        (to, to_stride): (*mut f32, isize),
        (from, stride): (*const f32, isize),
    ) {
        for half in [0, 4] {
            let at = |row: isize| from.wrapping_offset(row * stride + half);
            let target = |row: isize| to.wrapping_offset((half + row) * to_stride);
            // SAFETY: the caller's promise covers eight rows of eight on each side.
            unsafe {
                let (r0, r1) = (_mm256_loadu2_m128(at(4), at(0)), _mm256_loadu2_m128(at(5), at(1)));
                let (r2, r3) = (_mm256_loadu2_m128(at(6), at(2)), _mm256_loadu2_m128(at(7), at(3)));
                let (low01, low23) = (_mm256_unpacklo_ps(r0, r1), _mm256_unpacklo_ps(r2, r3));
                let (high01, high23) = (_mm256_unpackhi_ps(r0, r1), _mm256_unpackhi_ps(r2, r3));
                _mm256_storeu_ps(target(0), _mm256_shuffle_ps::<0x44>(low01, low23));
                _mm256_storeu_ps(target(1), _mm256_shuffle_ps::<0xee>(low01, low23));
                _mm256_storeu_ps(target(2), _mm256_shuffle_ps::<0x44>(high01, high23));
                _mm256_storeu_ps(target(3), _mm256_shuffle_ps::<0xee>(high01, high23));
            }
        }
    }

    /// # Safety
    /// As for [`transpose_8x8`].
    #[inline(always)]
    unsafe fn transpose_4x4(
        (to, to_stride): (*mut f64, isize),
        (from, stride): (*const f64, isize),
    ) {
        for half in [0, 2] {
            let at = |row: isize| from.wrapping_offset(row * stride + half);
            let target = |row: isize| to.wrapping_offset((half + row) * to_stride);
            // SAFETY: the caller's promise covers four rows of four on each side.
            unsafe {
                let r0 = _mm256_loadu2_m128d(at(2), at(0));
                let r1 = _mm256_loadu2_m128d(at(3), at(1));
                _mm256_storeu_pd(target(0), _mm256_unpacklo_pd(r0, r1));
                _mm256_storeu_pd(target(1), _mm256_unpackhi_pd(r0, r1));
            }
        }
    }
}
