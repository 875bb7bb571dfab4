//! Complex lanes.

use std::ops::Neg;

use bytemuck::Zeroable;
use num_complex::Complex;

use super::{Field, Lanes};

/// An even number of real lanes, on which [`Interleaved`] builds complex ones.
pub trait RealLanes:
    Lanes<Item: Neg<Output = <Self as Lanes>::Item>, Sum = <Self as Lanes>::Vector>
{
    /// Exchanges each even lane with the next.
    fn swap_pairs(self, vector: Self::Vector) -> Self::Vector;
}

/// Complex numbers as pairs of real lanes.
///
/// A sum has two halves that are combined only at the end, so the inner loops are those of real
/// numbers: fused multiply-adds and no shuffles.
#[derive(Clone, Copy)]
pub struct Interleaved<L>(L);

impl<L: RealLanes> Interleaved<L> {
    /// `even` and `odd` in turn.
    #[inline(always)]
    fn alternating(even: L::Item, odd: L::Item) -> L::Vector {
        let mut vector = L::Vector::zeroed();
        let lanes: &mut [[L::Item; 2]] =
            bytemuck::cast_slice_mut(std::slice::from_mut(&mut vector));
        lanes.fill([even, odd]);
        vector
    }
}

impl<L: RealLanes> Lanes for Interleaved<L>
where
    Complex<L::Item>: Field,
{
    type Level = L::Level;
    type Item = Complex<L::Item>;
    type Vector = L::Vector;
    type Factor = [L::Factor; 2];
    type Sum = [L::Vector; 2];
    type Mask = L::Mask;

    const FAST_MASKS: bool = L::FAST_MASKS;

    #[inline(always)]
    fn new(level: L::Level) -> Self {
        Self(L::new(level))
    }

    #[inline(always)]
    fn add(self, x: L::Vector, y: L::Vector) -> L::Vector {
        self.0.add(x, y)
    }

    #[inline(always)]
    fn splat(self, item: Self::Item) -> Self::Factor {
        [self.0.splat(item.re), self.0.splat(item.im)]
    }

    #[inline(always)]
    fn add_multiple(self, sum: Self::Sum, [re, im]: Self::Factor, y: L::Vector) -> Self::Sum {
        [self.0.add_multiple(sum[0], re, y), self.0.add_multiple(sum[1], im, y)]
    }

    #[inline(always)]
    fn settle(self, [by_re, by_im]: Self::Sum) -> L::Vector {
        let signs = Self::alternating(-L::Item::ONE, L::Item::ONE);
        self.0.add_products(by_re, signs, self.0.swap_pairs(by_im))
    }

    #[inline(always)]
    fn add_products(self, [like, unlike]: Self::Sum, x: L::Vector, y: L::Vector) -> Self::Sum {
        [self.0.add_products(like, x, y), self.0.add_products(unlike, x, self.0.swap_pairs(y))]
    }

    #[inline(always)]
    fn total(self, [like, unlike]: Self::Sum) -> Self::Item {
        let signs = Self::alternating(L::Item::ONE, -L::Item::ONE);
        let re = self.0.add_products(L::Vector::zeroed(), signs, like);
        Complex { re: self.0.total(re), im: self.0.total(unlike) }
    }

    #[inline(always)]
    fn mask(self, len: usize) -> L::Mask {
        self.0.mask(2 * len)
    }

    #[inline(always)]
    unsafe fn load_masked(self, mask: L::Mask, from: *const Self::Item) -> L::Vector {
        // SAFETY: the caller's promise; a `Complex` is laid out as two reals.
        unsafe { self.0.load_masked(mask, from.cast()) }
    }

    #[inline(always)]
    unsafe fn store_masked(self, mask: L::Mask, to: *mut Self::Item, vector: L::Vector) {
        // SAFETY: the caller's promise; a `Complex` is laid out as two reals.
        unsafe { self.0.store_masked(mask, to.cast(), vector) }
    }
}
