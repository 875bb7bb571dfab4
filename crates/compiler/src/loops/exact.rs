//! Arithmetic on integers that fails where it would wrap.

use polyad_core::primitive::{BinaryOp, DynamicOp};
use polyad_core::{DType, Error, ErrorKind};
use polyad_kernel::{Element, Op, Type, Value};

use super::{Held, LoopBuilder};
use crate::item::Item;
use crate::unit::Unit;

const LEAST: i128 = i64::MIN as i128;
const GREATEST: i128 = i64::MAX as i128;

impl Unit {
    fn refuse_overflow(&mut self, op: BinaryOp, overflows: Value) {
        let fits = self.builder.not(overflows);
        self.check(fits, &[], move |_| {
            Error::new(ErrorKind::Overflow, op.name(), DynamicOp::OVERFLOW)
        });
    }

    /// Makes the kernel fail unless `x` is in a range. An end that it cannot pass takes no instruction.
    fn require_range(&mut self, op: BinaryOp, x: Value, [low, high]: [i128; 2]) {
        let [low, high] =
            [low.max(LEAST), high.min(GREATEST)].map(|end| self.builder.word(end as i64));
        for (lesser, greater) in [(x, low), (high, x)] {
            let is_outside = self.builder.binary(Op::Less, lesser, greater);
            self.refuse_overflow(op, is_outside);
        }
    }

    fn check_sum(&mut self, op: BinaryOp, [a, b]: [Value; 2], result: Value) {
        // The sum has a sign that neither of its terms has.
        let (sum, term) = if op == BinaryOp::Add { (result, a) } else { (a, result) };
        let [first, second] = [term, b].map(|term| self.builder.binary(Op::Xor, sum, term));
        let both = self.builder.binary(Op::And, first, second);
        let overflows = self.builder.with_bits(Op::Less, both, 0);
        self.refuse_overflow(op, overflows);
    }

    fn check_product(&mut self, [a, b]: [Value; 2], result: Value) {
        let [first, second] = [a, b].map(|x| self.builder.with_bits(Op::Add, x, 1 << 31));
        let either = self.builder.binary(Op::Or, first, second);
        let high_bits = self.builder.with_bits(Op::ShiftRight, either, 32);
        let are_short = self.builder.with_bits(Op::Equal, high_bits, 0);
        let is_long = self.builder.not(are_short);
        self.rarely(is_long, |unit| {
            // A product that has wrapped is far from the same product of floats.
            let (builder, float) = (&mut unit.builder, Type { element: Element::F64, lanes: 1 });
            let [a, b, result] = [a, b, result].map(|x| builder.retype(Op::Convert, x, float));
            let estimate = builder.binary(Op::Multiply, a, b);
            let error = builder.binary(Op::Subtract, estimate, result);
            let (error, most) = (
                builder.with_bits(Op::And, error, u64::MAX >> 1),
                builder.float(float, 2_f64.powi(63)),
            );
            let is_far = builder.binary(Op::LessEqual, most, error);
            unit.refuse_overflow(BinaryOp::Multiply, is_far);
        });
    }

    fn exact(&mut self, op: BinaryOp, [mut a, mut b]: [Value; 2]) -> Value {
        if op != BinaryOp::Subtract && self.known(a).is_some() {
            (a, b) = (b, a);
        }
        let ([p, q], [r, s]) = (self.builder.range(a), self.builder.range(b));
        let ends = match op {
            BinaryOp::Add => [p + r, q + s, 0, 0],
            BinaryOp::Subtract => [p - s, q - r, 0, 0],
            _ => [p * r, p * s, q * r, q * s],
        };
        let may_overflow = ends.iter().any(|end| !(LEAST..=GREATEST).contains(end));
        if may_overflow && r == s {
            let range = match op {
                BinaryOp::Add => [LEAST - r, GREATEST - r],
                BinaryOp::Subtract => [LEAST + r, GREATEST + r],
                _ if r > 0 => [LEAST / r, GREATEST / r],
                _ => [GREATEST / r, LEAST / r],
            };
            self.require_range(op, a, range);
        }
        let result = match op {
            BinaryOp::Add => self.builder.binary(Op::Add, a, b),
            BinaryOp::Subtract => self.builder.binary(Op::Subtract, a, b),
            _ => self.times(a, b),
        };
        match op {
            _ if !may_overflow || r == s => {}
            BinaryOp::Add | BinaryOp::Subtract => self.check_sum(op, [a, b], result),
            _ => self.check_product([a, b], result),
        }
        if op != BinaryOp::Subtract && p >= 0 && r >= 0 {
            let zero = self.builder.word(0);
            self.builder.assume_ordered(zero, result);
        }
        result
    }
}

impl LoopBuilder {
    /// The sum, difference or product of two 0-d `I64` arrays. The kernel fails if that does not fit.
    pub fn exact(&mut self, op: BinaryOp, operands: &[Held]) -> Held {
        let operands = self.integers(operands);
        Held::of_item(Item {
            dtype: DType::I64,
            value: self.unit.exact(op, [operands[0], operands[1]]),
        })
    }
}
