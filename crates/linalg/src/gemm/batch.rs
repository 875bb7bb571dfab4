//! Products of equal shapes and strides, laid out as nested loops.

use std::ops::Range;

use super::number::Number;
use super::product::Product;

/// A loop's length, and the strides of `[c, a, b]` along it, in elements.
pub type Loop = (usize, [isize; 3]);

/// The products found by moving `first` through nested `loops`. The last loop is the innermost.
pub struct Batch<'a, T> {
    /// The first product, to be run after `c` is scaled by `beta`. It adds to `c` unless `beta` is
    /// 0.
    pub first: Product<T>,
    pub beta: T,
    pub loops: &'a [Loop],
}

/// Evenly spaced products.
#[derive(Clone, Copy)]
pub struct Run {
    start: [isize; 3],
    pub len: usize,
    pub steps: [isize; 3],
}

impl Run {
    /// How far `[c, a, b]` have moved for the product at `index`.
    #[inline(always)]
    pub fn offsets(&self, index: usize) -> [isize; 3] {
        std::array::from_fn(|side| self.start[side] + index as isize * self.steps[side])
    }
}

impl<'a, T: Number> Batch<'a, T> {
    #[inline]
    pub fn new(first: Product<T>, beta: T, loops: &'a [Loop]) -> Self {
        Self { first: Product { accumulate: beta != T::ZERO, ..first }, beta, loops }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.loops.iter().map(|&(len, _)| len).product()
    }

    /// Covers the products at `indices` with runs.
    pub fn runs(&self, mut indices: Range<usize>) -> impl Iterator<Item = Run> {
        let (&(inner, steps), outer) = self.loops.split_last().unwrap_or((&(1, [0; 3]), &[]));
        std::iter::from_fn(move || {
            let index = indices.clone().next()?;
            let (mut rest, at) = (index / inner, index % inner);
            let mut start = steps.map(|step| step * at as isize);
            for &(len, steps) in outer.iter().rev() {
                start = Run { start, len, steps }.offsets(rest % len);
                rest /= len;
            }
            let len = indices.len().min(inner - at);
            indices.start += len;
            Some(Run { start, len, steps })
        })
    }

    /// The offsets of each of the products at `indices`.
    pub fn offsets(&self, indices: Range<usize>) -> impl Iterator<Item = [isize; 3]> {
        self.runs(indices).flat_map(|run| (0..run.len).map(move |index| run.offsets(index)))
    }
}
