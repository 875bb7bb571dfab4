//! The order in which a layout's axes run through memory.

use std::cmp::Reverse;

use super::{Layout, checked_size};
use crate::{PerAxis, Result, Tuple, bail, error, sort_axes_by_key};

/// Which end of the index changes fastest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// Row-major: the last index changes fastest.
    #[default]
    C,
    /// Column-major, as in Fortran: the first index changes fastest.
    F,
}

impl Layout {
    /// The layout of `shape` packed without gaps in `order`.
    ///
    /// # Errors
    /// If the shape has over 64 axes, or too many elements to count.
    #[inline]
    #[doc(alias = "getStrides")]
    pub fn contiguous(shape: &[usize], order: Order) -> Result<Self> {
        checked_size("Layout::contiguous", shape)?;
        Ok(Self::pack(shape, order, 0))
    }

    /// The layout of `shape` packed without gaps, with its axes as the layouts in `like` agree to
    /// order them. Results take this layout, so that a loop over them reads memory in order.
    ///
    /// # Errors
    /// If the shape has over 64 axes, or too many elements to count.
    pub fn contiguous_like(shape: &[usize], like: &[&Layout]) -> Result<Self> {
        checked_size("Layout::contiguous_like", shape)?;
        Ok(if like.iter().all(|layout| layout.is_contiguous(Order::C)) {
            Self::row_major(shape, 0)
        } else {
            Self::pack_axes(shape, memory_order(shape.len(), like).iter().copied().rev(), 0)
        })
    }

    /// The packed layout of axes that are each given as a length and a key: the greater an axis's
    /// key, the more slowly it changes. Equal keys are in C order.
    pub(crate) fn contiguous_by(axes: &[(usize, usize)]) -> Result<Self> {
        let shape: PerAxis<_> = axes.iter().map(|&(len, _)| len).collect();
        checked_size("Layout::contiguous", &shape)?;
        let mut fastest_first: PerAxis<_> = (0..axes.len()).rev().collect();
        sort_axes_by_key(&mut fastest_first, |&axis| axes[axis].1);
        Ok(Self::pack_axes(&shape, fastest_first.into_iter(), 0))
    }

    /// This shape, packed without gaps in `order`.
    #[inline]
    pub(crate) fn packed(&self, order: Order) -> Self {
        Self::pack(self.shape(), order, 0)
    }

    #[inline]
    pub(super) fn pack(shape: &[usize], order: Order, offset: usize) -> Self {
        match order {
            Order::C => Self::row_major(shape, offset),
            Order::F => Self::pack_axes(shape, 0..shape.len(), offset),
        }
    }

    fn pack_axes(
        shape: &[usize],
        fastest_first: impl Iterator<Item = usize>,
        offset: usize,
    ) -> Self {
        let mut strides = PerAxis::from_elem(0, shape.len());
        fastest_first.fold(1, |stride, axis| {
            strides[axis] = stride;
            stride * shape[axis].max(1) as isize
        });
        Self::from_axes(shape.iter().copied().zip(strides.iter().copied()), offset)
    }

    /// The position of `index` when the elements are counted in `order`.
    ///
    /// # Errors
    /// Unless there is an in-range index for each axis.
    #[doc(alias = "sub2Ind", alias = "ravel_multi_index")]
    pub fn ravel_index(&self, index: &[usize], order: Order) -> Result<usize> {
        self.packed(order).offset_of(index).ok_or_else(|| {
            let (index, shape) = (Tuple(index), Tuple(self.shape()));
            error!(Index, "ravel_index", "index {index} is not within shape {shape}")
        })
    }

    /// The index of the element at `position` when the elements are counted in `order`.
    ///
    /// # Errors
    /// If there are not that many elements.
    #[doc(alias = "ind2sub", alias = "ind2subC")]
    pub fn unravel_index(&self, position: usize, order: Order) -> Result<Vec<usize>> {
        if position >= self.size() {
            let shape = Tuple(self.shape());
            bail!(Index, "unravel_index", "position {position} is not within shape {shape}");
        }
        Ok(self.packed(order).axes().map(|(len, step)| position / step as usize % len).collect())
    }

