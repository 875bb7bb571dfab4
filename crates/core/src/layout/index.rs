//! Basic indexing: positions, slices, new axes and diagonals.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo};

use super::{Builder, Layout, MAX_RANK, checked_size};
use crate::{Error, Integer, Result, Tuple, bail, error, resolve_axis};

/// A Python slice, `start:stop:step`, with NumPy's meaning.
///
/// Negative ends count from the end of the axis, and ends out of range are clipped. With a negative
/// step the slice runs from `start` down to `stop`, so `5..1` by -2 picks 5 and 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    /// The first position; by default, the end from which the step leads away.
    pub start: Option<isize>,
    /// The position at which to stop, which is not included.
    pub stop: Option<isize>,
    /// The distance between positions, which may not be zero.
    pub step: isize,
}

impl Slice {
    /// The same ends with another step.
    #[must_use]
    pub fn step_by(self, step: impl Integer) -> Self {
        Self { step: step.to_isize(), ..self }
    }

    /// The first position and the number of positions, on an axis of length `len`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn resolve(self, len: usize) -> Result<(isize, usize)> {
        if self.step == 0 {
            bail!(Value, "index", "a slice's step is zero"; "use a positive or negative step");
        }
        let len = len as isize;
        let (low, high) = if self.step > 0 { (0, len) } else { (-1, len - 1) };
        let clip = |end: isize| if end < 0 { end + len } else { end }.clamp(low, high);
        let (first, last) = if self.step > 0 { (low, high) } else { (high, low) };
        let (start, stop) = (self.start.map_or(first, clip), self.stop.map_or(last, clip));
        let distance = ((stop - start) * self.step.signum()).max(0) as usize;
        let step = self.step.unsigned_abs();
        // A division takes as long as all the rest.
        let count = match step.is_power_of_two() {
            true => (distance + (step - 1)) >> step.trailing_zeros(),
            false => distance.div_ceil(step),
        };
        Ok((start, count))
    }
}

impl From<RangeFull> for Slice {
    fn from(_: RangeFull) -> Self {
        Self { start: None, stop: None, step: 1 }
    }
}

impl<I: Integer> From<Range<I>> for Slice {
    fn from(range: Range<I>) -> Self {
        Self { start: Some(range.start.to_isize()), stop: Some(range.end.to_isize()), step: 1 }
    }
}

impl<I: Integer> From<RangeFrom<I>> for Slice {
    fn from(range: RangeFrom<I>) -> Self {
        Self { start: Some(range.start.to_isize()), stop: None, step: 1 }
    }
}

impl<I: Integer> From<RangeTo<I>> for Slice {
    fn from(range: RangeTo<I>) -> Self {
        Self { start: None, stop: Some(range.end.to_isize()), step: 1 }
    }
}

/// One entry of a basic index, usually written with the `s!` macro.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Index {
    /// One position, which removes the axis. A negative one counts from the end.
    At(isize),
    /// Evenly spaced positions.
    Slice(Slice),
    /// A new axis of length one.
    NewAxis,
    /// As many whole axes as the other entries leave over.
    Ellipsis,
}

impl<S: Into<Slice>> From<S> for Index {
    fn from(slice: S) -> Self {
        Self::Slice(slice.into())
    }
}

/// An inclusive range cannot become a [`Slice`], because its stop would depend on the step.
impl<I: Integer> From<RangeInclusive<I>> for Index {
    fn from(range: RangeInclusive<I>) -> Self {
        let stop = range.end().to_isize().checked_add(1).filter(|&stop| stop != 0);
        Self::Slice(Slice { start: Some(range.start().to_isize()), stop, step: 1 })
    }
}

macro_rules! positions {
    ($($t:ty)*) => {$(
        impl From<$t> for Index {
            fn from(position: $t) -> Self {
                Self::At(position.to_isize())
            }
        }
    )*};
}
positions!(i32 i64 isize u32 u64 usize);

/// The position that `index` means on an axis of length `len`; a negative one counts from the end.
#[inline(always)]
pub fn resolve_index(
    operation: &'static str,
    index: i128,
    axis: usize,
    len: usize,
) -> Result<usize> {
    let position = if index < 0 { index + len as i128 } else { index };
    match (0..len as i128).contains(&position) {
        true => Ok(position as usize),
        false => Err(out_of_range(operation, index, axis, len)),
    }
}

