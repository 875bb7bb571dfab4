//! Products of pivots that neither overflow nor underflow on the way.

use std::f64::consts::LN_2;

use num_complex::Complex64;

use super::lu::Lu;
use crate::base::{Real, Scalar};

/// The product of two numbers in this range is far from both ends of `f64`.
const SAFE: std::ops::Range<f64> = 1e-140..1e140;

/// `mantissa · 2^exponent`.
#[derive(Clone, Copy)]
pub struct Determinant {
    mantissa: Complex64,
    exponent: i64,
}

impl Determinant {
    #[inline]
    pub fn from_pivots<T: Scalar>(pivots: impl Iterator<Item = T>, is_odd: bool) -> Self {
        let mut exponent = 0;
        let mut rescale = |x: Complex64| {
            let size = if T::IS_COMPLEX { x.re.abs().max(x.im.abs()) } else { x.re.abs() };
            if SAFE.contains(&size) || size == 0.0 || !size.is_finite() {
                return x;
            }
            let factor = size.unit_scale();
            exponent -= factor.log2().round() as i64;
            x.scale(factor)
        };
        let mut mantissa = Complex64::from(if is_odd { -1.0 } else { 1.0 });
        for pivot in pivots {
            let pivot = rescale(Complex64::new(pivot.re().widen(), pivot.im().widen()));
            mantissa = rescale(if T::IS_COMPLEX {
                mantissa * pivot
            } else {
                (mantissa.re * pivot.re).into()
            });
        }
        Self { mantissa, exponent }
    }

    pub fn from_lu<T: Scalar>(lu: &Lu<T>) -> Self {
        let factors = lu.factors.view();
        let exchanges = lu.pivots.iter().enumerate().filter(|&(row, &pivot)| row != pivot).count();
        Self::from_pivots((0..factors.height()).map(|k| factors[(k, k)]), exchanges % 2 == 1)
    }

    #[inline]
    pub fn value<T: Scalar>(self) -> T {
        if self.mantissa == Complex64::ZERO {
            return T::ZERO;
        }
        let mut value = self.mantissa;
        if self.exponent != 0 {
            // In two steps, since the whole power may be out of range when the result is not.
            let exponent = self.exponent.clamp(-2000, 2000) as i32;
            for part in [exponent / 2, exponent - exponent / 2] {
                value = value.scale(2_f64.powi(part));
            }
        }
        narrow(value)
    }

    /// The sign and the logarithm of the modulus; zero and minus infinity if singular.
    #[inline]
    pub fn sign_and_log<T: Scalar>(self) -> (T, T::Real) {
        let Complex64 { re, im } = self.mantissa;
        let modulus = if T::IS_COMPLEX { re.hypot(im) } else { re.abs() };
        let sign = match (modulus == 0.0, T::IS_COMPLEX) {
            (true, _) => Complex64::ZERO,
            (false, true) => self.mantissa.unscale(modulus),
            (false, false) => re.signum().into(),
        };
        (narrow(sign), Real::narrow(modulus.ln() + self.exponent as f64 * LN_2))
    }
}

fn narrow<T: Scalar>(wide: Complex64) -> T {
    T::from_parts(Real::narrow(wide.re), Real::narrow(wide.im))
}
