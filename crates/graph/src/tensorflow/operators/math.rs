//! Element-wise functions, products and reductions.

use polyad_array::{Array, Reduction, over};
use polyad_core::{DType, Result, bail};

use super::{axis, dtype};
use crate::Value;
use crate::layers::indexing::{Merge, along, scatter, slice_along};
use crate::layers::numeric::{
    mean, peak, precisely, quotient, requiring, running, truncated_remainder,
};
use crate::nodes::{ANY, Call, Operator, many, one, outputs, with_methods};

pub(super) const OPERATORS: &[Operator] = with_methods! {
    [
        "Abs" abs "Acos" acos "Acosh" acosh "Asin" asin "Asinh" asinh "Atan" atan "Atanh" atanh
        "Ceil" ceil "Cos" cos "Cosh" cosh "Erf" erf "Erfc" erfc "Exp" exp "Expm1" expm1 "Floor" floor
        "Invert" bitwise_invert "IsFinite" isfinite "IsInf" isinf "IsNan" isnan "Log" log
        "Log1p" log1p "LogicalNot" logical_not "Neg" negative "Reciprocal Inv" reciprocal
        "Round Rint" round "Sigmoid" sigmoid "Sign" sign "Sin" sin "Sinh" sinh "Sqrt" sqrt
        "Square" square "StopGradient" stop_gradient "Tan" tan "Tanh" tanh
    ],
    [
        "Add AddV2" add "Atan2" atan2 "BitwiseAnd" bitwise_and "BitwiseOr" bitwise_or
        "BitwiseXor" bitwise_xor "Greater" greater
        "GreaterEqual" greater_equal "Less" less "LessEqual" less_equal "LogicalAnd" logical_and
        "LogicalOr" logical_or "Maximum" maximum "Minimum" minimum "Mul" multiply "Pow" pow
        "Sub" subtract
    ],
    one("AddN", ANY, "", |c| Array::add_n(&c.arrays(0)?)),
    one("All", 2, "keep_dims", |c| reduce(c, Array::all)),
    one("Any", 2, "keep_dims", |c| reduce(c, Array::any)),
    one("ArgMax", 2, "output_type", |c| position(c, Array::argmax)),
    one("ArgMin", 2, "output_type", |c| position(c, Array::argmin)),
    one("BatchMatMul BatchMatMulV2 BatchMatMulV3", 2, "adj_x adj_y Tout", |c| {
        let factor = |at, name| match c.array(at)? {
            x if c.flag(name, false)? => polyad_array::raw::adjoint(x),
            x => Ok(x.clone()),
        };
        let dtype = dtype(c, "Tout", c.array(0)?.dtype())?;
        factor(0, "adj_x")?.astype(dtype)?.matmul(&factor(1, "adj_y")?.astype(dtype)?)
    }),
    one("Cast", 1, "DstT Truncate", |c| match c.flag("Truncate", false)? {
        true => bail!(Format, "run", "polyad does not support `Truncate`"),
        false => c.array(0)?.astype(dtype(c, "DstT", None)?),
    }),
    one("CheckNumerics CheckNumericsV2", 1, "message", |c| {
        let message = format!("{}: it holds NaN or an infinity", c.text("message")?.unwrap_or_default());
        requiring(c.array(0)?, &c.array(0)?.isfinite()?, &message)
    }),
    one("ClipByValue", 3, "", |c| c.array(0)?.minimum(c.array(2)?)?.maximum(c.array(1)?)),
    one("Cumprod", 2, "exclusive reverse", |c| {
        running(Array::cumulative_prod, c.array(0)?, c.number(1)?, direction(c)?)
    }),
    one("Cumsum", 2, "exclusive reverse", |c| {
        running(Array::cumulative_sum, c.array(0)?, c.number(1)?, direction(c)?)
    }),
    one("Div RealDiv", 2, "", |c| quotient(c.array(0)?, &divisor(c)?)),
    one("DivNoNan", 2, "", |c| {
        let is_zero = c.array(1)?.equal(0)?;
        is_zero.select(0, c.array(0)?.divide(is_zero.select(1, c.array(1)?)?)?)
    }),
    one("Einsum", ANY, "equation", |c| Array::einsum(c.required("equation", c.text("equation")?)?, &c.arrays(0)?)),
    // Shapes that do not broadcast are an error here, whatever the attribute says.
    one("Equal", 2, "incompatible_shape_error", |c| c.array(0)?.equal(c.array(1)?)),
    one("FloorDiv", 2, "", |c| match c.array(0)? {
        // The quotient is rounded first, so 1 // 0.1 is 10 where NumPy's is 9.
        x if x.dtype().is_inexact() => x.divide(c.array(1)?)?.floor(),
        x => x.floor_divide(divisor(c)?),
    }),
    one("FloorMod", 2, "", |c| c.array(0)?.remainder(divisor(c)?)),
    one("MatMul", 2, "transpose_a transpose_b", |c| {
        let factor = |at, name| Ok::<_, polyad_core::Error>(match c.ranked::<2>(at)?.0 {
            x if c.flag(name, false)? => x.t(),
            x => x.clone(),
        });
        factor(0, "transpose_a")?.matmul(&factor(1, "transpose_b")?)
    }),
    one("Max", 2, "keep_dims", |c| reduce(c, |x, how| peak(x, how, true))),
    one("Mean", 2, "keep_dims", |c| reduce(c, mean)),
    one("Min", 2, "keep_dims", |c| reduce(c, |x, how| peak(x, how, false))),
    one("Mod TruncateMod", 2, "", |c| truncated_remainder(c.array(0)?, &divisor(c)?)),
    one("MulNoNan", 2, "", |c| c.array(1)?.equal(0)?.select(0, c.array(0)?)?.multiply(c.array(1)?)),
    one("NotEqual", 2, "incompatible_shape_error", |c| c.array(0)?.not_equal(c.array(1)?)),
    one("Prod", 2, "keep_dims", |c| reduce(c, Array::prod)),
    one("Rsqrt", 1, "", |c| precisely(c.array(0)?, |x| x.sqrt()?.reciprocal())),
    one("Select", 3, "", |c| match (c.array(0)?, c.array(1)?) {
        // A vector chooses among sub-arrays.
        (rows, x) if rows.ndim() == 1 => along(rows, 0, x.ndim())?.select(x, c.array(2)?),
        (condition, x) => condition.select(x, c.array(2)?),
    }),
    one("SelectV2", 3, "", |c| c.array(0)?.select(c.array(1)?, c.array(2)?)),
    one("SquaredDifference", 2, "", |c| {
        let difference = c.array(0)?.subtract(c.array(1)?)?;
        difference.multiply(difference.conj()?)
    }),
    one("Sum", 2, "keep_dims", |c| reduce(c, Array::sum)),
    // The results are always sorted, which is also valid when the node does not ask for it.
    many("TopKV2", 2, "index_type sorted", |c| {
        let (values, indices) = c.array(0)?.top_k(c.count(1)?, -1)?;
        outputs([values, indices.astype(dtype(c, "index_type", DType::I32)?)?])
    })
    .giving("values indices"),
    one("TruncateDiv", 2, "", |c| quotient(c.array(0)?, &divisor(c)?)?.trunc()),
    many("Unique", 1, "out_idx", unique).giving("y idx"),
    one("UnsortedSegmentSum", 3, "", segment_sums),
    // Unlike SciPy's, it is zero even where `y` is NaN.
    one("Xlogy", 2, "", |c| {
        let (x, y) = (c.array(0)?, c.array(1)?);
        x.xlogy(x.equal(0)?.logical_and(y.isnan()?)?.select(1, y)?)
    }),
};

