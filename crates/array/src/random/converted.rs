//! Draws in a dtype of the caller's choice.

use polyad_core::{DType, Kind, Result, bail};

use super::Generator;
use crate::{Array, Operand};

/// A generator's distributions, as arrays of one floating-point dtype. See [`Generator::with_dtype`].
#[derive(Debug)]
pub struct Draws<'a> {
    generator: &'a mut Generator,
    dtype: DType,
}

impl Generator {
    /// The distributions that have no `dtype` of their own, giving floats of `dtype`. Each gives the
    /// same draws as without this, rounded, as NumPy's `astype` would.
    ///
    /// ```
    /// # use polyad::{prelude::*, random::default_rng};
    /// let weights = default_rng(0).with_dtype(DType::F32).normal(0, 0.02, &[3, 3])?;
    /// assert_eq!(weights.dtype(), DType::F32);
    /// assert_eq!(weights, default_rng(0).normal(0, 0.02, &[3, 3])?.astype(DType::F32)?);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn with_dtype(&mut self, dtype: DType) -> Draws<'_> {
        Draws { generator: self, dtype }
    }
}

impl Draws<'_> {
    pub(super) fn convert(
        &mut self,
        operation: &'static str,
        draw: impl FnOnce(&mut Generator) -> Result<Array>,
    ) -> Result<Array> {
        self.check(operation)?;
        draw(self.generator)?.astype(self.dtype)
    }

    fn check(&self, operation: &'static str) -> Result<()> {
        if self.dtype.kind() != Kind::Float {
            bail!(
                DType, operation, "cannot draw {}", self.dtype;
                "choose a floating-point dtype, or convert with `astype`"
            );
        }
        self.dtype.check_enabled(operation)
    }

    /// [`Generator::standard_cauchy`], converted.
    pub fn standard_cauchy(&mut self, shape: &[usize]) -> Result<Array> {
        self.convert("standard_cauchy", |rng| rng.standard_cauchy(shape))
    }

    /// [`Generator::binomial`], converted.
    pub fn binomial<'a>(
        &mut self,
        n: impl Into<Operand<'a>>,
        p: impl Into<Operand<'a>>,
        shape: &[usize],
    ) -> Result<Array> {
        self.convert("binomial", |rng| rng.binomial(n, p, shape))
    }
}
