//! Quantiles of values that have weights.

use polyad_core::{DType, Result};

use super::Rows;
use crate::Array;
use crate::search::bisect;

impl Rows {
    /// For each row and each of `q`, the least value at which the running share of the `weights`
    /// reaches it.
    pub(super) fn weighted(&self, q: &Array, weights: &Array) -> Result<Array> {
        let (operation, &[count, len]) = (self.operation, self.rows.shape()) else {
            unreachable!("the rows are a matrix")
        };
        let weights = weights.astype(DType::F64).map_err(|error| error.during(operation))?;
        let message = || "a weight is negative; give weights of zero or more".into();
        let weights = weights.provided(operation, &weights.less(0)?.logical_not()?, message)?;

        let (sorted, order) = self.rows.sort_with_indices(1)?;
        let mut weights = weights.take_along_axis(&order, 1)?;
        if self.skip_nan {
            weights = sorted.isnan()?.select(0, weights)?;
        }
        // NaN sorts last, so one end of a row tells whether its result is NaN.
        let end =
            if self.skip_nan { sorted.slice_axis(1, ..1) } else { sorted.slice_axis(1, -1..) }?;
        let is_nan = end.isnan()?;

        let running = weights.cumulative_sum(1)?;
        let total = running.slice_axis(1, -1..)?;
        let is_valid = total.greater(0)?.logical_and(total.isfinite()?)?;
        let is_valid = if self.skip_nan { is_valid.logical_or(&is_nan)? } else { is_valid };
        let total = total.provided(operation, &is_valid, || {
            "the weights are all zero, or are not finite; give a finite, positive total".into()
        })?;
        // Rounded like `q`, so that a share of exactly 0.4 reaches the `F32` 0.4.
        let dtype = if q.dtype().is_inexact() { q.dtype() } else { DType::F64 };
        let start = Array::zeros(&[count, q.size()], sorted.spec_beside(DType::I64))?;
        let ranks = bisect(start, len, |probes| {
            let share = running.take_along_axis(probes, 1)?.divide(&total)?.astype(dtype)?;
            // A value of no weight is not even the least one.
            share.less(q)?.logical_or(share.equal(0)?)
        })?;
        is_nan.select(&end, sorted.take_along_axis(&ranks, 1)?)
    }
}
