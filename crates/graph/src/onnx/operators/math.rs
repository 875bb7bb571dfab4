//! Element-wise functions and products.

use polyad_array::{Array, linalg};
use polyad_core::{DType, Device, Order, Result, bail};

use super::dtype;
use crate::layers::numeric::{precisely, quotient, requiring, truncated_remainder, widened};
use crate::nodes::{ANY, Call, Operator, one, with_methods};

pub(super) const OPERATORS: &[Operator] = with_methods! {
    [
        "Abs" abs "Acos" acos "Acosh" acosh "Asin" asin "Asinh" asinh "Atan" atan "Atanh" atanh
        "BitwiseNot" bitwise_invert "Ceil" ceil "Cos" cos "Cosh" cosh "Exp" exp "Expm1" expm1
        "Floor" floor "IsNaN" isnan "Log" log "Log1p" log1p "Neg" negative "Not" logical_not
        "Reciprocal" reciprocal "Round" round "Sigmoid" sigmoid "Sign" sign "Sin" sin "Sinh" sinh
        "Sqrt" sqrt "Tan" tan "Tanh" tanh
    ],
    [
        "Add" add "And" logical_and "BitwiseAnd" bitwise_and "BitwiseOr" bitwise_or
        "BitwiseXor" bitwise_xor "Equal" equal "Greater" greater "GreaterOrEqual" greater_equal
        "Less" less "LessOrEqual" less_equal "MatMul" matmul "Mul" multiply "Or" logical_or
        "Sub" subtract "Xor" logical_xor
    ],
    one("BitCast", 1, "to", bit_cast),
    one("BitShift", 2, "direction", bit_shift),
    // The other options of a cast concern only 8-bit floats.
    one("Cast", 1, "to saturate round_mode", |c| c.array(0)?.astype(dtype(c, "to", None)?)),
    one("CastLike", 2, "saturate round_mode", |c| c.array(0)?.astype(c.array(1)?.dtype())),
    one("Clip", 3, "min max", clip),
    one("Det", 1, "", |c| precisely(c.array(0)?, linalg::det)),
    one("Div", 2, "", |c| quotient(c.array(0)?, c.array(1)?)),
    one("Einsum", ANY, "equation", einsum),
    one("Erf", 1, "", |c| precisely(c.array(0)?, Array::erf)),
    one("Gemm", 3, "alpha beta transA transB", gemm),
    one("GroupedMatMul", 4, "transB", grouped_matmul),
    one("IsInf", 1, "detect_negative detect_positive", is_inf),
    one("Max", ANY, "", |c| joined(c, |a, b| a.maximum(b))),
    one("Mean", ANY, "", |c| precisely(&joined(c, sum)?, |x| x.divide(c.inputs.len()))),
    one("Min", ANY, "", |c| joined(c, |a, b| a.minimum(b))),
    one("Mod", 2, "fmod", modulo),
    one("Pow", 2, "", power),
    one("Sum", ANY, "", |c| joined(c, sum)),
    one("Where", 3, "", |c| c.array(0)?.select(c.array(1)?, c.array(2)?)),
};

fn sum(a: Array, b: &Array) -> Result<Array> {
    a.add(b)
}

fn joined(c: &Call, join: fn(Array, &Array) -> Result<Array>) -> Result<Array> {
    c.arrays(1)?.iter().try_fold(c.array(0)?.clone(), join)
}

fn bit_cast(c: &Call) -> Result<Array> {
    let (x, to) = (c.array(0)?.contiguous(Order::C)?, dtype(c, "to", None)?);
    if x.is_traced() {
        bail!(Trace, "run", "the bits of a traced array cannot be read");
    }
    let x = x.to_device(Device::Cpu)?;
    Array::from_bytes(x.as_bytes().expect("it is packed in main memory"), to, x.shape())
}

fn bit_shift(c: &Call) -> Result<Array> {
    c.required("direction", c.text("direction")?)?;
    match c.choice("direction", &["LEFT", "RIGHT"])? {
        "LEFT" => c.array(0)?.bitwise_left_shift(c.array(1)?),
        _ => c.array(0)?.bitwise_right_shift(c.array(1)?),
    }
}

