//! Distinct values.

use polyad_core::{DType, Integer, Result};

use crate::{Array, Sorting};

/// All that [`Array::unique_all`] finds. Positions and counts are `I64`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unique {
    /// The distinct values, ascending.
    pub values: Array,
    /// The first flat position of each.
    pub indices: Array,
    /// For each element, the position of its value in `values`; it has the array's shape.
    /// For sub-arrays along an axis, it is a vector.
    pub inverse_indices: Array,
    /// How often each occurs.
    pub counts: Array,
}

/// What [`Array::unique`] compares. By default it is single elements, and all NaNs are one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Uniqueness {
    axis: Option<isize>,
    equal_nan: bool,
}

impl Default for Uniqueness {
    fn default() -> Self {
        Self::new()
    }
}

impl Uniqueness {
    const STANDARD: Self = Self { axis: None, equal_nan: false };

    /// The defaults.
    pub fn new() -> Self {
        Self { axis: None, equal_nan: true }
    }

    /// Compares the sub-arrays along `axis`: with 0, the rows of a matrix. Positions then count
    /// along that axis. As in NumPy, a sub-array that holds a NaN equals no other.
    pub fn axis(self, axis: impl Integer) -> Self {
        Self { axis: Some(axis.to_isize()), ..self }
    }

    /// Whether elements that are NaN count as one value.
    pub fn equal_nan(self, equal_nan: bool) -> Self {
        Self { equal_nan, ..self }
    }

    /// The axis of the sub-arrays to compare, or `None` if they are single elements.
    fn resolve(self, x: &Array) -> Result<Option<usize>> {
        let axis = self.axis.map(|axis| x.resolve_axis("unique", axis)).transpose()?;
        Ok(axis.filter(|_| x.ndim() > 1))
    }
}

/// Distinct values, by NumPy's `unique`. Zeros of both signs are one value.
impl Array {
    /// The distinct values or sub-arrays, ascending.
    ///
    /// ```
    /// # use polyad::{Uniqueness, prelude::*};
    /// let pairs = array![[2, 0], [1, 5], [2, 0]];
    /// assert_eq!(pairs.unique(Uniqueness::new())?, array![0, 1, 2, 5]);
    /// assert_eq!(pairs.unique(Uniqueness::new().axis(0))?, array![[1, 5], [2, 0]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn unique(&self, how: Uniqueness) -> Result<Array> {
        if how.resolve(self)?.is_some() {
            return Ok(self.unique_with_indices(how)?.values);
        }
        let sorted = self.sorted_values()?;
        sorted.compress("unique", &sorted.is_first_of_run(how.equal_nan)?)
    }

    /// What [`unique`](Self::unique) gives, and how often each occurs.
    pub fn unique_with_counts(&self, how: Uniqueness) -> Result<(Array, Array)> {
        if how.resolve(self)?.is_some() {
            return self.unique_with_indices(how).map(|unique| (unique.values, unique.counts));
        }
        let sorted = self.sorted_values()?;
        let (starts, counts) = runs(&sorted.is_first_of_run(how.equal_nan)?)?;
        Ok((sorted.take(&starts, 0)?, counts))
    }

    /// What [`unique`](Self::unique) gives, with where and how often each occurs.
    pub fn unique_with_indices(&self, how: Uniqueness) -> Result<Unique> {
        let Some(axis) = how.resolve(self)? else {
            let flat = self.flatten()?;
            let (sorted, order) = flat.sort_with_indices(0)?;
            let found = grouped(&flat, 0, &order, &sorted.is_first_of_run(how.equal_nan)?)?;
            let inverse_indices = found.inverse_indices.reshape(self.shape())?;
            return Ok(Unique { inverse_indices, ..found });
        };
        let count = self.shape()[axis];
        let rows = self.moveaxis(axis, 0)?.reshape(&[count, self.size() / count.max(1)])?;
        let order = match rows.size() {
            0 => Array::iota("unique", count, self.device())?,
            _ => Array::lexsort(&rows.flip(1)?.unstack(1)?, 0)?,
        };
        grouped(self, axis, &order, &rows.take(&order, 0)?.is_first_of_run(false)?)
    }
}

/// Distinct values, as the Array API standard has them: each NaN is a value of its own.
impl Array {
    /// The distinct values, ascending.
    pub fn unique_values(&self) -> Result<Array> {
        self.unique(Uniqueness::STANDARD)
    }

    /// The distinct values, and how often each occurs.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![7, 2, 7, 7].unique_counts()?, (array![2, 7], array![1, 3]));
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn unique_counts(&self) -> Result<(Array, Array)> {
        self.unique_with_counts(Uniqueness::STANDARD)
    }

    /// The distinct values, and for each element the position of its value among them.
    pub fn unique_inverse(&self) -> Result<(Array, Array)> {
        self.unique_all().map(|unique| (unique.values, unique.inverse_indices))
    }

    /// The distinct values, with where and how often each occurs.
    pub fn unique_all(&self) -> Result<Unique> {
        self.unique_with_indices(Uniqueness::STANDARD)
    }

    pub(crate) fn sorted_values(&self) -> Result<Array> {
        self.flatten()?.sort(Sorting::along(0).stable(false))
    }

    /// Whether each element of a sorted vector, or row of a matrix, differs from the one before it.
    fn is_first_of_run(&self, equal_nan: bool) -> Result<Array> {
        let earlier = self.slice_axis(0, ..-1)?;
        let mut differs = self.slice_axis(0, 1..)?.not_equal(&earlier)?;
        if equal_nan && self.dtype().is_inexact() {
            // NaN sorts last, so only another NaN can follow one.
            differs = differs.logical_and(earlier.equal(&earlier)?)?;
        }
        if self.ndim() == 2 {
            differs = differs.any(1)?;
        }
        Array::ones(&[self.shape()[0].min(1)], self.spec_beside(DType::Bool))?.append(&differs, 0)
    }
}

/// Groups the sub-arrays along `axis`, given the `order` that sorts them and where each run starts.
fn grouped(x: &Array, axis: usize, order: &Array, is_first: &Array) -> Result<Unique> {
    let (starts, counts) = runs(is_first)?;
    let mut inverse_indices = order.empty_like()?;
    inverse_indices.put_along_axis(order, is_first.cumulative_sum(0)?.subtract(1)?, 0)?;
    let indices = order.take(&starts, 0)?;
    Ok(Unique { values: x.take(&indices, axis)?, indices, inverse_indices, counts })
}

/// The start and the length of each run.
fn runs(is_first: &Array) -> Result<(Array, Array)> {
    let starts = is_first.nonzero()?.remove(0);
    let lengths = starts.append(&Array::full(&[1], is_first.size(), DType::I64)?, 0)?.diff(1, 0)?;
    Ok((starts, lengths))
}
