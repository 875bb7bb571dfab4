//! Quantiles of any rows whose values can be found by rank, dense or sparse.

use polyad_core::{DType, Result, bail};

use super::QuantileMethod;
use crate::apply::check_cast;
use crate::operand::Term;
use crate::reduce::mean_dtype;
use crate::{Array, Operand};

/// The quantiles that are asked for, as fractions.
pub struct Shares {
    pub(super) values: Array,
    /// Whether they were a plain number, which does not widen the result.
    is_weak: bool,
}

impl Shares {
    /// Checks that `q` is within 0 to `whole`, and that `data` has an order.
    pub fn new(operation: &'static str, q: &Operand, whole: u8, data: &Array) -> Result<Self> {
        if data.dtype().is_complex() {
            bail!(DType, operation, "not defined for {}", data.dtype(); "apply it to `real` and `imag`");
        }
        let (is_weak, q) = (!matches!(q.term(), Term::Typed(_)), q.beside(operation, DType::Bool)?);
        check_cast(operation, q.dtype(), DType::F64)?;
        let fits = q.greater_equal(0)?.logical_and(q.less_equal(whole)?)?;
        let q = q.provided(operation, &fits, || {
            let fix =
                if whole == 1 { "use `percentile` for percentages" } else { "give percentages" };
            format!("q must be within 0 to {whole}, but is {q}; {fix}")
        })?;
        let values = if whole == 1 { q } else { q.divide(whole)? };
        Ok(Self { values: values.near(data)?, is_weak })
    }

    /// `quantiles`, which has a column for each share, with the shares' axes and then those of `shape`.
    pub fn arrange(&self, quantiles: &Array, shape: &[usize]) -> Result<Array> {
        quantiles.t().reshape(&[self.values.shape(), shape].concat())
    }
}

/// A matrix with a row for each result of a reduction.
pub trait Ranked: Sized {
    /// How many values count in each row or in all, which is at least one, as a column of `I64`.
    fn counts(&self) -> Result<Array>;

    /// The values that would be at `ranks` if each row were sorted, with NaN last. One row of ranks
    /// may serve for all.
    fn at(&self, ranks: &Array) -> Result<Array>;

    /// A column for each of the `shares`.
    fn quantiles(&self, shares: &Shares, method: QuantileMethod) -> Result<Array> {
        let Shares { values: q, is_weak } = shares;
        let bracket = Bracket::new(self, &q.flatten()?.astype(DType::F64)?, method)?;
        // As in NumPy, the integers 0 and 1 pick the extremes in their own dtype.
        if method.is_discrete() || method == QuantileMethod::Linear && !q.dtype().is_inexact() {
            return Ok(bracket.low);
        }
        let dtype = bracket.low.dtype();
        bracket.interpolate(mean_dtype(if *is_weak { dtype } else { dtype.promote(q.dtype()) }))
    }

    /// The medians, as a column.
    fn medians(&self) -> Result<Array> {
        let half = Array::full(&[1], 0.5, DType::F64)?;
        let Bracket { low, high, fraction } = Bracket::new(self, &half, QuantileMethod::Linear)?;
        let mean = Array::average_n(&[&low, &high])?;
        fraction.select(&mean, low.astype(mean.dtype())?)
    }
}

/// For each row and quantile: the values on either side of it, and how far along it lies between
/// them.
struct Bracket {
    low: Array,
    high: Array,
    fraction: Array,
}

impl Bracket {
    fn new(rows: &impl Ranked, q: &Array, method: QuantileMethod) -> Result<Self> {
        let (counts, len) = (rows.counts()?, q.size());
        let last = counts.subtract(1)?;
        let positions = method.positions(q, &counts)?.clip(0, &last)?;
        let low = positions.astype(DType::I64)?;
        let (fraction, high) = (positions.subtract(&low)?, low.add(1)?.minimum(&last)?);
        let values = rows.at(&Array::concat(&[&low, &high, &last], 1)?)?;
        // NaN sorts last, so the greatest value that is counted tells whether a row holds a NaN.
        let greatest = values.slice_axis(1, 2 * len..)?;
        let from =
            |start| greatest.isnan()?.select(&greatest, values.slice_axis(1, start..start + len)?);
        Ok(Self { low: from(0)?, high: from(len)?, fraction })
    }

    fn interpolate(&self, dtype: DType) -> Result<Array> {
        let (low, high) = (self.low.astype(dtype)?, self.high.astype(dtype)?);
        let rise = high.subtract(&low)?;
        // Measuring from the nearer end keeps the result between the two values, and monotonic in
        // `q`.
        let is_near_low = self.fraction.less(0.5)?;
        let way = is_near_low.select(&self.fraction, self.fraction.subtract(1)?)?.astype(dtype)?;
        is_near_low.select(low, high)?.add(rise.multiply(way)?)
    }
}
