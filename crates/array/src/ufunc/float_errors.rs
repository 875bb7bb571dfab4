//! IEEE 754's exceptions, worked out from a function's operands and its result.

use polyad_core::{DType, Result};

use super::Ufunc;
use crate::{Array, Operand};

/// Which floating-point errors a call met in any element. See [`Ufunc::float_errors`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FloatErrors {
    /// A division by zero, or another pole such as the logarithm of zero.
    pub divide: bool,
    /// A result of finite operands was too large for its dtype.
    pub overflow: bool,
    /// A result was too small to keep all its digits.
    pub underflow: bool,
    /// A NaN came from operands that were not NaN.
    pub invalid: bool,
}

impl Ufunc {
    /// The errors that the function met when it made `result` of `operands`.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let x = array![0.0, 1.0];
    /// let errors = polyad::Ufunc::Log.float_errors(&[(&x).into()], &x.log()?)?;
    /// assert!(errors.divide && !errors.invalid);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "errstate")]
    pub fn float_errors(self, operands: &[Operand], result: &Array) -> Result<FloatErrors> {
        let (dtype, mut errors) = (result.dtype(), FloatErrors::default());
        let is_division = matches!(
            self,
            Self::Divide | Self::FloorDivide | Self::Remainder | Self::Fmod | Self::Divmod
        );
        if operands.len() != self.operand_count() || !(dtype.is_inexact() || is_division) {
            return Ok(errors);
        }
        let convert = |operand: &Operand| operand.beside(self.name(), dtype);
        let operands = operands.iter().map(convert).collect::<Result<Vec<_>>>()?;
        let (first, last) = (&operands[0], &operands[operands.len() - 1]);
        let anywhere = |mask: Array| mask.any(..)?.item::<bool>();
        if !dtype.is_inexact() {
            errors.divide = result.size() > 0 && anywhere(last.equal(0)?)?;
            return Ok(errors);
        }
        let where_all = |mask: Array, test: fn(&Array) -> Result<Array>| {
            operands.iter().try_fold(mask, |mask, operand| mask.logical_and(test(operand)?))
        };
        errors.invalid = anywhere(where_all(result.isnan()?, |x| x.equal(x))?)?;

        let is_pole = match self {
            _ if is_division => last.equal(0)?,
            Self::Reciprocal | Self::Log | Self::Log2 | Self::Log10 => first.equal(0)?,
            Self::Pow | Self::FloatPower => first.equal(0)?,
            Self::Log1p | Self::Atanh => first.abs()?.equal(1)?,
            _ => Array::zeros(&[], DType::Bool)?,
        };
        let is_new_infinity = where_all(result.isinf()?, Array::isfinite)?;
        errors.divide = anywhere(is_new_infinity.logical_and(&is_pole)?)?;
        errors.overflow = anywhere(is_new_infinity.logical_and(is_pole.logical_not()?)?)?;

        // These functions are zero only where an operand is zero or infinite.
        let is_product = matches!(self, Self::Multiply | Self::Divide | Self::Square | Self::Pow);
        if is_product || matches!(self, Self::Exp | Self::Exp2 | Self::Reciprocal | Self::Ldexp) {
            let least = dtype.to_real().float_info().expect("it is a float").smallest_normal;
            let is_tiny = result.abs()?.less(least)?;
            errors.underflow = anywhere(where_all(is_tiny, |x| x.isfinite()?.logical_and(x))?)?;
        }
        Ok(errors)
    }
}
