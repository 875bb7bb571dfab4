//! The stream of random bits, read in words of 64 bits or halves of 32.

use bytemuck::cast_slice_mut;

use crate::pcg::Pcg;
use crate::{Error, SeedSequence};

/// NumPy's `Generator` on its `PCG64`.
#[derive(Clone, Debug)]
pub struct Generator {
    pcg: Pcg,
    has_spare: bool,
    spare: u32,
    /// How many words and halves have been read, counting both alike. So positions can be compared
    /// only between readers of the same [`Unit`].
    position: u64,
}

/// A generator's whole state, field for field as NumPy pickles it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    /// NumPy's `state`.
    pub state: u128,
    /// NumPy's `inc`.
    pub increment: u128,
    /// Whether `spare` is still to be used: NumPy's `has_uint32`.
    pub has_spare: bool,
    /// The upper half of the last word that was split in two: NumPy's `uinteger`.
    pub spare: u32,
}

/// Whether a distribution reads the stream in words or in halves. Reading words does not use up a
/// spare half.
#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Word,
    Half,
}

impl Generator {
    /// The generator that `default_rng` makes of this seed.
    pub fn new(seed: &SeedSequence) -> Self {
        let mut words = [0_u64; 4];
        seed.generate(cast_slice_mut(&mut words));
        let wide = |at: usize| u128::from(words[at]) << 64 | u128::from(words[at + 1]);
        Self { pcg: Pcg::new(wide(0), wide(2)), has_spare: false, spare: 0, position: 0 }
    }

    /// A generator that continues from `state`.
    ///
    /// # Errors
    /// If the increment is even.
    pub fn from_state(state: State) -> Result<Self, Error> {
        let State { state, increment, has_spare, spare } = state;
        if increment.is_multiple_of(2) {
            return Err(Error::EvenIncrement);
        }
        Ok(Self { pcg: Pcg { state, increment }, has_spare, spare, position: 0 })
    }

    /// The state to continue from.
    pub fn state(&self) -> State {
        let Self { pcg: Pcg { state, increment }, has_spare, spare, .. } = *self;
        State { state, increment, has_spare, spare }
    }

    #[inline(always)]
    pub(crate) fn position(&self) -> u64 {
        self.position
    }

    #[inline(always)]
    pub(crate) fn next_word(&mut self) -> u64 {
        self.position += 1;
        self.pcg.next()
    }

    #[inline(always)]
    pub(crate) fn next_half(&mut self) -> u32 {
        self.position += 1;
        self.has_spare = !self.has_spare;
        if !self.has_spare {
            return self.spare;
        }
        let word = self.pcg.next();
        self.spare = (word >> 32) as u32;
        word as u32
    }

    pub(crate) fn fill_words(&mut self, words: &mut [u64]) {
        self.position += words.len() as u64;
        self.pcg.fill(cast_slice_mut(words));
    }

    pub(crate) fn fill_halves(&mut self, halves: &mut [u32]) {
        let (head, body, tail) = self.divide_halves(halves.len() as u64);
        let (head, rest) = halves.split_at_mut(head as usize);
        let (middle, tail) = rest.split_at_mut(rest.len() - tail as usize);
        head.fill_with(|| self.next_half());
        self.pcg.fill(cast_slice_mut(middle));
        self.position += body;
        tail.fill_with(|| self.next_half());
    }

    /// The generator as it will be after `count` units have been read.
    pub(crate) fn skipped(&self, unit: Unit, count: u64) -> Self {
        let mut ahead = self.clone();
        match unit {
            Unit::Word => ahead.pcg.skip(count),
            Unit::Half => {
                let (head, body, tail) = self.divide_halves(count);
                (0..head).for_each(|_| _ = ahead.next_half());
                ahead.pcg.skip(body / 2);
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

    /// Runs a rare path on a copy, so that the caller's loop can keep the state in registers.
    #[inline(always)]
    pub(crate) fn on_copy<T>(&mut self, path: impl FnOnce(&mut Self) -> T) -> T {
        let mut copy = self.clone();
        let value = path(&mut copy);
        *self = copy;
        value
    }
}
