//! What the routines take: stacks of matrices, and choices about them.

use super::Rows;

/// Matrices of one shape that lie one after another, each one row after another.
#[derive(Clone, Copy, Debug)]
pub struct Stack<'a, T> {
    pub(crate) data: &'a [T],
    pub(crate) count: usize,
    pub(crate) rows: usize,
    pub(crate) cols: usize,
}

/// One half of a square matrix, with the diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangle {
    /// The diagonal and what lies below it.
    Lower,
    /// The diagonal and what lies above it.
    Upper,
}

/// Where the diagonal of a triangular matrix comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Diagonal {
    /// It is read from the matrix.
    Stored,
    /// It is all ones, whatever the matrix holds.
    Unit,
}

/// How many vectors a factorisation of an `(m, n)` matrix returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vectors {
    /// None; their outputs must be empty.
    None,
    /// `min(m, n)` of them.
    Thin,
    /// A whole basis.
    Full,
}

impl Vectors {
    /// The count for vectors of length `len`, where `thin` is `min(m, n)`.
    pub fn count(self, thin: usize, len: usize) -> usize {
        match self {
            Self::None => 0,
            Self::Thin => thin,
            Self::Full => len,
        }
    }
}

impl<'a, T> Stack<'a, T> {
    /// Views `data` as a C-ordered array of shape `(count, rows, cols)`.
    ///
    /// # Panics
    /// If `data` has another length.
    #[inline]
    pub fn new(data: &'a [T], count: usize, rows: usize, cols: usize) -> Self {
        assert_holds(data, [count, rows, cols]);
        Self { data, count, rows, cols }
    }

    /// The matrix at `index`. A stack of one is broadcast.
    #[inline]
    pub(crate) fn matrix(&self, index: usize) -> Rows<'a, T> {
        let len = self.rows * self.cols;
        let start = if self.count == 1 { 0 } else { index * len };
        Rows::packed(&self.data[start..start + len], self.rows, self.cols)
    }

    /// The side of matrices that must be square.
    #[inline]
    pub(crate) fn side(&self) -> usize {
        assert!(self.rows == self.cols, "a ({}, {}) matrix is not square", self.rows, self.cols);
        self.rows
    }

    /// The count of systems `self · x = b` to solve, after checking that the shapes agree.
    #[inline]
    pub(crate) fn systems(&self, b: &Self, x: &[T]) -> usize {
        let count = if self.count == 1 { b.count } else { self.count };
        assert!(b.rows == self.side() && (b.count == count || b.count == 1), "unequal stacks");
        assert_holds(x, [count, b.rows, b.cols]);
        // With no right-hand sides, each matrix only has to be checked once for being singular.
        if b.cols == 0 { count.min(self.count) } else { count }
    }
}

#[inline]
#[track_caller]
pub(crate) fn assert_holds<T>(data: &[T], shape: [usize; 3]) {
    let len = shape.into_iter().fold(1, usize::saturating_mul);
    assert!(len == data.len(), "cannot view {} elements as {shape:?}", data.len());
}
