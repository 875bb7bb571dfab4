//! Convolutions, and the attributes that say how a window moves.

use polyad_array::{Array, PadMode};
use polyad_core::primitive::Window;
use polyad_core::{Result, Tuple, bail};

use crate::Value;
use crate::layers::activation::swish;
use crate::layers::indexing::{self, along, slice_along};
use crate::layers::numeric::precisely;
use crate::layers::transposed;
use crate::layers::windows::{self, same_margins, space};
use crate::nodes::{Call, Operator, many, one, outputs};

const TRANSPOSED: &str =
    "auto_pad dilations group kernel_shape output_padding output_shape pads strides";

pub(super) const OPERATORS: &[Operator] = &[
    many("CausalConvWithState", 4, "activation dilation", causal_conv),
    one("Col2Im", 3, "dilations pads strides", columns_to_image),
    one("Conv", 3, "auto_pad dilations group kernel_shape pads strides", conv),
    one("ConvTranspose", 3, TRANSPOSED, conv_transpose),
];

fn auto_pad<'a>(c: &Call<'a>) -> Result<&'a str> {
    c.choice("auto_pad", &["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"])
}

/// The windows of a kernel of shape `kernel_shape`, over axes of `lengths`, as the node's
/// attributes describe them.
pub(crate) fn windows(c: &Call, kernel_shape: &[usize], lengths: &[usize]) -> Result<Vec<Window>> {
    let rank = lengths.len();
    if kernel_shape.len() != rank
        || c.attribute("kernel_shape").is_some()
            && c.lengths("kernel_shape", rank, None)? != kernel_shape
    {
        bail!(
            Shape,
            "run",
            "a window of {} does not fit `kernel_shape` or the input",
            Tuple(kernel_shape)
        );
    }
    let (strides, dilations) =
        (c.lengths("strides", rank, Some(1))?, c.lengths("dilations", rank, Some(1))?);
    let (pads, auto_pad) = (c.lengths("pads", 2 * rank, Some(0))?, auto_pad(c)?);
    if [kernel_shape, &strides, &dilations].concat().contains(&0) {
        bail!(Value, "run", "a window's length, stride or dilation is 0");
    }
    let window = |axis: usize| {
        let (stride, dilation) = (strides[axis], dilations[axis]);
        let window = Window {
            kernel_len: kernel_shape[axis],
            stride,
            dilation,
            padding: [pads[axis], pads[rank + axis]],
        };
        let [fewer, more] = same_margins(&window, lengths[axis]);
        let padding = match auto_pad {
            "NOTSET" => window.padding,
            "VALID" => [0; 2],
            "SAME_UPPER" => [fewer, more],
            _ => [more, fewer],
        };
        Window { padding, ..window }
    };
    Ok((0..rank).map(window).collect())
}

/// `sums` with the bias that is input `at`, if there is one.
pub(super) fn biased(c: &Call, at: usize, sums: Array) -> Result<Array> {
    let Some(bias) = c.optional(at)? else { return Ok(sums) };
    sums.add(along(&bias.reshape(&sums.shape()[1..2])?, 1, sums.ndim())?)
}

fn conv(c: &Call) -> Result<Array> {
    let (x, weights) = (c.array(0)?, c.array(1)?);
    let windows = windows(c, space(weights)?, space(x)?)?;
    precisely(x, |x| biased(c, 2, windows::conv(x, weights, c.positive("group", 1)?, &windows)?))
}

/// The length that `output_len` windows cover, margins included.
pub(super) fn covered(window: &Window, output_len: usize) -> usize {
    let last_start = output_len.saturating_sub(1).saturating_mul(window.stride);
    last_start.saturating_add(window.reach()).saturating_add(1)
}

