//! Adding and removing sub-arrays along an axis.

use polyad_core::layout::resolve_index;
use polyad_core::{DType, ErrorKind, Integer, Order, Result, Tuple, bail};

use crate::indexing::AdvancedIndex;
use crate::traced::require;
use crate::{Array, Axes, Index, Operand, Selector, Spec};

/// The ends of an axis that [`Array::trim_zeros`] trims.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trim {
    /// The front and the back.
    #[default]
    Both,
    /// Only the front.
    Front,
    /// Only the back.
    Back,
}

impl Array {
    /// Without the sub-arrays along `axis` that `which` names: a position, a slice, an array of
    /// positions, or a mask as long as the axis.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let x = array![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(x.delete(1, -1)?, array![[1, 3], [4, 6]]);
    /// assert_eq!(x.delete(array![0, 2], 1)?, array![[2], [5]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn delete<'a>(&self, which: impl Into<Selector<'a>>, axis: impl Integer) -> Result<Array> {
        let axis = self.resolve_axis("delete", axis.to_isize())?;
        self.deleted(which.into(), axis).map_err(|error| error.during("delete"))
    }

    fn deleted(&self, which: Selector, axis: usize) -> Result<Array> {
        let len = self.shape()[axis];
        let around = |(start, count): (usize, usize)| {
            let parts = [self.slice_axis(axis, ..start)?, self.slice_axis(axis, start + count..)?];
            Array::concat(&parts, axis)
        };
        match (which.basic(), which.mask()) {
            (Some(Index::At(at)), _) => {
                return around((resolve_index("delete", at as i128, axis, len)?, 1));
            }
            (Some(Index::Slice(slice)), _) if slice.step == 1 => {
                return around(slice.resolve(len).map(|(start, count)| (start as usize, count))?);
            }
            (Some(Index::NewAxis | Index::Ellipsis), _) => return not_positions(),
            (_, Some(mask)) if mask.shape() != [len] => bail!(
                Shape, "delete", "a mask of shape {} does not fit an axis of length {len}",
                Tuple(mask.shape()); "give one boolean for each position"
            ),
            _ => {}
        }
        let mut is_kept = Array::full(&[len], true, self.spec_beside(DType::Bool))?;
        is_kept.assign_at(&[which], false)?;
        let kept = self.compress_along(&is_kept, axis)?;
        if self.is_contiguous(Order::F) && !self.is_contiguous(Order::C) {
            return kept.contiguous(Order::F);
        }
        Ok(kept)
    }

    /// With `values` before the positions along `axis` that `at` names: a position, a slice, a
    /// vector of positions, or a mask. The length of the axis is a position too, for its end.
    ///
    /// The values are converted to this dtype and broadcast. Several positions get one sub-array
    /// each, and one position gets as many as there are. As in NumPy, those lie along the first
    /// axis of `values` if the position has no axes, and otherwise along `axis`.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let x = array![[1, 2], [3, 4]];
    /// assert_eq!(x.insert(1, array![7, 8], 1)?, array![[1, 7, 2], [3, 8, 4]]);
    /// assert_eq!(x.insert(array![2, 0], 0, 1)?, array![[0, 1, 2, 0], [0, 3, 4, 0]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn insert<'a, 'v>(
        &self,
        at: impl Into<Selector<'a>>,
        values: impl Into<Operand<'v>>,
        axis: impl Integer,
    ) -> Result<Array> {
        let axis = self.resolve_axis("insert", axis.to_isize())?;
        let values = values.into().to_array("insert", self.dtype())?;
        self.with_inserted(&at.into(), values, axis).map_err(|error| error.during("insert"))
    }

    fn with_inserted(&self, at: &Selector, mut values: Array, axis: usize) -> Result<Array> {
        let len = self.shape()[axis];
        let positions = insertion_points(at, len)?;
        let mut count = positions.size();
        if count == 1 {
            values = values.with_rank(self.ndim())?;
            if positions.ndim() == 0 {
                values = values.moveaxis(0, axis)?;
            }
            count = values.shape()[axis];
        }
        let mut shape = self.shape().to_vec();
        shape[axis] = count;
        let values = values.without_spare_axes(self.ndim())?.broadcast_to(&shape)?;
        if positions.size() == 1 && !positions.is_traced() {
            let at = positions.item::<i64>()? as usize;
            let (before, after) = (self.slice_axis(axis, ..at)?, self.slice_axis(axis, at..)?);
            return Array::concat(&[before, values, after], axis);
        }
        let positions = positions.to_device(self.device())?.flatten()?.broadcast_to(&[count])?;
        // Each sub-array moves on by the number of new ones that come before it.
        let new_places = positions.add(positions.argsort(0)?.argsort(0)?)?;
        let mut added = Array::zeros(&[len + 1], self.spec_beside(DType::I64))?;
        added.add_at(&positions, 1, 0)?;
        let shifts = added.slice_axis(0, ..len)?.cumulative_sum(0)?;
        let old_places = shifts.add(Array::iota("insert", len, self.device())?)?;
        shape[axis] = len.saturating_add(count);
        let mut result = Array::zeros(&shape, Spec::like(self))?;
        for (places, part) in [(old_places, self), (new_places, &values)] {
            let picks = AdvancedIndex::new("insert", axis, vec![places])?;
            picks.scatter("insert", &mut result.as_mut()?, &part.into(), false)?;
        }
        Ok(result)
    }

    /// A view without the sub-arrays of zeros at the `ends` of `axes`.
    ///
    /// ```
    /// # use polyad::{Trim, prelude::*};
    /// assert_eq!(array![0, 1, 0, 2, 0].trim_zeros(Trim::Both, ..)?, array![1, 0, 2]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn trim_zeros(&self, ends: Trim, axes: impl Into<Axes>) -> Result<Array> {
        let (mask, mut key) = (self.astype(DType::Bool)?, vec![Index::from(..); self.ndim()]);
        for axis in axes.into().resolve("trim_zeros", self.ndim())?.iter() {
            let others = Vec::from_iter((0..self.ndim()).filter(|&other| other != axis));
            let used = mask.any(others)?.flatnonzero().map_err(|e| e.during("trim_zeros"))?;
            key[axis] = match ends {
                _ if used.size() == 0 => (..0).into(),
                Trim::Front => (used.get::<i64>(&[0])?..).into(),
                Trim::Back => (..used.get::<i64>(&[-1])? + 1).into(),
                Trim::Both => (used.get::<i64>(&[0])?..used.get::<i64>(&[-1])? + 1).into(),
            };
        }
        self.slice(&key)
    }
}

