//! Element types and NumPy 2's rules for combining them.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::{Error, error};

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// `bool`, stored as a byte.
    Bool,
    /// `i8`.
    I8,
    /// `i16`.
    I16,
    /// `i32`.
    I32,
    /// `i64`.
    I64,
    /// `u8`.
    U8,
    /// `u16`.
    U16,
    /// `u32`.
    U32,
    /// `u64`.
    U64,
    /// IEEE half precision, [`f16`](struct@crate::f16).
    F16,
    /// The top half of an `f32`, [`bf16`](crate::bf16).
    BF16,
    /// `f32`.
    F32,
    /// `f64`.
    F64,
    /// `Complex<f32>`: 64 bits in all, as NumPy counts.
    Complex64,
    /// `Complex<f64>`.
    Complex128,
}

/// A family of dtypes, ordered so that a cast to a later kind never changes what a value means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// True or false.
    Bool,
    /// Integers from zero.
    Unsigned,
    /// Integers of either sign.
    Signed,
    /// Real floating-point numbers.
    Float,
    /// Complex floating-point numbers.
    Complex,
}

/// The limits of a floating-point dtype.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FloatInfo {
    /// The gap between 1 and the next larger value.
    pub eps: f64,
    /// The largest finite value; its negative is the smallest.
    pub max: f64,
    /// The smallest positive value that has full precision.
    pub smallest_normal: f64,
}

use DType::*;

const FACTS: [(DType, &str, Kind, u8); 15] = [
    (Bool, "bool", Kind::Bool, 1),
    (I8, "int8", Kind::Signed, 1),
    (I16, "int16", Kind::Signed, 2),
    (I32, "int32", Kind::Signed, 4),
    (I64, "int64", Kind::Signed, 8),
    (U8, "uint8", Kind::Unsigned, 1),
    (U16, "uint16", Kind::Unsigned, 2),
    (U32, "uint32", Kind::Unsigned, 4),
    (U64, "uint64", Kind::Unsigned, 8),
    (F16, "float16", Kind::Float, 2),
    (BF16, "bfloat16", Kind::Float, 2),
    (F32, "float32", Kind::Float, 4),
    (F64, "float64", Kind::Float, 8),
    (Complex64, "complex64", Kind::Complex, 8),
    (Complex128, "complex128", Kind::Complex, 16),
];

impl DType {
    /// Every dtype.
    pub fn all() -> impl Iterator<Item = DType> + Clone {
        FACTS.iter().map(|facts| facts.0)
    }

    /// The dtype of this kind and size in bytes. Of the two 16-bit floats, it is `F16`.
    pub fn from_kind(kind: Kind, itemsize: usize) -> Option<DType> {
        Self::all().find(|dtype| dtype.kind() == kind && dtype.itemsize() == itemsize)
    }

