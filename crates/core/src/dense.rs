//! Elements in memory, and the permissions to read and to write them.

use std::marker::PhantomData;
use std::ops::Range;

use crate::layout::{Index, IndexMap};
use crate::memory::{Buffer, Contents, Spares};
use crate::{Constant, DType, Device, Element, Layout, Result, Tuple, bail, error, with_number};

/// A layout and a dtype over a shared buffer.
///
/// Invariants, checked by the constructors and kept by views through L3:
/// - D1: every element lies inside the buffer and is aligned for the dtype.
/// - D2: the buffer is written only through a [`Target`]. In main memory it is initialised.
/// - D3: `size * itemsize` fits in `isize`.
#[derive(Clone)]
pub struct Dense {
    buffer: Buffer,
    layout: Layout,
    dtype: DType,
    writable: bool,
}

/// The size of the elements in bytes. Fails unless D3 holds.
#[inline]
pub fn checked_nbytes(dtype: DType, layout: &Layout) -> Result<usize> {
    let nbytes = layout.size().checked_mul(dtype.itemsize());
    nbytes.filter(|&nbytes| nbytes <= isize::MAX as usize).ok_or_else(|| {
        let shape = Tuple(layout.shape());
        error!(Shape, "allocate", "shape {shape} of {dtype} has too many bytes to count")
    })
}

impl Dense {
    /// Views `buffer` through `layout`, after checking D1 and D3.
    fn new(buffer: Buffer, dtype: DType, layout: Layout, writable: bool) -> Result<Self> {
        checked_nbytes(dtype, &layout)?;
        let available = buffer.nbytes() / dtype.itemsize();
        if layout.span().end > available {
            bail!(
                Shape, "view", "shape {} with strides {} from offset {} reaches element {}, but \
                the buffer has {available}", Tuple(layout.shape()), Tuple(layout.strides()),
                layout.offset(), layout.span().end - 1; "keep every element inside the buffer"
            );
        }
        if !buffer.data().addr().is_multiple_of(with_number!(dtype, T => align_of::<T>())) {
            bail!(Value, "view", "the memory is not aligned for {dtype}"; "copy it first");
        }
        Ok(Self { buffer, layout, dtype, writable })
    }

    /// New memory for `layout`, which must come from `Layout::contiguous` or its like.
    ///
    /// # Safety
    /// With `Contents::Unwritten`, every element must be written before any is read.
    #[inline]
    pub unsafe fn allocate(
        dtype: DType,
        layout: Layout,
        contents: Contents,
        spares: &mut Spares,
    ) -> Result<Self> {
        debug_assert_eq!(layout.span(), 0..layout.size());
        let buffer = spares
            .allocate(checked_nbytes(dtype, &layout)?, contents)
            .map_err(|e| e.about(format_args!("shape {} of {dtype}", Tuple(layout.shape()))))?;
        Ok(Self { buffer, layout, dtype, writable: true })
    }

    /// New memory for a `layout` without gaps: zeros if `zeroed`, else arbitrary values.
    pub fn initialised(dtype: DType, layout: Layout, zeroed: bool) -> Result<Self> {
        assert_eq!(layout.span(), 0..layout.size(), "the layout must be packed");
        let contents = if zeroed { Contents::Zeros } else { Contents::Arbitrary };
        // SAFETY: the layout is packed, and both kinds of contents are initialised.
        unsafe { Self::allocate(dtype, layout, contents, &mut Spares::default()) }
    }

    /// A 0-d array that holds `element`. The memory limit never refuses it.
    #[inline]
    pub fn scalar(element: &Constant) -> Self {
        let (buffer, dtype) = (Buffer::of_element(element), element.dtype());
        Self { buffer, layout: Layout::scalar(), dtype, writable: true }
    }

    /// Takes over a vector's memory.
    pub fn from_vec<T: Element>(values: Vec<T>, layout: Layout) -> Result<Self> {
        Self::new(Buffer::from_vec(values), T::DTYPE, layout, true)
    }

    /// Views a buffer that was made elsewhere.
    ///
    /// # Safety
    /// D2 must hold, and the memory must take writes if `writable`.
    pub unsafe fn over(
        buffer: Buffer,
        dtype: DType,
        layout: Layout,
        writable: bool,
    ) -> Result<Self> {
        Self::new(buffer, dtype, layout, writable)
    }

    /// Another view of the same buffer, which may reach any part of it.
    pub fn reinterpret(&self, dtype: DType, layout: Layout) -> Result<Self> {
        Self::new(self.buffer.clone(), dtype, layout, self.writable)
    }

