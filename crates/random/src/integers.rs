//! Uniformly distributed integers of every type.

use std::ops::RangeInclusive;

use bytemuck::cast_slice_mut;
use num_traits::AsPrimitive;
use polyad_runtime::Scratch;

use crate::bounded::{Piece, bounded, fill_bounded, up_to};
use crate::parameter::Parameter;
use crate::schedule::fill_evenly;
use crate::source::{Source, Unit, with_source};
use crate::{Error, Generator};

/// One end of a range of integers. A slice holds one value, or one for each element of the output.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the types say it all")]
pub enum Bound<'a> {
    Scalar(i128),
    Signed(&'a [i64]),
    Unsigned(&'a [u64]),
}

/// The output of [`Generator::integers`]. Booleans are the bytes 0 and 1.
#[derive(Debug)]
#[expect(missing_docs, reason = "the types say it all")]
pub enum Integers<'a> {
    Bool(&'a mut [u8]),
    I8(&'a mut [i8]),
    I16(&'a mut [i16]),
    I32(&'a mut [i32]),
    I64(&'a mut [i64]),
    U8(&'a mut [u8]),
    U16(&'a mut [u16]),
    U32(&'a mut [u32]),
    U64(&'a mut [u64]),
}

impl Generator {
    /// Fills `out` with integers from `low` up to `high`. `high` is included if `endpoint` is true.
    ///
    /// # Errors
    /// If a range is empty or reaches outside the output's type, unless the output is empty.
    pub fn integers(
        &mut self,
        low: Bound<'_>,
        high: Bound<'_>,
        endpoint: bool,
        out: Integers<'_>,
    ) -> Result<(), Error> {
        let ranges = Ranges { low, high, endpoint };
        macro_rules! fill {
            ($fill:expr, $out:ident, $type:ty) => {{
                ranges.check($out.len(), <$type>::MIN.into()..=<$type>::MAX.into())?;
                $fill(self, ranges, cast_slice_mut($out))
            }};
        }
        match out {
            Integers::Bool(out) => {
                ranges.check(out.len(), 0..=1)?;
                fill_bool(self, ranges, out)
            }
            Integers::I8(out) => fill!(fill_narrow::<u8>, out, i8),
            Integers::I16(out) => fill!(fill_narrow::<u16>, out, i16),
            Integers::I32(out) => fill!(fill_narrow::<u32>, out, i32),
            Integers::I64(out) => fill!(fill_wide, out, i64),
            Integers::U8(out) => fill!(fill_narrow::<u8>, out, u8),
            Integers::U16(out) => fill!(fill_narrow::<u16>, out, u16),
            Integers::U32(out) => fill!(fill_narrow::<u32>, out, u32),
            Integers::U64(out) => fill!(fill_wide, out, u64),
        }
    }

    /// As [`Self::integers`], for `i64` between two numbers.
    pub fn integers_between(
        &mut self,
        (low, high): (i128, i128),
        endpoint: bool,
        out: &mut [i64],
    ) -> Result<(), Error> {
        self.integers(Bound::Scalar(low), Bound::Scalar(high), endpoint, Integers::I64(out))
    }

    /// Fills `out` with random bytes. As in NumPy, one half is drawn even if `out` is empty.
    pub fn bytes(&mut self, out: &mut [u8]) -> Result<(), Error> {
        if out.is_empty() {
            self.next_half();
        }
        self.integers(Bound::Scalar(0), Bound::Scalar(256), false, Integers::U8(out))
    }
}

impl Bound<'_> {
    fn check_len(self, name: &'static str, len: usize) -> Result<(), Error> {
        match self {
            Self::Scalar(_) => Ok(()),
            Self::Signed(values) => Parameter::new(name, values, len).map(drop),
            Self::Unsigned(values) => Parameter::new(name, values, len).map(drop),
        }
    }

    fn is_shared(self) -> bool {
        matches!(self, Self::Scalar(_) | Self::Signed([_]) | Self::Unsigned([_]))
    }

    #[inline(always)]
    fn at(self, index: usize) -> i128 {
        match self {
            Self::Scalar(value) => value,
            Self::Signed(values) => values[index.min(values.len() - 1)].into(),
            Self::Unsigned(values) => values[index.min(values.len() - 1)].into(),
        }
    }
}

#[derive(Clone, Copy)]
struct Ranges<'a> {
    low: Bound<'a>,
    high: Bound<'a>,
    endpoint: bool,
}

impl Ranges<'_> {
    fn check(self, len: usize, of_type: RangeInclusive<i128>) -> Result<(), Error> {
        self.low.check_len("low", len)?;
        self.high.check_len("high", len)?;
        for index in 0..if self.shared().is_some() { len.min(1) } else { len } {
            let (low, high) = (self.low.at(index), self.high.at(index));
            let last = high.saturating_sub((!self.endpoint).into());
            if low < *of_type.start() {
                return Err(Error::BoundOutsideType { name: "low", value: low });
            } else if last > *of_type.end() {
                return Err(Error::BoundOutsideType { name: "high", value: high });
            } else if low > last {
                return Err(Error::NoIntegers { low, high });
            }
        }
        Ok(())
    }

    /// An element's least value, in two's complement, and how far above it the greatest is.
    #[inline(always)]
    fn at(self, index: usize) -> (u64, u64) {
        let (low, high) = (self.low.at(index) as u64, self.high.at(index) as u64);
        (low, high.wrapping_sub(low).wrapping_sub((!self.endpoint).into()))
    }

    fn shared(self) -> Option<(u64, u64)> {
        (self.low.is_shared() && self.high.is_shared()).then(|| self.at(0))
    }
}

/// Cuts halves into narrower pieces, lowest first. Bits that are left over at the end of a fill are
/// dropped.
#[derive(Default)]
struct BitBuffer {
    bits: u64,
    left: u32,
}

impl BitBuffer {
    /// The next piece is the lowest `width` bits of the result.
    #[inline(always)]
    fn next(&mut self, source: &mut impl Source, width: u32) -> u64 {
        if self.left == 0 {
            *self = Self { bits: source.next_half().into(), left: 32 };
        }
        let piece = self.bits;
        *self = Self { bits: self.bits >> width, left: self.left - width };
        piece
    }
}

fn fill_bool(generator: &mut Generator, ranges: Ranges<'_>, out: &mut [u8]) -> Result<(), Error> {
    if ranges.shared() == Some((0, 1)) {
        return fill_evenly(generator, (Unit::Half, 32), out, &|generator, _, block| {
            let halves = &mut *Scratch::new(block.len().div_ceil(32))?;
            generator.fill_halves(halves);
            unpack_bits(cast_slice_mut(halves), block);
            Ok(())
        });
    }
    let mut buffer = BitBuffer::default();
    with_source!(generator, |source| for (index, value) in out.iter_mut().enumerate() {
        *value = match ranges.at(index) {
            (low, 0) => low as u8,
            _ => buffer.next(source, 1) as u8 & 1,
        };
    });
    Ok(())
}

/// Gives each bit a byte of its own, lowest first.
fn unpack_bits(packed: &[u8], out: &mut [u8]) {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    const OWN_BITS: u64 = u64::from_le_bytes([1, 2, 4, 8, 16, 32, 64, 128]);
    // Copies `bits` into all eight bytes, and keeps a different bit in each. Adding 127 then
    // carries that bit to the top of its byte.
    let unpack = |bits: u8| {
        let kept = (u64::from(bits) * ONES) & OWN_BITS;
        ((kept + 127 * ONES) >> 7 & ONES).to_le_bytes()
    };
    let (groups, rest) = out.as_chunks_mut();
    for (group, &bits) in groups.iter_mut().zip(packed) {
        *group = unpack(bits);
    }
    if !rest.is_empty() {
        rest.copy_from_slice(&unpack(packed[groups.len()])[..rest.len()]);
    }
}

/// Types of up to 32 bits are drawn from pieces of their own width.
fn fill_narrow<T>(generator: &mut Generator, ranges: Ranges<'_>, out: &mut [T]) -> Result<(), Error>
where
    T: Piece + AsPrimitive<T>,
{
    if let Some((low, span)) = ranges.shared().filter(|_| out.len() > 1) {
        return fill_bounded(generator, T::truncated(low), T::truncated(span), out);
    }
    let mut buffer = BitBuffer::default();
    with_source!(generator, |source| for (index, value) in out.iter_mut().enumerate() {
        let ((low, span), is_masked) = (ranges.at(index), source.is_legacy());
        let next = || T::truncated(buffer.next(source, 8 * size_of::<T>() as u32));
        *value = T::truncated(low).wrapping_add(&bounded(T::truncated(span), is_masked, next));
    });
    Ok(())
}

fn fill_wide(generator: &mut Generator, ranges: Ranges<'_>, out: &mut [u64]) -> Result<(), Error> {
    if let Some((low, span)) = ranges.shared().filter(|_| out.len() > 1) {
        return match u32::try_from(span) {
            Ok(span) => fill_bounded(generator, low, span, out),
            Err(_) => fill_bounded(generator, low, span, out),
        };
    }
    with_source!(generator, |source| for (index, value) in out.iter_mut().enumerate() {
        let (low, span) = ranges.at(index);
        *value = low.wrapping_add(up_to(source, span));
    });
    Ok(())
}
