//! Single numbers: weak ones that have no dtype yet, and constants that have one.

use std::fmt;

use half::{bf16, f16};
use num_complex::Complex;

use crate::{DType, Kind, Number, Result, bail, with_number};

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

/// One element of a known dtype, held inline so that `x * 2.0` allocates only its result.
///
/// It starts with the element's bytes, as the value in one of Python's floats must.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Constant {
    bits: [u64; 2],
    dtype: DType,
}

impl Constant {
    /// Converts as assignment does in NumPy: fractions are cut off, but a value that an integer
    /// dtype cannot hold, or a complex one for a real dtype, is refused.
    #[inline]
    pub fn new(operation: &'static str, value: Scalar, dtype: DType) -> Result<Self> {
        let value = match (value, dtype.kind()) {
            (Scalar::Complex(_), Kind::Unsigned | Kind::Signed | Kind::Float) => bail!(
                DType, operation, "the complex number {value} does not fit in {dtype}";
                "use a complex dtype, or take the real part"
            ),
            (_, Kind::Unsigned | Kind::Signed) => Scalar::Int(integer(operation, value, dtype)?),
            _ => value,
        };
        Ok(with_number!(dtype, T => Self::of(match value {
            Scalar::Int(x) if x as i64 as i128 == x => T::from_i64(x as i64),
            Scalar::Int(x) if x as u64 as i128 == x => T::from_u64(x as u64),
            Scalar::Complex(z) => T::from_complex(z),
            real => real.to_f64().cast::<T>(),
        })))
    }

    /// A constant of the value's own dtype.
    #[inline]
    pub fn of<T: Number>(value: T) -> Self {
        let mut bits = [0; 2];
        bytemuck::cast_slice_mut(&mut bits)[0] = value;
        Self { dtype: T::DTYPE, bits }
    }

    /// The element of `dtype` that is stored as `bytes`.
    pub fn from_bytes(dtype: DType, bytes: &[u8]) -> Self {
        let mut bits = [0; 2];
        bytemuck::cast_slice_mut(&mut bits)[..dtype.itemsize()].copy_from_slice(bytes);
        Self { dtype, bits }
    }

    /// The element of `dtype` that starts these words. The bytes after it are zero.
    #[inline]
    pub fn from_words(dtype: DType, bits: [u64; 2]) -> Self {
        Self { dtype, bits }
    }

    /// The value, without its dtype.
    #[inline]
    pub fn to_scalar(self) -> Scalar {
        with_number!(self.dtype, T => bytemuck::cast_slice::<_, T>(&self.bits)[0].into())
    }

    /// The element's dtype.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The element as stored, aligned for its dtype.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.bits)[..self.dtype.itemsize()]
    }
}

fn integer(operation: &'static str, value: Scalar, dtype: DType) -> Result<i128> {
    let range = dtype.integer_range().expect("the caller matched an integer kind");
    let whole = match value {
        Scalar::Int(whole) => whole,
        Scalar::Float(x) if x.is_nan() => {
            bail!(Value, operation, "NaN does not fit in {dtype}"; "use a floating-point dtype")
        }
        other => other.to_f64() as i128,
    };
    if !range.contains(&whole) {
        let (min, max) = range.into_inner();
        bail!(
            Overflow, operation, "{value} does not fit in {dtype}, which holds {min} to {max}";
            "use a wider dtype"
        );
    }
    Ok(whole)
}
