//! Taking into a layer the nodes that follow it: scales and shifts by channel, a residual and an activation.

use polyad_array::Array;
use polyad_core::{DType, Result};
use polyad_infer::Activation;

use super::layer::Layer;
use super::packed::Packs;
use super::search::{ADD, Found, Index, float, inputs, int, is, is_channels_last};
use super::source::{Geometry, Source, by_channel};
use crate::layers::slices::is_plain;
use crate::nodes::{Action, Attribute, ModelNode};

/// A layer's result so far.
struct Chain<'a> {
    index: &'a Index<'a>,
    source: Source<'a>,
    members: Vec<usize>,
    value: &'a str,
    /// Whether it still holds a product's integers.
    is_integer: bool,
    /// In double precision, so that each is rounded once.
    scale: Array,
    bias: Array,
    /// The most axes of any constant that was taken in. The result must have as many.
    least_rank: usize,
    /// The names of a scale and of a residual that are known only in a run, or empty ones.
    given_scale: &'a str,
    residual: &'a str,
    activation: Activation,
}

pub(super) fn find(index: &Index, at: usize, packs: &Packs) -> Result<Option<Found>> {
    let Some((node, source)) =
        index.node(at).and_then(|node| Some((node, Source::of(index, node)?)))
    else {
        return Ok(None);
    };
    let vector = |x: &Option<Array>, neutral: f64| {
        x.as_ref().map_or(Ok(Array::scalar(neutral)), |x| x.astype(DType::F64))?.reshape(&[-1])
    };
    let output_zero = source.quantization.as_ref().and_then(|own| own.output_zero.clone());
    let mut chain = Chain {
        index,
        members: vec![at],
        value: &node.outputs[0],
        is_integer: source.quantization.is_some() && output_zero.is_none(),
        scale: vector(&source.scale, 1.0)?,
        bias: vector(&source.bias, 0.0)?,
        least_rank: 1,
        given_scale: "",
        residual: "",
        activation: Activation::Identity,
        source,
    };
    while output_zero.is_none()
        && chain.activation == Activation::Identity
        && let Some((user, next)) = index.only_user(chain.value)
        && chain.take(next).is_some()
    {
        chain.members.push(user);
        chain.value = &next.outputs[0];
    }
    let Chain { source, .. } = &chain;
    let layer = Layer {
        packed: packs.of(node, source)?,
        geometry: source.geometry.clone(),
        groups: source.groups,
        shape: source.weights.shape().into(),
        scale: source.by_filter(&chain.scale.astype(DType::F32)?)?,
        bias: source.by_filter(&chain.bias.astype(DType::F32)?)?,
        least_rank: chain.least_rank,
        is_integer: chain.is_integer,
        activation: chain.activation,
        output_zero,
    };
    let input_zero = source.quantization.as_ref().map_or("", |own| own.input_zero);
    let inputs =
        [&node.inputs[0], input_zero, chain.given_scale, chain.residual].map(String::from).into();
    Ok(Some(Found { kernel: Box::new(layer), inputs, members: chain.members }))
}

impl<'a> Chain<'a> {
    /// Takes in the `node` that uses the value, if it can.
    fn take(&mut self, node: &'a ModelNode) -> Option<()> {
        let is_first = node.inputs.first()? == self.value;
        if is(node, "Identity") {
            return is_first.then_some(());
        }
        if self.is_integer {
            let to_floats = matches!(node.attribute("to"), Some(&Attribute::Int(code)) if code == crate::onnx::code_of(DType::F32));
            return (is(node, "Cast") && to_floats).then(|| self.is_integer = false);
        }
        if let Action::Fused(fusion) = &node.action {
            self.activation = fusion.kernel.activation().filter(|_| is_first)?;
            return Some(());
        }
        self.residual.is_empty().then_some(())?;
        if is(node, "BatchNormalization FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3") {
            return is_first.then(|| self.take_batch_norm(node))?;
        }
        let [a, b] = inputs(node).filter(|[a, b]| a != b && [a, b].contains(&&self.value))?;
        let (other, trailing) = (if is_first { b } else { a }, self.source.trailing_axes());
        let Some(constant) = self.index.constant(other) else {
            let is_unscaled = self.source.quantization.is_some() && self.members.len() == 2;
            let is_scale = is(node, "Mul") && is_unscaled;
            let name = if is_scale { &mut self.given_scale } else { &mut self.residual };
            return (is_scale || is(node, ADD)).then(|| *name = other);
        };
        let vector = by_channel(constant, self.source.channels, trailing)
            .filter(|x| is_plain(x, &[DType::F32]))?;
        match node.operator.as_str() {
            "Add" | "AddV2" => self.bias = self.bias.add(vector).ok()?,
            "BiasAdd" if is_first && trailing == 0 && is_channels_last(node) => {
                self.bias = self.bias.add(vector).ok()?
            }
            "Sub" if is_first => self.bias = self.bias.subtract(vector).ok()?,
            "Mul" => self.scale_by(&vector)?,
            _ => return None,
        }
        self.least_rank = self.least_rank.max(constant.ndim());
        Some(())
    }

    /// An infinite factor is left alone, since a bias of zero would make NaN of it.
    fn scale_by(&mut self, factor: &Array) -> Option<()> {
        let (scale, bias) = (self.scale.multiply(factor).ok()?, self.bias.multiply(factor).ok()?);
        let is_finite = |x: &Array| x.astype(DType::F32)?.isfinite()?.all(..)?.item::<bool>();
        (is_finite(&scale).ok()? && is_finite(&bias).ok()?)
            .then(|| (self.scale, self.bias) = (scale, bias))
    }

    fn take_batch_norm(&mut self, node: &ModelNode) -> Option<()> {
        let is_frozen = match self.source.geometry {
            _ if is(node, "BatchNormalization") => {
                let is_on_axis_one = self.source.trailing_axes() > 0
                    || self.source.geometry == Geometry::Product(Some(2));
                is_on_axis_one
                    && node.results().count() == 1
                    && int(node, "training_mode", 0)? == 0
                    && int(node, "spatial", 1)? == 1
            }
            Geometry::ChannelsLast => is_channels_last(node) && int(node, "is_training", 1)? == 0,
            _ => false,
        };
        let epsilon =
            float(node, "epsilon", if is(node, "BatchNormalization") { 1e-5 } else { 1e-4 })?;
        let [_, names @ ..] = inputs::<5>(node).filter(|_| is_frozen)?;
        let [scale, shift, mean, variance] = names.map(|name| {
            let fits =
                |x: &&Array| is_plain(x, &[DType::F32]) && x.shape() == [self.source.channels];
            self.index.constant(name).filter(fits)?.astype(DType::F64).ok()
        });
        let gain = scale?.divide(variance?.add(epsilon).ok()?.sqrt().ok()?).ok()?;
        let shift = shift?.subtract(mean?.multiply(&gain).ok()?).ok()?;
        self.scale_by(&gain)?;
        self.bias = self.bias.add(shift).ok()?;
        Some(())
    }
}
