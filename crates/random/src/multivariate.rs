//! Distributions whose draws are vectors. Each fills the rows of a matrix.

use polyad_runtime::Scratch;

use crate::Requirement::{CountUpTo, NotNegative, Positive, Probability};
use crate::binomial::Binomial;
use crate::bounded::masked_up_to;
use crate::choice::compensated_sum;
use crate::gamma::{Beta, Gamma};
use crate::hypergeometric::{Hypergeometric, MAX_COUNT, check_sample};
use crate::parameter::Parameter;
use crate::schedule::Distribution;
use crate::source::{Source, with_source};
use crate::{Error, Generator};

impl Generator {
    /// Fills each row of `out` with how often each of `outcomes` occurs in `n` trials. `n` and the
    /// probabilities `pvals` are given once, or for each row. The last outcome takes whatever
    /// probability the others leave.
    ///
    /// # Errors
    /// If `n` is negative, a probability is not from 0 to 1, or those before the last exceed 1.
    pub fn multinomial(
        &mut self,
        n: &[i64],
        pvals: &[f64],
        outcomes: usize,
        out: &mut [i64],
    ) -> Result<(), Error> {
        let n = Parameter::checked("n", n, out.len() / outcomes.max(1), NotNegative)?;
        if outcomes == 0 {
            return Ok(());
        }
        if pvals.len() != outcomes && pvals.len() != out.len() {
            return Err(Error::Length { name: "pvals", len: pvals.len(), expected: outcomes });
        }
        pvals.iter().try_for_each(|&p| Probability.check("pvals", p))?;
        let mut sums = pvals.chunks_exact(outcomes).map(|p| compensated_sum(&p[..outcomes - 1]));
        if let Some(sum) = sums.find(|&sum| sum > 1.0 + 1e-12) {
            return Err(Error::ProbabilitySum { sum });
        }
        let shared =
            (out.len() > pvals.len()).then(|| Scratch::collect(shares(pvals))).transpose()?;
        let rows = out.chunks_exact_mut(outcomes).zip(pvals.chunks_exact(outcomes).cycle());
        with_source!(self, |source| for (index, (row, p)) in rows.enumerate() {
            match &shared {
                Some(shared) => share_trials(source, n.at(index), shared.iter().copied(), row),
                None => share_trials(source, n.at(index), shares(p), row),
            }
        });
        Ok(())
    }

    /// Fills each row of `out` with fractions that add up to 1, with the concentrations `alpha`.
    ///
    /// # Errors
    /// If a concentration is negative, or is zero and the generator is a legacy one.
    pub fn dirichlet(&mut self, alpha: &[f64], out: &mut [f64]) -> Result<(), Error> {
        let requirement = if self.is_legacy { Positive } else { NotNegative };
        alpha.iter().try_for_each(|&value| requirement.check("alpha", value))?;
        let rows = out.chunks_exact_mut(alpha.len().max(1));
        if self.is_legacy || !alpha.iter().all(|&value| value < 0.1) {
            with_source!(self, |source| rows.for_each(|row| normalised_gammas(source, alpha, row)));
            return Ok(());
        }
        // With concentrations so small, every gamma draw of a row might underflow.
        let mut tails = Scratch::collect(alpha.iter().copied())?;
        (1..tails.len()).rev().for_each(|index| tails[index - 1] += tails[index]);
        with_source!(self, |source| rows.for_each(|row| break_stick(source, alpha, &tails, row)));
        Ok(())
    }

    /// Fills each row of `out` with the items of each colour in a sample of `nsample`, taken
    /// without replacement from a collection that has `colors` of each. The counts are drawn colour
    /// by colour, or if `by_items` from a list of all the items.
    ///
    /// # Errors
    /// If a count is negative, or the collection is too large or smaller than the sample.
    pub fn multivariate_hypergeometric(
        &mut self,
        colors: &[i64],
        nsample: i64,
        by_items: bool,
        out: &mut [i64],
    ) -> Result<(), Error> {
        colors.iter().try_for_each(|&count| NotNegative.check("colors", count as f64))?;
        let total = colors.iter().copied().fold(0, i64::saturating_add);
        let most = if by_items { i64::MAX / 16 } else { MAX_COUNT };
        CountUpTo(most).check("sum(colors)", total as f64)?;
        check_sample(nsample, total)?;
        out.fill(0);
        if nsample == 0 || out.is_empty() {
            return Ok(());
        }
        // Where the rest is smaller than the sample, it is drawn in the sample's place.
        let taken = nsample.min(total - nsample);
        let rows = out.chunks_exact_mut(colors.len());
        if by_items {
            let mut items = list_items(colors, total as usize)?;
            with_source!(self, |source| for row in rows {
                count_items(source, &mut items, taken as usize, row);
            });
        } else {
            with_source!(self, |source| for row in rows {
                count_colors(source, colors, (taken, total), row);
            });
        }
        if taken < nsample {
            out.iter_mut()
                .zip(colors.iter().cycle())
                .for_each(|(count, all)| *count = all - *count);
        }
        Ok(())
    }
}

