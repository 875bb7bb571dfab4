//! Comparing within a tolerance, and replacing what is not finite.

use polyad_core::layout::broadcast_shapes;
use polyad_core::{DType, Result, Tuple, bail};

use crate::operand::common_dtype;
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
        let Tolerance { relative, absolute, equal_nan } = tolerance;
        isclose(&self.into(), &other.into(), [&relative.into(), &absolute.into()], equal_nan)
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

    /// Whether the shapes broadcast together, and all the values are then equal.
    pub fn array_equiv(&self, other: &Array) -> Result<bool> {
        let shapes_fit = broadcast_shapes("array_equiv", [self.shape(), other.shape()].into_iter());
        Ok(shapes_fit.is_ok() && self.equal(other)?.all(..)?.item()?)
    }

    /// Whether each value is positive infinity. It fails for complex numbers.
    pub fn isposinf(&self) -> Result<Array> {
        self.is_infinity("isposinf", f64::INFINITY)
    }

    /// Whether each value is negative infinity. It fails for complex numbers.
    pub fn isneginf(&self) -> Result<Array> {
        self.is_infinity("isneginf", f64::NEG_INFINITY)
    }

    fn is_infinity(&self, operation: &'static str, infinity: f64) -> Result<Array> {
        if self.dtype().is_complex() {
            bail!(DType, operation, "a {} infinity has no sign", self.dtype(); "take `real` or `imag` first");
        }
        self.equal(infinity)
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
        let values = [Some(with.nan), with.infinity, with.negative_infinity];
        nan_to_num(self, &values.map(|value| value.map(Operand::from)))
    }
}

/// [`Array::isclose`], where either side may be a number and the tolerances may be arrays.
pub fn isclose(
    a: &Operand,
    b: &Operand,
    [relative, absolute]: [&Operand; 2],
    equal_nan: bool,
) -> Result<Array> {
    let common = mean_dtype(common_dtype(&[a.term(), b.term()], DType::promote));
    let compare = || {
        let a = a.beside("isclose", common)?;
        let b = b.to_array("isclose", mean_dtype(b.term().dtype_beside(common)))?;
        let reach = b.abs()?.multiply(relative)?.add(absolute)?;
        let is_near = a.subtract(&b)?.abs()?.less_equal(reach)?;
        let is_close = is_near.logical_and(b.isfinite()?)?.logical_or(a.equal(&b)?)?;
        match equal_nan {
            true => is_close.logical_or(a.isnan()?.logical_and(b.isnan()?)?),
            false => Ok(is_close),
        }
    };
    compare().map_err(|error| error.during("isclose"))
}

/// [`Array::nan_to_num`], `with` values for NaN, infinity and negative infinity that may be arrays.
pub fn nan_to_num(x: &Array, with: &[Option<Operand>; 3]) -> Result<Array> {
    const NAME: &str = "nan_to_num";
    let Some(limits) = x.dtype().float_info() else { return Ok(x.clone()) };
    if x.dtype().is_complex() {
        return x.by_parts(|part| nan_to_num(&part, with));
    }
    let replaced = |values: &Array, places: Array, given: &Option<Operand>, default: f64| {
        let Some(given) = given else { return places.select(default, values) };
        let given = given.to_array(NAME, x.dtype())?;
        if !given.layout().broadcasts_to(x.shape()) {
            bail!(
                Shape, NAME, "a replacement has shape {} but the array has {}",
                Tuple(given.shape()), Tuple(x.shape()); "give it a shape that broadcasts to the array's"
            );
        }
        places.select(given, values)
    };
    if matches!(with, [_, None, None]) && !x.is_traced() {
        return replaced(&x.clip(-limits.max, limits.max)?, x.isnan()?, &with[0], 0.0);
    }
    let numbers = replaced(x, x.isnan()?, &with[0], 0.0)?;
    let below = replaced(&numbers, x.isposinf()?, &with[1], limits.max)?;
    replaced(&below, x.isneginf()?, &with[2], -limits.max)
}
