//! Counting values into bins.

use polyad_core::{DType, Order, Result, Tuple, bail};

use crate::reduce::{accumulator_dtype, mean_dtype};
use crate::{Array, Side};

/// The bins of a histogram, with its options. A number of equal bins converts to one, and so does a
/// vector of edges.
#[derive(Clone, Debug)]
#[must_use]
pub struct Bins {
    spacing: Spacing,
    range: Option<[f64; 2]>,
    weights: Option<Array>,
    density: bool,
}

#[derive(Clone, Debug)]
enum Spacing {
    Equal(usize),
    Edges(Array),
}

impl From<usize> for Bins {
    fn from(count: usize) -> Self {
        Self { spacing: Spacing::Equal(count), range: None, weights: None, density: false }
    }
}

impl From<&Array> for Bins {
    fn from(edges: &Array) -> Self {
        Self { spacing: Spacing::Edges(edges.clone()), ..Self::from(0) }
    }
}

impl Bins {
    /// `count` bins of equal width.
    pub fn new(count: usize) -> Self {
        count.into()
    }

    /// The range that equal bins cover; by default, from the least value to the greatest.
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some([low, high]), ..self }
    }

    /// The weight of each value, in an array of the same shape as the values.
    pub fn weights(self, weights: &Array) -> Self {
        Self { weights: Some(weights.clone()), ..self }
    }

    /// Whether to scale the counts so that the area under the histogram is one.
    pub fn density(self, density: bool) -> Self {
        Self { density, ..self }
    }
}

/// What [`Array::histogram`] finds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Histogram {
    /// The count, weight or density in each bin.
    pub counts: Array,
    /// The edges of the bins, one more than there are bins.
    pub edges: Array,
}

impl Array {
    /// How often each of `0, 1, 2, ...` occurs in this vector, up to its greatest value. The result
    /// has at least `min_len` counts. With `weights`, it has each value's total weight instead, as
    /// `F64`.
    ///
    /// # Errors
    /// If this is not a vector of non-negative integers, or there is not one weight for each.
    pub fn bincount(&self, weights: Option<&Array>, min_len: usize) -> Result<Array> {
        const NAME: &str = "bincount";
        if self.ndim() != 1 {
            bail!(Shape, NAME, "shape {} is not a vector", Tuple(self.shape()); "`ravel` it first");
        }
        if self.dtype().is_inexact() && self.size() > 0 {
            bail!(DType, NAME, "cannot count {} values", self.dtype(); "use `histogram`");
        }
        let (values, mut len) = (self.astype(DType::I64)?, min_len);
        if values.size() > 0 {
            if let least @ ..0 = values.min(..)?.item::<i64>()? {
                bail!(Value, NAME, "{least} is negative"; "subtract the least value first");
            }
            len = len.max(values.max(..)?.item::<i64>()? as usize + 1);
        }
        tally(NAME, &values, weights, len, |_| DType::F64)
    }

    /// How many values fall into each bin. A bin includes its lower edge, and the last bin also
    /// includes its upper edge. Values outside the bins, and NaN, are not counted.
    ///
    /// # Errors
    /// If there are no bins, the edges decrease, the range is not finite, or the values are
    /// complex.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let histogram = array![1, 2, 2, 5].histogram(2)?;
    /// assert_eq!((histogram.counts, histogram.edges), (array![3, 1], array![1.0, 3.0, 5.0]));
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn histogram(&self, bins: impl Into<Bins>) -> Result<Histogram> {
        const NAME: &str = "histogram";
        let Bins { spacing, range, weights, density } = bins.into();
        if self.dtype().is_complex() {
            bail!(DType, NAME, "not defined for {}", self.dtype(); "apply it to `real` and `imag`");
        }
        let edges = match spacing {
            Spacing::Equal(count) => self.equal_edges(count, range)?,
            // Like the other options, the edges may be given in main memory.
            Spacing::Edges(edges) if edges.device().is_cpu() => edges.to_device(self.device())?,
            Spacing::Edges(edges) => edges,
        };
        let rises = || edges.slice_axis(0, ..-1)?.less_equal(edges.slice_axis(0, 1..)?)?.all(..);
        if edges.ndim() != 1 || edges.size() < 2 || !rises()?.item::<bool>()? {
            bail!(Value, NAME, "{edges} are not valid bin edges"; "give two or more, in rising order");
        }
        // The first and last slots take what is outside the bins.
        let count = edges.size() - 1;
        let slots = edges.searchsorted(self, Side::Right)?;
        let slots = self.equal(edges.slice_axis(0, -1)?)?.select(count, slots)?;
        let totals =
            tally(NAME, &slots, weights.as_ref(), count + 2, |dtype| match dtype.is_inexact() {
                true => dtype.promote(DType::F64),
                false => accumulator_dtype(dtype),
            })?;
        let dtype = weights.map(|weights| weights.dtype()).filter(|dtype| *dtype != DType::Bool);
        let mut counts = totals.slice(crate::s![1..-1])?.astype(dtype.unwrap_or(DType::I64))?;
        if density {
            counts =
                counts.divide(edges.diff(1, 0)?.astype(DType::F64)?)?.divide(counts.sum(..)?)?;
        }
        Ok(Histogram { counts, edges })
    }

    fn equal_edges(&self, count: usize, range: Option<[f64; 2]>) -> Result<Array> {
        let dtype = mean_dtype(self.dtype());
        let extreme = |value: Array| value.to_scalar().map(|value| value.to_f64());
        let ([low, high], working) = match range {
            Some(range) => (range, DType::F64),
            None if self.size() == 0 => ([0.0, 1.0], DType::F64),
            None => ([extreme(self.min(..)?)?, extreme(self.max(..)?)?], dtype),
        };
        if !(low <= high && low.is_finite() && high.is_finite()) || count == 0 {
            bail!(
                Value, "histogram", "cannot make {count} bins from {low} to {high}";
                "give at least one bin and a finite, rising range"
            );
        }
        let margin = if low == high { 0.5 } else { 0.0 };
        let end = |value: f64| Array::full(&[1], value, self.spec_beside(working));
        let (start, stop) = (end(low - margin)?, end(high + margin)?);
        let lower_edges = Array::spaced(
            [&start, &stop],
            &Array::iota("histogram", count, self.device())?,
            count,
        )?;
        let edges = lower_edges.append(&stop, 0)?.astype(dtype)?;
        if !edges.diff(1, 0)?.greater(0)?.all(..)?.item::<bool>()? {
            bail!(
                Value, "histogram", "{dtype} cannot tell {count} bins apart from {low} to {high}";
                "use fewer bins"
            );
        }
        Ok(edges)
    }
}

/// The count for each of `len` slots, or the total weight in the dtype that `widen` gives.
fn tally(
    operation: &'static str,
    slots: &Array,
    weights: Option<&Array>,
    len: usize,
    widen: fn(DType) -> DType,
) -> Result<Array> {
    let weights = match weights {
        None => Array::ones(&[], DType::I64)?,
        Some(weights) if weights.shape() == slots.shape() => {
            weights.astype(widen(weights.dtype()))?.ravel(Order::C)?
        }
        Some(weights) => bail!(
            Shape, operation, "the weights have shape {} but the values have {}",
            Tuple(weights.shape()), Tuple(slots.shape()); "give a weight for each value"
        ),
    };
    let mut totals = Array::blank(operation, &[len], &slots.spec_beside(weights.dtype()), true)?;
    totals.add_at(&slots.ravel(Order::C)?, weights, 0)?;
    Ok(totals)
}
