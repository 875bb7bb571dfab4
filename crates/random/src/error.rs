//! Why a draw was refused.

use std::fmt;

use polyad_runtime::OutOfMemory;

/// Why a draw was refused. Parameters have NumPy's names.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Error {
    /// The parameter `name` holds a `value` that does not meet its `requirement`.
    Parameter { name: &'static str, value: f64, requirement: Requirement },
    /// The parameter `name` holds `len` values where `expected` are needed.
    Length { name: &'static str, len: usize, expected: usize },
    /// `high - low` is not finite. This is the only case in which NumPy raises `OverflowError`.
    InfiniteRange { low: f64, high: f64 },
    /// The bound `name` has a `value` that lets in integers outside the output's type.
    BoundOutsideType { name: &'static str, value: i128 },
    /// No integer lies between `low` and `high`.
    NoIntegers { low: i128, high: i128 },
    /// No finite number lies between `low` and `high`.
    NoReals { low: f64, high: f64 },
    /// `left`, `mode` and `right` are out of order, or all equal.
    NoTriangle { left: f64, mode: f64, right: f64 },
    /// Probabilities add up to `sum`, which is not 1.
    ProbabilitySum { sum: f64 },
    /// A sample of `size` was asked for, but only `available` items can be drawn.
    SampleTooLarge { size: usize, available: u64 },
    /// A state's increment is even, which no seed gives and which can make the output constant.
    EvenIncrement,
    /// A twister's key would give only zeros, or its position is past the end.
    BadKey,
    /// The bit generator cannot pass over a given number of outputs.
    CannotAdvance,
    /// The operating system gave no entropy.
    NoEntropy,
    /// Scratch memory was refused.
    OutOfMemory(OutOfMemory),
}

impl From<OutOfMemory> for Error {
    fn from(refusal: OutOfMemory) -> Self {
        Self::OutOfMemory(refusal)
    }
}

/// What a parameter's values must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Requirement {
    /// Every value passes.
    Any,
    /// Not negative, nor `-0.0`. NaN passes, and gives NaN.
    NotNegative,
    /// Greater than zero. NaN passes, and gives NaN.
    Positive,
    /// Neither infinite nor NaN.
    Finite,
    /// Finite and greater than zero.
    FinitePositive,
    /// Zero or more, and not NaN.
    Weight,
    /// From 0 to 1.
    Probability,
    /// Above 0, and up to 1.
    PositiveProbability,
    /// From 0, and below 1.
    ProbabilityBelowOne,
    /// Greater than 1.
    AboveOne,
    /// 1 or more.
    AtLeastOne,
    /// From 0 to this.
    CountUpTo(i64),
    /// From 0 to ten standard deviations below the greatest `i64`.
    PoissonMean,
}

impl Requirement {
    #[inline]
    pub(crate) fn admits(self, value: f64) -> bool {
        match self {
            Self::Any => true,
            Self::NotNegative => value.is_nan() || value.is_sign_positive(),
            Self::Positive => value.is_nan() || value > 0.0,
            Self::Finite => value.is_finite(),
            Self::FinitePositive => value.is_finite() && value > 0.0,
            Self::Weight => value >= 0.0,
            Self::Probability => (0.0..=1.0).contains(&value),
            Self::PositiveProbability => value > 0.0 && value <= 1.0,
            Self::ProbabilityBelowOne => (0.0..1.0).contains(&value),
            Self::AboveOne => value > 1.0,
            Self::AtLeastOne => value >= 1.0,
            Self::CountUpTo(most) => (0.0..=most as f64).contains(&value),
            Self::PoissonMean => {
                let greatest = i64::MAX as f64;
                (0.0..=greatest - 10.0 * greatest.sqrt()).contains(&value)
            }
        }
    }

    #[inline]
    pub(crate) fn check(self, name: &'static str, value: f64) -> Result<(), Error> {
        match self.admits(value) {
            true => Ok(()),
            false => Err(Error::Parameter { name, value, requirement: self }),
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Any => "a number",
            Self::NotNegative | Self::Weight => "zero or more",
            Self::Positive => "greater than zero",
            Self::Finite => "finite",
            Self::FinitePositive => "finite and greater than zero",
            Self::Probability => "from 0 to 1",
            Self::PositiveProbability => "greater than 0 and at most 1",
            Self::ProbabilityBelowOne => "at least 0 and less than 1",
            Self::AboveOne => "greater than 1",
            Self::AtLeastOne => "1 or more",
            Self::CountUpTo(most) => return write!(f, "from 0 to {most}"),
            Self::PoissonMean => "from 0 to 9.2e18",
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parameter { name, value, requirement } => {
                write!(f, "`{name}` must be {requirement}, not {value:?}")
            }
            Self::Length { name, len, expected } => {
                write!(f, "`{name}` has {len} values, but {expected} are needed")
            }
            Self::InfiniteRange { low, high } => {
                write!(f, "the distance from {low:?} to {high:?} is not finite")
            }
            Self::BoundOutsideType { name, value } => {
                write!(f, "`{name}` is {value}, which is out of bounds for the dtype")
            }
            Self::NoIntegers { low, high } => write!(f, "the range from {low} to {high} is empty"),
            Self::NoReals { low, high } => {
                write!(f, "the range from {low:?} to {high:?} holds no finite number")
            }
            Self::NoTriangle { left, mode, right } => write!(
                f,
                "`left`, `mode` and `right` must rise and not all be equal, but are {left:?}, \
                 {mode:?} and {right:?}"
            ),
            Self::ProbabilitySum { sum } => write!(f, "probabilities add up to {sum:?}, not 1"),
            Self::SampleTooLarge { size, available } => {
                write!(f, "cannot take a sample of {size} when only {available} items can be drawn")
            }
            Self::EvenIncrement => f.write_str("a generator's increment must be odd"),
            Self::BadKey => {
                f.write_str("MT19937's key must not be all zeros, and its position is at most 624")
            }
            Self::CannotAdvance => f.write_str("only PCG64 can pass over a number of outputs"),
            Self::NoEntropy => f.write_str("the operating system gave no entropy"),
            Self::OutOfMemory(refusal) => refusal.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
