//! Bounded integers. Throughout, a `span` is one less than the number of choices.
//!
//! The usual method is from Lemire, "Fast random integer generation in an interval" (2019).
//! Multiply random bits by the number of choices, and the product's upper half is the choice. The
//! few products that would bias it have a lower half below a threshold, and those are drawn again.
//!
//! Shuffles and the legacy algorithms mask off as many bits as the span has, and draw again if
//! those exceed it.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_traits::{AsPrimitive, PrimInt, WrappingAdd};
use polyad_runtime::{OutOfMemory, Scratch};
use polyad_simd::vectorized;

use crate::pcg::Pcg64;
use crate::schedule::{BLOCK, COST_IN_BLOCKS, Reader};
use crate::source::{Source, Unit};
use crate::{Error, Generator};

/// An unsigned integer that the stream is cut into.
pub(crate) trait Piece: PrimInt + WrappingAdd + Pod + Send + Sync + Into<u64> {
    /// The unit that is cut up, and how many pieces it gives.
    const PER_UNIT: (Unit, usize) = match size_of::<Self>() {
        8 => (Unit::Word, 1),
        size => (Unit::Half, 4 / size),
    };

    /// The upper and lower halves of `self * (span + 1)`.
    fn scale_by_choices(self, span: Self) -> (Self, Self);

    fn truncated(value: u64) -> Self;

    /// Ones in all the bits that `span` needs. It must not be zero.
    #[inline(always)]
    fn mask(span: Self) -> Self {
        Self::max_value() >> span.leading_zeros() as usize
    }

    #[inline(always)]
    fn threshold(span: Self) -> Self {
        span.checked_add(&Self::one()).map_or(Self::zero(), |choices| !span % choices)
    }
}

macro_rules! pieces {
    ($($piece:ty => $wide:ty),+) => {$(
        impl Piece for $piece {
            #[inline(always)]
            fn scale_by_choices(self, span: Self) -> (Self, Self) {
                let product = <$wide>::from(self) * (<$wide>::from(span) + 1);
                ((product >> Self::BITS) as Self, product as Self)
            }

            #[inline(always)]
            fn truncated(value: u64) -> Self {
                value as Self
            }
        }
    )+};
}

pieces!(u8 => u16, u16 => u32, u32 => u64, u64 => u128);

/// One integer from 0 to `span`, from the pieces that `next` gives. If `span` is zero, no piece is
/// used.
#[inline(always)]
pub(crate) fn bounded<P: Piece>(span: P, is_masked: bool, mut next: impl FnMut() -> P) -> P {
    if span.is_zero() {
        return span;
    }
    loop {
        let piece = next();
        if is_masked {
            if piece & P::mask(span) <= span {
                return piece & P::mask(span);
            }
            continue;
        }
        let (choice, rest) = piece.scale_by_choices(span);
        // The first test nearly always passes, which saves the division in `threshold`.
        if rest > span || rest >= P::threshold(span) {
            return choice;
        }
    }
}

/// One integer from 0 to `span`, by the method of the source's algorithms.
#[inline(always)]
pub(crate) fn up_to(source: &mut impl Source, span: u64) -> u64 {
    let is_masked = source.is_legacy();
    from_halves_or_words(source, span, is_masked)
}

/// One integer from 0 to `span`, by masking.
#[inline(always)]
pub(crate) fn masked_up_to(source: &mut impl Source, span: u64) -> u64 {
    from_halves_or_words(source, span, true)
}

#[inline(always)]
fn from_halves_or_words(source: &mut impl Source, span: u64, is_masked: bool) -> u64 {
    match u32::try_from(span) {
        Ok(span) => bounded(span, is_masked, || source.next_half()).into(),
        Err(_) => bounded(span, is_masked, || source.next_word()),
    }
}

/// Fills `out` with integers from `low` to `low + span`, wrapping. What is left of the last half
/// is dropped.
pub(crate) fn fill_bounded<P, T>(
    generator: &mut Generator,
    low: T,
    span: P,
    out: &mut [T],
) -> Result<(), Error>
where
    P: Piece + AsPrimitive<T>,
    T: Piece + 'static,
{
    if span.is_zero() {
        out.fill(low);
        return Ok(());
    }
    let interval = Interval { low, span, threshold: P::threshold(span) };
    let Some(pcg) = generator.plain_pcg() else {
        interval.read(generator, u64::MAX, out)?;
        return Ok(());
    };
    let read = |pcg: &mut Pcg64, end: u64, out: &mut [T]| {
        let units = end.saturating_sub(pcg.position);
        interval.read(pcg, units, out)
    };
    let (unit, per_unit) = P::PER_UNIT;
    Reader { unit, per_unit, cost: COST_IN_BLOCKS, read: &read }.fill(pcg, out, &|_, _| ())
}

#[derive(Clone, Copy)]
struct Interval<P, T> {
    low: T,
    span: P,
    threshold: P,
}

impl<P: Piece + AsPrimitive<T>, T: Piece + 'static> Interval<P, T> {
    /// Draws values until `out` is full or `units` have been read, and returns how many it drew.
    fn read(
        self,
        source: &mut impl Source,
        mut units: u64,
        out: &mut [T],
    ) -> Result<usize, OutOfMemory> {
        let (block, (unit, per_unit)) = (&mut *Scratch::<u64>::new(BLOCK)?, P::PER_UNIT);
        let mut count = 0;
        while count < out.len() && units > 0 {
            // Read no more units than the output is sure to use, so none has to be given back.
            let wanted = (out.len() - count).div_ceil(per_unit).min(BLOCK);
            let taken = units.min(wanted as u64) as usize;
            match unit {
                Unit::Word => source.fill_words(&mut block[..taken]),
                Unit::Half => source.fill_halves(&mut cast_slice_mut(block)[..taken]),
            }
            let (pieces, rest) = (&cast_slice(block)[..taken * per_unit], &mut out[count..]);
            count += match source.is_legacy() {
                true => self.convert_masked(pieces, rest),
                false => vectorized!(|| self.convert(pieces, rest)),
            };
            units -= taken as u64;
        }
        Ok(count)
    }

    /// As [`Self::convert`], by masking.
    fn convert_masked(self, pieces: &[P], out: &mut [T]) -> usize {
        let (mask, mut count) = (P::mask(self.span), 0);
        for &piece in pieces {
            let Some(value) = out.get_mut(count) else { break };
            *value = self.low.wrapping_add(&(piece & mask).as_());
            count += usize::from(piece & mask <= self.span);
        }
        count
    }

    /// Writes the value of each piece that is accepted, while there is room. Returns how many it
    /// wrote.
    #[inline(always)]
    fn convert(self, pieces: &[P], out: &mut [T]) -> usize {
        let Self { low, span, threshold } = self;
        let rejections_are_rare = threshold.into() <= P::max_value().into() / (2 * BLOCK as u64);
        if rejections_are_rare {
            let mut least_rest = P::max_value();
            for (value, piece) in out.iter_mut().zip(pieces) {
                let (choice, rest) = piece.scale_by_choices(span);
                *value = low.wrapping_add(&choice.as_());
                least_rest = least_rest.min(rest);
            }
            if least_rest >= threshold {
                return out.len().min(pieces.len());
            }
        }
        let mut count = 0;
        for piece in pieces {
            let Some(value) = out.get_mut(count) else { break };
            let (choice, rest) = piece.scale_by_choices(span);
            *value = low.wrapping_add(&choice.as_());
            count += usize::from(rest >= threshold);
        }
        count
    }
}
