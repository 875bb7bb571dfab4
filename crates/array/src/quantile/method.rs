//! The ways to estimate a quantile.

use polyad_core::Result;

use crate::Array;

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
    pub(super) fn is_discrete(self) -> bool {
        use QuantileMethod::*;
        matches!(self, InvertedCdf | ClosestObservation | Lower | Higher | Nearest)
    }

    /// Where quantiles `q` lie among `count` sorted values, counting from zero.
    pub(super) fn positions(self, q: &Array, count: &Array) -> Result<Array> {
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

/// A [`QuantileMethod`], with optional weights. A plain method converts to one.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Estimator {
    pub(super) method: QuantileMethod,
    pub(super) weights: Option<Array>,
}

impl Estimator {
    /// Estimates by `method`, with every value counting equally.
    pub fn new(method: QuantileMethod) -> Self {
        Self { method, weights: None }
    }

    /// How much each value counts, in an array with the shape of the values or of the reduced axes.
    /// Only [`InvertedCdf`](QuantileMethod::InvertedCdf) takes weights.
    pub fn weights(self, weights: &Array) -> Self {
        Self { weights: Some(weights.clone()), ..self }
    }
}

impl From<QuantileMethod> for Estimator {
    fn from(method: QuantileMethod) -> Self {
        Self::new(method)
    }
}
