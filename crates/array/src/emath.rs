//! Functions that give a complex result where the real one would be NaN.
//!
//! If any value is outside the real domain, the whole array is taken as complex. So the result's
//! dtype depends on the values, and under `jit` or `vmap` these functions take only complex arrays.
//!
//! ```
//! # use polyad::{emath, prelude::*};
//! assert_eq!(emath::sqrt(&array![4.0, 9.0])?, array![2.0, 3.0]);
//! assert_eq!(emath::sqrt(&array![-4.0, 9.0])?.imag()?, array![2.0, 0.0]);
//! # Ok::<(), polyad::Error>(())
//! ```

use polyad_core::{DType, Result};

use crate::Array;

/// `x`, as complex numbers if any value `is_outside` the real domain.
fn widened(
    operation: &'static str,
    x: &Array,
    is_outside: fn(&Array) -> Result<Array>,
) -> Result<Array> {
    use DType::*;
    if x.dtype().is_complex() || !holds_anywhere(operation, &is_outside(x)?)? {
        return Ok(x.clone());
    }
    let is_narrow = matches!(x.dtype(), I8 | U8 | I16 | U16 | BF16 | F32);
    x.astype(if is_narrow { Complex64 } else { Complex128 })
}

fn holds_anywhere(operation: &'static str, condition: &Array) -> Result<bool> {
    condition.any(..)?.item().map_err(|error| error.during(operation))
}

fn is_negative(x: &Array) -> Result<Array> {
    x.less(0)
}

fn is_beyond_one(x: &Array) -> Result<Array> {
    x.less(-1)?.logical_or(x.greater(1)?)
}

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident $is_outside:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(x: &Array) -> Result<Array> {
            widened(concat!("emath.", stringify!($name)), x, $is_outside)?.$name()
        }
    )*};
}

functions! {
    /// The square root, which is complex if any value is negative.
    sqrt is_negative;
    /// The natural logarithm, which is complex if any value is negative.
    log is_negative;
    /// The logarithm to base 2, which is complex if any value is negative.
    log2 is_negative;
    /// The logarithm to base 10, which is complex if any value is negative.
    log10 is_negative;
    /// The inverse cosine, which is complex if any value is outside -1 to 1.
    #[doc(alias = "arccos")]
    acos is_beyond_one;
    /// The inverse sine, which is complex if any value is outside -1 to 1.
    #[doc(alias = "arcsin")]
    asin is_beyond_one;
    /// The inverse hyperbolic tangent, which is complex if any value is outside -1 to 1.
    #[doc(alias = "arctanh")]
    atanh is_beyond_one;
}

/// The logarithm of `x` to `base`, which is complex if any value of either is negative.
pub fn logn(base: &Array, x: &Array) -> Result<Array> {
    let compute = || log(x)?.divide(log(base)?);
    compute().map_err(|error| error.during("emath.logn"))
}

/// `x` to the power `exponent`, which is complex if any value of `x` is negative. Integer exponents
/// are taken as floats if any is negative.
#[doc(alias = "power")]
pub fn pow(x: &Array, exponent: &Array) -> Result<Array> {
    const NAME: &str = "emath.power";
    let x = widened(NAME, x, is_negative)?;
    let is_fraction =
        exponent.dtype().is_integer() && holds_anywhere(NAME, &is_negative(exponent)?)?;
    let exponent = exponent.astype(if is_fraction { DType::F64 } else { exponent.dtype() })?;
    x.pow(exponent).map_err(|error| error.during(NAME))
}
