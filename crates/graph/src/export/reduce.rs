//! Reductions, running totals and sorting. ONNX does not say how a maximum or a sort treats NaN, so
//! NaN is replaced before it reaches one.

use polyad_core::primitive::{CumulateOp, ReduceOp};
use polyad_core::{AxisSet, DType};

use super::builder::{Builder, Name, Tensor, int, ints, wrapping};
use super::elementwise::is_nan;

/// Runtimes add floats one after another. In single precision, that loses digits in a sum of this
/// many terms or more.
const LONG_SUM: usize = 1 << 12;

fn count(x: &Tensor, axes: AxisSet) -> usize {
    axes.iter().map(|axis| x.shape[axis]).product()
}

/// The shape of `x` with the `axes` kept at length one.
fn kept(x: &Tensor, axes: AxisSet) -> Vec<usize> {
    let len = |(axis, &len): (usize, &usize)| if axes.contains(axis) { 1 } else { len };
    x.shape.iter().enumerate().map(len).collect()
}

/// `x` as a matrix, with a row for each result.
fn as_rows(b: &Builder, x: &Tensor, axes: AxisSet) -> Tensor {
    let order = Vec::from_iter(axes.complement(x.shape.len()).iter().chain(axes.iter()));
    b.reshape(&b.transpose(x, &order), &[kept(x, axes).iter().product(), count(x, axes)])
}

fn fold(b: &Builder, operator: &str, x: &Tensor, axes: AxisSet) -> Tensor {
    if axes.is_empty() {
        return x.clone();
    }
    b.op(operator, [x, &b.lengths(axes.iter())], []).typed(x.dtype, &kept(x, axes))
}

/// As [`fold`], but other runtimes compute the nodes that `write` adds.
fn fold_as(
    b: &Builder,
    operator: &str,
    x: &Tensor,
    axes: AxisSet,
    write: impl FnOnce(&Tensor) -> Tensor,
) -> Tensor {
    if axes.is_empty() {
        return x.clone();
    }
    let shape = kept(x, axes);
    let write =
        |[own]: [Name; 1]| Ok(b.reshape(&write(&own.typed(x.dtype, &x.shape)), &shape).name);
    b.spelled_out(operator, [x], vec![("axes", ints(axes.iter()))], write).typed(x.dtype, &shape)
}

fn float_sum(b: &Builder, x: &Tensor, axes: AxisSet) -> Tensor {
    if x.dtype == DType::F64 || count(x, axes) < LONG_SUM {
        return fold(b, "ReduceSum", x, axes);
    }
    fold_as(b, "ReduceSum", x, axes, |x| {
        b.cast(&fold(b, "ReduceSum", &b.cast(x, DType::F64), axes), x.dtype)
    })
}

/// Sums integers that originally had the dtype `source`. onnxruntime reduces integers as doubles,
/// so it rounds past 2^53 and does not wrap around. Its running totals are exact, so they are used
/// where the sum could be that large.
fn integer_sum(b: &Builder, x: &Tensor, axes: AxisSet, source: DType) -> Tensor {
    let bits = if source == DType::Bool { 1 } else { 8 * source.itemsize() };
    let (len, room) = (count(x, axes), if x.dtype == DType::I64 { 53 } else { 31 });
    if (len as u128) << bits <= 1 << room {
        return fold(b, "ReduceSum", x, axes);
    }
    fold_as(b, "ReduceSum", x, axes, |x| {
        let totals = running(b, CumulateOp::Sum, &as_rows(b, x, axes), 1);
        b.slice(&totals, 1, [len as isize - 1, 1], 1)
    })
}

/// Multiplies the first half of each row by the second half, repeatedly, until one column is left.
fn integer_product(b: &Builder, x: &Tensor, axes: AxisSet) -> Tensor {
    fold_as(b, "ReduceProd", x, axes, |x| {
        let mut factors = as_rows(b, x, axes);
        while let len @ 2.. = factors.shape[1] {
            let part = |start: usize, len| b.slice(&factors, 1, [start as isize, 1], len);
            let pairs = b.binary("Mul", &part(0, len / 2), &part(len / 2, len / 2));
            factors = if len % 2 == 0 { pairs } else { b.concat(&[pairs, part(len - 1, 1)], 1) };
        }
        factors
    })
}

/// Values in the same order as those of `x`, of a dtype that onnxruntime can rank.
fn ranked(b: &Builder, x: &Tensor) -> Tensor {
    match x.dtype {
        DType::U64 => flip_top_bit(b, &b.cast(x, DType::I64)),
        _ => b.widened(x),
    }
}

fn flip_top_bit(b: &Builder, x: &Tensor) -> Tensor {
    b.binary("BitwiseXor", x, &b.integer(i64::MIN))
}

