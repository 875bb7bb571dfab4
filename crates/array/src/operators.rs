//! Rust's operators. Each panics with the message of the error that its method would return.

use std::ops;

use polyad_core::primitive::{BinaryOp, UnaryOp};
use polyad_core::{Element, Result};

use crate::array::or_panic;
use crate::elementwise::{binary, binary_into, unary, update};
use crate::{Array, ArrayMut, Operand, View, ViewMut};

macro_rules! binary_operators {
    ($($Trait:ident $method:ident, $Assign:ident $assign:ident, $checked:ident: $op:ident;)*) => {$(
        binary_operators!(@impl ['a, R: Into<Operand<'a>>] $Trait $method $op: Array, R);
        binary_operators!(@impl ['a, R: Into<Operand<'a>>] $Trait $method $op: &Array, R);
        binary_operators!(@impl ['a, T: Element, R: Into<Operand<'a>>] $Trait $method $op: View<'_, T>, R);
        binary_operators!(@impl ['a, T: Element, R: Into<Operand<'a>>] $Trait $method $op: &View<'_, T>, R);
        // With more number types on the left, the compiler could no longer infer the type of a
        // literal.
        binary_operators!(@impl [] $Trait $method $op: f64, Array);
        binary_operators!(@impl [] $Trait $method $op: f64, &Array);
        binary_operators!(@impl [] $Trait $method $op: i64, Array);
        binary_operators!(@impl [] $Trait $method $op: i64, &Array);
        binary_operators!(@impl [T: Element] $Trait $method $op: f64, View<'_, T>);
        binary_operators!(@impl [T: Element] $Trait $method $op: f64, &View<'_, T>);
        binary_operators!(@impl [T: Element] $Trait $method $op: i64, View<'_, T>);
        binary_operators!(@impl [T: Element] $Trait $method $op: i64, &View<'_, T>);

        impl ArrayMut<'_> {
            #[doc = concat!("[`", stringify!($Assign), "`](ops::", stringify!($Assign), "), returning its error: ")]
            /// `other` must broadcast to this shape, and the result must be of this dtype's kind.
            #[inline]
            pub fn $checked<'a>(&mut self, other: impl Into<Operand<'a>>) -> Result<()> {
                binary_into(BinaryOp::$op, None, other.into(), self)
            }
        }

        impl<'a, R: Into<Operand<'a>>> ops::$Assign<R> for ArrayMut<'_> {
            #[inline]
            #[track_caller]
            fn $assign(&mut self, other: R) {
                or_panic(self.$checked(other));
            }
        }

        impl<'a, T: Element, R: Into<Operand<'a>>> ops::$Assign<R> for ViewMut<'_, T> {
            #[inline]
            #[track_caller]
            fn $assign(&mut self, other: R) {
                or_panic(self.as_mut().$checked(other));
            }
        }

        impl<'a, R: Into<Operand<'a>>> ops::$Assign<R> for Array {
            #[inline]
            #[track_caller]
            fn $assign(&mut self, other: R) {
                or_panic(update(BinaryOp::$op, self, other.into()));
            }
        }
    )*};
    (@impl [$($generics:tt)*] $Trait:ident $method:ident $op:ident: $Left:ty, $Right:ty) => {
        impl<$($generics)*> ops::$Trait<$Right> for $Left {
            type Output = Array;

            #[inline]
            #[track_caller]
            fn $method(self, other: $Right) -> Array {
                or_panic(binary(BinaryOp::$op, self.into(), other.into()))
            }
        }
    };
}

binary_operators! {
    Add add, AddAssign add_assign, try_add_assign: Add;
    Sub sub, SubAssign sub_assign, try_sub_assign: Subtract;
    Mul mul, MulAssign mul_assign, try_mul_assign: Multiply;
    Div div, DivAssign div_assign, try_div_assign: Divide;
    Rem rem, RemAssign rem_assign, try_rem_assign: Remainder;
    BitAnd bitand, BitAndAssign bitand_assign, try_bitand_assign: BitwiseAnd;
    BitOr bitor, BitOrAssign bitor_assign, try_bitor_assign: BitwiseOr;
    BitXor bitxor, BitXorAssign bitxor_assign, try_bitxor_assign: BitwiseXor;
    Shl shl, ShlAssign shl_assign, try_shl_assign: BitwiseLeftShift;
    Shr shr, ShrAssign shr_assign, try_shr_assign: BitwiseRightShift;
}

macro_rules! checked_operators {
    ($($name:ident $symbol:literal $op:ident;)*) => {
        /// The operators of arithmetic, returning their errors.
        ///
        /// Where `std::ops::Add` is in scope, Rust takes `a.add(&b)` for that trait's method, which
        /// consumes `a` and panics on an error. No trait has these names.
        ///
        /// ```
        /// # use polyad::prelude::*;
        /// use std::ops::{Add, Mul};
        /// let a = array![1, 2];
        /// assert_eq!(a.try_add(&a)?.try_mul(10)?, a.mul(20).add(0));
        /// assert!(array![1, 2].try_sub(array![1, 2, 3]).is_err());
        /// # Ok::<(), polyad::Error>(())
        /// ```
        impl Array {$(
            #[doc = concat!("`self ", $symbol, " other`.")]
            #[inline]
            pub fn $name<'a>(&self, other: impl Into<Operand<'a>>) -> Result<Array> {
                self.combined(BinaryOp::$op, other.into())
            }
        )*}
    };
}

checked_operators! {
    try_add "+" Add;
    try_sub "-" Subtract;
    try_mul "*" Multiply;
    try_div "/" Divide;
    try_rem "%" Remainder;
}

impl ArrayMut<'_> {
    /// Python's `**=`, which Rust has no operator for.
    pub fn try_pow_assign<'a>(&mut self, other: impl Into<Operand<'a>>) -> Result<()> {
        binary_into(BinaryOp::Pow, None, other.into(), self)
    }

    /// Python's `//=`, which Rust has no operator for.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let mut x = array![7, -7];
    /// x.as_mut()?.try_floor_div_assign(2)?;
    /// assert_eq!(x, array![3, -4]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn try_floor_div_assign<'a>(&mut self, other: impl Into<Operand<'a>>) -> Result<()> {
        binary_into(BinaryOp::FloorDivide, None, other.into(), self)
    }
}

macro_rules! unary_operators {
    ($($Trait:ident $method:ident $op:ident;)*) => {$(
        unary_operators!(@impl [] $Trait $method $op: Array);
        unary_operators!(@impl [] $Trait $method $op: &Array);
        unary_operators!(@impl [T: Element] $Trait $method $op: View<'_, T>);
        unary_operators!(@impl [T: Element] $Trait $method $op: &View<'_, T>);
    )*};
    (@impl [$($generics:tt)*] $Trait:ident $method:ident $op:ident: $Operand:ty) => {
        impl<$($generics)*> ops::$Trait for $Operand {
            type Output = Array;

            #[track_caller]
            fn $method(self) -> Array {
                or_panic(unary(UnaryOp::$op, self.into()))
            }
        }
    };
}

unary_operators! {
    Neg neg Negative;
    Not not BitwiseInvert;
}
