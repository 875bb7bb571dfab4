//! x86's products of small integers.

use std::arch::x86_64::*;

use polyad_simd::{SimdLevel, simd_level};

use super::{Block, PortablePairs, Unit, tiles};

/// Defines a function that multiplies a block with some instructions.
macro_rules! kernels {
    ($($name:ident($features:literal, $Words:ty, $splat:ident) = |$sums:ident, $x:ident, $w:ident| $body:expr;)*) => {$(
        #[target_feature(enable = $features)]
        unsafe fn $name(block: &Block) {
            #[derive(Clone, Copy)]
            struct Own;

            impl Unit for Own {
                type Words = $Words;

                #[inline(always)]
                fn splat(self, word: u32) -> $Words {
                    // SAFETY: only the enclosing function has this unit.
                    unsafe { $splat(word as i32) }
                }

                #[inline(always)]
                fn multiply_add(self, $sums: $Words, $x: $Words, $w: $Words) -> $Words {
                    // SAFETY: as above.
                    unsafe { $body }
                }
            }

            // SAFETY: the caller makes the promises of `Arithmetic::multiply`.
            unsafe { tiles(Own, block) }
        }
    )*};
}

kernels! {
    narrow_pairs("avx2", __m256i, _mm256_set1_epi32) = |sums, x, w| _mm256_add_epi32(sums, _mm256_madd_epi16(x, w));
    wide_pairs("avx512bw", __m512i, _mm512_set1_epi32) = |sums, x, w| _mm512_add_epi32(sums, _mm512_madd_epi16(x, w));
    narrow_short_quads("avx2", __m256i, _mm256_set1_epi32) =
        |sums, x, w| _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_maddubs_epi16(x, w), _mm256_set1_epi16(1)));
    wide_short_quads("avx512bw", __m512i, _mm512_set1_epi32) =
        |sums, x, w| _mm512_add_epi32(sums, _mm512_madd_epi16(_mm512_maddubs_epi16(x, w), _mm512_set1_epi16(1)));
    narrow_quads("avxvnni", __m256i, _mm256_set1_epi32) = |sums, x, w| _mm256_dpbusd_avx_epi32(sums, x, w);
    wide_quads("avx512vnni", __m512i, _mm512_set1_epi32) = |sums, x, w| _mm512_dpbusd_epi32(sums, x, w);
}

/// # Safety
/// As for `Arithmetic::multiply`.
pub(super) unsafe fn pairs(block: &Block) {
    // SAFETY: the caller's promises, and the CPU has the level in use.
    unsafe {
        match simd_level() {
            SimdLevel::Avx512 => wide_pairs(block),
            SimdLevel::Avx2 => narrow_pairs(block),
            _ => tiles(PortablePairs, block),
        }
    }
}

/// A kernel for words of four bytes, whose instructions the CPU has.
#[derive(Clone, Copy)]
pub(crate) struct Quads(unsafe fn(&Block));

impl Quads {
    /// Without VNNI, each two products are added in 16 bits. That is exact only if `pairs_fit`.
    pub(super) fn detect(pairs_fit: impl FnOnce() -> bool) -> Option<Self> {
        let (is_wide, is_narrow) =
            (simd_level() == SimdLevel::Avx512, simd_level() >= SimdLevel::Avx2);
        Some(Self(match () {
            () if is_wide && is_x86_feature_detected!("avx512vnni") => wide_quads,
            () if is_narrow && is_x86_feature_detected!("avxvnni") => narrow_quads,
            () if !is_narrow || !pairs_fit() => return None,
            () if is_wide => wide_short_quads,
            () => narrow_short_quads,
        }))
    }

    /// # Safety
    /// As for `Arithmetic::multiply`.
    pub(super) unsafe fn multiply(self, block: &Block) {
        // SAFETY: the caller's promises, and `detect` has found the instructions.
        unsafe { self.0(block) }
    }
}
