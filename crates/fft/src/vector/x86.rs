//! AVX-512 and AVX2.

use std::arch::x86_64::*;

use bytemuck::cast;
use pulp::x86::{V3, V4};

use super::{Simd, WIDEST};

#[derive(Clone, Copy)]
pub(super) struct F32x16(pub V4);
#[derive(Clone, Copy)]
pub(super) struct F64x8(pub V4);
#[derive(Clone, Copy)]
pub(super) struct F32x8(pub V3);
#[derive(Clone, Copy)]
pub(super) struct F64x4(pub V3);

macro_rules! arithmetic {
    ($real:ty, $vector:ty, $plain:ident: $splat:ident $add:ident $sub:ident $mul:ident,
     $fused:ident: $add_product:ident $sub_product:ident) => {
        type Real = $real;
        type Vector = $vector;

        #[inline(always)]
        fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
            self.0.vectorize(kernel)
        }

        #[inline(always)]
        fn splat(self, value: $real) -> $vector {
            self.0.$plain.$splat(value)
        }

        #[inline(always)]
        fn add(self, a: $vector, b: $vector) -> $vector {
            self.0.$plain.$add(a, b)
        }

        #[inline(always)]
        fn sub(self, a: $vector, b: $vector) -> $vector {
            self.0.$plain.$sub(a, b)
        }

        #[inline(always)]
        fn mul(self, a: $vector, b: $vector) -> $vector {
            self.0.$plain.$mul(a, b)
        }

        #[inline(always)]
        fn add_product(self, sum: $vector, a: $vector, b: $vector) -> $vector {
            self.0.$fused.$add_product(a, b, sum)
        }

        #[inline(always)]
        fn sub_product(self, sum: $vector, a: $vector, b: $vector) -> $vector {
            self.0.$fused.$sub_product(a, b, sum)
        }
    };
}

macro_rules! avx512_moves {
    ($index:ty, $permute:ident $load:ident $store:ident) => {
        #[inline(always)]
        fn zip(self, [a, b]: [Self::Vector; 2]) -> [Self::Vector; 2] {
            let [low, high] = avx512_moves!($index, |at| at % 2 * Self::WIDTH + at / 2);
            [self.0.avx512f.$permute(a, low, b), self.0.avx512f.$permute(a, high, b)]
        }

        #[inline(always)]
        fn unzip(self, [a, b]: [Self::Vector; 2]) -> [Self::Vector; 2] {
            let [even, odd] = avx512_moves!($index, |at| at % Self::WIDTH * 2 + at / Self::WIDTH);
            [self.0.avx512f.$permute(a, even, b), self.0.avx512f.$permute(a, odd, b)]
        }

        #[inline(always)]
        unsafe fn load_few(self, from: *const Self::Real, count: usize) -> Self::Vector {
            // SAFETY: `self` proves AVX-512, and the mask keeps to what the caller promises.
            unsafe { $load((1 << count) - 1, from) }
        }

        #[inline(always)]
        unsafe fn store_few(self, to: *mut Self::Real, count: usize, vector: Self::Vector) {
            // SAFETY: `self` proves AVX-512, and the mask keeps to what the caller promises.
            unsafe { $store(to, (1 << count) - 1, vector) }
        }
    };
    // The indices that give each lane of a pair of vectors its source.
    ($index:ty, |$at:ident| $source:expr) => {
        cast::<_, [__m512i; 2]>(
            const {
                let (mut sources, mut $at) = ([0 as $index; 2 * Self::WIDTH], 0);
                while $at < sources.len() {
                    sources[$at] = $source as $index;
                    $at += 1;
                }
                sources
            },
        )
    };
}

impl Simd for F32x16 {
    arithmetic! {
        f32, __m512, avx512f: _mm512_set1_ps _mm512_add_ps _mm512_sub_ps _mm512_mul_ps,
        avx512f: _mm512_fmadd_ps _mm512_fnmadd_ps
    }
    avx512_moves!(u32, _mm512_permutex2var_ps _mm512_maskz_loadu_ps _mm512_mask_storeu_ps);
}

impl Simd for F64x8 {
    arithmetic! {
        f64, __m512d, avx512f: _mm512_set1_pd _mm512_add_pd _mm512_sub_pd _mm512_mul_pd,
        avx512f: _mm512_fmadd_pd _mm512_fnmadd_pd
    }
    avx512_moves!(u64, _mm512_permutex2var_pd _mm512_maskz_loadu_pd _mm512_mask_storeu_pd);
}