/// For each outcome, its probability given that no earlier one occurs, and the logarithm that a
/// binomial draw needs.
fn shares(probabilities: &[f64]) -> impl ExactSizeIterator<Item = [f64; 2]> {
    let mut rest = 1.0;
    probabilities.iter().map(move |&p| {
        // Rounding may leave the rest below `p`.
        let share = if p == 0.0 { 0.0 } else { (p / rest).clamp(0.0, 1.0) };
        rest -= p;
        [share, Binomial::ln_commoner(share)]
    })
}

/// Gives each outcome in turn a binomial share of the trials that are left. NumPy 2.4 uses the
/// current binomial algorithm for this, even in `RandomState`.
fn share_trials(
    source: &mut impl Source,
    mut trials: i64,
    shares: impl Iterator<Item = [f64; 2]>,
    row: &mut [i64],
) {
    row.fill(0);
    let [counts @ .., last] = row else { return };
    for (count, [share, ln_q]) in counts.iter_mut().zip(shares) {
        *count = Binomial::single(trials, share, ln_q).draw(source);
        trials -= *count;
        if trials == 0 {
            break;
        }
    }
    *last = trials;
}

fn normalised_gammas(source: &mut impl Source, alpha: &[f64], row: &mut [f64]) {
    let mut sum = 0.0;
    for (value, &shape) in row.iter_mut().zip(alpha) {
        *value = Gamma::new(shape).draw(source);
        sum += *value;
    }
    let scale = sum.recip();
    row.iter_mut().for_each(|value| *value *= scale);
}

/// Breaks a beta share off what is left, for each value. `tails` are the sums of `alpha` from each
/// index on.
fn break_stick(source: &mut impl Source, alpha: &[f64], tails: &[f64], row: &mut [f64]) {
    row.fill(0.0);
    let [pieces @ .., last] = row else { return };
    if tails[0] == 0.0 {
        return;
    }
    let mut stick = 1.0;
    for ((piece, &own), &later) in pieces.iter_mut().zip(alpha).zip(&tails[1..]) {
        let share = Beta::new(own, later, false).draw(source);
        (*piece, stick) = (stick * share, stick * (1.0 - share));
        if later == 0.0 {
            break;
        }
    }
    *last = stick;
}

/// The colour of every item.
fn list_items(colors: &[i64], total: usize) -> Result<Scratch<usize>, Error> {
    let mut items = Scratch::new(total)?;
    let listed = (0..).zip(colors).flat_map(|(color, &n)| std::iter::repeat_n(color, n as usize));
    items.iter_mut().zip(listed).for_each(|(item, color)| *item = color);
    Ok(items)
}

/// Shuffles a sample to the front of `items`, and counts its colours.
fn count_items(source: &mut impl Source, items: &mut [usize], sample: usize, row: &mut [i64]) {
    for index in 0..sample {
        let ahead = masked_up_to(source, (items.len() - index - 1) as u64);
        items.swap(index, index + ahead as usize);
        row[items[index]] += 1;
    }
}

/// Gives each colour in turn a hypergeometric share of the sample that is left.
fn count_colors(
    source: &mut impl Source,
    colors: &[i64],
    (mut sample, mut others): (i64, i64),
    row: &mut [i64],
) {
    let [counts @ .., last] = row else { return };
    for (count, &own) in counts.iter_mut().zip(colors) {
        if sample == 0 {
            break;
        }
        others -= own;
        *count = Hypergeometric::new(own, others, sample, source.is_legacy()).draw(source);
        sample -= *count;
    }
    *last = sample;
}
