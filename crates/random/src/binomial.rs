//! Binomial draws, by the algorithms BINV and BTPE of Kachitvichyanukul and Schmeiser, "Binomial
//! random variate generation" (1988).

use crate::Requirement::{NotNegative, Probability};
use crate::parameter::Parameter;
use crate::schedule::{Distribution, fill_from};
use crate::source::Source;
use crate::{Error, Generator};

impl Generator {
    /// Fills `out` with the successes in `n` trials that each succeed with probability `p`.
    ///
    /// # Errors
    /// If a number of trials is negative, or a probability is not from 0 to 1.
    pub fn binomial(&mut self, n: &[i64], p: &[f64], out: &mut [i64]) -> Result<(), Error> {
        let p = Parameter::checked("p", p, out.len(), Probability)?;
        let n = Parameter::checked("n", n, out.len(), NotNegative)?;
        let is_shared = n.is_shared() && p.is_shared();
        let draws_each = if is_shared { out.len() } else { 1 };
        let is_legacy = self.is_legacy;
        let at = |index| Binomial::new(n.at(index), p.at(index), draws_each, is_legacy);
        fill_from(self, (is_shared, at), out, &|_, _| ())
    }
}

/// `n` trials, counting the rarer outcome. Its probability is `p`, and the other outcome's is `q`.
#[derive(Clone, Copy)]
struct Trials {
    n: i64,
    p: f64,
    q: f64,
}

pub(crate) struct Binomial {
    trials: Trials,
    counts_failures: bool,
    method: Method,
}

enum Method {
    Zero,
    Search {
        pmf_at_zero: f64,
        max_count: i64,
    },
    /// The same search, through probabilities that are computed once for many draws.
    Table(Vec<f64>),
    Rejection(Hat),
}

impl Binomial {
    #[inline(always)]
    fn new(n: i64, success: f64, draws: usize, is_legacy: bool) -> Self {
        // With very many trials, the legacy rounding of `q` could make the search endless.
        let rounds_q = is_legacy && n < 1 << 56;
        let ln_q = |p: f64| if rounds_q { (1.0 - p).ln() } else { (-p).ln_1p() };
        Self::with_logarithm(n, success, draws, is_legacy, ln_q)
    }

    /// For one draw by the current algorithm. `ln_q` is [`Self::ln_commoner`] of `success`.
    #[inline(always)]
    pub fn single(n: i64, success: f64, ln_q: f64) -> Self {
        Self::with_logarithm(n, success, 1, false, |_| ln_q)
    }

    /// The logarithm of the probability of the commoner outcome.
    pub fn ln_commoner(success: f64) -> f64 {
        (-success.min(1.0 - success)).ln_1p()
    }

    #[inline(always)]
    fn with_logarithm(
        n: i64,
        success: f64,
        draws: usize,
        is_legacy: bool,
        ln_q: impl FnOnce(f64) -> f64,
    ) -> Self {
        let counts_failures = success > 0.5;
        let p = if counts_failures { 1.0 - success } else { success };
        let (trials, mean) = (Trials { n, p, q: 1.0 - p }, n as f64 * p);
        let method = if (n == 0 || success == 0.0) && !is_legacy {
            Method::Zero
        } else if mean > 30.0 {
            Method::Rejection(Hat::new(trials))
        } else {
            let pmf_at_zero = (n as f64 * ln_q(p)).exp();
            let max_count = n.min((mean + 10.0 * (mean * trials.q + 1.0).sqrt()) as i64);
            match draws {
                ..16 => Method::Search { pmf_at_zero, max_count },
                _ => Method::Table(trials.pmf(pmf_at_zero, max_count).collect()),
            }
        };
        Self { trials, counts_failures, method }
    }
}

impl Distribution for Binomial {
    type Value = i64;

    #[inline(always)]
    fn draw(&self, source: &mut impl Source) -> i64 {
        let count = match &self.method {
            Method::Zero => 0,
            &Method::Search { pmf_at_zero, max_count } => {
                search(source, self.trials.pmf(pmf_at_zero, max_count))
            }
            Method::Table(pmf) => search(source, pmf.iter().copied()),
            Method::Rejection(hat) => hat.draw(source),
        };
        if self.counts_failures { self.trials.n - count } else { count }
    }
}

impl Trials {
    /// The probabilities of the counts from 0 to `max_count`.
    #[inline(always)]
    fn pmf(self, pmf_at_zero: f64, max_count: i64) -> impl Iterator<Item = f64> + Clone {
        (0..max_count + 1).scan(pmf_at_zero, move |next, count| {
            let probability = *next;
            *next = (self.n - count) as f64 * self.p * probability / ((count + 1) as f64 * self.q);
            Some(probability)
        })
    }
}

/// Inverts the distribution function, and starts again if rounding carries it past the end.
#[inline(always)]
fn search(source: &mut impl Source, pmf: impl Iterator<Item = f64> + Clone) -> i64 {
    loop {
        let mut rest = source.fraction();
        for (count, probability) in (0..).zip(pmf.clone()) {
            if rest <= probability {
                return count;
            }
            rest -= probability;
        }
    }
}

