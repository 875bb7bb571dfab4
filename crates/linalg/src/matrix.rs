//! Strided views of matrices.

use std::marker::PhantomData;
use std::ops::Range;

/// Where a matrix's elements lie. On its own it promises nothing about that memory.
#[derive(Clone, Copy, Debug)]
pub struct RawMat<T> {
    pub ptr: *mut T,
    pub rows: usize,
    pub cols: usize,
    pub row_stride: isize,
    pub col_stride: isize,
}

// SAFETY: this is only an address. Code that dereferences it must uphold V1 and V2.
unsafe impl<T: Send + Sync> Send for RawMat<T> {}
// SAFETY: as above.
unsafe impl<T: Send + Sync> Sync for RawMat<T> {}

impl<T> RawMat<T> {
    #[inline(always)]
    pub fn row_major(ptr: *mut T, rows: usize, cols: usize, row_stride: usize) -> Self {
        Self { ptr, rows, cols, row_stride: row_stride as isize, col_stride: 1 }
    }

    /// Contiguous rows that start `row_stride` apart in `buffer`. They keep V2 while nothing else
    /// uses `buffer`.
    ///
    /// # Panics
    /// If the rows would overlap or not fit.
    #[inline(always)]
    pub fn within(buffer: &mut [T], rows: usize, cols: usize, row_stride: usize) -> Self {
        assert!(cols <= row_stride && rows * row_stride <= buffer.len());
        Self::row_major(buffer.as_mut_ptr(), rows, cols, row_stride)
    }

    /// Sets the stride of any axis of length one to 1, so that it is treated as contiguous.
    #[inline(always)]
    pub fn normalised(self) -> Self {
        let row_stride = if self.rows == 1 { 1 } else { self.row_stride };
        let col_stride = if self.cols == 1 { 1 } else { self.col_stride };
        Self { row_stride, col_stride, ..self }
    }

    #[inline(always)]
    pub fn at(&self, row: usize, col: usize) -> *mut T {
        self.ptr.wrapping_offset(row as isize * self.row_stride + col as isize * self.col_stride)
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        let Self { ptr, rows, cols, row_stride, col_stride } = self;
        Self { ptr, rows: cols, cols: rows, row_stride: col_stride, col_stride: row_stride }
    }

    #[inline(always)]
    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        debug_assert!(rows.end <= self.rows && cols.end <= self.cols);
        Self { ptr: self.at(rows.start, cols.start), rows: rows.len(), cols: cols.len(), ..self }
    }

    #[inline(always)]
    pub fn shifted(self, offset: isize) -> Self {
        Self { ptr: self.ptr.wrapping_offset(offset), ..self }
    }
}

/// A strided matrix to read. Strides count elements and may be negative or zero.
///
/// Invariant V1: for `'a`, each element in range is aligned, initialised, readable and inside one
/// allocation, and no [`MatMut`] includes it.
#[derive(Clone, Copy, Debug)]
pub struct MatRef<'a, T> {
    pub(crate) raw: RawMat<T>,
    borrow: PhantomData<&'a [T]>,
}

/// A strided matrix to write. Strides count elements and may be negative.
///
/// Invariant V2: for `'a`, each element in range is aligned, writable and inside one allocation,
/// has an address of its own, and is reached only through this view.
#[derive(Debug)]
pub struct MatMut<'a, T> {
    pub(crate) raw: RawMat<T>,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T> MatRef<'a, T> {
    /// The matrix whose element `(i, j)` lies at `ptr + i * row_stride + j * col_stride`.
    ///
    /// # Safety
    /// V1 must hold.
    #[inline]
    pub unsafe fn from_raw_parts(
        ptr: *const T,
        rows: usize,
        cols: usize,
        row_stride: isize,
        col_stride: isize,
    ) -> Self {
        let raw = RawMat { ptr: ptr.cast_mut(), rows, cols, row_stride, col_stride };
        Self { raw, borrow: PhantomData }
    }

    /// Views `data` as one row after another.
    ///
    /// # Panics
    /// If `data` does not hold exactly `rows * cols` elements.
    pub fn row_major(data: &'a [T], rows: usize, cols: usize) -> Self {
        assert_fills(data.len(), rows, cols);
        let raw = RawMat::row_major(data.as_ptr().cast_mut(), rows, cols, cols);
        Self { raw, borrow: PhantomData }
    }

    /// The same elements with rows and columns exchanged.
    pub fn transposed(self) -> Self {
        Self { raw: self.raw.transposed(), ..self }
    }
}

impl<'a, T> MatMut<'a, T> {
    /// The matrix whose element `(i, j)` lies at `ptr + i * row_stride + j * col_stride`.
    ///
    /// # Safety
    /// V2 must hold, and the elements must be initialised if the view goes to an operation that
    /// reads them.
    #[inline]
    pub unsafe fn from_raw_parts(
        ptr: *mut T,
        rows: usize,
        cols: usize,
        row_stride: isize,
        col_stride: isize,
    ) -> Self {
        Self { raw: RawMat { ptr, rows, cols, row_stride, col_stride }, borrow: PhantomData }
    }

    /// Views `data` as one row after another.
    ///
    /// # Panics
    /// If `data` does not hold exactly `rows * cols` elements.
    pub fn row_major(data: &'a mut [T], rows: usize, cols: usize) -> Self {
        assert_fills(data.len(), rows, cols);
        Self { raw: RawMat::row_major(data.as_mut_ptr(), rows, cols, cols), borrow: PhantomData }
    }

    /// The same elements with rows and columns exchanged.
    pub fn transposed(self) -> Self {
        Self { raw: self.raw.transposed(), ..self }
    }
}

fn assert_fills(len: usize, rows: usize, cols: usize) {
    assert!(rows.checked_mul(cols) == Some(len), "cannot view {len} elements as ({rows}, {cols})");
}
