//! `polyad.nn`.

use polyad::nn::{self, Convolution, Lengths, Margins, Pooling};
use polyad_core::{PerAxis, bail};
use pyo3::Borrowed;
use pyo3::prelude::*;

use crate::arguments::{Integers, axes, length};
use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Input, create};

exports!("nn" => conv max_pool avg_pool softmax log_softmax);

fn single(value: isize) -> Integers {
    Integers { values: [value].into_iter().collect(), is_single: true }
}

fn lengths(operation: &'static str, integers: &Integers) -> Result<Lengths> {
    Ok(integers.lengths(operation)?[..].into())
}

/// One number, or for each axis of space a number or a pair for before and after.
struct Padding(Vec<Integers>);

impl FromPyObject<'_, '_> for Padding {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(if object.len().is_ok() { object.extract()? } else { vec![object.extract()?] }))
    }
}

impl Padding {
    fn none() -> Self {
        Self(vec![single(0)])
    }

    fn margins(&self, operation: &'static str) -> Result<Margins> {
        let (mut before, mut after) = (PerAxis::new(), PerAxis::new());
        for entry in &self.0 {
            let (&[first @ last] | &[first, last]) = &entry.lengths(operation)?[..] else {
                bail!(
                    Value, operation, "an axis has {} margins", entry.values.len();
                    "give a number, or a pair for before and after"
                );
            };
            before.push(first);
            after.push(last);
        }
        Ok(Margins::uneven(&before[..], &after[..]))
    }
}

/// Slides each filter of `weight`, which is `(filters, channels / groups, window...)`, over `x`,
/// which is `(batch, channels, space...)`, and sums their products. As in PyTorch, the filters are
/// not flipped.
///
/// `stride`, `padding` and `dilation` are one number, or one for each axis of space. An axis's
/// padding may also be a pair, for before and after.
#[pyfunction]
#[pyo3(signature = (
    x, /, weight, bias=None, stride=single(1), padding=Padding::none(), dilation=single(1), groups=1
))]
#[pyo3(text_signature = "(x, /, weight, bias=None, stride=1, padding=0, dilation=1, groups=1)")]
fn conv(
    x: Input,
    weight: Input,
    bias: Option<Input>,
    stride: Integers,
    padding: Padding,
    dilation: Integers,
    groups: isize,
) -> Result<PyArray> {
    let how = Convolution::new()
        .stride(lengths("conv", &stride)?)
        .padding(padding.margins("conv")?)
        .dilation(lengths("conv", &dilation)?)
        .groups(length("conv", groups)?);
    let how = bias.iter().fold(how, |how, bias| how.bias(bias));
    let (py, x, weight) = (x.py(), &*x, &*weight);
    create(py, || nn::conv(x, weight, how))
}

fn pooling(
    operation: &'static str,
    window: Integers,
    stride: Option<Integers>,
    padding: Padding,
    dilation: Integers,
) -> Result<Pooling> {
    Ok(Pooling::new(lengths(operation, &window)?)
        .stride(lengths(operation, stride.as_ref().unwrap_or(&window))?)
        .padding(padding.margins(operation)?)
        .dilation(lengths(operation, &dilation)?))
}

/// The greatest value in each window of each channel of `x`, which is `(batch, channels, space...)`.
///
/// The options are as for `conv`, but the stride is by default the window's length.
#[pyfunction]
#[pyo3(signature = (x, /, kernel_size, stride=None, padding=Padding::none(), *, dilation=single(1)))]
#[pyo3(text_signature = "(x, /, kernel_size, stride=None, padding=0, *, dilation=1)")]
fn max_pool(
    x: Input,
    kernel_size: Integers,
    stride: Option<Integers>,
    padding: Padding,
    dilation: Integers,
) -> Result<PyArray> {
    let how = pooling("max_pool", kernel_size, stride, padding, dilation)?;
    x.compute(|x| nn::max_pool(x, how))
}

/// The mean of each window, as in `max_pool`. The padding counts as zeros if `count_include_pad`.
#[pyfunction]
#[pyo3(signature = (
    x, /, kernel_size, stride=None, padding=Padding::none(), *, dilation=single(1),
    count_include_pad=true
))]
#[pyo3(
    text_signature = "(x, /, kernel_size, stride=None, padding=0, *, dilation=1, count_include_pad=True)"
)]
fn avg_pool(
    x: Input,
    kernel_size: Integers,
    stride: Option<Integers>,
    padding: Padding,
    dilation: Integers,
    count_include_pad: bool,
) -> Result<PyArray> {
    let how = pooling("avg_pool", kernel_size, stride, padding, dilation)?;
    x.compute(|x| nn::avg_pool(x, how.count_padding(count_include_pad)))
}

macro_rules! normalisations {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (x, /, axis=Some(single(-1))), text_signature = "(x, /, axis=-1)")]
        fn $name(x: Input, axis: Option<Integers>) -> Result<PyArray> {
            x.compute(|x| x.$name(axes(axis)))
        }
    )*};
}

normalisations! {
    /// `exp(x)`, scaled to add up to 1 over `axis`, without overflow on the way.
    softmax;
    /// The logarithm of `softmax`, which stays finite where that underflows.
    log_softmax;
}
