//! The arithmetic and ordering that every dtype has, with NumPy's meaning.

use polyad_core::{Bool, Complex, DType, Number, bf16, f16};

pub(crate) trait Arithmetic: Number {
    const ZERO: Self;
    const ONE: Self;
    /// The least and the greatest value of the type.
    const LEAST: Self;
    const GREATEST: Self;

    /// Integers wrap around; booleans are or-ed.
    fn plus(self, other: Self) -> Self;
    /// Integers wrap around; booleans are and-ed.
    fn times(self, other: Self) -> Self;
    fn equals(self, other: Self) -> bool;
    /// False if either is NaN. Complex numbers compare by real part, then by imaginary part.
    fn is_below(self, other: Self) -> bool;

    #[inline(always)]
    fn is_at_most(self, other: Self) -> bool {
        self.is_below(other) | self.equals(other)
    }

    /// Whether it is NaN, or has a part that is.
    #[inline(always)]
    fn is_missing(self) -> bool {
        !self.equals(self)
    }

    /// Whether it is greater than `other` if `GREATER`, or else less.
    #[inline(always)]
    fn beats<const GREATER: bool>(self, other: Self) -> bool {
        if GREATER { other.is_below(self) } else { self.is_below(other) }
    }

    /// The greater or lesser of the two. A NaN wins, unless `SKIP_NAN`.
    #[inline(always)]
    fn extreme<const GREATER: bool, const SKIP_NAN: bool>(self, other: Self) -> Self {
        let by_default = if SKIP_NAN { other.is_missing() } else { self.is_missing() };
        if self.beats::<GREATER>(other) | by_default { self } else { other }
    }
}

macro_rules! arithmetic {
    (
        $($t:ident),+: [$zero:expr, $one:expr, $least:expr, $greatest:expr]
        |$a:ident, $b:ident| $plus:expr, $times:expr
    ) => {$(
        impl Arithmetic for $t {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            const LEAST: Self = $least;
            const GREATEST: Self = $greatest;
            #[inline(always)]
            fn plus(self, $b: Self) -> Self { let $a = self; $plus }
            #[inline(always)]
            fn times(self, $b: Self) -> Self { let $a = self; $times }
            #[inline(always)]
            fn equals(self, other: Self) -> bool { self == other }
            #[inline(always)]
            fn is_below(self, other: Self) -> bool { self < other }
        }
    )+};
}
arithmetic!(i8, i16, i32, i64, u8, u16, u32, u64: [0, 1, Self::MIN, Self::MAX]
    |a, b| a.wrapping_add(b), a.wrapping_mul(b));
arithmetic!(f32, f64: [0.0, 1.0, Self::NEG_INFINITY, Self::INFINITY] |a, b| a + b, a * b);
arithmetic!(f16, bf16: [Self::ZERO, Self::ONE, Self::NEG_INFINITY, Self::INFINITY]
    |a, b| a + b, a * b);
arithmetic!(Bool: [Bool::new(false), Bool::new(true), Self::ZERO, Self::ONE]
    |a, b| Bool::new(a.get() | b.get()), Bool::new(a.get() & b.get()));

impl<F: Arithmetic + num_traits::Num> Arithmetic for Complex<F>
where
    Self: Number,
{
    const ZERO: Self = Complex::new(F::ZERO, F::ZERO);
    const ONE: Self = Complex::new(F::ONE, F::ZERO);
    const LEAST: Self = Complex::new(F::LEAST, F::LEAST);
    const GREATEST: Self = Complex::new(F::GREATEST, F::GREATEST);

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        self * other
    }

    #[inline(always)]
    fn equals(self, other: Self) -> bool {
        self.re.equals(other.re) & self.im.equals(other.im)
    }

    #[inline(always)]
    fn is_below(self, other: Self) -> bool {
        let by_real_part =
            self.re.is_below(other.re) & !self.im.is_missing() & !other.im.is_missing();
        by_real_part | (self.re.equals(other.re) & self.im.is_below(other.im))
    }
}