    /// A view through a layout that a `Layout` method derived from ours, so that L3 gives D1.
    #[inline]
    pub(crate) fn derived(&self, layout: Layout) -> Self {
        Self { buffer: self.buffer.clone(), layout, dtype: self.dtype, writable: self.writable }
    }

    /// The view that `map` describes.
    #[inline]
    pub fn mapped(&self, map: &IndexMap) -> Result<Self> {
        let layout = map.layout(&self.layout);
        checked_nbytes(self.dtype, &layout)?;
        Ok(self.derived(layout))
    }

    /// Makes the elements read-only for good. This must be the only handle to them.
    #[must_use]
    pub fn sealed(self) -> Self {
        Self { buffer: self.buffer.sealed(), writable: false, ..self }
    }

    /// Drops the array. If it was the last user of its buffer, `spares` keeps that for reuse.
    #[inline]
    pub fn retire(self, spares: &mut Spares) {
        spares.keep(self.buffer);
    }

    /// The same view, refusing writes in place.
    #[must_use]
    pub fn read_only(self) -> Self {
        Self { writable: false, ..self }
    }

    /// The memory that it views.
    #[inline]
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// Where the memory lives.
    #[inline]
    pub fn device(&self) -> Device {
        self.buffer.device()
    }

    /// Where its elements lie in the buffer.
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The type of its elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Whether its memory may be written in place, and a write shows only at the index written.
    #[inline]
    pub fn takes_writes(&self) -> bool {
        self.writable && !self.layout.may_overlap_itself()
    }

    /// Fails with the reason unless the array [`takes_writes`](Self::takes_writes).
    #[inline]
    pub fn check_takes_writes(&self, operation: &'static str) -> Result<()> {
        if !self.takes_writes() {
            let why = if self.writable { "may overlap itself, so it is" } else { "is" };
            bail!(
                ReadOnly, operation, "the array of shape {} {why} read-only",
                Tuple(self.layout.shape()); "write to a `copy` of it"
            );
        }
        Ok(())
    }

    /// The whole buffer.
    ///
    /// # Panics
    /// Unless it is in main memory.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        assert!(self.device().is_cpu());
        // SAFETY: M1 and D2. Only `shared_target` can write meanwhile, and its caller answers for that.
        unsafe { std::slice::from_raw_parts(self.buffer.data(), self.buffer.nbytes()) }
    }

    /// Permission to read the elements.
    #[inline]
    pub fn operand(&self) -> Operand<'_> {
        let (data, device) = (self.buffer.data(), self.device());
        Operand { data, device, dtype: self.dtype, layout: &self.layout }
    }

    /// The element at `index`. Returns `None` unless the array is in main memory and `index` has
    /// one in-range position for each axis.
    #[inline]
    pub fn element(&self, index: &[Index]) -> Option<Constant> {
        let (shape, strides) = (self.layout.shape(), self.layout.strides());
        if index.len() != shape.len() || !self.device().is_cpu() {
            return None;
        }
        let mut offset = self.layout.offset();
        for ((&entry, &len), &stride) in index.iter().zip(shape).zip(strides) {
            let Index::At(at) = entry else { return None };
            let at = if at < 0 { len.wrapping_add_signed(at) } else { at as usize };
            offset = offset.wrapping_add_signed(((at < len).then_some(at)? as isize) * stride);
        }
        let bytes = self.bytes();
        Some(with_number!(self.dtype, T => {
            let element = &bytes[offset * size_of::<T>()..][..size_of::<T>()];
            Constant::of::<T>(bytemuck::pod_read_unaligned(element))
        }))
    }

    /// Whether a write could be seen only through this handle, and only at the index written.
    #[inline]
    pub fn is_exclusive(&self) -> bool {
        self.buffer.is_exclusive() && self.takes_writes()
    }

    /// Permission to write the elements, if [`is_exclusive`](Self::is_exclusive).
    pub fn target(&mut self) -> Option<Target<'_>> {
        // SAFETY: nothing else can reach the buffer while we are borrowed.
        self.is_exclusive().then(|| unsafe { self.target_unchecked() })
    }

    /// Permission to write the elements although others share them: Python's reference semantics.
    ///
    /// # Safety
    /// While the target lives, no typed view of the buffer may exist. Other readers of these
    /// elements may see part of the write, so they must not check a value and then read it again to
    /// compute an address. The operands of the writing operation may share the elements.
    pub unsafe fn shared_target(&self, operation: &'static str) -> Result<Target<'_>> {
        self.check_takes_writes(operation)?;
        self.buffer.note_write();
        // SAFETY: checked above and promised by the caller.
        Ok(unsafe { self.target_unchecked() })
    }

    /// # Safety
    /// T1 must hold for as long as the target lives.
    unsafe fn target_unchecked(&self) -> Target<'_> {
        let (data, layout) = (self.buffer.data(), self.layout.clone());
        Target { data, device: self.device(), dtype: self.dtype, layout, _borrow: PhantomData }
    }
}

