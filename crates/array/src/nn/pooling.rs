//! Pooling layers.

use polyad_core::primitive::{BinaryOp, Primitive, Window, WindowOp, Windowed};
use polyad_core::{DType, PerAxis, Result, Tuple, bail};

use super::steps::{Lengths, Margins, Steps, space, step_options};
use crate::apply::apply;
use crate::elementwise::binary;
use crate::reduce::mean_dtype;
use crate::{Array, keep};

/// The window of [`max_pool`] or [`avg_pool`], with its options. Plain lengths convert to one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Pooling {
    window: Lengths,
    steps: Steps,
    counts_padding: bool,
}

impl Pooling {
    /// A window of these lengths, which moves by its own length and has no padding.
    #[doc(alias = "kernel_size")]
    pub fn new(window: impl Into<Lengths>) -> Self {
        let window = window.into();
        Self { steps: Steps::new(window.clone()), window, counts_padding: true }
    }

    step_options!();

    /// Whether an average counts the padding, as zeros. By default it does.
    #[doc(alias = "count_include_pad")]
    pub fn count_padding(self, counts_padding: bool) -> Self {
        Self { counts_padding, ..self }
    }

    fn windows(&self, operation: &'static str, x: &Array) -> Result<PerAxis<Window>> {
        if x.dtype().is_complex() {
            bail!(DType, operation, "not defined for {}", x.dtype(); "pool `real`, `imag` or `abs`");
        }
        let space = space(operation, x)?;
        let kernel_shape = self.window.resolve(operation, "the window", space.len())?;
        let windows = self.steps.windows(operation, &kernel_shape)?;
        for (window, &len) in windows.iter().zip(space) {
            window.output_len(operation, len)?;
            if len == 0 || window.padding.iter().any(|&margin| margin > window.reach()) {
                bail!(
                    Value, operation, "with padding {}, a window of {} can lie wholly outside an \
                    axis of length {len}", Tuple(&window.padding), window.kernel_len;
                    "pad by less than the window"
                );
            }
        }
        Ok(windows)
    }
}

impl<L: Into<Lengths>> From<L> for Pooling {
    fn from(window: L) -> Self {
        Self::new(window)
    }
}

/// The greatest value in each window of each channel, or NaN if it has one. The padding is never
/// the greatest.
///
/// # Errors
/// If `x` is complex, a window does not fit its padded axis, or a whole window could lie in the
/// padding.
///
/// ```
/// # use polyad::{nn::{self, Pooling}, prelude::*};
/// let x = array![[[-1, -5, -3, -2, -7]]];
/// assert_eq!(nn::max_pool(&x, 2)?, array![[[-1, -2]]]);
/// assert_eq!(nn::max_pool(&x, Pooling::new(3).stride(2).padding(1))?, array![[[-1, -2, -2]]]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "max_pool1d", alias = "max_pool2d", alias = "max_pool3d")]
pub fn max_pool(x: &Array, how: impl Into<Pooling>) -> Result<Array> {
    greatest(x, &how.into()).map_err(|error| error.during("max_pool"))
}

/// The mean of each window of each channel. Of integers, it is `F64`.
///
/// # Errors
/// As for [`max_pool`].
///
/// ```
/// # use polyad::{nn::{self, Pooling}, prelude::*};
/// let (x, how) = (array![[[2.0, 4.0, 8.0]]], Pooling::new(2).padding(1));
/// assert_eq!(nn::avg_pool(&x, how.clone())?, array![[[1.0, 6.0]]]);
/// assert_eq!(nn::avg_pool(&x, how.count_padding(false))?, array![[[2.0, 6.0]]]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "avg_pool1d", alias = "avg_pool2d", alias = "avg_pool3d")]
pub fn avg_pool(x: &Array, how: impl Into<Pooling>) -> Result<Array> {
    average(x, &how.into()).map_err(|error| error.during("avg_pool"))
}

fn greatest(x: &Array, how: &Pooling) -> Result<Array> {
    let windows = how.windows("max_pool", x)?;
    if is_global(x, &windows) {
        return x.max(keep(Vec::from_iter(2..x.ndim())));
    }
    let dtype = if x.dtype().is_inexact() { x.dtype().promote(DType::F32) } else { x.dtype() };
    pooled("max_pool", WindowOp::Max, &x.converted_once(dtype)?, &windows)?.astype(x.dtype())
}

fn average(x: &Array, how: &Pooling) -> Result<Array> {
    let windows = how.windows("avg_pool", x)?;
    if is_global(x, &windows) {
        return x.mean(keep(Vec::from_iter(2..x.ndim())));
    }
    let result = mean_dtype(x.dtype());
    let dtype = result.promote(DType::F32);
    let totals = |x: &Array| pooled("avg_pool", WindowOp::Sum, x, &windows);
    let counts = if how.counts_padding {
        windows.iter().map(|window| window.kernel_len as f64).product::<f64>().into()
    } else {
        let one_channel = [&[1, 1], &x.shape()[2..]].concat();
        totals(&Array::ones(&[], x.spec_beside(dtype))?.broadcast_to(&one_channel)?)?.into()
    };
    binary(BinaryOp::Divide, totals(&x.converted_once(dtype)?)?.into(), counts)?.astype(result)
}

/// Whether one window holds exactly a channel, which makes the pooling a reduction.
fn is_global(x: &Array, windows: &[Window]) -> bool {
    let is_whole =
        |(window, &len): (&Window, &usize)| window.kernel_len == len && window.padding == [0; 2];
    windows.iter().zip(&x.shape()[2..]).all(is_whole)
}

fn pooled(operation: &'static str, op: WindowOp, x: &Array, axes: &[Window]) -> Result<Array> {
    apply(operation, Primitive::Windowed(Windowed { op, axes }), &[x.into()])
}
