//! The four element types, as numbers.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use num_complex::Complex;
use num_traits::{Float, Zero};
use polyad_linalg::{Field, Number};
use polyad_simd::{Lane, RealLane, Simd, Vector};

/// A real or complex number. It has no `/`, since the textbook quotient overflows: see [`Divisor`].
pub trait Scalar:
    Field
    + Lane<Part = <Self as Scalar>::Real>
    + Debug
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
{
    type Real: Real;
    const IS_COMPLEX: bool = size_of::<Self>() > size_of::<Self::Real>();
    /// The real multiply-adds in one of these, a rough measure of cost.
    const COST: usize = if Self::IS_COMPLEX { 4 } else { 1 };

    /// A real type drops `im`.
    fn from_parts(re: Self::Real, im: Self::Real) -> Self;
    fn re(self) -> Self::Real;
    fn im(self) -> Self::Real;

    #[inline(always)]
    fn from_real(re: Self::Real) -> Self {
        Self::from_parts(re, Self::Real::ZERO)
    }

    #[inline(always)]
    fn conj(self) -> Self {
        Self::from_parts(self.re(), -self.im())
    }

    #[inline(always)]
    fn scaled(self, factor: Self::Real) -> Self {
        Self::from_parts(self.re() * factor, self.im() * factor)
    }

    #[inline(always)]
    fn divided(self, divisor: Self::Real) -> Self {
        Self::from_parts(self.re() / divisor, self.im() / divisor)
    }

    #[inline(always)]
    fn div_by(self, divisor: Self) -> Self {
        Divisor::new(divisor).divide(self)
    }

    /// `|re| + |im|`, by which LAPACK compares pivots.
    #[inline(always)]
    fn abs1(self) -> Self::Real {
        if Self::IS_COMPLEX { self.re().abs() + self.im().abs() } else { self.re().abs() }
    }

    #[inline(always)]
    fn modulus_squared(self) -> Self::Real {
        let square = self.re() * self.re();
        if Self::IS_COMPLEX { square + self.im() * self.im() } else { square }
    }
}

/// `f32` or `f64`.
pub trait Real: Scalar<Real = Self> + RealLane {
    const EPSILON: Self;
    /// The smallest number whose rounding error is still a normal number.
    const TINY: Self;
    /// Matrices are scaled to entries below this, so that sums of their products are finite.
    const LARGE: Self;

    fn narrow(wide: f64) -> Self;
    fn widen(self) -> f64;

    /// The power of two that brings a finite, positive `self` into `[1, 2)`, or as near as it can.
    fn unit_scale(self) -> Self;
}

macro_rules! scalars {
    ($R:ty, large: $large:expr) => {
        impl Scalar for $R {
            type Real = $R;

            #[inline(always)]
            fn from_parts(re: $R, _: $R) -> Self {
                re
            }

            #[inline(always)]
            fn re(self) -> $R {
                self
            }

            #[inline(always)]
            fn im(self) -> $R {
                0.0
            }
        }

        impl Scalar for Complex<$R> {
            type Real = $R;

            #[inline(always)]
            fn from_parts(re: $R, im: $R) -> Self {
                Self { re, im }
            }

            #[inline(always)]
            fn re(self) -> $R {
                self.re
            }

            #[inline(always)]
            fn im(self) -> $R {
                self.im
            }
        }

        impl Real for $R {
            const EPSILON: $R = <$R>::EPSILON;
            const TINY: $R = <$R>::MIN_POSITIVE / <$R>::EPSILON;
            const LARGE: $R = $large;

            #[inline(always)]
            fn narrow(wide: f64) -> $R {
                wide as $R
            }

            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }

            #[inline]
            fn unit_scale(self) -> $R {
                let normal = self.clamp(<$R>::MIN_POSITIVE, 1.0 / <$R>::MIN_POSITIVE);
                1.0 / <$R>::from_bits(normal.to_bits() & <$R>::INFINITY.to_bits())
            }
        }
    };
}

scalars!(f32, large: (1_u64 << 40) as f32);
scalars!(f64, large: f64::from_bits((1023 + 458) << 52));

/// A precomputed divisor `d`: `x / d` is `x * turn / size`.
///
/// As in Smith's method, nothing is squared, so no step overflows if the quotient is in range.
#[derive(Clone, Copy)]
pub struct Divisor<T: Scalar> {
    /// The conjugate, scaled to about one. Real numbers do not use it.
    pub turn: T,
    pub size: T::Real,
}

impl<T: Scalar> Divisor<T> {
    #[inline(always)]
    pub fn new(divisor: T) -> Self {
        if !T::IS_COMPLEX || divisor.im().is_zero() {
            return Self { turn: T::ONE, size: divisor.re() };
        }
        let largest = divisor.re().abs().max(divisor.im().abs());
        // Halving keeps `size` finite, but would round a subnormal one.
        let half = T::Real::narrow(if largest > T::Real::ONE { 0.5 } else { 1.0 });
        let turn = divisor.conj().divided(largest).scaled(half);
        Self { turn, size: (divisor * turn).re() }
    }

    #[inline(always)]
    pub fn divide(self, x: T) -> T {
        if T::IS_COMPLEX { x * self.turn } else { x }.divided(self.size)
    }

    /// A true division in each lane, so that equal numbers give exactly one.
    #[inline(always)]
    pub fn divide_lanes<S: Simd>(self, x: Vector<S, T>) -> Vector<S, T> {
        let simd = x.simd;
        // With one lane, a vector of complex numbers cannot be read as a vector of their parts.
        if const { Vector::<S, T::Real>::LANES == 1 } {
            return Vector::splat(simd, self.divide(x.reduce_sum()));
        }
        let turned = if T::IS_COMPLEX { Vector::splat(simd, self.turn) * x } else { x };
        (turned.cast() / Vector::splat(simd, self.size)).cast()
    }
}
