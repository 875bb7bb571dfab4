//! One float as text.

use polyad::{FloatFormat, TrailingZeros};
use polyad_core::bail;
use pyo3::prelude::*;

use super::printing::choice;
use crate::arguments::length;
use crate::error::Result;
use crate::input::Input;

exports!(format_float_positional format_float_scientific);

const TRIMS: [(&str, TrailingZeros); 4] = [
    ("k", TrailingZeros::Keep),
    (".", TrailingZeros::ToPoint),
    ("0", TrailingZeros::ToZero),
    ("-", TrailingZeros::All),
];

fn count(operation: &'static str, given: Option<isize>) -> Result<Option<usize>> {
    given.map(|count| length(operation, count)).transpose()
}

/// The options that both functions have.
fn shared(
    operation: &'static str,
    [precision, min_digits, pad_left]: [Option<isize>; 3],
    (unique, trim, sign): (bool, &str, bool),
) -> Result<FloatFormat> {
    let mut format = FloatFormat::default();
    format.precision = count(operation, precision)?;
    format.min_digits = count(operation, min_digits)?;
    format.pad_left = count(operation, pad_left)?.unwrap_or(0);
    (format.exact, format.trim, format.sign) = (!unique, choice(operation, &TRIMS, trim)?, sign);
    Ok(format)
}

fn write(operation: &'static str, x: &Input, format: FloatFormat) -> Result<String> {
    if x.dtype().is_complex() {
        bail!(DType, operation, "the number is complex"; "format its two parts apart");
    }
    let value = x.to_scalar().map_err(|error| error.during(operation))?;
    Ok(format.format(value.to_f64(), x.dtype())?)
}

/// A float without an exponent. If `unique`, it has the fewest digits that identify it, from
/// `min_digits` up to `precision`; otherwise it has `precision`. Unless `fractional`, those count
/// significant digits and not decimals. `trim` turns `1.00` into itself ("k"), `1.` ("."), `1.0` ("0")
/// or `1` ("-"). The pads are the fewest characters on each side of the point.
#[pyfunction]
#[pyo3(signature = (
    x, precision=None, unique=true, fractional=true, trim="k", sign=false, pad_left=None,
    pad_right=None, min_digits=None
))]
#[expect(clippy::too_many_arguments, reason = "they are NumPy's")]
fn format_float_positional(
    x: Input,
    precision: Option<isize>,
    unique: bool,
    fractional: bool,
    trim: &str,
    sign: bool,
    pad_left: Option<isize>,
    pad_right: Option<isize>,
    min_digits: Option<isize>,
) -> Result<String> {
    const NAME: &str = "format_float_positional";
    let mut format = shared(NAME, [precision, min_digits, pad_left], (unique, trim, sign))?;
    (format.significant, format.pad_right) = (!fractional, count(NAME, pad_right)?);
    write(NAME, &x, format)
}

/// A float with an exponent of at least `exp_digits` digits. The other options are as for
/// `format_float_positional`.
#[pyfunction]
#[pyo3(signature = (
    x, precision=None, unique=true, trim="k", sign=false, pad_left=None, exp_digits=None,
    min_digits=None
))]
#[expect(clippy::too_many_arguments, reason = "they are NumPy's")]
fn format_float_scientific(
    x: Input,
    precision: Option<isize>,
    unique: bool,
    trim: &str,
    sign: bool,
    pad_left: Option<isize>,
    exp_digits: Option<isize>,
    min_digits: Option<isize>,
) -> Result<String> {
    const NAME: &str = "format_float_scientific";
    let mut format = shared(NAME, [precision, min_digits, pad_left], (unique, trim, sign))?;
    (format.scientific, format.exponent_digits) = (true, count(NAME, exp_digits)?);
    write(NAME, &x, format)
}
