//! What the approximations need to know about `f32` and `f64`.

use std::{f32, f64};

use crate::polynomials::*;

/// The constants of a floating-point format. Each is rounded to that format where it is used.
pub struct Precision {
    pub(crate) bits: u32,
    pub(crate) fraction_bits: u32,
    /// The largest `n` for which `2^n` is finite.
    pub(crate) max_exponent: f64,
    /// The smallest `n` for which `2^n` is not zero.
    pub(crate) min_exponent: f64,
    pub(crate) epsilon: f64,
    pub(crate) least_normal: f64,
    pub(crate) greatest: f64,
    /// The bits of `1` and of `1 / sqrt(2)`.
    pub(crate) one_bits: u64,
    pub(crate) root_half_bits: u64,
    /// Constants as sums of terms, each holding what the earlier ones lost to rounding.
    pub(crate) half_pi: [f64; 3],
    pub(crate) ln_2: [f64; 2],
    pub(crate) log10_2: [f64; 2],
    /// Up to here, three terms of pi/2 reduce an angle to full precision.
    pub(crate) largest_angle: f64,

    pub(crate) exp: &'static [f64],
    pub(crate) log: &'static [f64],
    pub(crate) sin: &'static [f64],
    pub(crate) cos: &'static [f64],
    pub(crate) asin: &'static [f64],
    pub(crate) atan: &'static [f64],
    pub(crate) erf: &'static [f64],
    pub(crate) erfc: &'static [f64],
}

macro_rules! precision {
    ($F:ident, $($field:ident: $value:expr,)*) => {
        Precision {
            bits: 8 * size_of::<$F>() as u32,
            fraction_bits: $F::MANTISSA_DIGITS - 1,
            max_exponent: ($F::MAX_EXP - 1) as f64,
            min_exponent: ($F::MIN_EXP - $F::MANTISSA_DIGITS as i32) as f64,
            epsilon: $F::EPSILON as _,
            least_normal: $F::MIN_POSITIVE as _,
            greatest: $F::MAX as _,
            one_bits: $F::to_bits(1.0) as _,
            root_half_bits: $F::consts::FRAC_1_SQRT_2.to_bits() as _,
            $($field: $value,)*
        }
    };
}

impl Precision {
    pub const SINGLE: Self = precision!(f32,
        half_pi: [f64::consts::FRAC_PI_2, -4.371139e-8, -1.7151245e-15],
        ln_2: [f64::consts::LN_2, -1.9046542e-9],
        log10_2: [f64::consts::LOG10_2, -1.4320989e-8],
        largest_angle: (1 << 17) as f64,
        exp: EXP_F32,
        log: LOG_F32,
        sin: SIN_F32,
        cos: COS_F32,
        asin: ASIN_F32,
        atan: ATAN_F32,
        erf: ERF_F32,
        erfc: ERFC_F32,
    );

    pub const DOUBLE: Self = precision!(f64,
        half_pi: [f64::consts::FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33],
        ln_2: [f64::consts::LN_2, 2.3190468138462996e-17],
        log10_2: [f64::consts::LOG10_2, -2.8037281277851704e-18],
        largest_angle: (1 << 30) as f64,
        exp: EXP_F64,
        log: LOG_F64,
        sin: SIN_F64,
        cos: COS_F64,
        asin: ASIN_F64,
        atan: ATAN_F64,
        erf: ERF_F64,
        erfc: ERFC_F64,
    );

    /// Adding this leaves no fraction bits, so it rounds a small value to a whole number and puts
    /// that number in the low bits of the sum.
    #[inline(always)]
    pub(crate) const fn rounder(&self) -> f64 {
        (3_u64 << (self.fraction_bits - 1)) as f64
    }
}
