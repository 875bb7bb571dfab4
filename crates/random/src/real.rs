//! The two precisions that draws come in.

use bytemuck::Pod;
use num_traits::{AsPrimitive, Float};

use crate::source::{Source, Unit};

pub(crate) trait Real: Float + AsPrimitive<f64> + Pod + Send + Sync {
    const UNIT: Unit;

    /// The next word or half.
    fn next_bits(source: &mut impl Source) -> u64;

    /// A number in `[0, 1)`, from the top of a word or half.
    fn from_unit(bits: u64) -> Self;

    /// An integer that the type holds exactly.
    fn from_integer(integer: u64) -> Self;

    /// Negates without a branch, which would be mispredicted half of the time.
    fn negated_if(self, condition: bool) -> Self;

    /// The nearest value to `value`.
    fn rounded(value: f64) -> Self;

    /// A uniform draw in `[0, 1)`.
    fn uniform(source: &mut impl Source) -> Self;
}

macro_rules! real {
    ($real:ty, $bits:ty, $signed:ty, $unit:ident, $next:ident) => {
        impl Real for $real {
            const UNIT: Unit = Unit::$unit;

            #[inline(always)]
            fn next_bits(source: &mut impl Source) -> u64 {
                source.$next().into()
            }

            #[inline(always)]
            fn from_unit(bits: u64) -> Self {
                let top = bits >> (<$bits>::BITS - Self::MANTISSA_DIGITS);
                Self::from_integer(top) * (Self::EPSILON / 2.0)
            }

            #[inline(always)]
            fn from_integer(integer: u64) -> Self {
                // Only the conversion from a signed integer is one instruction at every vector
                // level.
                integer as $signed as Self
            }

            #[inline(always)]
            fn rounded(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn uniform(source: &mut impl Source) -> Self {
                match Self::UNIT {
                    Unit::Word => source.fraction() as Self,
                    Unit::Half => Self::from_unit(Self::next_bits(source)),
                }
            }

            #[inline(always)]
            fn negated_if(self, condition: bool) -> Self {
                Self::from_bits(self.to_bits() ^ <$bits>::from(condition) << (<$bits>::BITS - 1))
            }
        }
    };
}

real!(f32, u32, i32, Half, next_half);
real!(f64, u64, i64, Word, next_word);
