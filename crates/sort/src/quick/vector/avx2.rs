//! The vector operations in AVX2.

use std::arch::x86_64::{__m256i, _mm256_maskload_epi32, _mm256_maskstore_epi32};

use bytemuck::cast;
use pulp::x86::V3;

use super::{SPLITS_OF_4, SPLITS_OF_8, Simd, reversal};
use crate::word::Word;

impl<W: Word> Simd<W> for V3 {
    type Vector = __m256i;
    const ZIPS_HALVES_APART: bool = true;

    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        self.vectorize(kernel)
    }

    #[inline(always)]
    fn splat(self, word: W) -> __m256i {
        match W::BITS {
            32 => self.avx._mm256_set1_epi32(word.as_() as i32),
            _ => self.avx._mm256_set1_epi64x(word.as_()),
        }
    }

    #[inline(always)]
    fn load_padded(self, words: &[W]) -> __m256i {
        let units = units_of(words);
        // SAFETY: `self` proves that the CPU has AVX2, and `units_of` stays within `words`.
        let loaded = unsafe { _mm256_maskload_epi32(words.as_ptr().cast(), units) };
        let padding = self.avx2._mm256_andnot_si256(units, self.splat(W::max_value()));
        self.avx2._mm256_or_si256(loaded, padding)
    }

    #[inline(always)]
    fn store_truncated(self, words: &mut [W], vector: __m256i) {
        let units = units_of(words);
        // SAFETY: `self` proves that the CPU has AVX2, and `units_of` stays within `words`.
        unsafe { _mm256_maskstore_epi32(words.as_mut_ptr().cast(), units, vector) }
    }

    #[inline(always)]
    fn order(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        let avx2 = self.avx2;
        if W::BITS == 32 {
            return [avx2._mm256_min_epi32(a, b), avx2._mm256_max_epi32(a, b)];
        }
        let swap =
            avx2._mm256_and_si256(avx2._mm256_xor_si256(a, b), avx2._mm256_cmpgt_epi64(a, b));
        [avx2._mm256_xor_si256(a, swap), avx2._mm256_xor_si256(b, swap)]
    }

    #[inline(always)]
    fn zip<const GROUP: usize>(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        const ODD_UNITS: i32 = 0b1010_1010;
        let avx2 = self.avx2;
        match (W::BITS, GROUP) {
            (32, 2) => [
                avx2._mm256_blend_epi32::<ODD_UNITS>(a, avx2._mm256_slli_epi64::<32>(b)),
                avx2._mm256_blend_epi32::<ODD_UNITS>(avx2._mm256_srli_epi64::<32>(a), b),
            ],
            (32, _) => [avx2._mm256_unpacklo_epi32(a, b), avx2._mm256_unpackhi_epi32(a, b)],
            _ => [avx2._mm256_unpacklo_epi64(a, b), avx2._mm256_unpackhi_epi64(a, b)],
        }
    }

    #[inline(always)]
    fn pair_halves(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        [
            self.avx2._mm256_permute2x128_si256::<0x20>(a, b),
            self.avx2._mm256_permute2x128_si256::<0x31>(a, b),
        ]
    }

    #[inline(always)]
    fn reverse<const GROUP: usize>(self, vector: __m256i) -> __m256i {
        self.avx2._mm256_permutevar8x32_epi32(vector, cast(const { reversal::<W, 8>(GROUP) }))
    }

    #[inline(always)]
    fn less(self, a: __m256i, b: __m256i) -> u32 {
        let mask = match W::BITS {
            32 => self.avx._mm256_movemask_ps(cast(self.avx2._mm256_cmpgt_epi32(b, a))),
            _ => self.avx._mm256_movemask_pd(cast(self.avx2._mm256_cmpgt_epi64(b, a))),
        };
        mask as u32
    }

    #[inline(always)]
    unsafe fn store_split(self, vector: __m256i, mask: u32, left: *mut W, right_end: *mut W) {
        let table: &[u32] = if W::BITS == 32 { &SPLITS_OF_8 } else { &SPLITS_OF_4 };
        let nibbles = self.avx._mm256_set1_epi32(table[mask as usize % table.len()] as i32);
        let indices = self.avx2._mm256_srlv_epi32(nibbles, cast([0_u32, 4, 8, 12, 16, 20, 24, 28]));
        let split = self.avx2._mm256_permutevar8x32_epi32(vector, indices);
        // SAFETY: the caller has a vector's room free on each side.
        unsafe {
            left.cast::<__m256i>().write_unaligned(split);
            right_end.cast::<__m256i>().sub(1).write_unaligned(split);
        }
    }
}

/// The mask of the 32-bit units of a vector that lie within `words`.
#[inline(always)]
fn units_of<W>(words: &[W]) -> __m256i {
    const SET_THEN_CLEAR: &[u8] = [[u8::MAX; 32], [0; 32]].as_flattened();
    bytemuck::pod_read_unaligned(&SET_THEN_CLEAR[32 - size_of_val(words).min(32)..][..32])
}
