//! Complex arithmetic on a vector of real parts and one of imaginary parts, which needs no
//! shuffles.

use std::ops::{Add, Mul};

use num_complex::Complex;
use polyad_simd::{Simd, Vector};

use crate::float::Float;

/// One point of each of a vector's lines, as it is stored: real parts, then imaginary.
pub(super) type Point<S, T> = [<S as Simd>::Raw<T>; 2];

/// A [`Point`] in registers.
#[derive(Clone, Copy)]
pub(super) struct Points<S: Simd, T: Float> {
    pub re: Vector<S, T>,
    pub im: Vector<S, T>,
}

impl<S: Simd, T: Float> Points<S, T> {
    #[inline(always)]
    pub fn new(simd: S, [re, im]: Point<S, T>) -> Self {
        Self { re: Vector::new(simd, re), im: Vector::new(simd, im) }
    }

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self { re: Vector::zero(simd), im: Vector::zero(simd) }
    }

    #[inline(always)]
    pub fn splat(simd: S, value: Complex<T>) -> Self {
        Self { re: Vector::splat(simd, value.re), im: Vector::splat(simd, value.im) }
    }

    #[inline(always)]
    pub fn parts(self) -> Point<S, T> {
        [self.re.raw, self.im.raw]
    }

    #[inline(always)]
    pub fn conj(self) -> Self {
        Self { im: Vector::zero(self.im.simd) - self.im, ..self }
    }

    /// `self + other` and `self - other`
    #[inline(always)]
    pub fn butterfly(self, other: Self) -> [Self; 2] {
        [self + other, Self { re: self.re - other.re, im: self.im - other.im }]
    }

    /// `self - i other` and `self + i other`
    #[inline(always)]
    pub fn rotated_butterfly(self, other: Self) -> [Self; 2] {
        let Self { re, im } = self;
        [
            Self { re: re + other.im, im: im - other.re },
            Self { re: re - other.im, im: im + other.re },
        ]
    }

    #[inline(always)]
    pub fn scaled(self, factor: T) -> Self {
        let factor = Vector::splat(self.re.simd, factor);
        Self { re: self.re * factor, im: self.im * factor }
    }

    /// `self + factor * other`
    #[inline(always)]
    pub fn add_scaled(self, factor: T, other: Self) -> Self {
        let factor = Vector::splat(self.re.simd, factor);
        Self {
            re: self.re.add_product(other.re, factor),
            im: self.im.add_product(other.im, factor),
        }
    }
}

impl<S: Simd, T: Float> Add for Points<S, T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<S: Simd, T: Float> Mul for Points<S, T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let Self { re, im } = self;
        Self {
            re: (re * other.re).sub_product(im, other.im),
            im: (re * other.im).add_product(im, other.re),
        }
    }
}
