//! Activations, convolution, pooling and normalisation.

use polyad_array::{Array, PadMode, nn};
use polyad_core::primitive::Window;
use polyad_core::{Result, Tuple, bail};

use super::shape::margins;
use crate::Value;
use crate::layers::activation::*;
use crate::layers::indexing::{along, depth_to_space, one_hot, pad, space_to_depth};
use crate::layers::numeric::{batch_norm, local_response, moments, precisely, requiring, widened};
use crate::layers::transposed;
use crate::layers::windows::{self, pooling, same_margins, space};
use crate::nodes::{Call, Operator, many, one, outputs};

const CONVOLVING: &str = "data_format dilations explicit_paddings padding strides";
const POOLING: &str = "data_format explicit_paddings ksize padding strides";
const NORMALIZING: &str = "data_format epsilon exponential_avg_factor is_training";

pub(super) const OPERATORS: &[Operator] = &[
    one("AvgPool AvgPool3D", 1, POOLING, |c| {
        channels_first(c, 0, |x| {
            precisely(x, |x| nn::avg_pool(x, pool(c, x)?.count_padding(false)))
        })
    }),
    one("BatchToSpaceND", 3, "", batch_to_space),
    one("BiasAdd", 2, "data_format", |c| {
        let x = c.array(0)?;
        x.add(along(c.array(1)?, channel_axis(c, x.ndim())?, x.ndim())?)
    }),
    one("Conv2D Conv3D", 2, CONVOLVING, |c| conv(c, &filters(c.array(1)?)?)),
    one("Conv2DBackpropInput", 3, CONVOLVING, conv_transpose),
    one("DepthToSpace", 1, "block_size data_format", |c| {
        channels_first(c, 0, |x| depth_to_space(x, c.positive("block_size", None)?, false))
    }),
    one("DepthwiseConv2dNative", 2, CONVOLVING, |c| {
        let (weights, [height, width, channels, each]) = c.ranked(1)?;
        conv(c, &filters(&weights.reshape(&[height, width, 1, channels * each])?)?)
    }),
    one("Elu", 1, "", |c| elu(c.array(0)?, 1.0, 1.0)),
    many("FusedBatchNorm FusedBatchNormV2", 5, NORMALIZING, normalized)
        .giving("y batch_mean batch_variance reserve_space_1 reserve_space_2"),
    many("FusedBatchNormV3", 5, NORMALIZING, normalized)
        .giving("y batch_mean batch_variance reserve_space_1 reserve_space_2 reserve_space_3"),
    one("L2Loss", 1, "", |c| precisely(c.array(0)?, |x| x.square()?.sum(..)?.multiply(0.5))),
    one("LRN", 1, "alpha beta bias depth_radius", |c| {
        let terms = [c.float("bias", 1.0)?, c.float("alpha", 1.0)?, c.float("beta", 0.5)?];
        local_response(
            c.ranked::<4>(0)?.0,
            3,
            [c.int("depth_radius", 5)?.max(0) as usize; 2],
            terms,
        )
    }),
    one("LeakyRelu", 1, "alpha", |c| leaky_relu(c.array(0)?, c.float("alpha", 0.2)?)),
    one("LogSoftmax", 1, "", |c| c.array(0)?.log_softmax(-1)),
    one("MaxPool MaxPool3D", 1, POOLING, |c| {
        channels_first(c, 0, |x| nn::max_pool(x, pool(c, x)?))
    }),
    one("Relu", 1, "", |c| relu(c.array(0)?)),
    one("Relu6", 1, "", |c| c.array(0)?.greater_equal(6)?.select(6, relu(c.array(0)?)?)),
    one("Selu", 1, "", |c| selu(c.array(0)?, SELU)),
    one("Softmax", 1, "", |c| c.array(0)?.softmax(-1)),
    many("SoftmaxCrossEntropyWithLogits", 2, "", |c| cross_entropy(c.array(0)?, c.array(1)?))
        .giving("loss backprop"),
    many("SparseSoftmaxCrossEntropyWithLogits", 2, "Tlabels", |c| {
        let (scores, [_, classes]) = c.ranked(0)?;
        let probabilities = one_hot(c.array(1)?, classes, -1, [false, true])?;
        let labelled = requiring(scores, &probabilities.any(-1)?, "a label is out of range")?;
        cross_entropy(&labelled, &probabilities.astype(scores.dtype())?)
    })
    .giving("loss backprop"),
    one("Softplus", 1, "", |c| softplus(c.array(0)?)),
    one("Softsign", 1, "", |c| softsign(c.array(0)?)),
    one("SpaceToBatchND", 3, "", space_to_batch),
    one("SpaceToDepth", 1, "block_size data_format", |c| {
        channels_first(c, 0, |x| space_to_depth(x, c.positive("block_size", None)?, false))
    }),
];

