//! Elements that the caller owns.
//!
//! An array has no lifetime, so nothing that shares borrowed memory may be made from one. Kernels
//! read the elements where they lie. A clone or a view gets a copy instead, which is made once.

use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use super::{Dense, Parts};
use crate::memory::{Buffer, COPIED_BYTES, Contents, SmallBox, copy_region};
use crate::{DType, Layout};

/// The copies of a borrowed array that have been needed.
#[derive(Default)]
pub(crate) struct Copies {
    /// The elements, with no gaps between them.
    packed: OnceLock<Dense>,
    /// A buffer with the elements in the same places, for whoever works out offsets from their layout.
    whole: OnceLock<Buffer>,
}

impl Dense {
    /// Views borrowed elements, where `layout` counts from `data`.
    ///
    /// # Safety
    /// D3 holds, and the elements are aligned and initialised, in one allocation. Nothing writes to
    /// them until the result's last use. It may be dropped later than that.
    pub unsafe fn borrowed(data: NonNull<u8>, dtype: DType, layout: &Layout) -> Self {
        let span = layout.span();
        let data = NonNull::new(data.as_ptr().wrapping_add(span.start * dtype.itemsize()));
        // SAFETY: the caller's promise.
        let buffer = unsafe {
            Buffer::borrowed(data.expect("it is in an allocation"), span.len() * dtype.itemsize())
        };
        Self(SmallBox::new(Parts { buffer, layout: layout.trimmed(), dtype, writable: false }))
    }

    /// The same elements as an array that may be cloned and viewed, if they are borrowed and have no
    /// gaps between them.
    ///
    /// # Safety
    /// Neither the result nor anything that shares its buffer outlives the borrow of `self`.
    #[inline]
    pub unsafe fn shareable(&self) -> Option<Self> {
        let Parts { buffer, layout, .. } = &*self.0;
        buffer.copies().filter(|_| !may_have_gaps(layout))?;
        let (data, len) = (NonNull::new(buffer.data())?, buffer.nbytes());
        // SAFETY: the caller's promise, and every byte is an element's.
        let buffer = unsafe { Buffer::from_foreign(self.device(), data, len, Box::new(())) };
        Some(Self(SmallBox::new(Parts { buffer, layout: layout.clone(), ..*self.0 })))
    }

    /// The array itself, unless it is borrowed. Then it is a copy, whose strides may differ.
    #[inline]
    pub(crate) fn lasting(&self) -> &Self {
        match self.0.buffer.copies() {
            None => self,
            Some(copies) => copies.packed.get_or_init(|| self.0.packed_copy()),
        }
    }

    /// The same values, in an array whose [`bytes`](Self::bytes) cost no more than its elements.
    #[inline]
    pub fn readable(&self) -> &Self {
        if self.0.is_partly_lent() { self.lasting() } else { self }
    }
}

impl Parts {
    /// A buffer that may be shared, with these elements in their places.
    #[inline]
    pub(super) fn lasting_buffer(&self) -> &Buffer {
        match self.buffer.copies() {
            None => &self.buffer,
            Some(copies) => copies.whole.get_or_init(|| self.copy_as(&self.layout)),
        }
    }

    /// A buffer that may be read whole, with these elements in their places.
    #[inline]
    pub(super) fn readable_buffer(&self) -> &Buffer {
        if self.is_partly_lent() { self.lasting_buffer() } else { &self.buffer }
    }

    /// What lies between borrowed elements is not lent, and another thread may be writing there.
    #[inline]
    fn is_partly_lent(&self) -> bool {
        self.buffer.copies().is_some() && may_have_gaps(&self.layout)
    }

    #[cold]
    fn packed_copy(&self) -> Dense {
        let distinct = self.layout.without_repeats();
        // Sliding windows take less room as they are.
        let (buffer, layout) = if distinct.span().len() <= distinct.size() {
            (self.lasting_buffer().share(), self.layout.clone())
        } else {
            let packed = Layout::contiguous_like(distinct.shape(), &[&distinct]);
            let layout = packed.and_then(|packed| packed.broadcast_to(self.layout.shape()));
            let layout = layout.expect("the shapes are the array's own");
            (self.copy_as(&layout), layout)
        };
        Dense(SmallBox::new(Parts { buffer, layout, ..*self }))
    }

    /// A buffer in which `layout` picks the same values. A clone cannot fail, so if the pool or the
    /// memory limit refuses, this allocates as a `Vec` does.
    #[cold]
    fn copy_as(&self, layout: &Layout) -> Buffer {
        let itemsize = self.dtype.itemsize();
        let len = layout.span().end * itemsize;
        let contents = if may_have_gaps(layout) { Contents::Zeros } else { Contents::Unwritten };
        let copy = Buffer::allocate(len, contents)
            .unwrap_or_else(|_| Buffer::from_vec(vec![0_u64; len.div_ceil(size_of::<u64>())]));
        let [to, from] = [layout, &self.layout].map(Layout::without_repeats);
        // SAFETY: D1 holds for both buffers, and nothing else has the copy.
        unsafe { copy_region((copy.data(), &to), (self.buffer.data(), &from), itemsize) };
        COPIED_BYTES.fetch_add((from.size() * itemsize) as u64, Relaxed);
        copy
    }
}

fn may_have_gaps(layout: &Layout) -> bool {
    layout.span().len() != layout.size() || layout.may_overlap_itself()
}
