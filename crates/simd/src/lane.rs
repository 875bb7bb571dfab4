//! The numbers that a vector's lanes can hold.

use std::convert::identity;
use std::ops::{Add, Mul, Sub};

use bytemuck::Pod;
use num_complex::{Complex32, Complex64};

/// Tells an instruction set which of its instructions suits a [`Lane`].
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "each is named after its type")]
pub enum LaneType {
    F32,
    F64,
    C32,
    C64,
    I32,
    I64,
    /// Unsigned or narrow integers, which are left for the compiler to vectorise.
    Other,
}

/// A number that fills one lane of a vector. Integers wrap.
pub trait Lane: Pod + Send + Sync {
    /// The real or imaginary part of a complex number, and otherwise the type itself.
    type Part: Lane;
    /// Which type this is.
    const LANE_TYPE: LaneType;

    /// `self + other`
    fn plus(self, other: Self) -> Self;
    /// `self - other`
    fn minus(self, other: Self) -> Self;
    /// `self * other`
    fn times(self, other: Self) -> Self;
    /// The complex conjugate.
    fn conjugated(self) -> Self;
}

/// `f32` or `f64`.
pub trait RealLane: Lane<Part = Self> + num_traits::Float {}

impl RealLane for f32 {}
impl RealLane for f64 {}

macro_rules! lanes {
    ($($T:ty: $type:ident of $Part:ty),+; $plus:path, $minus:path, $times:path, $conj:expr) => {$(
        impl Lane for $T {
            type Part = $Part;
            const LANE_TYPE: LaneType = LaneType::$type;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                $minus(self, other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                $times(self, other)
            }

            #[inline(always)]
            fn conjugated(self) -> Self {
                $conj(self)
            }
        }
    )+};
}

lanes!(f32: F32 of f32, f64: F64 of f64; Add::add, Sub::sub, Mul::mul, identity);
lanes! {
    Complex32: C32 of f32, Complex64: C64 of f64;
    Add::add, Sub::sub, Mul::mul, |z: Self| z.conj()
}
lanes! {
    i8: Other of i8, i16: Other of i16, i32: I32 of i32, i64: I64 of i64,
    u8: Other of u8, u16: Other of u16, u32: Other of u32, u64: Other of u64;
    Self::wrapping_add, Self::wrapping_sub, Self::wrapping_mul, identity
}
