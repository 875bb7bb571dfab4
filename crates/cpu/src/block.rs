//! The forms in which drivers pass memory around: addresses, tiles and slices.

use bytemuck::Pod;
pub(crate) use polyad_core::planner::Extent;
use polyad_core::{DType, Dense, Layout, Operand, Order};
use polyad_runtime::{Result, Scratch};

/// The address of an element, and its dtype.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor {
    pub(crate) address: *mut u8,
    pub(crate) dtype: DType,
}

// SAFETY: it is only an address. Drivers give each task its own part of the result to write.
unsafe impl Send for Cursor {}
// SAFETY: as above.
unsafe impl Sync for Cursor {}

impl Cursor {
    /// The operand's first element.
    #[inline]
    pub(crate) fn new(operand: Operand) -> Self {
        Self { address: operand.first().cast_mut(), dtype: operand.dtype() }
    }

    /// The element that lies `elements` further on.
    #[inline]
    pub(crate) fn offset(self, elements: isize) -> Self {
        let bytes = elements.wrapping_mul(self.dtype.itemsize() as isize);
        Self { address: self.address.wrapping_offset(bytes), ..self }
    }

    /// The tile that starts here and has these strides.
    #[inline]
    pub(crate) fn block(self, row: isize, column: isize) -> Block {
        Block { first: self, row, column }
    }
}

/// Where a driver writes its result.
#[derive(Clone, Copy)]
pub(crate) struct Out<'a> {
    pub(crate) first: Cursor,
    pub(crate) layout: &'a Layout,
}

impl<'a> Out<'a> {
    #[inline]
    pub(crate) fn new(elements: Operand<'a>) -> Self {
        Self { first: Cursor::new(elements), layout: elements.layout() }
    }
}

/// A tile in memory: its first element, and the strides between its rows and between its columns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    pub(crate) first: Cursor,
    pub(crate) row: isize,
    pub(crate) column: isize,
}

impl Block {
    /// Rows of `extent.columns` elements, one straight after the other.
    #[inline]
    pub(crate) fn packed(address: *mut u8, dtype: DType, extent: Extent) -> Self {
        Cursor { address, dtype }.block(extent.columns as isize, 1)
    }

    #[inline]
    pub(crate) fn is_packed(&self, extent: Extent) -> bool {
        self.column == 1 && (extent.rows == 1 || self.row == extent.columns as isize)
    }

    #[inline]
    pub(crate) fn row_address(&self, row: usize) -> *mut u8 {
        self.first.offset(row as isize * self.row).address
    }

    #[inline]
    pub(crate) fn transposed(self) -> Self {
        self.first.block(self.column, self.row)
    }
}

/// A [`Block`] of a known item size, which need not be aligned.
#[derive(Clone, Copy)]
pub(crate) struct Grid<T> {
    pub(crate) first: *mut T,
    pub(crate) row: isize,
    pub(crate) column: isize,
}

impl<T> Grid<T> {
    #[inline(always)]
    pub(crate) fn new(block: Block) -> Self {
        Self { first: block.first.address.cast(), row: block.row, column: block.column }
    }

    #[inline(always)]
    pub(crate) fn at(&self, row: usize, column: usize) -> *mut T {
        self.first.wrapping_offset(row as isize * self.row + column as isize * self.column)
    }

    /// As [`at`](Self::at). Only with this does the compiler vectorise a loop of constant stride.
    ///
    /// # Safety
    /// The element exists.
    #[inline(always)]
    pub(crate) unsafe fn element(&self, row: usize, column: usize) -> *mut T {
        // SAFETY: the caller's promise.
        unsafe { self.first.offset(row as isize * self.row).offset(column as isize * self.column) }
    }
}

/// A row of this length is worth a kernel call of its own. Shorter rows are packed together first.
pub(crate) const LONG_ROW: usize = 48;

/// Lends `work` `N` regions of scratch of the given sizes in bytes, each aligned to 64.
#[inline(always)]
pub(crate) fn with_regions<const N: usize>(
    sizes: [usize; N],
    work: impl FnOnce([*mut u8; N]),
) -> Result {
    let sizes = sizes.map(|size| size.next_multiple_of(64));
    let mut scratch = Scratch::<u8>::new(sizes.iter().sum())?;
    let mut next = scratch.as_mut_ptr();
    work(sizes.map(|size| {
        let region = next;
        next = next.wrapping_add(size);
        region
    }));
    Ok(())
}

/// The elements of an operand that is contiguous in C order, as a slice.
#[inline]
pub(crate) fn elements<'a, T: Pod>(x: &Operand<'a>) -> &'a [T] {
    assert!(x.dtype().itemsize() == size_of::<T>());
    if x.layout().size() == 0 { &[] } else { bytemuck::cast_slice(bytes(x)) }
}

/// The bytes of an operand that is contiguous in C order, and not empty.
#[inline]
pub(crate) fn bytes<'a>(x: &Operand<'a>) -> &'a [u8] {
    let size = x.layout().size();
    assert!(x.layout().is_contiguous(Order::C) && size > 0);
    // SAFETY: by D1 and D2 the elements are in the buffer and initialised, and have no gaps.
    unsafe { std::slice::from_raw_parts(x.first(), size * x.dtype().itemsize()) }
}

/// The elements of a newly allocated array, as a slice.
pub(crate) fn contents<T: Pod>(new: &mut Dense) -> &mut [T] {
    if new.layout().size() == 0 {
        return &mut [];
    }
    bytemuck::cast_slice_mut(new.target().expect("it is new").into_bytes().0)
}
