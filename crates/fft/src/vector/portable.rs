//! Short arrays, which the compiler keeps in the vectors that every CPU of the target has.

use std::array::from_fn;
use std::marker::PhantomData;

use bytemuck::Pod;

use super::{Float, Simd};

#[derive(Clone, Copy)]
pub(super) struct Portable<T, const N: usize>(PhantomData<T>);

impl<T, const N: usize> Portable<T, N> {
    pub fn new() -> Self {
        Self(PhantomData)
    }
}

impl<T: Float, const N: usize> Simd for Portable<T, N>
where
    [T; N]: Pod,
{
    type Real = T;
    type Vector = [T; N];

    #[inline(always)]
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn splat(self, value: T) -> [T; N] {
        [value; N]
    }

    #[inline(always)]
    fn add(self, a: [T; N], b: [T; N]) -> [T; N] {
        from_fn(|lane| a[lane] + b[lane])
    }

    #[inline(always)]
    fn sub(self, a: [T; N], b: [T; N]) -> [T; N] {
        from_fn(|lane| a[lane] - b[lane])
    }

    #[inline(always)]
    fn mul(self, a: [T; N], b: [T; N]) -> [T; N] {
        from_fn(|lane| a[lane] * b[lane])
    }

    #[inline(always)]
    fn add_product(self, sum: [T; N], a: [T; N], b: [T; N]) -> [T; N] {
        self.add(sum, self.mul(a, b))
    }

    #[inline(always)]
    fn sub_product(self, sum: [T; N], a: [T; N], b: [T; N]) -> [T; N] {
        self.sub(sum, self.mul(a, b))
    }

    #[inline(always)]
    fn zip(self, pair: [[T; N]; 2]) -> [[T; N]; 2] {
        from_fn(|half| from_fn(|lane| pair[lane % 2][(half * N + lane) / 2]))
    }

    #[inline(always)]
    fn unzip(self, pair: [[T; N]; 2]) -> [[T; N]; 2] {
        from_fn(|parity| from_fn(|lane| pair.as_flattened()[2 * lane + parity]))
    }

    #[inline(always)]
    unsafe fn load_few(self, from: *const T, count: usize) -> [T; N] {
        // SAFETY: the caller's promise covers the lanes below `count`.
        from_fn(|lane| if lane < count { unsafe { from.add(lane).read() } } else { T::zero() })
    }

    #[inline(always)]
    unsafe fn store_few(self, to: *mut T, count: usize, vector: [T; N]) {
        for (lane, value) in vector.into_iter().enumerate() {
            if lane < count {
                // SAFETY: the caller's promise covers the lanes below `count`.
                unsafe { to.add(lane).write(value) }
            }
        }
    }
}
