//! Arithmetic as models define it, where NumPy's differs.

use polyad_array::{Accumulation, Array, Reduction, over, raw};
use polyad_core::{DType, Kind, Result, bail, resolve_axis};

use super::indexing::{along, slice_along};

/// `x` in at least single precision, if it holds floats.
pub(crate) fn widened(x: &Array) -> Result<Array> {
    if x.dtype().is_inexact() { x.astype(x.dtype().promote(DType::F32)) } else { Ok(x.clone()) }
}

/// Computes `formula` of `x` in at least single precision, and rounds to the dtype of `x` only at
/// the end.
pub(crate) fn precisely(x: &Array, formula: impl FnOnce(&Array) -> Result<Array>) -> Result<Array> {
    formula(&widened(x)?)?.astype(x.dtype())
}

/// `x` if `condition` is true throughout. A traced condition is checked when it is computed.
pub(crate) fn requiring(x: &Array, condition: &Array, otherwise: &str) -> Result<Array> {
    raw::requiring("run", x, condition, otherwise)
}

/// The shape, as a vector of `dtype`.
pub(crate) fn vector_of(lengths: &[usize], dtype: DType) -> Result<Array> {
    let fits =
        |&len: &usize| dtype.integer_range().is_some_and(|range| range.contains(&(len as i128)));
    if !lengths.iter().all(fits) {
        bail!(Overflow, "run", "the lengths {lengths:?} do not fit {dtype}");
    }
    Array::from(Vec::from_iter(lengths.iter().map(|&len| len as i64))).astype(dtype)
}

/// The remainder that has the sign of `a`: C's `fmod` and `%`.
pub(crate) fn truncated_remainder(a: &Array, b: &Array) -> Result<Array> {
    if a.dtype().kind() == Kind::Float {
        return a.abs()?.remainder(b.abs()?)?.copysign(a);
    }
    let left = a.remainder(b)?;
    is_rounded_away(a, b, &left)?.select(left.subtract(b)?, &left)
}

/// The quotient. For integers, it is rounded towards zero.
pub(crate) fn quotient(a: &Array, b: &Array) -> Result<Array> {
    if a.dtype().is_inexact() {
        return a.divide(b);
    }
    let floor = a.floor_divide(b)?;
    floor.add(is_rounded_away(a, b, &a.remainder(b)?)?.astype(floor.dtype())?)
}

/// Whether rounding `a / b` down moves it away from zero, given the remainder `left`.
fn is_rounded_away(a: &Array, b: &Array, left: &Array) -> Result<Array> {
    left.not_equal(0)?.logical_and(a.less(0)?.logical_xor(b.less(0)?)?)
}

/// `start, start + step, ...` up to `stop`, in the dtype of `start`. For floats, the count is
/// computed in at least `precision`. That decides whether a value that nearly reaches `stop` is
/// included.
pub(crate) fn range(start: &Array, stop: &Array, step: &Array, precision: DType) -> Result<Array> {
    let len = if start.dtype().is_integer() {
        let [start, stop, step] = [start, stop, step].map(|x| x.astype(DType::I64)?.item::<i64>());
        let (span, step) = (i128::from(stop?) - i128::from(start?), i128::from(step?));
        (span + step - step.signum()).checked_div(step).map_or(f64::NAN, |len| len as f64)
    } else {
        let wide = start.dtype().promote(precision);
        let [start, stop, step] = [start, stop, step].map(|x| x.stop_gradient()?.astype(wide));
        stop?.subtract(start?)?.divide(step?)?.ceil()?.to_scalar()?.to_f64()
    };
    if !len.is_finite() {
        bail!(Value, "run", "a range from {start} to {stop} in steps of {step} has no end");
    }
    precisely(start, |start| {
        let counts = raw::iota(len as usize)?.astype(start.dtype())?;
        counts.multiply(step)?.add(start)
    })
}