fn clip(c: &Call) -> Result<Array> {
    let dtype = c.array(0)?.dtype();
    // A bound that is left out is the dtype's extreme finite number. In the versions where bounds
    // were attributes, it is at most that of `F32`.
    let last = match dtype {
        _ if c.node.version < 6 => None,
        DType::F64 if c.node.version >= 11 => Some(f64::MAX),
        DType::F32 | DType::F64 => Some(f64::from(f32::MAX)),
        _ => dtype.float_info().map(|info| info.max),
    };
    let bound = |at, name, sign: f64| match (c.attribute(name), c.optional(at)?) {
        (Some(_), _) => Array::full(&[], c.float(name, 0.0)?, dtype).map(Some),
        (None, Some(_)) => c.scalar(at).map(Some),
        (None, None) => last.map(|last| Array::full(&[], sign * last, dtype)).transpose(),
    };
    let (least, most) = (bound(1, "min", -1.0)?, bound(2, "max", 1.0)?);
    let x =
        least.iter().try_fold(c.array(0)?.clone(), |x, least| x.less(least)?.select(least, &x))?;
    most.iter().try_fold(x, |x, most| x.greater(most)?.select(most, &x))
}

fn einsum(c: &Call) -> Result<Array> {
    let equation = c.required("equation", c.text("equation")?)?;
    Array::einsum(equation, &c.arrays(0)?)?.astype(c.array(0)?.dtype())
}

fn gemm(c: &Call) -> Result<Array> {
    let factor = |at, name| match c.array(at)? {
        x if c.flag(name, false)? && x.ndim() > 1 => x.matrix_transpose(),
        x => Ok(x.clone()),
    };
    let scaled = |x: Array, scale| if scale == 1.0 { Ok(x) } else { x.multiply(scale) };
    let (alpha, beta) = (c.float("alpha", 1.0)?, c.float("beta", 1.0)?);
    precisely(&factor(0, "transA")?, |a| {
        let product = scaled(a.matmul(&factor(1, "transB")?)?, alpha)?;
        let Some(addend) = c.optional(2)?.filter(|_| beta != 0.0) else { return Ok(product) };
        product.add(scaled(widened(addend)?, beta)?.broadcast_to(product.shape())?)
    })
}

fn grouped_matmul(c: &Call) -> Result<Array> {
    let (weights, [groups, ..]) = c.ranked::<3>(1)?;
    let weights =
        if c.flag("transB", false)? { weights.matrix_transpose()? } else { weights.clone() };
    let ((x, [rows, _]), (chosen, [_, choices])) = (c.ranked(0)?, c.ranked(2)?);
    let chosen = requiring(chosen, &chosen.greater_equal(0)?, "a group's index is negative")?;
    precisely(x, |x| {
        // Multiplies by every group's matrix and then picks. Copying a matrix for each choice would
        // take far more memory than all these products do.
        let mut all = x.matmul(&weights)?;
        if let Some(bias) = c.optional(3)? {
            all = all.add(bias.reshape(&[groups, 1, weights.shape()[2]])?)?;
        }
        let chosen = chosen.reshape(&[rows, choices, 1])?;
        all.swapaxes(0, 1)?.take_along_axis(&chosen, 1)
    })
}

fn is_inf(c: &Call) -> Result<Array> {
    let x = c.array(0)?;
    let [low, high] = [c.flag("detect_negative", true)?, c.flag("detect_positive", true)?];
    x.isinf()?.logical_and(x.less(0)?.select(low, high)?)
}

fn modulo(c: &Call) -> Result<Array> {
    let (a, b) = (c.array(0)?, c.array(1)?);
    if c.flag("fmod", false)? { truncated_remainder(a, b) } else { a.remainder(b) }
}

/// The result has the base's dtype, whatever the exponent's.
fn power(c: &Call) -> Result<Array> {
    let (base, exponent) = (c.array(0)?, c.array(1)?);
    if base.dtype().is_inexact() || exponent.dtype().is_inexact() {
        return base.pow(exponent)?.astype(base.dtype());
    }
    // With a negative exponent, only the powers of 1 and -1 are whole numbers; the others round to
    // zero.
    let is_negative = exponent.less(0)?;
    let exponent = is_negative.select(exponent.remainder(2)?, exponent)?.astype(DType::U64)?;
    let power = base.astype(DType::U64)?.pow(exponent)?.astype(base.dtype())?;
    is_negative.logical_and(base.abs()?.not_equal(1)?)?.select(0, power)
}
