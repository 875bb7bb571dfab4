//! AVX2.

use std::arch::x86_64::*;

use pulp::cast;
use pulp::x86::V3;

use super::{SPLITS_OF_4, SPLITS_OF_8, is_32_bit, is_i32, table, units};
use crate::lane::Lane;
use crate::lanewise::lanewise;
use crate::memory::transpose_by_items;
use crate::native::{by_lane_type, native_arithmetic};
use crate::simd::{Prefix, Simd};

impl Simd for V3 {
    type Raw<T: Lane> = __m256i;
    type PrefixMask = __m256i;

    const FAST_MASKS: bool = true;
    const ZIPS_HALVES_APART: bool = true;

    native_arithmetic!(from_m64: bytemuck::cast, to_m64: bytemuck::cast);

    #[inline(always)]
    fn reverse_groups<T: Lane, const GROUP: usize>(self, a: __m256i) -> __m256i {
        let sources = table!(|unit| -> [u32; 8] { unit ^ ((GROUP - 1) * units::<T>()) });
        self.avx2._mm256_permutevar8x32_epi32(a, cast!(sources))
    }

    #[inline(always)]
    fn zip_groups<T: Lane, const GROUP: usize>(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        const ODD_UNITS: i32 = 0b1010_1010;
        let avx2 = self.avx2;
        if const { !is_32_bit::<T>() } {
            [avx2._mm256_unpacklo_epi64(a, b), avx2._mm256_unpackhi_epi64(a, b)]
        } else if const { GROUP > 2 } {
            [avx2._mm256_unpacklo_epi32(a, b), avx2._mm256_unpackhi_epi32(a, b)]
        } else {
            [
                avx2._mm256_blend_epi32::<ODD_UNITS>(a, avx2._mm256_slli_epi64::<32>(b)),
                avx2._mm256_blend_epi32::<ODD_UNITS>(avx2._mm256_srli_epi64::<32>(a), b),
            ]
        }
    }

    #[inline(always)]
    fn unzip<T: Lane>(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        let [a, b] = self.pair_halves::<T>(a, b);
        if const { !is_32_bit::<T>() } {
            return self.zip_groups::<T, 2>(a, b);
        }
        let (avx, a, b) = (self.avx, cast!(a), cast!(b));
        cast!([avx._mm256_shuffle_ps::<0x88>(a, b), avx._mm256_shuffle_ps::<0xdd>(a, b)])
    }

    #[inline(always)]
    fn pair_halves<T: Lane>(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        let avx2 = self.avx2;
        [avx2._mm256_permute2x128_si256::<0x20>(a, b), avx2._mm256_permute2x128_si256::<0x31>(a, b)]
    }

    #[inline(always)]
    fn prefix_mask<T: Lane>(self, len: usize) -> __m256i {
        const SET_THEN_CLEAR: &[u32] = [[u32::MAX; 8], [0; 8]].as_flattened();
        let window = &SET_THEN_CLEAR[8 - len * const { units::<T>() }..][..8];
        // SAFETY: the window has the eight units of a register.
        unsafe { window.as_ptr().cast::<__m256i>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn load_masked<T: Lane>(
        self,
        prefix: Prefix<Self, T>,
        from: *const T,
        fill: __m256i,
    ) -> __m256i {
        // SAFETY: `self` proves AVX2, and by X1 the mask keeps to what the caller vouches for.
        let loaded = unsafe { _mm256_maskload_epi32(from.cast(), prefix.mask) };
        self.avx2._mm256_or_si256(loaded, self.avx2._mm256_andnot_si256(prefix.mask, fill))
    }

    #[inline(always)]
    unsafe fn store_masked<T: Lane>(self, prefix: Prefix<Self, T>, to: *mut T, a: __m256i) {
        // SAFETY: `self` proves AVX2, and by X1 the mask keeps to what the caller vouches for.
        unsafe { _mm256_maskstore_epi32(to.cast(), prefix.mask, a) }
    }

    #[inline(always)]
    unsafe fn transpose_block<T: Lane>(self, to: (*mut T, isize), from: (*const T, isize)) {
        // SAFETY: the caller's promise, `self` proves AVX, and shuffles keep every bit.
        unsafe {
            match const { size_of::<T>() } {
                4 => transpose_8x8((to.0.cast(), to.1), (from.0.cast(), from.1)),
                8 => transpose_4x4((to.0.cast(), to.1), (from.0.cast(), from.1)),
                _ => transpose_by_items(to, from),
            }
        }
    }

    #[inline(always)]
    fn min_max<T: Lane + Ord>(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        let avx2 = self.avx2;
        if const { is_i32::<T>() } {
            return [avx2._mm256_min_epi32(a, b), avx2._mm256_max_epi32(a, b)];
        }
        let swap =
            avx2._mm256_and_si256(avx2._mm256_xor_si256(a, b), avx2._mm256_cmpgt_epi64(a, b));
        [avx2._mm256_xor_si256(a, swap), avx2._mm256_xor_si256(b, swap)]
    }

    #[inline(always)]
    fn less_bits<T: Lane + Ord>(self, a: __m256i, b: __m256i) -> u32 {
        if const { is_i32::<T>() } {
            self.avx._mm256_movemask_ps(cast!(self.avx2._mm256_cmpgt_epi32(b, a))) as u32
        } else {
            self.avx._mm256_movemask_pd(cast!(self.avx2._mm256_cmpgt_epi64(b, a))) as u32
        }
    }

    #[inline(always)]
    unsafe fn store_split<T: Lane + Ord>(
        self,
        a: __m256i,
        bits: u32,
        left: *mut T,
        right_end: *mut T,
    ) {
        let table: &[u32] = if const { is_i32::<T>() } { SPLITS_OF_8 } else { SPLITS_OF_4 };
        let nibbles = self.avx._mm256_set1_epi32(table[bits as usize % table.len()] as i32);
        let shifts = cast!([0_u32, 4, 8, 12, 16, 20, 24, 28]);
        let sources = self.avx2._mm256_srlv_epi32(nibbles, shifts);
        let split = self.avx2._mm256_permutevar8x32_epi32(a, sources);
        // SAFETY: the caller has a register's room free on each side.
        unsafe {
            left.cast::<__m256i>().write_unaligned(split);
            right_end.cast::<__m256i>().sub(1).write_unaligned(split);
        }
    }
}

/// Each register is loaded with halves of two rows. So no shuffle has to cross between halves,
/// which saves work for the CPU's one shuffle port.
///
/// # Safety
/// As for [`Simd::transpose_block`], and the CPU must have AVX.
#[inline(always)]
unsafe fn transpose_8x8((to, to_stride): (*mut f32, isize), (from, stride): (*const f32, isize)) {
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
unsafe fn transpose_4x4((to, to_stride): (*mut f64, isize), (from, stride): (*const f64, isize)) {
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
