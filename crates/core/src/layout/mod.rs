//! Shape arithmetic: how indices map to offsets in memory, with no data involved.

mod broadcast;
mod index;
mod index_map;
mod order;
mod reshape;
mod storage;
mod walk;

use std::ops::Range;

pub use broadcast::broadcast_shapes;
pub use index::{Index, Slice, resolve_index};
pub use index_map::{Coordinate, IndexMap};
pub use order::{Order, broadcast_stride};
pub use reshape::infer_shape;
use storage::Builder;
pub use storage::Layout;
pub use walk::{Indices, LoopPlan, Offsets};

use crate::{AxisSet, Integer, PerAxis, Result, Tuple, bail, resolve_axis};

/// The most axes that an array can have.
pub const MAX_RANK: usize = 64;

/// The number of elements in `shape`, after checking L1.
#[inline]
pub fn checked_size(operation: &'static str, shape: &[usize]) -> Result<usize> {
    if shape.len() > MAX_RANK {
        bail!(
            Shape, operation, "{} axes are more than the limit of {MAX_RANK}", shape.len();
            "merge some axes with `reshape`"
        );
    }
    let product = shape.iter().try_fold(1_usize, |size, &len| size.checked_mul(len.max(1)));
    match product.filter(|&size| size < isize::MAX as usize) {
        Some(size) => Ok(if shape.contains(&0) { 0 } else { size }),
        None => bail!(Shape, operation, "shape {} has too many elements to count", Tuple(shape)),
    }
}

impl Layout {
    /// A layout with the given parts.
    ///
    /// # Errors
    /// If shape and strides differ in length, or some element would lie before offset zero or
    /// beyond what `isize` can count.
    ///
    /// ```
    /// # use polyad::Layout;
    /// let reversed = Layout::new(&[2, 3], &[3, -1], 2)?;
    /// assert_eq!(Vec::from_iter(reversed.offsets()), [2, 1, 0, 5, 4, 3]);
    /// assert_eq!((reversed.offset_of(&[1, 0]), reversed.span()), (Some(5), 0..6));
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn new(shape: &[usize], strides: &[isize], offset: usize) -> Result<Self> {
        let size = checked_size("Layout::new", shape)?;
        let describe = || format!("shape {} with strides {}", Tuple(shape), Tuple(strides));
        if shape.len() != strides.len() {
            bail!(Shape, "Layout::new", "cannot use {}", describe(); "give a stride for each axis");
        }
        // Neither sum overflows: by L1 the lengths add up to less than 2^64.
        let reaches = shape.iter().zip(strides).map(|(&len, &s)| (len as i128 - 1) * s as i128);
        let below: i128 = reaches.clone().filter(|&reach| size > 0 && reach < 0).sum();
        let above: i128 = reaches.filter(|&reach| size > 0 && reach > 0).sum();
        let (first, last) = (offset as i128 + below, offset as i128 + above);
        if first < 0 || last >= isize::MAX as i128 {
            bail!(
                Shape, "Layout::new",
                "{} from offset {offset} reaches elements {first} to {last}", describe();
                "keep every element inside the buffer"
            );
        }
        Ok(Self::from_axes(shape.iter().copied().zip(strides.iter().copied()), offset))
    }

    /// The lengths of the chosen axes.
    ///
    /// # Errors
    /// If an axis is out of range.
    #[doc(alias = "sizeForAxes")]
    pub fn lengths<I: Integer>(&self, axes: &[I]) -> Result<Vec<usize>> {
        let length = |axis: &I| resolve_axis("lengths", axis.to_isize(), self.ndim());
        axes.iter().map(|axis| Ok(self.shape()[length(axis)?])).collect()
    }

    /// The lowest offset of any element, up to one past the highest. Empty if there are none.
    #[inline]
    pub fn span(&self) -> Range<usize> {
        if self.size() == 0 {
            return 0..0;
        }
        if self.is_contiguous(Order::C) {
            return self.offset()..self.offset() + self.size();
        }
        self.axes().fold(self.offset()..self.offset() + 1, |span, (len, stride)| {
            let reach = (len - 1) * stride.unsigned_abs();
            if stride < 0 { span.start - reach..span.end } else { span.start..span.end + reach }
        })
    }

    /// The same shape and strides, moved so that the span starts at zero.
    #[doc(hidden)]
    #[must_use]
    #[inline]
    pub fn trimmed(&self) -> Self {
        let offset = if self.size() == 0 { 0 } else { self.offset() - self.span().start };
        Self::from_axes(self.axes(), offset)
    }

