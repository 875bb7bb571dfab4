//! Hypergeometric draws: the good items in a sample that is taken without replacement.

use std::sync::OnceLock;

use polyad_runtime::fork;

use crate::Requirement::{self, AtLeastOne, NotNegative};
use crate::bounded::masked_up_to;
use crate::parameter::Parameter;
use crate::poisson::ln_factorial;
use crate::schedule::{Distribution, fill_from};
use crate::source::{Source, Unit};
use crate::{Error, Generator};

const HALF_LN_TAU: f64 = 0.918_938_533_204_672_8;

/// Larger counts lose too many digits in the logarithms of their factorials.
pub(crate) const MAX_COUNT: i64 = 999_999_999;

impl Generator {
    /// Fills `out` with the good items in samples of `nsample` from `ngood` good and `nbad` bad.
    ///
    /// # Errors
    /// If a count is negative or too large, or a sample is larger than its population.
    pub fn hypergeometric(
        &mut self,
        ngood: &[i64],
        nbad: &[i64],
        nsample: &[i64],
        out: &mut [i64],
    ) -> Result<(), Error> {
        let is_legacy = self.is_legacy;
        let (count, size) = match is_legacy {
            true => (Requirement::CountUpTo(i64::MAX / 4), AtLeastOne),
            false => (Requirement::CountUpTo(MAX_COUNT), NotNegative),
        };
        let good = Parameter::checked("ngood", ngood, out.len(), count)?;
        let bad = Parameter::checked("nbad", nbad, out.len(), count)?;
        let sample = Parameter::checked("nsample", nsample, out.len(), size)?;
        let is_shared = [good, bad, sample].into_iter().all(Parameter::is_shared);
        for index in 0..if is_shared { 1 } else { out.len() } {
            check_sample(sample.at(index), good.at(index) + bad.at(index))?;
        }
        let at = |i| Hypergeometric::new(good.at(i), bad.at(i), sample.at(i), is_legacy);
        fill_from(self, (is_shared, at), out, &|_, _| ())
    }
}

pub(crate) fn check_sample(sample: i64, total: i64) -> Result<(), Error> {
    Requirement::CountUpTo(total).check("nsample", sample as f64)?;
    // Beyond 2⁵³ the comparison of floats is not enough.
    match sample <= total {
        true => Ok(()),
        false => Err(Error::SampleTooLarge { size: sample as usize, available: total as u64 }),
    }
}

pub(crate) struct Hypergeometric {
    good: i64,
    bad: i64,
    sample: i64,
    /// `None` for a small sample, whose items are drawn one by one.
    hat: Option<Hat>,
}

impl Hypergeometric {
    #[inline]
    pub fn new(good: i64, bad: i64, sample: i64, is_legacy: bool) -> Self {
        let is_large = if is_legacy { sample > 10 } else { sample.min(good + bad - sample) >= 10 };
        Self { good, bad, sample, hat: is_large.then(|| Hat::new(good, bad, sample, is_legacy)) }
    }

    /// Takes the sample from an urn, or the rest if that is smaller.
    #[inline]
    fn count_from_urn(&self, source: &mut impl Source) -> i64 {
        let (mut good, mut total) = (self.good, self.good + self.bad);
        let takes_rest = self.sample > total / 2;
        let left_in_urn = if takes_rest { self.sample } else { total - self.sample };
        while total > left_in_urn && good > 0 && good < total {
            total -= 1;
            good -= i64::from((masked_up_to(source, total as u64) as i64) < good);
        }
        let good_in_urn = if good == total { left_in_urn } else { good };
        if takes_rest { good_in_urn } else { self.good - good_in_urn }
    }

    /// Algorithm HYP of Fishman (1978), which follows the rarer kind of item.
    #[inline]
    fn count_as_legacy(&self, source: &mut impl Source) -> i64 {
        let (rare, total) = (self.good.min(self.bad) as f64, self.good + self.bad);
        let (mut left, mut taken) = (rare, 0);
        while left > 0.0 && taken < self.sample {
            left -= (source.fraction() + left / (total - taken) as f64) as i64 as f64;
            taken += 1;
        }
        let count = (rare - left) as i64;
        if self.good > self.bad { self.sample - count } else { count }
    }
}

impl Distribution for Hypergeometric {
    type Value = i64;

    fn unit(&self) -> Unit {
        if self.hat.is_some() { Unit::Word } else { Unit::Half }
    }

