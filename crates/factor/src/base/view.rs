//! Views of matrices whose rows are contiguous.

use std::marker::PhantomData;
use std::ops::{Bound, Index, IndexMut, Range, RangeBounds};

use polyad_linalg::{MatMut, MatRef};

use super::Scalar;

/// A matrix to read.
///
/// Invariant R1: for `'a`, each of the `height` runs of `width` items that start `stride` apart is
/// initialised, readable, inside one allocation and written by nobody. They do not overlap.
#[derive(Clone, Copy)]
pub struct Rows<'a, T> {
    grid: Grid<T>,
    borrow: PhantomData<&'a [T]>,
}

/// A matrix to write.
///
/// Invariant R2: as R1, but the rows are writable and reached only through this view.
pub struct RowsMut<'a, T> {
    grid: Grid<T>,
    borrow: PhantomData<&'a mut [T]>,
}

struct Grid<T> {
    ptr: *mut T,
    height: usize,
    width: usize,
    stride: usize,
}

// SAFETY: this is only an address. The views uphold R1 and R2, and their `borrow` fields make them
// `Send` and `Sync` exactly when a slice is.
unsafe impl<T> Send for Grid<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Grid<T> {}

impl<T> Clone for Grid<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Grid<T> {}

impl<T> Grid<T> {
    #[inline(always)]
    fn within(buffer: *mut [T], height: usize, width: usize, stride: usize) -> Self {
        assert!(width <= stride && height.saturating_mul(stride) <= buffer.len());
        Self { ptr: buffer.cast(), height, width, stride }
    }

    #[inline(always)]
    fn row(self, row: usize) -> *mut [T] {
        assert!(row < self.height);
        std::ptr::slice_from_raw_parts_mut(self.ptr.wrapping_add(row * self.stride), self.width)
    }

    #[inline(always)]
    fn block(self, rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> Self {
        let (rows, cols) = (checked(rows, self.height), checked(cols, self.width));
        let ptr = self.ptr.wrapping_add(rows.start * self.stride + cols.start);
        Self { ptr, height: rows.end - rows.start, width: cols.end - cols.start, ..self }
    }
}

#[inline(always)]
fn checked(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last + 1,
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    assert!(start <= end && end <= len);
    start..end
}

impl<'a, T> Rows<'a, T> {
    #[inline(always)]
    pub fn within(buffer: &'a [T], height: usize, width: usize, stride: usize) -> Self {
        let buffer = std::ptr::from_ref(buffer).cast_mut();
        Self { grid: Grid::within(buffer, height, width, stride), borrow: PhantomData }
    }

    #[inline(always)]
    pub fn packed(buffer: &'a [T], height: usize, width: usize) -> Self {
        Self::within(buffer, height, width, width)
    }

