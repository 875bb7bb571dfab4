//! Choosing the number of bins from the values.

use std::f64::consts::PI;

use polyad_core::{DType, Result, bail};

use super::bins::Span;
use crate::{Array, QuantileMethod, Side};

/// A rule that chooses how many equal bins suit `n` values. These are NumPy's estimators. Only the
/// values within the range count, and bins for integers are at least one wide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BinRule {
    /// The more bins of `Sturges` and `FreedmanDiaconis`, with the latter limited to `2 sqrt(n)`.
    #[default]
    Auto,
    /// `Sturges`, with more bins for skewed values.
    Doane,
    /// A width of twice the interquartile range over `cbrt(n)`, which outliers do not affect.
    FreedmanDiaconis,
    /// `2 cbrt(n)` bins.
    Rice,
    /// A width of about 3.5 standard deviations over `cbrt(n)`.
    Scott,
    /// `sqrt(n)` bins.
    Sqrt,
    /// The number with the least squared error, as estimated by leaving one value out.
    Stone,
    /// `log2(n) + 1` bins.
    Sturges,
}

fn number(x: Array) -> Result<f64> {
    Ok(x.to_scalar()?.to_f64())
}

impl BinRule {
    /// How many bins to divide `span` into.
    pub(super) fn count(self, x: &Array, span: &Span) -> Result<usize> {
        let is_whole = !x.dtype().is_inexact();
        let x = x.stop_gradient()?.flatten()?.astype(span.dtype)?;
        let (low, high) = (span.ends[0].stop_gradient()?, span.ends[1].stop_gradient()?);
        if x.is_traced() || low.is_traced() || high.is_traced() {
            bail!(
                Trace, "histogram", "a rule cannot choose the number of bins from traced values";
                "give the number of bins, or their edges"
            );
        }
        let is_above = x.greater_equal(low.astype(span.dtype)?)?;
        let is_inside = is_above.logical_and(x.less_equal(high.astype(span.dtype)?)?)?;
        let x = x.compress("histogram", &is_inside)?;
        let width = if x.size() == 0 { 0.0 } else { self.width(&x, span)? };
        if width == 0.0 {
            return Ok(1);
        }
        let width = if is_whole { width.max(1.0) } else { width };
        Ok((number(high.subtract(low)?)? / width).ceil() as usize)
    }

    /// The width of a bin, or zero if the values give no measure of it.
    fn width(self, x: &Array, span: &Span) -> Result<f64> {
        let (n, extent) = (x.size() as f64, number(x.max(..)?.subtract(x.min(..)?)?)?);
        if extent == 0.0 {
            return Ok(0.0);
        }
        Ok(match self {
            Self::Auto => {
                let narrowest = Self::Sqrt.width(x, span)? / 2.0;
                let robust = Self::FreedmanDiaconis.width(x, span)?;
                robust.max(narrowest).min(Self::Sturges.width(x, span)?)
            }
            Self::Doane if n < 3.0 => 0.0,
            Self::Doane => {
                let x = x.astype(DType::F64)?;
                let scores = x.subtract(x.mean(..)?)?.divide(x.std(..)?)?;
                let skewness = number(scores.square()?.multiply(&scores)?.mean(..)?)?;
                let standard_error = (6.0 * (n - 2.0) / ((n + 1.0) * (n + 3.0))).sqrt();
                extent / (1.0 + n.log2() + (1.0 + skewness.abs() / standard_error).log2())
            }
            Self::FreedmanDiaconis => {
                let quartiles =
                    x.quantile(crate::array![0.25, 0.75], .., QuantileMethod::Linear)?;
                2.0 * number(quartiles.diff(1, 0)?)? * n.powf(-1.0 / 3.0)
            }
            Self::Rice => extent / (2.0 * n.powf(1.0 / 3.0)),
            Self::Scott => (24.0 * PI.sqrt() / n).powf(1.0 / 3.0) * number(x.std(..)?)?,
            Self::Sqrt => extent / n.sqrt(),
            Self::Stone => extent / cross_validated_count(x, span, extent)? as f64,
            Self::Sturges => extent / (n.log2() + 1.0),
        })
    }
}

/// The number of bins with the least risk, by Stone's "An asymptotically optimal histogram selection
/// rule" (1984). Sorting the values once makes each trial a search for its edges.
fn cross_validated_count(x: &Array, span: &Span, extent: f64) -> Result<usize> {
    let (sorted, n) = (x.sorted_values()?, x.size() as f64);
    let mut best = (f64::INFINITY, 1);
    for count in 1..=x.size().isqrt().max(100) {
        let lower_edges = span.divide(count)?.values.stop_gradient()?.slice_axis(0, ..-1)?;
        let starts = sorted.searchsorted(lower_edges, Side::Left)?;
        let shares = starts.diff_between(1, 0, None, Some(x.size().into()))?.divide(n)?;
        let risk = (2.0 - (n + 1.0) * number(shares.dot(&shares)?)?) / (extent / count as f64);
        if risk < best.0 {
            best = (risk, count);
        }
    }
    Ok(best.1)
}
