//! Visiting every element: the public form of planned loops, and iterators over offsets and indices.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::{Layout, Order, broadcast_stride};
use crate::planner::{Loops, merge, plan};
use crate::{Integer, PerAxis, Result, resolve_axis, sort_axes_by_key};

/// The fewest nested loops that visit the elements of `N` layouts in step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopPlan<const N: usize> {
    /// Outermost first; none has length one.
    loops: Loops<[isize; N]>,
    starts: [usize; N],
}

impl<const N: usize> LoopPlan<N> {
    /// Plans loops over the first layout's shape, in the order of its memory. The others broadcast.
    ///
    /// # Errors
    /// If another layout does not broadcast to the first one's shape.
    ///
    /// ```
    /// # use polyad::{Layout, LoopPlan, Order};
    /// let (matrix, row) = (Layout::contiguous(&[4, 5, 3], Order::C)?, Layout::contiguous(&[3], Order::C)?);
    /// assert_eq!(LoopPlan::in_memory_order([&matrix, &row])?.loops(), [(20, [3, 0]), (3, [1, 1])]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "prepareTwoRawArrayIter", alias = "opIsWithMatchingStrides")]
    pub fn in_memory_order(layouts: [&Layout; N]) -> Result<Self> {
        let mut loops = Self::unmerged(layouts)?;
        // Unlike the drivers' plans, this public one puts a stride of zero innermost.
        sort_axes_by_key(&mut loops, |(_, strides)| Reverse(strides[0].unsigned_abs()));
        Ok(Self::from_loops(loops, layouts.map(Layout::offset)))
    }

    /// Plans loops over the first layout's shape, with the last index changing fastest.
    ///
    /// # Errors
    /// If another layout does not broadcast to the first one's shape.
    pub fn in_index_order(layouts: [&Layout; N]) -> Result<Self> {
        Ok(Self::from_loops(Self::unmerged(layouts)?, layouts.map(Layout::offset)))
    }

    /// Plans loops over the shape of `packed`, in the order of its memory. The layouts must broadcast
    /// to that shape.
    #[doc(hidden)]
    pub fn in_order_of(packed: &Layout, layouts: [&Layout; N]) -> Self {
        let mut axes = PerAxis::from_iter(0..packed.ndim());
        sort_axes_by_key(&mut axes, |&axis| Reverse(packed.strides()[axis]));
        let strides = |axis| layouts.map(|layout| broadcast_stride(layout, axis, packed.ndim()));
        let loops = axes.iter().map(|&axis| (packed.shape()[axis], strides(axis)));
        Self::from_loops(loops, layouts.map(Layout::offset))
    }

    fn unmerged(layouts: [&Layout; N]) -> Result<Loops<[isize; N]>> {
        let shape = layouts.first().map_or(&[][..], |first| first.shape());
        for misfit in layouts.iter().filter(|layout| !layout.broadcasts_to(shape)) {
            misfit.broadcast_to(shape)?;
        }
        let strides = |axis| layouts.map(|layout| broadcast_stride(layout, axis, shape.len()));
        Ok(shape.iter().enumerate().map(|(axis, &len)| (len, strides(axis))).collect())
    }

    /// Plans the given loops (a length and each layout's stride, outermost first) in that order,
    /// merging neighbours that every layout crosses in even steps.
    #[doc(hidden)]
    pub fn from_loops(
        loops: impl IntoIterator<Item = (usize, [isize; N])>,
        starts: [usize; N],
    ) -> Self {
        Self { loops: merge(loops), starts }
    }

    /// The loops that the planner gives when the first layout leads, with every start at zero.
    #[doc(hidden)]
    #[inline]
    pub fn led_by_first(loops: impl Iterator<Item = (usize, [isize; N])>) -> Self {
        Self { loops: plan(loops, Some(0)), starts: [0; N] }
    }

    /// Each loop's length and each layout's stride along it, outermost first.
    #[inline]
    pub fn loops(&self) -> &[(usize, [isize; N])] {
        &self.loops
    }

    /// Each layout's offset on the first step.
    #[inline]
    pub fn starts(&self) -> [usize; N] {
        self.starts
    }

    /// The number of steps in all.
    #[inline]
    pub fn size(&self) -> usize {
        self.loops.iter().map(|&(len, _)| len).product()
    }

