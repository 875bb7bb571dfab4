//! Sorting.

use std::borrow::Borrow;

use polyad_core::primitive::{ArrayType, Primitive};
use polyad_core::{DType, Integer, Order, Result, Tuple, bail};

use crate::Array;
use crate::apply::apply;
use crate::view::lending;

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

    /// The positions along `axis` that would sort by the last of `keys`, with ties settled by the
    /// key before it, and so on.
    ///
    /// # Errors
    /// If there are no keys, or their shapes differ.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let (day, month) = (array![9, 4, 2], array![1, 3, 1]);
    /// assert_eq!(Array::lexsort(&[day, month], 0)?, array![2, 0, 1]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn lexsort(keys: &[impl Borrow<Array>], axis: impl Integer) -> Result<Array> {
        const NAME: &str = "lexsort";
        let (mut keys, axis) = (keys.iter().map(Borrow::<Array>::borrow), axis.to_isize());
        let Some(first) = keys.next() else {
            bail!(DType, NAME, "there are no keys"; "give at least one");
        };
        let order = match first.ndim() {
            0 if matches!(axis, -1 | 0) => Array::zeros(&[], first.spec_beside(DType::I64))?,
            _ => first.argsort(axis).map_err(|error| error.during(NAME))?,
        };
        keys.try_fold(order, |order, key| {
            if key.shape() != first.shape() {
                let (one, other) = (Tuple(first.shape()), Tuple(key.shape()));
                bail!(Shape, NAME, "the keys have shapes {one} and {other}"; "give all one shape");
            }
            if key.ndim() == 0 {
                return Ok(order);
            }
            order.take_along_axis(&key.take_along_axis(&order, axis)?.argsort(axis)?, axis)
        })
    }

    /// A copy that is sorted along the last axis, as complex numbers. Integers of 8 and 16 bits
    /// become `Complex64`, and other real numbers `Complex128`.
    pub fn sort_complex(&self) -> Result<Array> {
        let dtype = match self.dtype() {
            dtype if dtype.is_complex() => dtype,
            dtype if dtype.is_integer() && dtype.itemsize() <= 2 => DType::Complex64,
            _ => DType::Complex128,
        };
        self.sort(-1).map_err(|error| error.during("sort_complex"))?.astype(dtype)
    }

    /// Whether each element sorts before that of `other`. Both arrays must be real.
    pub(crate) fn sorts_before(&self, other: &Array) -> Result<Array> {
        let is_less = self.less(other)?;
        if !other.dtype().is_inexact() || other.isnan()?.any(..)?.known_truth()? == Some(false) {
            return Ok(is_less);
        }
        is_less.logical_or(self.equal(self)?.logical_and(other.isnan()?)?)
    }

    /// Moves `axis` last, applies a primitive to each row, and moves the axis back. `for_len` gives
    /// the primitive for the length of the rows.
    pub(crate) fn by_rows<'a>(
        &self,
        operation: &'static str,
        axis: isize,
        for_len: impl FnOnce(usize) -> Primitive<'a>,
    ) -> Result<Array> {
        lending([self], |[x]| {
            let own = x.resolve_axis(operation, axis)?;
            let primitive = for_len(x.known_shape()[own]);
            if !primitive.holds_no_length() && x.is_dynamic() {
                return Err(ArrayType::new(x.dtype(), x.known_shape()).refusal(operation));
            }
            if own + 1 == x.ndim() {
                return apply(operation, primitive, &[(&x.astype(sortable(x.dtype()))?).into()]);
            }
            let rows = x.swapaxes(axis, -1)?.astype(sortable(x.dtype()))?;
            let result = apply(operation, primitive, &[(&rows).into()])?.swapaxes(axis, -1)?;
            if x.is_contiguous(Order::C) { result.contiguous(Order::C) } else { Ok(result) }
        })
    }
}

pub(crate) fn sortable(dtype: DType) -> DType {
    if dtype == DType::Bool { DType::U8 } else { dtype }
}
