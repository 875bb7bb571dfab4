//! Medians and quantiles.

use polyad_core::primitive::Primitive;
use polyad_core::{DType, PerAxis, Result, bail};

use crate::reduce::mean_dtype;
use crate::{Array, Operand, Reduction, Sorting, keep};

/// How to estimate a quantile that falls between two values. These are NumPy's methods; the first
/// nine are Hyndman and Fan's definitions 1 to 9.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum QuantileMethod {
    /// The least value `v` for which at least the fraction `q` of the values are `v` or less.
    InvertedCdf,
    /// The same, but averaged with the next value where that fraction is exactly `q`.
    AveragedInvertedCdf,
    /// The value whose rank is nearest to `q` times the count.
    ClosestObservation,
    /// Interpolated, with the `k`th of `n` values at quantile `k / n`.
    InterpolatedInvertedCdf,
    /// Interpolated, with the `k`th value at `(k - 1/2) / n`.
    Hazen,
    /// Interpolated, with the `k`th value at `k / (n + 1)`.
    Weibull,
    /// Interpolated, with the `k`th value at `(k - 1) / (n - 1)`.
    #[default]
    Linear,
    /// Interpolated, with the `k`th value at `(k - 1/3) / (n + 1/3)`.
    MedianUnbiased,
    /// Interpolated, with the `k`th value at `(k - 3/8) / (n + 1/4)`.
    NormalUnbiased,
    /// The lesser of the two values that `Linear` interpolates between.
    Lower,
    /// The greater of those two.
    Higher,
    /// The mean of those two.
    Midpoint,
    /// The nearer of those two.
    Nearest,
}

impl QuantileMethod {
    /// Whether it always gives one of the values, and so keeps their dtype.
    fn is_discrete(self) -> bool {
        use QuantileMethod::*;
        matches!(self, InvertedCdf | ClosestObservation | Lower | Higher | Nearest)
    }

    /// Where quantiles `q` lie among `count` sorted values, counting from zero.
    fn positions(self, q: &Array, count: &Array) -> Result<Array> {
        use QuantileMethod::*;
        let (linear, share) = (q.multiply(count.subtract(1)?)?, q.multiply(count)?);
        let plotted = |alpha: f64, beta: f64| {
            share.add(q.multiply(1.0 - alpha - beta)?.add(alpha)?)?.subtract(1)
        };
        let mean = |low: Array, high: Array| low.add(high)?.multiply(0.5);
        match self {
            InvertedCdf => share.subtract(1)?.ceil(),
            AveragedInvertedCdf => mean(share.subtract(1)?.ceil()?, share.floor()?),
            ClosestObservation => share.round()?.subtract(1),
            InterpolatedInvertedCdf => plotted(0.0, 1.0),
            Hazen => plotted(0.5, 0.5),
            Weibull => plotted(0.0, 0.0),
            Linear => Ok(linear),
            MedianUnbiased => plotted(1.0 / 3.0, 1.0 / 3.0),
            NormalUnbiased => plotted(0.375, 0.375),
            Lower => linear.floor(),
            Higher => linear.ceil(),
            Midpoint => mean(linear.floor()?, linear.ceil()?),
            Nearest => linear.round(),
        }
    }
}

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
    /// If a fraction is not within 0 to 1, or the values are complex.
    ///
    /// ```
    /// # use polyad::{QuantileMethod::Linear, prelude::*};
    /// let quartiles = array![5, 1, 3, 9].quantile(array![0.25, 0.75], .., Linear)?;
    /// assert_eq!(quartiles, array![2.5, 6.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "percentile")]
    pub fn quantile<'a>(
        &self,
        q: impl Into<Operand<'a>>,
        over: impl Into<Reduction>,
        method: QuantileMethod,
    ) -> Result<Array> {
        Rows::new("quantile", self, &over.into(), false)?.quantile(&q.into(), method)
    }

    /// The [`quantile`](Self::quantile) of the values that are not NaN.
    pub fn nanquantile<'a>(
        &self,
        q: impl Into<Operand<'a>>,
        over: impl Into<Reduction>,
        method: QuantileMethod,
    ) -> Result<Array> {
        Rows::new("nanquantile", self, &over.into(), true)?.quantile(&q.into(), method)
    }
}

/// The values of a reduction, as a matrix with a row for each result.
struct Rows {
    operation: &'static str,
    rows: Array,
    skip_nan: bool,
    result_shape: PerAxis<usize>,
}

/// For each row and quantile: the values on either side of it, and how far along it lies between
/// them.
struct Bracket {
    low: Array,
    high: Array,
    fraction: Array,
}