/// The loss of each row, and its derivative with respect to the `scores`.
fn cross_entropy(scores: &Array, probabilities: &Array) -> Result<Vec<Value>> {
    let logs = scores.log_softmax(-1)?;
    let terms = probabilities.equal(0)?.select(0, &logs)?.multiply(probabilities)?;
    outputs([terms.sum(-1)?.negative()?, logs.exp()?.subtract(probabilities)?])
}

fn channel_axis(c: &Call, rank: usize) -> Result<usize> {
    if rank < 2 {
        bail!(Shape, "run", "the input has no axes for a batch and its channels");
    }
    let format = c.choice("data_format", &["NHWC", "NDHWC", "NCHW", "NCDHW"])?;
    Ok(if format.ends_with('C') { rank - 1 } else { 1 })
}

/// Applies `layer` to input `at`, whose axes it sees as `(batch, channels, space...)`.
fn channels_first(
    c: &Call,
    at: usize,
    layer: impl FnOnce(&Array) -> Result<Array>,
) -> Result<Array> {
    let axis = channel_axis(c, c.array(at)?.ndim())?;
    layer(&c.array(at)?.moveaxis(axis, 1)?)?.moveaxis(1, axis)
}

/// Reads the attribute `name`, which has `each` values for each of `rank` axes, and returns those
/// for the spatial axes. The values for the batch and the channels must be `neutral`.
fn spatial(c: &Call, name: &str, rank: usize, each: usize, neutral: usize) -> Result<Vec<usize>> {
    let (mut values, channels) =
        (c.lengths(name, rank * each, Some(neutral))?, channel_axis(c, rank)?);
    for axis in [channels, 0] {
        if !values.drain(axis * each..(axis + 1) * each).all(|value| value == neutral) {
            bail!(Format, "run", "polyad supports `{name}` only along the spatial axes");
        }
    }
    Ok(values)
}

/// The windows of a kernel of shape `kernel_shape`, over axes of `lengths`, as the node's
/// attributes describe them.
pub(crate) fn windows(c: &Call, kernel_shape: &[usize], lengths: &[usize]) -> Result<Vec<Window>> {
    let rank = lengths.len() + 2;
    let (strides, dilations) =
        (spatial(c, "strides", rank, 1, 1)?, spatial(c, "dilations", rank, 1, 1)?);
    if kernel_shape.len() != lengths.len()
        || [kernel_shape, &strides, &dilations].concat().contains(&0)
    {
        bail!(
            Shape,
            "run",
            "a window of {} does not fit the input, or its length, stride or dilation is 0",
            Tuple(kernel_shape)
        );
    }
    let explicit = spatial(c, "explicit_paddings", rank, 2, 0)?;
    let is_same = c.choice("padding", &["VALID", "SAME", "EXPLICIT"])? == "SAME";
    let window = |axis: usize| {
        let (stride, dilation) = (strides[axis], dilations[axis]);
        let window = Window {
            kernel_len: kernel_shape[axis],
            stride,
            dilation,
            padding: [explicit[2 * axis], explicit[2 * axis + 1]],
        };
        if is_same {
            Window { padding: same_margins(&window, lengths[axis]), ..window }
        } else {
            window
        }
    };
    Ok((0..lengths.len()).map(window).collect())
}

/// The windows of a pool over axes of `lengths`.
pub(crate) fn pool_windows(c: &Call, lengths: &[usize]) -> Result<Vec<Window>> {
    windows(c, &spatial(c, "ksize", lengths.len() + 2, 1, 1)?, lengths)
}

fn pool(c: &Call, x: &Array) -> Result<nn::Pooling> {
    Ok(pooling(&pool_windows(c, space(x)?)?))
}

/// From `(kernel..., channels, filters)` to `(filters, channels, kernel...)`.
fn filters(weights: &Array) -> Result<Array> {
    weights.moveaxis([-1, -2], [0, 1])
}

fn conv(c: &Call, weights: &Array) -> Result<Array> {
    channels_first(c, 0, |x| {
        let windows = windows(c, space(weights)?, space(x)?)?;
        let groups = (x.shape()[1] / weights.shape()[1].max(1)).max(1);
        precisely(x, |x| windows::conv(x, weights, groups, &windows))
    })
}

