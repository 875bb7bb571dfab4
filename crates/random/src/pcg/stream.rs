//! PCG's outputs as a stream, which is read in words or halves and can be skipped.

use bytemuck::cast_slice_mut;

use super::Pcg;
use crate::SeedSequence;
use crate::real::Real;
use crate::source::{Source, Unit};

/// NumPy's `PCG64`.
#[derive(Clone, Debug)]
pub(crate) struct Pcg64 {
    pub pcg: Pcg,
    pub has_spare: bool,
    pub spare: u32,
    /// How many words and halves have been read, counting both alike. So positions can be compared
    /// only between readers of the same [`Unit`].
    pub position: u64,
}

impl Pcg64 {
    /// The length of a jump: the period divided by the golden ratio.
    pub const JUMP: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;

    pub fn new(seed: &SeedSequence) -> Self {
        let mut words = [0_u64; 4];
        seed.generate(cast_slice_mut(&mut words));
        let wide = |at: usize| u128::from(words[at]) << 64 | u128::from(words[at + 1]);
        Self { pcg: Pcg::new(wide(0), wide(2)), has_spare: false, spare: 0, position: 0 }
    }

    /// Passes over `count` words, and drops the spare half.
    pub fn advance(&mut self, count: u128) {
        self.pcg.skip(count);
        (self.has_spare, self.spare) = (false, 0);
    }

    /// The stream as it will be after `count` units have been read.
    pub fn skipped(&self, unit: Unit, count: u64) -> Self {
        let mut ahead = self.clone();
        match unit {
            Unit::Word => ahead.pcg.skip(count.into()),
            Unit::Half => {
                let (head, body, tail) = self.divide_halves(count);
                (0..head).for_each(|_| _ = ahead.next_half());
                ahead.pcg.skip((body / 2).into());
                (0..tail).for_each(|_| _ = ahead.next_half());
            }
        }
        Self { position: self.position + count, ..ahead }
    }

    /// Divides a run of `count` halves into three counts: the spare half if there is one, the
    /// halves of whole words, and those of a last word, which sets the spare.
    fn divide_halves(&self, count: u64) -> (u64, u64, u64) {
        let head = count.min(self.has_spare.into());
        let body = (count - head).saturating_sub(1) / 2 * 2;
        (head, body, count - head - body)
    }
}

impl Source for Pcg64 {
    #[inline(always)]
    fn next_word(&mut self) -> u64 {
        self.position += 1;
        self.pcg.next()
    }

    #[inline(always)]
    fn next_half(&mut self) -> u32 {
        self.position += 1;
        self.has_spare = !self.has_spare;
        if !self.has_spare {
            return self.spare;
        }
        let word = self.pcg.next();
        self.spare = (word >> 32) as u32;
        word as u32
    }

    #[inline(always)]
    fn fraction(&mut self) -> f64 {
        f64::from_unit(self.next_word())
    }

    fn fill_words(&mut self, words: &mut [u64]) {
        self.position += words.len() as u64;
        self.pcg.fill(cast_slice_mut(words));
    }

    fn fill_halves(&mut self, halves: &mut [u32]) {
        let (head, body, tail) = self.divide_halves(halves.len() as u64);
        let (head, rest) = halves.split_at_mut(head as usize);
        let (middle, tail) = rest.split_at_mut(rest.len() - tail as usize);
        head.fill_with(|| self.next_half());
        self.pcg.fill(cast_slice_mut(middle));
        self.position += body;
        tail.fill_with(|| self.next_half());
    }

    #[inline(always)]
    fn on_copy<T>(&mut self, path: impl FnOnce(&mut Self) -> T) -> T {
        let mut copy = self.clone();
        let value = path(&mut copy);
        *self = copy;
        value
    }
}
