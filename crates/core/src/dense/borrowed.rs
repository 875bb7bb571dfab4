//! Elements that the caller owns.
//!
//! An array has no lifetime, so nothing that shares borrowed memory may be made from one. Kernels
//! read the elements where they lie. A clone or a view gets a copy instead, which is made once.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use super::{Dense, Parts};
use crate::memory::{Buffer, COPIED_BYTES, Contents, SmallBox, copy_region};
use crate::{DType, Layout};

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
        buffer.copy_of_borrowed().filter(|_| !self.0.may_have_gaps())?;
        let (data, len) = (NonNull::new(buffer.data())?, buffer.nbytes());
        // SAFETY: the caller's promise, and every byte is an element's.
        let buffer = unsafe { Buffer::from_foreign(self.device(), data, len, Box::new(())) };
        Some(Self(SmallBox::new(Parts { buffer, layout: layout.clone(), ..*self.0 })))
    }
}

impl Parts {
    /// A buffer with these elements that may be shared.
    #[inline]
    pub(super) fn lasting_buffer(&self) -> &Buffer {
        match self.buffer.copy_of_borrowed() {
            None => &self.buffer,
            Some(copy) => copy.get_or_init(|| self.copy_of_buffer()),
        }
    }

    /// A buffer with these elements that may be read whole. What lies between borrowed elements is
    /// not lent, and another thread may be writing there.
    #[inline]
    pub(super) fn readable_buffer(&self) -> &Buffer {
        let is_partly_lent = self.buffer.copy_of_borrowed().is_some() && self.may_have_gaps();
        if is_partly_lent { self.lasting_buffer() } else { &self.buffer }
    }

    fn may_have_gaps(&self) -> bool {
        self.layout.span().len() != self.layout.size() || self.layout.may_overlap_itself()
    }

    /// A clone cannot fail, so if the pool or the memory limit refuses, this copies as a `Vec` does.
    #[cold]
    fn copy_of_buffer(&self) -> Buffer {
        let (len, itemsize) = (self.buffer.nbytes(), self.dtype.itemsize());
        let contents = if self.may_have_gaps() { Contents::Zeros } else { Contents::Unwritten };
        let copy = Buffer::allocate(len, contents)
            .unwrap_or_else(|_| Buffer::from_vec(vec![0_u64; len.div_ceil(size_of::<u64>())]));
        let distinct = self.layout.without_repeats();
        // SAFETY: D1 holds for both buffers, and nothing else has the copy.
        unsafe { copy_region(copy.data(), self.buffer.data(), &distinct, itemsize) };
        COPIED_BYTES.fetch_add((distinct.size() * itemsize) as u64, Relaxed);
        copy
    }
}