/// The dtype's least value if `is_least`, and otherwise its greatest.
pub(crate) fn extreme(dtype: DType, is_least: bool) -> Result<Array> {
    match dtype.integer_range() {
        Some(range) => Array::full(&[], *if is_least { range.start() } else { range.end() }, dtype),
        None if dtype == DType::Bool => Ok(Array::scalar(!is_least)),
        None => Array::full(&[], if is_least { f64::NEG_INFINITY } else { f64::INFINITY }, dtype),
    }
}

/// The greatest values if `is_greatest`, and otherwise the least. With no elements, the greatest is
/// the dtype's least value, and the other way round.
pub(crate) fn peak(x: &Array, how: Reduction, is_greatest: bool) -> Result<Array> {
    if x.size() == 0 {
        return extreme(x.dtype(), is_greatest)?.broadcast_to(x.sum(how)?.shape());
    }
    if is_greatest { x.max(how) } else { x.min(how) }
}

/// The mean. For integers, it is rounded towards zero.
pub(crate) fn mean(x: &Array, how: Reduction) -> Result<Array> {
    if x.dtype().is_inexact() {
        return x.mean(how);
    }
    let total = x.sum(how)?;
    let count = Array::full(&[], x.size() / total.size().max(1), total.dtype())?;
    quotient(&total, &count)?.astype(x.dtype())
}

/// Running totals or products, which may leave out the element itself and may start from the end.
pub(crate) fn running(
    accumulate: fn(&Array, Accumulation) -> Result<Array>,
    x: &Array,
    axis: i64,
    [is_exclusive, is_reversed]: [bool; 2],
) -> Result<Array> {
    let axis = resolve_axis("run", axis as isize, x.ndim())?;
    let turned = |x: &Array| if is_reversed { x.flip(axis) } else { Ok(x.clone()) };
    let all = accumulate(&turned(x)?, Accumulation::along(axis).include_initial(is_exclusive))?;
    turned(&slice_along(&all, axis, ..x.shape()[axis])?)?.astype(x.dtype())
}

/// A norm, from its sum of `powers`. Its derivative at zero is zero, as in PyTorch.
pub(crate) fn root(powers: &Array, order: f64) -> Result<Array> {
    let is_zero = powers.equal(0)?;
    is_zero.select(0, is_zero.select(1, powers)?.pow(order.recip())?)
}

/// The mean and the variance over `axes`, which are kept with length one.
pub(crate) fn moments(x: &Array, axes: &[usize]) -> Result<(Array, Array)> {
    let mean = x.mean(over(axes).keepdims(true))?;
    let variance = x.subtract(&mean)?.square()?.mean(over(axes).keepdims(true))?;
    Ok((mean, variance))
}

/// `x` normalised by `[mean, variance]`, and then scaled and shifted by `[scale, shift]`. All four
/// are vectors along `axis`.
pub(crate) fn batch_norm(
    x: &Array,
    axis: usize,
    [mean, variance]: [&Array; 2],
    [scale, shift]: [&Array; 2],
    epsilon: f64,
) -> Result<Array> {
    let along = |vector: &Array| along(&widened(vector)?, axis, x.ndim());
    let gain = along(scale)?.divide(along(variance)?.add(epsilon)?.sqrt()?)?;
    precisely(x, |x| x.subtract(along(mean)?)?.multiply(gain)?.add(along(shift)?))
}

/// `x / (bias + scale * s) ^ power`, where `s` sums the squares of the neighbours along `axis`.
pub(crate) fn local_response(
    x: &Array,
    axis: usize,
    [before, after]: [usize; 2],
    [bias, scale, power]: [f64; 3],
) -> Result<Array> {
    let len = x.shape()[resolve_axis("run", axis as isize, x.ndim())?];
    let mut margins = vec![[0; 2]; x.ndim()];
    margins[axis] = [before.min(len), after.min(len)];
    precisely(x, |x| {
        let squares = x.square()?.pad(&margins, polyad_array::PadMode::Constant)?;
        let shifted = |start| slice_along(&squares, axis, start..start + len);
        let terms = (0..=margins[axis][0] + margins[axis][1]).map(shifted);
        let sums = Array::add_n(&terms.collect::<Result<Vec<_>>>()?)?;
        x.divide(sums.multiply(scale)?.add(bias)?.pow(power)?)
    })
}
