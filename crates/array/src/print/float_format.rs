//! One float as text, with full control of its digits.

use polyad_core::{DType, Result, bail};

use super::digits::{Counted, Digits};

/// The most digits or spaces that an option may ask for.
const LONGEST: usize = 1 << 14;

/// What a [`FloatFormat`] does with the zeros at the end of a fraction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TrailingZeros {
    /// Keeps them: `1.00`. NumPy's `"k"`.
    #[default]
    Keep,
    /// Drops them: `1.`. NumPy's `"."`.
    ToPoint,
    /// Drops all but one that follows the point: `1.0`. NumPy's `"0"`.
    ToZero,
    /// Drops them, and then a point that ends the number: `1`. NumPy's `"-"`.
    All,
}

/// The options of NumPy's `format_float_positional` and `format_float_scientific`. The default is
/// positional, with the fewest digits that identify the value.
///
/// ```
/// # use polyad::{FloatFormat, prelude::*};
/// let mut format = FloatFormat::default();
/// assert_eq!(format.format(0.1_f32.into(), DType::F32)?, "0.1");
/// (format.scientific, format.precision) = (true, Some(2));
/// assert_eq!(format.format(1234.0, DType::F64)?, "1.23e+03");
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "format_float_positional", alias = "format_float_scientific")]
pub struct FloatFormat {
    /// Whether there is an exponent.
    pub scientific: bool,
    /// The most digits after the point.
    pub precision: Option<usize>,
    /// The fewest digits after the point.
    pub min_digits: Option<usize>,
    /// Whether to write all of `precision`, though fewer digits would identify the value.
    pub exact: bool,
    /// Without an exponent, whether those counts are of significant digits instead.
    pub significant: bool,
    /// What becomes of zeros at the end.
    pub trim: TrailingZeros,
    /// Whether a value that is not negative gets a `+`.
    pub sign: bool,
    /// The fewest characters before the point.
    pub pad_left: usize,
    /// Without an exponent, the fewest characters after the point.
    pub pad_right: Option<usize>,
    /// The fewest digits of the exponent; two by default.
    pub exponent_digits: Option<usize>,
}

impl FloatFormat {
    /// The text for `value`, which has the precision of `dtype`.
    ///
    /// # Errors
    /// If the options contradict each other, or ask for more than 16,384 characters.
    pub fn format(&self, value: f64, dtype: DType) -> Result<String> {
        self.check()?;
        Ok(self.write(value, dtype.to_real()))
    }

    fn check(&self) -> Result<()> {
        let operation =
            if self.scientific { "format_float_scientific" } else { "format_float_positional" };
        let Self { precision, min_digits, pad_left, pad_right, exponent_digits, .. } = *self;
        let counts = [precision, min_digits, Some(pad_left), pad_right, exponent_digits];
        if let Some(count) = counts.into_iter().flatten().find(|&count| count > LONGEST) {
            bail!(Value, operation, "{count} characters are too many"; "ask for up to {LONGEST}");
        }
        match precision {
            None if self.exact => {
                bail!(DType, operation, "nothing says how many digits to write"; "give a precision")
            }
            Some(0) if self.significant && !self.scientific => {
                bail!(Value, operation, "a number needs a significant digit"; "ask for 1 or more")
            }
            Some(most @ 1..) if min_digits > precision => bail!(
                Value, operation, "`min_digits` is more than the precision of {most}"; "lower it"
            ),
            _ => Ok(()),
        }
    }

    pub(super) fn write(&self, value: f64, dtype: DType) -> String {
        let sign = match () {
            () if value.is_nan() => return "nan".into(),
            () if value.is_sign_negative() => "-",
            () if self.sign => "+",
            () => "",
        };
        if value.is_infinite() {
            return format!("{sign}inf");
        }
        let digits = self.digits(value, dtype);
        let (whole, fraction) = digits.parts(self.scientific);
        let mut wanted = if self.exact { self.precision } else { self.min_digits }.unwrap_or(0);
        if self.significant && !self.scientific {
            wanted = wanted.saturating_sub(whole.len());
        }
        let rest = match (self.trim, fraction.trim_end_matches('0')) {
            (TrailingZeros::Keep, _) => format!(".{fraction:0<wanted$}"),
            (TrailingZeros::ToZero, "") => ".0".into(),
            (TrailingZeros::All, "") => String::new(),
            (_, trimmed) => format!(".{trimmed}"),
        };
        let (signed, left) = ([sign, &whole].concat(), self.pad_left);
        if self.scientific {
            let width = self.exponent_digits.unwrap_or(2) + "+".len();
            return format!("{signed:>left$}{rest}e{:+0width$}", digits.exponent);
        }
        let right = self.pad_right.map_or(0, |count| count + ".".len());
        format!("{signed:>left$}{rest:right$}")
    }

    fn digits(&self, value: f64, dtype: DType) -> Digits {
        let is_significant = self.significant && !self.scientific;
        let counted = if is_significant || self.scientific {
            Counted::AfterFirst
        } else {
            Counted::AfterPoint
        };
        let after = |count: Option<usize>| count?.checked_sub(is_significant.into());
        match after(self.precision) {
            Some(count) if self.exact => {
                Digits::rounded(value, count, counted).without_carry(value)
            }
            most => Digits::within(value, dtype, [after(self.min_digits), most], counted),
        }
    }
}
