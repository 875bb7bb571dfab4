//! The decimal digits of a float.

use polyad_core::{DType, Number, with_number};

/// No `f64` has a digit other than zero beyond this many decimals.
pub(super) const MOST_DIGITS: usize = 1074;

/// Where digits are counted from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Counted {
    AfterPoint,
    /// After the first digit that is not zero.
    AfterFirst,
}

/// The magnitude `d.ddd × 10^exponent` of a finite value.
pub(super) struct Digits {
    /// The first is not `0`, unless it is the only one.
    digits: String,
    pub(super) exponent: isize,
}

impl Digits {
    /// The fewest digits that tell `value` from its neighbours in `dtype`.
    pub(super) fn shortest(value: f64, dtype: DType) -> Self {
        let size = value.abs();
        let reads_back = |text: &String| {
            let rounded = |read: f64| with_number!(dtype, T => read.cast::<T>().cast::<f64>());
            text.parse().is_ok_and(|read| rounded(read) == size)
        };
        let text = match dtype {
            DType::F32 => Some(format!("{:e}", size as f32)),
            // Above a power of two the gap is wider, so a tie may read back only if it is rounded up.
            DType::F16 | DType::BF16 => (0..5)
                .flat_map(|n| [size, size.next_up()].map(|size| format!("{size:.n$e}")))
                .find(reads_back),
            _ => None,
        };
        let shortest = Self::read(&text.unwrap_or_else(|| format!("{size:e}")));
        // Of two that are equally near, Rust takes the greater and NumPy the even one.
        let even = format!("{size:.n$e}", n = shortest.digits.len() - 1);
        if reads_back(&even) { Self::read(&even) } else { shortest }.trimmed()
    }

    /// `value` rounded to `count` digits, or to all that it has.
    pub(super) fn rounded(value: f64, count: usize, counted: Counted) -> Self {
        let (size, count) = (value.abs(), count.min(MOST_DIGITS));
        let mut rounded = Self::read(&match counted {
            Counted::AfterPoint => format!("{size:.count$}"),
            Counted::AfterFirst => format!("{size:.count$e}"),
        });
        if rounded.digits == "0" && size > 0.0 {
            // Every zero that it was rounded to is one of its own digits.
            rounded.exponent = -(count as isize);
        }
        rounded
    }

    /// As [`shortest`](Self::shortest), but continued to `least` digits or rounded to `most`.
    pub(super) fn within(
        value: f64,
        dtype: DType,
        [least, most]: [Option<usize>; 2],
        counted: Counted,
    ) -> Self {
        let shortest = Self::shortest(value, dtype);
        let start = if counted == Counted::AfterPoint { shortest.exponent } else { 0 };
        let count = shortest.digits.len() as isize - 1 - start;
        let least = least.map(|least| least.min(most.unwrap_or(least)));
        let most = most.filter(|&most| count > most.min(MOST_DIGITS) as isize);
        match most.or(least.filter(|&least| count < least.min(MOST_DIGITS) as isize)) {
            Some(count) => Self::rounded(value, count, counted).without_carry(value),
            None => shortest,
        }
    }

    /// Drops the last zeros unless they are digits of `value` itself, as NumPy does.
    pub(super) fn without_carry(self, value: f64) -> Self {
        if !self.digits.ends_with('0') {
            return self;
        }
        // Those of `value` go on beyond the zeros; the nines of a carry do not start with them.
        let exact = Self::rounded(value, self.digits.len() + 20, Counted::AfterFirst);
        let digits = exact.digits.trim_end_matches('0');
        let goes_on = digits.len() > self.digits.len() && digits.starts_with(&self.digits);
        if goes_on { self } else { self.trimmed() }
    }

    fn trimmed(mut self) -> Self {
        self.digits.truncate(self.digits.trim_end_matches('0').len().max(1));
        self
    }

    /// Reads what Rust prints for a magnitude, with or without an exponent.
    fn read(text: &str) -> Self {
        let (number, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let all = [whole, fraction].concat();
        let digits = all.trim_start_matches('0');
        if digits.is_empty() {
            return Self { digits: "0".into(), exponent: 0 };
        }
        let shift = digits.len() as isize - fraction.len() as isize - 1;
        Self { digits: digits.into(), exponent: exponent.parse().unwrap_or(0) + shift }
    }

    /// The digits before the point and after it. If `scientific`, one is before it.
    pub(super) fn parts(&self, scientific: bool) -> (String, String) {
        let exponent = if scientific { 0 } else { self.exponent };
        let Ok(last_whole) = usize::try_from(exponent) else {
            return ("0".into(), "0".repeat(exponent.unsigned_abs() - 1) + &self.digits);
        };
        let (whole, fraction) = self.digits.split_at(self.digits.len().min(last_whole + 1));
        (format!("{whole:0<len$}", len = last_whole + 1), fraction.into())
    }
}
