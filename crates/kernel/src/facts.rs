//! What is known of a kernel's words while it is built. This removes most checks of indices.

use crate::{Op, Value};

/// The least and the greatest value of a signed word.
pub(crate) type Range = [i128; 2];

pub(crate) const ANY: Range = [i64::MIN as i128, i64::MAX as i128];

/// A word, as another word plus a constant. The sum does not wrap.
#[derive(Clone, Copy)]
pub(crate) struct Sum {
    /// `None` stands for zero.
    pub base: Option<Value>,
    pub offset: i128,
}

/// The statement `low <= high + slack`.
struct Inequality {
    low: Option<Value>,
    high: Option<Value>,
    slack: i128,
}

#[derive(Default)]
pub(crate) struct Facts {
    /// For each value, the range that it had when it was computed.
    ranges: Vec<Range>,
    /// What holds at this point, oldest first.
    inequalities: Vec<Inequality>,
}

impl Facts {
    /// Only so many of the latest inequalities are consulted, which keeps building linear.
    const RECENT: usize = 48;
    /// The longest chain of inequalities that is followed.
    const LONGEST_CHAIN: usize = 3;

    pub(crate) fn set_range(&mut self, value: Value, range: Range) {
        self.ranges.resize(self.ranges.len().max(value.index() + 1), ANY);
        self.ranges[value.index()] = range;
    }

    /// The number of inequalities, to [forget](Self::forget_after) later ones by.
    pub(crate) fn count(&self) -> usize {
        self.inequalities.len()
    }

    pub(crate) fn forget_after(&mut self, count: usize) {
        self.inequalities.truncate(count);
    }

    /// Notes that `low <= high + slack`.
    pub(crate) fn note(&mut self, low: Sum, high: Sum, slack: i128) {
        if self.excess(low, high) > slack {
            let slack = slack + high.offset - low.offset;
            self.inequalities.push(Inequality { low: low.base, high: high.base, slack });
        }
    }

    pub(crate) fn range(&self, x: Sum) -> Range {
        let zero = Sum { base: None, offset: 0 };
        [(-self.excess(zero, x)).max(ANY[0]), self.excess(x, zero).min(ANY[1])]
    }

    /// An upper bound on `a - b`.
    pub(crate) fn excess(&self, a: Sum, b: Sum) -> i128 {
        self.between(a.base, b.base, Self::LONGEST_CHAIN) + a.offset - b.offset
    }

    fn between(&self, a: Option<Value>, b: Option<Value>, steps: usize) -> i128 {
        if a == b {
            return 0;
        }
        let own = |x: Option<Value>| {
            x.map_or([0; 2], |x| self.ranges.get(x.index()).copied().unwrap_or(ANY))
        };
        let mut least = own(a)[1] - own(b)[0];
        let recent = self.inequalities.iter().rev().take(Self::RECENT);
        for &Inequality { low, high, slack } in recent.take_while(|_| steps > 0) {
            // Zero is in too many inequalities to start a chain from.
            if low == a && a.is_some() {
                least = least.min(slack + self.between(high, b, steps - 1));
            } else if high == b && a.is_none() {
                least = least.min(slack + self.between(a, low, steps - 1));
            }
        }
        least
    }
}

/// The range of `op` of two words that have these ranges.
pub(crate) fn range_of(op: Op, [a, b]: Range, [c, d]: Range) -> Range {
    let hull = |ends: [i128; 4]| {
        [ends.into_iter().fold(ends[0], i128::min), ends.into_iter().fold(ends[0], i128::max)]
    };
    let is_fixed = c == d && (0..64).contains(&c);
    let range = match op {
        Op::Add => [a + c, b + d],
        Op::Subtract => [a - d, b - c],
        Op::Multiply => hull([a * c, a * d, b * c, b * d]),
        Op::Divide if c > 0 => hull([a / c, a / d, b / c, b / d]),
        Op::And if a >= 0 && c >= 0 => [0, b.min(d)],
        Op::And if a >= 0 || c >= 0 => [0, if a >= 0 { b } else { d }],
        Op::Or | Op::Xor if a >= 0 && c >= 0 => {
            [0, (b.max(d) as u128 + 1).next_power_of_two() as i128 - 1]
        }
        Op::ShiftLeft if is_fixed => [a << c, b << c],
        Op::ShiftRightSigned if is_fixed => [a >> c, b >> c],
        Op::ShiftRight if is_fixed && a >= 0 => [a >> c, b >> c],
        Op::Equal | Op::Less | Op::Below => [-1, 0],
        _ => ANY,
    };
    if range[0] < ANY[0] || range[1] > ANY[1] { ANY } else { range }
}
