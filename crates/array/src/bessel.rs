//! The modified Bessel function that shapes Kaiser's window.

use std::f64::consts::TAU;

use polyad_core::primitive::BinaryOp;
use polyad_core::{DType, Result, bail};

use crate::Array;
use crate::elementwise::binary;
use crate::reduce::mean_dtype;

/// Where the asymptotic series takes over from the power series. With the numbers of terms below,
/// each is accurate to `F64` on its own side.
const CROSSOVER: f64 = 20.0;
const POWER_TERMS: usize = 36;
const ASYMPTOTIC_TERMS: usize = 26;

impl Array {
    /// The modified Bessel function of the first kind and order zero. Integers give `F64`.
    ///
    /// # Errors
    /// If the values are complex.
    pub fn i0(&self) -> Result<Array> {
        if self.dtype().is_complex() {
            bail!(DType, "i0", "not defined for {}", self.dtype(); "give real values");
        }
        // The two series are Abramowitz and Stegun's 9.6.12 and 9.7.1. Each is given only arguments
        // from its own side, so that the other side's derivatives stay finite.
        let x = self.astype(DType::F64)?;
        let is_far = x.abs()?.greater(CROSSOVER)?;
        let squares = is_far.select(0, &x)?.square()?;
        let mut result = series(&squares, POWER_TERMS, |k| 0.25 / (k * k))?;
        if is_far.any(..)?.known_truth()? != Some(false) {
            let far = is_far.select(x.abs()?, CROSSOVER)?;
            let sum =
                series(&far.reciprocal()?, ASYMPTOTIC_TERMS, |k| (k - 0.5).powi(2) / (2.0 * k))?;
            let scaled = sum.divide(far.multiply(TAU)?.sqrt()?)?.multiply(far.exp()?)?;
            result = is_far.select(scaled, result)?;
        }
        result.astype(mean_dtype(self.dtype()))
    }
}

/// The first `terms` of the power series in `x` that starts with 1, and whose `k`th coefficient is
/// `ratio(k)` times the one before it.
fn series(x: &Array, terms: usize, ratio: fn(f64) -> f64) -> Result<Array> {
    let mut coefficients = vec![1.0];
    for k in 1..terms {
        coefficients.push(coefficients[k - 1] * ratio(k as f64));
    }
    // Passing the sum by value lets each step reuse its memory.
    coefficients.iter().rev().try_fold(x.zeros_like()?, |sum, coefficient| {
        let product = binary(BinaryOp::Multiply, sum.into(), x.into())?;
        binary(BinaryOp::Add, product.into(), coefficient.into())
    })
}