/// `operand` folded as `dtype`, with the `axes` kept. `None` if ONNX cannot express it.
pub(super) fn reduced(
    b: &Builder,
    op: ReduceOp,
    (operand, dtype): (&Tensor, DType),
    axes: AxisSet,
    skip_nan: bool,
) -> Option<Tensor> {
    let x = &b.widened(&b.cast(operand, dtype));
    let is_float = x.dtype.is_inexact();
    let (fold, sum) =
        (|operator, x: &Tensor| fold(b, operator, x, axes), |x: &Tensor| float_sum(b, x, axes));
    let gaps = (skip_nan && is_float).then(|| is_nan(b, x));
    let filled =
        |x: &Tensor, value| gaps.as_ref().map_or(x.clone(), |gaps| b.replace(x, gaps, value));
    let trues = |x: &Tensor| fold("ReduceSum", &b.cast(x, DType::I64));
    let count = || match &gaps {
        Some(gaps) => b.cast(&trues(&b.unary("Not", gaps)), x.dtype),
        None => b.number(count(x, axes) as f64, x.dtype),
    };
    let variance = |correction| {
        let count = count();
        let centred =
            |x: &Tensor| filled(&b.binary("Sub", x, &b.binary("Div", &sum(x), &count)), 0.0);
        // The second pass removes the error that rounding the mean has left.
        let deviations = centred(&centred(&filled(x, 0.0)));
        let freedom = b.with("Sub", &count, correction);
        let freedom = b.replace(&freedom, &b.with("LessOrEqual", &freedom, 0.0), f64::NAN);
        b.binary("Div", &sum(&b.binary("Mul", &deviations, &deviations)), &freedom)
    };
    let extreme = |operator, neutral| {
        if !is_float {
            let found = fold(operator, &ranked(b, x));
            return if x.dtype == DType::U64 { flip_top_bit(b, &found) } else { found };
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
        ReduceOp::Sum if is_float => sum(&filled(x, 0.0)),
        ReduceOp::Sum => {
            let source = if operand.dtype.can_cast(dtype) { operand.dtype } else { dtype };
            integer_sum(b, &b.cast(x, wrapping(dtype)), axes, source)
        }
        ReduceOp::Prod if is_float => fold("ReduceProd", &filled(x, 1.0)),
        ReduceOp::Prod => integer_product(b, &b.cast(x, wrapping(dtype)), axes),
        ReduceOp::Count => trues(&b.cast(x, DType::Bool)),
        ReduceOp::Mean => b.binary("Div", &sum(&filled(x, 0.0)), &count()),
        ReduceOp::Min => extreme("ReduceMin", f64::INFINITY),
        ReduceOp::Max => extreme("ReduceMax", f64::NEG_INFINITY),
        ReduceOp::ArgMin | ReduceOp::ArgMax if gaps.is_some() => return None,
        ReduceOp::ArgMin => position(b, "ArgMin", x, axes),
        ReduceOp::ArgMax => position(b, "ArgMax", x, axes),
        ReduceOp::Var(correction) => variance(correction),
        ReduceOp::Std(correction) => {
            // The square root's slope is infinite at zero, but the derivative of `std` must be zero
            // there.
            let variance = variance(correction);
            let is_zero = b.with("Equal", &variance, 0.0);
            b.replace(&b.unary("Sqrt", &b.replace(&variance, &is_zero, 1.0)), &is_zero, 0.0)
        }
    })
}

/// The position of the least or greatest value in each row, or of the first NaN if there is one.
fn position(b: &Builder, operator: &str, x: &Tensor, axes: AxisSet) -> Tensor {
    let rows = as_rows(b, &ranked(b, x), axes);
    let find = |operator, x: &Tensor| {
        b.op(operator, [x], [("axis", int(1))]).typed(DType::I64, &[x.shape[0], 1])
    };
    if !x.dtype.is_inexact() {
        return find(operator, &rows);
    }
    let gaps = b.widened(&is_nan(b, &rows));
    let first_gap = find("ArgMax", &gaps);
    let has_gap = b.cast(&along_rows(b, &gaps, &first_gap), DType::Bool);
    b.select(&has_gap, &first_gap, &find(operator, &rows))
}

pub(super) fn running(b: &Builder, op: CumulateOp, x: &Tensor, axis: usize) -> Tensor {
    if op == CumulateOp::Sum {
        return b.op("CumSum", [x, &b.integer(axis as i64)], []).typed(x.dtype, &x.shape);
    }
    // Each step doubles the number of factors in a product (Hillis and Steele, 1986).
    let len = x.shape[axis];
    let reaches =
        std::iter::successors(Some(1), |reach| Some(2 * reach)).take_while(|&reach| reach < len);
    reaches.fold(x.clone(), |x, reach| {
        let [earlier, later] =
            [0, reach as isize].map(|start| b.slice(&x, axis, [start, 1], len - reach));
        b.concat(&[b.slice(&x, axis, [0, 1], reach), b.binary("Mul", &earlier, &later)], axis)
    })
}

fn along_rows(b: &Builder, x: &Tensor, positions: &Tensor) -> Tensor {
    b.op("GatherElements", [x, positions], [("axis", int(x.shape.len() - 1))])
        .typed(x.dtype, &positions.shape)
}

/// The first `count` of the positions that would sort each row, stably. NaN is the greatest value.
pub(super) fn order(b: &Builder, x: &Tensor, descending: bool, count: usize) -> Tensor {
    let (x, last) = (ranked(b, x), x.shape.len() - 1);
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
    along_rows(b, &by_value, &first(&along_rows(b, &b.widened(&gaps), &by_value), count))
}

pub(super) fn sorted(b: &Builder, x: &Tensor, descending: bool) -> Tensor {
    along_rows(b, x, &order(b, x, descending, x.shape[x.shape.len() - 1]))
}
