//! AVX-512.

use std::arch::x86_64::{__m512i, _mm512_mask_loadu_epi32, _mm512_mask_storeu_epi32};

use pulp::x86::{V3, V4};
use pulp::{b8, b16, cast};

use super::{SPLITS_OF_8, is_32_bit, is_i32, table, units};
use crate::lane::Lane;
use crate::lanewise::lanewise;
use crate::native::{by_lane_type, native_arithmetic};
use crate::simd::{Prefix, Simd, zip_source};

/// At index `n`, the mask of all but the last `n` units. Loading a mask needs no shuffle port.
const ALL_BUT_LAST_UNITS: &[u16; 17] = &table!(|count| -> [u16; 17] { 0xffff_u32 >> count });

impl Simd for V4 {
    type Raw<T: Lane> = __m512i;
    type PrefixMask = u16;

    const FAST_MASKS: bool = true;

    native_arithmetic! {
        from_m64: |mask: b8| b16(mask.0.into()),
        to_m64: |mask: b16| b8(mask.0 as u8)
    }

    #[inline(always)]
    fn reverse_groups<T: Lane, const GROUP: usize>(self, a: __m512i) -> __m512i {
        let sources = table!(|unit| -> [u32; 16] { unit ^ ((GROUP - 1) * units::<T>()) });
        self.avx512f._mm512_permutexvar_epi32(cast!(sources), a)
    }

    #[inline(always)]
    fn zip_groups<T: Lane, const GROUP: usize>(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        let sources = table!(|unit| -> [u32; 32] {
            let lanes = if is_32_bit::<T>() { 16 } else { 8 };
            let (group, lane) =
                (if GROUP < lanes { GROUP } else { lanes }, unit % 16 / units::<T>());
            lane % 2 * 16 + zip_source(group, unit / 16, lane) * units::<T>() + unit % units::<T>()
        });
        permute_pair(self, a, b, cast!(sources))
    }

    #[inline(always)]
    fn unzip<T: Lane>(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        let sources = table!(|unit| -> [u32; 32] {
            (unit % 16 / units::<T>() * 2 + unit / 16) * units::<T>() + unit % units::<T>()
        });
        permute_pair(self, a, b, cast!(sources))
    }

    #[inline(always)]
    fn pair_halves<T: Lane>(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        [
            self.avx512f._mm512_shuffle_i64x2::<0b01_00_01_00>(a, b),
            self.avx512f._mm512_shuffle_i64x2::<0b11_10_11_10>(a, b),
        ]
    }

    #[inline(always)]
    fn prefix_mask<T: Lane>(self, len: usize) -> u16 {
        ALL_BUT_LAST_UNITS[16 - len * const { units::<T>() }]
    }

    #[inline(always)]
    unsafe fn load_masked<T: Lane>(
        self,
        prefix: Prefix<Self, T>,
        from: *const T,
        fill: __m512i,
    ) -> __m512i {
        // SAFETY: `self` proves AVX-512, and by X1 the mask keeps to what the caller vouches for.
        unsafe { _mm512_mask_loadu_epi32(fill, prefix.mask, from.cast()) }
    }

    #[inline(always)]
    unsafe fn store_masked<T: Lane>(self, prefix: Prefix<Self, T>, to: *mut T, a: __m512i) {
        // SAFETY: `self` proves AVX-512, and by X1 the mask keeps to what the caller vouches for.
        unsafe { _mm512_mask_storeu_epi32(to.cast(), prefix.mask, a) }
    }

    #[inline(always)]
    unsafe fn transpose_block<T: Lane>(self, to: (*mut T, isize), from: (*const T, isize)) {
        // SAFETY: the caller's promise.
        unsafe { V3::transpose_block(*self, to, from) }
    }

    #[inline(always)]
    fn min_max<T: Lane + Ord>(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        const XOR_OF_THREE: i32 = 0x96;
        let least = if const { is_i32::<T>() } {
            self.avx512f._mm512_min_epi32(a, b)
        } else {
            self.avx512f._mm512_min_epi64(a, b)
        };
        // Intel cores have one port for a minimum or a maximum, but two for logic.
        [least, self.avx512f._mm512_ternarylogic_epi32::<XOR_OF_THREE>(a, b, least)]
    }

    #[inline(always)]
    fn less_bits<T: Lane + Ord>(self, a: __m512i, b: __m512i) -> u32 {
        if const { is_i32::<T>() } {
            self.avx512f._mm512_cmplt_epi32_mask(a, b).into()
        } else {
            self.avx512f._mm512_cmplt_epi64_mask(a, b).into()
        }
    }

    #[inline(always)]
    unsafe fn store_split<T: Lane + Ord>(
        self,
        a: __m512i,
        bits: u32,
        left: *mut T,
        right_end: *mut T,
    ) {
        let avx512 = self.avx512f;
        if const { is_i32::<T>() } {
            // Compressing straight to memory is microcoded on AMD's Zen 4.
            let chosen = avx512._mm512_maskz_compress_epi32(bits as u16, a);
            let others = avx512._mm512_maskz_compress_epi32(!bits as u16, a);
            let count = (bits as u16).count_ones() as usize;
            // SAFETY: both stores fall within the 16 items that the caller has free on each side.
            unsafe {
                left.cast::<__m512i>().write_unaligned(chosen);
                let right = right_end.sub(16).add(count);
                _mm512_mask_storeu_epi32(right.cast(), ALL_BUT_LAST_UNITS[count], others);
            }
        } else {
            let nibbles = avx512._mm512_set1_epi32(SPLITS_OF_8[bits as usize % 256] as i32);
            let shifts = cast!([0_u64, 4, 8, 12, 16, 20, 24, 28]);
            let sources = avx512._mm512_srlv_epi64(nibbles, shifts);
            let split = avx512._mm512_permutexvar_epi64(sources, a);
            // SAFETY: the caller has a register's room free on each side.
            unsafe {
                left.cast::<__m512i>().write_unaligned(split);
                right_end.cast::<__m512i>().sub(1).write_unaligned(split);
            }
        }
    }
}

/// Two permutations of the units of `a` and `b`. Sources from 16 up name the units of `b`.
#[inline(always)]
fn permute_pair(simd: V4, a: __m512i, b: __m512i, [first, second]: [__m512i; 2]) -> [__m512i; 2] {
    let avx512 = simd.avx512f;
    [avx512._mm512_permutex2var_epi32(a, first, b), avx512._mm512_permutex2var_epi32(a, second, b)]
}