fn not_positions() -> Result<Array> {
    bail!(
        Index, "index", "a new axis or an ellipsis names no position";
        "use an integer, a slice, or an array of integers or booleans"
    )
}

/// The positions that `at` names, as `I64` values from 0 to `len`, with at most one axis.
fn insertion_points(at: &Selector, len: usize) -> Result<Array> {
    let positions = match (at.basic(), at.array()) {
        (Some(Index::At(at)), _) => Array::scalar(at as i64),
        (Some(Index::Slice(slice)), _) => {
            let (start, count) = slice.resolve(len)?;
            let stop = start as i128 + count as i128 * slice.step as i128;
            Array::arange(start, stop, slice.step, DType::I64)?
        }
        (_, Some(array)) if array.ndim() > 1 || array.ndim() == 0 && at.mask().is_some() => bail!(
            Shape, "insert", "the positions are {} of shape {}", array.dtype(),
            Tuple(array.shape()); "pass an integer or a vector"
        ),
        (_, Some(mask)) if mask.dtype() == DType::Bool => mask.flatnonzero()?,
        (_, Some(array)) => array.to_indices("insert")?,
        _ => return not_positions(),
    };
    let positions = positions.less(0)?.select(positions.add(len)?, &positions)?;
    let fits = positions.greater_equal(0)?.logical_and(positions.less_equal(len)?)?.all(..)?;
    let message = format!("a position is out of range for length {len}; use -{len} to {len}");
    require("insert", ErrorKind::Index, message, &positions, fits)
}
