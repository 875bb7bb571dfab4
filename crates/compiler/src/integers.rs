//! Operations on integers as instructions. Each gives `None` where there are none for it.

use polyad_core::primitive::{BinaryOp, UnaryOp};
use polyad_core::{DType, Kind};
use polyad_kernel::{Element, Op, Value};

use crate::item::Item;
use crate::unit::Unit;

impl Unit {
    /// Of booleans too.
    pub(crate) fn unary_of_integers(
        &mut self,
        op: UnaryOp,
        dtype: DType,
        x: Value,
    ) -> Option<Value> {
        use UnaryOp::*;
        let zero = self.builder.constant(x.ty, 0);
        Some(match (op, dtype.kind()) {
            (Conj | Positive | Ceil | Floor | Round | Trunc, _)
            | (Abs, Kind::Bool | Kind::Unsigned) => x,
            (IsNan | IsInf, _) => zero,
            (IsFinite, _) => self.builder.not(zero),
            (LogicalNot | BitwiseInvert, Kind::Bool | Kind::Signed) => self.builder.not(x),
            (BitwiseInvert, _) => {
                let inverted = self.builder.not(x);
                self.wrapped(inverted, dtype)
            }
            (Negative, _) => self.binary_of_integers(BinaryOp::Subtract, dtype, zero, x)?,
            (Square, _) => self.binary_of_integers(BinaryOp::Multiply, dtype, x, x)?,
            (Abs, _) => {
                let (is_negative, negated) =
                    (self.is_less(dtype, x, zero), self.unary_of_integers(Negative, dtype, x)?);
                self.builder.select(is_negative, negated, x)
            }
            // A mask is also the number -1.
            (Sign, _) => {
                let (is_negative, is_positive) =
                    (self.is_less(dtype, x, zero), self.is_less(dtype, zero, x));
                self.builder.binary(Op::Subtract, is_negative, is_positive)
            }
            _ => return None,
        })
    }

    fn is_less(&mut self, dtype: DType, a: Value, b: Value) -> Value {
        if dtype.kind() == Kind::Signed || dtype.itemsize() < a.ty.element.size() {
            return self.builder.binary(Op::Less, a, b);
        }
        if a.ty.is_word() {
            return self.builder.binary(Op::Below, a, b);
        }
        let [a, b] =
            [a, b].map(|x| self.builder.with_bits(Op::Xor, x, !(x.ty.element.ones() >> 1)));
        self.builder.binary(Op::Less, a, b)
    }

    pub(crate) fn binary_of_integers(
        &mut self,
        op: BinaryOp,
        dtype: DType,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        use BinaryOp::*;
        let is_long = !a.ty.is_word() && dtype.itemsize() == 8;
        let unwrapped = match op {
            Add => self.builder.binary(Op::Add, a, b),
            Subtract => self.builder.binary(Op::Subtract, a, b),
            Multiply if !is_long || self.mode.target.has_long_integers() => {
                self.builder.binary(Op::Multiply, a, b)
            }
            Multiply => self.times_constant(a, b).or_else(|| self.times_constant(b, a))?,
            FloorDivide | Remainder => self.divided(op == Remainder, dtype, a, b)?,
            BitwiseLeftShift => self.shifted(true, dtype, a, b)?,
            BitwiseRightShift => return self.shifted(false, dtype, a, b),
            BitwiseAnd => return Some(self.builder.binary(Op::And, a, b)),
            BitwiseOr => return Some(self.builder.binary(Op::Or, a, b)),
            BitwiseXor => return Some(self.builder.binary(Op::Xor, a, b)),
            Equal => return Some(self.builder.binary(Op::Equal, a, b)),
            Less => return Some(self.is_less(dtype, a, b)),
            NotEqual | LessEqual => {
                let opposite = self.binary_of_integers(
                    if op == NotEqual { Equal } else { Less },
                    dtype,
                    b,
                    a,
                )?;
                return Some(self.builder.not(opposite));
            }
            Maximum | Fmax | Minimum | Fmin => {
                let (is_less, takes_less) =
                    (self.is_less(dtype, a, b), matches!(op, Minimum | Fmin));
                return Some(if takes_less {
                    self.builder.select(is_less, a, b)
                } else {
                    self.builder.select(is_less, b, a)
                });
            }
            _ => return None,
        };
        let bounds = self.bounds(a, dtype).zip(self.bounds(b, dtype)).and_then(
            |([a, b], [c, d])| match op {
                Add => Some([a + c, b + d]),
                Subtract => Some([a - d, b - c]),
                Multiply if a >= 0 && c >= 0 => Some([a * c, b * d]),
                _ => None,
            },
        );
        Some(self.wrapped_from(unwrapped, bounds, dtype))
    }

