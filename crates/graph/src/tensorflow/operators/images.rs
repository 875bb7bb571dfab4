//! Resizing images.

use polyad_array::Array;
use polyad_core::{DType, Result, Tuple, bail};

use crate::layers::indexing::iota;
use crate::layers::resize::{Filter, interpolated, nearest};
use crate::nodes::{Call, Operator, one};

const RESIZING: &str = "align_corners half_pixel_centers";

pub(super) const OPERATORS: &[Operator] = &[
    one("ResizeArea", 2, "align_corners", |c| resized(c, c.array(0)?.astype(DType::F32)?, by_area)),
    one("ResizeBicubic", 2, RESIZING, |c| {
        // TensorFlow's older form has another filter, and repeats the edges.
        let is_centred = c.flag("half_pixel_centers", false)?;
        let filter = Filter::Cubic(if is_centred { -0.5 } else { -0.75 });
        resized(c, c.array(0)?.astype(DType::F32)?, |x, axis, positions, _| {
            // It looks the weights up in a table of 1024 steps.
            let positions = positions.multiply(1024)?.round()?.divide(1024)?;
            interpolated(x, axis, &positions, (filter, 1.0), is_centred)
        })
    }),
    one("ResizeBilinear", 2, RESIZING, |c| {
        resized(c, c.array(0)?.astype(DType::F32)?, |x, axis, positions, _| {
            interpolated(x, axis, positions, (Filter::Linear, 1.0), false)
        })
    }),
    one("ResizeNearestNeighbor", 2, RESIZING, |c| {
        let is_rounded = c.flag("align_corners", false)? || c.flag("half_pixel_centers", false)?;
        let offset = if is_rounded { 0.5 } else { 0.0 };
        resized(c, c.array(0)?.clone(), |x, axis, at, _| {
            nearest(x, axis, &at.add(offset)?.floor()?)
        })
    }),
];

/// Resizes a batch of images, one axis at a time. `read` gives the values at some positions along
/// an axis, which are a given distance apart.
fn resized(
    c: &Call,
    mut x: Array,
    read: impl Fn(&Array, usize, &Array, f64) -> Result<Array>,
) -> Result<Array> {
    let ((_, shape), lengths) = (c.ranked::<4>(0)?, c.counts(1)?);
    if lengths.len() != 2 {
        bail!(Shape, "run", "the size {} is not a height and a width", Tuple(&lengths));
    }
    let shift = if c.flag("half_pixel_centers", false)? { 0.5 } else { 0.0 };
    for (axis, len) in (1..).zip(lengths) {
        let ends = usize::from(c.flag("align_corners", false)? && len > 1);
        // TensorFlow finds the positions in single precision, which decides the ties.
        let scale = shape[axis].saturating_sub(ends) as f32 / (len - ends) as f32;
        let positions = iota(len)?.astype(DType::F32)?.add(shift)?.multiply(scale)?;
        x = read(&x, axis, &positions.astype(DType::F64)?.subtract(shift)?, scale.into())?;
    }
    Ok(x)
}

/// The mean over each stretch of `width` that begins at one of the `starts`.
fn by_area(x: &Array, axis: usize, starts: &Array, width: f64) -> Result<Array> {
    let pixels =
        starts.floor()?.add(iota((width.ceil() as usize).saturating_add(1))?.expand_dims(1)?)?;
    let covered = pixels.add(1)?.minimum(starts.add(width)?)?.subtract(pixels.maximum(starts)?)?;
    let weights = covered.maximum(0)?.divide(width)?.astype(x.dtype())?;
    let shape = [weights.shape(), &vec![1; x.ndim() - axis - 1]].concat();
    nearest(x, axis, &pixels)?.multiply(weights.reshape(&shape)?)?.sum(axis)
}
