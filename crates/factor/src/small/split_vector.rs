//! The same element of several matrices, as one number.

use polyad_linalg::Number;
use polyad_simd::{Simd, Vector};

use crate::base::{Real, Scalar};

/// A real number for each matrix.
pub type Reals<S, T> = Vector<S, <T as Scalar>::Real>;

/// The parts lie in separate vectors. For real types `im` is zero, and the compiler drops it.
#[derive(Clone, Copy)]
pub struct SplitVector<S: Simd, T: Scalar> {
    pub re: Reals<S, T>,
    pub im: Reals<S, T>,
}

impl<S: Simd, T: Scalar> SplitVector<S, T> {
    #[inline(always)]
    pub fn from_real(re: Reals<S, T>) -> Self {
        Self { re, im: Vector::zero(re.simd) }
    }

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::from_real(Vector::zero(simd))
    }

    #[inline(always)]
    pub fn conj(self) -> Self {
        if T::IS_COMPLEX { Self { im: -self.im, ..self } } else { self }
    }

    #[inline(always)]
    pub fn abs1(self) -> Reals<S, T> {
        if T::IS_COMPLEX { self.re.abs() + self.im.abs() } else { self.re.abs() }
    }

    #[inline(always)]
    pub fn is_zero(self) -> S::Mask {
        self.abs1().equal(Vector::zero(self.re.simd))
    }

    #[inline(always)]
    pub fn if_else(self, mask: S::Mask, other: Self) -> Self {
        let re = self.re.if_else(mask, other.re);
        Self { re, im: if T::IS_COMPLEX { self.im.if_else(mask, other.im) } else { self.im } }
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        if !T::IS_COMPLEX {
            return Self::from_real(self.re * other.re);
        }
        Self {
            re: (self.re * other.re).add_product(-self.im, other.im),
            im: (self.re * other.im).add_product(self.im, other.re),
        }
    }

    /// `self - x * y`.
    #[inline(always)]
    pub fn sub_product(self, x: Self, y: Self) -> Self {
        let re = self.re.add_product(-x.re, y.re);
        if !T::IS_COMPLEX {
            return Self::from_real(re);
        }
        let im = self.im.add_product(-x.re, y.im).add_product(-x.im, y.re);
        Self { re: re.add_product(x.im, y.im), im }
    }

    /// `self - x * y`, with the product rounded first, as in
    /// [`eliminate_rounding`](crate::base::kernels::eliminate_rounding).
    #[inline(always)]
    pub fn sub_rounded_product(self, x: Self, y: Self) -> Self {
        let Self { re, im } = x.times(y);
        Self { re: self.re - re, im: if T::IS_COMPLEX { self.im - im } else { self.im } }
    }

    #[inline(always)]
    pub fn divided(self, divisor: Reals<S, T>) -> Self {
        Self { re: self.re / divisor, im: if T::IS_COMPLEX { self.im / divisor } else { self.im } }
    }
}

/// [`Divisor`](crate::base::Divisor) for each matrix, with one in place of zero.
#[derive(Clone, Copy)]
pub struct Divisors<S: Simd, T: Scalar> {
    turn: SplitVector<S, T>,
    size: Reals<S, T>,
}

impl<S: Simd, T: Scalar> Divisors<S, T> {
    #[inline(always)]
    pub fn new(divisor: SplitVector<S, T>) -> Self {
        let simd = divisor.re.simd;
        let one = Vector::splat(simd, T::Real::ONE);
        let divisor = SplitVector::from_real(one).if_else(divisor.is_zero(), divisor);
        if !T::IS_COMPLEX {
            return Self { turn: divisor, size: divisor.re };
        }
        let largest = divisor.re.abs().max(divisor.im.abs());
        let half = Vector::splat(simd, T::Real::narrow(0.5)).if_else(largest.greater(one), one);
        let unit = divisor.conj().divided(largest);
        let turn = SplitVector { re: unit.re * half, im: unit.im * half };
        Self { turn, size: divisor.times(turn).re }
    }

    #[inline(always)]
    pub fn divide(self, x: SplitVector<S, T>) -> SplitVector<S, T> {
        if T::IS_COMPLEX { x.times(self.turn) } else { x }.divided(self.size)
    }
}
