//! Counting values into bins.

mod bins;
mod rules;

use std::borrow::Borrow;

pub use bins::Bins;
use polyad_core::layout::{Index, checked_size};
use polyad_core::{DType, Error, Order, Result, Tuple, bail, error};
use polyad_cpu::direct;
pub use rules::BinRule;

use crate::Array;
use crate::apply::apply_direct;
use crate::reduce::accumulator_dtype;

/// What [`Array::histogram`] finds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Histogram {
    /// The count, weight or density in each bin.
    pub counts: Array,
    /// The edges of the bins, one more than there are bins.
    pub edges: Array,
}

/// What [`Array::histogramdd`] finds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JointHistogram {
    /// The count, weight or density in each bin, as `F64` with an axis for each coordinate.
    pub counts: Array,
    /// The edges of the bins along each axis.
    pub edges: Vec<Array>,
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
        if let Some(counts) = count_directly(&values, weights, min_len)? {
            return Ok(counts);
        }
        if values.size() > 0 {
            if let least @ ..0 = values.min(..)?.item::<i64>()? {
                bail!(Value, NAME, "{least} is negative"; "subtract the least value first");
            }
            len = len.max(values.max(..)?.item::<i64>()? as usize + 1);
        }
        tally(NAME, &values, weights, len, DType::F64, |values| Ok(values.clone()))
    }

    /// How many values fall into each bin. A bin includes its lower edge, and the last bin also
    /// includes its upper edge. Values outside the bins, and NaN, are not counted. Complex values and
    /// edges are compared as they are sorted: by their real parts, and then by their imaginary parts.
    ///
    /// # Errors
    /// If there are no bins, the edges decrease, or the range is not finite.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let histogram = array![1, 2, 2, 5].histogram(2)?;
    /// assert_eq!((histogram.counts, histogram.edges), (array![3, 1], array![1.0, 3.0, 5.0]));
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn histogram(&self, bins: impl Into<Bins>) -> Result<Histogram> {
        const NAME: &str = "histogram";
        let bins = bins.into();
        let edges = bins.edges(NAME, self, Some(self.dtype()))?;
        let weights = bins.weights.as_ref();
        let mut counts = if weights.is_none()
            && self.device().is_cpu()
            && !self.is_traced()
            && !edges.values.is_traced()
        {
            edges.count_by_sorting(&self.flatten()?)?
        } else {
            let dtype = weights.map(Array::dtype).filter(|dtype| *dtype != DType::Bool);
            let dtype = dtype.unwrap_or(DType::I64);
            let wide = if dtype.is_inexact() {
                dtype.promote(DType::F64)
            } else {
                accumulator_dtype(dtype)
            };
            let totals = tally(NAME, self, weights, edges.slot_count(), wide, |x| edges.slots(x))?;
            totals.slice(crate::s![1..-1])?.astype(dtype)?
        };
        if bins.density {
            counts = counts.divide(edges.widths()?)?.divide(counts.sum(..)?)?;
        }
        Ok(Histogram { counts, edges: edges.values })
    }

    /// The edges that [`histogram`](Self::histogram) would use.
    pub fn histogram_bin_edges(&self, bins: impl Into<Bins>) -> Result<Array> {
        Ok(bins.into().edges("histogram_bin_edges", self, Some(self.dtype()))?.values)
    }

    /// The [`histogram`](Self::histogram) of points, given a vector and bins for each coordinate.
    /// `weights` and `density` apply to the whole, so the `bins` must not set them.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let (x, y) = (array![0, 0, 1], array![5, 5, 9]);
    /// let found = Array::histogramdd(&[x, y], &[2.into(), 2.into()], None, false)?;
    /// assert_eq!(found.counts, array![[2.0, 0.0], [0.0, 1.0]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "histogram2d")]
    pub fn histogramdd(
        coordinates: &[impl Borrow<Array>],
        bins: &[Bins],
        weights: Option<&Array>,
        density: bool,
    ) -> Result<JointHistogram> {
        const NAME: &str = "histogramdd";
        let coordinates: Vec<&Array> = coordinates.iter().map(Borrow::borrow).collect();
        let rank = coordinates.len();
        if rank == 0 || bins.len() != rank {
            bail!(
                Value, NAME, "there are {rank} coordinates, and bins for {}", bins.len();
                "give at least one coordinate, and bins for each"
            );
        }
        if bins.iter().any(|bins| bins.weights.is_some() || bins.density) {
            bail!(Value, NAME, "one axis has weights or a density"; "set them for the whole");
        }
        let first = coordinates[0];
        if let Some(odd) = coordinates.iter().find(|x| x.shape() != [first.size()]) {
            bail!(
                Shape, NAME, "a coordinate has shape {} for {} points", Tuple(odd.shape()), first.size();
                "give vectors of one length"
            );
        }
        let edges = coordinates.iter().zip(bins).map(|(x, bins)| bins.edges(NAME, x, None));
        let edges = edges.collect::<Result<Vec<_>>>()?;
        let shape: Vec<_> = edges.iter().map(bins::Edges::slot_count).collect();
        let len = checked_size(NAME, &shape)?;
        let mut slots = edges[0].slots(first)?;
        for (x, edges) in coordinates.iter().zip(&edges).skip(1) {
            slots = slots.multiply(edges.slot_count())?.add(edges.slots(x)?)?;
        }
        let totals = tally(NAME, &slots, weights, len, DType::F64, |slots| Ok(slots.clone()))?;
        let inner: Vec<Index> = crate::s![1..-1].repeat(rank);
        let mut counts = totals.reshape(&shape)?.slice(&inner)?.copy_as(DType::F64)?;
        if density {
            let total = counts.sum(..)?;
            for (axis, edges) in edges.iter().enumerate() {
                counts = counts.divide(edges.widths()?.with_rank(rank)?.swapaxes(axis, -1)?)?;
            }
            counts = counts.divide(total)?;
        }
        Ok(JointHistogram { counts, edges: edges.into_iter().map(|edges| edges.values).collect() })
    }
}

