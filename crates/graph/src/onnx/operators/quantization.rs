//! Quantised numbers, and their products.

use polyad_array::{Array, keep};
use polyad_core::{DType, Result, Tuple, bail};

use super::convolution::{biased, windows};
use super::dtype;
use crate::Value;
use crate::layers::indexing::{along, iota};
use crate::layers::numeric::{peak, widened};
use crate::layers::quantization::{centred, quantized};
use crate::layers::windows::{self, space};
use crate::nodes::{Call, Operator, many, one, outputs};

const CONVOLVING: &str = "auto_pad dilations group kernel_shape pads strides";

pub(super) const OPERATORS: &[Operator] = &[
    one("ConvInteger", 4, CONVOLVING, |c| conv(c, [0, 2], [1, 3])),
    one("DequantizeLinear", 3, "axis block_size output_dtype", |c| {
        let (x, scale) = (c.array(0)?, spread(c, 1)?);
        let zero = c.optional(2)?.map(|_| spread(c, 2)).transpose()?;
        let (dtype, steps) = (chosen(c, "output_dtype", scale.dtype())?, centred(x, zero)?);
        steps.astype(dtype.promote(DType::F32))?.multiply(scale)?.astype(dtype)
    }),
    many("DynamicQuantizeLinear", 1, "", quantize_to_fit),
    one("MatMulInteger", 4, "", |c| matmul(c, [0, 2], [1, 3])),
    one("QLinearConv", 9, CONVOLVING, |c| {
        let sums = biased(c, 8, conv(c, [0, 2], [3, 5])?)?;
        requantized(c, &sums, c.scalar(1)?, along(c.array(4)?, 1, sums.ndim())?)
    }),
    one("QLinearMatMul", 8, "", |c| {
        requantized(c, &matmul(c, [0, 2], [3, 5])?, by_rows(c.array(1)?)?, by_columns(c.array(4)?)?)
    }),
    // `saturate` concerns only 8-bit floats.
    one("QuantizeLinear", 3, "axis block_size output_dtype precision saturate", |c| {
        let zero = match c.optional(2)? {
            Some(_) => spread(c, 2)?,
            None => Array::zeros(&[], chosen(c, "output_dtype", DType::U8)?)?,
        };
        let precision = chosen(c, "precision", c.array(1)?.dtype())?;
        quantized(&c.array(0)?.astype(precision)?, &spread(c, 1)?.astype(precision)?, &zero)
    }),
];

/// The dtype that an attribute names, where zero names none.
fn chosen(c: &Call, name: &str, default: DType) -> Result<DType> {
    if c.int(name, 0)? == 0 { Ok(default) } else { dtype(c, name, None) }
}

/// A scale or a zero point, as it broadcasts to the input: one for all, for each position along an
/// axis, or for each block along it.
fn spread(c: &Call, at: usize) -> Result<Array> {
    let (x, parameter) = (c.array(0)?, c.array(at)?);
    if parameter.size() == 1 {
        return c.scalar(at);
    }
    let axis = c.axis(1, x.ndim())?;
    let spread = match c.int("block_size", 0)? {
        0 => along(parameter, axis, x.ndim())?,
        _ => parameter.take(
            &iota(x.shape()[axis])?.floor_divide(c.positive("block_size", None)?)?,
            axis as isize,
        )?,
    };
    if spread.broadcast_to(x.shape()).is_err() {
        let (own, whole) = (Tuple(parameter.shape()), Tuple(x.shape()));
        bail!(Shape, "run", "input {at} of shape {own} does not fit axis {axis} of shape {whole}");
    }
    Ok(spread)
}

/// Quantises to the bytes that span the input and zero.
fn quantize_to_fit(c: &Call) -> Result<Vec<Value>> {
    let x = c.array(0)?;
    let end = |is_greatest| peak(x, keep(..), is_greatest)?.reshape(&[0_usize; 0]);
    let (low, high) = (end(false)?.minimum(0)?, end(true)?.maximum(0)?);
    let scale = high.equal(&low)?.select(1, high.subtract(&low)?.divide(255)?)?;
    let zero = quantized(&low.negative()?, &scale, &Array::scalar(0_u8))?;
    outputs([quantized(x, &scale, &zero)?, scale, zero])
}

fn by_rows(parameter: &Array) -> Result<Array> {
    if parameter.ndim() == 1 && parameter.size() > 1 {
        parameter.expand_dims(1)
    } else {
        by_columns(parameter)
    }
}

fn by_columns(parameter: &Array) -> Result<Array> {
    if parameter.size() == 1 { parameter.reshape(&[0_usize; 0]) } else { Ok(parameter.clone()) }
}

/// Each pair numbers an input and its zero point.
fn matmul(c: &Call, a: [usize; 2], b: [usize; 2]) -> Result<Array> {
    let a = centred(c.array(a[0])?, c.optional(a[1])?.map(by_rows).transpose()?)?;
    a.matmul(&centred(c.array(b[0])?, c.optional(b[1])?.map(by_columns).transpose()?)?)
}

/// As [`matmul`].
fn conv(c: &Call, [x, x_zero]: [usize; 2], [weights, zeros]: [usize; 2]) -> Result<Array> {
    let x = centred(c.array(x)?, c.optional(x_zero)?.map(|_| c.scalar(x_zero)).transpose()?)?;
    let zeros = c.optional(zeros)?.map(|zeros| along(zeros, 0, x.ndim())).transpose()?;
    let weights = centred(c.array(weights)?, zeros)?;
    let windows = windows(c, space(&weights)?, space(&x)?)?;
    windows::conv(&x, &weights, c.positive("group", 1)?, &windows)
}

/// The `sums` of inputs that have these scales, at the scale and zero point of inputs 6 and 7.
fn requantized(c: &Call, sums: &Array, first: Array, second: Array) -> Result<Array> {
    let factor = widened(&first)?.multiply(second)?.divide(by_rows(c.array(6)?)?)?;
    let scaled = sums.astype(DType::F32)?.multiply(factor)?;
    quantized(&scaled, &Array::scalar(1.0_f32), &by_rows(c.array(7)?)?)
}