/// The envelope for rejection sampling: a triangle under the distribution, a parallelogram on each
/// side of it, and exponential tails.
struct Hat {
    trials: Trials,
    mode: i64,
    /// Where the triangle starts, peaks and ends.
    left: f64,
    middle: f64,
    right: f64,
    /// The height of the parallelograms.
    band: f64,
    left_rate: f64,
    right_rate: f64,
    /// Running totals of the areas: triangle, parallelograms, left tail, right tail.
    areas: [f64; 4],
}

impl Hat {
    #[inline(always)]
    fn new(trials: Trials) -> Self {
        let (n, p, q) = (trials.n as f64, trials.p, trials.q);
        let peak = n * p + p;
        let mode = peak as i64;
        let radius = (2.195 * (n * p * q).sqrt() - 4.6 * q) as i64 as f64 + 0.5;
        let middle = mode as f64 + 0.5;
        let (left, right) = (middle - radius, middle + radius);
        let band = 0.134 + 20.5 / (15.3 + mode as f64);
        let rate = |slope: f64| slope * (1.0 + slope / 2.0);
        let left_rate = rate((peak - left) / (peak - left * p));
        let right_rate = rate((right - peak) / (right * q));
        let body = radius * (1.0 + 2.0 * band);
        let with_left_tail = body + band / left_rate;
        let areas = [radius, body, with_left_tail, with_left_tail + band / right_rate];
        Self { trials, mode, left, middle, right, band, left_rate, right_rate, areas }
    }

    #[inline(always)]
    fn draw(&self, source: &mut impl Source) -> i64 {
        let [triangle, .., whole] = self.areas;
        loop {
            let (u, v) = (source.fraction() * whole, source.fraction());
            if u <= triangle {
                return (self.middle - triangle * v + u) as i64;
            }
            if let Some(count) = self.beyond_triangle(u, v) {
                return count;
            }
        }
    }

    #[inline(never)]
    fn beyond_triangle(&self, u: f64, v: f64) -> Option<i64> {
        let [triangle, body, with_left_tail, _] = self.areas;
        let (count, height) = if u <= body {
            let x = self.left + (u - triangle) / self.band;
            let height = v * self.band + 1.0 - (self.mode as f64 - x + 0.5).abs() / triangle;
            (height <= 1.0).then_some((x as i64, height))?
        } else if u <= with_left_tail {
            let x = self.left + v.ln() / self.left_rate;
            (x >= 0.0).then_some((x as i64, v * (u - body) * self.left_rate))?
        } else {
            let count = (self.right - v.ln() / self.right_rate) as i64;
            let height = v * (u - with_left_tail) * self.right_rate;
            (count <= self.trials.n && v != 0.0).then_some((count, height))?
        };
        (!self.is_above_distribution(count, height)).then_some(count)
    }

    /// Whether `height` exceeds the probability of `count` relative to the mode's.
    ///
    /// Integers wrap around where NumPy's do, which happens only with over 10¹⁸ trials.
    fn is_above_distribution(&self, count: i64, height: f64) -> bool {
        let Trials { n, p, q } = self.trials;
        let (variance, steps) = (n as f64 * p * q, (count - self.mode).abs());
        let distance = steps as f64;
        if steps <= 20 || distance >= variance / 2.0 - 1.0 {
            let odds = p / q;
            let scaled_odds = odds * n.wrapping_add(1) as f64;
            let rise_to = |count: i64| scaled_odds / count as f64 - odds;
            let above = (self.mode + 1..count + 1).fold(1.0, |ratio, at| ratio * rise_to(at));
            return height
                > (count + 1..self.mode + 1).fold(above, |ratio, at| ratio / rise_to(at));
        }
        let normal = steps.wrapping_mul(-steps) as f64 / (2.0 * variance);
        let cubic = (distance * (distance / 3.0 + 0.625) + 1.0 / 6.0) / variance;
        let error = distance / variance * (cubic + 0.5);
        let ln_height = height.ln();
        ln_height >= normal - error
            && (ln_height > normal + error || ln_height > self.ln_relative_pmf(count))
    }

    /// The logarithm of the probability of `count` relative to the mode's, by Stirling's series. It
    /// keeps two mistakes of NumPy 2.4, so as to give the same draws: 13680 in place of 13860, and
    /// all four corrections added where two should be subtracted. The probability is thus too high
    /// by about `1 / (6 variance)`.
    fn ln_relative_pmf(&self, count: i64) -> f64 {
        let correction = |x: f64| {
            let terms = [99.0, 132.0, 462.0, 13_680.0];
            terms.iter().fold(140.0, |inner, term| term - inner / (x * x)) / x / 166_320.0
        };
        let Trials { n, p, q } = self.trials;
        let (up_to_mode, past_mode) = (self.mode as f64 + 1.0, n as f64 + 1.0 - self.mode as f64);
        let (up_to_count, past_count) = (count as f64 + 1.0, n as f64 - count as f64 + 1.0);
        self.middle * (up_to_mode / up_to_count).ln()
            + ((n - self.mode) as f64 + 0.5) * (past_mode / past_count).ln()
            + (count - self.mode) as f64 * (past_count * p / (up_to_count * q)).ln()
            + correction(up_to_mode)
            + correction(past_mode)
            + correction(up_to_count)
            + correction(past_count)
    }
}
