//! Normal draws within bounds, by the rejection methods of Robert, "Simulation of truncated normal
//! variables" (1995). None needs the distribution function, so far tails lose no accuracy.

use std::f64::consts::TAU;

use crate::Requirement::{Finite, FinitePositive};
use crate::parameter::Parameter;
use crate::schedule::{Distribution, fill_from};
use crate::source::Source;
use crate::ziggurat::{exponential, normal};
use crate::{Error, Generator};

impl Generator {
    /// Fills `out` with normal draws of mean `loc` and standard deviation `scale`, given that they
    /// are from `low` to `high`. The bounds are values, not multiples of `scale`, and may be
    /// infinite. NumPy has no such method.
    ///
    /// # Errors
    /// If a mean is not finite, a scale is not finite and positive, or no finite number lies
    /// between the bounds.
    pub fn truncated_normal(
        &mut self,
        loc: &[f64],
        scale: &[f64],
        low: &[f64],
        high: &[f64],
        out: &mut [f64],
    ) -> Result<(), Error> {
        let loc = Parameter::checked("loc", loc, out.len(), Finite)?;
        let scale = Parameter::checked("scale", scale, out.len(), FinitePositive)?;
        let low = Parameter::new("low", low, out.len())?;
        let high = Parameter::new("high", high, out.len())?;
        for index in 0..if low.is_shared() && high.is_shared() { 1 } else { out.len() } {
            let (low, high) = (low.at(index), high.at(index));
            if !(low <= high && low < f64::INFINITY && high > f64::NEG_INFINITY) {
                return Err(Error::NoReals { low, high });
            }
        }
        let is_shared = [loc, scale, low, high].into_iter().all(Parameter::is_shared);
        let at = |i| Truncated::new(loc.at(i), scale.at(i), low.at(i), high.at(i));
        fill_from(self, (is_shared, at), out, &|_, _| ())
    }
}

/// Draws are `origin + scale * z`. In a tail the origin is the nearer bound, so that `z` keeps all
/// its digits however far out it is, and a negative scale mirrors the left tail.
struct Truncated {
    origin: f64,
    scale: f64,
    low: f64,
    high: f64,
    proposal: Proposal,
}

/// The distribution that candidates are drawn from. Each is used where about half or more of its
/// candidates are accepted.
enum Proposal {
    Normal { start: f64, end: f64 },
    UniformAcrossMean { start: f64, width: f64 },
    UniformInTail { gap: f64, width: f64 },
    Exponential { rate: f64, width: f64 },
}

impl Truncated {
    #[inline(always)]
    fn new(loc: f64, scale: f64, low: f64, high: f64) -> Self {
        let deviations = |from: f64, to: f64| match to - from {
            distance if distance.is_finite() => distance / scale,
            _ => (to / 2.0 - from / 2.0) / scale * 2.0,
        };
        let (start, end, width) =
            (deviations(loc, low), deviations(loc, high), deviations(low, high));
        let tail = |gap: f64| match gap / 2.0 + (gap / 2.0).hypot(1.0) {
            rate if rate * width < 1.0 => Proposal::UniformInTail { gap, width },
            rate => Proposal::Exponential { rate, width },
        };
        let (origin, scale, proposal) = if low >= loc {
            (low, scale, tail(start))
        } else if high <= loc {
            (high, -scale, tail(-end))
        } else if width < TAU.sqrt() {
            (loc, scale, Proposal::UniformAcrossMean { start, width })
        } else {
            (loc, scale, Proposal::Normal { start, end })
        };
        Self { origin, scale, low, high, proposal }
    }
}

impl Distribution for Truncated {
    type Value = f64;

    #[inline(always)]
    fn draw(&self, source: &mut impl Source) -> f64 {
        // An exponential draw exceeds `t` with probability `exp(-t)`.
        loop {
            let (z, is_accepted) = match self.proposal {
                Proposal::Normal { start, end } => {
                    let z = normal(source);
                    (z, (start..=end).contains(&z))
                }
                Proposal::UniformAcrossMean { start, width } => {
                    let z = start + width * source.fraction();
                    (z, z * z / 2.0 <= exponential(source))
                }
                Proposal::UniformInTail { gap, width } => {
                    let z = width * source.fraction();
                    (z, z * (gap + z / 2.0) <= exponential(source))
                }
                Proposal::Exponential { rate, width } => {
                    let z = exponential::<f64>(source) / rate;
                    // The rate exceeds the gap by its own reciprocal.
                    let miss = z - rate.recip();
                    (z, z <= width && miss * miss / 2.0 <= exponential(source))
                }
            };
            if is_accepted {
                return (self.origin + self.scale * z).max(self.low).min(self.high);
            }
        }
    }
}
