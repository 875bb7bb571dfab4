//! Reading and writing by positions along one axis, and between flat positions and indices.

use std::borrow::Borrow;

use polyad_core::layout::checked_size;
use polyad_core::{DType, Integer, Layout, Order, Result, Tuple, bail, resolve_axis};

use crate::apply::check_same_kind;
use crate::indexing::AdvancedIndex;
use crate::{Array, ArrayMut, Operand};

/// Positions along an axis. Negative ones count from the end. One that is out of range is an error,
/// and then nothing is written.
impl Array {
    /// The sub-arrays at `indices` along `axis`. In the result, the axes of `indices` replace that
    /// axis.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let rows = array![[1, 2], [3, 4], [5, 6]];
    /// assert_eq!(rows.take(&array![-1, 0], 0)?, array![[5, 6], [1, 2]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "pullRows", alias = "gather")]
    pub fn take(&self, indices: &Array, axis: impl Integer) -> Result<Array> {
        on_axis("take", self.shape(), indices, axis.to_isize())?.gather("take", self)
    }

    /// Picks elements along `axis`, with separate positions for each index of the other axes, such
    /// as [`argsort`](Self::argsort) gives. The other axes broadcast.
    pub fn take_along_axis(&self, indices: &Array, axis: impl Integer) -> Result<Array> {
        along_axis("take_along_axis", self.shape(), indices, axis.to_isize())?
            .gather("take_along_axis", self)
    }

    /// See [`ArrayMut::put_along_axis`].
    pub fn put_along_axis<'a>(
        &mut self,
        indices: &Array,
        values: impl Into<Operand<'a>>,
        axis: impl Integer,
    ) -> Result<()> {
        self.as_mut()?.put_along_axis(indices, values, axis)
    }

    /// See [`ArrayMut::add_at`].
    pub fn add_at<'a>(
        &mut self,
        indices: &Array,
        values: impl Into<Operand<'a>>,
        axis: impl Integer,
    ) -> Result<()> {
        self.as_mut()?.add_at(indices, values, axis)
    }

    /// For these flat positions in an array of `shape`, counted in `order`, the index on each axis.
    pub fn unravel_index(&self, shape: &[usize], order: Order) -> Result<Vec<Array>> {
        const NAME: &str = "unravel_index";
        let positions = below(NAME, self, checked_size(NAME, shape)?, shape)?;
        let packed = Layout::contiguous(shape, order)?;
        let index = |(&len, &step)| positions.floor_divide(step)?.remainder(len);
        shape.iter().zip(packed.strides()).map(index).collect()
    }

    /// The flat positions in an array of `shape`, counted in `order`, given the index on each axis.
    pub fn ravel_multi_index(
        indices: &[impl Borrow<Array>],
        shape: &[usize],
        order: Order,
    ) -> Result<Array> {
        const NAME: &str = "ravel_multi_index";
        if indices.len() != shape.len() {
            let (given, shape) = (indices.len(), Tuple(shape));
            bail!(Value, NAME, "{given} index arrays for shape {shape}"; "give one for each axis");
        }
        let packed = Layout::contiguous(shape, order).map_err(|error| error.during(NAME))?;
        (0..shape.len()).try_fold(Array::zeros(&[], DType::I64)?, |total, axis| {
            let index = below(NAME, indices[axis].borrow(), shape[axis], shape)?;
            total.add(index.multiply(packed.strides()[axis])?).map_err(|error| error.during(NAME))
        })
    }
}

impl ArrayMut<'_> {
    /// Sets the elements that [`Array::take_along_axis`] would pick.
    pub fn put_along_axis<'v>(
        &mut self,
        indices: &Array,
        values: impl Into<Operand<'v>>,
        axis: impl Integer,
    ) -> Result<()> {
        let picks = along_axis("put_along_axis", self.shape(), indices, axis.to_isize())?;
        picks.scatter("put_along_axis", self, &values.into(), false)
    }

    /// Adds `values` to the sub-arrays that [`Array::take`] would pick. Where an index repeats,
    /// every value counts, in order.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let mut totals = array![0, 0, 0];
    /// totals.add_at(&array![2, 0, 2], array![10, 1, 5], 0)?;
    /// assert_eq!(totals, array![1, 0, 15]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "index_add", alias = "scatter_add")]
    pub fn add_at<'v>(
        &mut self,
        indices: &Array,
        values: impl Into<Operand<'v>>,
        axis: impl Integer,
    ) -> Result<()> {
        let values = values.into();
        let sum = values.term().dtype_beside(self.dtype());
        if !(sum.is_integer() && self.dtype().is_integer()) {
            check_same_kind("add_at", sum, self.dtype())?;
        }
        on_axis("add_at", self.shape(), indices, axis.to_isize())?
            .scatter("add_at", self, &values, true)
    }
}

fn on_axis(
    operation: &'static str,
    shape: &[usize],
    indices: &Array,
    axis: isize,
) -> Result<AdvancedIndex> {
    let axis = resolve_axis(operation, axis, shape.len())?;
    AdvancedIndex::new(operation, axis, vec![indices.to_indices(operation)?])
}

fn along_axis(
    operation: &'static str,
    shape: &[usize],
    indices: &Array,
    axis: isize,
) -> Result<AdvancedIndex> {
    let (axis, rank) = (resolve_axis(operation, axis, shape.len())?, shape.len());
    if indices.ndim() != rank {
        bail!(
            Shape, operation, "the indices have shape {} but the array has {}",
            Tuple(indices.shape()), Tuple(shape); "give both the same number of axes"
        );
    }
    let list = |other: usize| match other == axis {
        true => indices.to_indices(operation),
        false => Array::iota_along(operation, shape[other], other, rank, indices.device()),
    };
    AdvancedIndex::new(operation, 0, (0..rank).map(list).collect::<Result<_>>()?)
}

/// `values` as `I64`, if all are in `0..limit`.
pub(crate) fn below(
    operation: &'static str,
    values: &Array,
    limit: usize,
    shape: &[usize],
) -> Result<Array> {
    let values = values.to_indices(operation)?;
    if values.is_traced() {
        let fits = values.greater_equal(0)?.logical_and(values.less(limit)?)?;
        let message = format!("a value is outside 0..{limit}, for shape {}", Tuple(shape));
        return values.requiring(operation, &fits, message);
    }
    if values.size() > 0 {
        let extremes: [i64; 2] = [values.min(..)?.item()?, values.max(..)?.item()?];
        if let Some(odd) = extremes.into_iter().find(|&value| value as u64 >= limit as u64) {
            bail!(Value, operation, "{odd} is outside 0..{limit}, for shape {}", Tuple(shape));
        }
    }
    Ok(values)
}
