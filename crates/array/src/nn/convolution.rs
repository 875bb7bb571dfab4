//! Convolution layers.

use polyad_core::primitive::{BinaryOp, Primitive, Window, WindowOp, Windowed};
use polyad_core::{DType, PerAxis, Result, Tuple, bail};

use super::steps::{Lengths, Margins, Steps, space, step_options};
use crate::Array;
use crate::apply::apply;
use crate::elementwise::binary;
use crate::view::lending;

/// The options of [`conv`]: by default a stride and a dilation of 1, one group, and no padding or
/// bias.
#[derive(Clone, Debug)]
#[must_use]
pub struct Convolution {
    steps: Steps,
    groups: usize,
    bias: Option<Array>,
}

impl Default for Convolution {
    fn default() -> Self {
        Self { steps: Steps::new(1.into()), groups: 1, bias: None }
    }
}

impl Convolution {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    step_options!();

    /// Splits the channels and the filters into this many consecutive groups. A filter reads only
    /// the channels of its own group. With a group for each channel, the convolution is depthwise.
    pub fn groups(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    /// A vector with a number to add to each filter's results.
    pub fn bias(self, bias: &Array) -> Self {
        Self { bias: Some(bias.clone()), ..self }
    }
}

/// Slides each filter of `weights`, which are `(filters, channels / groups, window...)`, over `x`,
/// and gives the sums of their products as `(batch, filters, output positions...)`.
///
/// As in every neural network library, the filters are not flipped. The padding is zero. Dtypes are
/// as in [`matmul`](Array::matmul).
///
/// # Errors
/// If the shapes or the options do not fit each other, or a window does not fit its padded axis.
///
/// ```
/// # use polyad::{nn::{self, Convolution}, prelude::*};
/// let (x, slope) = (array![[[1, 2, 4, 8, 16]]], array![[[-1, 1]]]);
/// assert_eq!(nn::conv(&x, &slope, Convolution::new())?, array![[[1, 2, 4, 8]]]);
/// let how = Convolution::new().stride(2).padding(1).bias(&array![10]);
/// assert_eq!(nn::conv(&x, &slope, how)?, array![[[11, 12, 18]]]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "conv1d", alias = "conv2d", alias = "conv3d", alias = "getConvolution")]
pub fn conv(x: &Array, weights: &Array, how: Convolution) -> Result<Array> {
    lending([x, weights], |[x, weights]| convolved(x, weights, how))
        .map_err(|error| error.during("conv"))
}

fn convolved(x: &Array, weights: &Array, how: Convolution) -> Result<Array> {
    let (Convolution { steps, groups, bias }, rank) = (how, space("conv", x)?.len());
    if weights.ndim() != x.ndim() {
        bail!(
            Shape, "conv", "weights of shape {} do not fit an input of shape {}",
            Tuple(weights.shape()), Tuple(x.shape());
            "give (filters, channels / groups, window...) for (batch, channels, space...)"
        );
    }
    if groups == 0 {
        bail!(Value, "conv", "there are 0 groups"; "use 1 or more");
    }
    let filters = weights.shape()[0];
    if let Some(bias) = bias.as_ref().filter(|bias| bias.shape() != [filters]) {
        bail!(
            Shape, "conv", "the bias has shape {}, for {filters} filters", Tuple(bias.shape());
            "give a vector with one number for each filter"
        );
    }
    let dtype =
        [weights].into_iter().chain(&bias).map(Array::dtype).fold(x.dtype(), DType::promote);
    let windows = steps.windows("conv", &weights.shape()[2..])?;
    let sums = correlated("conv", [x, weights], dtype, groups, &windows)?;
    let Some(bias) = bias else { return sums.astype(dtype) };
    let mut shape = PerAxis::from_elem(1, rank + 1);
    shape[0] = filters;
    binary(BinaryOp::Add, sums.into(), bias.reshape(&shape)?.into())?.astype(dtype)
}

/// The sums of products for a result of `dtype`. They may still be in a wider dtype.
pub(crate) fn correlated(
    operation: &'static str,
    [x, weights]: [&Array; 2],
    dtype: DType,
    groups: usize,
    axes: &[Window],
) -> Result<Array> {
    // Booleans are summed as floats, where a count of true products cannot wrap around to zero.
    let is_widened = matches!(dtype, DType::F16 | DType::BF16 | DType::Bool);
    let dtype = if is_widened { DType::F32 } else { dtype };
    let (x, weights) = (x.converted_once(dtype)?, weights.converted_once(dtype)?);
    let windowed = Windowed { op: WindowOp::Correlate { groups }, axes };
    apply(operation, Primitive::Windowed(windowed), &[(&x).into(), (&weights).into()])
}
