//! The Rust types behind the dtypes, and the conversions between them.

use std::fmt::Debug;

use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};
use num_complex::Complex;

use crate::{DType, Scalar};

mod sealed {
    /// The bounds are here so that they are no part of the public API.
    pub trait Sealed: bytemuck::NoUninit + bytemuck::CheckedBitPattern {}
}

/// A Rust type that an array can hold: one for each [`DType`].
pub trait Element:
    Default + Debug + PartialEq + Into<Scalar> + Send + Sync + sealed::Sealed
{
    /// The dtype of an array of this type.
    const DTYPE: DType;

    /// The type of the same size for which every bit pattern is valid.
    #[doc(hidden)]
    type Stored: Number;

    #[doc(hidden)]
    fn from_stored(stored: Self::Stored) -> Self;
}

/// A stored boolean. Other libraries may write any byte, and every byte but zero means true.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Bool(u8);

impl Bool {
    /// Stores 0 or 1.
    #[inline(always)]
    pub const fn new(value: bool) -> Self {
        Self(value as u8)
    }

    /// Whether the byte is not zero.
    #[inline(always)]
    pub const fn get(self) -> bool {
        self.0 != 0
    }
}

impl PartialEq for Bool {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl PartialOrd for Bool {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        self.get().partial_cmp(&other.get())
    }
}

impl From<Bool> for Scalar {
    #[inline]
    fn from(value: Bool) -> Self {
        Scalar::Bool(value.get())
    }
}

/// An element as kernels see it: valid for every bit pattern, and convertible to any other type as
/// NumPy's `astype` converts. Each `from_*` function takes the widest type of one kind. `f32` has
/// its own, because a vector holds twice as many of them.
pub trait Number: Pod + Debug + Into<Scalar> + Send + Sync {
    /// The dtype that it stores.
    const DTYPE: DType;

    /// Converts a signed integer.
    fn from_i64(value: i64) -> Self;
    /// Converts an unsigned integer.
    fn from_u64(value: u64) -> Self;
    /// Converts a single-precision float.
    fn from_f32(value: f32) -> Self;
    /// Converts a double-precision float. For `f16` and `bf16`, call it as `Number::from_f64`:
    /// their own functions of this name take priority, and round twice.
    fn from_f64(value: f64) -> Self;
    /// Converts a complex number; a real type takes the real part.
    #[inline(always)]
    fn from_complex(value: Complex<f64>) -> Self {
        Self::from_f64(value.re)
    }
    /// Converts to another type.
    fn cast<U: Number>(self) -> U;
}

macro_rules! elements {
    ($($t:ty: $dtype:ident),*) => {$(
        impl sealed::Sealed for $t {}
        impl Element for $t {
            const DTYPE: DType = DType::$dtype;
            type Stored = Self;
            #[inline(always)]
            fn from_stored(stored: Self) -> Self {
                stored
            }
        }
    )*};
}
elements!(i32: I32, i64: I64, u8: U8, u32: U32, u64: U64, f32: F32, f64: F64);
#[cfg(feature = "short-integers")]
elements!(i8: I8, i16: I16, u16: U16);
#[cfg(feature = "half")]
elements!(f16: F16, bf16: BF16);
#[cfg(feature = "complex")]
elements!(Complex<f32>: Complex64, Complex<f64>: Complex128);

impl sealed::Sealed for bool {}
impl Element for bool {
    const DTYPE: DType = DType::Bool;
    type Stored = Bool;
    #[inline(always)]
    fn from_stored(stored: Bool) -> Self {
        stored.get()
    }
}

macro_rules! number {
    (
        $t:ty: $dtype:ident, |$x:ident| integer: $integer:expr, f32: $f32:expr, f64: $f64:expr,
        $(complex: $complex:expr,)? cast: $from:ident($widened:expr)
    ) => {
        #[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
        impl Number for $t {
            const DTYPE: DType = DType::$dtype;
            #[inline(always)]
            fn from_i64($x: i64) -> Self { $integer }
            #[inline(always)]
            fn from_u64($x: u64) -> Self { $integer }
            #[inline(always)]
            fn from_f32($x: f32) -> Self { $f32 }
            #[inline(always)]
            fn from_f64($x: f64) -> Self { $f64 }
            $(
                #[inline(always)]
                fn from_complex($x: Complex<f64>) -> Self { $complex }
            )?
            #[inline(always)]
            fn cast<U: Number>(self) -> U {
                let $x = self;
                U::$from($widened)
            }
        }
    };
}

