//! Distinct values, and membership.

use polyad_core::{DType, Order, Result};

use crate::{Array, Side, Sorting};

/// All that [`Array::unique_all`] finds. Positions and counts are `I64`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unique {
    /// The distinct values, ascending.
    pub values: Array,
    /// The first flat position of each.
    pub indices: Array,
    /// For each element, the position of its value in `values`; it has the array's shape.
    pub inverse_indices: Array,
    /// How often each occurs.
    pub counts: Array,
}

/// Sets. As the Array API standard has it, zeros of both signs are one value, and each NaN is a
/// value of its own.
impl Array {
    /// The distinct values, ascending.
    #[doc(alias = "unique")]
    pub fn unique_values(&self) -> Result<Array> {
        let sorted = self.sorted_values()?;
        sorted.compress("unique_values", &sorted.is_first_of_run()?)
    }

    /// The distinct values, and how often each occurs.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![7, 2, 7, 7].unique_counts()?, (array![2, 7], array![1, 3]));
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn unique_counts(&self) -> Result<(Array, Array)> {
        let sorted = self.sorted_values()?;
        let (starts, counts) = runs(&sorted.is_first_of_run()?)?;
        Ok((sorted.take(&starts, 0)?, counts))
    }

    /// The distinct values, and for each element the position of its value among them.
    pub fn unique_inverse(&self) -> Result<(Array, Array)> {
        self.unique_all().map(|unique| (unique.values, unique.inverse_indices))
    }

    /// The distinct values, with where and how often each occurs.
    pub fn unique_all(&self) -> Result<Unique> {
        let (sorted, order) = self.ravel(Order::C)?.sort_with_indices(0)?;
        let is_first = sorted.is_first_of_run()?;
        let (starts, counts) = runs(&is_first)?;
        let mut inverse = order.empty_like()?;
        inverse.put_along_axis(&order, is_first.cumulative_sum(0)?.subtract(1)?, 0)?;
        let (values, indices) = (sorted.take(&starts, 0)?, order.take(&starts, 0)?);
        Ok(Unique { values, indices, inverse_indices: inverse.reshape(self.shape())?, counts })
    }

    /// Whether each element equals some element of `set`.
    pub fn isin(&self, set: &Array) -> Result<Array> {
        let mut set = set.ravel(Order::C)?;
        if self.dtype().is_integer() && set.dtype().is_integer() {
            // No dtype holds both `I64` and `U64`. A value of the set that this array's dtype
            // cannot hold cannot match, so it is dropped.
            let narrowed = set.astype(self.dtype())?;
            let fits = narrowed.equal(&set)?;
            if !fits.is_traced() {
                set = narrowed.compress("isin", &fits)?;
            }
        }
        if set.size() == 0 {
            return Array::zeros(self.shape(), self.spec_beside(DType::Bool));
        }
        let sorted = set.sorted_values()?;
        let positions = sorted.slice_axis(0, ..-1)?.searchsorted(self, Side::Left)?;
        self.equal(sorted.take(&positions, 0)?)
    }

    fn sorted_values(&self) -> Result<Array> {
        self.ravel(Order::C)?.sort(Sorting::along(0).stable(false))
    }

    /// Whether each element of a vector differs from the one before it.
    fn is_first_of_run(&self) -> Result<Array> {
        let first = Array::ones(&[self.size().min(1)], self.spec_beside(DType::Bool))?;
        first.append(&self.slice_axis(0, 1..)?.not_equal(self.slice_axis(0, ..-1)?)?, 0)
    }
}

/// The start and the length of each run.
fn runs(is_first: &Array) -> Result<(Array, Array)> {
    let starts = is_first.nonzero()?.remove(0);
    let lengths = starts.append(&Array::full(&[1], is_first.size(), DType::I64)?, 0)?.diff(1, 0)?;
    Ok((starts, lengths))
}