    /// A product as a sum of shifts, if the `factor` is a constant with few bits set.
    fn times_constant(&mut self, x: Value, factor: Value) -> Option<Value> {
        let bits = self.builder.bits_of(factor).filter(|bits| bits.count_ones() <= 4)?;
        let zero = self.builder.constant(x.ty, 0);
        Some((0..64).filter(|bit| bits >> bit & 1 == 1).fold(zero, |sum, bit| {
            let term = self.builder.with_bits(Op::ShiftLeft, x, bit);
            self.builder.binary(Op::Add, sum, term)
        }))
    }

    /// A shift of a word, or one of vectors by a constant count that is in range.
    fn shifted(&mut self, is_left: bool, dtype: DType, a: Value, count: Value) -> Option<Value> {
        if a.ty.is_word() {
            let builder = &mut self.builder;
            let (is_in_range, most, zero) =
                (builder.with_bits(Op::Below, count, 64), builder.word(63), builder.word(0));
            let count = builder.select(is_in_range, count, most);
            if !is_left && dtype.kind() == Kind::Signed {
                return Some(builder.binary(Op::ShiftRightSigned, a, count));
            }
            let shifted =
                builder.binary(if is_left { Op::ShiftLeft } else { Op::ShiftRight }, a, count);
            return Some(builder.select(is_in_range, shifted, zero));
        }
        let count =
            self.builder.bits_of(count).filter(|&count| count < 8 * dtype.itemsize() as u64)?;
        let op = match dtype {
            _ if is_left => Op::ShiftLeft,
            DType::I64 => {
                let sign = self.builder.with_bits(Op::Less, a, 0);
                let flipped = self.builder.binary(Op::Xor, a, sign);
                let shifted = self.builder.with_bits(Op::ShiftRight, flipped, count);
                return Some(self.builder.binary(Op::Xor, shifted, sign));
            }
            _ if dtype.kind() == Kind::Signed => Op::ShiftRightSigned,
            _ => Op::ShiftRight,
        };
        Some(self.builder.with_bits(op, a, count))
    }