    /// Whether the elements lie without gaps in `order`. Axes of length one never matter, so a
    /// vector is contiguous in both orders.
    #[inline(always)]
    pub fn is_contiguous(&self, order: Order) -> bool {
        match order {
            Order::C => self.flat_stride() == Some(1),
            Order::F => self.is_column_major(),
        }
    }

    #[inline]
    fn is_column_major(&self) -> bool {
        let next = |expected, (len, stride): (usize, isize)| {
            (len == 1 || stride == expected).then(|| expected * len as isize)
        };
        self.size() == 0 || self.axes().try_fold(1, next).is_some()
    }

    /// The order in which the strides rise, gaps or not; `C` if both fit, `None` if neither does.
    #[doc(alias = "getOrder", alias = "cOrFortranOrder", alias = "strideDescendingCAscendingF")]
    pub fn order(&self) -> Option<Order> {
        let steps = self.axes().filter(|&(len, _)| len > 1).map(|(_, s)| s.unsigned_abs());
        let order_if_sorted = |sorted: bool, order| sorted.then_some(order);
        order_if_sorted(steps.clone().map(Reverse).is_sorted(), Order::C)
            .or(order_if_sorted(steps.is_sorted(), Order::F))
    }

    /// The axes from the slowest to the fastest in memory, in the order on which all `layouts`
    /// agree. Where they disagree or leave it open, the order is C. Layouts of lower rank line up
    /// at their last axis.
    #[doc(alias = "createSortedStrides", alias = "createConcatStrides")]
    pub fn axes_in_memory_order(layouts: &[&Layout]) -> Vec<usize> {
        let rank = layouts.iter().map(|layout| layout.ndim()).max().unwrap_or(0);
        memory_order(rank, layouts).into_vec()
    }

    /// Whether two indices might share an element, as they do in a broadcast. `false` is certain,
    /// but `true` is also returned for axes that interleave without sharing any.
    #[inline]
    pub fn may_overlap_itself(&self) -> bool {
        self.flat_stride().map_or_else(|| self.has_interleaved_axes(), |stride| stride == 0)
    }

    fn has_interleaved_axes(&self) -> bool {
        // The same test as below, for the commonest case. Neither length is one, as it is uneven.
        if let (&[rows, columns], &[row, column]) = (self.shape(), self.strides()) {
            let (row, column) = (row.unsigned_abs(), column.unsigned_abs());
            return row.min(column) == 0
                || row <= (columns - 1) * column && column <= (rows - 1) * row;
        }
        let moving = self.axes().filter(|&(len, _)| len > 1);
        let steps = moving.map(|(len, stride)| (len, stride.unsigned_abs())).enumerate();
        // Each axis must step beyond the reach of all the axes with shorter strides.
        steps.clone().any(|(axis, (_, step))| {
            let shorter = steps.clone().filter(|&(other, (_, own))| other != axis && own <= step);
            step <= shorter.map(|(_, (len, own))| (len - 1) * own).sum()
        })
    }
}

/// The stride along `axis` of a broadcast to `rank` axes: zero if the index does not matter.
#[inline]
pub fn broadcast_stride(layout: &Layout, axis: usize, rank: usize) -> isize {
    match (axis + layout.ndim()).checked_sub(rank) {
        Some(own) if layout.shape()[own] != 1 => layout.strides()[own],
        _ => 0,
    }
}

/// See [`Layout::axes_in_memory_order`]. It is an insertion sort because the comparison is partial;
/// NumPy decides the same way, so results have the strides that its users expect.
fn memory_order(rank: usize, layouts: &[&Layout]) -> PerAxis<usize> {
    let is_faster = |axis: usize, other: usize| {
        let step = |layout, axis| broadcast_stride(layout, axis, rank).unsigned_abs();
        let steps = layouts.iter().map(|layout| (step(layout, axis), step(layout, other)));
        let votes = steps.filter(|&(own, others)| own != 0 && others != 0);
        votes.map(|(own, others)| own < others).reduce(|all, vote| all && vote)
    };
    let mut order: PerAxis<usize> = (0..rank).collect();
    for axis in (0..rank).rev() {
        let mut place = axis;
        for later in axis + 1..rank {
            match is_faster(axis, order[later]) {
                Some(true) => place = later,
                Some(false) => break,
                None => {}
            }
        }
        (axis..place).for_each(|at| order.swap(at, at + 1));
    }
    order
}