    /// NumPy's name, such as `"float32"`.
    pub const fn name(self) -> &'static str {
        FACTS[self as usize].1
    }

    /// Whether arrays may have it. The 16-bit floats need the feature `half`, complex numbers need
    /// `complex`, and `I8`, `I16` and `U16` need `short-integers`. All are on by default.
    #[inline]
    pub const fn is_enabled(self) -> bool {
        (cfg!(feature = "half") || !matches!(self, F16 | BF16))
            && (cfg!(feature = "complex") || !self.is_complex())
            && (cfg!(feature = "short-integers") || !matches!(self, I8 | I16 | U16))
    }

    /// Fails unless it [is enabled](Self::is_enabled). No array or constant is made without this check,
    /// so kernels never meet such a dtype.
    #[doc(hidden)]
    #[inline(always)]
    pub fn check_enabled(self, operation: &'static str) -> Result<(), Error> {
        #[cold]
        fn refusal(operation: &'static str, dtype: DType) -> Error {
            let feature = match dtype.kind() {
                Kind::Complex => "complex",
                Kind::Float => "half",
                _ => "short-integers",
            };
            error!(
                DType, operation, "this build has no {dtype}";
                "turn on polyad's `{feature}` feature, or compute in another dtype with `astype`"
            )
        }
        if self.is_enabled() { Ok(()) } else { Err(refusal(operation, self)) }
    }

    /// The family that it belongs to.
    #[inline]
    pub const fn kind(self) -> Kind {
        FACTS[self as usize].2
    }

    /// The bytes in one element.
    #[inline]
    #[doc(alias = "sizeOfDataType")]
    pub const fn itemsize(self) -> usize {
        FACTS[self as usize].3 as usize
    }

    /// Whether it is a signed or unsigned integer.
    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(self.kind(), Kind::Signed | Kind::Unsigned)
    }

    /// Whether it is a real or complex floating-point type.
    #[inline]
    pub const fn is_inexact(self) -> bool {
        matches!(self.kind(), Kind::Float | Kind::Complex)
    }

    /// Whether it is a complex type.
    #[inline]
    pub const fn is_complex(self) -> bool {
        matches!(self.kind(), Kind::Complex)
    }

    /// The dtype of a complex type's parts; any other dtype itself.
    #[must_use]
    #[inline]
    pub const fn to_real(self) -> DType {
        match self {
            Complex64 => F32,
            Complex128 => F64,
            real => real,
        }
    }

    /// The narrowest floating-point type that holds its values; `F64` for 64-bit integers.
    #[must_use]
    #[inline]
    pub const fn to_inexact(self) -> DType {
        match self {
            Bool | I8 | U8 => F16,
            I16 | U16 => F32,
            I32 | U32 | I64 | U64 => F64,
            inexact => inexact,
        }
    }

    /// The dtype in which NumPy 2 combines arrays of these two. `F16` and `BF16` meet in `F32`.
    ///
    /// ```
    /// # use polyad::DType;
    /// assert_eq!(DType::U8.promote(DType::I8), DType::I16);
    /// assert_eq!(DType::I64.promote(DType::F32), DType::F64);
    /// ```
    #[inline]
    #[must_use]
    #[doc(alias = "promote_types", alias = "result_type")]
    pub fn promote(self, other: DType) -> DType {
        if self == other { self } else { self.promote_unequal(other) }
    }

    /// The dtype in which NumPy 2 combines arrays of all these; `None` if there are none.
    ///
    /// [`promote`](Self::promote) is not associative: `I8` and `U8` meet in `I16`, which `F16` does
    /// not hold although it holds each of them. So the highest kind goes first.
    pub fn promote_all(dtypes: impl Iterator<Item = DType> + Clone) -> Option<DType> {
        let highest = dtypes.clone().max_by_key(|dtype| dtype.kind())?;
        Some(dtypes.fold(highest, DType::promote))
    }

    #[inline(never)]
    fn promote_unequal(self, other: DType) -> DType {
        let (low, high) = if self.kind() <= other.kind() { (self, other) } else { (other, self) };
        match (low.kind(), high.kind()) {
            (Kind::Bool, _) => high,
            (Kind::Unsigned, Kind::Signed) => {
                let itemsize = high.itemsize().max(2 * low.itemsize());
                Self::from_kind(Kind::Signed, itemsize).unwrap_or(F64)
            }
            (Kind::Signed | Kind::Unsigned, Kind::Float) if low.itemsize() == 1 => high,
            (Kind::Signed | Kind::Unsigned, Kind::Float | Kind::Complex) => {
                low.to_inexact().promote(high)
            }
            (Kind::Float, Kind::Complex) if low == F64 => Complex128,
            (Kind::Float, Kind::Float) if low.itemsize() == high.itemsize() => F32,
            _ if low.itemsize() > high.itemsize() => low,
            _ => high,
        }
    }

    /// Whether NumPy calls a cast to `target` safe.
    pub fn can_cast(self, target: DType) -> bool {
        self.promote(target) == target
    }

    /// The values of an integer dtype; `None` for any other.
    #[doc(alias = "iinfo")]
    pub fn integer_range(self) -> Option<RangeInclusive<i128>> {
        let bits = 8 * self.itemsize();
        match self.kind() {
            Kind::Unsigned => Some(0..=(1 << bits) - 1),
            Kind::Signed => Some(-(1 << (bits - 1))..=(1 << (bits - 1)) - 1),
            _ => None,
        }
    }

    /// The limits of a floating-point dtype, or of a complex one's parts; `None` for any other.
    #[doc(alias = "finfo")]
    pub fn float_info(self) -> Option<FloatInfo> {
        macro_rules! info {
            ($t:ty) => {
                Some(FloatInfo {
                    eps: <$t>::EPSILON.into(),
                    max: <$t>::MAX.into(),
                    smallest_normal: <$t>::MIN_POSITIVE.into(),
                })
            };
        }
        match self.to_real() {
            F16 => info!(half::f16),
            BF16 => info!(half::bf16),
            F32 => info!(f32),
            F64 => info!(f64),
            _ => None,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for DType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::all().find(|dtype| dtype.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<_> = Self::all().map(DType::name).collect();
            error!(DType, "dtype", "there is no dtype {name:?}"; "use one of {}", names.join(", "))
        })
    }
}

/// The dtype that kernels compute in for `dtype`: the 16-bit floats go through `f32`.
#[inline]
pub fn working_dtype(dtype: DType) -> DType {
    if matches!(dtype, F16 | BF16) { F32 } else { dtype }
}
