//! Numbers as text, lined up in the way that NumPy lines them up.

use polyad_core::{DType, Number, Scalar, with_number};

use super::digits::MOST_DIGITS;
use super::{FloatFormat, FloatMode, PrintOptions, Sign, TrailingZeros};

/// A word for each value, all equally wide.
pub(super) fn aligned(values: &[Scalar], dtype: DType, options: &PrintOptions) -> Vec<String> {
    let floats = |part: fn(Scalar) -> f64, sign| {
        let parts = Vec::from_iter(values.iter().copied().map(part));
        aligned_floats(&parts, dtype.to_real(), &PrintOptions { sign, ..*options })
    };
    if dtype.is_complex() {
        let imaginary = |value| if let Scalar::Complex(z) = value { z.im } else { 0.0 };
        let join = |(real, imaginary): (String, String)| {
            let digits = imaginary.trim_end();
            format!("{real}{digits}j{}", &imaginary[digits.len()..])
        };
        let real = floats(Scalar::to_f64, options.sign);
        return real.into_iter().zip(floats(imaginary, Sign::Plus)).map(join).collect();
    }
    if dtype.is_inexact() {
        return floats(Scalar::to_f64, options.sign);
    }
    if options.scientific && dtype.is_integer() {
        return aligned(values, DType::F64, options);
    }
    let words = values.iter().map(|&value| alone(value, dtype));
    if dtype == DType::Bool {
        return right_aligned(words.collect(), "False".len());
    }
    let words = words.map(|word| if options.sign == Sign::Plus { signed(word) } else { word });
    let words = Vec::from_iter(words);
    let width = widest(&words) + space_for_sign(&words, options.sign);
    right_aligned(words, width)
}

fn widest(words: &[String]) -> usize {
    words.iter().map(|word| word.chars().count()).max().unwrap_or(0)
}

fn right_aligned(words: Vec<String>, width: usize) -> Vec<String> {
    let pad = |word: String| " ".repeat(width.saturating_sub(word.chars().count())) + &word;
    words.into_iter().map(pad).collect()
}

fn signed(word: String) -> String {
    if word.starts_with('-') { word } else { format!("+{word}") }
}

/// One column, if the signs are to be spaces and no minus makes room for them.
fn space_for_sign(words: &[String], sign: Sign) -> usize {
    usize::from(sign == Sign::Space && !words.iter().any(|word| word.starts_with('-')))
}

/// The size from which a dtype's values have too few digits to be printed without an exponent.
fn too_large(dtype: DType, for_f64: f64) -> f64 {
    match dtype {
        DType::F64 => for_f64,
        DType::F32 => 1e6,
        _ => 1e3,
    }
}

fn needs_exponents(finite: &[f64], dtype: DType, suppress: bool) -> bool {
    let sizes = || finite.iter().map(|value| value.abs()).filter(|&size| size > 0.0);
    let (least, greatest) = (sizes().fold(f64::INFINITY, f64::min), sizes().fold(0.0, f64::max));
    let rounded = |value: f64| with_number!(dtype, T => value.cast::<T>().cast::<f64>());
    let is_uneven = least < rounded(1e-4) || rounded(greatest / least) > 1e3;
    greatest >= too_large(dtype, 1e8) || is_uneven && !suppress
}

/// The format that gives every finite value the same number of characters after its point.
fn shared_format(finite: &[f64], dtype: DType, options: &PrintOptions) -> FloatFormat {
    let exact = options.float_mode == FloatMode::Fixed;
    let mut format = FloatFormat {
        scientific: options.scientific || needs_exponents(finite, dtype, options.suppress),
        precision: (options.float_mode != FloatMode::Unique)
            .then_some(options.precision.min(MOST_DIGITS)),
        exact,
        trim: if exact { TrailingZeros::Keep } else { TrailingZeros::ToPoint },
        sign: options.sign == Sign::Plus,
        ..FloatFormat::default()
    };
    let (mut decimals, mut exponent_digits) = (0, 0);
    for word in finite.iter().map(|&value| format.write(value, dtype)) {
        let (number, exponent) = word.split_once('e').unwrap_or((&word, "+"));
        decimals = decimals.max(number.split_once('.').map_or(0, |(_, after)| after.len()));
        exponent_digits = exponent_digits.max(exponent.len() - "+".len());
    }
    (format.pad_right, format.exponent_digits) = (Some(decimals), Some(exponent_digits));
    if format.scientific || options.float_mode == FloatMode::MaxPrecisionEqual {
        (format.precision, format.min_digits) = (Some(decimals), Some(decimals));
        format.trim = TrailingZeros::Keep;
    }
    format
}

fn aligned_floats(values: &[f64], dtype: DType, options: &PrintOptions) -> Vec<String> {
    let PrintOptions { sign, nan_text, infinity_text, .. } = *options;
    let finite = Vec::from_iter(values.iter().copied().filter(|value| value.is_finite()));
    let format = shared_format(&finite, dtype, options);
    let numbers = Vec::from_iter(finite.iter().map(|&value| format.write(value, dtype)));
    let mut width = widest(&numbers).max(".".len()) + space_for_sign(&numbers, sign);
    if finite.len() < values.len() {
        let has_sign = sign != Sign::Minus || values.contains(&f64::NEG_INFINITY);
        let infinity = infinity_text.chars().count() + usize::from(has_sign);
        width = width.max(infinity).max(nan_text.chars().count());
    }
    let (mut numbers, plus) = (numbers.into_iter(), if sign == Sign::Plus { "+" } else { "" });
    let word = |&value: &f64| match value {
        f64::INFINITY => [plus, infinity_text].concat(),
        f64::NEG_INFINITY => ["-", infinity_text].concat(),
        _ if value.is_nan() => [plus, nan_text].concat(),
        _ => numbers.next().unwrap_or_default(),
    };
    right_aligned(values.iter().map(word).collect(), width)
}

/// A value as Python's `str` gives it.
pub(super) fn alone(value: Scalar, dtype: DType) -> String {
    let real = |value: f64, trim: TrailingZeros| {
        let scientific =
            value != 0.0 && !(1e-4..too_large(dtype.to_real(), 1e16)).contains(&value.abs());
        let trim = if scientific { TrailingZeros::All } else { trim };
        FloatFormat { scientific, trim, ..FloatFormat::default() }.write(value, dtype.to_real())
    };
    match value {
        Scalar::Bool(truth) => if truth { "True" } else { "False" }.into(),
        Scalar::Float(value) => real(value, TrailingZeros::ToZero),
        Scalar::Complex(z) if z.re.to_bits() == 0 => format!("{}j", real(z.im, TrailingZeros::All)),
        Scalar::Complex(z) => {
            format!(
                "({}{}j)",
                real(z.re, TrailingZeros::All),
                signed(real(z.im, TrailingZeros::All))
            )
        }
        integer => integer.to_string(),
    }
}
