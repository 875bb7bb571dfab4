//! Weak numbers, which have no dtype yet.

use std::fmt;

use half::{bf16, f16};
use num_complex::Complex;

use crate::{DType, Kind};

/// A number with a kind but no dtype, like a Python literal.
///
/// Beside an array it takes the array's precision: `x * 0.1` is `F32` if `x` is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scalar {
    /// True or false.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// An integer beyond `i128`, rounded. Only floating-point dtypes can take it.
    #[doc(hidden)]
    LargeInt(f64),
    /// A real floating-point number.
    Float(f64),
    /// A complex number.
    Complex(Complex<f64>),
}

impl Scalar {
    /// The zero of the kind of `dtype`.
    #[doc(hidden)]
    pub fn zero(dtype: DType) -> Self {
        match dtype.kind() {
            Kind::Bool => Self::Bool(false),
            Kind::Unsigned | Kind::Signed => Self::Int(0),
            Kind::Float => Self::Float(0.0),
            Kind::Complex => Self::Complex(0.0.into()),
        }
    }

    /// The dtype that it takes when nothing else decides.
    #[inline]
    pub fn default_dtype(self) -> DType {
        match self {
            Self::Bool(_) => DType::Bool,
            Self::Int(value) if value > i64::MAX.into() => DType::U64,
            Self::Int(_) | Self::LargeInt(_) => DType::I64,
            Self::Float(_) => DType::F64,
            Self::Complex(_) => DType::Complex128,
        }
    }

    /// The dtype in which it combines with an array of `dtype`.
    #[inline]
    pub fn promote(self, dtype: DType) -> DType {
        match self {
            Self::Int(_) | Self::LargeInt(_) if dtype == DType::Bool => DType::I64,
            Self::Float(_) if !dtype.is_inexact() => DType::F64,
            Self::Complex(_) if dtype.is_inexact() => dtype.promote(DType::Complex64),
            Self::Complex(_) => DType::Complex128,
            _ => dtype,
        }
    }

    /// The nearest `f64`; of a complex number, the real part.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Bool(value) => value.into(),
            Self::Int(value) => value as f64,
            Self::LargeInt(value) | Self::Float(value) => value,
            Self::Complex(value) => value.re,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::LargeInt(value) | Self::Float(value) => fmt::Debug::fmt(value, f),
            Self::Complex(value) => value.fmt(f),
        }
    }
}

macro_rules! from {
    ($($($t:ty),+: |$x:ident| $scalar:expr;)*) => {$($(
        impl From<$t> for Scalar {
            #[inline]
            #[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
            fn from($x: $t) -> Self {
                $scalar
            }
        }

        impl From<&$t> for Scalar {
            #[inline]
            fn from(value: &$t) -> Self {
                (*value).into()
            }
        }
    )+)*};
}
from! {
    bool: |x| Scalar::Bool(x);
    i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, usize: |x| Scalar::Int(x as i128);
    f16, bf16, f32, f64: |x| Scalar::Float(x.into());
    Complex<f32>, Complex<f64>: |x| Scalar::Complex(Complex::new(x.re.into(), x.im.into()));
}
