//! Convolution and pooling of `(batch, channels, space...)`, with margins that may be uneven.

use polyad_array::Array;
use polyad_array::nn::{self, Convolution, Margins, Pooling};
use polyad_core::primitive::Window;
use polyad_core::{Result, Tuple, bail};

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

/// For each output position of `window` on an axis of length `len`, the positions in the padded
/// axis that its kernel offsets read.
pub(crate) fn window_positions(window: &Window, len: usize) -> Result<Array> {
    let starts = super::indexing::iota(window.output_len("run", len)?)?.multiply(window.stride)?;
    starts.expand_dims(1)?.add(super::indexing::iota(window.kernel_len)?.multiply(window.dilation)?)
}