/// The distinct values in the order of their first appearance, and each element's place among them.
fn unique(c: &Call) -> Result<Vec<Value>> {
    let x = c.ranked::<1>(0)?.0;
    let found = x.stop_gradient()?.unique_all()?;
    let order = found.indices.argsort(0)?;
    let places = order.argsort(0)?.take(&found.inverse_indices, 0)?;
    outputs([
        x.take(&found.indices.take(&order, 0)?, 0)?,
        places.astype(dtype(c, "out_idx", DType::I32)?)?,
    ])
}

fn segment_sums(c: &Call) -> Result<Array> {
    let (x, segments, count) = (c.array(0)?, c.array(1)?.astype(DType::I64)?, c.count(2)?);
    let segments = requiring(&segments, &segments.less(count)?, "a segment's number is too great")?;
    // What has a negative number goes to one more segment, which is dropped.
    let zeros = Array::zeros(
        &[&[count + 1], x.shape().get(segments.ndim()..).unwrap_or_default()].concat(),
        x.dtype(),
    )?;
    let rows = segments.less(0)?.select(count, &segments)?;
    slice_along(&scatter(&zeros, &[rows], segments.shape(), x, Merge::Sum)?, 0, ..count)
}

/// The second input. Dividing integers by zero is an error in TensorFlow, where NumPy gives zero.
fn divisor(c: &Call) -> Result<Array> {
    match c.array(1)? {
        y if y.dtype().is_inexact() || c.array(0)?.size() == 0 => Ok(y.clone()),
        y => requiring(y, &y.not_equal(0)?, "an integer is divided by zero"),
    }
}

fn reduce(c: &Call, fold: fn(&Array, Reduction) -> Result<Array>) -> Result<Array> {
    let how = over(c.numbers(1)?).keepdims(c.flag("keep_dims", false)?);
    precisely(c.array(0)?, |x| fold(x, how))
}

fn position(c: &Call, find: fn(&Array, Reduction) -> Result<Array>) -> Result<Array> {
    let x = c.array(0)?;
    find(x, over(axis(c, 1, x.ndim())?))?.astype(dtype(c, "output_type", DType::I64)?)
}

fn direction(c: &Call) -> Result<[bool; 2]> {
    Ok([c.flag("exclusive", false)?, c.flag("reverse", false)?])
}
