//! NumPy's order, as a map from each element to an unsigned integer.

use std::ops::RangeInclusive;

use bytemuck::Pod;
use half::{bf16, f16};
use num_complex::Complex;
use num_traits::{AsPrimitive, Bounded, PrimInt, WrappingSub, Zero};
use polyad_simd::vectorized;

use crate::schedule::reduce;

/// How [`sort_rows`](crate::sort_rows) orders a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SortOrder {
    /// Greatest first, and so NaNs first.
    pub descending: bool,
    /// Equal values that differ in their bits (zeros, NaNs) keep their order, in either direction.
    pub stable: bool,
}

/// An unsigned integer that stands for an element in comparisons.
pub(crate) trait Rank: PrimInt + WrappingSub + AsPrimitive<u64> + Pod + Send + Sync {
    const BITS: u32 = 8 * size_of::<Self>() as u32;
}

impl<R: PrimInt + WrappingSub + AsPrimitive<u64> + Pod + Send + Sync> Rank for R {}

/// An element with a place in the order.
pub(crate) trait Ranked: Pod + Send + Sync {
    type Rank: Rank;

    /// Less for a lesser value, and the same for equal values whatever their bits.
    fn rank(self) -> Self::Rank;

    /// The rank in a sort that may run from greatest to least.
    #[inline(always)]
    fn directed_rank(self, descending: bool) -> Self::Rank {
        self.rank() ^ if descending { Self::Rank::max_value() } else { Self::Rank::zero() }
    }
}

macro_rules! rank_integers {
    ($($integer:ty => $rank:ty),+) => {$(
        impl Ranked for $integer {
            type Rank = $rank;

            #[inline(always)]
            fn rank(self) -> $rank {
                self.wrapping_sub(Self::MIN) as $rank
            }
        }
    )+};
}

rank_integers!(u8 => u8, u16 => u16, u32 => u32, u64 => u64);
rank_integers!(i8 => u8, i16 => u16, i32 => u32, i64 => u64);

macro_rules! rank_floats {
    ($($float:ty => $rank:ty),+) => {$(
        impl Ranked for $float {
            type Rank = $rank;

            #[inline(always)]
            fn rank(self) -> $rank {
                const SIGN: $rank = 1 << (<$rank>::BITS - 1);
                let bits = self.to_bits();
                let magnitude = bits & !SIGN;
                let number = if bits < SIGN { SIGN + magnitude } else { SIGN - magnitude };
                if magnitude > Self::INFINITY.to_bits() { <$rank>::MAX } else { number }
            }
        }
    )+};
}

rank_floats!(f16 => u16, bf16 => u16, f32 => u32, f64 => u64);

macro_rules! rank_complex {
    ($($part:ty => $rank:ty),+) => {$(
        impl Ranked for Complex<$part> {
            type Rank = $rank;

            #[inline(always)]
            fn rank(self) -> $rank {
                // No number has a rank just under NaN's, so that rank can mark a NaN imaginary
                // part.
                let nan = <$part>::NAN.rank();
                let (major, minor) = match (self.re.rank(), self.im.rank()) {
                    (re, im) if re == nan => (nan, im),
                    (re, im) if im == nan => (nan - 1, re),
                    parts => parts,
                };
                <$rank>::from(major) << (<$rank>::BITS / 2) | <$rank>::from(minor)
            }
        }
    )+};
}

rank_complex!(f32 => u64, f64 => u128);

/// The least and greatest rank in `data`, which is not empty.
pub(crate) fn rank_bounds<T: Ranked>(data: &[T]) -> RangeInclusive<T::Rank> {
    let nothing = (T::Rank::max_value(), T::Rank::zero());
    let join = |a: (T::Rank, T::Rank), b: (T::Rank, T::Rank)| (a.0.min(b.0), a.1.max(b.1));
    let scan = |chunk: &[T]| {
        vectorized!(|| {
            let mut bounds = nothing;
            for value in chunk {
                let rank = value.rank();
                bounds = join(bounds, (rank, rank));
            }
            bounds
        })
    };
    let (least, greatest) = reduce(data, nothing, &scan, join);
    least..=greatest
}
