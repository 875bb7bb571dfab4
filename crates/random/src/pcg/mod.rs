//! PCG XSL RR 128/64 (O'Neill, 2014): a linear congruence with a permuted output.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod jump;
mod stream;

use polyad_simd::{arch, vectorized};

use self::jump::Jump;
pub(crate) use self::stream::Pcg64;

const MULTIPLIER: u128 = 0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645;

/// An output as bytes, so that a slice of any narrower type can be filled with them.
pub(crate) type Word = [u8; 8];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pcg {
    pub state: u128,
    /// It must be odd.
    pub increment: u128,
}

impl Pcg {
    pub fn new(seed: u128, stream: u128) -> Self {
        let increment = (stream << 1) | 1;
        let mut pcg = Self { state: increment.wrapping_add(seed), increment };
        pcg.next();
        pcg
    }

    #[inline(always)]
    pub fn next(&mut self) -> u64 {
        self.state = self.step().apply(self.state);
        output(self.state)
    }

    /// Passes over `count` outputs in logarithmic time (Brown, 1994).
    pub fn skip(&mut self, mut count: u128) {
        let mut jump = self.step();
        while count != 0 {
            if count & 1 == 1 {
                self.state = jump.apply(self.state);
            }
            (jump, count) = (jump.doubled(), count >> 1);
        }
    }

    /// Writes the next outputs. Interleaved streams hide the latency of the multiplication.
    pub fn fill(&mut self, words: &mut [Word]) {
        let rest = match arch() {
            #[cfg(target_arch = "x86_64")]
            polyad_simd::Arch::V4(simd) => {
                avx512::fill_groups(simd, self.step(), &mut self.state, words)
            }
            _ => words,
        };
        *self = vectorized!(|| self.fill_in_pairs(rest));
    }

    #[inline(always)]
    fn fill_in_pairs(mut self, words: &mut [Word]) -> Self {
        let two_steps = self.step().doubled();
        let mut ahead = self.step().apply(self.state);
        let (pairs, last) = words.as_chunks_mut();
        for [first, second] in pairs {
            *first = output(ahead).to_le_bytes();
            ahead = two_steps.apply(ahead);
            self.state = two_steps.apply(self.state);
            *second = output(self.state).to_le_bytes();
        }
        last.fill_with(|| self.next().to_le_bytes());
        self
    }

    #[inline(always)]
    fn step(&self) -> Jump {
        Jump { factor: MULTIPLIER, offset: self.increment }
    }
}

#[inline(always)]
fn output(state: u128) -> u64 {
    ((state >> 64) as u64 ^ state as u64).rotate_right((state >> 122) as u32)
}
