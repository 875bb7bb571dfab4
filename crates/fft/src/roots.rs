//! Roots of unity.

use std::f64::consts::FRAC_PI_2;

use num_complex::{Complex, Complex64};

use crate::float::Float;

/// The sign of the exponent. Neither direction divides by the length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// `exp(-2πi jk / len)`
    Forward,
    /// `exp(2πi jk / len)`
    Inverse,
}

/// `exp(∓2πi power / order)`. The angle is reduced in integers, so it loses nothing.
pub(crate) fn root(power: usize, order: usize, direction: Direction) -> Complex64 {
    let (quarters, order) = (4 * (power % order) as i64, order as i64);
    let nearest = (quarters + order / 2) / order;
    let (sin, cos) = (FRAC_PI_2 * ((quarters - nearest * order) as f64 / order as f64)).sin_cos();
    let (re, im) = [(cos, sin), (-sin, cos), (-cos, -sin), (sin, -cos)][nearest as usize % 4];
    Complex::new(re, if direction == Direction::Forward { -im } else { im })
}

pub(crate) fn narrow<T: Float>(value: Complex64) -> Complex<T> {
    Complex::new(T::rounded(value.re), T::rounded(value.im))
}
