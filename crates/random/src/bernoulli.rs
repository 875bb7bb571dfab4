//! Tosses of a biased coin.

use polyad_runtime::Scratch;

use crate::Requirement::Probability;
use crate::parameter::Parameter;
use crate::schedule::fill_evenly;
use crate::source::Unit;
use crate::{Error, Generator};

impl Generator {
    /// Fills `out` with bytes that are 1 with probability `p`, and else 0. NumPy has no such
    /// method, but its `random(size) < p` is the same.
    ///
    /// # Errors
    /// If a probability is not from 0 to 1.
    pub fn bernoulli(&mut self, p: &[f64], out: &mut [u8]) -> Result<(), Error> {
        let p = Parameter::checked("p", p, out.len(), Probability)?;
        fill_evenly(self, (Unit::Word, 1), out, &|generator, start, block| {
            let mut fractions = Scratch::new(block.len())?;
            generator.fill_block(&mut fractions, |fraction| fraction);
            for ((index, value), &fraction) in (start..).zip(block).zip(&*fractions) {
                *value = (fraction < p.at(index)).into();
            }
            Ok(())
        })
    }
}
