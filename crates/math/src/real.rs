//! The steps that the functions are made of.

use std::hint::select_unpredictable;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

use crate::Precision;

/// A floating-point number, or something that stands for one.
pub trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// The answer of a comparison.
    type Truth: Copy
        + BitAnd<Output = Self::Truth>
        + BitOr<Output = Self::Truth>
        + BitXor<Output = Self::Truth>
        + Not<Output = Self::Truth>;
    /// Its like in double precision.
    type Double: Real;
    const PRECISION: Precision;

    fn of(value: f64) -> Self;
    fn to_double(self) -> Self::Double;
    fn from_double(value: Self::Double) -> Self;

    /// `self * factor + term`, rounded once.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn copysign(self, sign: Self) -> Self;

    fn less(self, other: Self) -> Self::Truth;
    fn less_equal(self, other: Self) -> Self::Truth;
    fn equal(self, other: Self) -> Self::Truth;
    /// A choice that is never a branch.
    fn pick(condition: Self::Truth, yes: Self, no: Self) -> Self;

    // These take the bits for an unsigned integer, which wraps.
    fn add_bits(self, bits: u64) -> Self;
    fn and_bits(self, bits: u64) -> Self;
    fn shift_left(self, count: u32) -> Self;
    fn shift_right(self, count: u32) -> Self;
    fn has_bit(self, bit: u32) -> Self::Truth;
}

macro_rules! floats {
    ($($F:ident $Bits:ident $PRECISION:ident;)*) => {$(
        #[allow(clippy::unnecessary_cast, reason = "it is needed for the other type")]
        impl Real for $F {
            type Truth = bool;
            type Double = f64;
            const PRECISION: Precision = Precision::$PRECISION;

            floats! { @methods
                of(value: f64) -> Self = value as $F;
                to_double(self) -> f64 = self as f64;
                from_double(value: f64) -> Self = value as $F;
                mul_add(self, factor: Self, term: Self) -> Self = $F::mul_add(self, factor, term);
                abs(self) -> Self = $F::abs(self);
                sqrt(self) -> Self = $F::sqrt(self);
                floor(self) -> Self = $F::floor(self);
                copysign(self, sign: Self) -> Self = $F::copysign(self, sign);
                less(self, other: Self) -> bool = self < other;
                less_equal(self, other: Self) -> bool = self <= other;
                equal(self, other: Self) -> bool = self == other;
                pick(condition: bool, yes: Self, no: Self) -> Self = select_unpredictable(condition, yes, no);
                add_bits(self, bits: u64) -> Self = $F::from_bits(self.to_bits().wrapping_add(bits as $Bits));
                and_bits(self, bits: u64) -> Self = $F::from_bits(self.to_bits() & bits as $Bits);
                shift_left(self, count: u32) -> Self = $F::from_bits(self.to_bits() << count);
                shift_right(self, count: u32) -> Self = $F::from_bits(self.to_bits() >> count);
                has_bit(self, bit: u32) -> bool = self.to_bits() & 1 << bit != 0;
            }
        }
    )*};
    (@methods $($name:ident $parameters:tt -> $Output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name $parameters -> $Output {
            $body
        }
    )*};
}

floats! {
    f32 u32 SINGLE;
    f64 u64 DOUBLE;
}

/// A constant in either precision.
#[inline(always)]
pub(crate) fn real<F: Real>(value: f64) -> F {
    F::of(value)
}

/// See [`Precision::rounder`].
#[inline(always)]
pub(crate) fn rounder<F: Real>() -> F {
    real(F::PRECISION.rounder())
}

#[inline(always)]
pub(crate) fn pick<F: Real>(condition: F::Truth, yes: F, no: F) -> F {
    F::pick(condition, yes, no)
}

/// `value`, or the NaN that asks for the exact function.
#[inline(always)]
pub(crate) fn only_if<F: Real>(is_good: F::Truth, value: F) -> F {
    pick(is_good, value, real(f64::NAN))
}

/// The lesser of the two, keeping a NaN in `x`.
#[inline(always)]
pub(crate) fn at_most<F: Real>(x: F, limit: f64) -> F {
    pick(real::<F>(limit).less(x), real(limit), x)
}

/// The greater of the two, keeping a NaN in `x`.
#[inline(always)]
pub(crate) fn at_least<F: Real>(x: F, limit: f64) -> F {
    pick(x.less(real(limit)), real(limit), x)
}

#[inline(always)]
pub(crate) fn is_negative<F: Real>(x: F) -> F::Truth {
    x.less(real(0.0))
}

#[inline(always)]
pub(crate) fn has_minus_sign<F: Real>(x: F) -> F::Truth {
    x.has_bit(F::PRECISION.bits - 1)
}

#[inline(always)]
pub(crate) fn is_finite<F: Real>(x: F) -> F::Truth {
    x.abs().less(real(f64::INFINITY))
}

/// `2^n` for `shifted = n + rounder`, where `2^n` is a normal number.
#[inline(always)]
pub(crate) fn power_of_two<F: Real>(shifted: F) -> F {
    shifted.shift_left(F::PRECISION.fraction_bits).add_bits(F::PRECISION.one_bits)
}

/// `(k, m)` such that `x = 2^k m` and `1/sqrt(2) <= m < sqrt(2)`, for a positive normal number.
#[inline(always)]
pub(crate) fn split<F: Real>(x: F) -> (F, F) {
    let Precision { fraction_bits, one_bits, root_half_bits, max_exponent, .. } = F::PRECISION;
    // Moves the boundary between exponents from 1 to 1/sqrt(2).
    let moved = x.add_bits(one_bits - root_half_bits);
    let rounder_bits =
        one_bits + (u64::from(fraction_bits) << fraction_bits) + (1 << (fraction_bits - 1));
    let biased = moved.shift_right(fraction_bits).add_bits(rounder_bits);
    let mantissa = moved.and_bits((1 << fraction_bits) - 1).add_bits(root_half_bits);
    (biased - real(F::PRECISION.rounder() + max_exponent), mantissa)
}

/// Horner's rule; the highest power comes first.
#[inline(always)]
pub(crate) fn polynomial<F: Real>(coefficients: &[f64], x: F) -> F {
    let mut sum = real::<F>(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, real(coefficient));
    }
    sum
}

/// `x + x^3 P(x^2)`: the form of an odd function whose slope at zero is one.
#[inline(always)]
pub(crate) fn odd_polynomial<F: Real>(coefficients: &[f64], x: F) -> F {
    let square = x * x;
    (x * square).mul_add(polynomial(coefficients, square), x)
}
