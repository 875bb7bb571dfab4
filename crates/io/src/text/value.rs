//! Parsing and writing the values of each dtype.

use std::io::{self, Write};

use polyad_core::{Bool, Complex, Number, bf16, f16};

use super::short::ShortNumber;

pub(crate) trait Value: Number {
    /// The value that `bytes` starts with, and its length.
    fn parse_prefix(bytes: &[u8]) -> Option<(Self, usize)>;

    /// The value of a whole cell, in more spellings than `parse_prefix` needs to know.
    fn parse(cell: &str) -> Option<Self> {
        let plain = |cell: &str| whole(cell, Self::parse_prefix(cell.as_bytes()));
        plain(cell).or_else(|| plain(&respelled(cell)?))
    }

    /// Writes text that parses to the same bits, except for a NaN's payload.
    fn write(self, out: &mut impl Write) -> io::Result<()>;
}

pub(super) fn truth(cell: &str) -> Option<bool> {
    let is = |word: &str| word.eq_ignore_ascii_case(cell);
    (is("true") || is("false")).then(|| is("true"))
}

fn whole<T>(cell: &str, prefix: Option<(T, usize)>) -> Option<T> {
    prefix.and_then(|(value, len)| (len == cell.len()).then_some(value))
}

/// Turns a spelling that only Fortran or C's library uses into the plain one.
fn respelled(cell: &str) -> Option<String> {
    /// The fewest decimals that mark a Fortran number. A range such as `2.5-120` has fewer.
    const LEAST_DECIMALS: usize = 4;

    let (sign, unsigned) = cell.split_at(usize::from(cell.starts_with(['+', '-'])));
    if unsigned.starts_with("nan(") && unsigned.ends_with(')') {
        return Some(format!("{sign}nan"));
    }
    let (mantissa, rest) = unsigned.split_at(unsigned.find(|c| !matches!(c, '0'..='9' | '.'))?);
    let (whole, fraction) = mantissa.split_once('.')?;
    let exponent = match rest.as_bytes() {
        [b'D' | b'd' | b'Q' | b'q', ..] => &rest[1..],
        // Fortran drops the letter to make room for an exponent of three digits.
        [b'+' | b'-', _, _, _] if whole.len() <= 1 && fraction.len() >= LEAST_DECIMALS => rest,
        _ => return None,
    };
    Some(format!("{sign}{mantissa}e{exponent}"))
}

macro_rules! floats {
    ($($t:ty),*) => {$(
        impl Value for $t {
            #[inline(always)]
            fn parse_prefix(bytes: &[u8]) -> Option<(Self, usize)> {
                match ShortNumber::decimal(bytes) {
                    // Both operands are exact, so the division's single rounding gives the nearest
                    // float (Clinger).
                    Some(short) if short.digits < 1 << <$t>::MANTISSA_DIGITS => {
                        let sign = [1.0, -1.0][usize::from(short.is_negative)];
                        Some((sign * (short.digits as i64 as $t / short.divisor as $t), short.len))
                    }
                    _ => fast_float2::parse_partial(bytes).ok(),
                }
            }

            fn write(self, out: &mut impl Write) -> io::Result<()> {
                match (self.is_nan(), self.is_sign_negative()) {
                    (true, true) => out.write_all(b"-nan"),
                    (true, false) => out.write_all(b"nan"),
                    // Unlike `Display`, this uses an exponent for very large and small values.
                    (false, _) => write!(out, "{self:?}"),
                }
            }
        }

        impl Value for Complex<$t> {
            /// As Python writes them: `1`, `2j`, `1+2j` or `(1+2j)`.
            fn parse_prefix(bytes: &[u8]) -> Option<(Self, usize)> {
                let brackets = usize::from(bytes.starts_with(b"("));
                let (first, len) = <$t>::parse_prefix(&bytes[brackets..])?;
                let end = brackets + len;
                let (value, end) = match bytes.get(end) {
                    Some(b'j') => (Self::new(0.0, first), end + 1),
                    Some(b'+' | b'-') => {
                        // Old versions of NumPy write `1+-2j`.
                        let start = end + usize::from(bytes[end..].starts_with(b"+-"));
                        let (second, len) = <$t>::parse_prefix(&bytes[start..])?;
                        bytes.get(start + len).filter(|&&unit| unit == b'j')?;
                        (Self::new(first, second), start + len + 1)
                    }
                    // To an accountant, `(2)` is -2, so it is not read as 2.
                    _ if brackets > 0 => return None,
                    _ => (Self::new(first, 0.0), end),
                };
                (brackets == 0 || bytes.get(end) == Some(&b')')).then_some((value, end + brackets))
            }

            fn write(self, out: &mut impl Write) -> io::Result<()> {
                out.write_all(b"(")?;
                self.re.write(out)?;
                out.write_all(if self.im.is_sign_negative() { b"-" } else { b"+" })?;
                self.im.abs().write(out)?;
                out.write_all(b"j)")
            }
        }
    )*};
}
floats!(f32, f64);

