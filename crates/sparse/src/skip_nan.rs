//! Reductions of the elements that are not NaN.

use polyad_array::{Array, Reduction, over, raw};
use polyad_core::{DType, Result, bail};

use crate::{SparseArray, during};

/// Reductions that skip NaN, as those of [`Array`] do.
impl SparseArray {
    /// The total of the elements that are not NaN.
    pub fn nansum(&self, over: impl Into<Reduction>) -> Result<Array> {
        during("nansum", || self.with_nan_as(0.0)?.sum(over))
    }

    /// The product of the elements that are not NaN.
    pub fn nanprod(&self, over: impl Into<Reduction>) -> Result<Array> {
        during("nanprod", || self.with_nan_as(1.0)?.prod(over))
    }

    /// The average of the elements that are not NaN.
    pub fn nanmean(&self, how: impl Into<Reduction>) -> Result<Array> {
        let how = how.into();
        during("nanmean", || {
            let (.., asked) = raw::reduction_parts("nanmean", &how, self.ndim())?;
            let dtype = self.zero()?.nanmean(over(0).dtype(asked))?.dtype();
            let total = self.nansum(how.clone().dtype(dtype.promote(DType::F64)))?;
            total.divide(self.count_numbers(&how)?)?.astype(dtype)
        })
    }

    /// The variance of the elements that are not NaN.
    pub fn nanvar(&self, over: impl Into<Reduction>) -> Result<Array> {
        self.variance("nanvar", over.into(), self.dtype().is_inexact())
    }

    /// The standard deviation of the elements that are not NaN.
    pub fn nanstd(&self, over: impl Into<Reduction>) -> Result<Array> {
        during("nanstd", || self.nanvar(over)?.sqrt())
    }

    /// The least element that is not NaN, or NaN if all are.
    pub fn nanmin(&self, over: impl Into<Reduction>) -> Result<Array> {
        let how = over.into();
        during("nanmin", || self.or_nan(self.with_nan_as(f64::INFINITY)?.min(how.clone())?, &how))
    }

    /// The greatest element that is not NaN, or NaN if all are.
    pub fn nanmax(&self, over: impl Into<Reduction>) -> Result<Array> {
        let how = over.into();
        during("nanmax", || self.or_nan(self.with_nan_as(-f64::INFINITY)?.max(how.clone())?, &how))
    }

    /// The first position of the least element that is not NaN. It is an error if all are.
    pub fn nanargmin(&self, over: impl Into<Reduction>) -> Result<Array> {
        let how = self.with_numbers("nanargmin", over.into())?;
        during("nanargmin", || self.with_nan_as(f64::INFINITY)?.argmin(how))
    }

    /// The first position of the greatest element that is not NaN. It is an error if all are.
    pub fn nanargmax(&self, over: impl Into<Reduction>) -> Result<Array> {
        let how = self.with_numbers("nanargmax", over.into())?;
        during("nanargmax", || self.with_nan_as(-f64::INFINITY)?.argmax(how))
    }

    fn with_nan_as(&self, value: f64) -> Result<Self> {
        if !self.dtype().is_inexact() {
            return Ok(self.clone());
        }
        self.map(|data| data.isnan()?.select(value, data))
    }

    /// For each result of the reduction, how many of its elements are not NaN, as `F64`.
    fn count_numbers(&self, how: &Reduction) -> Result<Array> {
        let (axes, ..) = raw::reduction_parts("reduce", how, self.ndim())?;
        let len: f64 = axes.iter().map(|axis| self.shape[axis] as f64).product();
        self.map(Array::isnan)?.count_nonzero(how.clone())?.negative()?.add(len)
    }

    fn or_nan(&self, extremes: Array, how: &Reduction) -> Result<Array> {
        if !extremes.dtype().is_inexact() {
            return Ok(extremes);
        }
        self.count_numbers(how)?.select(extremes, f64::NAN)
    }

    /// `how`, if each of its results has an element that is not NaN.
    fn with_numbers(&self, operation: &'static str, how: Reduction) -> Result<Reduction> {
        if !during(operation, || self.count_numbers(&how)?.all(..)?.item::<bool>())? {
            bail!(Value, operation, "a slice holds nothing but NaN"; "leave it out");
        }
        Ok(how)
    }
}