impl Rows {
    fn new(operation: &'static str, x: &Array, how: &Reduction, skip_nan: bool) -> Result<Self> {
        let (axes, rank) = (how.resolve_plain(operation, x.ndim())?, x.ndim());
        let order: PerAxis<_> = axes.complement(rank).iter().chain(axes.iter()).collect();
        let result_shape = x.reduced_shape(axes, how.keep);
        let (count, len): (usize, usize) =
            (result_shape.iter().product(), axes.iter().map(|a| x.shape()[a]).product());
        let rows = match len {
            0 => Array::full(&[count, 1], f64::NAN, x.spec_beside(mean_dtype(x.dtype())))?,
            _ => x.permute_dims(&order)?.reshape(&[count, len])?,
        };
        let rows = rows.astype(how.dtype.unwrap_or(rows.dtype()))?;
        Ok(Self { operation, skip_nan: skip_nan && rows.dtype().is_inexact(), rows, result_shape })
    }

    fn median(&self) -> Result<Array> {
        let half = Array::full(&[1], 0.5, DType::F64)?;
        let Bracket { low, high, fraction } = self.bracket(&half, QuantileMethod::Linear)?;
        let mean = Array::average_n(&[&low, &high])?;
        fraction.select(&mean, low.astype(mean.dtype())?)?.reshape(&self.result_shape)
    }

    fn quantile(&self, shares: &Operand, method: QuantileMethod) -> Result<Array> {
        let (operation, dtype) = (self.operation, self.rows.dtype());
        if dtype.is_complex() {
            bail!(DType, operation, "not defined for {dtype}"; "apply it to `real` and `imag`");
        }
        let q = shares.to_array(operation, DType::F64)?;
        let flat = q.reshape(&[q.size()])?;
        let is_astray = flat.greater_equal(0)?.logical_and(flat.less_equal(1)?)?.logical_not()?;
        if let Some(astray) = flat.compress(operation, &is_astray)?.scalars()?.next() {
            bail!(Value, operation, "{astray} is not within 0 to 1"; "divide a percentage by 100");
        }
        let Bracket { low, high, fraction } = self.bracket(&flat, method)?;
        let values = if method.is_discrete() {
            low
        } else {
            let dtype = mean_dtype(dtype);
            let dtype = shares.array().map_or(dtype, |shares| dtype.promote(shares.dtype()));
            let (low, high) = (low.astype(dtype)?, high.astype(dtype)?);
            let rise = high.subtract(&low)?;
            // Measuring from the nearer end keeps the result between the two values, and monotonic
            // in `q`.
            let is_near_low = fraction.less(0.5)?;
            let way = is_near_low.select(&fraction, fraction.subtract(1)?)?.astype(dtype)?;
            is_near_low.select(low, high)?.add(rise.multiply(way)?)?
        };
        values.t().reshape(&[q.shape(), &self.result_shape].concat())
    }

    fn bracket(&self, q: &Array, method: QuantileMethod) -> Result<Bracket> {
        let (Self { operation, rows, .. }, len) = (self, self.rows.shape()[1]);
        // Like the other options, `q` may be given in main memory.
        let q = &if q.device().is_cpu() && !q.is_traced() {
            q.to_device(rows.device())?
        } else {
            q.clone()
        };
        let counts = match self.skip_nan {
            true => rows.equal(rows)?.sum(keep(1))?.maximum(1)?,
            false => Array::full(&[1, 1], len, rows.spec_beside(DType::I64))?,
        };
        let last = counts.subtract(1)?;
        let positions = method.positions(q, &counts)?.clip(0, &last)?;
        let low = positions.astype(DType::I64)?;
        let (fraction, high) = (positions.subtract(&low)?, low.add(1)?.minimum(&last)?);
        let arranged = if self.skip_nan {
            rows.sort(Sorting::along(1).stable(false))?
        } else {
            let ranks = Array::concat(&[&low, &high, &last], 1)?.unique_values()?;
            let ranks: Vec<_> =
                ranks.to_vec::<i64>()?.into_iter().map(|rank| rank as usize).collect();
            let partition = Primitive::Partition { ranks: &ranks };
            rows.by_rows(operation, 1, |_| partition)?.astype(rows.dtype())?
        };
        // NaN sorts last, so the greatest value that is counted tells whether a row holds a NaN.
        let greatest = arranged.take_along_axis(&last, 1)?;
        let at = |ranks| greatest.isnan()?.select(&greatest, arranged.take_along_axis(ranks, 1)?);
        Ok(Bracket { low: at(&low)?, high: at(&high)?, fraction })
    }
}
