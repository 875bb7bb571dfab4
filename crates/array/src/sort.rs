//! Sorting and searching.

use polyad_core::primitive::Primitive;
use polyad_core::{DType, Integer, Order, Result, Tuple, bail};

use crate::apply::apply;
use crate::{Array, Operand};

/// The axis of a sort, with its options. A plain axis converts to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Sorting {
    axis: isize,
    descending: bool,
    stable: bool,
}

impl Sorting {
    /// Sorts along `axis`, ascending and stably; a negative axis counts from the end.
    pub fn along(axis: impl Integer) -> Self {
        Self { axis: axis.to_isize(), descending: false, stable: true }
    }

    /// Whether the greatest value comes first.
    pub fn descending(self, descending: bool) -> Self {
        Self { descending, ..self }
    }

    /// Whether equal values must keep their order. For sorted values, that makes a difference only
    /// among zeros of both signs and among NaNs. Positions are always sorted stably.
    pub fn stable(self, stable: bool) -> Self {
        Self { stable, ..self }
    }
}

impl<I: Integer> From<I> for Sorting {
    fn from(axis: I) -> Self {
        Self::along(axis)
    }
}

/// Where a value goes among its equals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Side {
    /// Before them.
    #[default]
    Left,
    /// After them.
    Right,
}

/// Sorting. NaN is greater than every number, so it comes last, or first when descending. Complex
/// numbers go by real part and then by imaginary part. Each function fails for an axis out of range.
impl Array {
    /// A copy that is sorted along the axis.
    ///
    /// ```
    /// # use polyad::{Sorting, prelude::*};
    /// let a = array![[3, 1, 2], [0, 5, 4]];
    /// assert_eq!(a.sort(-1)?, array![[1, 2, 3], [0, 4, 5]]);
    /// assert_eq!(a.argsort(Sorting::along(0).descending(true))?, array![[0, 1, 1], [1, 0, 0]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn sort(&self, along: impl Into<Sorting>) -> Result<Array> {
        let Sorting { axis, descending, stable } = along.into();
        self.by_rows("sort", axis, |_| Primitive::Sort { descending, stable })?.astype(self.dtype())
    }

    /// The positions along the axis that would sort the array, as `I64`.
    pub fn argsort(&self, along: impl Into<Sorting>) -> Result<Array> {
        let Sorting { axis, descending, .. } = along.into();
        self.by_rows("argsort", axis, |count| Primitive::ArgSort { descending, count })
    }

    /// What [`sort`](Self::sort) and [`argsort`](Self::argsort) give.
    #[doc(alias = "sortWithIndices")]
    pub fn sort_with_indices(&self, along: impl Into<Sorting>) -> Result<(Array, Array)> {
        let along = along.into();
        let indices = self.argsort(along)?;
        Ok((self.take_along_axis(&indices, along.axis)?, indices))
    }

    /// The `k` greatest values along `axis`, greatest first, and their positions. Of equal values,
    /// the earlier comes first.
    ///
    /// # Errors
    /// If the axis is shorter than `k`.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let (values, positions) = array![3, 9, 1, 7].top_k(2, 0)?;
    /// assert_eq!((values, positions), (array![9, 7], array![1, 3]));
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn top_k(&self, k: usize, axis: impl Integer) -> Result<(Array, Array)> {
        self.first_k("top_k", k, axis.to_isize(), true)
    }

    /// As [`top_k`](Self::top_k), for the least values.
    pub fn bottom_k(&self, k: usize, axis: impl Integer) -> Result<(Array, Array)> {
        self.first_k("bottom_k", k, axis.to_isize(), false)
    }

    fn first_k(
        &self,
        operation: &'static str,
        count: usize,
        axis: isize,
        descending: bool,
    ) -> Result<(Array, Array)> {
        let len = self.shape()[self.resolve_axis(operation, axis)?];
        if count > len {
            bail!(Value, operation, "cannot take {count} values from {len}"; "ask for at most {len}");
        }
        let indices =
            self.by_rows(operation, axis, |_| Primitive::ArgSort { descending, count })?;
        Ok((self.take_along_axis(&indices, axis)?, indices))
    }

    /// The rows of a matrix in the order of their values in column `by`, stably.
    #[doc(alias = "sortRows")]
    pub fn sort_rows(&self, by: impl Integer, descending: bool) -> Result<Array> {
        self.sort_vectors("sort_rows", 0, by.to_isize(), descending)
    }

    /// The columns of a matrix in the order of their values in row `by`, stably.
    #[doc(alias = "sortColumns")]
    pub fn sort_columns(&self, by: impl Integer, descending: bool) -> Result<Array> {
        self.sort_vectors("sort_columns", 1, by.to_isize(), descending)
    }

    fn sort_vectors(
        &self,
        operation: &'static str,
        axis: usize,
        by: isize,
        descending: bool,
    ) -> Result<Array> {
        if self.ndim() != 2 {
            bail!(Shape, operation, "shape {} is not a matrix", Tuple(self.shape()); "use `argsort`");
        }
        let keys = self.slice_axis(1 - axis, by).map_err(|error| error.during(operation))?;
        self.take(&keys.argsort(Sorting::along(0).descending(descending))?, axis as isize)
    }

    /// Where each of `values` would go in this vector, which is in ascending order, as `I64`.
    ///
    /// # Errors
    /// If this array is not a vector.
    ///
    /// ```
    /// # use polyad::{Side, prelude::*};
    /// assert_eq!(array![1, 3, 3, 5].searchsorted(array![3, 4], Side::Left)?, array![1, 3]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn searchsorted<'a>(&self, values: impl Into<Operand<'a>>, side: Side) -> Result<Array> {
        const NAME: &str = "searchsorted";
        if self.ndim() != 1 {
            bail!(Shape, NAME, "shape {} is not a vector", Tuple(self.shape()); "search each row");
        }
        let values = values.into();
        // A number that the dtype cannot hold still has its place.
        let values = match values.array() {
            Some(array) if self.dtype().is_integer() => array.clone(),
            _ => values.beside(NAME, self.dtype()).or_else(|_| values.beside(NAME, DType::F64))?,
        };
        let dtype = sortable(self.dtype().promote(values.dtype()));
        let (sorted, values) = (self.astype(dtype)?, values.astype(dtype)?);
        let search = Primitive::SearchSorted { right: side == Side::Right };
        apply(NAME, search, &[(&sorted).into(), (&values).into()])
    }

    /// Moves `axis` last, applies a primitive to each row, and moves the axis back. `for_len` gives
    /// the primitive for the length of the rows.
    pub(crate) fn by_rows<'a>(
        &self,
        operation: &'static str,
        axis: isize,
        for_len: impl FnOnce(usize) -> Primitive<'a>,
    ) -> Result<Array> {
        let primitive = for_len(self.shape()[self.resolve_axis(operation, axis)?]);
        let rows = self.swapaxes(axis, -1)?.astype(sortable(self.dtype()))?;
        let result = apply(operation, primitive, &[(&rows).into()])?.swapaxes(axis, -1)?;
        if self.is_contiguous(Order::C) { result.contiguous(Order::C) } else { Ok(result) }
    }
}

fn sortable(dtype: DType) -> DType {
    if dtype == DType::Bool { DType::U8 } else { dtype }
}
