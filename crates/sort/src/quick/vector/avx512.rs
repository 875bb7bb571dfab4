//! The vector operations in AVX-512.

use std::arch::x86_64::{__m512i, _mm512_mask_loadu_epi32, _mm512_mask_storeu_epi32};

use bytemuck::cast;
use pulp::x86::V4;

use super::{SPLITS_OF_8, Simd, reversal};
use crate::word::Word;

impl<W: Word> Simd<W> for V4 {
    type Vector = __m512i;
    const ZIPS_HALVES_APART: bool = false;

    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        self.vectorize(kernel)
    }

    #[inline(always)]
    fn splat(self, word: W) -> __m512i {
        match W::BITS {
            32 => self.avx512f._mm512_set1_epi32(word.as_() as i32),
            _ => self.avx512f._mm512_set1_epi64(word.as_()),
        }
    }

    #[inline(always)]
    fn load_padded(self, words: &[W]) -> __m512i {
        let padding = self.splat(W::max_value());
        // SAFETY: `self` proves that the CPU has AVX-512, and `units_of` stays within `words`.
        unsafe { _mm512_mask_loadu_epi32(padding, units_of(words), words.as_ptr().cast()) }
    }

    #[inline(always)]
    fn store_truncated(self, words: &mut [W], vector: __m512i) {
        let units = units_of(words);
        // SAFETY: `self` proves that the CPU has AVX-512, and `units_of` stays within `words`.
        unsafe { _mm512_mask_storeu_epi32(words.as_mut_ptr().cast(), units, vector) }
    }

    #[inline(always)]
    fn order(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        const XOR_OF_THREE: i32 = 0x96;
        let least = match W::BITS {
            32 => self.avx512f._mm512_min_epi32(a, b),
            _ => self.avx512f._mm512_min_epi64(a, b),
        };
        // Intel cores have one port for a minimum or a maximum, but two for logic.
        [least, self.avx512f._mm512_ternarylogic_epi32::<XOR_OF_THREE>(a, b, least)]
    }

    #[inline(always)]
    fn zip<const GROUP: usize>(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        let [low, high] = const { [interleaving::<W>(GROUP, 0), interleaving::<W>(GROUP, 1)] };
        [
            self.avx512f._mm512_permutex2var_epi32(a, cast(low), b),
            self.avx512f._mm512_permutex2var_epi32(a, cast(high), b),
        ]
    }

    #[inline(always)]
    fn pair_halves(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        [
            self.avx512f._mm512_shuffle_i64x2::<0b01_00_01_00>(a, b),
            self.avx512f._mm512_shuffle_i64x2::<0b11_10_11_10>(a, b),
        ]
    }

    #[inline(always)]
    fn reverse<const GROUP: usize>(self, vector: __m512i) -> __m512i {
        self.avx512f._mm512_permutexvar_epi32(cast(const { reversal::<W, 16>(GROUP) }), vector)
    }

    #[inline(always)]
    fn less(self, a: __m512i, b: __m512i) -> u32 {
        match W::BITS {
            32 => self.avx512f._mm512_cmplt_epi32_mask(a, b).into(),
            _ => self.avx512f._mm512_cmplt_epi64_mask(a, b).into(),
        }
    }

    #[inline(always)]
    unsafe fn store_split(self, vector: __m512i, mask: u32, left: *mut W, right_end: *mut W) {
        let avx512 = self.avx512f;
        if W::BITS == 32 {
            // Compressing straight to memory is microcoded on AMD's Zen 4.
            let lesser = avx512._mm512_maskz_compress_epi32(mask as u16, vector);
            let greater = avx512._mm512_maskz_compress_epi32(!mask as u16, vector);
            let under = (mask as u16).count_ones() as usize;
            // SAFETY: both stores fall within the 16 words that the caller has free on each side.
            unsafe {
                left.cast::<__m512i>().write_unaligned(lesser);
                _mm512_mask_storeu_epi32(
                    right_end.sub(16).add(under).cast(),
                    ALL_BUT_LAST_UNITS[under],
                    greater,
                );
            }
        } else {
            let nibbles = avx512._mm512_set1_epi32(SPLITS_OF_8[mask as usize % 256] as i32);
            let indices =
                avx512._mm512_srlv_epi64(nibbles, cast([0_u64, 4, 8, 12, 16, 20, 24, 28]));
            let split = avx512._mm512_permutexvar_epi64(indices, vector);
            // SAFETY: the caller has 8 words free on each side.
            unsafe {
                left.cast::<__m512i>().write_unaligned(split);
                right_end.cast::<__m512i>().sub(1).write_unaligned(split);
            }
        }
    }
}

/// The mask of all but the last `n` 32-bit units. A load sets a mask without the shuffle port.
const ALL_BUT_LAST_UNITS: [u16; 17] = {
    let mut masks = [0; 17];
    let mut count = 0;
    while count < 16 {
        masks[count] = u16::MAX >> count;
        count += 1;
    }
    masks
};

/// The mask of the 32-bit units of a vector that lie within `words`.
#[inline(always)]
fn units_of<W>(words: &[W]) -> u16 {
    ALL_BUT_LAST_UNITS[16_usize.saturating_sub(size_of_val(words) / 4)]
}

/// Shuffle indices for one `half` of `Simd::zip`, where 16 and up name the second vector's units.
const fn interleaving<W>(group: usize, half: usize) -> [u32; 16] {
    let width = size_of::<W>() / 4;
    let mut indices = [0; 16];
    let mut unit = 0;
    while unit < 16 {
        let slot = unit / width;
        let source = slot / group * group + (half * group + slot % group) / 2;
        indices[unit] = (slot % 2 * 16 + source * width + unit % width) as u32;
        unit += 1;
    }
    indices
}
