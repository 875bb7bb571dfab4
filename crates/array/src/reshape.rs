//! Views: other ways to index the same memory. All take constant time, except a reshape that the
//! strides cannot express.

use polyad_core::layout::{MAX_RANK, infer_shape};
use polyad_core::primitive::ViewOp;
use polyad_core::{
    AxisSet, Integer, Layout, Order, PerAxis, Result, Tuple, bail, error, per_axis, resolve_axis,
};

use crate::apply::apply_view;
use crate::array::or_panic;
use crate::{Array, Axes, Index, Size, Slice};

impl Array {
    /// The elements that `key` picks, as a view. Write the key with [`s!`](crate::s).
    ///
    /// # Errors
    /// If a position is out of range, a step is zero, or the key needs more axes than there are.
    pub fn slice(&self, key: &[Index]) -> Result<Array> {
        apply_view(ViewOp::Slice(key), self)
    }

    /// Indexes `axis`, which must be in range, with `entry`.
    pub(crate) fn slice_axis(&self, axis: usize, entry: impl Into<Index>) -> Result<Array> {
        self.slice(&key_for_axis(axis, entry.into()))
    }

    /// The same elements, read in C order, in another shape; one length may be -1 for "the rest".
    /// It is a view whenever the strides allow, and otherwise a copy.
    ///
    /// # Errors
    /// If the shape has a different number of elements.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let x = Array::arange(0, 6, 1, DType::I32)?.reshape(&[2, -1])?;
    /// assert_eq!(x, array![[0, 1, 2], [3, 4, 5]]);
    /// assert_eq!(x.reshape_in(&[3, 2], Order::F)?, array![[0, 4], [3, 2], [1, 5]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn reshape(&self, shape: &[impl Integer]) -> Result<Array> {
        self.reshape_in(shape, Order::C)
    }

    /// As [`reshape`](Self::reshape), reading and filling the elements in `order`.
    pub fn reshape_in(&self, shape: &[impl Integer], order: Order) -> Result<Array> {
        self.reshaped(&per_axis(shape.len(), |axis| shape[axis].to_isize()), order)
    }

    fn reshaped(&self, wanted: &[isize], order: Order) -> Result<Array> {
        if self.is_dynamic() && order == Order::C {
            return self.reshape_to_sizes(&Vec::from_iter(wanted.iter().copied().map(Size::from)));
        }
        apply_view(ViewOp::Reshape(&infer_shape(self.shape(), wanted)?, order), self)
    }

    /// The elements as a vector, read in `order`; a view if the strides allow.
    pub fn ravel(&self, order: Order) -> Result<Array> {
        if self.is_dynamic() {
            return self.reshape_in(&[-1], order);
        }
        apply_view(ViewOp::Reshape(&[self.size()], order), self)
    }

    /// [`ravel`](Self::ravel) in C order.
    pub fn flatten(&self) -> Result<Array> {
        self.ravel(Order::C)
    }

    /// The elements as a vector, with the axes taken in the order that they have in memory: NumPy's
    /// `ravel("K")`.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![[1, 2], [3, 4]].t().ravel_in_memory_order()?, array![1, 2, 3, 4]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn ravel_in_memory_order(&self) -> Result<Array> {
        self.permute_dims(&Layout::axes_in_memory_order(&[self.layout()]))?.ravel(Order::C)
    }

    /// The axes in reverse order.
    ///
    /// # Panics
    /// If the array belongs to a trace that has ended.
    #[doc(alias = "transpose", alias = "T")]
    #[must_use]
    pub fn t(&self) -> Array {
        if let Some(dense) = self.dense() {
            return Array::over(dense.t());
        }
        let reversed: PerAxis<_> = (0..self.ndim() as isize).rev().collect();
        or_panic(apply_view(ViewOp::Permute(&reversed), self))
    }

    /// The axes rearranged: axis `i` of the result is axis `axes[i]` of this array.
    ///
    /// # Errors
    /// If `axes` does not name each axis exactly once.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let image = Array::zeros(&[480, 640, 3], DType::U8)?;
    /// assert_eq!(image.permute_dims(&[2, 0, 1])?.shape(), [3, 480, 640]);
    /// assert_eq!(image.moveaxis(-1, 0)?.expand_dims(0)?.shape(), [1, 3, 480, 640]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "permute")]
    pub fn permute_dims(&self, axes: &[impl Integer]) -> Result<Array> {
        self.permuted(&per_axis(axes.len(), |at| axes[at].to_isize()))
    }

    fn permuted(&self, axes: &[isize]) -> Result<Array> {
        apply_view(ViewOp::Permute(axes), self)
    }

    /// Each matrix in the last two axes transposed.
    #[doc(alias = "mT")]
    pub fn matrix_transpose(&self) -> Result<Array> {
        self.check_matrices("matrix_transpose")?;
        self.swapaxes(-2, -1)
    }

    /// Two axes exchanged.
    pub fn swapaxes(&self, first: impl Integer, second: impl Integer) -> Result<Array> {
        let mut axes = per_axis(self.ndim(), |axis| axis);
        axes.swap(
            self.resolve_axis("swapaxes", first.to_isize())?,
            self.resolve_axis("swapaxes", second.to_isize())?,
        );
        self.permute_dims(&axes)
    }

    /// The axes `source` moved to the positions `destination`; the others keep their order.
    #[doc(alias = "rollAxis")]
    pub fn moveaxis(&self, source: impl Into<Axes>, destination: impl Into<Axes>) -> Result<Array> {
        self.with_axes_moved(&source.into(), &destination.into())
    }

    fn with_axes_moved(&self, source: &Axes, destination: &Axes) -> Result<Array> {
        let rank = self.ndim();
        let (moved, taken) =
            (source.resolve("moveaxis", rank)?, destination.resolve("moveaxis", rank)?);
        let (source, destination) = (source.listed(rank), destination.listed(rank));
        if source.len() != destination.len() {
            bail!(Value, "moveaxis", "cannot move axes {} to {}", Tuple(&source), Tuple(&destination); "give as many of each");
        }
        let mut axes = PerAxis::from_elem(0, rank);
        for (&from, &to) in source.iter().zip(&destination) {
            axes[resolve_axis("moveaxis", to, rank)?] = from;
        }
        for (from, to) in moved.complement(rank).iter().zip(taken.complement(rank).iter()) {
            axes[to] = from as isize;
        }
        self.permute_dims(&axes)
    }

    /// `axis` moved to just before the axis `start`, or to the end if `start` is the rank.
    pub fn rollaxis(&self, axis: impl Integer, start: impl Integer) -> Result<Array> {
        let axis = self.resolve_axis("rollaxis", axis.to_isize())?;
        let start = match start.to_isize() {
            end if end == self.ndim() as isize => self.ndim(),
            start => self.resolve_axis("rollaxis", start)?,
        };
        self.moveaxis(axis, start - usize::from(axis < start))
    }

    /// Without the given axes, which must have length one; with `..`, without all such axes.
    #[doc(alias = "stripOnes")]
    pub fn squeeze(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.without_unit_axes(&axes.into())
    }

    fn without_unit_axes(&self, axes: &Axes) -> Result<Array> {
        let dropped: AxisSet = match axes.is_all() {
            true => AxisSet::from_iter(self.layout().non_unit_axes()).complement(self.ndim()),
            false => axes.resolve("squeeze", self.ndim())?,
        };
        if let Some(axis) = dropped.iter().find(|&axis| self.shape()[axis] != 1) {
            bail!(Shape, "squeeze", "axis {axis} of shape {} does not have length 1", Tuple(self.shape()); "index it instead");
        }
        self.reshape(&self.reduced_shape(dropped, false))
    }

    /// With new axes of length one, at the given positions of the result.
    #[doc(alias = "unsqueeze", alias = "expandDims")]
    pub fn expand_dims(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.with_unit_axes(&axes.into())
    }

    fn with_unit_axes(&self, axes: &Axes) -> Result<Array> {
        let axes = axes.listed(self.ndim());
        let mut shape = per_axis(self.ndim() + axes.len(), |_| 1);
        polyad_core::layout::checked_size("expand_dims", &shape)?;
        let kept = AxisSet::resolve("expand_dims", &axes, shape.len())?.complement(shape.len());
        if self.is_dynamic() {
            let entry = |axis| if kept.contains(axis) { Index::from(..) } else { Index::NewAxis };
            return self.slice(&PerAxis::from_iter((0..shape.len()).map(entry)));
        }
        kept.iter().zip(self.shape()).for_each(|(axis, &len)| shape[axis] = len);
        self.reshape(&shape)
    }

    /// With leading axes of length one, as many as it takes to have `rank`.
    #[doc(alias = "atleast_1d", alias = "atleast_2d", alias = "ndmin")]
    pub fn with_rank(&self, rank: usize) -> Result<Array> {
        match rank.saturating_sub(self.ndim()).min(MAX_RANK + 1) {
            0 => Ok(self.clone()),
            missing => self.expand_dims(&per_axis(missing, |axis| axis)[..]),
        }
    }

    /// With at least three axes, as an image has: a vector is one row, and a matrix one channel.
    pub fn atleast_3d(&self) -> Result<Array> {
        if self.ndim() < 3 { self.with_rank(2)?.expand_dims(-1) } else { Ok(self.clone()) }
    }

    /// The order of the elements reversed along `axes`.
    #[doc(alias = "reverse", alias = "rot", alias = "fliplr", alias = "flipud")]
    pub fn flip(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.slice(&flip_key(&axes.into(), self.ndim())?)
    }

    /// The elements repeated to fill `shape`, without copying them.
    ///
    /// # Errors
    /// If an axis whose length is not one would change or vanish.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let rows = array![1, 2].broadcast_to(&[2, 2])?;
    /// assert_eq!((rows.strides(), &rows), (&[0, 1][..], &array![[1, 2], [1, 2]]));
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Array> {
        apply_view(ViewOp::Broadcast(shape), self)
    }

    /// Each of `arrays`, broadcast to their common shape.
    pub fn broadcast_arrays(arrays: &[impl std::borrow::Borrow<Array>]) -> Result<Vec<Array>> {
        let arrays = arrays.iter().map(std::borrow::Borrow::borrow);
        let shape = polyad_core::layout::broadcast_shapes(
            "broadcast_arrays",
            arrays.clone().map(Array::shape),
        )?;
        arrays
            .map(|array| {
                if array.shape() == &shape[..] {
                    Ok(array.clone())
                } else {
                    array.broadcast_to(&shape)
                }
            })
            .collect()
    }

    /// A view with any shape and strides, starting `offset` elements from this array's first.
    ///
    /// # Errors
    /// If any element would lie outside the buffer that this array views.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let windows = array![1, 2, 3, 4].as_strided(&[3, 2], &[1, 1], 0)?;
    /// assert_eq!(windows, array![[1, 2], [2, 3], [3, 4]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "createArrayFromShapeBuffer")]
    pub fn as_strided(&self, shape: &[usize], strides: &[isize], offset: isize) -> Result<Array> {
        let start = self.layout().offset().checked_add_signed(offset);
        let start = start.ok_or_else(|| {
            error!(Shape, "as_strided", "offset {offset} is before the start of the buffer")
        })?;
        let view = Layout::new(shape, strides, start)
            .and_then(|layout| apply_view(ViewOp::Strided(&layout), self));
        view.map_err(|error| error.during("as_strided"))
    }
}

/// The key that applies `entry` to `axis` and leaves the others whole.
pub(crate) fn key_for_axis(axis: usize, entry: Index) -> PerAxis<Index> {
    std::iter::repeat_n(Index::from(..), axis).chain([entry]).collect()
}

/// The key that reverses `axes` in an array of `rank`.
pub fn flip_key(axes: &Axes, rank: usize) -> Result<PerAxis<Index>> {
    let axes = axes.resolve("flip", rank)?;
    let step = |axis| Slice::from(..).step_by(if axes.contains(axis) { -1 } else { 1 }).into();
    Ok((0..rank).map(step).collect())
}
