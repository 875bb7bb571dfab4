//! Reductions, running totals and sorting.

use polyad_array::{Array, Reduction, Sorting, over};
use polyad_core::{DType, Result};
use polyad_trace::scan;

use crate::Value;
use crate::layers::indexing::iota;
use crate::layers::numeric::{extreme, mean, peak, precisely, root, running};
use crate::nodes::{Call, Operator, many, one, outputs};

const REDUCING: &str = "axes keepdims noop_with_empty_axes";

pub(super) const OPERATORS: &[Operator] = &[
    one("ArgMax", 1, "axis keepdims select_last_index", |c| position(c, Array::argmax)),
    one("ArgMin", 1, "axis keepdims select_last_index", |c| position(c, Array::argmin)),
    one("CumProd", 2, "exclusive reverse", |c| {
        running(Array::cumulative_prod, c.array(0)?, c.number(1)?, direction(c)?)
    }),
    one("CumSum", 2, "exclusive reverse", |c| {
        running(Array::cumulative_sum, c.array(0)?, c.number(1)?, direction(c)?)
    }),
    one("LogCumSumExp", 1, "axis", log_cumulative_sum),
    one("ReduceL1", 2, REDUCING, |c| reduce(c, |x, how| x.abs()?.sum(how))),
    one("ReduceL2", 2, REDUCING, |c| reduce(c, |x, how| root(&x.square()?.sum(how)?, 2.0))),
    one("ReduceLogSum", 2, REDUCING, |c| reduce(c, |x, how| x.sum(how)?.log())),
    one("ReduceLogSumExp", 2, REDUCING, |c| reduce(c, Array::logsumexp)),
    one("ReduceMax", 2, REDUCING, |c| reduce(c, |x, how| peak(x, how, true))),
    one("ReduceMean", 2, REDUCING, |c| reduce(c, mean)),
    one("ReduceMin", 2, REDUCING, |c| reduce(c, |x, how| peak(x, how, false))),
    one("ReduceProd", 2, REDUCING, |c| reduce(c, Array::prod)),
    one("ReduceSum", 2, REDUCING, |c| reduce(c, Array::sum)),
    one("ReduceSumSquare", 2, REDUCING, |c| reduce(c, |x, how| x.square()?.sum(how))),
    many("TopK", 2, "axis k largest sorted", top_k),
    many("Unique", 1, "axis sorted", unique),
];

fn reduce(c: &Call, fold: fn(&Array, Reduction) -> Result<Array>) -> Result<Array> {
    let axes = c.numbers_or_attribute(1, "axes")?.unwrap_or_default();
    let is_all = axes.is_empty() && !c.flag("noop_with_empty_axes", false)?;
    let how = if is_all { over(..) } else { over(axes) }.keepdims(c.flag("keepdims", true)?);
    precisely(c.array(0)?, |x| fold(x, how))
}

fn position(c: &Call, find: fn(&Array, Reduction) -> Result<Array>) -> Result<Array> {
    let x = c.array(0)?;
    let axis = c.axis(0, x.ndim())?;
    let how = over(axis).keepdims(c.flag("keepdims", true)?);
    if !c.flag("select_last_index", false)? {
        return find(x, how);
    }
    find(&x.flip(axis)?, how)?.negative()?.add(x.shape()[axis] - 1)
}

fn direction(c: &Call) -> Result<[bool; 2]> {
    Ok([c.flag("exclusive", false)?, c.flag("reverse", false)?])
}

fn log_cumulative_sum(c: &Call) -> Result<Array> {
    let axis = c.axis(0, c.array(0)?.ndim())?;
    precisely(c.array(0)?, |x| {
        let x = x.moveaxis(axis, 0)?;
        let step = |total: Array, term: &Array| total.logaddexp(term).map(|sum| (sum.clone(), sum));
        let start = extreme(x.dtype(), true)?.broadcast_to(&x.shape()[1..])?;
        scan(step, start, &x)?.1.moveaxis(0, axis)
    })
}

/// The results are always sorted, which is also valid when the node does not ask for it.
fn top_k(c: &Call) -> Result<Vec<Value>> {
    let x = c.array(0)?;
    let count = if c.attribute("k").is_some() { c.positive("k", None)? } else { c.count(1)? };
    let find = if c.flag("largest", true)? { Array::top_k } else { Array::bottom_k };
    let (values, indices) = find(x, count, c.axis(-1, x.ndim())? as isize)?;
    outputs([values, indices])
}

fn unique(c: &Call) -> Result<Vec<Value>> {
    let x = if c.attribute("axis").is_some() {
        c.array(0)?.clone()
    } else {
        c.array(0)?.reshape(&[-1])?
    };
    let axis = c.axis(0, x.ndim())?;
    let len = x.shape()[axis];
    let columns = x.moveaxis(axis, 0)?.reshape(&[len, x.size() / len.max(1)])?.unstack(1)?;
    // Each sub-array's rank among the distinct ones, refined by one column after another.
    let mut ranks = Array::zeros(&[len], DType::I64)?;
    for column in columns {
        ranks = ranks.multiply(len)?.add(column.unique_inverse()?.1)?.unique_inverse()?.1;
    }
    let found = ranks.unique_all()?;
    let order = match c.flag("sorted", true)? {
        true => iota(found.indices.size())?,
        false => found.indices.argsort(Sorting::along(0))?,
    };
    let (firsts, counts) = (found.indices.take(&order, 0)?, found.counts.take(&order, 0)?);
    let inverse = order.argsort(Sorting::along(0))?.take(&found.inverse_indices, 0)?;
    outputs([x.take(&firsts, axis as isize)?, firsts, inverse, counts])
}