    /// The layout in which each broadcast axis, whose stride is zero, has at most one element.
    #[doc(hidden)]
    #[must_use]
    pub fn without_repeats(&self) -> Self {
        let once =
            |(len, stride): (usize, isize)| (if stride == 0 { len.min(1) } else { len }, stride);
        Self::from_axes(self.axes().map(once), self.offset())
    }

    /// The offset of the element at `index`; `None` unless there is an in-range index for each axis.
    #[inline]
    #[doc(alias = "getOffset", alias = "offsetFor")]
    pub fn offset_of(&self, index: &[usize]) -> Option<usize> {
        if index.len() != self.ndim() {
            return None;
        }
        index.iter().zip(self.axes()).try_fold(self.offset(), |offset, (&i, (len, stride))| {
            (i < len).then(|| offset.wrapping_add_signed(stride.wrapping_mul(i as isize)))
        })
    }

    /// The axes whose length is not one.
    #[doc(alias = "nonOneDimensions", alias = "moveOnesToEnd")]
    pub fn non_unit_axes(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.ndim()).filter(|&axis| self.shape()[axis] != 1)
    }

    /// Whether the shapes are equal once the axes of length one are dropped.
    #[doc(alias = "squeezeEquals", alias = "shapeEquals", alias = "scalarEquals")]
    pub fn squeezed_shape_eq(&self, other: &Layout) -> bool {
        let not_unit = |len: &&usize| **len != 1;
        self.shape().iter().filter(not_unit).eq(other.shape().iter().filter(not_unit))
    }

    /// Whether it has one axis, or is a single row or column.
    #[doc(alias = "isVector")]
    pub fn is_vector(&self) -> bool {
        self.is_row_vector() || self.is_column_vector()
    }

    /// Whether the shape is `(n,)` or `(1, n)`.
    #[doc(alias = "isRowVectorShape")]
    pub fn is_row_vector(&self) -> bool {
        matches!(self.shape(), [_] | [1, _])
    }

    /// Whether the shape is `(n, 1)`.
    #[doc(alias = "isColumnVectorShape")]
    pub fn is_column_vector(&self) -> bool {
        matches!(self.shape(), [_, 1])
    }

    /// Whether it has two axes and is not a single row or column.
    #[doc(alias = "isMatrix")]
    pub fn is_matrix(&self) -> bool {
        self.ndim() == 2 && !self.is_vector()
    }

    /// Each axis's length and stride.
    #[inline(always)]
    fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> + ExactSizeIterator + Clone {
        self.shape().iter().copied().zip(self.strides().iter().copied())
    }

    #[inline]
    fn axis(&self, axis: usize) -> (usize, isize) {
        (self.shape()[axis], self.strides()[axis])
    }

    fn pick_axes(&self, axes: impl Iterator<Item = usize>) -> Self {
        let axes: PerAxis<_> = axes.collect();
        Self::from_axes(axes.iter().map(|&axis| self.axis(axis)), self.offset())
    }

    /// Whether the shapes are equal. Comparing the slices would call `memcmp`, which is slower.
    #[doc(hidden)]
    #[inline]
    pub fn has_shape(&self, shape: &[usize]) -> bool {
        self.ndim() == shape.len() && self.shape().iter().zip(shape).all(|(a, b)| a == b)
    }

    /// The same elements with the axes reversed.
    #[must_use]
    #[inline]
    pub fn t(&self) -> Self {
        Self::from_axes(self.axes().rev(), self.offset())
    }

    /// The same elements, with axis `i` of the result being axis `axes[i]` of this layout.
    ///
    /// # Errors
    /// Unless `axes` names each axis once.
    pub fn permute_dims(&self, axes: &[impl Integer]) -> Result<Self> {
        let rank = self.ndim();
        if axes.len() != rank {
            let given = axes.len();
            bail!(Shape, "permute_dims", "{given} axes given for rank {rank}"; "name each axis once");
        }
        AxisSet::resolve("permute_dims", axes, rank)?;
        let position = |axis: isize| if axis < 0 { axis + rank as isize } else { axis } as usize;
        let axes = axes.iter().map(|axis| self.axis(position(axis.to_isize())));
        Ok(Self::from_axes(axes, self.offset()))
    }

    /// The same elements without the axes of length one.
    #[must_use]
    #[doc(alias = "leadingAndTrailingOnes", alias = "squeezeOffsets")]
    pub fn squeeze(&self) -> Self {
        self.pick_axes(self.non_unit_axes())
    }
}
