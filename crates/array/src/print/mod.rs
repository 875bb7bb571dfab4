//! Printing arrays as NumPy prints them: `{}` is its `str`, and `{:?}` its `repr`.

mod brackets;
mod digits;
mod float_format;
mod numbers;
mod options;

use std::fmt::{self, Debug, Display, LowerExp, UpperExp};

pub use brackets::{ElementFormatter, TextStyle};
pub use float_format::{FloatFormat, TrailingZeros};
pub use options::{FloatMode, PrintOptions, Sign, print_options, set_print_options};
use polyad_core::{Complex, DType, Result, Scalar, Tuple};

use crate::Array;

impl Array {
    /// Prints with these options instead of the process's, through `{}` or `{:?}`.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let mut options = polyad::print_options();
    /// options.precision = 2;
    /// assert_eq!(array![1.0 / 3.0, 2.0].display(options).to_string(), "[0.33 2.  ]");
    /// ```
    pub fn display(&self, options: PrintOptions) -> impl Display + Debug + '_ {
        Printer { array: self, options }
    }

    /// The text of `{:?}`, with each element from the `formatter` if there is one.
    ///
    /// # Errors
    /// As for [`to_text`](Self::to_text).
    #[doc(alias = "array_repr")]
    pub fn to_repr(
        &self,
        options: PrintOptions,
        formatter: Option<ElementFormatter>,
    ) -> Result<String> {
        const OPENING: &str = "array(";
        let style =
            TextStyle { separator: ", ", before: OPENING.len(), after: ")".len(), formatter };
        let text = format!("{OPENING}{}", self.to_text(options, style)?);
        let mut extras = Vec::new();
        if self.size() > options.threshold || self.size() == 0 && self.ndim() > 1 {
            extras.push(format!("shape={}", Tuple(self.shape())));
        }
        let is_implied =
            matches!(self.dtype(), DType::Bool | DType::I64 | DType::F64 | DType::Complex128);
        if !is_implied || self.size() == 0 {
            extras.push(format!("dtype={}", self.dtype()));
        }
        if !self.device().is_cpu() {
            extras.push(format!("device='{}'", self.device()));
        }
        let extras = extras.join(", ");
        let last_line = text.lines().last().map_or(0, |line| line.chars().count());
        Ok(match extras.len() {
            0 => format!("{text})"),
            len if last_line + len + ", )".len() <= options.line_width => {
                format!("{text}, {extras})")
            }
            _ => format!("{text},\n{}{extras})", " ".repeat(OPENING.len())),
        })
    }
}

/// As NumPy's `str`. A 0-d array takes a width, sign and precision as a plain number does.
///
/// ```
/// # use polyad::prelude::*;
/// assert_eq!(format!("{:+8.3}|{:4}", Array::scalar(0.5_f32), Array::scalar(-7)), "  +0.500|  -7");
/// assert_eq!(format!("{:.2}", array![1.0 / 3.0, 2.0]), "[0.33 2.  ]");
/// ```
impl Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.display(print_options()), f)
    }
}

impl Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Debug::fmt(&self.display(print_options()), f)
    }
}

macro_rules! with_exponents {
    ($($(#[$doc:meta])* $Trait:ident $letter:literal;)*) => {$(
        $(#[$doc])*
        impl $Trait for Array {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match (self.ndim() == 0).then(|| self.to_scalar()) {
                    Some(Ok(Scalar::Int(x))) => $Trait::fmt(&x, f),
                    Some(Ok(Scalar::Float(x))) if self.itemsize() < 8 => $Trait::fmt(&(x as f32), f),
                    Some(Ok(Scalar::Float(x))) => $Trait::fmt(&x, f),
                    Some(Ok(Scalar::Complex(z))) if self.itemsize() < 16 => {
                        $Trait::fmt(&Complex::new(z.re as f32, z.im as f32), f)
                    }
                    Some(Ok(Scalar::Complex(z))) => $Trait::fmt(&z, f),
                    _ => self.write_with_exponents(f, $letter),
                }
            }
        }
    )*};
}

with_exponents! {
    /// As `{}`, with an exponent on every number. A 0-d array prints as a plain number does.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(format!("{:.2e}", array![1234.5, -0.01]), "[ 1.23e+03 -1.00e-02]");
    /// assert_eq!(format!("{:e}", Array::scalar(0.1_f32)), "1e-1");
    /// ```
    LowerExp "e";
    /// As `{:e}`, with a capital letter.
    UpperExp "E";
}

impl Array {
    fn write_with_exponents(&self, f: &mut fmt::Formatter<'_>, letter: &str) -> fmt::Result {
        if let Some(tracer) = self.tracer() {
            return Display::fmt(tracer, f);
        }
        let mut options = PrintOptions { scientific: true, ..print_options() };
        if f.precision().is_some() {
            options.float_mode = FloatMode::Fixed;
        }
        Printer { array: self, options }.write(f, |options| {
            let text = self.to_text(options, TextStyle::default())?;
            Ok(text.replace("e+", &format!("{letter}+")).replace("e-", &format!("{letter}-")))
        })
    }
}

struct Printer<'a> {
    array: &'a Array,
    options: PrintOptions,
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(tracer) = self.array.tracer() {
            return Display::fmt(tracer, f);
        }
        let Some(Ok(value)) = (self.array.ndim() == 0).then(|| self.array.to_scalar()) else {
            return self.write(f, |options| self.array.to_text(options, TextStyle::default()));
        };
        let text = numbers::alone(value, self.array.dtype());
        match value {
            Scalar::Float(_) | Scalar::Complex(_) if f.precision().is_some() => {
                Display::fmt(&value, f)
            }
            Scalar::Bool(_) | Scalar::Complex(_) => f.pad(&text),
            _ => f.pad_integral(!text.starts_with('-'), "", text.trim_start_matches('-')),
        }
    }
}

impl Debug for Printer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.array.tracer() {
            Some(tracer) => Display::fmt(tracer, f),
            None => self.write(f, |options| self.array.to_repr(options, None)),
        }
    }
}

impl Printer<'_> {
    /// Writes the `text` for the options with the precision of `f`, or else why there is none.
    fn write(
        &self,
        f: &mut fmt::Formatter<'_>,
        text: impl Fn(PrintOptions) -> Result<String>,
    ) -> fmt::Result {
        let precision = f.precision().unwrap_or(self.options.precision);
        let text = text(PrintOptions { precision, ..self.options });
        f.write_str(&text.unwrap_or_else(|error| format!("<{error}>")))
    }
}
