//! Activations and losses.

use polyad_array::Array;
use polyad_core::{DType, Result, Tuple, bail};

use crate::layers::activation::*;
use crate::layers::indexing::{along, one_hot};
use crate::layers::numeric::{precisely, requiring};
use crate::nodes::{Call, Operator, many, one, outputs};

pub(super) const OPERATORS: &[Operator] = &[
    one("Celu", 1, "alpha", |c| elu(c.array(0)?, c.float("alpha", 1.0)?, c.float("alpha", 1.0)?)),
    one("Elu", 1, "alpha", |c| elu(c.array(0)?, c.float("alpha", 1.0)?, 1.0)),
    one("GeGLU", 2, "approximate", |c| {
        precisely(c.array(0)?, |x| gelu(c, x)?.multiply(c.array(1)?))
    }),
    one("Gelu", 1, "approximate", |c| gelu(c, c.array(0)?)),
    one("HardSigmoid", 1, "alpha beta", |c| {
        hard_sigmoid(c.array(0)?, c.float("alpha", 0.2)?, c.float("beta", 0.5)?)
    }),
    one("HardSwish", 1, "", |c| {
        precisely(c.array(0)?, |x| x.multiply(hard_sigmoid(x, 1.0 / 6.0, 0.5)?))
    }),
    one("Hardmax", 1, "axis", |c| along_axis(c, hardmax)),
    one("LeakyRelu", 1, "alpha", |c| leaky_relu(c.array(0)?, c.float("alpha", 0.01)?)),
    one("LogSoftmax", 1, "axis", |c| along_axis(c, log_softmax)),
    one("Mish", 1, "", |c| precisely(c.array(0)?, |x| x.multiply(softplus(x)?.tanh()?))),
    one("NegativeLogLikelihoodLoss", 3, "ignore_index reduction", |c| loss(c, c.array(0)?)),
    one("PRelu", 2, "", prelu),
    one("Relu", 1, "", |c| relu(c.array(0)?)),
    one("Selu", 1, "alpha gamma", |c| {
        let [alpha, gamma] = if c.node.version < 6 { [1.6732, 1.0507] } else { SELU };
        selu(c.array(0)?, [c.float("alpha", alpha)?, c.float("gamma", gamma)?])
    }),
    one("Shrink", 1, "bias lambd", shrink),
    one("Softmax", 1, "axis", |c| along_axis(c, |x, axis| x.softmax(axis))),
    many("SoftmaxCrossEntropyLoss", 3, "ignore_index reduction", |c| {
        let log_probabilities = log_softmax(c.array(0)?, 1)?;
        outputs([loss(c, &log_probabilities)?, log_probabilities])
    }),
    one("Softplus", 1, "", |c| softplus(c.array(0)?)),
    one("Softsign", 1, "", |c| softsign(c.array(0)?)),
    one("SwiGLU", 2, "alpha", |c| {
        precisely(c.array(0)?, |x| swish(x, c.float("alpha", 1.0)?)?.multiply(c.array(1)?))
    }),
    one("Swish", 1, "alpha", |c| swish(c.array(0)?, c.float("alpha", 1.0)?)),
    one("ThresholdedRelu", 1, "alpha", |c| thresholded(c.array(0)?, c.float("alpha", 1.0)?)),
];

fn gelu(c: &Call, x: &Array) -> Result<Array> {
    if c.choice("approximate", &["none", "tanh"])? == "tanh" { tanh_gelu(x) } else { x.gelu() }
}

/// Before version 7, a vector holds a slope for each channel.
fn prelu(c: &Call) -> Result<Array> {
    let (x, mut slope) = (c.array(0)?, c.array(1)?.clone());
    if c.node.version < 7 && slope.ndim() == 1 {
        slope = along(&slope, 1, x.ndim())?;
    }
    x.greater(0)?.select(x, x.multiply(slope)?)
}

fn shrink(c: &Call) -> Result<Array> {
    let (bias, threshold) = (c.float("bias", 0.0)?, c.float("lambd", 0.5)?);
    precisely(c.array(0)?, |x| {
        let above = x.greater(threshold)?.select(x.subtract(bias)?, 0)?;
        x.less(-threshold)?.select(x.add(bias)?, above)
    })
}

/// Applies `function` along `axis`. Before version 13, it applies to all the axes from `axis` on,
/// flattened together.
fn along_axis(c: &Call, function: fn(&Array, usize) -> Result<Array>) -> Result<Array> {
    let x = c.array(0)?;
    if c.node.version >= 13 {
        return function(x, c.axis(-1, x.ndim())?);
    }
    let (outer, inner) = x.shape().split_at(c.axis(1, x.ndim())?);
    function(&x.reshape(&[outer, &[inner.iter().product()]].concat())?, outer.len())?
        .reshape(x.shape())
}

fn hardmax(x: &Array, axis: usize) -> Result<Array> {
    one_hot(&x.argmax(axis)?, x.shape()[axis], axis as i64, [false, true])?.astype(x.dtype())
}

/// The negative log-likelihood of the labels, with their weights. The classes run along axis 1.
fn loss(c: &Call, log_probabilities: &Array) -> Result<Array> {
    let labels = c.array(1)?.astype(DType::I64)?;
    if labels.ndim() + 1 != log_probabilities.ndim() {
        let (scores, labels) = (Tuple(log_probabilities.shape()), Tuple(labels.shape()));
        bail!(Shape, "run", "labels of shape {labels} do not fit scores of shape {scores}");
    }
    let ignored = c.optional_int("ignore_index")?;
    let counts = ignored.map_or(labels.equal(&labels), |ignored| labels.not_equal(ignored))?;
    let labels = counts.select(&labels, 0)?;
    let labels = requiring(&labels, &labels.greater_equal(0)?, "a label is negative")?;
    precisely(log_probabilities, |log_probabilities| {
        let one = Array::ones(&[], log_probabilities.dtype());
        let weights =
            counts.select(c.optional(2)?.map_or(one, |each| each.take(&labels, 0))?, 0)?;
        let picked = log_probabilities.take_along_axis(&labels.expand_dims(1)?, 1)?.squeeze(1)?;
        let losses = counts.select(picked.negative()?, 0)?.multiply(&weights)?;
        match c.choice("reduction", &["mean", "sum", "none"])? {
            "mean" => losses.sum(..)?.divide(weights.sum(..)?),
            "sum" => losses.sum(..),
            _ => Ok(losses),
        }
    })
}