macro_rules! halves {
    ($($t:ty),*) => {$(
        impl Value for $t {
            fn parse_prefix(bytes: &[u8]) -> Option<(Self, usize)> {
                f64::parse_prefix(bytes).map(|(value, len)| (value.cast(), len))
            }

            fn write(self, out: &mut impl Write) -> io::Result<()> {
                self.to_f32().write(out)
            }
        }
    )*};
}
halves!(f16, bf16);

macro_rules! integers {
    ($($t:ty),*) => {$(
        impl Value for $t {
            #[inline]
            fn parse_prefix(bytes: &[u8]) -> Option<(Self, usize)> {
                let (value, len) = integer_prefix(bytes)?;
                Some((value.try_into().ok()?, len))
            }

            fn parse(cell: &str) -> Option<Self> {
                let plain = whole(cell, integer_prefix(cell.as_bytes()));
                plain.or_else(|| exact_integer(respelled(cell).as_deref().unwrap_or(cell)))?.try_into().ok()
            }

            fn write(self, out: &mut impl Write) -> io::Result<()> {
                write!(out, "{self}")
            }
        }
    )*};
}
integers!(i8, i16, i32, i64, u8, u16, u32, u64);

impl Value for Bool {
    fn parse_prefix(bytes: &[u8]) -> Option<(Self, usize)> {
        f64::parse_prefix(bytes).map(|(value, len)| (value.cast(), len))
    }

    fn parse(cell: &str) -> Option<Self> {
        truth(cell).map(Bool::new).or_else(|| f64::parse(cell).map(Number::cast))
    }

    fn write(self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(if self.get() { b"1" } else { b"0" })
    }
}

#[inline(always)]
fn integer_prefix(bytes: &[u8]) -> Option<(i128, usize)> {
    if let Some(ShortNumber { is_negative, digits, len, .. }) = ShortNumber::integer(bytes) {
        return Some((((1 - 2 * i64::from(is_negative)) * digits as i64).into(), len));
    }
    let sign = usize::from(matches!(bytes.first()?, b'+' | b'-'));
    let (mut size, mut len) = (0_u64, sign);
    while let Some(digit) = bytes.get(len).filter(|byte| byte.is_ascii_digit()) {
        size = size.checked_mul(10)?.checked_add((digit - b'0').into())?;
        len += 1;
    }
    (len > sign).then(|| (if bytes[0] == b'-' { -i128::from(size) } else { size.into() }, len))
}

/// The value of `2.50e1` and the like, if it is whole. NumPy writes integers in that form by
/// default.
fn exact_integer(cell: &str) -> Option<i128> {
    f64::parse(cell)?;
    let (mantissa, exponent) = cell.split_once(['e', 'E']).unwrap_or((cell, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_end_matches('0');
    if matches!(significant, "" | "+" | "-") {
        return Some(0);
    }
    let zeros = (digits.len() - significant.len()) as i64;
    let power = i64::from(exponent.parse::<i32>().ok()?) + zeros - fraction.len() as i64;
    significant.parse::<i128>().ok()?.checked_mul(10_i128.checked_pow(power.try_into().ok()?)?)
}
