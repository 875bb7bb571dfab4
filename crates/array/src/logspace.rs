//! Values that are evenly spaced on a logarithmic scale.

use polyad_core::primitive::BinaryOp;
use polyad_core::{DType, Result};

use crate::elementwise::binary;
use crate::operand::common_dtype;
use crate::{Array, Index, Operand, Spec};

impl Array {
    /// `base` to the powers that [`linspace_between`](Self::linspace_between) gives. The base
    /// broadcasts with the ends, and the values run along a new first axis.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(Array::logspace(0, 3, 4, true, 2, DType::F32)?, array![1.0, 2.0, 4.0, 8.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn logspace<'a, 'b, 'c>(
        start: impl Into<Operand<'a>>,
        stop: impl Into<Operand<'b>>,
        count: usize,
        endpoint: bool,
        base: impl Into<Operand<'c>>,
        spec: impl Into<Spec>,
    ) -> Result<Array> {
        let (base, mut spec) = (base.into(), spec.into());
        let dtype = spec.dtype.take();
        spec.device = spec.device.or(base.array().filter(|x| !x.is_number()).map(Array::device));
        let powers = || {
            let exponents = Self::linspace_between(start, stop, count, endpoint, spec)?;
            let missing =
                (base.array().map_or(0, Array::ndim) + 1).saturating_sub(exponents.ndim());
            let exponents = exponents.expand_dims(Vec::from_iter(1..=missing))?;
            let powers = binary(BinaryOp::Pow, base, exponents.into())?;
            powers.astype(dtype.unwrap_or(powers.dtype()))
        };
        powers().map_err(|error| error.during("logspace"))
    }

    /// `count` values from exactly `start`, each a constant multiple of the one before. With
    /// `endpoint` the last is exactly `stop`, and otherwise it is one step short. The ends
    /// broadcast, and the values run along a new first axis.
    ///
    /// # Errors
    /// If an end is zero.
    pub fn geomspace<'a, 'b>(
        start: impl Into<Operand<'a>>,
        stop: impl Into<Operand<'b>>,
        count: usize,
        endpoint: bool,
        spec: impl Into<Spec>,
    ) -> Result<Array> {
        const NAME: &str = "geomspace";
        let (start, stop, spec) = (start.into(), stop.into(), spec.into());
        let natural =
            common_dtype(&[start.term(), stop.term()], DType::promote).promote(DType::F64);
        let dtype = spec.dtype.unwrap_or(natural);
        let working = natural.promote(dtype);
        let values = || {
            let (start, stop) = (start.to_array(NAME, working)?, stop.to_array(NAME, working)?);
            let message = "an end is zero, which no ratio leads to or from; use `linspace`".into();
            let start = start.requiring(NAME, &start.logical_and(&stop)?, message)?;
            // With the start turned onto the positive axis, the path is the shortest spiral.
            let turn = start.sign()?;
            let (from, to) = (start.divide(&turn)?.log10()?, stop.divide(&turn)?.log10()?);
            let unturned = Self::logspace(from, to, count, endpoint, 10, spec.dtype(working))?;
            let mut values = unturned.multiply(turn)?;
            if count > 0 {
                values.slice_mut(&[Index::At(0)])?.assign(start)?;
            }
            if endpoint && count > 1 {
                values.slice_mut(&[Index::At(-1)])?.assign(stop)?;
            }
            values.astype(dtype)
        };
        values().map_err(|error| error.during(NAME))
    }
}