    #[inline(always)]
    pub fn height(&self) -> usize {
        self.grid.height
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.grid.width
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [T] {
        // SAFETY: the row is in range, so R1 covers it.
        unsafe { &*self.grid.row(row) }
    }

    #[inline(always)]
    pub fn block(&self, rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> Self {
        Self { grid: self.grid.block(rows, cols), borrow: PhantomData }
    }

    #[inline(always)]
    pub fn strided(&self) -> MatRef<'a, T> {
        let Grid { ptr, height, width, stride } = self.grid;
        // SAFETY: R1 implies V1.
        unsafe { MatRef::from_raw_parts(ptr, height, width, stride as isize, 1) }
    }
}

impl<'a, T> RowsMut<'a, T> {
    /// The caller must show that `grid` keeps R2 for `'a`.
    #[inline(always)]
    fn over(grid: Grid<T>) -> Self {
        Self { grid, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn within(buffer: &'a mut [T], height: usize, width: usize, stride: usize) -> Self {
        Self::over(Grid::within(buffer, height, width, stride))
    }

    #[inline(always)]
    pub fn packed(buffer: &'a mut [T], height: usize, width: usize) -> Self {
        Self::within(buffer, height, width, width)
    }

    #[inline(always)]
    pub fn height(&self) -> usize {
        self.grid.height
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.grid.width
    }

    #[inline(always)]
    pub fn view(&self) -> Rows<'_, T> {
        Rows { grid: self.grid, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn reborrow(&mut self) -> RowsMut<'_, T> {
        RowsMut::over(self.grid)
    }

    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [T] {
        self.reborrow().into_row(row)
    }

    #[inline(always)]
    pub fn into_row(self, row: usize) -> &'a mut [T] {
        // SAFETY: the row is in range, so R2 covers it.
        unsafe { &mut *self.grid.row(row) }
    }

    /// Several different rows at once.
    #[inline(always)]
    pub fn rows<const N: usize>(&mut self, rows: [usize; N]) -> [&mut [T]; N] {
        let mut slices = rows.map(|_| <&mut [T]>::default());
        for index in 0..N {
            (0..index).for_each(|earlier| assert!(rows[earlier] != rows[index]));
            // SAFETY: the rows are in range and differ, so by R2 they are ours and disjoint.
            slices[index] = unsafe { &mut *self.grid.row(rows[index]) };
        }
        slices
    }

    #[inline(always)]
    pub fn block(
        &mut self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> RowsMut<'_, T> {
        self.reborrow().into_block(rows, cols)
    }

    #[inline(always)]
    pub fn into_block(self, rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> Self {
        Self::over(self.grid.block(rows, cols))
    }

    #[inline(always)]
    pub fn split_rows(self, at: usize) -> (Self, Self) {
        (Self::over(self.grid.block(..at, ..)), Self::over(self.grid.block(at.., ..)))
    }

    #[inline(always)]
    pub fn split_cols(self, at: usize) -> (Self, Self) {
        (Self::over(self.grid.block(.., ..at)), Self::over(self.grid.block(.., at..)))
    }

    /// Cuts the first `count` rows off this view.
    #[inline(always)]
    pub fn take_rows(&mut self, count: usize) -> Self {
        let taken;
        (taken, *self) = Self::over(self.grid).split_rows(count);
        taken
    }

    /// Blocks of `height` rows, the last perhaps of fewer, each with the index of its first row.
    pub fn bands(self, height: usize) -> impl ExactSizeIterator<Item = (usize, Self)> {
        (0..self.height()).step_by(height.max(1)).map(move |start| {
            (start, Self::over(self.grid.block(start..self.grid.height.min(start + height), ..)))
        })
    }

    /// Blocks of `width` columns, the last perhaps of fewer, each with the index of its first.
    pub fn strips(self, width: usize) -> impl ExactSizeIterator<Item = (usize, Self)> {
        (0..self.width()).step_by(width.max(1)).map(move |start| {
            (start, Self::over(self.grid.block(.., start..self.grid.width.min(start + width))))
        })
    }

    /// Distributes the whole bands of `height` rows cyclically among `threads`, skipping those that
    /// lie above row `from`. A band goes to the same thread whatever `from` is, so it stays in one
    /// core's cache.
    pub fn cyclic_bands(
        self,
        height: usize,
        from: usize,
        threads: usize,
    ) -> impl ExactSizeIterator<Item = CyclicBands<'a, T>> {
        let first = from / height;
        (0..threads).map(move |thread| {
            let band = first + (thread + threads - first % threads) % threads;
            CyclicBands {
                all: Self::over(self.grid),
                next: band * height,
                height,
                step: threads * height,
            }
        })
    }

    #[inline(always)]
    pub fn strided(self) -> MatMut<'a, T> {
        let Grid { ptr, height, width, stride } = self.grid;
        // SAFETY: R2 implies V2, and the elements are initialised.
        unsafe { MatMut::from_raw_parts(ptr, height, width, stride as isize, 1) }
    }
}

impl<T: Scalar> RowsMut<'_, T> {
    pub fn fill_zero(&mut self) {
        (0..self.height()).for_each(|row| self.row(row).fill(T::ZERO));
    }

    /// Ones on the diagonal and zeros elsewhere, whatever the shape.
    pub fn fill_identity(&mut self) {
        self.fill_zero();
        (0..self.height().min(self.width())).for_each(|index| self[(index, index)] = T::ONE);
    }
}

/// Some evenly spaced bands of a matrix, each with the index of its first row.
pub struct CyclicBands<'a, T> {
    /// Other threads hold the same view, so it keeps R2 only for this thread's bands.
    all: RowsMut<'a, T>,
    next: usize,
    height: usize,
    step: usize,
}

impl<'a, T> Iterator for CyclicBands<'a, T> {
    type Item = (usize, RowsMut<'a, T>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let rows = self.next..self.next + self.height;
        self.next += self.step;
        (rows.end <= self.all.height())
            .then(|| (rows.start, RowsMut::over(self.all.grid.block(rows, ..))))
    }
}

impl<T> Index<(usize, usize)> for Rows<'_, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, (row, col): (usize, usize)) -> &T {
        &self.row(row)[col]
    }
}

impl<T> Index<(usize, usize)> for RowsMut<'_, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, (row, col): (usize, usize)) -> &T {
        &self.view().row(row)[col]
    }
}

impl<T> IndexMut<(usize, usize)> for RowsMut<'_, T> {
    #[inline(always)]
    fn index_mut(&mut self, (row, col): (usize, usize)) -> &mut T {
        &mut self.row(row)[col]
    }
}
