//! The signed integers that every sort comes down to.

use num_traits::{AsPrimitive, PrimInt, WrappingAdd, WrappingSub};
use polyad_simd::Lane;

use crate::rank::Ranked;

/// A signed integer of 8 to 64 bits. Signed, because AVX2 compares no other kind.
pub(crate) trait Word:
    Ranked + Lane + PrimInt + WrappingAdd + WrappingSub + AsPrimitive<i64>
{
    const BITS: usize = 8 * size_of::<Self>();

    /// The low bits of `value`.
    fn truncate(value: i64) -> Self;
}

macro_rules! words {
    ($($word:ty),+) => {$(
        impl Word for $word {
            #[inline(always)]
            fn truncate(value: i64) -> Self {
                value as Self
            }
        }
    )+};
}

words!(i8, i16, i32, i64);
