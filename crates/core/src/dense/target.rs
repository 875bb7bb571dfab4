//! The permission to write elements, and the ways to get it.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use super::{Dense, Operand};
use crate::layout::{Index, IndexMap};
use crate::memory::{COPIED_BYTES, Journal};
use crate::{Constant, DType, Device, Layout, Result, with_number};

/// Elements that a kernel may write. Like a `Cell`, it is written through `&self` on one thread.
///
/// Invariant T1: D1 to D3 hold, no two indices share an element, and nothing else uses the buffer
/// but the operands of the operation that writes.
#[derive(Debug)]
pub struct Target<'a> {
    data: *mut u8,
    device: Device,
    dtype: DType,
    layout: Layout,
    /// Whether the caller owns the elements, as values of their Rust type.
    is_borrowed: bool,
    _borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> Target<'a> {
    /// Permission to write borrowed elements in main memory, where `layout` counts from `data`.
    ///
    /// # Safety
    /// T1 holds for the elements during `'a`. Whoever runs a kernel on the result then calls
    /// [`restore_bools`](Self::restore_bools).
    #[inline]
    pub unsafe fn borrowed(data: *mut u8, dtype: DType, layout: Layout) -> Self {
        Self { data, device: Device::Cpu, dtype, layout, is_borrowed: true, _borrow: PhantomData }
    }

    /// Makes each borrowed boolean 0 or 1, as Rust requires. A kernel takes any other byte for true,
    /// and may have copied it here.
    #[inline]
    pub fn restore_bools(&self) {
        #[cold]
        fn restore(data: *mut u8, layout: &Layout) {
            // SAFETY: T1.
            let settle = |at: usize| unsafe { *data.add(at) = u8::from(*data.add(at) != 0) };
            match layout.span() {
                span if span.len() == layout.size() => span.for_each(settle),
                _ => layout.offsets().for_each(settle),
            }
        }
        if self.is_borrowed && self.dtype == DType::Bool {
            restore(self.data, &self.layout);
        }
    }

    /// The same elements as an input, which also gives their dtype, layout and address.
    #[inline]
    pub fn operand(&self) -> Operand<'_> {
        Operand { data: self.data, device: self.device, dtype: self.dtype, layout: &self.layout }
    }

    /// The same permission, for a shorter time.
    pub fn reborrow(&mut self) -> Target<'_> {
        Target { layout: self.layout.clone(), ..*self }
    }

    /// Narrows the permission to the elements that `key` picks.
    #[inline]
    pub fn slice(self, key: &[Index]) -> Result<Self> {
        Ok(Self { layout: self.layout.slice(key)?, ..self })
    }

    /// Narrows the permission to the view that `map` describes.
    ///
    /// # Panics
    /// If that repeats an element.
    pub fn mapped(self, map: &IndexMap) -> Self {
        assert!(map.repeating_axes().is_empty() || map.shape().contains(&0));
        Self { layout: map.layout(&self.layout), ..self }
    }

    /// Narrows the permission to the real (0) or imaginary (1) parts of complex elements.
    pub fn part(self, part: usize) -> Result<Self> {
        assert!(self.dtype.is_complex() && part < 2);
        Ok(Self { layout: self.layout.part(part)?, dtype: self.dtype.to_real(), ..self })
    }

    /// Reorders the axes.
    pub fn permute(self, axes: &[usize]) -> Result<Self> {
        Ok(Self { layout: self.layout.permute_dims(axes)?, ..self })
    }

    /// The buffer up to the last element, and the layout of the elements in it.
    ///
    /// # Panics
    /// Unless it is in main memory, and polyad's own.
    pub fn into_bytes(self) -> (&'a mut [u8], Layout) {
        assert!(self.device.is_cpu() && !self.is_borrowed);
        let len = self.layout.span().end * self.dtype.itemsize();
        // SAFETY: T1, and no operation is writing because `self` is consumed.
        (unsafe { std::slice::from_raw_parts_mut(self.data, len) }, self.layout)
    }
}

impl Dense {
    /// Whether a write could be seen only through this handle, and only at the index written.
    #[inline]
    pub fn is_exclusive(&self) -> bool {
        self.0.buffer.is_exclusive() && self.takes_writes()
    }

