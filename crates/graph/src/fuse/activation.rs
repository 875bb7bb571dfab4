//! Activations, whether they are one operator or are written out.

use std::f32::consts::FRAC_1_SQRT_2;

use polyad_array::Array;
use polyad_core::{DType, Result};
use polyad_infer::Activation;

use super::search::{ADD, Found, Index, Pattern, float, inputs, is, is_onnx, text};
use crate::layers::slices::{is_plain, mapped};
use crate::nodes::{Call, Kernel, ModelNode};

pub(super) fn activated(x: &Array, activation: Activation) -> Result<Array> {
    match activation {
        Activation::Identity => Ok(x.clone()),
        _ => mapped("activation", x, DType::F32, |x, out| activation.map(x, out)),
    }
}

impl Kernel for Activation {
    fn run(&self, c: &Call) -> Result<Option<Array>> {
        let x = c.array(0)?;
        (is_plain(x, &[DType::F32]) && x.ndim() > 0).then(|| activated(x, *self)).transpose()
    }

    fn activation(&self) -> Option<Activation> {
        Some(*self)
    }
}

pub(super) fn find(index: &Index, at: usize) -> Option<Found> {
    let (mut pattern, node) = Pattern::at(index, at)?;
    let (x, activation) = match is(node, "Mul") {
        true => pattern.either(inputs(node)?, |own, a, b| {
            own.attempt(|own| swish(own, a, b)).or_else(|| gelu(own, a, b))
        })?,
        false => (node.inputs.first()?.as_str(), of_operator(index, node)?),
    };
    Some(pattern.found(activation, &[x]))
}

fn of_operator(index: &Index, node: &ModelNode) -> Option<Activation> {
    Some(match (node.operator.as_str(), &node.inputs[..]) {
        ("Clip", [_, low, high]) if node.attributes.is_empty() => {
            Activation::Clip(index.number(low)?, index.number(high)?)
        }
        ("Gelu", _) if text(node, "approximate", "none")? == "none" => Activation::Gelu,
        ("HardSwish", _) => Activation::HardSwish,
        ("LeakyRelu", _) => {
            Activation::Leaky(float(node, "alpha", if is_onnx(node) { 0.01 } else { 0.2 })?)
        }
        ("Relu", _) => Activation::Clip(0.0, f32::INFINITY),
        ("Relu6", _) => Activation::Clip(0.0, 6.0),
        ("Sigmoid", _) => Activation::Sigmoid,
        ("Tanh", _) => Activation::Tanh,
        _ => return None,
    })
}

/// `x * sigmoid(x)`.
fn swish<'a>(
    pattern: &mut Pattern<'a>,
    x: &'a str,
    gate: &'a str,
) -> Option<(&'a str, Activation)> {
    (pattern.inputs(gate, "Sigmoid")? == [x]).then_some((x, Activation::Swish))
}

/// The product of `x`, a half and `1 + erf(x / sqrt(2))`, of which any two make the `pair`.
fn gelu<'a>(
    pattern: &mut Pattern<'a>,
    pair: &'a str,
    third: &'a str,
) -> Option<(&'a str, Activation)> {
    let [a, b] = pattern.inputs(pair, "Mul")?;
    let with_half = |pattern: &mut Pattern<'a>, half: &str, others| {
        (pattern.index.number(half)? == 0.5).then_some(())?;
        pattern.either(others, |own, x, gate| {
            let (erf, one) = own.with_number(gate, ADD)?;
            let [argument] = own.inputs(erf, "Erf")?;
            let (source, factor) = own.scaled(argument)?;
            (one == 1.0 && source == x && (factor - FRAC_1_SQRT_2).abs() <= f32::EPSILON)
                .then_some(x)
        })
    };
    let ways = [(a, [b, third]), (b, [a, third]), (third, [a, b])];
    let x = ways.into_iter().find_map(|(half, others)| with_half(pattern, half, others))?;
    Some((x, Activation::GeluByErf))
}