fn conv_transpose(c: &Call) -> Result<Array> {
    let (mut lengths, weights) = (c.counts(0)?, filters(c.ranked::<4>(1)?.0)?);
    let mut channels = weights.shape()[1];
    match lengths.len() {
        2 => {}
        4 => (channels, _) = (lengths.remove(channel_axis(c, 4)?), lengths.remove(0)),
        _ => bail!(Shape, "run", "{} is not the shape of a batch of images", Tuple(&lengths)),
    }
    let (windows, groups) =
        (windows(c, space(&weights)?, &lengths)?, channels / weights.shape()[1].max(1));
    c.ranked::<4>(2)?;
    channels_first(c, 2, |x| {
        precisely(x, |x| transposed::conv_transpose(x, &weights, groups.max(1), &windows, &lengths))
    })
}

/// The outputs past the third serve only TensorFlow's own gradients.
fn normalized(c: &Call) -> Result<Vec<Value>> {
    let (x, affine) = (c.array(0)?, [c.array(1)?, c.array(2)?]);
    let (axis, epsilon) = (channel_axis(c, x.ndim())?, c.float("epsilon", 1e-4)?);
    let (mut used, mut kept) = ([c.array(3)?.clone(), c.array(4)?.clone()], None);
    if c.flag("is_training", true)? {
        let (mean, variance) =
            moments(&widened(x)?, &Vec::from_iter((0..x.ndim()).filter(|&own| own != axis)))?;
        let (mean, variance) = (mean.reshape(&[-1])?, variance.reshape(&[-1])?);
        let (count, rate) =
            ((x.size() / mean.size().max(1)) as f64, c.float("exponential_avg_factor", 1.0)?);
        let updated = |old: &Array, new: Array| match rate {
            1.0 => Ok(new),
            _ => old.multiply(1.0 - rate)?.add(new.multiply(rate)?),
        };
        let unbiased = variance.multiply(count / (count - 1.0).max(1.0))?;
        kept = Some([updated(&used[0], mean.clone())?, updated(&used[1], unbiased)?]);
        used = [mean, variance];
    }
    let y = batch_norm(x, axis, used.each_ref(), affine, epsilon)?;
    let statistics = kept.unwrap_or_else(|| used.clone()).into_iter().chain(used);
    outputs([y].into_iter().chain(statistics).chain([Array::scalar(0.0_f32)]))
}

/// The lengths of a block, and the margins for every axis of the input.
fn blocks(c: &Call) -> Result<(Vec<usize>, Vec<[i64; 2]>)> {
    let (x, block, mut margins) = (c.array(0)?, c.counts(1)?, margins(c, 2)?);
    if block.len() != margins.len() || block.len() >= x.ndim() || block.contains(&0) {
        bail!(
            Shape,
            "run",
            "blocks of {} do not fit shape {} or the margins",
            Tuple(&block),
            Tuple(x.shape())
        );
    }
    polyad_core::layout::checked_size("run", &block)?;
    margins.insert(0, [0; 2]);
    margins.resize(x.ndim(), [0; 2]);
    Ok((block, margins))
}

fn space_to_batch(c: &Call) -> Result<Array> {
    let (block, margins) = blocks(c)?;
    let x = pad(c.array(0)?, &margins, PadMode::Constant, None)?;
    let (batch, (space, rest)) = (x.shape()[0], x.shape()[1..].split_at(block.len()));
    let counts = Vec::from_iter(space.iter().zip(&block).map(|(len, side)| len / side));
    let pairs = Vec::from_iter(counts.iter().zip(&block).flat_map(|(&count, &side)| [count, side]));
    let within = Vec::from_iter((1..=block.len()).map(|axis| 2 * axis));
    let parts = x.reshape(&[&[batch], &pairs[..], rest].concat())?;
    let batch = batch.saturating_mul(block.iter().product());
    parts
        .moveaxis(within, Vec::from_iter(0..block.len()))?
        .reshape(&[&[batch], &counts[..], rest].concat())
}

fn batch_to_space(c: &Call) -> Result<Array> {
    let (x, (block, crops)) = (c.array(0)?, blocks(c)?);
    let (batch, (counts, rest)) =
        (x.shape()[0] / block.iter().product::<usize>(), x.shape()[1..].split_at(block.len()));
    let space =
        Vec::from_iter(counts.iter().zip(&block).map(|(count, &side)| count.saturating_mul(side)));
    let within = Vec::from_iter((1..=block.len()).map(|axis| 2 * axis));
    let parts = x.reshape(&[&block[..], &[batch], counts, rest].concat())?;
    let whole = parts
        .moveaxis(Vec::from_iter(0..block.len()), within)?
        .reshape(&[&[batch], &space[..], rest].concat())?;
    pad(
        &whole,
        &Vec::from_iter(crops.iter().map(|pair| pair.map(|crop| -crop))),
        PadMode::Constant,
        None,
    )
}
