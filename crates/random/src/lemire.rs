//! Bounded integers by Lemire, "Fast random integer generation in an interval" (2019).
//!
//! Multiply random bits by the number of choices, and the product's upper half is the choice. The
//! few products that would bias it have a lower half below a threshold, and those are drawn again.
//! Throughout, a `span` is one less than the number of choices.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_traits::{AsPrimitive, PrimInt, WrappingAdd};
use polyad_runtime::Scratch;
use polyad_simd::vectorized;

use crate::Error;
use crate::generator::{Generator, Unit};
use crate::schedule::{BLOCK, COST_IN_BLOCKS, Reader};

/// An unsigned integer that the stream is cut into.
pub(crate) trait Piece: PrimInt + WrappingAdd + Pod + Send + Sync + Into<u64> {
    /// The upper and lower halves of `self * (span + 1)`.
    fn scale_by_choices(self, span: Self) -> (Self, Self);

    fn truncated(value: u64) -> Self;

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
pub(crate) fn bounded<P: Piece>(span: P, mut next: impl FnMut() -> P) -> P {
    if span.is_zero() {
        return span;
    }
    loop {
        let (choice, rest) = next().scale_by_choices(span);
        // The first test nearly always passes, which saves the division in `threshold`.
        if rest > span || rest >= P::threshold(span) {
            return choice;
        }
    }
}

impl Generator {
    /// One integer from 0 to `span`, from halves if they are wide enough.
    #[inline(always)]
    pub(crate) fn up_to(&mut self, span: u64) -> u64 {
        match u32::try_from(span) {
            Ok(span) => bounded(span, || self.next_half()).into(),
            Err(_) => bounded(span, || self.next_word()),
        }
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
    let (unit, per_unit) = match size_of::<P>() {
        8 => (Unit::Word, 1),
        size => (Unit::Half, 4 / size),
    };
    let read = |generator: &mut Generator, end: u64, out: &mut [T]| {
        let block = &mut *Scratch::<u64>::new(BLOCK)?;
        let mut count = 0;
        while count < out.len() && generator.position() < end {
            // Read no more units than the output is sure to use, so none has to be given back.
            let wanted = (out.len() - count).div_ceil(per_unit).min(BLOCK);
            let units = (end - generator.position()).min(wanted as u64) as usize;
            match unit {
                Unit::Word => generator.fill_words(&mut block[..units]),
                Unit::Half => generator.fill_halves(&mut cast_slice_mut(block)[..units]),
            }
            let (pieces, rest) = (&cast_slice(block)[..units * per_unit], &mut out[count..]);
            count += vectorized!(|| interval.convert(pieces, rest));
        }
        Ok(count)
    };
    let reader = Reader { unit, per_unit, cost: COST_IN_BLOCKS, read: &read };
    reader.fill(generator, out, &|_, _| ())
}

#[derive(Clone, Copy)]
struct Interval<P, T> {
    low: T,
    span: P,
    threshold: P,
}

impl<P: Piece + AsPrimitive<T>, T: Piece + 'static> Interval<P, T> {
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