    /// Removes the innermost loop and returns it, for the caller to run by hand.
    #[doc(hidden)]
    #[inline]
    pub fn pop_innermost(&mut self) -> (usize, [isize; N]) {
        self.loops.pop().unwrap_or((1, [0; N]))
    }

    /// Each layout's offset at every step.
    #[doc(alias = "iterate", alias = "raw2dLoop", alias = "raw3dLoop", alias = "raw4DLoop")]
    pub fn offsets(&self) -> Offsets<N> {
        let counters = self.loops.iter().map(|&(len, strides)| Counter { at: 0, len, strides });
        Offsets { counters: counters.collect(), next: self.starts, left: self.size() }
    }
}

/// An iterator over the offsets of `N` layouts in step. Skipping ahead takes constant time.
#[derive(Clone, Debug)]
pub struct Offsets<const N: usize> {
    counters: SmallVec<[Counter<N>; 4]>,
    next: [usize; N],
    left: usize,
}

#[derive(Clone, Copy, Debug)]
struct Counter<const N: usize> {
    at: usize,
    len: usize,
    strides: [isize; N],
}

impl<const N: usize> Counter<N> {
    #[inline(always)]
    fn move_to(&mut self, at: usize, offsets: &mut [usize; N]) {
        let steps = at.wrapping_sub(self.at) as isize;
        for (offset, stride) in offsets.iter_mut().zip(self.strides) {
            *offset = offset.wrapping_add_signed(stride.wrapping_mul(steps));
        }
        self.at = at;
    }
}

impl<const N: usize> Iterator for Offsets<N> {
    type Item = [usize; N];

    #[inline]
    fn next(&mut self) -> Option<[usize; N]> {
        self.left = self.left.checked_sub(1)?;
        let current = self.next;
        for counter in self.counters.iter_mut().rev() {
            if counter.at + 1 < counter.len {
                counter.move_to(counter.at + 1, &mut self.next);
                break;
            }
            counter.move_to(0, &mut self.next);
        }
        Some(current)
    }

    fn nth(&mut self, skipped: usize) -> Option<[usize; N]> {
        self.left = self.left.saturating_sub(skipped);
        let mut carry = if self.left > 0 { skipped } else { 0 };
        for counter in self.counters.iter_mut().rev() {
            if carry > 0 {
                let total = counter.at + carry;
                carry = total / counter.len;
                counter.move_to(total % counter.len, &mut self.next);
            }
        }
        self.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl<const N: usize> ExactSizeIterator for Offsets<N> {}

/// An iterator over every index of a shape, the last entry changing fastest.
#[derive(Clone, Debug)]
pub struct Indices {
    packed: Layout,
    positions: std::ops::Range<usize>,
}

impl Iterator for Indices {
    type Item = Vec<usize>;

    fn next(&mut self) -> Option<Vec<usize>> {
        self.packed.unravel_index(self.positions.next()?, Order::C).ok()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.positions.size_hint()
    }
}

impl ExactSizeIterator for Indices {}

impl Layout {
    /// Every index, the last entry changing fastest.
    #[doc(alias = "ndindex")]
    pub fn indices(&self) -> Indices {
        Indices { packed: self.packed(Order::C), positions: 0..self.size() }
    }

    /// The offset of every element, the last index changing fastest.
    pub fn offsets(&self) -> impl ExactSizeIterator<Item = usize> + use<> {
        let loops = self.axes().map(|(len, stride)| (len, [stride]));
        LoopPlan::from_loops(loops, [self.offset()]).offsets().map(|[offset]| offset)
    }

    /// The one-dimensional layouts that run along `axis`, one for each index of the other axes.
    ///
    /// # Errors
    /// If `axis` is out of range.
    pub fn lanes<I: Integer>(
        &self,
        axis: I,
    ) -> Result<impl ExactSizeIterator<Item = Layout> + use<I>> {
        let axis = resolve_axis("lanes", axis.to_isize(), self.ndim())?;
        let (lane, is_empty) = (self.axis(axis), self.shape()[axis] == 0);
        let starts = self.pick_axes((0..self.ndim()).filter(|&other| other != axis)).offsets();
        Ok(starts.map(move |start| {
            Self::from_axes([lane].into_iter(), if is_empty { 0 } else { start })
        }))
    }
}