/// Elements that a kernel may read. D1 and D3 hold for the memory at `data` on `device`.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    data: *const u8,
    device: Device,
    dtype: DType,
    layout: &'a Layout,
}

impl<'a> From<&'a Constant> for Operand<'a> {
    #[inline]
    fn from(constant: &'a Constant) -> Self {
        static SCALAR: Layout = Layout::scalar();
        let data = constant.bytes().as_ptr();
        Self { data, device: Device::Cpu, dtype: constant.dtype(), layout: &SCALAR }
    }
}

impl<'a> Operand<'a> {
    /// One zero, repeated through `layout`: a stand-in for asking shape rules.
    pub(crate) fn zeros(dtype: DType, layout: &'a Layout) -> Self {
        static ZERO: [u64; 2] = [0; 2];
        assert!(layout.span().end <= 1);
        Self { data: ZERO.as_ptr().cast(), device: Device::Cpu, dtype, layout }
    }

    /// The elements that lie `bytes` further on.
    ///
    /// # Safety
    /// They must be aligned, and inside the same buffer.
    #[inline]
    #[must_use]
    pub unsafe fn shifted(self, bytes: isize) -> Self {
        Self { data: self.data.wrapping_offset(bytes), ..self }
    }

    /// The same memory through `layout`, whose offset zero is this operand's first element.
    ///
    /// # Safety
    /// They must be inside the same buffer.
    #[must_use]
    pub unsafe fn regrouped(self, layout: &'a Layout) -> Self {
        Self { data: self.first(), layout, ..self }
    }

    /// The element with index zero on every axis. It may dangle if there are no elements.
    #[inline]
    pub fn first(&self) -> *const u8 {
        self.data.wrapping_add(self.layout.offset().wrapping_mul(self.dtype.itemsize()))
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Where the memory lives.
    #[inline]
    pub fn device(&self) -> Device {
        self.device
    }

    /// Whether it is in main memory and holds at most one value, which may be broadcast. Any device
    /// accepts such an operand.
    pub fn is_number(&self) -> bool {
        self.device.is_cpu() && self.layout.span().len() <= 1
    }

    /// The value, if it [is a number](Self::is_number) and has one.
    pub fn number(&self) -> Option<Constant> {
        (self.is_number() && self.layout.size() > 0).then(|| {
            // SAFETY: D1 and D2, for the first element.
            let bytes = unsafe { std::slice::from_raw_parts(self.first(), self.dtype.itemsize()) };
            Constant::from_bytes(self.dtype, bytes)
        })
    }

    /// Where the elements lie.
    #[inline]
    pub fn layout(&self) -> &'a Layout {
        self.layout
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &'a [usize] {
        self.layout.shape()
    }

    fn addresses(&self) -> Range<usize> {
        let (span, itemsize) = (self.layout.span(), self.dtype.itemsize());
        self.data.addr() + span.start * itemsize..self.data.addr() + span.end * itemsize
    }

    /// Whether the two might share memory. Addresses are compared, not buffers, because the same
    /// foreign memory can be imported twice.
    pub fn may_overlap(&self, other: &Operand<'_>) -> bool {
        let (ours, theirs) = (self.addresses(), other.addresses());
        ours.start.max(theirs.start) < ours.end.min(theirs.end)
    }

    /// Whether each index names the same bytes in both.
    pub fn coincides_with(&self, other: &Operand<'_>) -> bool {
        let same_stride = |axis: usize| self.layout.strides()[axis] == other.layout.strides()[axis];
        self.first() == other.first()
            && self.dtype.itemsize() == other.dtype.itemsize()
            && self.shape() == other.shape()
            && self.layout.non_unit_axes().all(same_stride)
    }
}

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
    _borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> Target<'a> {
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
    /// Unless it is in main memory.
    pub fn into_bytes(self) -> (&'a mut [u8], Layout) {
        assert!(self.device.is_cpu());
        let len = self.layout.span().end * self.dtype.itemsize();
        // SAFETY: T1, and no operation is writing because `self` is consumed.
        (unsafe { std::slice::from_raw_parts_mut(self.data, len) }, self.layout)
    }
}
