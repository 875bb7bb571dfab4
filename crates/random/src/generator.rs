//! A bit generator, and the choice of algorithms that turn its bits into draws.

use std::fmt;

use bytemuck::cast_slice_mut;
use polyad_simd::vectorized;

use crate::pcg::{Pcg, Pcg64};
use crate::real::Real;
use crate::source::{Source, Unit};
use crate::twister::{self, Twister, fraction_of_pair};
use crate::{Error, SeedSequence};

/// NumPy's `Generator` or `RandomState`, with its bit generator.
#[derive(Clone, Debug)]
pub struct Generator {
    bits: Bits,
    /// Whether it draws as NumPy's `RandomState` does.
    pub is_legacy: bool,
    /// The second of the last pair of legacy normal draws, until it is used.
    pub spare_normal: Option<f64>,
}

#[derive(Clone, Debug)]
enum Bits {
    Pcg(Pcg64),
    Twister(Box<Twister>),
}

/// An algorithm that makes random bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitGenerator {
    /// O'Neill's PCG XSL RR 128/64. Large draws from it are shared among threads.
    #[doc(alias = "PCG64")]
    Pcg64,
    /// The Mersenne Twister. It draws on one thread.
    #[doc(alias = "MT19937")]
    Mt19937,
}

impl fmt::Display for BitGenerator {
    /// NumPy's name for it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pcg64 => "PCG64",
            Self::Mt19937 => "MT19937",
        })
    }
}

/// A bit generator's whole state, field for field as NumPy gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    /// The state of [`BitGenerator::Pcg64`].
    Pcg64 {
        /// NumPy's `state`.
        state: u128,
        /// NumPy's `inc`, which must be odd.
        increment: u128,
        /// Whether `spare` is still to be used: NumPy's `has_uint32`.
        has_spare: bool,
        /// The upper half of the last word that was split in two: NumPy's `uinteger`.
        spare: u32,
    },
    /// The state of [`BitGenerator::Mt19937`].
    Mt19937 {
        /// The words that the outputs are made from, which must not all be zero.
        key: Box<[u32; 624]>,
        /// The index in `key` of the next output, from 0 to 624: NumPy's `pos`.
        position: usize,
    },
}

impl Generator {
    /// The generator that `default_rng` makes of this seed.
    pub fn new(seed: &SeedSequence) -> Self {
        Self::on(BitGenerator::Pcg64, seed)
    }

    /// A generator on this kind of bit generator.
    pub fn on(kind: BitGenerator, seed: &SeedSequence) -> Self {
        Self::over(match kind {
            BitGenerator::Pcg64 => Bits::Pcg(Pcg64::new(seed)),
            BitGenerator::Mt19937 => Bits::Twister(Box::new(Twister::new(seed))),
        })
    }

    /// NumPy's `RandomState(seed)`.
    pub fn legacy(seed: u32) -> Self {
        Self::legacy_over(Twister::from_integer(seed))
    }

    /// NumPy's `RandomState([word, ...])`, or `None` if there are no words.
    pub fn legacy_from_words(seed: &[u32]) -> Option<Self> {
        (!seed.is_empty()).then(|| Self::legacy_over(Twister::from_words(seed)))
    }

    fn over(bits: Bits) -> Self {
        Self { bits, is_legacy: false, spare_normal: None }
    }

    fn legacy_over(twister: Twister) -> Self {
        Self { is_legacy: true, ..Self::over(Bits::Twister(Box::new(twister))) }
    }

    /// A generator that continues from `state`.
    ///
    /// # Errors
    /// If no seed could lead to that state.
    pub fn from_state(state: State) -> Result<Self, Error> {
        Ok(Self::over(match state {
            State::Pcg64 { increment, .. } if increment.is_multiple_of(2) => {
                return Err(Error::EvenIncrement);
            }
            State::Pcg64 { state, increment, has_spare, spare } => {
                Bits::Pcg(Pcg64 { pcg: Pcg { state, increment }, has_spare, spare, position: 0 })
            }
            State::Mt19937 { key, position } => {
                Bits::Twister(Box::new(Twister::from_key(*key, position).ok_or(Error::BadKey)?))
            }
        }))
    }

    /// The bit generator's state.
    pub fn state(&self) -> State {
        match &self.bits {
            &Bits::Pcg(Pcg64 { pcg: Pcg { state, increment }, has_spare, spare, .. }) => {
                State::Pcg64 { state, increment, has_spare, spare }
            }
            Bits::Twister(twister) => {
                let (key, position): (&[u32; twister::LEN], _) = twister.state();
                State::Mt19937 { key: Box::new(*key), position }
            }
        }
    }

