//! Reductions, and running totals and products.

use polyad_array::linalg::vector_norm;
use polyad_array::{Accumulation, Array, Index, keep, raw};
use polyad_core::primitive::{CumulateOp, ReduceOp};
use polyad_core::{AxisSet, DType, Result};

use super::{Step, conjugate};
use crate::derive::sums::wide;

pub(super) fn reduce(
    step: &mut Step,
    op: ReduceOp,
    dtype: DType,
    axes: AxisSet,
    skip_nan: bool,
    g: &Array,
) -> Result<()> {
    let shape = &step.ty(0).shape;
    let kept = Vec::from_iter(
        (0..shape.len()).map(|axis| if axes.contains(axis) { 1 } else { shape[axis] }),
    );
    let len: usize = axes.iter().map(|axis| shape[axis]).product();
    // A count may be too large for 16 bits.
    let (dtype, g) =
        (dtype.promote(DType::F32), g.astype(g.dtype().promote(DType::F32))?.reshape(&kept)?);
    match (op, skip_nan) {
        (ReduceOp::Sum, false) => return step.give(0, || Ok(g)),
        (ReduceOp::Mean, false) => return step.give(0, || g.divide(len)),
        _ => {}
    }
    let (x, y) = (step.input(0).astype(dtype)?, step.output(0).reshape(&kept)?);
    let rows = || keep(Vec::from_iter(axes.iter()));
    let count_of = |mask: &Array| mask.count_nonzero(rows())?.astype(dtype.to_real());
    let is_present = skip_nan.then(|| x.equal(&x)).transpose()?;
    let or_else =
        |filler: f64| is_present.as_ref().map_or(Ok(x.clone()), |mask| mask.select(&x, filler));
    let count =
        || is_present.as_ref().map_or_else(|| Array::full(&[], len, dtype.to_real()), count_of);
    let deviations = || {
        // The second centring removes the rounding error of the first mean.
        let mut deviations = or_else(0.0)?;
        for _ in 0..2 {
            deviations = deviations.subtract(deviations.sum(rows())?.divide(count()?)?)?;
            if let Some(mask) = &is_present {
                deviations = mask.select(deviations, 0)?;
            }
        }
        Ok::<_, polyad_core::Error>(deviations)
    };
    let term = match op {
        ReduceOp::Sum => g,
        ReduceOp::Mean => g.divide(count()?.maximum(1)?)?,
        ReduceOp::Prod => g.multiply(product_of_others(&or_else(1.0)?, axes)?)?,
        // A tie is shared evenly.
        ReduceOp::Min | ReduceOp::Max => {
            let is_extreme = x.astype(y.dtype())?.equal(&y)?;
            is_extreme.select(g.divide(count_of(&is_extreme)?.maximum(1)?)?, 0)?
        }
        ReduceOp::Var(correction) => conjugate(&deviations()?)?
            .multiply(g.multiply(2)?.divide(count()?.subtract(correction)?)?)?,
        ReduceOp::Std(_) if x.size() == 0 => g,
        ReduceOp::Std(correction) => {
            let g = g.divide(count()?.subtract(correction)?.sqrt()?)?;
            norm_slope(&deviations()?, 2.0, axes, &g)?
        }
        ReduceOp::Count | ReduceOp::ArgMin | ReduceOp::ArgMax => {
            unreachable!("it has no derivative")
        }
    };
    step.give(0, || is_present.map_or(Ok(term.clone()), |mask| mask.select(&term, 0)))
}

pub(super) fn norm(step: &mut Step, order: f64, axes: AxisSet, g: &Array) -> Result<()> {
    let x = step.input(1);
    if step.ty(1).size() == 0 { Ok(()) } else { step.give(1, || norm_slope(x, order, axes, g)) }
}

/// `g` times the derivative of a norm. Scaling `x` does not change that, so `x` is scaled until its
/// powers neither underflow nor overflow. Where `x` is zero, the derivative is taken to be zero.
fn norm_slope(x: &Array, order: f64, axes: AxisSet, g: &Array) -> Result<Array> {
    let rows = || keep(Vec::from_iter(axes.iter()));
    let nonzero = |x: &Array| x.equal(0)?.select(1, x);
    let sizes = x.stop_gradient()?.abs()?;
    let scale = match order > 0.0 {
        // It may turn out to be empty, and any size that keeps the powers in range will do.
        true if raw::is_dynamic(x) => sizes.sum(rows())?,
        true => sizes.max(rows())?,
        false => sizes.min(rows())?,
    };
    let (x, g) = (x.divide(nonzero(&scale)?)?, g.reshape_to_sizes(&scale.sizes()?)?);
    let g = scale.equal(0)?.select(0, g)?;
    let norms = nonzero(&vector_norm(&x, order, rows())?)?;
    match order {
        2.0 => conjugate(&x)?.multiply(g.divide(norms)?),
        // Above order 2 the power is smooth at zero, and second derivatives need it whole.
        2.0.. => {
            let powers = x.abs()?.divide(&norms)?.pow(order - 2.0)?;
            conjugate(&x)?.multiply(powers)?.multiply(g.divide(norms)?)
        }
        _ => {
            let powers = nonzero(&x.abs()?)?.divide(norms)?.pow(order - 1.0)?;
            conjugate(&x.sign()?)?.multiply(powers)?.multiply(g)
        }
    }
}

/// For each element, the product of those before it along the last axis.
fn product_before(x: &Array) -> Result<Array> {
    let running = x.cumulative_prod(Accumulation::along(-1).include_initial(true))?;
    running.slice(&[Index::Ellipsis, (..-1).into()])
}

/// For each element, the product of the others in its row. It does not divide, so zeros are fine.
pub(super) fn product_of_others(x: &Array, axes: AxisSet) -> Result<Array> {
    let (own, count) = (Vec::from_iter(axes.iter()), axes.iter().count());
    let last = Vec::from_iter(x.ndim() - count..x.ndim());
    let moved = x.moveaxis(own.clone(), last.clone())?;
    let (others, row) = moved.shape().split_at(x.ndim() - count);
    let rows = moved.reshape(&[others, &[row.iter().product()]].concat())?;
    let products = product_before(&rows)?.multiply(product_before(&rows.flip(-1)?)?.flip(-1)?)?;
    products.reshape(moved.shape())?.moveaxis(last, own)
}

pub(super) fn cumulate(step: &mut Step, op: CumulateOp, axis: usize, g: &Array) -> Result<()> {
    let g = &g.astype(wide(g.dtype()))?;
    if op == CumulateOp::Sum {
        return step.give(0, || g.flip(axis)?.cumulative_sum(axis)?.flip(axis));
    }
    let x = step.input(0).astype(g.dtype())?.moveaxis(axis, -1)?;
    let part = |x: &Array, range: Index| x.slice(&[Index::Ellipsis, range]);
    // `sums[i] = g[i] + x[i + 1] * sums[i + 1]`, in steps that double, so as not to divide by zeros.
    let (mut sums, mut factors) = (g.moveaxis(axis, -1)?, part(&x, (1..).into())?);
    let mut reach = 1;
    while reach < x.shape()[x.ndim() - 1] as isize {
        let carried = factors.multiply(part(&sums, (reach..).into())?)?;
        let near = part(&sums, (..-reach).into())?.add(carried)?;
        sums = near.append(&part(&sums, (-reach..).into())?, -1)?;
        factors = part(&factors, (..-reach).into())?.multiply(part(&factors, (reach..).into())?)?;
        reach *= 2;
    }
    step.give(0, || product_before(&x)?.multiply(sums)?.moveaxis(-1, axis))
}
