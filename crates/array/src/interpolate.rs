//! Piecewise linear interpolation.

use polyad_core::{DType, Order, Result, Tuple, bail};
use polyad_cpu::direct;

use crate::apply::{Input, apply_direct};
use crate::{Array, Operand, Side};

const NAME: &str = "interp";

/// What [`Array::interp`] gives beyond the known points. By default it is the value at the nearer
/// end.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Extrapolation<'a> {
    left: Option<Operand<'a>>,
    right: Option<Operand<'a>>,
    period: Option<f64>,
}

impl<'a> Extrapolation<'a> {
    /// The default.
    pub fn new() -> Self {
        Self::default()
    }

    /// The value before the first point.
    pub fn left(self, value: impl Into<Operand<'a>>) -> Self {
        Self { left: Some(value.into()), ..self }
    }

    /// The value after the last point.
    pub fn right(self, value: impl Into<Operand<'a>>) -> Self {
        Self { right: Some(value.into()), ..self }
    }

    /// Makes the function repeat, so that no position is beyond the points. They may then come in
    /// any order.
    pub fn period(self, period: f64) -> Self {
        Self { period: Some(period), ..self }
    }
}

impl Array {
    /// At each of these positions, the function that runs in straight lines through the points
    /// `(knots[i], values[i])`. The knots must rise, which is not checked. The result is `F64`, or
    /// `Complex128` for complex values.
    ///
    /// # Errors
    /// If `knots` and `values` are not vectors of one length, or are empty, or the period is zero.
    ///
    /// ```
    /// # use polyad::{Extrapolation, prelude::*};
    /// let (hours, degrees) = (array![6, 12], array![10, 22]);
    /// let found = array![0, 9, 15].interp(&hours, &degrees, Extrapolation::new().right(0))?;
    /// assert_eq!(found, array![10.0, 16.0, 0.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn interp(&self, knots: &Array, values: &Array, beyond: Extrapolation) -> Result<Array> {
        if knots.ndim() != 1 || knots.size() == 0 || values.shape() != knots.shape() {
            bail!(
                Shape, NAME, "the points have coordinates of shapes {} and {}",
                Tuple(knots.shape()), Tuple(values.shape()); "give two vectors of one length, not 0"
            );
        }
        let dtype = values.dtype().promote(DType::F64);
        let real = |x: &Array| x.astype(DType::F64).map_err(|error| error.during(NAME));
        let (mut x, mut knots) = (real(self)?, real(knots)?.near(self)?);
        let mut values = values.astype(dtype)?.near(self)?;
        if let Some(period) = beyond.period.map(f64::abs) {
            if period == 0.0 {
                bail!(Value, NAME, "the period is zero"; "give another, or none");
            }
            x = x.remainder(period)?;
            (knots, values) = one_period(&knots, &values, period)?;
        }
        let end = |given: Option<Operand>, nearest: isize| match given {
            None => values.slice_axis(0, nearest),
            Some(value) => {
                value.to_array(NAME, dtype)?.reshape(&[0; 0]).map_err(|e| e.during(NAME))
            }
        };
        let (left, right) = (end(beyond.left, 0)?, end(beyond.right, -1)?);
        let are_known = [&left, &right].iter().all(|end| !end.is_traced() && end.device().is_cpu());
        if are_known && dtype == DType::F64 && knots.size() > 1 {
            let ends = [left.item()?, right.item()?];
            let packed = [
                x.contiguous(Order::C)?,
                knots.contiguous(Order::C)?,
                values.contiguous(Order::C)?,
            ];
            let inputs = packed.each_ref().map(Input::Array);
            if let Some(line) =
                apply_direct(NAME, &inputs, |operands| direct::interpolate(operands, ends))
            {
                return line;
            }
        }
        let mut result = between(&x, &knots, &values.real()?)?.astype(dtype)?;
        if dtype.is_complex() {
            result.as_mut()?.imag_mut()?.assign(between(&x, &knots, &values.imag()?)?)?;
        }
        let result = x.less(knots.slice_axis(0, 0)?)?.select(left, result)?;
        x.greater(knots.slice_axis(0, -1)?)?.select(right, result)
    }
}

/// The points moved into `0..period` and sorted, with the next one beyond each end.
fn one_period(knots: &Array, values: &Array, period: f64) -> Result<(Array, Array)> {
    let (knots, order) = knots.remainder(period)?.sort_with_indices(0)?;
    let first = |x: &Array| x.slice_axis(0, ..1);
    let last = |x: &Array| x.slice_axis(0, -1..);
    let (before, after) = (last(&knots)?.subtract(period)?, first(&knots)?.add(period)?);
    let order = Array::concat(&[last(&order)?, order.clone(), first(&order)?], 0)?;
    Ok((Array::concat(&[before, knots, after], 0)?, values.take(&order, 0)?))
}

/// The interpolated real `values`. Beyond the knots, the result means nothing.
fn between(x: &Array, knots: &Array, values: &Array) -> Result<Array> {
    let last_value = values.slice_axis(0, -1)?;
    if knots.size() == 1 {
        return last_value.broadcast_to(x.shape());
    }
    let segments = knots.slice(crate::s![1..-1])?.searchsorted(x, Side::Right)?;
    let at_start = |of: &Array| of.take(&segments, 0);
    let at_end = |of: &Array| at_start(&of.slice_axis(0, 1..)?);
    // A segment of no width is never used, but dividing by zero would spoil the derivatives.
    let quotient = |rise: Array, width: Array| rise.divide(width.equal(0)?.select(1, &width)?);
    let (x0, y0) = (at_start(knots)?, at_start(values)?);
    let slope = if knots.size() <= x.size() {
        at_start(&quotient(values.diff(1, 0)?, knots.diff(1, 0)?)?)?
    } else {
        quotient(at_end(values)?.subtract(&y0)?, at_end(knots)?.subtract(&x0)?)?
    };
    let mut y = slope.multiply(x.subtract(&x0)?)?.add(&y0)?;
    let is_lost = y.isnan()?;
    if is_lost.any(..)?.known_truth()? != Some(false) {
        // An infinity at one end gives NaN, where measuring from the other end may not.
        let y1 = at_end(values)?;
        let from_end = slope.multiply(x.subtract(at_end(knots)?)?)?.add(&y1)?;
        let is_level = y0.equal(&y1)?.logical_and(x.equal(x)?)?;
        let is_start = is_level.logical_or(x.equal(&x0)?)?;
        y = is_lost.select(is_start.select(&y0, from_end)?, &y)?;
    }
    x.equal(knots.slice_axis(0, -1)?)?.select(last_value, y)
}
