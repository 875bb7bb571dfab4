//! Arithmetic on words, simplified by what is known of them.

use smallvec::smallvec;

use super::Builder;
use crate::facts::{ANY, Sum, range_of};
use crate::{Op, Type, Value};

impl Builder {
    /// The least and the greatest value that a word can have here, as a signed number.
    pub fn range(&self, x: Value) -> [i128; 2] {
        if x.ty.is_word() { self.facts.range(self.as_sum(x)) } else { ANY }
    }

    /// An upper bound on the difference of two words, as signed numbers.
    pub fn excess(&self, a: Value, b: Value) -> i128 {
        self.facts.excess(self.as_sum(a), self.as_sum(b))
    }

    /// Takes it for granted, until the open arm or loop ends, that a `mask` is set.
    pub fn assume(&mut self, mask: Value) {
        if mask.ty.is_word() {
            self.note_truth(mask, true);
        }
    }

    /// As [`assume`](Self::assume), for the statement that the word `low` is at most `high`.
    pub fn assume_ordered(&mut self, low: Value, high: Value) {
        self.note(low, high, 0);
    }

    /// Takes it for granted that a word is never outside this range.
    pub fn assume_range(&mut self, x: Value, range: [i128; 2]) {
        if self.bits_of(x).is_none() {
            self.facts.set_range(x, range);
        }
    }

    fn note(&mut self, low: Value, high: Value, slack: i128) {
        self.facts.note(self.as_sum(low), self.as_sum(high), slack);
    }

    fn note_truth(&mut self, mask: Value, holds: bool) {
        if let Some(plain) = self.negation_of(mask) {
            return self.note_truth(plain, !holds);
        }
        let Some((op, &[a, b])) =
            self.definition(mask).filter(|(_, operands)| operands[0].ty.is_word())
        else {
            return;
        };
        match (op, holds) {
            (Op::And, true) | (Op::Or, false) => {
                [a, b].into_iter().for_each(|part| self.note_truth(part, holds))
            }
            (Op::Less, true) => self.note(a, b, -1),
            (Op::Less, false) => self.note(b, a, 0),
            (Op::Equal, true) => [(a, b), (b, a)].into_iter().for_each(|(a, b)| self.note(a, b, 0)),
            (Op::Equal, false) if self.excess(b, a) == 0 => self.note(b, a, -1),
            (Op::Equal, false) if self.excess(a, b) == 0 => self.note(a, b, -1),
            (Op::Below, true) if self.range(b)[0] >= 0 => {
                let zero = self.word(0);
                self.note(zero, a, 0);
                self.note(a, b, -1);
            }
            _ => {}
        }
    }

    fn as_sum(&self, x: Value) -> Sum {
        let signed = |x: Value| self.bits_of(x).map(|bits| i128::from(bits as i64));
        if let Some(offset) = signed(x) {
            return Sum { base: None, offset };
        }
        if let Some((Op::Add, &[base, term])) = self.definition(x)
            && let Some(offset) = signed(term)
        {
            let range = self.facts.range(Sum { base: Some(base), offset: 0 });
            if range_of(Op::Add, range, [offset; 2]) != ANY {
                return Sum { base: Some(base), offset };
            }
        }
        Sum { base: Some(x), offset: 0 }
    }

    /// `x` as another word plus a constant, where the sum may wrap.
    pub fn split(&self, x: Value) -> (Value, u64) {
        match self.definition(x) {
            Some((Op::Add, &[base, term])) => {
                self.bits_of(term).map_or((x, 0), |bits| (base, bits))
            }
            _ => (x, 0),
        }
    }

    pub(super) fn of_words(&mut self, op: Op, a: Value, b: Value) -> Value {
        let ((base, offset), constant) = (self.split(a), self.bits_of(b));
        match (op, constant) {
            _ if constant.is_some() && self.bits_of(a).is_some() => {
                return self.compute(op, a.ty, smallvec![a, b]);
            }
            (Op::Subtract, Some(bits)) => return self.with_bits(Op::Add, a, bits.wrapping_neg()),
            (Op::Add, Some(bits)) if base != a => {
                return self.with_bits(Op::Add, base, offset.wrapping_add(bits));
            }
            (Op::Subtract, None) if self.split(b).0 == base => {
                return self.word(offset.wrapping_sub(self.split(b).1) as i64);
            }
            (Op::Equal, Some(0)) => {
                if let Some((Op::Xor, &[x, y])) = self.definition(a)
                    && self.bits_of(y).is_none()
                {
                    return self.binary(Op::Equal, x, y);
                }
            }
            (Op::Or, Some(u64::MAX)) => return b,
            (Op::And | Op::Or, _) if a == b => return a,
            _ => {}
        }
        let (first, second) = (self.range(a), self.range(b));
        let mut range = range_of(op, first, second);
        let (above, below) = (|| self.excess(a, b), || self.excess(b, a));
        match op {
            Op::Less | Op::Below if op == Op::Less || first[0] >= 0 && second[0] >= 0 => {
                range = [-i128::from(below() > 0), -i128::from(above() < 0)];
            }
            Op::Equal if above() < 0 || below() < 0 => range = [0; 2],
            Op::Equal if above() == 0 && below() == 0 => range = [-1; 2],
            Op::Subtract if range != ANY => range = [range[0].max(-below()), range[1].min(above())],
            _ => {}
        }
        // Facts contradict each other only in code that never runs.
        if range[0] >= range[1] {
            return self.word(range[0] as i64);
        }
        let is_new = !self.available.contains_key(&(op, Type::WORD, smallvec![a, b]));
        let value = self.compute(op, Type::WORD, smallvec![a, b]);
        if is_new {
            self.facts.set_range(value, range);
        }
        value
    }

    pub(super) fn select_words(&mut self, mask: Value, yes: Value, no: Value) -> Value {
        let ([a, b], [c, d]) = (self.range(yes), self.range(no));
        let compared =
            self.definition(mask).filter(|(op, _)| *op == Op::Less).map(|(_, operands)| operands);
        let (is_least, is_greatest) = (compared == Some(&[yes, no]), compared == Some(&[no, yes]));
        match (self.excess(yes, no) <= 0, self.excess(no, yes) <= 0) {
            (true, _) if is_least || is_greatest => return if is_least { yes } else { no },
            (_, true) if is_least || is_greatest => return if is_least { no } else { yes },
            _ => {}
        }
        let is_new =
            !self.available.contains_key(&(Op::Select, Type::WORD, smallvec![mask, yes, no]));
        let value = self.compute(Op::Select, Type::WORD, smallvec![mask, yes, no]);
        if is_new {
            let least = if is_greatest { a.max(c) } else { a.min(c) };
            self.facts.set_range(value, [least, if is_least { b.min(d) } else { b.max(d) }]);
        }
        for end in [yes, no].into_iter().filter(|_| is_least || is_greatest) {
            if is_least { self.note(value, end, 0) } else { self.note(end, value, 0) }
        }
        value
    }

    /// The lesser of two signed words.
    pub fn least(&mut self, a: Value, b: Value) -> Value {
        let is_less = self.binary(Op::Less, a, b);
        self.select(is_less, a, b)
    }

    /// The greater of two signed words.
    pub fn greatest(&mut self, a: Value, b: Value) -> Value {
        let is_less = self.binary(Op::Less, a, b);
        self.select(is_less, b, a)
    }
}
