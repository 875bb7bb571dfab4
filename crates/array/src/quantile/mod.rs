//! Medians and quantiles.

mod method;
mod ranked;
mod weighted;

pub use method::{Estimator, QuantileMethod};
use polyad_core::{AxisSet, DType, PerAxis, Result, bail};
pub use ranked::{Ranked, Shares};

use crate::average::aligned_weights;
use crate::reduce::mean_dtype;
use crate::{Array, Operand, Reduction, Sorting, keep};

/// Order statistics. A result is NaN if any of its values is NaN, unless the `nan` form is used. It
/// is also NaN if it has no values. Integers give `F64`, except by a method that picks one of them.
/// Each function fails for an axis that is out of range or repeated.
impl Array {
    /// The middle value, or the mean of the two middle ones.
    pub fn median(&self, over: impl Into<Reduction>) -> Result<Array> {
        Rows::new("median", self, &over.into(), false)?.median()
    }

    /// The median of the values that are not NaN.
    pub fn nanmedian(&self, over: impl Into<Reduction>) -> Result<Array> {
        Rows::new("nanmedian", self, &over.into(), true)?.median()
    }

    /// For each fraction in `q`, the value below which that fraction of the values lie. The axes of
    /// `q` come first in the result.
    ///
    /// # Errors
    /// If a fraction is not within 0 to 1, the values are complex, or weights are negative or do
    /// not have a finite, positive total.
    ///
    /// ```
    /// # use polyad::{Estimator, QuantileMethod::*, prelude::*};
    /// let x = array![5, 1, 3, 9];
    /// assert_eq!(x.quantile(array![0.25, 0.75], .., Linear)?, array![2.5, 6.0]);
    /// let weighted = Estimator::new(InvertedCdf).weights(&array![1, 1, 1, 7]);
    /// assert_eq!(x.quantile(0.5, .., weighted)?.item::<i64>()?, 9);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn quantile<'a>(
        &self,
        q: impl Into<Operand<'a>>,
        over: impl Into<Reduction>,
        method: impl Into<Estimator>,
    ) -> Result<Array> {
        self.estimate("quantile", &q.into(), 1, &over.into(), method.into(), false)
    }

    /// The [`quantile`](Self::quantile) of the values that are not NaN.
    pub fn nanquantile<'a>(
        &self,
        q: impl Into<Operand<'a>>,
        over: impl Into<Reduction>,
        method: impl Into<Estimator>,
    ) -> Result<Array> {
        self.estimate("nanquantile", &q.into(), 1, &over.into(), method.into(), true)
    }

    /// As [`quantile`](Self::quantile), with `q` from 0 to 100.
    pub fn percentile<'a>(
        &self,
        q: impl Into<Operand<'a>>,
        over: impl Into<Reduction>,
        method: impl Into<Estimator>,
    ) -> Result<Array> {
        self.estimate("percentile", &q.into(), 100, &over.into(), method.into(), false)
    }

    /// The [`percentile`](Self::percentile) of the values that are not NaN.
    pub fn nanpercentile<'a>(
        &self,
        q: impl Into<Operand<'a>>,
        over: impl Into<Reduction>,
        method: impl Into<Estimator>,
    ) -> Result<Array> {
        self.estimate("nanpercentile", &q.into(), 100, &over.into(), method.into(), true)
    }

    /// The quantiles `q`, which run from 0 to `whole`.
    fn estimate(
        &self,
        operation: &'static str,
        q: &Operand,
        whole: u8,
        how: &Reduction,
        Estimator { method, weights }: Estimator,
        skip_nan: bool,
    ) -> Result<Array> {
        let rows = Rows::new(operation, self, how, skip_nan)?;
        let shares = Shares::new(operation, q, whole, &rows.rows)?;
        let values = match weights {
            Some(_) if method != QuantileMethod::InvertedCdf => bail!(
                Value, operation, "the method {method:?} takes no weights";
                "use the inverted CDF (\"inverted_cdf\" in Python)"
            ),
            Some(weights) if self.size() > 0 => {
                let weights = aligned_weights(operation, self, &weights, &how.axes)?;
                let weights = as_rows(&weights.broadcast_to(self.shape())?, rows.axes)?;
                rows.weighted(&shares.values.flatten()?, &weights)?
            }
            _ => rows.quantiles(&shares, method)?,
        };
        shares.arrange(&values, &rows.result_shape)
    }
}

/// `x` as a matrix whose rows run through `axes`.
fn as_rows(x: &Array, axes: AxisSet) -> Result<Array> {
    let kept = axes.complement(x.ndim());
    let order: PerAxis<_> = kept.iter().chain(axes.iter()).collect();
    let size = |axes: AxisSet| axes.iter().map(|axis| x.shape()[axis]).product::<usize>();
    x.permute_dims(&order)?.reshape(&[size(kept), size(axes)])
}

/// The values of a reduction, as a matrix with a row for each result.
struct Rows {
    operation: &'static str,
    rows: Array,
    axes: AxisSet,
    skip_nan: bool,
    result_shape: PerAxis<usize>,
}

impl Rows {
    fn new(operation: &'static str, x: &Array, how: &Reduction, skip_nan: bool) -> Result<Self> {
        let axes = how.resolve_plain(operation, x.ndim())?;
        let (mut rows, result_shape) = (as_rows(x, axes)?, x.reduced_shape(axes, how.keep));
        if let &[count, 0] = rows.shape() {
            rows = Array::full(&[count, 1], f64::NAN, x.spec_beside(mean_dtype(x.dtype())))?;
        }
        let rows = rows.astype(how.dtype.unwrap_or(rows.dtype()))?;
        let skip_nan = skip_nan && rows.dtype().is_inexact();
        Ok(Self { operation, rows, axes, skip_nan, result_shape })
    }

    fn median(&self) -> Result<Array> {
        if self.skip_nan { self.medians() } else { self.median_of_all() }?
            .reshape(&self.result_shape)
    }

    /// With no value to skip, the ranks are known beforehand.
    fn median_of_all(&self) -> Result<Array> {
        let (rows, len) = (&self.rows, self.rows.shape()[1]);
        let (low, high, last) = ((len - 1) / 2, len / 2, len - 1);
        let may_hold_nan = rows.dtype().is_inexact();
        let ranks = &[low, high, last][..2 + usize::from(may_hold_nan)];
        let arranged = rows.partition(ranks, 1).map_err(|error| error.during(self.operation))?;
        let at = |rank: usize| arranged.slice_axis(1, rank);
        let middle = match low == high {
            true => at(low)?.copy_as(mean_dtype(rows.dtype()))?,
            false => Array::average_n(&[at(low)?, at(high)?])?,
        };
        // NaN sorts last, so the greatest value tells whether a row holds one.
        if may_hold_nan { at(last)?.isnan()?.select(at(last)?, middle) } else { Ok(middle) }
    }
}

impl Ranked for Rows {
    fn counts(&self) -> Result<Array> {
        let rows = &self.rows;
        match self.skip_nan {
            true => rows.equal(rows)?.sum(keep(1))?.maximum(1),
            false => Array::full(&[1, 1], rows.shape()[1], rows.spec_beside(DType::I64)),
        }
    }

    fn at(&self, ranks: &Array) -> Result<Array> {
        let arranged = if ranks.is_traced() {
            self.rows.sort(Sorting::along(1).stable(false))?
        } else {
            let ranks = ranks.unique_values()?.to_vec::<i64>()?;
            self.rows.partition(&ranks, 1).map_err(|error| error.during(self.operation))?
        };
        arranged.take_along_axis(ranks, 1)
    }
}
