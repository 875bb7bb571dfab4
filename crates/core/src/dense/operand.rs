//! The permission to read elements.

use std::ops::Range;

use crate::{Constant, DType, Device, Layout};

/// Elements that a kernel may read. D1 and D3 hold for the memory at `data` on `device`.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub(super) data: *const u8,
    pub(super) device: Device,
    pub(super) dtype: DType,
    pub(super) layout: &'a Layout,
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

    /// Elements in main memory, where `layout` counts from `data`.
    ///
    /// # Safety
    /// D1 and D3 hold, and the elements are initialised.
    #[inline]
    pub unsafe fn from_raw_parts(data: *const u8, dtype: DType, layout: &'a Layout) -> Self {
        Self { data, device: Device::Cpu, dtype, layout }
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

    /// Where the layout counts from.
    #[inline]
    pub fn data(&self) -> *const u8 {
        self.data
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

    #[inline]
    fn addresses(&self) -> Range<usize> {
        let (span, itemsize) = (self.layout.span(), self.dtype.itemsize());
        self.data.addr() + span.start * itemsize..self.data.addr() + span.end * itemsize
    }

    /// Whether the two might share memory. Addresses are compared, not buffers, because the same
    /// foreign memory can be imported twice.
    #[inline]
    pub fn may_overlap(&self, other: &Operand<'_>) -> bool {
        let (ours, theirs) = (self.addresses(), other.addresses());
        ours.start.max(theirs.start) < ours.end.min(theirs.end)
    }

    /// Whether the two certainly share no byte. Unlike [`may_overlap`](Self::may_overlap), it sees
    /// that for parts of one array that interleave, such as two columns, or the odd and even rows.
    #[inline]
    pub fn is_apart_from(&self, other: &Operand<'_>) -> bool {
        !self.may_overlap(other) || self.interleaves_with(other)
    }

    /// Whether, for one of our strides, the two cover different remainders of addresses by it.
    fn interleaves_with(&self, other: &Operand<'_>) -> bool {
        let width = |x: &Operand, period: usize| {
            let within = x.byte_steps().filter(|(_, step)| !step.is_multiple_of(period));
            x.dtype.itemsize() + within.map(|(len, step)| (len - 1) * step).sum::<usize>()
        };
        let distance = other.addresses().start.wrapping_sub(self.addresses().start) as isize;
        self.byte_steps().filter(|&(_, period)| period > 0).any(|(_, period)| {
            let gap = distance.rem_euclid(period as isize) as usize;
            width(self, period) <= gap && width(other, period) <= period - gap
        })
    }

    /// The length of each axis that has several elements, and the bytes between those.
    fn byte_steps(&self) -> impl Iterator<Item = (usize, usize)> {
        let axes = self.shape().iter().zip(self.layout.strides()).filter(|(len, _)| **len > 1);
        axes.map(|(&len, stride)| (len, stride.unsigned_abs() * self.dtype.itemsize()))
    }

    /// Whether each index names the same bytes in both.
    #[inline]
    pub fn coincides_with(&self, other: &Operand<'_>) -> bool {
        let same_stride = |axis: usize| self.layout.strides()[axis] == other.layout.strides()[axis];
        self.first() == other.first()
            && self.dtype.itemsize() == other.dtype.itemsize()
            && self.layout.has_shape(other.shape())
            && self.layout.non_unit_axes().all(same_stride)
    }
}
