//! Reductions, and running totals and products.

use polyad_array::{Accumulation, Array, Index, keep};
use polyad_core::primitive::{CumulateOp, ReduceOp};
use polyad_core::{AxisSet, DType, Result};

use super::{Step, conjugate};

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
    let lanes = || keep(Vec::from_iter(axes.iter()));
    let count_of = |mask: &Array| mask.count_nonzero(lanes())?.astype(dtype.to_real());
    let is_present = skip_nan.then(|| x.equal(&x)).transpose()?;
    let or_else =
        |filler: f64| is_present.as_ref().map_or(Ok(x.clone()), |mask| mask.select(&x, filler));
    let count =
        || is_present.as_ref().map_or_else(|| Array::full(&[], len, dtype.to_real()), count_of);
    let spread = |correction: f64| {
        let values = or_else(0.0)?;
        let deviations = values.subtract(values.sum(lanes())?.divide(count()?)?)?;
        conjugate(&deviations)?.divide(count()?.subtract(correction)?)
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
        ReduceOp::Var(correction) => g.multiply(2)?.multiply(spread(correction)?)?,
        ReduceOp::Std(correction) => {
            g.divide(y.equal(0)?.select(1, &y)?)?.multiply(spread(correction)?)?
        }
        ReduceOp::Count | ReduceOp::ArgMin | ReduceOp::ArgMax => {
            unreachable!("it has no derivative")
        }
    };
    step.give(0, || is_present.map_or(Ok(term.clone()), |mask| mask.select(&term, 0)))
}

/// For each element, the product of those before it along the last axis.
fn product_before(x: &Array) -> Result<Array> {
    let running = x.cumulative_prod(Accumulation::along(-1).include_initial(true))?;
    running.slice(&[Index::Ellipsis, (..-1).into()])
}

/// For each element, the product of the others in its lane. It does not divide, so zeros are fine.
pub(super) fn product_of_others(x: &Array, axes: AxisSet) -> Result<Array> {
    let (own, count) = (Vec::from_iter(axes.iter()), axes.iter().count());
    let last = Vec::from_iter(x.ndim() - count..x.ndim());
    let moved = x.moveaxis(own.clone(), last.clone())?;
    let (others, lane) = moved.shape().split_at(x.ndim() - count);
    let lanes = moved.reshape(&[others, &[lane.iter().product()]].concat())?;
    let products = product_before(&lanes)?.multiply(product_before(&lanes.flip(-1)?)?.flip(-1)?)?;
    products.reshape(moved.shape())?.moveaxis(last, own)
}

pub(super) fn cumulate(step: &mut Step, op: CumulateOp, axis: usize, g: &Array) -> Result<()> {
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
