//! Medians and quantiles.

use polyad_array::raw::{self, Ranked, Shares, beside, iota_on};
use polyad_array::{Array, Operand, QuantileMethod, Reduction, keep, s};
use polyad_core::layout::checked_size;
use polyad_core::{AxisSet, DType, Result};

use crate::{Format, SparseArray, during};

/// Order statistics, which are those of [`Array`] for the dense form.
impl SparseArray {
    /// The middle element, or the mean of the two middle ones.
    pub fn median(&self, over: impl Into<Reduction>) -> Result<Array> {
        during("median", || Rows::new(self, &over.into(), false)?.median())
    }

    /// The median of the elements that are not NaN.
    pub fn nanmedian(&self, over: impl Into<Reduction>) -> Result<Array> {
        during("nanmedian", || Rows::new(self, &over.into(), true)?.median())
    }

    /// For each fraction in `q`, the value below which that fraction of the elements lie.
    ///
    /// ```
    /// # use polyad::{QuantileMethod::Linear, prelude::*, sparse::{Format, SparseArray}};
    /// let a = SparseArray::from_dense(&array![0, 8, 0, -4], Format::Coo)?;
    /// assert_eq!(a.quantile(array![0.25, 0.75], .., Linear)?, array![-1.0, 2.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn quantile<'a>(
        &self,
        q: impl Into<Operand<'a>>,
        over: impl Into<Reduction>,
        method: QuantileMethod,
    ) -> Result<Array> {
        self.estimate("quantile", &q.into(), 1, &over.into(), method, false)
    }

    /// The [`quantile`](Self::quantile) of the elements that are not NaN.
    pub fn nanquantile<'a>(
        &self,
        q: impl Into<Operand<'a>>,
        over: impl Into<Reduction>,
        method: QuantileMethod,
    ) -> Result<Array> {
        self.estimate("nanquantile", &q.into(), 1, &over.into(), method, true)
    }

    /// As [`quantile`](Self::quantile), with `q` from 0 to 100.
    pub fn percentile<'a>(
        &self,
        q: impl Into<Operand<'a>>,
        over: impl Into<Reduction>,
        method: QuantileMethod,
    ) -> Result<Array> {
        self.estimate("percentile", &q.into(), 100, &over.into(), method, false)
    }

    /// The [`percentile`](Self::percentile) of the elements that are not NaN.
    pub fn nanpercentile<'a>(
        &self,
        q: impl Into<Operand<'a>>,
        over: impl Into<Reduction>,
        method: QuantileMethod,
    ) -> Result<Array> {
        self.estimate("nanpercentile", &q.into(), 100, &over.into(), method, true)
    }

    fn estimate(
        &self,
        operation: &'static str,
        q: &Operand,
        whole: u8,
        how: &Reduction,
        method: QuantileMethod,
        skip_nan: bool,
    ) -> Result<Array> {
        during(operation, || {
            let rows = Rows::new(self, how, skip_nan)?;
            let shares = Shares::new(operation, q, whole, &rows.sorted.data)?;
            shares.arrange(&rows.quantiles(&shares, method)?, &rows.result_shape)
        })
    }
}

/// The elements of a reduction, as a matrix with a sorted row for each result.
struct Rows {
    sorted: SparseArray,
    skip_nan: bool,
    result_shape: Vec<usize>,
}

impl Rows {
    fn new(x: &SparseArray, how: &Reduction, skip_nan: bool) -> Result<Self> {
        let (axes, keeps, asked) = raw::reduction_parts("quantile", how, x.ndim())?;
        let kept = axes.complement(x.ndim());
        let lengths = |axes: AxisSet| Vec::from_iter(axes.iter().map(|axis| x.shape[axis]));
        let size = |axes| checked_size("quantile", &lengths(axes));
        let rows = match [size(kept)?, size(axes)?] {
            // The median of nothing is NaN.
            [count, 0] => {
                let nans =
                    Array::zeros(&[count, 0], beside(&x.data, x.dtype()))?.median(keep(1))?;
                SparseArray::from_dense(&nans, Format::Coo)?
            }
            shape => {
                x.permute_dims(&Vec::from_iter(kept.iter().chain(axes.iter())))?.reshape(&shape)?
            }
        };
        let mut result_shape = lengths(kept);
        axes.iter().filter(|_| keeps).for_each(|axis| result_shape.insert(axis, 1));
        Ok(Self {
            sorted: rows.astype(asked.unwrap_or(rows.dtype()))?.sort(1)?,
            skip_nan,
            result_shape,
        })
    }

    fn median(&self) -> Result<Array> {
        self.medians()?.reshape(&self.result_shape)
    }
}

impl Ranked for Rows {
    fn counts(&self) -> Result<Array> {
        let rows = &self.sorted;
        let all = Array::full(&[rows.shape[0], 1], rows.shape[1], beside(&rows.data, DType::I64))?;
        match self.skip_nan {
            true => all.subtract(rows.map(Array::isnan)?.count_nonzero(keep(1))?)?.maximum(1),
            false => Ok(all),
        }
    }

    fn at(&self, ranks: &Array) -> Result<Array> {
        let rows = iota_on(self.sorted.device(), self.sorted.shape[0])?.expand_dims(1)?;
        self.sorted.index(s![&rows, ranks])?.to_dense()
    }
}
