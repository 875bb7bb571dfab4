//! Convolution and pooling of `(batch, channels, space...)`, with margins that may be uneven.

use polyad_array::nn::{self, Convolution, Margins, Pooling};
use polyad_array::{Array, Index, PadMode, Slice};
use polyad_core::primitive::Window;
use polyad_core::{Result, Tuple, bail};

use super::indexing::pad;

/// The lengths of the spatial axes.
pub(crate) fn space(x: &Array) -> Result<&[usize]> {
    match x.shape() {
        [_, _, space @ ..] if !space.is_empty() => Ok(space),
        shape => bail!(Shape, "run", "shape {} is not (batch, channels, space...)", Tuple(shape)),
    }
}

/// "Same" padding: the margins that give one output position for each stride along an axis of
/// length `len`. If their total is odd, the extra element goes at the end.
pub(crate) fn same_margins(window: &Window, len: usize) -> [usize; 2] {
    let last_start = len.saturating_sub(1) / window.stride.max(1) * window.stride;
    let total = last_start.saturating_add(window.reach()).saturating_add(1).saturating_sub(len);
    [total / 2, total - total / 2]
}

fn each(windows: &[Window], part: impl Fn(&Window) -> usize) -> Vec<usize> {
    windows.iter().map(part).collect()
}

fn margins(windows: &[Window]) -> Margins {
    Margins::uneven(&*each(windows, |w| w.padding[0]), &*each(windows, |w| w.padding[1]))
}

pub(crate) fn conv(x: &Array, weights: &Array, groups: usize, windows: &[Window]) -> Result<Array> {
    let how = Convolution::new().groups(groups).padding(margins(windows));
    nn::conv(
        x,
        weights,
        how.stride(&*each(windows, |w| w.stride)).dilation(&*each(windows, |w| w.dilation)),
    )
}

pub(crate) fn pooling(windows: &[Window]) -> Pooling {
    let how = Pooling::new(&*each(windows, |w| w.kernel_len)).padding(margins(windows));
    how.stride(&*each(windows, |w| w.stride)).dilation(&*each(windows, |w| w.dilation))
}

/// The transpose of a convolution with these `windows` over axes of `lengths`. The weights are
/// `(channels of x, results / groups, kernel...)`.
pub(crate) fn conv_transpose(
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

/// For each output position of `window` on an axis of length `len`, the positions in the padded
/// axis that its kernel offsets read.
pub(crate) fn window_positions(window: &Window, len: usize) -> Result<Array> {
    let starts = super::indexing::iota(window.output_len("run", len)?)?.multiply(window.stride)?;
    starts.expand_dims(1)?.add(super::indexing::iota(window.kernel_len)?.multiply(window.dilation)?)
}
