//! Vectors for any CPU, which use the provided methods of [`Simd`].

use bytemuck::Pod;

use crate::lane::{Lane, RealLane};
use crate::lanewise::{count, get, lanewise};
use crate::simd::Simd;

/// Vectors of one lane.
#[derive(Clone, Copy)]
pub struct Scalar;

/// Arrays of `BYTES` bytes, which the compiler vectorises with the instructions of `S`.
#[derive(Clone, Copy)]
pub struct Portable<S, const BYTES: usize>(pub S);

/// Comparisons whose mask has one bit for each lane.
macro_rules! comparisons {
    () => {
        type Mask = u32;
        type PrefixMask = ();

        comparisons!(greater >);
        comparisons!(equal ==);

        #[inline(always)]
        fn select<T: RealLane>(self, mask: u32, a: Self::Raw<T>, b: Self::Raw<T>) -> Self::Raw<T> {
            lanewise!(lane => if mask >> lane & 1 == 1 { get(&a, lane) } else { get(&b, lane) })
        }
    };
    ($name:ident $operator:tt) => {
        #[inline(always)]
        fn $name<T: RealLane>(self, a: Self::Raw<T>, b: Self::Raw<T>) -> u32 {
            let mut mask = 0;
            for lane in 0..count::<T, Self::Raw<T>>() {
                mask |= u32::from(get::<T, _>(&a, lane) $operator get(&b, lane)) << lane;
            }
            mask
        }
    };
}

impl Simd for Scalar {
    type Raw<T: Lane> = T;

    comparisons!();

    #[inline(always)]
    unsafe fn assume() -> Self {
        Self
    }

    #[inline(always)]
    fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }
}

impl<S: Simd, const BYTES: usize> Simd for Portable<S, BYTES>
where
    [u8; BYTES]: Pod,
{
    type Raw<T: Lane> = [u8; BYTES];

    comparisons!();

    #[inline(always)]
    unsafe fn assume() -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { S::assume() })
    }

    #[inline(always)]
    fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R {
        self.0.vectorize(kernel)
    }

    #[inline(always)]
    unsafe fn transpose_block<T: Lane>(self, to: (*mut T, isize), from: (*const T, isize)) {
        // SAFETY: the caller's promise.
        unsafe { self.0.transpose_block(to, from) }
    }
}
