//! Normal and exponential draws, standard or scaled and shifted.

use std::marker::PhantomData;

use polyad_simd::vectorized;

use crate::Requirement::NotNegative;
use crate::parameter::Parameter;
use crate::schedule::{Finish, fill_shared};
use crate::ziggurat::{Exponential, Normal};
use crate::{Error, Generator};

impl Generator {
    /// Fills `out` with normal draws of mean 0 and standard deviation 1.
    pub fn standard_normal(&mut self, out: &mut [f64]) -> Result<(), Error> {
        self.fill_normal(out, &|_, _| ())
    }

    fn fill_normal(&mut self, out: &mut [f64], finish: Finish<'_, f64>) -> Result<(), Error> {
        if self.is_legacy {
            self.fill_polar(out, finish);
            return Ok(());
        }
        fill_shared(self, &Normal(PhantomData), out, finish)
    }

    /// As [`Self::standard_normal`], from half as many bits.
    pub fn standard_normal_f32(&mut self, out: &mut [f32]) -> Result<(), Error> {
        fill_shared(self, &Normal(PhantomData), out, &|_, _| ())
    }

    /// Fills `out` with normal draws of mean `loc` and standard deviation `scale`.
    ///
    /// # Errors
    /// If a scale is negative.
    pub fn normal(&mut self, loc: &[f64], scale: &[f64], out: &mut [f64]) -> Result<(), Error> {
        let loc = Parameter::new("loc", loc, out.len())?;
        let scale = Parameter::checked("scale", scale, out.len(), NotNegative)?;
        self.fill_normal(out, &|start, piece| {
            multiply(piece, start, scale);
            add(piece, start, loc);
        })
    }

    /// Fills `out` with draws whose logarithms are normal, with this `mean` and deviation `sigma`.
    ///
    /// # Errors
    /// If a deviation is negative.
    pub fn lognormal(&mut self, mean: &[f64], sigma: &[f64], out: &mut [f64]) -> Result<(), Error> {
        let mean = Parameter::new("mean", mean, out.len())?;
        let sigma = Parameter::checked("sigma", sigma, out.len(), NotNegative)?;
        self.fill_normal(out, &|start, piece| {
            multiply(piece, start, sigma);
            mean.combine(start, piece, |deviation, mean| (mean + deviation).exp());
        })
    }

    /// Fills `out` with exponential draws of mean 1.
    pub fn standard_exponential(&mut self, out: &mut [f64]) -> Result<(), Error> {
        fill_shared(self, &Exponential(PhantomData), out, &|_, _| ())
    }

    /// As [`Self::standard_exponential`], from half as many bits.
    pub fn standard_exponential_f32(&mut self, out: &mut [f32]) -> Result<(), Error> {
        fill_shared(self, &Exponential(PhantomData), out, &|_, _| ())
    }

    /// Fills `out` with exponential draws of mean `scale`.
    ///
    /// # Errors
    /// If a scale is negative.
    pub fn exponential(&mut self, scale: &[f64], out: &mut [f64]) -> Result<(), Error> {
        let scale = Parameter::checked("scale", scale, out.len(), NotNegative)?;
        fill_shared(self, &Exponential(PhantomData), out, &|start, piece| {
            multiply(piece, start, scale);
        })
    }
}

pub(crate) fn multiply(piece: &mut [f64], start: usize, scale: Parameter<'_, f64>) {
    vectorized!(|| scale.combine(start, piece, |value, scale| scale * value));
}

fn add(piece: &mut [f64], start: usize, loc: Parameter<'_, f64>) {
    vectorized!(|| loc.combine(start, piece, |value, loc| loc + value));
}
