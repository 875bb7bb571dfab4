//! What the approximations need to know about `f32` and `f64`.

use std::hint::select_unpredictable;
use std::{f32, f64};

use num_traits::{Float, FloatConst};
use polyad_core::Number;

use super::polynomials::*;

pub(crate) trait Real: Float + FloatConst + Number {
    /// Adding this leaves no fraction bits, so it rounds a small value to a whole number and puts
    /// that number in the low bits of the sum.
    const ROUNDER: Self;
    /// Constants as sums of terms, each holding what the earlier ones lost to rounding.
    const HALF_PI: [Self; 3];
    const LN_2_PARTS: [Self; 2];
    const LOG10_2_PARTS: [Self; 2];
    /// The largest `n` for which `2^n` is finite.
    const MAX_EXPONENT: f64;
    /// The smallest `n` for which `2^n` is not zero.
    const MIN_EXPONENT: f64;
    /// Up to here, three terms of pi/2 reduce an angle to full precision.
    const LARGEST_ANGLE: Self;

    const EXP: &[Self];
    const LOG: &[Self];
    const SIN: &[Self];
    const COS: &[Self];
    const ASIN: &[Self];
    const ATAN: &[Self];
    const ERF: &[Self];
    const ERFC: &[Self];

    /// `2^n` for `self = n + ROUNDER`, where `2^n` is a normal number.
    fn power_of_two(self) -> Self;
    /// Whether `bit` of `n` is set, for `self = n + ROUNDER`.
    fn has_bit(self, bit: u32) -> bool;
    /// `(k, m)` such that `self = 2^k m` and `1/sqrt(2) <= m < sqrt(2)`, for a positive normal number.
    fn split(self) -> (Self, Self);
}

macro_rules! real {
    ($F:ident, $Bits:ident, { $($constants:item)* }) => {
        impl Real for $F {
            const ROUNDER: Self = ((3 as $Bits) << ($F::MANTISSA_DIGITS - 2)) as $F;
            const MAX_EXPONENT: f64 = ($F::MAX_EXP - 1) as f64;
            const MIN_EXPONENT: f64 = ($F::MIN_EXP - $F::MANTISSA_DIGITS as i32) as f64;
            $($constants)*

            #[inline(always)]
            fn power_of_two(self) -> Self {
                let exponent = self.to_bits() << ($F::MANTISSA_DIGITS - 1);
                $F::from_bits(exponent.wrapping_add($F::to_bits(1.0)))
            }

            #[inline(always)]
            fn has_bit(self, bit: u32) -> bool {
                self.to_bits() & 1 << bit != 0
            }

            #[inline(always)]
            fn split(self) -> (Self, Self) {
                const FRACTION_BITS: u32 = $F::MANTISSA_DIGITS - 1;
                const LOWEST: $Bits = $F::consts::FRAC_1_SQRT_2.to_bits();
                // Moves the boundary between exponents from 1 to 1/sqrt(2).
                let moved = self.to_bits().wrapping_add($F::to_bits(1.0) - LOWEST);
                let biased = $F::from_bits((moved >> FRACTION_BITS) | Self::ROUNDER.to_bits());
                let mantissa = $F::from_bits((moved & ((1 << FRACTION_BITS) - 1)) + LOWEST);
                (biased - (Self::ROUNDER + Self::MAX_EXPONENT as $F), mantissa)
            }
        }
    };
}

real!(f32, u32, {
    const HALF_PI: [f32; 3] = [f32::consts::FRAC_PI_2, -4.371139e-8, -1.7151245e-15];
    const LN_2_PARTS: [f32; 2] = [f32::consts::LN_2, -1.9046542e-9];
    const LOG10_2_PARTS: [f32; 2] = [f32::consts::LOG10_2, -1.4320989e-8];
    const LARGEST_ANGLE: f32 = (1 << 17) as f32;
    const EXP: &[f32] = EXP_F32;
    const LOG: &[f32] = LOG_F32;
    const SIN: &[f32] = SIN_F32;
    const COS: &[f32] = COS_F32;
    const ASIN: &[f32] = ASIN_F32;
    const ATAN: &[f32] = ATAN_F32;
    const ERF: &[f32] = ERF_F32;
    const ERFC: &[f32] = ERFC_F32;
});

real!(f64, u64, {
    const HALF_PI: [f64; 3] =
        [f64::consts::FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];
    const LN_2_PARTS: [f64; 2] = [f64::consts::LN_2, 2.3190468138462996e-17];
    const LOG10_2_PARTS: [f64; 2] = [f64::consts::LOG10_2, -2.8037281277851704e-18];
    const LARGEST_ANGLE: f64 = (1 << 30) as f64;
    const EXP: &[f64] = EXP_F64;
    const LOG: &[f64] = LOG_F64;
    const SIN: &[f64] = SIN_F64;
    const COS: &[f64] = COS_F64;
    const ASIN: &[f64] = ASIN_F64;
    const ATAN: &[f64] = ATAN_F64;
    const ERF: &[f64] = ERF_F64;
    const ERFC: &[f64] = ERFC_F64;
});

/// A constant in either precision.
#[inline(always)]
pub(super) fn real<F: Real>(value: f64) -> F {
    F::from_f64(value)
}

/// A choice that stays a blend, never a branch.
#[inline(always)]
pub(super) fn pick<F: Real>(condition: bool, yes: F, no: F) -> F {
    select_unpredictable(condition, yes, no)
}

/// `value`, or the NaN that asks for the exact function.
#[inline(always)]
pub(super) fn only_if<F: Real>(is_good: bool, value: F) -> F {
    pick(is_good, value, F::nan())
}

/// The lesser of the two, keeping a NaN in `x`.
#[inline(always)]
pub(super) fn at_most<F: Real>(x: F, limit: F) -> F {
    pick(x > limit, limit, x)
}

/// Horner's rule; the highest power comes first.
#[inline(always)]
pub(super) fn polynomial<F: Real>(coefficients: &[F], x: F) -> F {
    let mut sum = coefficients[0];
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

/// `x + x^3 P(x^2)`: the form of an odd function whose slope at zero is one.
#[inline(always)]
pub(super) fn odd_polynomial<F: Real>(coefficients: &[F], x: F) -> F {
    let square = x * x;
    (x * square).mul_add(polynomial(coefficients, square), x)
}
