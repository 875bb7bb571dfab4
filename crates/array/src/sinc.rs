//! The cardinal sine.

use std::f64::consts::PI;

use polyad_core::Result;

use crate::Array;

impl Array {
    /// `sin(pi * x) / (pi * x)`, which is 1 at zero. Integers give `F64`.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![0].sinc()?, array![1.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn sinc(&self) -> Result<Array> {
        /// Below this angle, the Taylor series to the fourth power is accurate to `F64`.
        const SMALL: f64 = 0.005;
        let angle = self.multiply(PI)?;
        let quotient = |is_small: &Array| {
            let angle = is_small.select(1, &angle)?;
            angle.sin()?.divide(angle)
        };
        if !self.is_traced() {
            let is_zero = angle.equal(0)?;
            return is_zero.select(1, quotient(&is_zero)?);
        }
        // The derivatives of the quotient cancel near zero, and those of the series do not.
        let is_small = angle.abs()?.less(SMALL)?;
        let square = is_small.select(&angle, 0)?.square()?;
        let series = square.divide(120)?.subtract(1.0 / 6.0)?.multiply(square)?.add(1)?;
        is_small.select(series, quotient(&is_small)?)
    }
}
