//! A histogram's edges, and the bin that each value falls into.

use polyad_core::{DType, Result, Tuple, bail};

use super::BinRule;
use crate::apply::check_cast;
use crate::operand::common_dtype;
use crate::reduce::mean_dtype;
use crate::{Array, Operand, Side};

/// The bins of a histogram, with its options. A number of equal bins converts to one, and so do a
/// [`BinRule`] and a vector of edges.
#[derive(Clone, Debug)]
#[must_use]
pub struct Bins {
    spacing: Spacing,
    range: Option<[Operand<'static>; 2]>,
    pub(super) weights: Option<Array>,
    pub(super) density: bool,
}

#[derive(Clone, Debug)]
enum Spacing {
    Equal(usize),
    Rule(BinRule),
    Edges(Array),
}

impl From<usize> for Bins {
    fn from(count: usize) -> Self {
        Self { spacing: Spacing::Equal(count), range: None, weights: None, density: false }
    }
}

impl From<BinRule> for Bins {
    fn from(rule: BinRule) -> Self {
        Self { spacing: Spacing::Rule(rule), ..Self::from(0) }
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
    pub fn range(
        self,
        low: impl Into<Operand<'static>>,
        high: impl Into<Operand<'static>>,
    ) -> Self {
        Self { range: Some([low.into(), high.into()]), ..self }
    }

    /// The weight of each value, in an array of the same shape as the values.
    pub fn weights(self, weights: &Array) -> Self {
        Self { weights: Some(weights.clone()), ..self }
    }

    /// Whether to scale the counts so that the area under the histogram is one.
    pub fn density(self, density: bool) -> Self {
        Self { density, ..self }
    }

    /// The edges for the values `x`. Those of equal bins have at least the precision of `dtype`. If
    /// that is `None`, they have the precision of their range.
    pub(super) fn edges(
        &self,
        operation: &'static str,
        x: &Array,
        dtype: Option<DType>,
    ) -> Result<Edges> {
        if x.dtype().is_complex()
            && (dtype.is_none() || self.density || matches!(self.spacing, Spacing::Rule(_)))
        {
            bail!(DType, operation, "a rule, a density or several axes are not defined for {}", x.dtype(); "apply it to `real` and `imag`");
        }
        if let Some(weights) = self.weights.as_ref().filter(|given| given.shape() != x.shape()) {
            return Err(super::unpaired(operation, weights, x));
        }
        match &self.spacing {
            Spacing::Edges(edges) => Edges::given(operation, &edges.near(x)?),
            Spacing::Rule(_) if self.weights.is_some() => bail!(
                DType, operation, "no rule chooses bins for weighted values";
                "give the number of bins, or their edges"
            ),
            Spacing::Rule(rule) => {
                let span = Span::of(operation, x, self.range.as_ref(), dtype)?;
                span.divide(rule.count(x, &span)?)
            }
            Spacing::Equal(count) => {
                Span::of(operation, x, self.range.as_ref(), dtype)?.divide(*count)
            }
        }
    }
}

/// The range that equal bins cover.
pub(super) struct Span {
    operation: &'static str,
    /// 0-d, in the dtype that the edges are computed in.
    pub(super) ends: [Array; 2],
    /// The dtype that the edges are rounded to.
    pub(super) dtype: DType,
}

impl Span {
    fn of(
        operation: &'static str,
        x: &Array,
        range: Option<&[Operand; 2]>,
        dtype: Option<DType>,
    ) -> Result<Self> {
        let [low, high] = match range {
            Some(range) => range.clone(),
            None if x.size() == 0 => [0.into(), 1.into()],
            None => [x.min(..)?.into(), x.max(..)?.into()],
        };
        let working = mean_dtype(common_dtype(&[low.term(), high.term()], DType::promote));
        let dtype = dtype.map_or(working, |dtype| {
            let with = |end: &Operand| end.term().dtype_beside(dtype).promote(dtype);
            mean_dtype(with(&low).promote(with(&high)))
        });
        check_cast(operation, working, mean_dtype(x.dtype()))?;
        let end = |end: Operand| {
            let end = end.to_array(operation, working)?.reshape(&[0; 0]);
            end.map_err(|error| error.during(operation))?.near(x)
        };
        let (low, high) = (end(low)?, end(high)?);
        let is_finite = low.isfinite()?.logical_and(high.isfinite()?)?;
        let is_valid = is_finite.logical_and(low.less_equal(&high)?)?;
        let margin = low.equal(&high)?.astype(low.dtype())?.divide(2)?;
        let margin = margin.provided(operation, &is_valid, || {
            format!("cannot make bins from {low} to {high}; give a finite, rising range")
        })?;
        Ok(Self { operation, ends: [low.subtract(&margin)?, high.add(&margin)?], dtype })
    }

