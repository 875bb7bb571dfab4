//! Sixteen interleaved streams in AVX-512. Narrower vectors have no 64-bit product, and do not
//! beat the scalar one. The vector trait has no widening product or rotation, hence the intrinsics.

use std::arch::x86_64::__m512i;

use bytemuck::cast;
use polyad_simd::{Avx512, vectorized};

use super::jump::Jump;

const STREAMS: usize = 16;

/// Fills whole groups of words, if there are enough to repay the setup, and returns the rest.
pub(super) fn fill_groups<'a>(
    simd: Avx512,
    step: Jump,
    state: &mut u128,
    words: &'a mut [[u8; 8]],
) -> &'a mut [[u8; 8]] {
    if words.len() < 3 * STREAMS {
        return words;
    }
    let (groups, rest) = words.as_chunks_mut::<STREAMS>();
    let jump = (0..STREAMS.ilog2()).fold(step, |jump, _| jump.doubled());
    let states: [u128; STREAMS] = std::array::from_fn(|_| {
        *state = step.apply(*state);
        *state
    });
    let lows: [__m512i; 2] = cast(states.map(|state| state as u64));
    let highs: [__m512i; 2] = cast(states.map(|state| (state >> 64) as u64));
    let mut lanes = [0, 1].map(|half| Lanes { low: lows[half], high: highs[half] });
    *state = vectorized!(simd, move || {
        groups[0] = cast([lanes[0].output(simd), lanes[1].output(simd)]);
        for group in &mut groups[1..] {
            lanes = [lanes[0].after(simd, jump), lanes[1].after(simd, jump)];
            *group = cast([lanes[0].output(simd), lanes[1].output(simd)]);
        }
        lanes[1].last_state()
    });
    rest
}

/// The halves of eight states.
#[derive(Clone, Copy)]
struct Lanes {
    low: __m512i,
    high: __m512i,
}

impl Lanes {
    #[inline(always)]
    fn after(self, simd: Avx512, Jump { factor, offset }: Jump) -> Self {
        const DIGIT: u128 = u32::MAX as u128;
        let (f, dq) = (simd.avx512f, simd.avx512dq);
        let splat = |value: u128| f._mm512_set1_epi64(value as i64);
        let add = |a, b| f._mm512_add_epi64(a, b);
        let carry = |sum| f._mm512_srli_epi64::<32>(sum);
        // A product of two 32-bit digits has room for two more digits, so none of these overflows.
        let product_plus = |a, b: u128, addend| add(f._mm512_mul_epu32(a, splat(b)), addend);

        let (digit0, digit1) = (self.low, carry(self.low));
        let column0 = product_plus(digit0, factor, splat(offset & DIGIT));
        let partial =
            product_plus(digit1, factor, add(carry(column0), splat(offset >> 32 & DIGIT)));
        let column1 = product_plus(digit0, factor >> 32, f._mm512_and_si512(partial, splat(DIGIT)));
        let column2 = product_plus(digit1, factor >> 32, add(carry(partial), carry(column1)));
        let crossed = add(
            dq._mm512_mullo_epi64(self.low, splat(factor >> 64)),
            dq._mm512_mullo_epi64(self.high, splat(factor)),
        );
        Self {
            // The low digit of `column1` goes above that of `column0`.
            low: f._mm512_mask_shuffle_epi32::<0b10_10_00_00>(column0, 0xaaaa, column1),
            high: add(add(column2, splat(offset >> 64)), crossed),
        }
    }

    #[inline(always)]
    fn output(self, simd: Avx512) -> __m512i {
        let f = simd.avx512f;
        let folded = f._mm512_xor_si512(self.high, self.low);
        f._mm512_rorv_epi64(folded, f._mm512_srli_epi64::<58>(self.high))
    }

    #[inline(always)]
    fn last_state(self) -> u128 {
        let [[.., low], [.., high]]: [[u64; 8]; 2] = cast([self.low, self.high]);
        u128::from(high) << 64 | u128::from(low)
    }
}