    #[inline]
    fn draw(&self, source: &mut impl Source) -> i64 {
        match &self.hat {
            None if source.is_legacy() => self.count_as_legacy(source),
            None => self.count_from_urn(source),
            Some(hat) => {
                let rare = hat.draw(source);
                let good = if self.good > self.bad { hat.sample - rare } else { rare };
                if hat.sample < self.sample { self.good - good } else { good }
            }
        }
    }
}

/// Algorithm HRUA of Stadlober, "Sampling from Poisson, binomial and hypergeometric distributions:
/// ratio of uniforms as a simple and fast alternative" (1989). It counts the rarer kind of item, in
/// the sample or in the rest, whichever is smaller.
struct Hat {
    rare: i64,
    common: i64,
    sample: i64,
    centre: f64,
    width: f64,
    /// Candidates from here on are impossible, or 16 deviations above the mean.
    end: f64,
    factorials: &'static LnFactorials,
    ln_weight_of_mode: f64,
}

impl Hat {
    fn new(good: i64, bad: i64, asked: i64, is_legacy: bool) -> Self {
        /// `2 sqrt(2 / e)` and `3 - 2 sqrt(3 / e)`.
        const WIDTH: [f64; 2] = [1.715_527_769_921_413_5, 0.898_916_162_058_898_8];
        let (rare, common, total) = (good.min(bad), good.max(bad), good + bad);
        let (sample, p) = (asked.min(total - asked), rare as f64 / total as f64);
        // The legacy algorithm overstates the variance for a sample of more than half.
        let (size, q) = match is_legacy {
            true => (asked, 1.0 - p),
            false => (sample, common as f64 / total as f64),
        };
        let variance = (total - sample) as f64 * size as f64 * p * q / (total - 1) as f64;
        let (centre, deviation) = (sample as f64 * p + 0.5, (variance + 0.5).sqrt());
        let mode = ((sample + 1) as f64 * (rare + 1) as f64 / (total + 2) as f64) as i64;
        let hat = Self {
            rare,
            common,
            sample,
            centre,
            width: WIDTH[0] * deviation + WIDTH[1],
            end: (sample.min(rare) as f64 + 1.0).min((centre + 16.0 * deviation).floor()),
            factorials: LnFactorials::get(is_legacy),
            ln_weight_of_mode: 0.0,
        };
        Self { ln_weight_of_mode: hat.ln_weight(mode), ..hat }
    }

    /// The logarithm of the factorials that divide the probability of `count`.
    fn ln_weight(&self, count: i64) -> f64 {
        let Self { rare, common, sample, factorials, .. } = *self;
        let cells = [count, rare - count, sample - count, common - sample + count];
        cells.into_iter().fold(0.0, |sum, cell| sum + factorials.of(cell))
    }

    #[inline]
    fn draw(&self, source: &mut impl Source) -> i64 {
        loop {
            let (u, v) = (source.fraction(), source.fraction());
            let x = self.centre + self.width * (v - 0.5) / u;
            if !(0.0..self.end).contains(&x) {
                continue;
            }
            let ln_ratio = self.ln_weight_of_mode - self.ln_weight(x as i64);
            if u * (4.0 - u) - 3.0 <= ln_ratio
                || (u * (u - ln_ratio) < 1.0 && 2.0 * u.ln() <= ln_ratio)
            {
                return x as i64;
            }
        }
    }
}

/// Logarithms of factorials, rounded as the legacy algorithm or the current one rounds them.
struct LnFactorials {
    small: [f64; 126],
    is_legacy: bool,
}

impl LnFactorials {
    fn get(is_legacy: bool) -> &'static Self {
        static BOTH: [OnceLock<LnFactorials>; 2] = [OnceLock::new(), OnceLock::new()];
        fork::get_or_init(&BOTH[usize::from(is_legacy)], || {
            let small = std::array::from_fn(|n| match is_legacy {
                true => ln_factorial(n as f64),
                false => (1..=n).map(|factor| factor as f64).product::<f64>().ln(),
            });
            Self { small, is_legacy }
        })
    }

    #[inline]
    fn of(&self, n: i64) -> f64 {
        let x = n as f64;
        match self.small.get(n as usize) {
            Some(&known) => known,
            None if self.is_legacy => ln_factorial(x),
            None => {
                let series = x.recip() * (1.0 / 12.0 - (360.0 * x * x).recip());
                (x + 0.5) * x.ln() - x + (HALF_LN_TAU + series)
            }
        }
    }
}
