//! Elements in memory, and the permissions to read and to write them.

mod borrowed;
mod operand;
mod target;

pub(crate) use borrowed::Copies;
pub use operand::Operand;
pub use target::Target;

use crate::layout::{Index, IndexMap};
use crate::memory::{Buffer, Contents, SmallBox, Spares};
use crate::{
    Constant, DType, Device, Element, Error, Layout, Result, Tuple, bail, error, with_number,
};

/// A layout and a dtype over a shared buffer.
///
/// Invariants, checked by the constructors and kept by views through L3:
/// - D1: every element lies inside the buffer and is aligned for the dtype.
/// - D2: the buffer is written only through a [`Target`]. In main memory it is initialised.
/// - D3: `size * itemsize` fits in `isize`.
pub struct Dense(SmallBox<Parts>);

struct Parts {
    buffer: Buffer,
    layout: Layout,
    dtype: DType,
    writable: bool,
}

impl Clone for Dense {
    #[inline(never)]
    fn clone(&self) -> Self {
        let own = self.lasting();
        own.derived(own.0.layout.clone())
    }
}

/// The size of the elements in bytes. Fails unless D3 holds.
#[inline]
pub fn checked_nbytes(dtype: DType, layout: &Layout) -> Result<usize> {
    let nbytes = layout.size().checked_mul(dtype.itemsize());
    nbytes.filter(|&nbytes| nbytes <= isize::MAX as usize).ok_or_else(|| too_large(dtype, layout))
}

#[cold]
fn too_large(dtype: DType, layout: &Layout) -> Error {
    let shape = Tuple(layout.shape());
    error!(Shape, "allocate", "shape {shape} of {dtype} has too many bytes to count")
}

#[cold]
fn refused(error: Error, dtype: DType, layout: &Layout) -> Error {
    error.about(format_args!("shape {} of {dtype}", Tuple(layout.shape())))
}

impl Dense {
    /// Views `buffer` through `layout`, after checking D1 and D3.
    fn new(buffer: Buffer, dtype: DType, layout: Layout, writable: bool) -> Result<Self> {
        dtype.check_enabled("view")?;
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
        Ok(Self(SmallBox::new(Parts { buffer, layout, dtype, writable })))
    }

    /// New memory for `layout`, which must come from `Layout::contiguous` or its like.
    ///
    /// # Safety
    /// With `Contents::Unwritten`, every element must be written before any is read.
    #[inline(always)]
    pub unsafe fn allocate(
        dtype: DType,
        layout: Layout,
        contents: Contents,
        spares: &mut Spares,
    ) -> Result<Self> {
        debug_assert_eq!(layout.span(), 0..layout.size());
        dtype.check_enabled("allocate")?;
        let buffer = spares
            .allocate(checked_nbytes(dtype, &layout)?, contents)
            .map_err(|error| refused(error, dtype, &layout))?;
        Ok(Self(SmallBox::new(Parts { buffer, layout, dtype, writable: true })))
    }

    /// New memory for a `layout` without gaps: zeros if `zeroed`, else arbitrary values.
    #[inline]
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
        Self(SmallBox::new(Parts { buffer, layout: Layout::scalar(), dtype, writable: true }))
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
        Self::new(self.0.lasting_buffer().share(), dtype, layout, self.0.writable)
    }

    /// A view through a layout that a `Layout` method derived from ours, so that L3 gives D1. The
    /// array is not borrowed.
    #[inline]
    pub(crate) fn derived(&self, layout: Layout) -> Self {
        Self(SmallBox::new(Parts { buffer: self.0.buffer.share(), layout, ..*self.0 }))
    }

    /// The view that `key` picks.
    #[inline]
    pub fn slice(&self, key: &[Index]) -> Result<Self> {
        let own = self.lasting();
        Ok(own.derived(own.0.layout.slice(key)?))
    }

    /// The view with the axes reversed.
    #[inline]
    #[must_use]
    pub fn t(&self) -> Self {
        let own = self.lasting();
        own.derived(own.0.layout.t())
    }

    /// The view that `map` describes.
    #[inline]
    pub fn mapped(&self, map: &IndexMap) -> Result<Self> {
        let own = self.lasting();
        let layout = map.layout(&own.0.layout);
        checked_nbytes(own.0.dtype, &layout)?;
        Ok(own.derived(layout))
    }

    /// Makes the elements read-only for good. This must be the only handle to them.
    #[must_use]
    pub fn sealed(self) -> Self {
        let parts = self.0.into_inner();
        Self(SmallBox::new(Parts { buffer: parts.buffer.sealed(), writable: false, ..parts }))
    }

    /// Drops the array. If it was the last user of its buffer, `spares` keeps that for reuse.
    #[inline]
    pub fn retire(self, spares: &mut Spares) {
        spares.keep(self.0.into_inner().buffer);
    }

    /// The same view, refusing writes in place.
    #[must_use]
    pub fn read_only(mut self) -> Self {
        self.0.writable = false;
        self
    }

    /// The memory that it views.
    #[inline]
    pub fn buffer(&self) -> &Buffer {
        &self.0.buffer
    }

    /// Where the memory lives.
    #[inline]
    pub fn device(&self) -> Device {
        self.0.buffer.device()
    }

    /// Where its elements lie in the buffer.
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.0.layout
    }

    /// The type of its elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    /// Whether its memory may be written in place, and a write shows only at the index written.
    #[inline]
    pub fn takes_writes(&self) -> bool {
        self.0.writable && !self.0.layout.may_overlap_itself()
    }

    /// Fails with the reason unless the array [`takes_writes`](Self::takes_writes).
    #[inline]
    pub fn check_takes_writes(&self, operation: &'static str) -> Result<()> {
        if !self.takes_writes() {
            let why = if self.0.writable { "may overlap itself, so it is" } else { "is" };
            bail!(
                ReadOnly, operation, "the array of shape {} {why} read-only",
                Tuple(self.0.layout.shape()); "write to a `copy` of it"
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
        let buffer = self.0.readable_buffer();
        // SAFETY: M1 and D2. Only `shared_target` can write meanwhile, and its caller answers for that.
        unsafe { std::slice::from_raw_parts(buffer.data(), buffer.nbytes()) }
    }

    /// Permission to read the elements.
    #[inline]
    pub fn operand(&self) -> Operand<'_> {
        let (data, device) = (self.0.buffer.data(), self.device());
        Operand { data, device, dtype: self.0.dtype, layout: &self.0.layout }
    }

    /// The element at `index`. Returns `None` unless the array is in main memory and `index` has
    /// one in-range position for each axis.
    #[inline(always)]
    pub fn element(&self, index: &[Index]) -> Option<Constant> {
        let address = self.address_of(index)?;
        // SAFETY: D1 and D2.
        Some(with_number!(self.0.dtype, T => Constant::of(unsafe { address.cast::<T>().read() })))
    }

    /// Where the [`element`](Self::element) at `index` lies.
    #[inline(always)]
    fn address_of(&self, index: &[Index]) -> Option<*mut u8> {
        let (shape, strides) = (self.0.layout.shape(), self.0.layout.strides());
        if index.len() != shape.len() || !self.device().is_cpu() {
            return None;
        }
        let mut offset = self.0.layout.offset();
        for ((&entry, &len), &stride) in index.iter().zip(shape).zip(strides) {
            let Index::At(at) = entry else { return None };
            let at = if at < 0 { len.wrapping_add_signed(at) } else { at as usize };
            offset = offset.wrapping_add_signed(((at < len).then_some(at)? as isize) * stride);
        }
        Some(self.0.buffer.data().wrapping_add(offset * self.0.dtype.itemsize()))
    }
}
