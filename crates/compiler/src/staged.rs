//! Running the functions of `polyad_math` on values of a kernel, which adds their steps to it.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

use polyad_kernel::{Builder, Element, Op, Type, Value};
use polyad_math::{Precision, Real};

thread_local! {
    /// The kernel that is being built, and the lanes of its values. An operator has no other way to it.
    static STAGE: RefCell<(Builder, u8)> = RefCell::default();
}

/// Calls `compute`, in which [`Staged`] values with so many `lanes` belong to `builder`.
pub(crate) fn stage(builder: &mut Builder, lanes: u8, compute: impl FnOnce() -> Value) -> Value {
    exchange(builder, lanes);
    let result = compute();
    exchange(builder, lanes);
    result
}

#[inline(never)]
fn exchange(builder: &mut Builder, lanes: u8) {
    STAGE.with_borrow_mut(|stage| {
        std::mem::swap(&mut stage.0, builder);
        stage.1 = lanes;
    });
}

/// The functions of `polyad_math` are all inlined, and have hundreds of steps. So each is one call.
#[inline(never)]
fn with(add: impl FnOnce(&mut Builder) -> Value) -> Value {
    STAGE.with_borrow_mut(|(builder, _)| add(builder))
}

/// Floats of a kernel, which are double if `WIDE`.
#[derive(Clone, Copy)]
pub(crate) struct Staged<const WIDE: bool>(pub Value);

#[derive(Clone, Copy)]
pub(crate) struct Mask(Value);

macro_rules! operators {
    ($generics:tt $Own:ty: $($Trait:ident $method:ident $op:ident),*) => {$(operators!(@one $generics $Own: $Trait $method $op);)*};
    (@one [$($generics:tt)*] $Own:ty: $Trait:ident $method:ident $op:ident) => {
        impl<$($generics)*> $Trait for $Own {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(with(|builder| builder.binary(Op::$op, self.0, other.0)))
            }
        }
    };
}
operators!([const WIDE: bool] Staged<WIDE>: Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);
operators!([] Mask: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl Not for Mask {
    type Output = Self;

    fn not(self) -> Self {
        Self(with(|builder| builder.not(self.0)))
    }
}

impl<const WIDE: bool> Neg for Staged<WIDE> {
    type Output = Self;

    fn neg(self) -> Self {
        self.of_bits(Op::Xor, Self::SIGN)
    }
}

impl<const WIDE: bool> Staged<WIDE> {
    const ELEMENT: Element = if WIDE { Element::F64 } else { Element::F32 };
    const SIGN: u64 = 1 << if WIDE { 63 } else { 31 };

    #[inline(never)]
    fn of_bits(self, op: Op, bits: u64) -> Self {
        let integer = self.0.read_as(Self::ELEMENT.integer());
        Self(with(|builder| builder.with_bits(op, integer, bits)).read_as(Self::ELEMENT))
    }

    #[inline(never)]
    fn compare(self, op: Op, other: Self) -> Mask {
        Mask(with(|builder| builder.binary(op, self.0, other.0)))
    }

    #[inline(never)]
    fn converted(from: Value) -> Self {
        Self(with(|builder| builder.retype(Op::Convert, from, from.ty.of(Self::ELEMENT))))
    }
}

impl<const WIDE: bool> Real for Staged<WIDE> {
    type Truth = Mask;
    type Double = Staged<true>;
    const PRECISION: Precision = if WIDE { Precision::DOUBLE } else { Precision::SINGLE };

    #[inline(never)]
    fn of(value: f64) -> Self {
        Self(STAGE.with_borrow_mut(|(builder, lanes)| {
            builder.float(Type { element: Self::ELEMENT, lanes: *lanes }, value)
        }))
    }

    fn to_double(self) -> Staged<true> {
        Staged::converted(self.0)
    }

    fn from_double(value: Staged<true>) -> Self {
        Self::converted(value.0)
    }

    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(with(|builder| builder.mul_add(self.0, factor.0, term.0)))
    }

    fn abs(self) -> Self {
        self.and_bits(!Self::SIGN)
    }

    fn sqrt(self) -> Self {
        Self(with(|builder| builder.unary(Op::Sqrt, self.0)))
    }

    fn floor(self) -> Self {
        Self(with(|builder| builder.unary(Op::Floor, self.0)))
    }

    fn copysign(self, sign: Self) -> Self {
        let (magnitude, sign) = (self.abs(), sign.and_bits(Self::SIGN));
        Self(with(|builder| builder.binary(Op::Or, magnitude.0, sign.0)))
    }

    fn less(self, other: Self) -> Mask {
        self.compare(Op::Less, other)
    }

    fn less_equal(self, other: Self) -> Mask {
        self.compare(Op::LessEqual, other)
    }

    fn equal(self, other: Self) -> Mask {
        self.compare(Op::Equal, other)
    }

    fn pick(condition: Mask, yes: Self, no: Self) -> Self {
        Self(with(|builder| builder.select(condition.0, yes.0, no.0)))
    }

    fn add_bits(self, bits: u64) -> Self {
        self.of_bits(Op::Add, bits)
    }

    fn and_bits(self, bits: u64) -> Self {
        self.of_bits(Op::And, bits)
    }

    fn shift_left(self, count: u32) -> Self {
        self.of_bits(Op::ShiftLeft, count.into())
    }

    fn shift_right(self, count: u32) -> Self {
        self.of_bits(Op::ShiftRight, count.into())
    }

    fn has_bit(self, bit: u32) -> Mask {
        let kept = self.and_bits(1 << bit).0.read_as(Self::ELEMENT.integer());
        Mask(with(|builder| builder.with_bits(Op::Equal, kept, 1 << bit)))
    }
}