    /// The edges of `count` equal bins.
    pub(super) fn divide(&self, count: usize) -> Result<Edges> {
        let &Self { operation, ends: [ref low, ref high], dtype } = self;
        if count == 0 {
            bail!(Value, operation, "there are no bins"; "ask for at least one");
        }
        let positions =
            Array::iota(operation, count, low.device()).map_err(|e| e.during(operation))?;
        let lower_edges = Array::spaced([low, high], &positions, count)?;
        let edges = lower_edges.append(&high.flatten()?, 0)?.astype(dtype)?;
        let values = edges.provided(operation, &edges.diff(1, 0)?.greater(0)?, || {
            format!("{dtype} cannot tell {count} bins apart from {low} to {high}; use fewer bins")
        })?;
        Ok(Edges { half_width: self.half_width(count)?, values })
    }

    /// Half the width of `count` bins, if arithmetic finds a value's bin sooner than a search would. The
    /// whole width may not be finite.
    fn half_width(&self, count: usize) -> Result<Option<Array>> {
        const MOST_SEARCHED: usize = 64;
        if count <= MOST_SEARCHED || count > i32::MAX as usize || self.dtype.is_complex() {
            return Ok(None);
        }
        let [low, high] = [self.ends[0].astype(DType::F64)?, self.ends[1].astype(DType::F64)?];
        let half = high.divide(2)?.subtract(low.divide(2)?)?.divide(count)?;
        // NumPy estimates whatever the width.
        if half.is_traced() {
            return Ok(Some(half).filter(|_| self.dtype.itemsize() >= 4));
        }
        // An estimate is at most one bin out, provided that rounding moved no edge far.
        let (own, size) =
            (half.item::<f64>()?, low.item::<f64>()?.abs().max(high.item::<f64>()?.abs()));
        let is_even = self
            .dtype
            .float_info()
            .is_some_and(|info| own > 4.0 * info.eps * size.max(info.smallest_normal));
        Ok(is_even.then_some(half))
    }
}

/// A vector of two or more edges that never fall.
pub(super) struct Edges {
    pub(super) values: Array,
    half_width: Option<Array>,
}

impl Edges {
    fn given(operation: &'static str, edges: &Array) -> Result<Self> {
        if edges.ndim() != 1 || edges.size() < 2 {
            bail!(
                Value, operation, "the edges of the bins have shape {}", Tuple(edges.shape());
                "give a vector of two or more"
            );
        }
        let rises = edges.slice_axis(0, ..-1)?.less_equal(edges.slice_axis(0, 1..)?)?;
        let message = || format!("{edges} are not valid bin edges; give them in rising order");
        Ok(Self { values: edges.provided(operation, &rises, message)?, half_width: None })
    }

    /// The number of bins, and two more for the values below and above them.
    pub(super) fn slot_count(&self) -> usize {
        self.values.size() + 1
    }

    /// The slot of each value: its bin counted from one, or the first or last slot if it has none.
    pub(super) fn slots(&self, x: &Array) -> Result<Array> {
        let (edges, count) = (&self.values, self.values.size() - 1);
        let slots = match &self.half_width {
            None => edges.searchsorted(x, Side::Right)?,
            Some(half_width) => {
                let half = |x: &Array| x.astype(DType::F64)?.multiply(0.5);
                let offsets = half(x)?.subtract(half(&edges.slice_axis(0, 0)?)?)?;
                let estimates = offsets.divide(half_width)?.fmax(0)?.minimum(count - 1)?;
                // Every CPU's vectors convert floats to 32 bits.
                let bins = estimates.astype(DType::I32)?.astype(DType::I64)?;
                let reaches = |edges: &Array| x.greater_equal(edges.take(&bins, 0)?);
                bins.add(reaches(edges)?)?.add(reaches(&edges.slice_axis(0, 1..)?)?)?
            }
        };
        x.equal(edges.slice_axis(0, -1)?)?.select(count, slots)
    }

    /// How many of `x`, a vector in main memory, fall into each bin. Sorting a block of values and
    /// searching it for the edges is quicker than finding a slot for each value.
    pub(super) fn count_by_sorting(&self, x: &Array) -> Result<Array> {
        let block_len = self.values.size().saturating_mul(16).max(1 << 16);
        let (lower, last) = (self.values.slice_axis(0, ..-1)?, self.values.slice_axis(0, -1..)?);
        let mut below = Array::zeros(self.values.shape(), x.spec_beside(DType::I64))?;
        for start in (0..x.size()).step_by(block_len) {
            let sorted = x.slice_axis(0, start..start + block_len)?.sorted_values()?;
            let starts = sorted.searchsorted(&lower, Side::Left)?;
            below = below.add(starts.append(&sorted.searchsorted(&last, Side::Right)?, 0)?)?;
        }
        below.diff(1, 0)
    }

    pub(super) fn widths(&self) -> Result<Array> {
        let dtype = self.values.dtype();
        // The distance between two signed integers may not fit their own dtype.
        let exact = if dtype.is_inexact() { dtype } else { DType::U64 };
        self.values.astype(exact)?.diff(1, 0)?.astype(DType::F64)
    }
}
