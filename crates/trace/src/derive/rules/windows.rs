//! Convolution and pooling.

use polyad_array::{Array, Index, PadMode, Padding, Slice};
use polyad_core::primitive::{ArrayOp, Window, WindowOp};
use polyad_core::{DType, Result};

use super::movement::zeros;
use super::{Step, perform};

pub(super) fn windowed(step: &mut Step, op: WindowOp, axes: &[Window], g: &Array) -> Result<()> {
    let shape = &step.ty(0).shape;
    if g.size() == 0 || shape.contains(&0) {
        return Ok(());
    }
    match op {
        WindowOp::Sum => step.give(0, || transposed(op, axes, &shape[2..], g, None)),
        WindowOp::Max => {
            let (x, y) = (step.input(0), step.output(0));
            step.give(0, || to_first_greatest(axes, x, y, g))
        }
        WindowOp::Correlate { groups } => {
            let (x, weights) = (step.input(0), step.input(1));
            step.give(0, || {
                let turned = exchanged(weights, groups, true)?.flip(Vec::from_iter(2..x.ndim()))?;
                transposed(op, axes, &shape[2..], g, Some(turned))
            })?;
            step.give(1, || by_weights(axes, groups, x, g))
        }
    }
}

/// A key that applies `along` to each axis of space.
fn in_space<T>(axes: impl IntoIterator<Item = T>, along: impl Fn(T) -> Slice) -> Vec<Index> {
    [Index::from(..); 2]
        .into_iter()
        .chain(axes.into_iter().map(|axis| along(axis).into()))
        .collect()
}

/// Swaps the first two axes within each of the `groups`. The groups divide the first axis if
/// `are_first`, and otherwise the second.
fn exchanged(x: &Array, groups: usize, are_first: bool) -> Result<Array> {
    let (a, b, space) = (x.shape()[0], x.shape()[1], &x.shape()[2..]);
    let (parts, axes, whole) = match are_first {
        true => ([groups, a / groups, b], [1, 2], [groups * b, a / groups]),
        false => ([a, groups, b / groups], [0, 2], [b / groups, groups * a]),
    };
    x.reshape(&[&parts[..], space].concat())?
        .swapaxes(axes[0], axes[1])?
        .reshape(&[&whole[..], space].concat())
}

/// The cotangent of an input that is `space` wide: `g`, spread by the stride, goes back through the
/// same operation.
fn transposed(
    op: WindowOp,
    axes: &[Window],
    space: &[usize],
    g: &Array,
    weights: Option<Array>,
) -> Result<Array> {
    let spread_len = |(window, places): (&Window, &usize)| (places - 1) * window.stride + 1;
    let lengths = Vec::from_iter(axes.iter().zip(&g.shape()[2..]).map(spread_len));
    let mut spread = g.clone();
    if lengths != g.shape()[2..] {
        spread = zeros(g.dtype(), &[&g.shape()[..2], &lengths].concat())?;
        spread
            .slice_mut(&in_space(axes, |window| Slice::from(..).step_by(window.stride)))?
            .assign(g)?;
    }
    // Margins that would be negative are left at zero, and the surplus is cut from the result.
    let back = |((window, len), spread_len): ((&Window, &usize), &usize)| {
        let before = window.padding[0];
        let padding =
            [window.reach().saturating_sub(before), (len + before).saturating_sub(*spread_len)];
        Window { stride: 1, padding, ..*window }
    };
    let windows = axes.iter().zip(space).zip(&lengths).map(back).collect();
    let kept = |(window, len): (&Window, &usize)| {
        let surplus = window.padding[0].saturating_sub(window.reach());
        Slice::from(surplus..surplus + len)
    };
    perform(ArrayOp::Windowed(op, windows), [spread].into_iter().chain(weights).collect())?
        .slice(&in_space(axes.iter().zip(space), kept))
}

/// The weights' cotangent is a correlation too: of `x` with `g` as the filters, summed over the batch.
fn by_weights(axes: &[Window], groups: usize, x: &Array, g: &Array) -> Result<Array> {
    let window = |(window, &kernel_len): (&Window, &usize)| Window {
        kernel_len,
        dilation: window.stride,
        stride: window.dilation,
        padding: window.padding,
    };
    let windows = axes.iter().zip(&g.shape()[2..]).map(window).collect();
    let sums = perform(
        ArrayOp::Windowed(WindowOp::Correlate { groups }, windows),
        vec![exchanged(x, groups, false)?, g.swapaxes(0, 1)?],
    )?;
    sums.slice(&in_space(axes, |window| (..window.kernel_len).into()))?.swapaxes(0, 1)
}

/// Gives each window's cotangent to the first of its greatest elements.
fn to_first_greatest(axes: &[Window], x: &Array, y: &Array, g: &Array) -> Result<Array> {
    let margins =
        Vec::from_iter([[0; 2]; 2].into_iter().chain(axes.iter().map(|window| window.padding)));
    // NaN equals nothing, so the padding is never chosen.
    let padded = x
        .stop_gradient()?
        .pad(&margins, Padding::from(PadMode::Constant).values(&[[f64::NAN; 2]]))?;
    let (mut sums, mut is_open) =
        (zeros(g.dtype(), padded.shape())?, Array::ones(&[], DType::Bool)?);
    let taps = polyad_core::Layout::contiguous(
        &Vec::from_iter(axes.iter().map(|window| window.kernel_len)),
        Default::default(),
    )?;
    for tap in taps.indices() {
        let key =
            in_space(axes.iter().zip(&tap).zip(&g.shape()[2..]), |((window, tap), places)| {
                let start = tap * window.dilation;
                Slice::from(start..start + (places - 1) * window.stride + 1).step_by(window.stride)
            });
        let is_first = padded.slice(&key)?.equal(y)?.logical_and(&is_open)?;
        sums.slice_mut(&key)?.try_add_assign(is_first.select(g, 0)?)?;
        is_open = is_open.logical_xor(is_first)?;
    }
    sums.slice(&in_space(axes.iter().zip(&x.shape()[2..]), |(window, len)| {
        (window.padding[0]..window.padding[0] + len).into()
    }))
}
