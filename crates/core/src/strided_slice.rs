//! A slice together with a layout that is known to lie inside it.

use std::array::from_fn;
use std::ops::Deref;

use crate::{Iter, IterMut, Layout, Order, Tuple};

/// The elements that a layout picks from `S`, which is `&[T]` or `&mut [T]`.
///
/// Invariant S1: every in-range index maps to an offset inside `data`. An element is then found
/// with one check for each axis and none on the offset, which lets a loop over indices vectorise.
#[derive(Clone, Debug)]
pub struct StridedSlice<S> {
    data: S,
    layout: Layout,
    axes: LeadingAxes,
}

/// A copy of the layout's first axes in plain arrays. Reading a `SmallVec` takes a branch, which
/// would keep the optimiser from moving the read out of the caller's loop.
#[derive(Clone, Copy, Debug)]
struct LeadingAxes {
    rank: usize,
    shape: [usize; LEADING],
    strides: [isize; LEADING],
}

const LEADING: usize = 4;

impl<S> StridedSlice<S> {
    #[inline]
    fn checked<T>(data: S, layout: Layout) -> Self
    where
        S: Deref<Target = [T]>,
    {
        assert!(layout.span().end <= data.len(), "the layout must lie inside the slice");
        let axes = LeadingAxes {
            rank: layout.ndim(),
            shape: from_fn(|axis| layout.shape().get(axis).copied().unwrap_or(0)),
            strides: from_fn(|axis| layout.strides().get(axis).copied().unwrap_or(0)),
        };
        Self { data, layout, axes }
    }

    /// Where each element lies.
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    #[inline]
    #[track_caller]
    fn offset_or_panic<const N: usize>(&self, index: [usize; N]) -> usize {
        let (LeadingAxes { rank, shape, strides }, mut offset) = (self.axes, self.layout.offset());
        if rank != N {
            wrong_rank(N, rank);
        }
        if N > LEADING {
            let Some(offset) = self.layout.offset_of(&index) else {
                out_of_range(&index, self.layout.shape())
            };
            return offset;
        }
        for axis in 0..N {
            if index[axis] >= shape[axis] {
                // Borrowing the originals would force the caller's loop to keep them in memory.
                let copy = |values: &[usize]| from_fn::<_, N, _>(|axis| values[axis]);
                out_of_range(&copy(&index), &copy(&shape));
            }
            offset = offset.wrapping_add_signed(strides[axis].wrapping_mul(index[axis] as isize));
        }
        offset
    }
}

#[cold]
#[track_caller]
fn wrong_rank(entries: usize, rank: usize) -> ! {
    panic!("an index of length {entries} does not fit a view with {rank} axes")
}

#[cold]
#[track_caller]
fn out_of_range(index: &[usize], shape: &[usize]) -> ! {
    panic!("index {} is not within shape {}", Tuple(index), Tuple(shape))
}

impl<'a, T> StridedSlice<&'a [T]> {
    /// # Panics
    /// If the layout reaches outside the slice.
    #[inline]
    pub fn new(data: &'a [T], layout: Layout) -> Self {
        Self::checked(data, layout)
    }

    /// The whole slice.
    #[inline]
    pub fn data(&self) -> &'a [T] {
        self.data
    }

    /// The elements, if they are contiguous in C order.
    #[inline]
    pub fn packed(&self) -> Option<&'a [T]> {
        self.layout.is_contiguous(Order::C).then(|| &self.data[self.layout.span()])
    }

    /// The element at `index`, which must be in range.
    #[inline]
    #[track_caller]
    pub fn at<const N: usize>(&self, index: [usize; N]) -> &'a T {
        let data = self.data;
        // SAFETY: S1.
        unsafe { data.get_unchecked(self.offset_or_panic(index)) }
    }

    /// The elements in C order.
    #[inline]
    pub fn iter(&self) -> Iter<'a, T> {
        // SAFETY: S1.
        unsafe { Iter::new(self.data, &self.layout) }
    }
}

impl<'a, T> StridedSlice<&'a mut [T]> {
    /// # Panics
    /// If the layout reaches outside the slice, or may reach an element twice.
    #[inline]
    pub fn new_mut(data: &'a mut [T], layout: Layout) -> Self {
        assert!(!layout.may_overlap_itself(), "each element must be lent only once");
        Self::checked(data, layout)
    }

    /// The same elements, read-only.
    #[inline]
    pub fn shared(&self) -> StridedSlice<&[T]> {
        StridedSlice { data: self.data, layout: self.layout.clone(), axes: self.axes }
    }

    /// The whole slice, and the layout.
    #[inline]
    pub fn parts_mut(&mut self) -> (&mut [T], &Layout) {
        (self.data, &self.layout)
    }

    /// The element at `index`, which must be in range.
    #[inline]
    #[track_caller]
    pub fn at<const N: usize>(&self, index: [usize; N]) -> &T {
        let data = &*self.data;
        // SAFETY: S1.
        unsafe { data.get_unchecked(self.offset_or_panic(index)) }
    }

    /// The element at `index`, which must be in range.
    #[inline]
    #[track_caller]
    pub fn at_mut<const N: usize>(&mut self, index: [usize; N]) -> &mut T {
        let offset = self.offset_or_panic(index);
        // SAFETY: S1.
        unsafe { self.data.get_unchecked_mut(offset) }
    }

    /// The elements in C order.
    #[inline]
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        // SAFETY: S1, and `new_mut` refused a layout that overlaps itself.
        unsafe { IterMut::new(self.data, &self.layout) }
    }
}
