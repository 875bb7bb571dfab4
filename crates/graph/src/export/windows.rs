//! Convolution and pooling.

use polyad_core::DType;
use polyad_core::primitive::{Window, WindowOp};

use super::builder::{Builder, Tensor, int, ints};

/// The result, of this `shape`. `None` if ONNX cannot express it: its operators take only floats.
pub(super) fn slide(
    b: &Builder,
    op: WindowOp,
    axes: &[Window],
    operands: &[Tensor],
    shape: &[usize],
) -> Option<Tensor> {
    let x = match &operands[0] {
        x if x.dtype.is_inexact() => b.widened(x),
        // A float holds each of these exactly.
        x if op == WindowOp::Max && x.dtype.itemsize() <= 4 => b.cast(x, DType::F64),
        _ => return None,
    };
    let each = |part: fn(&Window) -> usize| ints(axes.iter().map(part));
    let margins = |side: usize| axes.iter().map(move |window| window.padding[side]);
    let (taps, strides) = (("kernel_shape", each(|w| w.taps)), ("strides", each(|w| w.stride)));
    let dilations = ("dilations", each(|w| w.dilation));
    // onnxruntime's poolings take no margin that is as long as the window.
    let padded = |filler| {
        if margins(0).chain(margins(1)).all(|margin| margin == 0) {
            return x.name.clone();
        }
        let all =
            b.lengths([0, 1].into_iter().flat_map(|side| [0, 0].into_iter().chain(margins(side))));
        b.op("Pad", [&x, &all, &b.number(filler, x.dtype)], [])
    };
    Some(match op {
        WindowOp::Correlate { groups } => {
            let (pads, group) =
                (("pads", ints(margins(0).chain(margins(1)))), ("group", int(groups)));
            b.op("Conv", [&x, &b.widened(&operands[1])], [taps, strides, dilations, pads, group])
                .typed(x.dtype, shape)
        }
        WindowOp::Sum => {
            let means = b
                .op("AveragePool", [&padded(0.0)], [taps, strides, dilations])
                .typed(x.dtype, shape);
            b.with("Mul", &means, axes.iter().map(|window| window.taps as f64).product())
        }
        WindowOp::Max => {
            let least = operands[0].dtype.integer_range().map(|range| *range.start() as f64);
            let least = least.unwrap_or(if operands[0].dtype == DType::Bool {
                0.0
            } else {
                f64::NEG_INFINITY
            });
            b.op("MaxPool", [&padded(least)], [taps, strides, dilations]).typed(x.dtype, shape)
        }
    })
}
