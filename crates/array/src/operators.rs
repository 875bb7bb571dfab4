//! Rust's operators. Each panics with the message of the error that its method would return.

use std::ops;

use polyad_core::Result;
use polyad_core::primitive::{BinaryOp, UnaryOp};

use crate::array::or_panic;
use crate::elementwise::{binary, binary_into, unary, update};
use crate::{Array, ArrayMut, Operand};

macro_rules! binary_operators {
    ($($Trait:ident $method:ident, $Assign:ident $assign:ident, $checked:ident: $op:ident;)*) => {$(
        binary_operators!(@impl ['a, R: Into<Operand<'a>>] $Trait $method $op: Array, R);
        binary_operators!(@impl ['a, R: Into<Operand<'a>>] $Trait $method $op: &Array, R);
        // With more number types on the left, the compiler could no longer infer the type of a
        // literal.
        binary_operators!(@impl [] $Trait $method $op: f64, Array);
        binary_operators!(@impl [] $Trait $method $op: f64, &Array);
        binary_operators!(@impl [] $Trait $method $op: i64, Array);
        binary_operators!(@impl [] $Trait $method $op: i64, &Array);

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
    ($($Trait:ident $method:ident $op:ident: $Operand:ty;)*) => {$(
        impl ops::$Trait for $Operand {
            type Output = Array;

            #[track_caller]
            fn $method(self) -> Array {
                or_panic(unary(UnaryOp::$op, self.into()))
            }
        }
    )*};
}

unary_operators! {
    Neg neg Negative: Array;
    Neg neg Negative: &Array;
    Not not BitwiseInvert: Array;
    Not not BitwiseInvert: &Array;
}