macro_rules! avx2_masks {
    ($load:ident $store:ident) => {
        #[inline(always)]
        unsafe fn load_few(self, from: *const Self::Real, count: usize) -> Self::Vector {
            // SAFETY: `self` proves AVX, and the mask keeps to what the caller promises.
            unsafe { $load(from, first_bytes(self.0, count * size_of::<Self::Real>())) }
        }

        #[inline(always)]
        unsafe fn store_few(self, to: *mut Self::Real, count: usize, vector: Self::Vector) {
            // SAFETY: `self` proves AVX, and the mask keeps to what the caller promises.
            unsafe { $store(to, first_bytes(self.0, count * size_of::<Self::Real>()), vector) }
        }
    };
}

impl Simd for F32x8 {
    arithmetic! {
        f32, __m256, avx: _mm256_set1_ps _mm256_add_ps _mm256_sub_ps _mm256_mul_ps,
        fma: _mm256_fmadd_ps _mm256_fnmadd_ps
    }
    avx2_masks!(_mm256_maskload_ps _mm256_maskstore_ps);

    #[inline(always)]
    fn zip(self, pair: [__m256; 2]) -> [__m256; 2] {
        zip_halves(self.0, self.zip_within_halves(pair))
    }

    #[inline(always)]
    fn unzip(self, pair: [__m256; 2]) -> [__m256; 2] {
        let [a, b] = zip_halves(self.0, pair);
        [self.0.avx._mm256_shuffle_ps::<0x88>(a, b), self.0.avx._mm256_shuffle_ps::<0xdd>(a, b)]
    }

    #[inline(always)]
    fn transpose(self, square: &mut [__m256; WIDEST]) {
        for row in 0..4 {
            [square[row], square[row + 4]] = zip_halves(self.0, [square[row], square[row + 4]]);
        }
        for row in [0, 4] {
            let [a, b] = self.zip_within_halves([square[row], square[row + 2]]);
            let [c, d] = self.zip_within_halves([square[row + 1], square[row + 3]]);
            [square[row], square[row + 1]] = self.zip_within_halves([a, c]);
            [square[row + 2], square[row + 3]] = self.zip_within_halves([b, d]);
        }
    }
}

impl F32x8 {
    #[inline(always)]
    fn zip_within_halves(self, [a, b]: [__m256; 2]) -> [__m256; 2] {
        [self.0.avx._mm256_unpacklo_ps(a, b), self.0.avx._mm256_unpackhi_ps(a, b)]
    }
}

impl Simd for F64x4 {
    arithmetic! {
        f64, __m256d, avx: _mm256_set1_pd _mm256_add_pd _mm256_sub_pd _mm256_mul_pd,
        fma: _mm256_fmadd_pd _mm256_fnmadd_pd
    }
    avx2_masks!(_mm256_maskload_pd _mm256_maskstore_pd);

    #[inline(always)]
    fn zip(self, pair: [__m256d; 2]) -> [__m256d; 2] {
        cast(zip_halves(self.0, cast(self.zip_within_halves(pair))))
    }

    #[inline(always)]
    fn unzip(self, pair: [__m256d; 2]) -> [__m256d; 2] {
        self.zip_within_halves(cast(zip_halves(self.0, cast(pair))))
    }

    #[inline(always)]
    fn transpose(self, square: &mut [__m256d; WIDEST]) {
        let [a, b] = cast(zip_halves(self.0, cast([square[0], square[2]])));
        let [c, d] = cast(zip_halves(self.0, cast([square[1], square[3]])));
        [square[0], square[1]] = self.zip_within_halves([a, c]);
        [square[2], square[3]] = self.zip_within_halves([b, d]);
    }
}

impl F64x4 {
    #[inline(always)]
    fn zip_within_halves(self, [a, b]: [__m256d; 2]) -> [__m256d; 2] {
        [self.0.avx._mm256_unpacklo_pd(a, b), self.0.avx._mm256_unpackhi_pd(a, b)]
    }
}

/// The two lower halves, and the two upper.
#[inline(always)]
fn zip_halves(level: V3, [a, b]: [__m256; 2]) -> [__m256; 2] {
    [level.avx._mm256_permute2f128_ps::<0x20>(a, b), level.avx._mm256_permute2f128_ps::<0x31>(a, b)]
}

/// A mask of the first `count` bytes, in whole groups of four.
#[inline(always)]
fn first_bytes(level: V3, count: usize) -> __m256i {
    let offsets = cast([0_i32, 4, 8, 12, 16, 20, 24, 28]);
    level.avx2._mm256_cmpgt_epi32(level.avx._mm256_set1_epi32(count as i32), offsets)
}
