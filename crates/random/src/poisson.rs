//! Poisson draws.

use std::f64::consts::TAU;

use crate::Requirement::PoissonMean;
use crate::parameter::Parameter;
use crate::schedule::{Distribution, fill_from};
use crate::source::Source;
use crate::{Error, Generator};

impl Generator {
    /// Fills `out` with Poisson counts of mean `lam`.
    ///
    /// # Errors
    /// If a mean is negative, NaN, or so large that a count could overflow.
    pub fn poisson(&mut self, lam: &[f64], out: &mut [i64]) -> Result<(), Error> {
        let mean = Parameter::checked("lam", lam, out.len(), PoissonMean)?;
        fill_from(self, (mean.is_shared(), |index| Poisson::new(mean.at(index))), out, &|_, _| ())
    }
}

pub(crate) enum Poisson {
    Zero,
    /// Knuth's method: counts how many uniform draws can be multiplied together before the product
    /// falls to the probability of no event.
    Product {
        pmf_at_zero: f64,
    },
    Rejection(Hat),
}

impl Poisson {
    #[inline(always)]
    pub fn new(mean: f64) -> Self {
        if mean == 0.0 {
            Self::Zero
        } else if mean >= 10.0 {
            Self::Rejection(Hat::new(mean))
        } else {
            // A mean of NaN comes here too, since rejection would never end.
            Self::Product { pmf_at_zero: (-mean).exp() }
        }
    }
}

impl Distribution for Poisson {
    type Value = i64;

    #[inline(always)]
    fn draw(&self, source: &mut impl Source) -> i64 {
        match self {
            Self::Zero => 0,
            Self::Product { pmf_at_zero } => {
                let (mut count, mut product) = (0, source.fraction());
                while product > *pmf_at_zero {
                    count += 1;
                    product *= source.fraction();
                }
                count
            }
            Self::Rejection(hat) => hat.draw(source),
        }
    }
}

/// Algorithm PTRS of Hörmann, "The transformed rejection method for generating Poisson random
/// variables" (1993). The names `a` and `b` are the paper's.
pub(crate) struct Hat {
    mean: f64,
    a: f64,
    b: f64,
    /// Below this height the middle of the hat is under the distribution.
    squeeze: f64,
}

impl Hat {
    #[inline(always)]
    fn new(mean: f64) -> Self {
        let b = 0.931 + 2.53 * mean.sqrt();
        Self { mean, a: -0.059 + 0.02483 * b, b, squeeze: 0.9277 - 3.6224 / (b - 2.0) }
    }

    #[inline(always)]
    fn draw(&self, source: &mut impl Source) -> i64 {
        loop {
            let (u, height) = (source.fraction() - 0.5, source.fraction());
            let margin = 0.5 - u.abs();
            let x = (2.0 * self.a / margin + self.b) * u + self.mean + 0.43;
            if (margin >= 0.07 && height <= self.squeeze) || self.accepts(x, margin, height) {
                return x as i64;
            }
        }
    }

    #[inline(never)]
    fn accepts(&self, x: f64, margin: f64, height: f64) -> bool {
        if !(0.0..i64::MAX as f64).contains(&x) || (margin < 0.013 && height > margin) {
            return false;
        }
        let Self { mean, a, b, .. } = *self;
        let (count, area) = (x as i64 as f64, 1.1239 + 1.1328 / (b - 3.4));
        height.ln() + area.ln() - (a / (margin * margin) + b).ln()
            <= -mean + count * mean.ln() - ln_factorial(count)
    }
}

/// By Stirling's series, arranged as in Zhang and Jin, *Computation of Special Functions* (1996).
pub(crate) fn ln_factorial(n: f64) -> f64 {
    /// `B(2k) / (2k (2k - 1))` for the Bernoulli numbers `B`.
    const SERIES: [f64; 10] = [
        1.0 / 12.0,
        -1.0 / 360.0,
        1.0 / 1260.0,
        -1.0 / 1680.0,
        1.0 / 1188.0,
        -691.0 / 360_360.0,
        1.0 / 156.0,
        -3617.0 / 122_400.0,
        43_867.0 / 244_188.0,
        -174_611.0 / 125_400.0,
    ];
    if n < 2.0 {
        return 0.0;
    }
    // The series is accurate from 7 on; a smaller argument is reached by dividing factors out.
    let x = (n + 1.0).max(7.0);
    let inverse_square = x.recip() * x.recip();
    let series = SERIES.iter().rfold(0.0, |sum, term| sum * inverse_square + term);
    let ln_gamma = series / x + 0.5 * TAU.ln() + (x - 0.5) * x.ln() - x;
    (n.min(6.0) as u8 + 1..7).rfold(ln_gamma, |ln_gamma, factor| ln_gamma - f64::from(factor).ln())
}
