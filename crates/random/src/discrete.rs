//! Distributions of counts that have no upper bound.

use crate::gamma::Gamma;
use crate::inversion::exp_minus_one;
use crate::poisson::Poisson;
use crate::table::{distribution, methods};
use crate::ziggurat::{exponential, exponential_by_inversion};
use crate::{Error, Requirement};

methods! { is_legacy;
    /// Fills `out` with the failures before `n` successes of probability `p`.
    negative_binomial(n: FinitePositive, p: PositiveProbability) -> i64
        = NegativeBinomial { gamma: Gamma::new(n), odds: (1.0 - p) / p }, where check_failures(n, p);
    /// Fills `out` with the trials up to the first success of probability `p`.
    geometric(p: PositiveProbability) -> i64 = Geometric::new(p, is_legacy);
    /// Fills `out` with Zipf draws of exponent `a`.
    zipf(a: AboveOne) -> i64 = Zipf::new(a, is_legacy);
    /// Fills `out` with draws from the logarithmic series.
    logseries(p: ProbabilityBelowOne) -> i64 = Logarithmic { p, ln_q: ln_complement(p, is_legacy) };
    /// Fills `out` with uniform integers from 0 to the greatest `i64`.
    tomaxint() -> i64 = AnyCount {};
}

distribution!(NegativeBinomial { gamma: Gamma<f64>, odds: f64 } -> i64, |source| {
    Poisson::new(odds * gamma.draw(source)).draw(source)
});

/// The Poisson mean must be in range even ten deviations above its own mean.
fn check_failures(n: f64, p: f64) -> Result<(), Error> {
    let greatest_mean = (1.0 - p) / p * (n + 10.0 * n.sqrt());
    Requirement::PoissonMean.check("(n + 10 sqrt(n)) (1 - p) / p", greatest_mean)
}

/// `ln(1 - p)`. The legacy algorithms round `1 - p` first; here not if that would give 1.
#[inline]
fn ln_complement(p: f64, is_legacy: bool) -> f64 {
    if is_legacy && 1.0 - p < 1.0 { (1.0 - p).ln() } else { (-p).ln_1p() }
}

distribution!(
    /// By inversion where `ln_q` is given, and else by a search, which is short as `p` is large.
    Geometric { p: f64, ln_q: Option<f64> } -> i64,
    |source| {
        let Some(ln_q) = ln_q else {
            let u = source.fraction();
            let (mut trials, mut term, mut total) = (1, p, p);
            // Rounding may keep the total below `u`, so the search also ends when it stalls.
            while u > total && total + term > total {
                term *= 1.0 - p;
                (trials, total) = (trials + 1, total + term);
            }
            return trials;
        };
        let x: f64 = match source.is_legacy() {
            true => exponential_by_inversion(source),
            false => exponential(source),
        };
        // Rounds up without `ceil`, which is a call on the baseline CPU.
        let (trials, whole) = (-x / ln_q, (-x / ln_q) as i64);
        whole.saturating_add(((whole as f64) < trials).into())
    }
);

impl Geometric {
    #[inline]
    fn new(p: f64, is_legacy: bool) -> Self {
        Self { p, ln_q: (p < 1.0 / 3.0).then(|| ln_complement(p, is_legacy)) }
    }
}

distribution!(
    /// By rejection from a Pareto draw (Devroye, 1986, X.6.1). A uniform draw below `least` would
    /// give a count that overflows.
    Zipf { excess: f64, base: f64, least: f64 } -> i64,
    |source| loop {
        if base.is_infinite() {
            return 1;
        }
        let (u, v) = (source.fraction(), source.fraction());
        let x = (u * least + (1.0 - u)).powf(-1.0 / excess).floor();
        // One is the commonest candidate, and always passes the test below.
        if x == 1.0 {
            return 1;
        }
        let ratio = (1.0 + x.recip()).powf(excess);
        let fits = (1.0..=i64::MAX as f64).contains(&x);
        if fits && v * x * (ratio - 1.0) / (base - 1.0) <= ratio / base {
            return x as i64;
        }
    }
);

impl Zipf {
    #[inline]
    fn new(a: f64, is_legacy: bool) -> Self {
        let excess = a - 1.0;
        // The legacy algorithm rejects counts that overflow, which takes too long as `a` nears 1.
        let rejects_overflow = is_legacy && excess >= 1e-9;
        let least = if rejects_overflow { 0.0 } else { (i64::MAX as f64).powf(-excess) };
        Self { excess, base: 2_f64.powf(excess), least }
    }
}

distribution!(
    /// Algorithm LK of Kemp, "Efficient generation of logarithmically distributed pseudo-random
    /// variables" (1981).
    Logarithmic { p: f64, ln_q: f64 } -> i64,
    |source| loop {
        let v = source.fraction();
        if v >= p {
            return 1;
        }
        let exponent = ln_q * source.fraction();
        let bound = -exp_minus_one(source, exponent);
        if v > bound * bound {
            return 1 + i64::from(v < bound);
        }
        let count = (1.0 + v.ln() / bound.ln()) as i64;
        if count >= 1 && v != 0.0 {
            return count;
        }
    }
);

distribution!(AnyCount {} -> i64, |source| (source.next_word() >> 1) as i64);