/// The windows of the convolution that the node transposes, and the lengths that those move over.
pub(crate) fn transposed_windows(
    c: &Call,
    kernel_shape: &[usize],
    input_shape: &[usize],
) -> Result<(Vec<Window>, Vec<usize>)> {
    let (auto_pad, rank) = (auto_pad(c)?, input_shape.len());
    let (mut windows, mut lengths) = (windows(c, kernel_shape, input_shape)?, Vec::new());
    let extra = c.lengths("output_padding", rank, Some(0))?;
    // Some files list the batch and the channels too.
    let listed =
        c.ints("output_shape")?.map(|shape| if shape.len() == rank + 2 { rank + 2 } else { rank });
    let asked = listed.map(|count| c.lengths("output_shape", count, None)).transpose()?;
    for (axis, window) in windows.iter_mut().enumerate() {
        let full = covered(window, input_shape[axis]).saturating_add(extra[axis]);
        let len = match &asked {
            Some(asked) => asked[asked.len() - rank + axis],
            None if auto_pad.starts_with("SAME") => input_shape[axis].saturating_mul(window.stride),
            None => full.saturating_sub(window.padded(0)),
        };
        if asked.is_some() || auto_pad.starts_with("SAME") {
            let cut = full.saturating_sub(len);
            window.padding[0] = if auto_pad == "SAME_UPPER" { cut / 2 } else { cut - cut / 2 };
        }
        lengths.push(len);
    }
    Ok((windows, lengths))
}

fn conv_transpose(c: &Call) -> Result<Array> {
    let (x, weights, groups) = (c.array(0)?, c.array(1)?, c.positive("group", 1)?);
    let (windows, lengths) = transposed_windows(c, space(weights)?, space(x)?)?;
    precisely(x, |x| {
        biased(c, 2, transposed::conv_transpose(x, weights, groups, &windows, &lengths)?)
    })
}

/// Adds each block to its place in the image.
fn columns_to_image(c: &Call) -> Result<Array> {
    let ((x, [batch, rows, _]), image, block) = (c.ranked::<3>(0)?, c.counts(1)?, c.counts(2)?);
    let windows = windows(c, &block, &image)?;
    let output_shape =
        windows.iter().zip(&image).map(|(window, &len)| window.output_len("run", len));
    let channels = rows / polyad_core::layout::checked_size("run", &block)?;
    let mut sums = x.reshape(
        &[&[batch, channels][..], &block, &output_shape.collect::<Result<Vec<_>>>()?].concat(),
    )?;
    // Each step merges the first remaining axis of kernel offsets and the first of output positions
    // into a new last axis, which is an axis of the image.
    for (done, (window, &len)) in windows.iter().zip(&image).enumerate() {
        let terms = sums.moveaxis([2 + windows.len() - done, 2], [-2, -1])?;
        let outer = &terms.shape()[..terms.ndim() - 2];
        let mut padded = Array::zeros(&[outer, &[window.padded(len)]].concat(), x.dtype())?;
        padded.add_at(&windows::window_positions(window, len)?, &terms, -1)?;
        sums = slice_along(&padded, outer.len(), window.padding[0]..window.padding[0] + len)?;
    }
    Ok(sums)
}

fn causal_conv(c: &Call) -> Result<Vec<Value>> {
    let ((x, [_, channels, len]), (weights, [_, _, kernel_len])) = (c.ranked(0)?, c.ranked(1)?);
    let window =
        Window { kernel_len, dilation: c.positive("dilation", 1)?, stride: 1, padding: [0; 2] };
    let history = match c.optional(3)? {
        Some(past) => Array::concat(&[past, x], 2)?,
        None => indexing::pad(
            x,
            &[[0; 2], [0; 2], [window.reach() as i64, 0]],
            PadMode::Constant,
            None,
        )?,
    };
    let state = slice_along(&history, 2, len..)?;
    if len == 0 {
        return outputs([x.clone(), state]);
    }
    let result = precisely(&history, |history| {
        let sums = biased(c, 2, windows::conv(history, weights, channels, &[window])?)?;
        if c.choice("activation", &["none", "silu", "swish"])? == "none" {
            Ok(sums)
        } else {
            swish(&sums, 1.0)
        }
    })?;
    outputs([result.reshape(x.shape())?, state])
}