/// Evaluates `$body` with `$T` naming the type that stores `$dtype`, which is one of a family.
macro_rules! with_type {
    (float $dtype:expr, $T:ident => $body:expr) => {
        polyad_core::with_number!($dtype, $T => $body; F32: f32, F64: f64)
    };
    (complex $dtype:expr, $T:ident => $body:expr) => {
        polyad_core::with_number!($dtype, $T => $body;
            Complex64: polyad_core::Complex<f32>, Complex128: polyad_core::Complex<f64>)
    };
    (inexact $dtype:expr, $T:ident => $body:expr) => {
        polyad_core::with_number!($dtype, $T => $body; F32: f32, F64: f64,
            Complex64: polyad_core::Complex<f32>, Complex128: polyad_core::Complex<f64>)
    };
    (integer $dtype:expr, $T:ident => $body:expr) => {
        polyad_core::with_number!($dtype, $T => $body;
            I8: i8, I16: i16, I32: i32, I64: i64, U8: u8, U16: u16, U32: u32, U64: u64)
    };
    // For operations that give the same bits whether or not the integers are signed.
    (unsigned $dtype:expr, $T:ident => $body:expr) => {
        polyad_core::with_number!($crate::arithmetic::unsigned($dtype), $T => $body;
            U8: u8, U16: u16, U32: u32, U64: u64)
    };
    (signless $dtype:expr, $T:ident => $body:expr) => {
        polyad_core::with_number!($crate::arithmetic::unsigned($dtype), $T => $body;
            Bool: polyad_core::Bool, U8: u8, U16: u16, U32: u32, U64: u64, F32: f32, F64: f64,
            Complex64: polyad_core::Complex<f32>, Complex128: polyad_core::Complex<f64>)
    };
    // As `signless`, with the 16-bit floats as well.
    (addable $dtype:expr, $T:ident => $body:expr) => {
        polyad_core::with_number!($crate::arithmetic::unsigned($dtype), $T => $body;
            Bool: polyad_core::Bool, U8: u8, U16: u16, U32: u32, U64: u64,
            F16: polyad_core::f16, BF16: polyad_core::bf16, F32: f32, F64: f64,
            Complex64: polyad_core::Complex<f32>, Complex128: polyad_core::Complex<f64>)
    };
    // The types that the matrix product takes.
    (gemm $dtype:expr, $T:ident => $body:expr) => {
        polyad_core::with_number!($crate::arithmetic::unsigned($dtype), $T => $body;
            U8: u8, U32: u32, U64: u64, F32: f32, F64: f64,
            #[cfg(feature = "short-integers")] U16: u16,
            #[cfg(feature = "complex")] Complex64: polyad_core::Complex<f32>,
            #[cfg(feature = "complex")] Complex128: polyad_core::Complex<f64>)
    };
    (real $dtype:expr, $T:ident => $body:expr) => {
        polyad_core::with_number!($dtype, $T => $body; Bool: polyad_core::Bool, I8: i8, I16: i16,
            I32: i32, I64: i64, U8: u8, U16: u16, U32: u32, U64: u64, F32: f32, F64: f64)
    };
    (working $dtype:expr, $T:ident => $body:expr) => {
        polyad_core::with_number!($dtype, $T => $body; Bool: polyad_core::Bool,
            I8: i8, I16: i16, I32: i32, I64: i64, U8: u8, U16: u16, U32: u32, U64: u64,
            F32: f32, F64: f64,
            Complex64: polyad_core::Complex<f32>, Complex128: polyad_core::Complex<f64>)
    };
    // For moving elements without looking at them. Use unaligned accesses: a complex number is
    // less aligned than the integer of its size.
    (bits $dtype:expr, $T:ident => $body:expr) => {
        match $dtype.itemsize() {
            1 => { type $T = u8; $body }
            2 => { type $T = u16; $body }
            4 => { type $T = u32; $body }
            8 => { type $T = u64; $body }
            _ => { type $T = u128; $body }
        }
    };
}
pub(crate) use with_type;

/// The unsigned counterpart of a signed integer dtype; any other dtype itself.
#[inline]
pub(crate) fn unsigned(dtype: DType) -> DType {
    use DType::*;
    match dtype {
        I8 => U8,
        I16 => U16,
        I32 => U32,
        I64 => U64,
        other => other,
    }
}

/// Whether a conversion leaves the bits alone.
#[inline]
pub(crate) fn has_same_bits(from: DType, to: DType) -> bool {
    from == to || unsigned(from) == unsigned(to)
}
