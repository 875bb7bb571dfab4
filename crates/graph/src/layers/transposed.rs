//! Transposed convolutions, as ordinary ones.

use polyad_array::{Array, Index, PadMode, Slice};
use polyad_core::Result;
use polyad_core::primitive::Window;

use super::indexing::pad;
use super::windows::{conv, space};

/// The transpose of a convolution with these `windows` over axes of `lengths`. The weights are
/// `(channels of x, results / groups, kernel...)`.
pub(crate) fn conv_transpose(
    x: &Array,
    weights: &Array,
    groups: usize,
    windows: &[Window],
    lengths: &[usize],
) -> Result<Array> {
    if x.size() == 0 || weights.size() == 0 || windows.iter().any(|window| window.dilation > 1) {
        return by_spreading(x, weights, groups, windows, lengths);
    }
    let strides = Vec::from_iter(windows.iter().map(|window| window.stride));
    let (filters, own) =
        (phase_filters(weights, groups, &strides)?, phase_windows(windows, space(x)?, lengths));
    interleaved(&conv(x, &filters, groups, &own)?, groups, windows, lengths)
}

/// A *phase* is a result's position within a stride. The results of one phase meet only every so-manyth
/// weight, and are a plain convolution with those. These are the filters of each group, phase and result.
pub(crate) fn phase_filters(weights: &Array, groups: usize, strides: &[usize]) -> Result<Array> {
    let (kernel, [channels, results]) = (space(weights)?, [0, 1].map(|axis| weights.shape()[axis]));
    let taps =
        Vec::from_iter(kernel.iter().zip(strides).map(|(len, &stride)| len.div_ceil(stride)));
    let margins =
        kernel.iter().zip(strides).map(|(len, &stride)| [0, len.next_multiple_of(stride) - len]);
    let padded =
        weights.pad(&Vec::from_iter([[0; 2]; 2].into_iter().chain(margins)), PadMode::Constant)?;
    let pairs = taps.iter().zip(strides).flat_map(|(&taps, &stride)| [taps, stride]);
    let split = padded
        .reshape(&Vec::from_iter([groups, channels / groups, results].into_iter().chain(pairs)))?;
    let [tap_axes, phase_axes] =
        [3, 4].map(|first| Vec::from_iter((first..split.ndim()).step_by(2)));
    let order = [&[0], &phase_axes[..], &[2, 1], &tap_axes].concat();
    let filters = split.size() / (channels / groups * taps.iter().product::<usize>());
    split
        .flip(tap_axes)?
        .permute_dims(&order)?
        .reshape(&[&[filters, channels / groups], &taps[..]].concat())
}

/// The windows of the [`phase_filters`] over axes of `inputs`, which reach to the end of `lengths`.
pub(crate) fn phase_windows(
    windows: &[Window],
    inputs: &[usize],
    lengths: &[usize],
) -> Vec<Window> {
    let own = |((window, input), len): ((&Window, &usize), &usize)| {
        let kernel_len = window.kernel_len.div_ceil(window.stride);
        let needed = len.saturating_add(window.padding[0]).div_ceil(window.stride);
        Window {
            kernel_len,
            stride: 1,
            dilation: 1,
            padding: [kernel_len - 1, needed.saturating_sub(*input)],
        }
    };
    windows.iter().zip(inputs).zip(lengths).map(own).collect()
}

/// Puts each phase of the `sums` in its place. Where the channels lie last in memory, they stay so.
pub(crate) fn interleaved(
    sums: &Array,
    groups: usize,
    windows: &[Window],
    lengths: &[usize],
) -> Result<Array> {
    let (batch, rank, counts) = (sums.shape()[0], windows.len(), space(sums)?);
    let strides = Vec::from_iter(windows.iter().map(|window| window.stride));
    let channels = sums.shape()[1] / strides.iter().product::<usize>();
    let split =
        sums.reshape(&[&[batch, groups], &strides[..], &[channels / groups], counts].concat())?;
    let pairs = (0..rank).flat_map(|axis| [3 + rank + axis, 2 + axis]);
    let ordered =
        split.permute_dims(&Vec::from_iter([0].into_iter().chain(pairs).chain([1, 2 + rank])))?;
    let whole = counts.iter().zip(&strides).map(|(count, stride)| count * stride);
    let joined =
        ordered.reshape(&Vec::from_iter([batch].into_iter().chain(whole).chain([channels])))?;
    let kept = windows
        .iter()
        .zip(lengths)
        .map(|(window, len)| Index::from(window.padding[0]..window.padding[0] + len));
    joined.slice(&Vec::from_iter([Index::from(..)].into_iter().chain(kept)))?.moveaxis(-1, 1)
}

/// As [`conv_transpose`], with zeros between the inputs.
fn by_spreading(
    x: &Array,
    weights: &Array,
    groups: usize,
    windows: &[Window],
    lengths: &[usize],
) -> Result<Array> {
    let spread_len = |(window, len): (&Window, &usize)| {
        len.saturating_sub(1).saturating_mul(window.stride).saturating_add(1)
    };
    let spread_lengths = Vec::from_iter(windows.iter().zip(space(x)?).map(spread_len));
    let mut spread = Array::zeros(&[&x.shape()[..2], &spread_lengths].concat(), x.dtype())?;
    let steps = windows.iter().map(|window| Slice::from(..).step_by(window.stride).into());
    spread.slice_mut(&Vec::from_iter([Index::Ellipsis].into_iter().chain(steps)))?.assign(x)?;

    let margin = |((window, &len), &spread_len): ((&Window, &usize), &usize)| {
        let [reach, before, len] = [window.reach(), window.padding[0], len].map(|x| x as i64);
        [reach.saturating_sub(before), len.saturating_add(before) - spread_len as i64]
    };
    let margins = windows.iter().zip(lengths).zip(&spread_lengths).map(margin);
    let margins = Vec::from_iter([[0; 2]; 2].into_iter().chain(margins));
    let padded = pad(&spread, &margins, PadMode::Constant, None)?;

    let (kernel_shape, [channels, results]) =
        (space(weights)?, [0, 1].map(|axis| weights.shape()[axis]));
    let turned = weights
        .reshape(&[&[groups, channels / groups, results], kernel_shape].concat())?
        .swapaxes(1, 2)?
        .reshape(&[&[groups.saturating_mul(results), channels / groups], kernel_shape].concat())?
        .flip(Vec::from_iter(2..weights.ndim()))?;
    let plain = |window: &Window| Window { stride: 1, padding: [0; 2], ..*window };
    conv(&padded, &turned, groups, &Vec::from_iter(windows.iter().map(plain)))
}