    /// The kind of its bit generator.
    pub fn bit_generator(&self) -> BitGenerator {
        match self.bits {
            Bits::Pcg(_) => BitGenerator::Pcg64,
            Bits::Twister(_) => BitGenerator::Mt19937,
        }
    }

    /// Passes over `count` outputs.
    ///
    /// # Errors
    /// If the bit generator is not PCG64.
    pub fn advance(&mut self, count: u128) -> Result<(), Error> {
        let Bits::Pcg(pcg) = &mut self.bits else { return Err(Error::CannotAdvance) };
        pcg.advance(count);
        Ok(())
    }

    /// Moves far ahead `jumps` times, as NumPy's `jumped` does.
    pub fn jump(&mut self, jumps: u128) {
        self.spare_normal = None;
        match &mut self.bits {
            Bits::Pcg(pcg) => pcg.advance(Pcg64::JUMP.wrapping_mul(jumps)),
            Bits::Twister(twister) => (0..jumps).for_each(|_| twister.jump()),
        }
    }

    /// Fills `out` with the bit generator's outputs, which have 32 bits if it is the twister.
    pub fn random_raw(&mut self, out: &mut [u64]) -> Result<(), Error> {
        match &mut self.bits {
            Bits::Pcg(pcg) => pcg.fill_words(out),
            Bits::Twister(twister) => out.fill_with(|| twister.next().into()),
        }
        Ok(())
    }

    /// The bit generator, if it is PCG64 and the algorithms are not the legacy ones.
    #[inline(always)]
    pub(crate) fn plain_pcg(&mut self) -> Option<&mut Pcg64> {
        match &mut self.bits {
            Bits::Pcg(pcg) if !self.is_legacy => Some(pcg),
            _ => None,
        }
    }

    /// A function from a count of units to the generator as it will be after reading them, if the
    /// bit generator can skip.
    pub(crate) fn skipper(&self, unit: Unit) -> Option<impl Fn(u64) -> Self + use<>> {
        let Bits::Pcg(pcg) = &self.bits else { return None };
        let (pcg, is_legacy, spare_normal) = (pcg.clone(), self.is_legacy, self.spare_normal);
        Some(move |count| Self {
            bits: Bits::Pcg(pcg.skipped(unit, count)),
            is_legacy,
            spare_normal,
        })
    }

    /// Fills `block` with a function of numbers in `[0, 1)`.
    pub(crate) fn fill_block(&mut self, block: &mut [f64], map: impl Fn(f64) -> f64) {
        #[inline(always)]
        fn convert(block: &mut [f64], from_bits: impl Fn(u64) -> f64) {
            vectorized!(move || {
                for value in block {
                    *value = from_bits(value.to_bits());
                }
            });
        }
        match &mut self.bits {
            _ if block.len() == 1 => block[0] = map(self.fraction()),
            Bits::Pcg(pcg) => {
                pcg.fill_words(cast_slice_mut(block));
                convert(
                    block,
                    #[inline(always)]
                    move |word| map(f64::from_unit(word)),
                );
            }
            Bits::Twister(twister) => {
                twister.fill(cast_slice_mut(block));
                convert(
                    block,
                    #[inline(always)]
                    move |pair| map(fraction_of_pair(pair)),
                );
            }
        }
    }
}

impl Source for Generator {
    #[inline]
    fn next_word(&mut self) -> u64 {
        match &mut self.bits {
            Bits::Pcg(pcg) => pcg.next_word(),
            Bits::Twister(twister) => twister.next_pair().rotate_left(32),
        }
    }

    #[inline]
    fn next_half(&mut self) -> u32 {
        match &mut self.bits {
            Bits::Pcg(pcg) => pcg.next_half(),
            Bits::Twister(twister) => twister.next(),
        }
    }

    #[inline]
    fn fraction(&mut self) -> f64 {
        match &mut self.bits {
            Bits::Pcg(pcg) => pcg.fraction(),
            Bits::Twister(twister) => fraction_of_pair(twister.next_pair()),
        }
    }

    fn fill_words(&mut self, words: &mut [u64]) {
        match &mut self.bits {
            Bits::Pcg(pcg) => pcg.fill_words(words),
            Bits::Twister(twister) => {
                twister.fill(cast_slice_mut(words));
                words.iter_mut().for_each(|pair| *pair = pair.rotate_left(32));
            }
        }
    }

    fn fill_halves(&mut self, halves: &mut [u32]) {
        match &mut self.bits {
            Bits::Pcg(pcg) => pcg.fill_halves(halves),
            Bits::Twister(twister) => twister.fill(halves),
        }
    }

    #[inline(always)]
    fn is_legacy(&self) -> bool {
        self.is_legacy
    }

    #[inline(always)]
    fn legacy_normal(&mut self) -> Option<f64> {
        self.is_legacy.then(|| self.polar_normal())
    }
}
