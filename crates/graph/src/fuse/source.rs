//! Reading a product or a convolution from its node.

use polyad_array::Array;
use polyad_core::{DType, Order, Result};

use super::search::{Index, float, int, is_channels_last, is_onnx};
use crate::layers::indexing::along;
use crate::layers::slices::is_plain;
use crate::layers::transposed::phase_filters;
use crate::nodes::{Action, Attribute, ModelNode};

pub(super) const BYTES: [DType; 2] = [DType::U8, DType::I8];

/// How a layer's rows come from its input.
#[derive(Clone, PartialEq)]
pub(super) enum Geometry {
    /// The input's rows, if it has this rank, or any.
    Product(Option<usize>),
    /// ONNX's convolution, whose channels are axis 1.
    Conv,
    /// TensorFlow's, whose channels are last.
    ChannelsLast,
    /// ONNX's transposed convolution, with a kernel of this shape.
    Transposed(Vec<usize>),
}

/// A product or a convolution with constant weights, as its node gives it.
pub(super) struct Source<'a> {
    pub geometry: Geometry,
    pub groups: usize,
    /// `(filters, channels / groups, kernel...)`.
    pub weights: Array,
    /// The results' channels. A transposed convolution has several filters for each.
    pub channels: usize,
    /// What multiplies the sums and what is then added, if either is there. They vary only by channel.
    pub scale: Option<Array>,
    pub bias: Option<Array>,
    pub quantization: Option<Quantization<'a>>,
}

pub(super) struct Quantization<'a> {
    /// The name of the input's zero point, or an empty one.
    pub input_zero: &'a str,
    pub weight_zeros: Option<&'a Array>,
    pub biases: Option<&'a Array>,
    /// The result's zero point, if it is quantised again.
    pub output_zero: Option<Array>,
}

/// `x` as a vector of one value or of `len`, if it is such and varies only along the axis that has
/// `trailing` more after it.
pub(super) fn by_channel(x: &Array, len: usize, trailing: usize) -> Option<Array> {
    let varies_there = x.size() == len && x.shape().iter().nth_back(trailing) == Some(&len);
    (x.size() == 1 || varies_there).then(|| x.reshape(&[-1]).ok())?
}

