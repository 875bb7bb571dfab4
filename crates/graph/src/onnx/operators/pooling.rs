//! Pooling.

use polyad_array::{Array, PadMode, Reduction, keep, nn};
use polyad_core::primitive::Window;
use polyad_core::{DType, Order, Result, bail};

use super::convolution::{covered, windows};
use crate::Value;
use crate::layers::indexing::{Merge, iota, pad, scatter_tuples};
use crate::layers::numeric::{precisely, root};
use crate::layers::windows::{pooling, space, window_positions};
use crate::nodes::{Call, Operator, many, one, outputs};

const AVERAGE: &str = "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides";
const GREATEST: &str = "auto_pad ceil_mode dilations kernel_shape pads storage_order strides";

pub(super) const OPERATORS: &[Operator] = &[
    one("AveragePool", 1, AVERAGE, average_pool),
    one("GlobalAveragePool", 1, "", |c| c.array(0)?.mean(over_space(c)?)),
    one("GlobalLpPool", 1, "p", |c| norms(c, |powers| powers.sum(over_space(c)?))),
    one("GlobalMaxPool", 1, "", |c| c.array(0)?.max(over_space(c)?)),
    one("LpPool", 1, "auto_pad ceil_mode dilations kernel_shape p pads strides", |c| {
        let [_, windows] = pool_windows(c)?;
        let kernel_size = windows.iter().map(|window| window.kernel_len as f64).product::<f64>();
        norms(c, |powers| nn::avg_pool(powers, pooling(&windows))?.multiply(kernel_size))
    }),
    many("MaxPool", 1, GREATEST, max_pool),
    one("MaxUnpool", 3, "kernel_shape pads strides", max_unpool),
];

fn over_space(c: &Call) -> Result<Reduction> {
    Ok(keep(Vec::from_iter(2..2 + space(c.array(0)?)?.len())))
}

fn norms(c: &Call, total: impl FnOnce(&Array) -> Result<Array>) -> Result<Array> {
    let order = c.positive("p", 2)? as f64;
    precisely(c.array(0)?, |x| root(&total(&x.abs()?.pow(order)?)?, order))
}

/// The windows as the attributes state them, and the same windows with the extra padding that
/// `ceil_mode` asks for.
pub(crate) fn pool_windows(c: &Call) -> Result<[Vec<Window>; 2]> {
    let lengths = space(c.array(0)?)?;
    let stated = windows(c, &c.lengths("kernel_shape", lengths.len(), None)?, lengths)?;
    let mut all = stated.clone();
    if c.flag("ceil_mode", false)? && c.text("auto_pad")?.is_none_or(|rule| rule == "NOTSET") {
        for (window, &len) in all.iter_mut().zip(lengths) {
            let slack = window.padded(len).saturating_sub(window.reach() + 1);
            // No window starts in the last margin.
            let most = (len + window.padding[0]).div_ceil(window.stride);
            let output_len = (slack.div_ceil(window.stride) + 1).min(most);
            window.padding[1] = covered(window, output_len).saturating_sub(len + window.padding[0]);
        }
    }
    Ok([stated, all])
}

fn average_pool(c: &Call) -> Result<Array> {
    let ([stated, windows], counts_padding) =
        (pool_windows(c)?, c.flag("count_include_pad", false)?);
    precisely(c.array(0)?, |x| {
        let means = nn::avg_pool(x, pooling(&windows).count_padding(counts_padding))?;
        if !counts_padding || stated == windows {
            return Ok(means);
        }
        // PyTorch, which writes such models, and onnxruntime do not count the padding that
        // `ceil_mode` adds, but ONNX's reference does. PyTorch has no dilated average, so with
        // dilation nothing tells which is meant.
        if windows.iter().any(|window| window.dilation > 1) {
            bail!(
                Format, "run", "runtimes disagree on whether the margin that `ceil_mode` adds counts";
                "state it in `pads`"
            );
        }
        // Each mean is divided by the fraction of its window that counts.
        let (mut shape, mut beyond) = (vec![1, 1], windows.clone());
        for ((window, stated), &len) in beyond.iter_mut().zip(&stated).zip(space(x)?) {
            shape.push(stated.padded(len).min(window.padded(len)));
            window.padding = [0, window.padding[1].saturating_sub(stated.padding[1])];
        }
        means.divide(nn::avg_pool(&Array::ones(&shape, x.dtype())?, pooling(&beyond))?)
    })
}

fn max_pool(c: &Call) -> Result<Vec<Value>> {
    let (x, [_, windows]) = (c.array(0)?, pool_windows(c)?);
    let peaks = nn::max_pool(x, pooling(&windows))?;
    if !c.wants(1) {
        return outputs([peaks]);
    }
    let kernel_axes = Vec::from_iter((0..windows.len()).map(|axis| 3 + 2 * axis));
    let unfolded = |x: &Array, filler: Option<&Array>| {
        let margins = windows.iter().map(|window| window.padding.map(|margin| margin as i64));
        let margins = Vec::from_iter([[0; 2]; 2].into_iter().chain(margins));
        let mut patches = pad(x, &margins, PadMode::Constant, filler)?;
        for (axis, window) in windows.iter().enumerate().rev() {
            patches =
                patches.take(&window_positions(window, x.shape()[2 + axis])?, 2 + axis as isize)?;
        }
        Ok::<_, polyad_core::Error>(patches)
    };
    let positions = iota(x.size())?.reshape(x.shape())?;
    let (patches, never) = (unfolded(x, None)?, Array::scalar(i64::MAX));
    let is_peak =
        patches.equal(peaks.expand_dims(&kernel_axes[..])?)?.logical_or(patches.isnan()?)?;
    let mut firsts =
        is_peak.select(unfolded(&positions, Some(&never))?, &never)?.min(kernel_axes)?;
    if c.flag("storage_order", false)? {
        let by_columns = iota(space(x)?.iter().product())?.reshape_in(space(x)?, Order::F)?;
        let within = firsts.remainder(by_columns.size())?;
        firsts = firsts.subtract(&within)?.add(by_columns.reshape(&[-1])?.take(&within, 0)?)?;
    }
    outputs([peaks, firsts])
}

fn max_unpool(c: &Call) -> Result<Array> {
    let x = c.array(0)?;
    let pooled = space(x)?;
    let windows = windows(c, &c.lengths("kernel_shape", pooled.len(), None)?, pooled)?;
    let len =
        |(window, &count): (&Window, _)| covered(window, count).saturating_sub(window.padded(0));
    let shape = [&x.shape()[..2], &Vec::from_iter(windows.iter().zip(pooled).map(len))].concat();
    let shape = c.optional(2)?.map_or(Ok(shape), |_| c.counts(2))?;
    let zeros = Array::zeros(&shape, x.dtype())?.reshape(&[-1])?;
    let tuples = c.array(1)?.astype(DType::I64)?.expand_dims(-1)?;
    scatter_tuples(&zeros, &tuples, x, Merge::Last)?.reshape(&shape)
}