    /// Permission to write the elements, if [`is_exclusive`](Self::is_exclusive).
    #[inline]
    pub fn target(&mut self) -> Option<Target<'_>> {
        if !self.is_exclusive() {
            return None;
        }
        self.0.buffer.note_write();
        // SAFETY: nothing else can reach the buffer while we are borrowed.
        Some(unsafe { self.target_unchecked(self.0.layout.clone()) })
    }

    /// As [`target`](Self::target), for a caller who writes through raw pointers and needs no layout of
    /// its own.
    #[inline]
    pub fn for_writing(&mut self) -> Option<Operand<'_>> {
        self.is_exclusive().then(|| {
            self.0.buffer.note_write();
            self.operand()
        })
    }

    /// Permission to write the elements that `key` picks. Unlike a narrowed [`target`](Self::target),
    /// it keeps the journal that [`unshare_cheaply`](Self::unshare_cheaply) needs.
    ///
    /// # Panics
    /// Unless the array [is exclusive](Self::is_exclusive).
    #[inline]
    pub fn target_at(&mut self, key: &[Index]) -> Result<Target<'_>> {
        assert!(self.is_exclusive());
        let region = self.0.layout.slice(key)?;
        let itemsize = self.0.dtype.itemsize();
        Journal::note_write(&mut self.0.buffer, &region, itemsize);
        // SAFETY: as above, and L3.
        Ok(unsafe { self.target_unchecked(region) })
    }

    /// Makes the array exclusive, if that takes only a repeat of its latest writes in a buffer that
    /// it had before. Returns whether it did.
    pub fn unshare_cheaply(&mut self) -> bool {
        let copy = self.fills_buffer().then(|| Journal::catch_up(&self.0.buffer));
        let Some((buffer, bytes)) = copy.flatten() else { return false };
        COPIED_BYTES.fetch_add(bytes as u64, Relaxed);
        self.0.buffer = buffer;
        true
    }

    /// Becomes `copy`, a new array with the same values, in order to be written to.
    pub fn unshare_as(&mut self, mut copy: Dense) {
        COPIED_BYTES.fetch_add(copy.0.buffer.nbytes() as u64, Relaxed);
        if self.fills_buffer() && copy.fills_buffer() && copy.0.layout == self.0.layout {
            Journal::start(&mut copy.0.buffer, &self.0.buffer);
        }
        *self = copy;
    }

    fn fills_buffer(&self) -> bool {
        self.takes_writes()
            && self.0.layout.size() * self.0.dtype.itemsize() == self.0.buffer.nbytes()
    }

    /// Writes the element at `index`, as [`shared_target`](Self::shared_target) permits. Returns
    /// `None`, and writes nothing, unless the array takes writes and has such an
    /// [`element`](Self::element), of the dtype of `value`.
    ///
    /// # Safety
    /// As for `shared_target`.
    #[inline(always)]
    pub unsafe fn set_shared_element(&self, index: &[Index], value: Constant) -> Option<()> {
        let address = self.address_of(index)?;
        if !self.takes_writes() || value.dtype() != self.0.dtype {
            return None;
        }
        self.0.buffer.note_write();
        // SAFETY: D1, and the caller's promise.
        with_number!(self.0.dtype, T => unsafe { address.cast::<T>().write(value.get()) });
        Some(())
    }

    /// Permission to write the elements although others share them: Python's reference semantics.
    ///
    /// # Safety
    /// While the target lives, no typed view of the buffer may exist. Other readers of these
    /// elements may see part of the write, so they must not check a value and then read it again to
    /// compute an address. The operands of the writing operation may share the elements.
    #[inline]
    pub unsafe fn shared_target(&self, operation: &'static str) -> Result<Target<'_>> {
        // SAFETY: the caller's promise.
        unsafe { self.shared_target_at(operation, &[]) }
    }

    /// As [`shared_target`](Self::shared_target), for the elements that `key` picks.
    ///
    /// # Safety
    /// As for `shared_target`.
    #[inline]
    pub unsafe fn shared_target_at(
        &self,
        operation: &'static str,
        key: &[Index],
    ) -> Result<Target<'_>> {
        self.check_takes_writes(operation)?;
        let region =
            if key.is_empty() { self.0.layout.clone() } else { self.0.layout.slice(key)? };
        self.0.buffer.note_write();
        // SAFETY: checked above and promised by the caller, and L3.
        Ok(unsafe { self.target_unchecked(region) })
    }

    /// The same elements as an array that [is exclusive](Self::is_exclusive), so that a program writes
    /// to them in place although others share them.
    ///
    /// # Safety
    /// As for [`shared_target`](Self::shared_target), while the result or any view of it lives.
    pub unsafe fn lent(&self, operation: &'static str) -> Result<Self> {
        self.check_takes_writes(operation)?;
        self.0.buffer.note_write();
        Self::new(self.0.buffer.lent(), self.0.dtype, self.0.layout.clone(), true)
    }

    /// # Safety
    /// T1 must hold for `layout` for as long as the target lives.
    #[inline]
    unsafe fn target_unchecked(&self, layout: Layout) -> Target<'_> {
        let (data, device, dtype) = (self.0.buffer.data(), self.device(), self.0.dtype);
        Target { data, device, dtype, layout, is_borrowed: false, _borrow: PhantomData }
    }
}