#[cold]
fn out_of_range(operation: &'static str, index: i128, axis: usize, len: usize) -> Error {
    match len {
        0 => error!(
            Index,
            operation, "index {index} is out of range for axis {axis}, which is empty"
        ),
        _ => error!(
            Index, operation, "index {index} is out of range for axis {axis} of length {len}";
            "use an index from -{len} to {}", len - 1
        ),
    }
}

impl Layout {
    /// The elements that `key` picks. Axes beyond the key are kept whole.
    ///
    /// # Errors
    /// If a position is out of range, a step is zero, or the key needs more axes than there are.
    #[doc(alias = "newOffsets", alias = "newStrides", alias = "toIndexes")]
    #[inline]
    pub fn slice(&self, key: &[Index]) -> Result<Self> {
        let (mut used, mut removed, mut added) = (0, 0, 0);
        for entry in key {
            used += usize::from(matches!(entry, Index::At(_) | Index::Slice(_)));
            removed += usize::from(matches!(entry, Index::At(_)));
            added += usize::from(matches!(entry, Index::NewAxis));
        }
        let (shape, strides) = (self.shape(), self.strides());
        let Some(spare) = shape.len().checked_sub(used) else {
            bail!(Index, "index", "{used} indices are too many for shape {}", Tuple(shape));
        };
        let rank = shape.len() - removed + added;
        if rank > MAX_RANK {
            checked_size("index", &vec![1; rank])?;
        }
        let mut view = Builder::new(rank);
        let (mut spare, mut axis) = (Some(spare), 0);
        // A product can wrap only if the axis is left with one element, or the view is empty.
        let mut shift = 0_isize;
        for &entry in key {
            match entry {
                Index::At(index) => {
                    let position = resolve_index("index", index as i128, axis, shape[axis])?;
                    shift = shift.wrapping_add(strides[axis].wrapping_mul(position as isize));
                    axis += 1;
                }
                Index::Slice(slice) => {
                    let (start, len) = slice.resolve(shape[axis])?;
                    shift = shift.wrapping_add(strides[axis].wrapping_mul(start));
                    let step = if len > 1 { slice.step } else { 1 };
                    view.push(len, strides[axis].wrapping_mul(step));
                    axis += 1;
                }
                Index::NewAxis => view.push(1, 0),
                Index::Ellipsis => {
                    let Some(count) = spare.take() else {
                        bail!(Index, "index", "an index has two ellipses"; "use at most one `...`");
                    };
                    for whole in axis..axis + count {
                        view.push(shape[whole], strides[whole]);
                    }
                    axis += count;
                }
            }
        }
        for whole in axis..shape.len() {
            view.push(shape[whole], strides[whole]);
        }
        let shift = if view.is_empty() { 0 } else { shift };
        Ok(view.finish(self.offset().wrapping_add_signed(shift)))
    }

    /// The first (0) or second (1) half of each element, counted in halves.
    pub(crate) fn part(&self, part: usize) -> Result<Self> {
        let strides: crate::PerAxis<_> =
            self.strides().iter().map(|stride| stride.wrapping_mul(2)).collect();
        Self::new(self.shape(), &strides, 2 * self.offset() + part)
    }

    /// The elements whose index on the second of `axes` is `offset` more than that on the first.
    /// Those two axes go, and the diagonal becomes the last axis.
    ///
    /// # Errors
    /// If an axis is out of range, or both are the same.
    pub fn diagonal(&self, offset: isize, axes: [isize; 2]) -> Result<Self> {
        let row = resolve_axis("diagonal", axes[0], self.ndim())?;
        let column = resolve_axis("diagonal", axes[1], self.ndim())?;
        if row == column {
            bail!(Value, "diagonal", "both axes are {row}"; "name two different axes");
        }
        let (shifted, other) = if offset < 0 { (row, column) } else { (column, row) };
        let len =
            self.shape()[shifted].saturating_sub(offset.unsigned_abs()).min(self.shape()[other]);
        let mut view = Builder::new(self.ndim() - 1);
        for (_, (len, stride)) in self.axes().enumerate().filter(|&(a, _)| a != row && a != column)
        {
            view.push(len, stride);
        }
        view.push(len, self.strides()[row].wrapping_add(self.strides()[column]));
        let shift = if view.is_empty() { 0 } else { self.strides()[shifted] * offset.abs() };
        Ok(view.finish(self.offset().wrapping_add_signed(shift)))
    }
}
