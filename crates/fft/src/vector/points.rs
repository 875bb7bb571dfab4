//! Complex arithmetic on a vector of real parts and one of imaginary parts, which needs no shuffles.

use std::ops::{Add, Mul, Sub};

use bytemuck::Zeroable;
use num_complex::Complex;

use super::Simd;

/// One point of each of a vector's lines, as it is stored: real parts, then imaginary.
pub(crate) type Point<S> = [<S as Simd>::Vector; 2];

/// A [`Point`] in registers.
#[derive(Clone, Copy)]
pub(crate) struct Points<S: Simd> {
    simd: S,
    re: S::Vector,
    im: S::Vector,
}

impl<S: Simd> Points<S> {
    #[inline(always)]
    pub fn new(simd: S, [re, im]: Point<S>) -> Self {
        Self { simd, re, im }
    }

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::new(simd, Zeroable::zeroed())
    }

    #[inline(always)]
    pub fn splat(simd: S, value: Complex<S::Real>) -> Self {
        Self { simd, re: simd.splat(value.re), im: simd.splat(value.im) }
    }

    #[inline(always)]
    pub fn parts(self) -> Point<S> {
        [self.re, self.im]
    }

    #[inline(always)]
    pub fn conj(self) -> Self {
        Self { im: self.simd.sub(Zeroable::zeroed(), self.im), ..self }
    }

    /// `self + other` and `self - other`
    #[inline(always)]
    pub fn butterfly(self, other: Self) -> [Self; 2] {
        [self + other, self - other]
    }

    /// `self - i other` and `self + i other`
    #[inline(always)]
    pub fn turned_butterfly(self, other: Self) -> [Self; 2] {
        let Self { simd, re, im } = self;
        [
            Self { simd, re: simd.add(re, other.im), im: simd.sub(im, other.re) },
            Self { simd, re: simd.sub(re, other.im), im: simd.add(im, other.re) },
        ]
    }

    #[inline(always)]
    pub fn scaled(self, factor: S::Real) -> Self {
        let (simd, factor) = (self.simd, self.simd.splat(factor));
        Self { simd, re: simd.mul(self.re, factor), im: simd.mul(self.im, factor) }
    }

    /// `self + factor * other`
    #[inline(always)]
    pub fn add_scaled(self, factor: S::Real, other: Self) -> Self {
        let (simd, factor) = (self.simd, self.simd.splat(factor));
        let re = simd.add_product(self.re, other.re, factor);
        Self { simd, re, im: simd.add_product(self.im, other.im, factor) }
    }
}

impl<S: Simd> Add for Points<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let Self { simd, re, im } = self;
        Self { simd, re: simd.add(re, other.re), im: simd.add(im, other.im) }
    }
}

impl<S: Simd> Sub for Points<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        let Self { simd, re, im } = self;
        Self { simd, re: simd.sub(re, other.re), im: simd.sub(im, other.im) }
    }
}

impl<S: Simd> Mul for Points<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let Self { simd, re, im } = self;
        Self {
            simd,
            re: simd.sub_product(simd.mul(re, other.re), im, other.im),
            im: simd.add_product(simd.mul(re, other.im), im, other.re),
        }
    }
}