    /// The quotient rounded down, or its remainder. Both are zero for a divisor of zero.
    fn divided(&mut self, is_remainder: bool, dtype: DType, a: Value, b: Value) -> Option<Value> {
        let largest = u64::MAX >> (65 - 8 * dtype.itemsize());
        if let Some(divisor) =
            self.builder.bits_of(b).filter(|&bits| bits.is_power_of_two() && bits <= largest)
        {
            let count = self.builder.constant(a.ty, divisor.ilog2().into());
            return if is_remainder {
                Some(self.builder.with_bits(Op::And, a, divisor - 1))
            } else {
                self.shifted(false, dtype, a, count)
            };
        }
        if !a.ty.is_word() {
            let quotient = self.divided_by_constant(dtype, a, b)?;
            let product = self.builder.binary(Op::Multiply, quotient, b);
            return Some(if is_remainder {
                self.builder.binary(Op::Subtract, a, product)
            } else {
                quotient
            });
        }
        if dtype == DType::U64 {
            return None;
        }
        let builder = &mut self.builder;
        if builder.range(a)[0] >= 0 && builder.range(b)[0] > 0 {
            let quotient = builder.binary(Op::Divide, a, b);
            let product = builder.binary(Op::Multiply, quotient, b);
            let [left, zero] = [builder.binary(Op::Subtract, a, product), builder.word(0)];
            builder.assume_ordered(zero, left);
            return Some(if is_remainder { left } else { quotient });
        }
        // The instruction can trap for 0 and for -1, by which a product does as well.
        let (next, one) = (builder.with_bits(Op::Add, b, 1), builder.word(1));
        let is_special = builder.with_bits(Op::Below, next, 2);
        let divisor = builder.select(is_special, one, b);
        let truncated = builder.binary(Op::Divide, a, divisor);
        let product = builder.binary(Op::Multiply, truncated, divisor);
        let (left, signs) =
            (builder.binary(Op::Subtract, a, product), builder.binary(Op::Xor, a, divisor));
        let (is_exact, signs_differ) = (
            builder.with_bits(Op::Equal, left, 0),
            builder.with_bits(Op::ShiftRightSigned, signs, 63),
        );
        let is_inexact = builder.not(is_exact);
        let borrow = builder.binary(Op::And, is_inexact, signs_differ);
        if is_remainder {
            let carried = builder.binary(Op::And, borrow, divisor);
            return Some(builder.binary(Op::Add, left, carried));
        }
        let (floor, by_product) =
            (builder.binary(Op::Add, truncated, borrow), builder.binary(Op::Multiply, a, b));
        Some(builder.select(is_special, by_product, floor))
    }

    /// The quotient of vectors by a constant, rounded down. Adding a half moves the true quotient further
    /// from any whole number than the roundings of a product with the reciprocal can carry it.
    fn divided_by_constant(&mut self, dtype: DType, a: Value, b: Value) -> Option<Value> {
        let divisor = self.constant_in(Item { dtype, value: b })?.to_scalar().to_f64();
        let ty = a.ty.of(if dtype == DType::I32 { Element::F64 } else { Element::F32 });
        (divisor != 0.0 && divisor != -1.0 && (dtype == DType::I32 || dtype.itemsize() <= 2))
            .then_some(())?;
        let builder = &mut self.builder;
        let (x, half, inverse) = (
            builder.retype(Op::Convert, a, ty),
            builder.float(ty, 0.5_f64.copysign(divisor)),
            builder.float(ty, divisor.recip()),
        );
        let moved = builder.binary(Op::Add, x, half);
        let quotient = builder.binary(Op::Multiply, moved, inverse);
        let floor = builder.unary(Op::Floor, quotient);
        Some(builder.retype(Op::Convert, floor, a.ty))
    }

    /// The least and the greatest value that `x` can have, as far as is known of a narrow `dtype`.
    pub(crate) fn bounds(&self, x: Value, dtype: DType) -> Option<[i128; 2]> {
        let whole = dtype.integer_range().filter(|_| dtype.itemsize() <= 2)?;
        if x.ty.is_word() {
            let [least, greatest] = self.builder.range(x);
            return Some([least.max(*whole.start()), greatest.min(*whole.end())]);
        }
        let constant = || {
            self.constant_in(Item { dtype, value: x })
                .map(|number| [number.to_scalar().to_f64() as i128; 2])
        };
        Some(
            self.bounds
                .get(&x)
                .copied()
                .or_else(constant)
                .unwrap_or([*whole.start(), *whole.end()]),
        )
    }

    /// As [`wrapped`](Self::wrapped), which takes no instructions if `x` has `bounds` that fit.
    pub(crate) fn wrapped_from(
        &mut self,
        x: Value,
        bounds: Option<[i128; 2]>,
        dtype: DType,
    ) -> Value {
        let bounds = bounds.or_else(|| x.ty.is_word().then(|| self.builder.range(x)));
        let Some(bounds) = bounds.filter(|bounds| {
            bounds.iter().all(|end| dtype.integer_range().is_some_and(|whole| whole.contains(end)))
        }) else {
            return self.wrapped(x, dtype);
        };
        if !x.ty.is_word() {
            self.bounds.insert(x, bounds);
        }
        x
    }
}
