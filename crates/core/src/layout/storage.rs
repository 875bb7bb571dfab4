//! How a layout is held in memory.
//!
//! Every operation passes layouts through several calls, and asks each for its size and whether it
//! is contiguous. So a layout is one pointer, and those answers are found once, as it is built.

use std::hash::{Hash, Hasher};
use std::ptr::NonNull;
use std::{alloc, fmt, slice};

use polyad_runtime::memory::small;

/// A shape, a signed stride for each axis, and the offset of the first element.
///
/// Strides and offsets count elements, not bytes.
//
// Invariants, checked by the constructors and kept by every method that makes a view:
// - L0: it points at `SCALAR`, or owns a block from `small` with a header and its axes. Only a
//   `Builder` holds one that is partly written.
// - L1: there are at most `MAX_RANK` axes, as many strides, and the product of the non-zero lengths
//   fits in `isize`.
// - L2: every in-range index maps to an offset in `0..isize::MAX`.
// - L3: a view made by a method reaches only offsets that the original reaches.
pub struct Layout(NonNull<Header>);

/// The lengths follow it, and then the strides.
#[derive(Clone, Copy)]
struct Header {
    rank: usize,
    offset: usize,
    size: usize,
    /// The stride from each element to the next in C order, or `UNEVEN`.
    step: isize,
}

/// By L2, no two elements are this far apart.
const UNEVEN: isize = isize::MIN;

static SCALAR: Header = Header { rank: 0, offset: 0, size: 1, step: 1 };

// SAFETY: by L0 it is plain data with one owner, and never changes.
unsafe impl Send for Layout {}
// SAFETY: as above.
unsafe impl Sync for Layout {}

#[inline(always)]
fn bytes_for(rank: usize) -> usize {
    size_of::<Header>() + rank * size_of::<(usize, isize)>()
}

impl Layout {
    /// The layout of a 0-d array.
    pub const fn scalar() -> Self {
        Self(NonNull::from_ref(&SCALAR))
    }

    #[inline(always)]
    fn header(&self) -> &Header {
        // SAFETY: L0.
        unsafe { self.0.as_ref() }
    }

    /// Where the lengths start.
    #[inline(always)]
    fn words(&self) -> *mut usize {
        self.0.as_ptr().wrapping_add(1).cast()
    }

    /// The length of each axis.
    #[inline(always)]
    pub fn shape(&self) -> &[usize] {
        // SAFETY: L0.
        unsafe { slice::from_raw_parts(self.words(), self.ndim()) }
    }

    /// How many elements apart the neighbours along each axis lie.
    #[inline(always)]
    pub fn strides(&self) -> &[isize] {
        // SAFETY: L0.
        unsafe { slice::from_raw_parts(self.words().add(self.ndim()).cast(), self.ndim()) }
    }

    /// Where the element with index zero on every axis lies.
    #[inline(always)]
    pub fn offset(&self) -> usize {
        self.header().offset
    }

    /// The number of axes.
    #[inline(always)]
    pub fn ndim(&self) -> usize {
        self.header().rank
    }

    /// The number of elements.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.header().size
    }

    /// The stride from each element to the next in C order, if it is the same throughout. It is 1
    /// for fewer than two elements.
    #[doc(hidden)]
    #[inline(always)]
    pub fn flat_stride(&self) -> Option<isize> {
        Some(self.header().step).filter(|&step| step != UNEVEN)
    }

    /// The same shape, packed in C order.
    #[doc(hidden)]
    #[must_use]
    #[inline]
    pub fn packed_by_rows(&self) -> Self {
        Self::row_major(self.shape(), 0)
    }

    /// `shape`, which keeps L1, packed in C order from `offset`.
    #[inline]
    pub(crate) fn row_major(shape: &[usize], offset: usize) -> Self {
        if shape.is_empty() && offset == 0 {
            return Self::scalar();
        }
        let (mut builder, mut stride) = (Builder::new(shape.len()), 1);
        for (axis, &len) in shape.iter().enumerate().rev() {
            builder.write(axis, len, stride);
            builder.size *= len;
            stride *= len.max(1) as isize;
        }
        builder.written = shape.len();
        builder.finish(offset)
    }

    #[inline(always)]
    pub(crate) fn from_axes(
        axes: impl ExactSizeIterator<Item = (usize, isize)>,
        offset: usize,
    ) -> Self {
        let mut builder = Builder::new(axes.len());
        for (len, stride) in axes {
            builder.push(len, stride);
        }
        builder.finish(offset)
    }
}

/// Builds a layout in place, from the first axis to the last.
pub(super) struct Builder {
    layout: Layout,
    rank: usize,
    written: usize,
    size: usize,
    step: isize,
}

impl Builder {
    #[inline(always)]
    pub(super) fn new(rank: usize) -> Self {
        let header = small::allocate(bytes_for(rank)).unwrap_or_else(|| out_of_memory()).cast();
        // SAFETY: the block has room for a header. Dropping the layout reads nothing else.
        unsafe { header.write(Header { rank, ..SCALAR }) };
        Self { layout: Layout(header), rank, written: 0, size: 1, step: 1 }
    }

    #[inline(always)]
    fn write(&mut self, axis: usize, len: usize, stride: isize) {
        assert!(axis < self.rank);
        // SAFETY: the block has room for `rank` lengths and as many strides.
        unsafe {
            self.layout.words().add(axis).write(len);
            self.layout.words().add(self.rank + axis).cast::<isize>().write(stride);
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, len: usize, stride: isize) {
        self.write(self.written, len, stride);
        self.written += 1;
        if len != 1 {
            let continues = self.step != UNEVEN && self.step == stride.wrapping_mul(len as isize);
            self.step = if self.size == 1 || continues { stride } else { UNEVEN };
            self.size *= len;
        }
    }

    /// Whether an axis of length zero has been pushed.
    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.size == 0
    }

    #[inline(always)]
    pub(super) fn finish(self, offset: usize) -> Layout {
        let Self { layout, rank, written, size, step } = self;
        assert!(written == rank);
        let step = if size == 0 { 1 } else { step };
        // SAFETY: the block is ours, and nothing refers to it yet.
        unsafe { layout.0.write(Header { rank, offset, size, step }) };
        layout
    }
}

#[cold]
fn out_of_memory() -> ! {
    alloc::handle_alloc_error(alloc::Layout::new::<Header>())
}

impl Clone for Layout {
    #[inline]
    fn clone(&self) -> Self {
        Self::from_axes(self.axes(), self.offset())
    }
}

impl Drop for Layout {
    #[inline]
    fn drop(&mut self) {
        if !std::ptr::eq(self.0.as_ptr(), &SCALAR) {
            // SAFETY: L0.
            unsafe { small::free(self.0.cast(), bytes_for(self.ndim())) }
        }
    }
}

impl PartialEq for Layout {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.offset() == other.offset() && self.axes().eq(other.axes())
    }
}

impl Eq for Layout {}

impl Hash for Layout {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.shape(), self.strides(), self.offset()).hash(state);
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Layout")
            .field("shape", &self.shape())
            .field("strides", &self.strides())
            .field("offset", &self.offset())
            .finish()
    }
}
