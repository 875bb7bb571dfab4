//! Uniformly distributed real numbers.

use bytemuck::cast_slice_mut;
use polyad_simd::vectorized;

use crate::parameter::Parameter;
use crate::real::Real;
use crate::schedule::fill_evenly;
use crate::source::{Source, Unit};
use crate::{Error, Generator, Requirement};

impl Generator {
    /// Fills `out` with multiples of 2⁻⁵³ in `[0, 1)`.
    pub fn random(&mut self, out: &mut [f64]) -> Result<(), Error> {
        fill_evenly(self, (Unit::Word, 1), out, &|generator, _, block| {
            generator.fill_block(block, |fraction| fraction);
            Ok(())
        })
    }

    /// Fills `out` with multiples of 2⁻²⁴ in `[0, 1)`.
    pub fn random_f32(&mut self, out: &mut [f32]) -> Result<(), Error> {
        fill_evenly(self, (Unit::Half, 1), out, &|generator, _, block| {
            generator.fill_halves(cast_slice_mut(block));
            vectorized!(|| {
                for value in block {
                    *value = f32::from_unit(value.to_bits().into());
                }
            });
            Ok(())
        })
    }

    /// Fills `out` with numbers from `low` up to `high`. Rounding may give `high` itself.
    ///
    /// # Errors
    /// If `high - low` is not finite, or is negative and the generator is not a legacy one.
    pub fn uniform(&mut self, low: &[f64], high: &[f64], out: &mut [f64]) -> Result<(), Error> {
        let lows = Parameter::new("low", low, out.len())?;
        let highs = Parameter::new("high", high, out.len())?;
        let is_shared = lows.is_shared() && highs.is_shared();
        for index in 0..if is_shared { 1 } else { out.len() } {
            let (low, high) = (lows.at(index), highs.at(index));
            if !(high - low).is_finite() {
                return Err(Error::InfiniteRange { low, high });
            }
            if !self.is_legacy {
                Requirement::NotNegative.check("high - low", high - low)?;
            }
        }
        fill_evenly(self, (Unit::Word, 1), out, &|generator, start, block| {
            let between = |low: f64, high: f64, fraction: f64| low + (high - low) * fraction;
            if let (Parameter::Shared(low), Parameter::Shared(high)) = (lows, highs) {
                generator.fill_block(block, move |fraction| between(low, high, fraction));
                return Ok(());
            }
            generator.fill_block(block, |fraction| fraction);
            for (index, value) in (start..).zip(block) {
                *value = between(lows.at(index), highs.at(index), *value);
            }
            Ok(())
        })
    }
}
