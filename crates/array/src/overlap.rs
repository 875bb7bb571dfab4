//! Whether two arrays have a byte in common.
//!
//! As in NumPy, the question becomes an equation in bounded integers: some number of steps along
//! each axis of either array must add up to the distance between the two.

use std::collections::BTreeMap;

use polyad_core::Dense;

use crate::Array;

impl Array {
    /// Whether some element of one array lies on an element of the other. The search can take
    /// exponential time for contrived strides, so it gives `None` after `max_work` candidates.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let x = array![1, 2, 3, 4];
    /// let (even, odd) = (x.slice(s![..;2])?, x.slice(s![1..;2])?);
    /// assert!(even.may_share_memory(&odd));
    /// assert_eq!(even.shares_memory(&odd, 100), Some(false));
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn shares_memory(&self, other: &Array, mut max_work: usize) -> Option<bool> {
        let Some((a, b)) = self.dense().zip(other.dense()).filter(|_| self.may_share_memory(other))
        else {
            return Some(false);
        };
        let address = |x: &Dense, element: usize| {
            (x.buffer().data().addr() + element * x.dtype().itemsize()) as i128
        };
        let gap = address(b, b.layout().span().end) - address(a, a.layout().span().start);
        // Counting in the largest unit that fits keeps the steps' common divisors large.
        let unit = gcd(gcd(self.itemsize() as i128, other.itemsize() as i128), gap);
        let mut counts = BTreeMap::<i128, i128>::new();
        for x in [self, other] {
            let width = x.itemsize() as i128 / unit;
            let axes = x.strides().iter().zip(x.shape());
            let axes = axes.map(|(&stride, &len)| ((stride as i128).abs() * width, len as i128));
            for (step, len) in axes.chain([(1, width)]).filter(|&(step, len)| step > 0 && len > 1) {
                *counts.entry(step).or_default() += len - 1;
            }
        }
        let (mut terms, mut divisor, mut reach) = (Vec::new(), 0, 0);
        for (step, most) in counts {
            terms.push(Term { step, most, divisor, reach });
            (divisor, reach) = (gcd(divisor, step), reach + step * most);
        }
        can_reach(&terms, gap / unit - 1, &mut max_work)
    }
}

/// A step that may be taken up to `most` times.
struct Term {
    step: i128,
    most: i128,
    /// The greatest common divisor of all shorter steps, or zero if there are none.
    divisor: i128,
    /// How far all shorter steps lead together.
    reach: i128,
}

/// Whether the `terms`, which are sorted by step, can add up to `distance`.
fn can_reach(terms: &[Term], distance: i128, work: &mut usize) -> Option<bool> {
    let Some((&Term { step, most, divisor, reach }, shorter)) = terms.split_last() else {
        return Some(distance == 0);
    };
    let common = gcd(step, divisor);
    if distance % common != 0 {
        return Some(false);
    }
    // What is left must be within the reach of the shorter steps, and a multiple of their divisor.
    let least = -(reach - distance).min(0).div_euclid(step);
    let period = (divisor / common).max(1);
    let residue = distance / common % period * inverse(step / common, period);
    let mut count = least + (residue - least).rem_euclid(period);
    while count <= most.min(distance / step) {
        *work = work.checked_sub(1)?;
        if can_reach(shorter, distance - count * step, work)? {
            return Some(true);
        }
        count += period;
    }
    Some(false)
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// The inverse of `value` modulo a coprime `modulus`, by the extended Euclidean algorithm.
fn inverse(value: i128, modulus: i128) -> i128 {
    let (mut last, mut next) = ((modulus, 0), (value % modulus, 1));
    while next.0 != 0 {
        let quotient = last.0 / next.0;
        (last, next) = (next, (last.0 - quotient * next.0, last.1 - quotient * next.1));
    }
    last.1
}