impl<'a> Source<'a> {
    pub(super) fn of(index: &Index<'a>, node: &'a ModelNode) -> Option<Self> {
        matches!(node.action, Action::Operator(_)).then_some(())?;
        let name = |at: usize| node.inputs.get(at).map_or("", String::as_str);
        let constant =
            |at, dtypes: &[DType]| index.constant(name(at)).filter(|x| is_plain(x, dtypes));
        let floats = |at| constant(at, &[DType::F32]);
        // `None` if the input is there but does not suit.
        let optional = |at, dtypes: &[DType]| {
            if name(at).is_empty() { Some(None) } else { constant(at, dtypes).map(Some) }
        };
        let groups = usize::try_from(int(node, "group", 1)?).ok().filter(|&groups| groups > 0)?;
        let plain = |geometry, groups, weights: Array| {
            let (channels, is_product) =
                (*weights.shape().first()?, matches!(geometry, Geometry::Product(_)));
            let fits = weights.ndim() >= 2
                && is_product == (weights.ndim() == 2)
                && channels.is_multiple_of(groups);
            fits.then_some(Self {
                geometry,
                groups,
                weights,
                channels,
                scale: None,
                bias: None,
                quantization: None,
            })
        };
        let product = |rank, weights: &Array, is_transposed| {
            plain(
                Geometry::Product(rank),
                1,
                if is_transposed { weights.clone() } else { weights.t() },
            )
        };
        let biased = |source: Self| {
            let bias = optional(2, &[DType::F32])?;
            bias.is_none_or(|bias| bias.shape() == [source.channels])
                .then_some(Self { bias: bias.cloned(), ..source })
        };
        let quantized = |at: usize| match node.operator.contains("Conv") {
            true => plain(Geometry::Conv, groups, constant(at, &BYTES)?.clone()),
            false => product(None, constant(at, &BYTES)?, false),
        };
        let source = match node.operator.as_str() {
            "MatMul" if is_onnx(node) => product(None, floats(1)?, false)?,
            "MatMul" if int(node, "transpose_a", 0)? == 0 => {
                product(Some(2), floats(1)?, int(node, "transpose_b", 0)? != 0)?
            }
            "Gemm" if int(node, "transA", 0)? == 0 && float(node, "beta", 1.0)? == 1.0 => {
                let source = product(Some(2), floats(1)?, int(node, "transB", 0)? != 0)?;
                let bias = optional(2, &[DType::F32])?;
                bias.is_none_or(|bias| bias.ndim() <= 2).then_some(())?;
                Self {
                    scale: Some(Array::scalar(float(node, "alpha", 1.0)?)),
                    bias: bias.cloned(),
                    ..source
                }
            }
            "Conv" => biased(plain(Geometry::Conv, groups, floats(1)?.clone())?)?,
            "ConvTranspose" => {
                let weights = floats(1).filter(|weights| weights.ndim() > 2)?;
                let (kernel, channels) =
                    (weights.shape()[2..].to_vec(), weights.shape()[1].checked_mul(groups)?);
                let [strides, dilations] =
                    ["strides", "dilations"].map(|name| steps(node, name, &kernel));
                dilations?.iter().all(|&dilation| dilation == 1).then_some(())?;
                let filters = phase_filters(weights, groups, &strides?).ok()?;
                biased(Self { channels, ..plain(Geometry::Transposed(kernel), groups, filters)? })?
            }
            "Conv2D" | "Conv3D" if is_channels_last(node) => {
                plain(Geometry::ChannelsLast, 1, floats(1)?.moveaxis([-1, -2], [0, 1]).ok()?)?
            }
            "DepthwiseConv2dNative" if is_channels_last(node) => {
                let &[height, width, channels, each] = floats(1)?.shape() else { return None };
                let weights = floats(1)?.reshape(&[height, width, 1, channels * each]).ok()?;
                plain(Geometry::ChannelsLast, channels, weights.moveaxis([-1, -2], [0, 1]).ok()?)?
            }
            "MatMulInteger" | "ConvInteger" => {
                let own = Quantization {
                    input_zero: name(2),
                    weight_zeros: optional(3, &BYTES)?,
                    biases: None,
                    output_zero: None,
                };
                Self { quantization: Some(own), ..quantized(1)? }
            }
            "QLinearMatMul" | "QLinearConv" => {
                let single = |x: &Array| x.reshape(&[0_usize; 0]).ok();
                let scale = single(floats(1)?)?
                    .multiply(floats(4)?)
                    .ok()?
                    .divide(single(floats(6)?)?)
                    .ok()?;
                let own = Quantization {
                    input_zero: name(2),
                    weight_zeros: optional(5, &BYTES)?,
                    biases: optional(8, &[DType::I32])?,
                    output_zero: Some(single(constant(7, &BYTES)?)?),
                };
                (scale.ndim() <= 1).then_some(())?;
                Self { scale: Some(scale), quantization: Some(own), ..quantized(3)? }
            }
            _ => return None,
        };
        let integers =
            source.quantization.iter().flat_map(|own| [own.weight_zeros, own.biases]).flatten();
        let fits = |x: &Array| by_channel(x, source.channels, 0).is_some();
        let are_vectors = integers.into_iter().all(|x| x.ndim() <= 1 && fits(x));
        (are_vectors && source.scale.iter().chain(&source.bias).all(fits)).then_some(source)
    }

    /// The number of the result's axes that follow its channels.
    pub(super) fn trailing_axes(&self) -> usize {
        match self.geometry {
            Geometry::Product(_) | Geometry::ChannelsLast => 0,
            Geometry::Conv | Geometry::Transposed(_) => self.weights.ndim() - 2,
        }
    }

    /// A vector with a value for each channel, or one for all, as one for each filter.
    pub(super) fn by_filter(&self, vector: &Array) -> Result<Array> {
        let (groups, each) = (self.groups, self.channels / self.groups);
        let channels =
            along(vector, 0, 1)?.broadcast_to(&[self.channels])?.reshape(&[groups, 1, each])?;
        let phases = self.weights.shape()[0] / self.channels;
        channels.broadcast_to(&[groups, phases, each])?.reshape(&[-1])?.contiguous(Order::C)
    }
}

/// The strides or the dilations along the axes of a `kernel`, if none is longer than that.
fn steps(node: &ModelNode, name: &str, kernel: &[usize]) -> Option<Vec<usize>> {
    match node.attribute(name) {
        None => Some(vec![1; kernel.len()]),
        Some(Attribute::Ints(steps)) if steps.len() == kernel.len() => {
            let step = |(&step, len): (&i64, &usize)| {
                usize::try_from(step).ok().filter(|step| (1..=*len).contains(step))
            };
            steps.iter().zip(kernel).map(step).collect()
        }
        _ => None,
    }
}
