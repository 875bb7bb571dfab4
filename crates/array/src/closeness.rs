//! Comparing within a tolerance, and replacing what is not finite.

use polyad_core::Result;

use crate::reduce::mean_dtype;
use crate::{Array, Operand};

/// How far apart two values may be and still count as close: `absolute + relative * abs(other)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Tolerance {
    relative: f64,
    absolute: f64,
    equal_nan: bool,
}

impl Default for Tolerance {
    /// NumPy's: relative 1e-5 and absolute 1e-8, with NaN close to nothing.
    fn default() -> Self {
        Self { relative: 1e-5, absolute: 1e-8, equal_nan: false }
    }
}

impl Tolerance {
    /// The default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the part that grows with the other value.
    #[doc(alias = "rtol")]
    pub fn relative(self, relative: f64) -> Self {
        Self { relative, ..self }
    }

    /// Sets the part that does not depend on the values.
    #[doc(alias = "atol")]
    pub fn absolute(self, absolute: f64) -> Self {
        Self { absolute, ..self }
    }

    /// Sets whether NaN is close to NaN.
    pub fn equal_nan(self, equal_nan: bool) -> Self {
        Self { equal_nan, ..self }
    }
}

/// What [`Array::nan_to_num`] puts in: by default zero for NaN, and the dtype's greatest and least
/// finite values for the infinities.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Replacements {
    nan: f64,
    infinity: Option<f64>,
    negative_infinity: Option<f64>,
}

impl Replacements {
    /// The default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the value for NaN.
    pub fn nan(self, nan: f64) -> Self {
        Self { nan, ..self }
    }

    /// Sets the value for positive infinity.
    #[doc(alias = "posinf")]
    pub fn infinity(self, value: impl Into<Option<f64>>) -> Self {
        Self { infinity: value.into(), ..self }
    }

    /// Sets the value for negative infinity.
    #[doc(alias = "neginf")]
    pub fn negative_infinity(self, value: impl Into<Option<f64>>) -> Self {
        Self { negative_infinity: value.into(), ..self }
    }
}

impl Array {
    /// Whether each element is within `tolerance` of `other`, broadcasting. An infinity is close
    /// only to itself.
    pub fn isclose<'a>(
        &self,
        other: impl Into<Operand<'a>>,
        tolerance: Tolerance,
    ) -> Result<Array> {
        let other = other.into();
        let dtype = mean_dtype(other.term().dtype_beside(mean_dtype(self.dtype())));
        let compare = || {
            let other = other.to_array("isclose", dtype)?;
            let reach = other.abs()?.multiply(tolerance.relative)?.add(tolerance.absolute)?;
            let is_near = self.subtract(&other)?.abs()?.less_equal(reach)?;
            let is_close =
                is_near.logical_and(other.isfinite()?)?.logical_or(self.equal(&other)?)?;
            match tolerance.equal_nan {
                true => is_close.logical_or(self.isnan()?.logical_and(other.isnan()?)?),
                false => Ok(is_close),
            }
        };
        compare().map_err(|error| error.during("isclose"))
    }

    /// Whether every element [`isclose`](Self::isclose).
    ///
    /// ```
    /// # use polyad::{Tolerance, prelude::*};
    /// assert!((array![0.1] + 0.2).allclose(0.3, Tolerance::default())?);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn allclose<'a>(
        &self,
        other: impl Into<Operand<'a>>,
        tolerance: Tolerance,
    ) -> Result<bool> {
        self.isclose(other, tolerance).map_err(|error| error.during("allclose"))?.all(..)?.item()
    }

    /// As [`array_equal`](Self::array_equal), with NaN equal to NaN.
    pub fn array_equal_nan(&self, other: &Array) -> Result<bool> {
        let are_missing = || self.isnan()?.logical_and(other.isnan()?);
        Ok(self.shape() == other.shape()
            && self.equal(other)?.logical_or(are_missing()?)?.all(..)?.item()?)
    }

    /// The values with NaN and the infinities replaced, in each part of a complex number.
    ///
    /// ```
    /// # use polyad::{Replacements, prelude::*};
    /// let x = array![f64::NAN, f64::INFINITY, 1.0];
    /// assert_eq!(x.nan_to_num(Replacements::default().infinity(9.0))?, array![0.0, 9.0, 1.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "clearNans")]
    pub fn nan_to_num(&self, with: Replacements) -> Result<Array> {
        let Some(limits) = self.dtype().float_info() else { return Ok(self.clone()) };
        if self.dtype().is_complex() {
            return self.by_parts(|part| part.nan_to_num(with));
        }
        let numbers = self.isnan()?.select(with.nan, self)?;
        let below =
            self.equal(f64::INFINITY)?.select(with.infinity.unwrap_or(limits.max), numbers)?;
        self.equal(f64::NEG_INFINITY)?.select(with.negative_infinity.unwrap_or(-limits.max), below)
    }
}
