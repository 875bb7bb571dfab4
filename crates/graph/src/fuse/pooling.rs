//! Pooling of images whose channels lie last in memory, as a packed convolution leaves them.

use polyad_array::Array;
use polyad_core::primitive::Window;
use polyad_core::{DType, Order, Result};
use polyad_infer::Images;

use super::search::{Found, Index, Pattern, inputs, is, is_channels_last, is_onnx};
use crate::layers::slices::{elements, filled, is_plain};
use crate::nodes::{Call, Kernel};
use crate::{onnx, tensorflow};

/// The `channels` that `kernel` makes of `x`, which is `(batch, space..., channels)` with one or two axes of space.
pub(super) fn by_windows(
    name: &'static str,
    x: &Array,
    windows: &[Window],
    channels: usize,
    kernel: impl FnOnce(Images, &mut [f32]) -> Result<()>,
) -> Result<Array> {
    let (x, last) = (x.contiguous(Order::C)?, x.ndim() - 1);
    let (mut shape, mut plane) = (
        x.shape().to_vec(),
        [(Window { kernel_len: 1, stride: 1, dilation: 1, padding: [0; 2] }, 1, 1); 2],
    );
    for ((window, len), own) in
        windows.iter().zip(&mut shape[1..]).zip(&mut plane[2 - windows.len()..])
    {
        *own = (*window, *len, window.output_len("run", *len)?);
        *len = own.2;
    }
    let images = Images {
        values: elements(&x),
        shape: [plane[0].1, plane[1].1, shape[last]],
        windows: plane.map(|(window, ..)| window),
        output: plane.map(|(.., len)| len),
    };
    shape[last] = channels;
    filled(name, &shape, DType::F32, |out| kernel(images, out))
}

struct MaxPool;

impl Kernel for MaxPool {
    fn run(&self, c: &Call) -> Result<Option<Array>> {
        let x = c.array(0)?;
        let axis = if is_onnx(c.node) { 1 } else { -1 };
        if !is_plain(x, &[DType::F32]) || !(3..=4).contains(&x.ndim()) {
            return Ok(None);
        }
        let (x, last) = (x.moveaxis(axis, -1)?, x.ndim() - 1);
        let windows = match is_onnx(c.node) {
            true => onnx::pool_windows(c).map(|[_, all]| all)?,
            false => tensorflow::pool_windows(c, &x.shape()[1..last])?,
        };
        // Wider margins could leave a window empty, and the operator knows what that gives.
        let is_usual = |window: &Window| {
            window.dilation == 1 && window.padding.iter().all(|&margin| margin < window.kernel_len)
        };
        if x.strides()[last] != 1 || x.shape()[last] == 1 || !windows.iter().all(is_usual) {
            return Ok(None);
        }
        let peaks = by_windows("max_pool", &x, &windows, x.shape()[last], |images, out| {
            polyad_infer::max_pool(images, out);
            Ok(())
        })?;
        peaks.moveaxis(-1, axis).map(Some)
    }
}

pub(super) fn find(index: &Index, at: usize) -> Option<Found> {
    let (pattern, node) =
        Pattern::at(index, at).filter(|(_, node)| is(node, "MaxPool") && is_channels_last(node))?;
    Some(pattern.found(MaxPool, &inputs::<1>(node)?))
}
