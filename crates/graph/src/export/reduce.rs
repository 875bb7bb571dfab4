//! Reductions, running totals and sorting. ONNX does not say what becomes of NaN in a maximum or a
//! sort, so here it never meets one.

use polyad_core::primitive::{CumulateOp, ReduceOp};
use polyad_core::{AxisSet, DType};

use super::builder::{Builder, Tensor, int};
use super::elementwise::is_nan;

/// With the `axes` kept. `None` if ONNX cannot express it.
pub(super) fn reduced(
    b: &Builder,
    op: ReduceOp,
    x: &Tensor,
    axes: AxisSet,
    skip_nan: bool,
) -> Option<Tensor> {
    let kept = |(axis, &len): (usize, &usize)| if axes.contains(axis) { 1 } else { len };
    let shape = Vec::from_iter(x.shape.iter().enumerate().map(kept));
    let fold = |operator, x: &Tensor| match axes.is_empty() {
        true => x.clone(),
        false => b.op(operator, [x, &b.lengths(axes.iter())], []).typed(x.dtype, &shape),
    };
    let gaps = (skip_nan && x.dtype.is_inexact()).then(|| is_nan(b, x));
    let filled =
        |x: &Tensor, value| gaps.as_ref().map_or(x.clone(), |gaps| b.replace(x, gaps, value));
    let count = || match &gaps {
        Some(gaps) => fold("ReduceSum", &b.cast(&b.unary("Not", gaps), x.dtype)),
        None => b.number(axes.iter().map(|axis| x.shape[axis] as f64).product(), x.dtype),
    };
    let mean = || b.binary("Div", &fold("ReduceSum", &filled(x, 0.0)), &count());
    let variance = |correction| {
        let deviations = filled(&b.binary("Sub", x, &mean()), 0.0);
        let squares = fold("ReduceSum", &b.binary("Mul", &deviations, &deviations));
        b.binary("Div", &squares, &b.with("Max", &b.with("Sub", &count(), correction), 0.0))
    };
    let extreme = |operator, neutral| {
        if !x.dtype.is_inexact() {
            return fold(operator, x);
        }
        let gaps = is_nan(b, x);
        let is_spoilt = fold(if skip_nan { "ReduceMin" } else { "ReduceMax" }, &b.widened(&gaps));
        b.replace(
            &fold(operator, &b.replace(x, &gaps, neutral)),
            &b.cast(&is_spoilt, DType::Bool),
            f64::NAN,
        )
    };
    Some(match op {
        ReduceOp::Sum => fold("ReduceSum", &filled(x, 0.0)),
        ReduceOp::Prod => fold("ReduceProd", &filled(x, 1.0)),
        ReduceOp::Count => fold("ReduceSum", &b.cast(&b.cast(x, DType::Bool), DType::I64)),
        ReduceOp::Mean => mean(),
        ReduceOp::Min => extreme("ReduceMin", f64::INFINITY),
        ReduceOp::Max => extreme("ReduceMax", f64::NEG_INFINITY),
        ReduceOp::ArgMin | ReduceOp::ArgMax if gaps.is_some() => return None,
        ReduceOp::ArgMin => position(b, "ArgMin", x, axes),
        ReduceOp::ArgMax => position(b, "ArgMax", x, axes),
        ReduceOp::Var(correction) => variance(correction),
        ReduceOp::Std(correction) => b.unary("Sqrt", &variance(correction)),
    })
}

/// The first NaN wins.
fn position(b: &Builder, operator: &str, x: &Tensor, axes: AxisSet) -> Tensor {
    let order = Vec::from_iter(axes.complement(x.shape.len()).iter().chain(axes.iter()));
    let len: usize = axes.iter().map(|axis| x.shape[axis]).product();
    let lanes = b.reshape(&b.transpose(x, &order), &[x.size() / len, len]);
    let find = |operator, x: &Tensor| {
        b.op(operator, [x], [("axis", int(1))]).typed(DType::I64, &[x.shape[0], 1])
    };
    if !x.dtype.is_inexact() {
        return find(operator, &lanes);
    }
    let gaps = b.widened(&is_nan(b, &lanes));
    let first_gap = find("ArgMax", &gaps);
    let has_gap = b.cast(&along_lanes(b, &gaps, &first_gap), DType::Bool);
    b.select(&has_gap, &first_gap, &find(operator, &lanes))
}

pub(super) fn running(b: &Builder, op: CumulateOp, x: &Tensor, axis: usize) -> Tensor {
    if op == CumulateOp::Sum {
        return b.op("CumSum", [x, &b.integer(axis as i64)], []).typed(x.dtype, &x.shape);
    }
    // Each round doubles the number of factors in a product (Hillis and Steele, 1986).
    let len = x.shape[axis];
    let reaches =
        std::iter::successors(Some(1), |reach| Some(2 * reach)).take_while(|&reach| reach < len);
    reaches.fold(x.clone(), |x, reach| {
        let [earlier, later] =
            [0, reach as isize].map(|start| b.slice(&x, axis, [start, 1], len - reach));
        b.concat(&[b.slice(&x, axis, [0, 1], reach), b.binary("Mul", &earlier, &later)], axis)
    })
}

fn along_lanes(b: &Builder, x: &Tensor, positions: &Tensor) -> Tensor {
    b.op("GatherElements", [x, positions], [("axis", int(x.shape.len() - 1))])
        .typed(x.dtype, &positions.shape)
}

/// The first `count` of the positions that would sort each lane, stably. NaN is the greatest value.
pub(super) fn order(b: &Builder, x: &Tensor, descending: bool, count: usize) -> Tensor {
    let (x, last) = (b.widened(x), x.shape.len() - 1);
    let first = |keys: &Tensor, count: usize| {
        let how = vec![("largest", int(descending.into()))];
        let positions = b.node("TopK", &[keys, &b.lengths([count])], how, 2).remove(1);
        positions.typed(DType::I64, &[&x.shape[..last], &[count]].concat())
    };
    if !x.dtype.is_inexact() {
        return first(&x, count);
    }
    let gaps = is_nan(b, &x);
    let by_value = first(&b.replace(&x, &gaps, 0.0), x.shape[last]);
    along_lanes(b, &by_value, &first(&along_lanes(b, &b.widened(&gaps), &by_value), count))
}

pub(super) fn sorted(b: &Builder, x: &Tensor, descending: bool) -> Tensor {
    along_lanes(b, x, &order(b, x, descending, x.shape[x.shape.len() - 1]))
}
