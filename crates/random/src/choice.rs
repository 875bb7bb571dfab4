//! The indices of a sample from a population.

use bytemuck::cast_slice_mut;
use polyad_runtime::Scratch;

use crate::bounded::up_to;
use crate::schedule::fill_evenly;
use crate::source::{Unit, with_source};
use crate::{Error, Generator, Requirement};

/// The probability of each item of a population.
#[derive(Debug)]
pub struct Probabilities(Scratch<f64>);

impl Probabilities {
    /// Takes a copy of `p`, which came from a type whose machine epsilon is `epsilon`.
    ///
    /// # Errors
    /// If a value is negative or NaN, or the sum is further from 1 than the square root of
    /// `epsilon`.
    pub fn new(p: &[f64], epsilon: f64) -> Result<Self, Error> {
        let p = Scratch::collect(p.iter().copied())?;
        p.iter().try_for_each(|&value| Requirement::Weight.check("p", value))?;
        match compensated_sum(&p) {
            // A sum of zero would leave nothing to draw, whatever the tolerance.
            sum if sum > 0.0 && (sum - 1.0).abs() <= epsilon.sqrt().min(1.0) => Ok(Self(p)),
            sum => Err(Error::ProbabilitySum { sum }),
        }
    }
}

impl Generator {
    /// Fills `out` with indices below `population`, with replacement.
    ///
    /// # Errors
    /// If the population is empty and `out` is not, or an index might not fit.
    pub fn choice(&mut self, population: u64, out: &mut [i64]) -> Result<(), Error> {
        check_size(out.len(), if population == 0 { 0 } else { u64::MAX })?;
        self.integers_between((0, population.into()), false, out)
    }

    /// Fills `out` with distinct indices below `population`. Without `shuffle`, the set of indices
    /// is just as random, but their order is not.
    ///
    /// # Errors
    /// If the population is smaller than `out`, an index might not fit, or memory runs out.
    pub fn choice_distinct(
        &mut self,
        population: u64,
        shuffle: bool,
        out: &mut [i64],
    ) -> Result<(), Error> {
        check_size(out.len(), population)?;
        if population > 1 << 63 {
            return Err(Error::BoundOutsideType { name: "a", value: population.into() });
        }
        if self.is_legacy {
            let mut all = Scratch::new(population as usize)?;
            self.permutation(&mut all)?;
            out.copy_from_slice(&all[..out.len()]);
            return Ok(());
        }
        // The two methods give different samples, so the choice between them must follow NumPy's
        // rule.
        if population > 10_000 && out.len() as u64 > population / if shuffle { 50 } else { 20 } {
            let mut all = Scratch::collect((0..population as usize).map(|index| index as i64))?;
            let first = all.len() - out.len();
            self.shuffle_end(&mut all, first);
            out.copy_from_slice(&all[first..]);
        } else {
            self.floyd(population, out)?;
            if shuffle {
                self.shuffle_end(out, 0);
            }
        }
        Ok(())
    }

    /// Fills `out` with indices into `p`, with replacement.
    pub fn choice_weighted(&mut self, mut p: Probabilities, out: &mut [i64]) -> Result<(), Error> {
        accumulate(&mut p.0);
        self.invert(&p.0, out)
    }

    /// Fills `out` with distinct indices into `p`, each drawn from the items not yet taken.
    ///
    /// # Errors
    /// If fewer probabilities are positive than `out` needs, or memory runs out.
    pub fn choice_weighted_distinct(
        &mut self,
        Probabilities(mut weights): Probabilities,
        out: &mut [i64],
    ) -> Result<(), Error> {
        check_size(out.len(), weights.iter().filter(|&&weight| weight > 0.0).count() as u64)?;
        let mut totals = Scratch::collect(weights.iter().copied())?;
        let mut found = 0;
        // Each iteration draws all the missing indices with replacement, and drops the repeats.
        while found < out.len() {
            totals.copy_from_slice(&weights);
            accumulate(&mut totals);
            let missing = found..out.len();
            self.invert(&totals, &mut out[missing.clone()])?;
            for drawn in missing {
                if std::mem::take(&mut weights[out[drawn] as usize]) > 0.0 {
                    out[found] = out[drawn];
                    found += 1;
                }
            }
        }
        Ok(())
    }

    /// Fills `out` with the positions of uniform draws among the running `totals`, which rise to 1.
    fn invert(&mut self, totals: &[f64], out: &mut [i64]) -> Result<(), Error> {
        fill_evenly(self, (Unit::Word, 1), out, &|generator, _, block| {
            generator.fill_block(cast_slice_mut(block), |fraction| fraction);
            for value in block {
                let fraction = f64::from_bits(*value as u64);
                *value = totals.partition_point(|&total| total <= fraction) as i64;
            }
            Ok(())
        })
    }

    /// The steps of a shuffle that settle `items[first..]`. Here NumPy draws the items to swap with
    /// by Lemire's method, unlike in [`Self::shuffle`].
    fn shuffle_end(&mut self, items: &mut [i64], first: usize) {
        with_source!(self, |source| for position in (first..items.len()).rev() {
            items.swap(position, up_to(source, position as u64) as usize);
        });
    }

    /// Floyd's method (Bentley and Floyd, 1987), which needs memory only in proportion to the
    /// sample.
    fn floyd(&mut self, population: u64, out: &mut [i64]) -> Result<(), Error> {
        let mut taken = IndexSet::with_room(out.len())?;
        let steps = (population - out.len() as u64..).zip(out);
        with_source!(self, |source| for (newest, value) in steps {
            let mut index = up_to(source, newest);
            if !taken.insert(index) {
                index = newest;
                taken.insert(index);
            }
            *value = index as i64;
        });
        Ok(())
    }
}

/// An open-addressed set. Its indices are random already, so they need no hashing.
struct IndexSet(Scratch<u64>);

impl IndexSet {
    const VACANT: u64 = u64::MAX;

    fn with_room(len: usize) -> Result<Self, Error> {
        Ok(Self(Scratch::filled((2 * len).next_power_of_two(), Self::VACANT)?))
    }

    /// Adds `index`, and returns whether it is new.
    fn insert(&mut self, index: u64) -> bool {
        let mask = self.0.len() - 1;
        let mut slot = index as usize & mask;
        while self.0[slot] != Self::VACANT && self.0[slot] != index {
            slot = (slot + 1) & mask;
        }
        std::mem::replace(&mut self.0[slot], index) == Self::VACANT
    }
}

fn check_size(size: usize, available: u64) -> Result<(), Error> {
    if size as u64 <= available { Ok(()) } else { Err(Error::SampleTooLarge { size, available }) }
}

/// Kahan's summation.
pub(crate) fn compensated_sum(values: &[f64]) -> f64 {
    let (mut sum, mut excess) = (0.0, 0.0);
    for value in values {
        let term = value - excess;
        (sum, excess) = (sum + term, (sum + term - sum) - term);
    }
    sum
}

/// Turns weights into running totals that end at exactly 1.
fn accumulate(weights: &mut [f64]) {
    let mut total = 0.0;
    for weight in weights.iter_mut() {
        total += *weight;
        *weight = total;
    }
    weights.iter_mut().for_each(|partial| *partial /= total);
}