/// [`Array::bincount`] of `I64` values, if they and the weights are in main memory.
fn count_directly(
    values: &Array,
    weights: Option<&Array>,
    min_len: usize,
) -> Result<Option<Array>> {
    const NAME: &str = "bincount";
    let values = &values.contiguous(Order::C)?;
    let counts = match weights {
        None => apply_direct(NAME, &[values.into()], |[x]| direct::bincount(x, None, min_len)),
        Some(weights) if weights.shape() != values.shape() => {
            return Err(unpaired(NAME, weights, values));
        }
        Some(weights) => {
            let weights = weights.astype(DType::F64).map_err(|error| error.during(NAME))?;
            let weights = &weights.contiguous(Order::C)?;
            let inputs = [values.into(), weights.into()];
            apply_direct(NAME, &inputs, |[x, weights]| direct::bincount(x, Some(weights), min_len))
        }
    };
    counts.transpose()
}

/// How many of `values` go to each of `len` slots, or their total weight in `weight_dtype`.
fn tally(
    operation: &'static str,
    values: &Array,
    weights: Option<&Array>,
    len: usize,
    weight_dtype: DType,
    slots: impl Fn(&Array) -> Result<Array>,
) -> Result<Array> {
    /// Working on this many values at a time bounds the memory that their slots take.
    const BLOCK_LEN: usize = 1 << 18;
    let weights = match weights {
        Some(weights) if weights.shape() != values.shape() => {
            return Err(unpaired(operation, weights, values));
        }
        weights => weights.map(Array::flatten).transpose()?,
    };
    let dtype = if weights.is_some() { weight_dtype } else { DType::I64 };
    let mut totals = Array::blank(operation, &[len], &values.spec_beside(dtype), true)?;
    let values = values.ravel(Order::C)?;
    let is_traced = values.is_traced() || weights.iter().any(Array::is_traced);
    let block_len = if is_traced || !values.device().is_cpu() { usize::MAX } else { BLOCK_LEN };
    for start in (0..values.size().max(1)).step_by(block_len) {
        let block = |x: &Array| x.slice_axis(0, start..x.size().min(start + block_len));
        let amounts = match &weights {
            Some(weights) => block(weights)?.astype(dtype).map_err(|e| e.during(operation))?,
            None => Array::ones(&[], dtype)?,
        };
        totals.add_at(&slots(&block(&values)?)?, amounts, 0)?;
    }
    Ok(totals)
}

fn unpaired(operation: &'static str, weights: &Array, values: &Array) -> Error {
    error!(
        Shape, operation, "the weights have shape {} but the values have {}",
        Tuple(weights.shape()), Tuple(values.shape()); "give a weight for each value"
    )
}
