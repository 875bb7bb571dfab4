//! One product, its parts, and the scalar arithmetic that every method shares.

use std::ops::Range;

use super::number::Number;
use crate::matrix::RawMat;

/// One running sum is accurate only while it has no more terms than this.
pub const MAX_NAIVE_TERMS: usize = 16;

/// `c = alpha * a * b`, or `c += alpha * a * b`.
///
/// Invariants:
/// - P1: `c` is `(m, n)`, `a` is `(m, k)` and `b` is `(k, n)`. `new` checks it and each method
///   keeps it.
/// - P2, promised by whoever runs the product: `a` and `b` keep V1, `c` keeps V2, and `c` is
///   initialised if `accumulate` is set. A transposed product or a block inherits it, provided
///   that blocks which run at the same time share no element of `c`.
#[derive(Clone, Copy)]
pub struct Product<T> {
    pub c: RawMat<T>,
    pub a: RawMat<T>,
    pub b: RawMat<T>,
    pub alpha: T,
    pub accumulate: bool,
    /// If set, element `(i, j)` of `c` is not needed where `j < i + diagonal`, and may be left with
    /// any value or uninitialised. A method must skip the same elements in each pass over the
    /// terms.
    pub diagonal: Option<isize>,
}

/// The lengths of an `(m, k)` by `(k, n)` product.
#[derive(Clone, Copy)]
pub struct Size {
    pub m: usize,
    pub n: usize,
    pub k: usize,
}

impl<T: Number> Product<T> {
    #[inline]
    pub fn new(c: RawMat<T>, a: RawMat<T>, b: RawMat<T>, alpha: T) -> Self {
        if (c.rows, c.cols, a.cols) != (a.rows, b.cols, b.rows) {
            shape_mismatch([c, a, b].map(|matrix| (matrix.rows, matrix.cols)));
        }
        let (c, a, b) = (c.normalised(), a.normalised(), b.normalised());
        Self { c, a, b, alpha, accumulate: false, diagonal: None }
    }

    pub fn size(&self) -> Size {
        Size { m: self.c.rows, n: self.c.cols, k: self.a.cols }
    }

    /// The same work, seen as `cᵀ = bᵀ aᵀ`.
    pub fn transposed(&self) -> Self {
        let (c, a, b) = (self.c.transposed(), self.b.transposed(), self.a.transposed());
        Self { c, a, b, diagonal: None, ..*self }
    }

    #[inline(always)]
    pub fn shifted(&self, [c, a, b]: [isize; 3]) -> Self {
        Self { c: self.c.shifted(c), a: self.a.shifted(a), b: self.b.shifted(b), ..*self }
    }

    /// The work for one block of `c`.
    #[inline(always)]
    pub fn block(&self, rows: Range<usize>, cols: Range<usize>) -> Self {
        let all = 0..self.a.cols;
        Self {
            diagonal: self.diagonal.map(|at| at + rows.start as isize - cols.start as isize),
            c: self.c.block(rows.clone(), cols.clone()),
            a: self.a.block(rows, all.clone()),
            b: self.b.block(all, cols),
            ..*self
        }
    }

    /// The work for some terms of every sum. It inherits P2 once the earlier terms have run.
    pub fn terms(&self, terms: Range<usize>) -> Self {
        Self {
            accumulate: self.accumulate || terms.start > 0,
            a: self.a.block(0..self.a.rows, terms.clone()),
            b: self.b.block(terms, 0..self.b.cols),
            ..*self
        }
    }

    /// The first column of `row` that must be computed, perhaps past the last.
    pub fn first_wanted(&self, row: usize) -> usize {
        self.diagonal.map_or(0, |at| row.saturating_add_signed(at))
    }

    /// How many rows have a column that must be computed.
    pub fn wanted_rows(&self) -> usize {
        let wanted = self.diagonal.map(|at| self.c.cols.saturating_add_signed(-at));
        wanted.map_or(self.c.rows, |rows| rows.min(self.c.rows))
    }

    /// Puts a finished sum into `c`.
    ///
    /// # Safety
    /// P2 must hold and the element must be in range.
    #[inline(always)]
    pub unsafe fn store_sum(&self, row: usize, col: usize, sum: T) {
        // Multiplying by `1 + 0i` would turn an infinity into NaN.
        let value = if self.alpha == T::ONE { sum } else { self.alpha.times(sum) };
        let target = self.c.at(row, col);
        // SAFETY: by P2 the element is ours, and initialised if it is read.
        unsafe { target.write(if self.accumulate { target.read().plus(value) } else { value }) }
    }

    /// Computes the product by its definition, which needs no preparation at all.
    ///
    /// # Safety
    /// P2 must hold.
    #[inline(never)]
    pub unsafe fn run_naive(&self) {
        self.with_constant_k(
            #[inline(always)]
            |k| {
                for row in 0..self.c.rows {
                    // SAFETY: the caller upholds P2, and the rest is by P1.
                    (0..self.c.cols).for_each(|col| unsafe { self.sum_naive(row, col, k) });
                }
            },
        );
    }

    /// Calls `work` with the inner length. Lengths 2 to 4, common in geometry, are passed as
    /// constants so that their sums unroll.
    #[inline(always)]
    pub fn with_constant_k(&self, work: impl Fn(usize)) {
        match self.a.cols {
            2 => work(2),
            3 => work(3),
            4 => work(4),
            k => work(k),
        }
    }

    /// Computes one element of `c` by its definition.
    ///
    /// # Safety
    /// P2 must hold, the element must be in range, and `k` must be the inner length.
    #[inline(always)]
    pub unsafe fn sum_naive(&self, row: usize, col: usize, k: usize) {
        // SAFETY: the indices are in range, so P2 covers them.
        unsafe {
            let term = |p| self.a.at(row, p).read().times(self.b.at(p, col).read());
            self.store_sum(row, col, (0..k).map(term).fold(T::ZERO, T::plus));
        }
    }

    /// `c *= factor`, where a factor of zero overwrites `c` without reading it.
    ///
    /// # Safety
    /// `c` must keep V2, and be initialised unless `factor` is zero.
    pub unsafe fn scale_output(&self, factor: T) {
        let c = if self.c.row_stride == 1 { self.c.transposed() } else { self.c };
        for row in 0..c.rows {
            for target in (0..c.cols).map(|col| c.at(row, col)) {
                // SAFETY: the element is in range, so V2 covers it.
                unsafe {
                    target.write(if factor == T::ZERO { factor } else { factor.times(*target) });
                }
            }
        }
    }
}

#[cold]
fn shape_mismatch([c, a, b]: [(usize, usize); 3]) -> ! {
    panic!("gemm: cannot multiply {a:?} by {b:?} into {c:?}")
}
