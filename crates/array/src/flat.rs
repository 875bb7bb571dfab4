//! Reading and writing by flat position: an element's number when all are counted in C order.

use polyad_core::layout::checked_size;
use polyad_core::{DType, Integer, Order, Result, Tuple, bail};

use crate::indexing::AdvancedIndex;
use crate::{Array, ArrayMut, Index, Operand};

/// What becomes of an index that is out of range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IndexMode {
    /// It is an error.
    #[default]
    Raise,
    /// It is taken modulo the length.
    Wrap,
    /// It becomes the nearest one in range, so a negative index becomes zero.
    Clip,
}

impl IndexMode {
    /// `indices` as `I64`, wrapped or clipped for an axis of length `len`. With `Raise`, or if the
    /// axis is empty, their values stay as they are. Booleans count as 0 and 1.
    pub fn apply(self, indices: &Array, len: usize) -> Result<Array> {
        let indices = match indices.dtype() {
            DType::Bool => indices.astype(DType::I64)?,
            _ => indices.to_indices("index")?,
        };
        match self {
            Self::Wrap if len > 0 => indices.remainder(len),
            Self::Clip if len > 0 => indices.clip(0, len - 1),
            _ => Ok(indices),
        }
    }
}

impl Array {
    /// As [`take`](Self::take), with a choice of what an index out of range means.
    ///
    /// ```
    /// # use polyad::{IndexMode, prelude::*};
    /// let days = array![10, 20, 30];
    /// assert_eq!(days.take_with(&array![4, -1], 0, IndexMode::Wrap)?, array![20, 30]);
    /// assert_eq!(days.take_with(&array![4, -1], 0, IndexMode::Clip)?, array![30, 10]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn take_with(&self, indices: &Array, axis: impl Integer, mode: IndexMode) -> Result<Array> {
        let axis = self.resolve_axis("take", axis.to_isize())?;
        let indices = mode.apply(indices, self.shape()[axis]).map_err(|e| e.during("take"))?;
        self.take(&indices, axis)
    }

    /// The elements at flat `positions`, in the shape of `positions`.
    #[doc(alias = "flat")]
    pub fn take_flat(&self, positions: &Array, mode: IndexMode) -> Result<Array> {
        // Flattening a strided array copies it, which costs too much for a few elements.
        let is_few = positions.size() < self.size() / 8;
        if !is_few || self.layout().reshape(&[self.size()], Order::C)?.is_some() {
            return self.flatten()?.take_with(positions, 0, mode);
        }
        unravelled("take", positions, self.shape(), mode)?.gather("take", self)
    }

    /// See [`ArrayMut::put`].
    pub fn put<'a>(
        &mut self,
        positions: &Array,
        values: impl Into<Operand<'a>>,
        mode: IndexMode,
    ) -> Result<()> {
        self.as_mut()?.put(positions, values, mode)
    }

    /// The flat positions of the elements that are true or not zero.
    pub fn flatnonzero(&self) -> Result<Array> {
        Ok(self.astype(DType::Bool)?.flatten()?.nonzero()?.remove(0))
    }

    /// An array of `shape` that is filled in C order with these elements, repeated as often as it
    /// takes. If there are none, it is filled with zeros.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![1, 2, 3].resize(&[2, 2])?, array![[1, 2], [3, 1]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn resize(&self, shape: &[usize]) -> Result<Array> {
        let size = checked_size("resize", shape)?;
        let mut flat = self.flatten()?;
        if flat.size() == 0 {
            return Array::blank("resize", shape, &self.spec_beside(self.dtype()), true);
        }
        if size > flat.size() {
            flat = flat.tile(&[size.div_ceil(flat.size())]).map_err(|e| e.during("resize"))?;
        }
        flat.slice_axis(0, ..size)?.reshape(shape)
    }

    /// An array of `shape` that is filled in `order` with these elements, and then with zeros.
    pub fn resize_with_zeros(&self, shape: &[usize], order: Order) -> Result<Array> {
        let size = checked_size("resize", shape)?;
        let kept = self.ravel(order)?.slice_axis(0, ..size)?;
        let mut flat = Array::blank("resize", &[size], &self.spec_beside(self.dtype()), true)?;
        flat.slice_mut(&[(..kept.size()).into()])?.assign(kept)?;
        flat.reshape_in(shape, order)
    }
}

impl ArrayMut<'_> {
    /// Sets the elements at flat `positions` to `values`, which repeat if there are too few. If
    /// there are no values, nothing is set.
    ///
    /// ```
    /// # use polyad::{IndexMode, prelude::*};
    /// let mut x = array![[0, 0], [0, 0]];
    /// x.put(&array![0, 1, -1], array![7, 8], IndexMode::Raise)?;
    /// assert_eq!(x, array![[7, 8], [0, 7]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn put<'v>(
        &mut self,
        positions: &Array,
        values: impl Into<Operand<'v>>,
        mode: IndexMode,
    ) -> Result<()> {
        if self.shape().is_empty() {
            return self.reborrow().slice_mut(&[Index::NewAxis])?.put(positions, values, mode);
        }
        let picks = unravelled("put", positions, self.shape(), mode)?;
        match cycled("put", &values.into(), self.dtype(), positions.shape())? {
            Some(values) => picks.scatter("put", self, &values.into(), false),
            None => Ok(()),
        }
    }
}

/// `values` as `dtype`, repeated in C order until they broadcast to `shape`; `None` if they are
/// empty.
pub(crate) fn cycled(
    operation: &'static str,
    values: &Operand,
    dtype: DType,
    shape: &[usize],
) -> Result<Option<Array>> {
    let values = values.to_array(operation, dtype)?;
    match values.size() {
        0 => Ok(None),
        1 => values.reshape(&[0_usize; 0]).map(Some),
        _ => values.resize(shape).map(Some),
    }
}

/// The index arrays for flat `positions` in `shape`, which has at least one axis.
fn unravelled(
    operation: &'static str,
    positions: &Array,
    shape: &[usize],
    mode: IndexMode,
) -> Result<AdvancedIndex> {
    let size = shape.iter().product();
    if size == 0 && positions.size() > 0 {
        bail!(Index, operation, "an array of shape {} has no positions", Tuple(shape));
    }
    let mut rest = mode.apply(positions, size).map_err(|error| error.during(operation))?;
    if shape.len() > 1 && positions.size() > 0 && !rest.is_traced() {
        for extreme in [rest.min(..)?, rest.max(..)?] {
            polyad_core::layout::resolve_index(operation, extreme.item::<i64>()?.into(), 0, size)?;
        }
    }
    let mut indices = Vec::new();
    for &len in shape[1..].iter().rev() {
        indices.push(rest.remainder(len.max(1))?);
        rest = rest.floor_divide(len.max(1))?;
    }
    // The first index takes no remainder, so it is out of range exactly if the position is.
    indices.push(rest);
    indices.reverse();
    AdvancedIndex::new(operation, 0, indices)
}
