//! Derivatives, integrals and steps of sampled functions.

use polyad_core::{Integer, Kind, Result, Tuple, bail};

use crate::apply::check_same_kind;
use crate::reduce::mean_dtype;
use crate::{Accumulation, Array, Operand};

impl Array {
    /// The derivative along `axis`, estimated by central differences. `spacing` is the distance
    /// between samples, or a vector of their coordinates. At the two ends the differences are
    /// one-sided, and accurate to `edge_order`, which is 1 or 2. Integers give `F64`.
    ///
    /// For the derivative of a function, see `grad`.
    ///
    /// # Errors
    /// If the axis is not longer than `edge_order`, or there is not a coordinate for each sample.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![0, 1, 4, 9].gradient(1, 0, 2)?, array![0.0, 2.0, 4.0, 6.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn gradient<'a>(
        &self,
        spacing: impl Into<Operand<'a>>,
        axis: impl Integer,
        edge_order: usize,
    ) -> Result<Array> {
        const NAME: &str = "gradient";
        let axis = self.resolve_axis(NAME, axis.to_isize())?;
        let (len, dtype) = (self.shape()[axis], mean_dtype(self.dtype()));
        if !matches!(edge_order, 1 | 2) {
            bail!(Value, NAME, "there is no edge order {edge_order}"; "use 1 or 2");
        }
        if len <= edge_order {
            bail!(
                Value, NAME, "axis {axis} has only {len} samples";
                "give at least {} for edge order {edge_order}", edge_order + 1
            );
        }
        // With the axis last, a vector of steps broadcasts along it.
        let (samples, last) = (self.astype(dtype)?.swapaxes(axis, -1)?, self.ndim() - 1);
        let steps = steps_between(&spacing.into().beside(NAME, dtype)?, len)?.near(self)?;
        let each_step = steps.broadcast_to(&[len - 1])?;
        let slope = |at: isize| {
            let later = if at < 0 { at } else { at + 1 };
            let rise =
                samples.slice_axis(last, later)?.subtract(samples.slice_axis(last, later - 1)?)?;
            rise.divide(each_step.slice_axis(0, at)?)
        };
        // The slope at an end of the parabola through the three samples nearest to it.
        let end = |outer: isize, inner: isize| {
            let mut end = slope(outer)?;
            if edge_order == 2 {
                let (near, far) =
                    (each_step.slice_axis(0, outer)?, each_step.slice_axis(0, inner)?);
                end =
                    end.add(end.subtract(slope(inner)?)?.multiply(near.divide(near.add(far)?)?)?)?;
            }
            end.expand_dims(-1)
        };
        let middle = if steps.ndim() == 0 {
            let rise = samples.slice_axis(last, 2..)?.subtract(samples.slice_axis(last, ..-2)?)?;
            rise.divide(steps.multiply(2)?)?
        } else {
            let slopes = samples.diff(1, last)?.divide(&steps)?;
            let (before, after) = (steps.slice_axis(0, ..-1)?, steps.slice_axis(0, 1..)?);
            let both = before.add(&after)?;
            let from_before = slopes.slice_axis(last, ..-1)?.multiply(after.divide(&both)?)?;
            from_before.add(slopes.slice_axis(last, 1..)?.multiply(before.divide(&both)?)?)?
        };
        let parts = [end(0, 1)?, middle, end(-1, -2)?];
        let parts: Result<Vec<_>> = parts.iter().map(|part| part.swapaxes(axis, -1)).collect();
        Array::concat(&parts?, axis)?.astype(dtype).map_err(|error| error.during(NAME))
    }

    /// The integral along `axis` by the trapezoidal rule, for samples that are `steps` apart. An
    /// array of steps broadcasts against the intervals.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![1, 2, 3].trapezoid(0.5, 0)?.item::<f64>()?, 2.0);
    /// assert_eq!(array![1, 2, 3].trapezoid_at(&array![0, 2, 6], 0)?.item::<f64>()?, 13.0);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "trapz")]
    pub fn trapezoid<'a>(
        &self,
        steps: impl Into<Operand<'a>>,
        axis: impl Integer,
    ) -> Result<Array> {
        let own = self.resolve_axis("trapezoid", axis.to_isize())?;
        let heights = self.slice_axis(own, 1..)?.add(self.slice_axis(own, ..-1)?)?;
        let areas = heights.multiply(steps).map_err(|error| error.during("trapezoid"))?;
        areas.divide(2.0)?.sum(axis.to_isize())
    }

    /// As [`trapezoid`](Self::trapezoid), for samples at `coordinates`: a vector, or an array that
    /// broadcasts against this one.
    pub fn trapezoid_at(&self, coordinates: &Array, axis: impl Integer) -> Result<Array> {
        let (axis, coordinates) = (axis.to_isize(), coordinates.near(self)?);
        let steps = match coordinates.ndim() {
            1 => coordinates.diff(1, 0)?.with_rank(self.ndim())?.swapaxes(axis, -1),
            _ => coordinates.diff(1, axis),
        };
        self.trapezoid(steps.map_err(|error| error.during("trapezoid"))?, axis)
    }

    /// The differences between neighbours in C order, with the elements of `before` and `after`,
    /// where given, joined to the ends of the result.
    ///
    /// # Errors
    /// If either is of a higher kind than this array, as a float is for integers.
    pub fn ediff1d(&self, before: Option<&Array>, after: Option<&Array>) -> Result<Array> {
        const NAME: &str = "ediff1d";
        let flat = self.flatten()?;
        let steps = flat.slice_axis(0, 1..)?.subtract(flat.slice_axis(0, ..-1)?);
        let end = |end: &Array| {
            check_same_kind(NAME, end.dtype(), self.dtype())?;
            end.flatten()?.astype(self.dtype())?.near(self)
        };
        let steps = steps.map_err(|error| error.during(NAME));
        let parts = [before.map(end), Some(steps), after.map(end)];
        match parts.into_iter().flatten().collect::<Result<Vec<_>>>()? {
            mut parts if parts.len() == 1 => Ok(parts.remove(0)),
            parts => Array::concat(&parts, 0),
        }
    }

    /// The values with multiples of `period` added, so that no step along `axis` exceeds half of it.
    /// Steps that are less than `threshold` are left as they are.
    ///
    /// # Errors
    /// If the values are complex, or both they and the period are unsigned.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![300, 350, 20].unwrap_phase(360, None, 0)?, array![300, 350, 380]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "unwrap")]
    pub fn unwrap_phase<'a>(
        &self,
        period: impl Into<Operand<'a>>,
        threshold: Option<f64>,
        axis: impl Integer,
    ) -> Result<Array> {
        const NAME: &str = "unwrap";
        let axis = self.resolve_axis(NAME, axis.to_isize())?;
        let period = period.into().beside(NAME, self.dtype())?;
        let dtype = self.dtype().promote(period.dtype());
        if dtype.is_complex() {
            bail!(DType, NAME, "not defined for {dtype}"; "apply it to the angles");
        }
        if dtype.kind() < Kind::Signed {
            bail!(Overflow, NAME, "{dtype} cannot hold a step down"; "convert to a signed dtype");
        }
        let (phases, period) = (self.astype(dtype)?, period.astype(dtype)?);
        let half = if dtype.is_inexact() { period.divide(2)? } else { period.floor_divide(2)? };
        let steps = phases.diff(1, axis)?;
        let shortest = steps.add(&half)?.remainder(&period)?.subtract(&half)?;
        // A step of exactly half a period keeps its direction.
        let is_tied = shortest.multiply(-2)?.equal(&period)?.logical_and(steps.greater(0)?)?;
        let shifts = is_tied.select(&half, shortest)?.subtract(&steps)?;
        let is_small = match threshold {
            Some(threshold) => steps.abs()?.less(threshold)?,
            None => steps.abs()?.less(&half)?,
        };
        let along = Accumulation::along(axis).include_initial(self.shape()[axis] > 0);
        phases.add(is_small.select(0, shifts)?.cumulative_sum(along)?)?.astype(dtype)
    }
}

/// The steps between `len` samples, given one step or their coordinates. It is 0-d if all are known
/// to be equal.
fn steps_between(spacing: &Array, len: usize) -> Result<Array> {
    let spacing = spacing.astype(mean_dtype(spacing.dtype()))?;
    if spacing.ndim() == 0 {
        return Ok(spacing);
    }
    if spacing.shape() != [len] {
        bail!(
            Shape, "gradient", "the coordinates have shape {} for {len} samples",
            Tuple(spacing.shape()); "give one distance, or a coordinate for each sample"
        );
    }
    let steps = spacing.diff(1, 0)?;
    let first = steps.slice_axis(0, 0)?;
    let is_even = !steps.is_traced() && steps.equal(&first)?.all(..)?.item::<bool>()?;
    Ok(if is_even { first } else { steps })
}
