//! Numbers as text, lined up in the way that NumPy lines them up.

use polyad_core::{DType, Number, Scalar, with_number};

use super::PrintOptions;

/// Enough digits after the point for any `f64` that is printed in full.
const MOST_DIGITS: usize = 340;

/// A word for each value, all equally wide.
pub(super) fn aligned(values: &[Scalar], dtype: DType, options: &PrintOptions) -> Vec<String> {
    let floats = |part: fn(Scalar) -> f64, always_signed| {
        aligned_floats(
            &values.iter().copied().map(part).collect::<Vec<_>>(),
            dtype.to_real(),
            always_signed,
            options,
        )
    };
    if dtype.is_complex() {
        let imaginary =
            floats(|value| if let Scalar::Complex(z) = value { z.im } else { 0.0 }, true);
        let join = |(real, imaginary): (String, String)| {
            let digits = imaginary.trim_end();
            format!("{real}{digits}j{}", &imaginary[digits.len()..])
        };
        floats(Scalar::to_f64, false).into_iter().zip(imaginary).map(join).collect()
    } else if dtype.is_inexact() {
        floats(Scalar::to_f64, false)
    } else {
        let words: Vec<_> = values.iter().map(|&value| alone(value, dtype)).collect();
        let width = if dtype == DType::Bool {
            "False".len()
        } else {
            widest(words.iter().map(String::as_str))
        };
        words.iter().map(|word| format!("{word:>width$}")).collect()
    }
}

fn widest<'a>(words: impl Iterator<Item = &'a str>) -> usize {
    words.map(str::len).max().unwrap_or(0)
}

/// The size from which a dtype's values have too few digits to be printed without an exponent.
fn too_large(dtype: DType, for_f64: f64) -> f64 {
    match dtype {
        DType::F64 => for_f64,
        DType::F32 => 1e6,
        _ => 1e3,
    }
}

/// A finite value as text in three parts.
struct Digits {
    whole: String,
    fraction: String,
    exponent: i32,
}

impl Digits {
    fn exactly(value: f64, digits: usize, scientific: bool) -> Self {
        let text =
            if scientific { format!("{value:.digits$e}") } else { format!("{value:.digits$}") };
        let (number, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        Self {
            whole: whole.into(),
            fraction: fraction.into(),
            exponent: exponent.parse().unwrap_or(0),
        }
    }

    /// The fewest digits, up to `limit`, that tell `value` from its neighbours in `dtype`.
    fn shortest(value: f64, dtype: DType, limit: usize, scientific: bool) -> Self {
        let reads_back = |digits: &Digits| {
            let read = format!("{}.{}e{}", digits.whole, digits.fraction, digits.exponent).parse();
            read.is_ok_and(|read: f64| {
                with_number!(dtype, T => read.cast::<T>().cast::<f64>()) == value
            })
        };
        let limit = limit.min(MOST_DIGITS);
        let mut candidates = (0..limit).map(|digits| Self::exactly(value, digits, scientific));
        let mut digits =
            candidates.find(reads_back).unwrap_or_else(|| Self::exactly(value, limit, scientific));
        digits.fraction.truncate(digits.fraction.trim_end_matches('0').len());
        digits
    }
}

fn with_sign(text: &str, always_signed: bool) -> String {
    if always_signed && !text.starts_with('-') { format!("+{text}") } else { text.into() }
}

fn not_finite(value: f64) -> String {
    value.to_string().to_lowercase()
}

fn aligned_floats(
    values: &[f64],
    dtype: DType,
    always_signed: bool,
    options: &PrintOptions,
) -> Vec<String> {
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    let sizes = || finite().map(f64::abs).filter(|&size| size > 0.0);
    let (least, greatest) = (sizes().fold(f64::INFINITY, f64::min), sizes().fold(0.0, f64::max));
    let rounded = |value: f64| with_number!(dtype, T => value.cast::<T>().cast::<f64>());
    let is_uneven = least < rounded(1e-4) || rounded(greatest / least) > 1e3;
    let scientific = greatest >= too_large(dtype, 1e8) || is_uneven && !options.suppress;

    let mut digits: Vec<_> = finite()
        .map(|value| Digits::shortest(value, dtype, options.precision, scientific))
        .collect();
    let fraction = widest(digits.iter().map(|digits| digits.fraction.as_str()));
    if scientific {
        digits = finite().map(|value| Digits::exactly(value, fraction, true)).collect();
    }
    let exponent =
        digits.iter().map(|digits| digits.exponent.abs().to_string().len()).fold(2, usize::max);
    let mut digits = digits.iter();
    let word = |value: &f64| match value.is_finite().then(|| digits.next()).flatten() {
        Some(d) if scientific => {
            format!("{}.{}e{:+0width$}", d.whole, d.fraction, d.exponent, width = exponent + 1)
        }
        Some(d) => format!("{}.{:fraction$}", d.whole, d.fraction),
        None => not_finite(*value),
    };
    let words: Vec<_> =
        values.iter().map(word).map(|word| with_sign(&word, always_signed)).collect();
    let width = widest(words.iter().map(String::as_str));
    words.iter().map(|word| format!("{word:>width$}")).collect()
}

/// A value as Python's `str` gives it.
pub(super) fn alone(value: Scalar, dtype: DType) -> String {
    let real = |value: f64, point: &str| {
        if !value.is_finite() {
            return not_finite(value);
        }
        let scientific =
            value != 0.0 && !(1e-4..too_large(dtype.to_real(), 1e16)).contains(&value.abs());
        let Digits { whole, fraction, exponent } =
            Digits::shortest(value, dtype.to_real(), MOST_DIGITS, scientific);
        match (scientific, fraction.is_empty()) {
            (true, true) => format!("{whole}e{exponent:+03}"),
            (true, false) => format!("{whole}.{fraction}e{exponent:+03}"),
            (false, true) => format!("{whole}{point}"),
            (false, false) => format!("{whole}.{fraction}"),
        }
    };
    match value {
        Scalar::Bool(truth) => if truth { "True" } else { "False" }.into(),
        Scalar::Float(value) => real(value, ".0"),
        Scalar::Complex(z) if z.re.to_bits() == 0 => format!("{}j", real(z.im, "")),
        Scalar::Complex(z) => format!("({}{}j)", real(z.re, ""), with_sign(&real(z.im, ""), true)),
        integer => integer.to_string(),
    }
}