/// Rounds towards zero. NaN and values out of range give the type's minimum on every CPU, which is
/// what NumPy gives on x86 and, unlike Rust's saturating cast, is one vector instruction there.
macro_rules! truncate {
    ($x:expr => u64) => {{
        const TOP_BIT: u64 = 1 << 63;
        let high = $x >= TOP_BIT as _;
        let low = if high { f64::from($x) - TOP_BIT as f64 } else { f64::from($x) };
        truncate!(low => i64) as u64 ^ if high { TOP_BIT } else { 0 }
    }};
    ($x:expr => $int:ty) => {{
        let in_range = $x.abs() < <$int>::MIN.unsigned_abs() as _;
        // SAFETY: the value is finite and within the range of the integer type.
        if in_range { unsafe { $x.to_int_unchecked::<$int>() } } else { <$int>::MIN }
    }};
}

macro_rules! integers {
    ($($t:ident: $dtype:ident through $through:ident, $from:ident;)*) => {$(
        number!($t: $dtype, |x| integer: x as $t, f32: truncate!(x => $through) as $t,
            f64: truncate!(x => $through) as $t, cast: $from(x.into()));
    )*};
}
integers! {
    i8: I8 through i32, from_i64;
    i16: I16 through i32, from_i64;
    i32: I32 through i32, from_i64;
    i64: I64 through i64, from_i64;
    u8: U8 through i32, from_u64;
    u16: U16 through i32, from_u64;
    u32: U32 through i64, from_u64;
    u64: U64 through u64, from_u64;
}

/// Converts a 64-bit integer to `f64`, and sets the last bit if any set bits were dropped.
macro_rules! integer_to_odd {
    ($x:expr) => {{
        let sticky = (($x & 0x7ff) + 0x7ff) & 0x800;
        let is_exact = $x.abs_diff(0) < 1 << f64::MANTISSA_DIGITS;
        (if is_exact { $x } else { $x & !0x7ff | sticky }) as f64
    }};
}

number!(Bool: Bool, |x| integer: Bool::new(x != 0), f32: Bool::new(x != 0.0),
    f64: Bool::new(x != 0.0), complex: Bool::new((x.re != 0.0) | (x.im != 0.0)),
    cast: from_u64(x.get().into()));
number!(f32: F32, |x| integer: x as f32, f32: x, f64: x as f32, cast: from_f32(x));
number!(f64: F64, |x| integer: x as f64, f32: x.into(), f64: x, cast: from_f64(x));
number!(f16: F16, |x| integer: f16::from_f32(x as f32), f32: f16::from_f32(x),
    f64: f16::from_f32(round_to_odd(x)), cast: from_f32(x.to_f32()));
number!(bf16: BF16, |x| integer: Number::from_f64(integer_to_odd!(x)), f32: bf16::from_f32(x),
    f64: bf16::from_f32(round_to_odd_at_any_size(x)), cast: from_f32(x.to_f32()));
number!(Complex<f32>: Complex64, |x| integer: (x as f32).into(), f32: x.into(),
    f64: (x as f32).into(), complex: Complex::new(x.re as f32, x.im as f32),
    cast: from_complex(Complex::new(x.re.into(), x.im.into())));
number!(Complex<f64>: Complex128, |x| integer: (x as f64).into(), f32: f64::from(x).into(),
    f64: x.into(), complex: x, cast: from_complex(x));

/// Narrows to `f32`, and sets the last bit if any set bits were dropped (Boldo and Melquiond).
/// Rounding the result to `f16` then gives what one direct rounding would.
#[inline(always)]
pub fn round_to_odd(value: f64) -> f32 {
    const DROPPED: u64 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1;
    let bits = value.to_bits();
    let sticky = if bits & DROPPED == 0 { 0 } else { DROPPED + 1 };
    f64::from_bits(bits & !DROPPED | sticky) as f32
}

/// As [`round_to_odd`], but also right for subnormal `f32`s. Only `bf16` has values that small.
#[inline(always)]
fn round_to_odd_at_any_size(value: f64) -> f32 {
    let nearest = value as f32;
    let is_away_from_zero = f64::from(nearest).abs() > value.abs();
    let truncated = nearest.to_bits() - u32::from(is_away_from_zero);
    f32::from_bits(truncated | u32::from(f64::from(nearest) != value))
}

/// Evaluates `$body` with `$T` naming the [`Number`] type that stores `$dtype`.
#[macro_export]
macro_rules! with_number {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_number!($dtype, $T => $body; Bool: $crate::Bool,
            I8: i8, I16: i16, I32: i32, I64: i64, U8: u8, U16: u16, U32: u32, U64: u64,
            F16: $crate::f16, BF16: $crate::bf16, F32: f32, F64: f64,
            Complex64: $crate::Complex<f32>, Complex128: $crate::Complex<f64>)
    };
    ($dtype:expr, $T:ident => $body:expr; $($(#[$condition:meta])* $variant:ident: $t:ty),+) => {
        match $dtype {
            // Code behind a guard that is constantly false is not generated.
            $($(#[$condition])* $crate::DType::$variant if const { $crate::DType::$variant.is_enabled() } => {
                type $T = $t;
                $body
            })+
            #[allow(unreachable_patterns)]
            other => unreachable!("{other} was to be refused or converted before this kernel"),
        }
    };
}
