//! Lanes for any element type, as arrays that the compiler vectorises.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::{Field, Lanes, Level};

/// `N` items at a time, compiled for level `S`.
#[derive(Clone, Copy)]
pub struct Portable<S, T, const N: usize>(PhantomData<(S, T)>);

impl<S: Level, T: Field, const N: usize> Lanes for Portable<S, T, N>
where
    [T; N]: Pod,
{
    type Level = S;
    type Item = T;
    type Vector = [T; N];
    type Factor = T;
    type Sum = [T; N];
    type Mask = usize;

    const FAST_MASKS: bool = false;

    #[inline(always)]
    fn new(_: S) -> Self {
        Self(PhantomData)
    }

    #[inline(always)]
    fn add(self, mut x: [T; N], y: [T; N]) -> [T; N] {
        for lane in 0..N {
            x[lane] = x[lane].plus(y[lane]);
        }
        x
    }

    #[inline(always)]
    fn splat(self, item: T) -> T {
        item
    }

    #[inline(always)]
    fn add_multiple(self, sum: [T; N], x: T, y: [T; N]) -> [T; N] {
        self.add_products(sum, [x; N], y)
    }

    #[inline(always)]
    fn settle(self, sum: [T; N]) -> [T; N] {
        sum
    }

    #[inline(always)]
    fn add_products(self, mut sum: [T; N], x: [T; N], y: [T; N]) -> [T; N] {
        for lane in 0..N {
            sum[lane] = sum[lane].plus(x[lane].times(y[lane]));
        }
        sum
    }

    #[inline(always)]
    fn total(self, sum: [T; N]) -> T {
        sum.iter().fold(T::ZERO, |total, &lane| total.plus(lane))
    }

    #[inline(always)]
    fn mask(self, len: usize) -> usize {
        len.min(N)
    }

    #[inline(always)]
    unsafe fn load_masked(self, len: usize, from: *const T) -> [T; N] {
        let mut vector = [T::ZERO; N];
        // SAFETY: the caller's promise, and `mask` keeps `len` within `N`.
        unsafe { from.copy_to_nonoverlapping(vector.as_mut_ptr(), len) };
        vector
    }

    #[inline(always)]
    unsafe fn store_masked(self, len: usize, to: *mut T, vector: [T; N]) {
        // SAFETY: the caller's promise, and `mask` keeps `len` within `N`.
        unsafe { to.copy_from_nonoverlapping(vector.as_ptr(), len) }
    }
}
