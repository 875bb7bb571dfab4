//! Resizing, and reading images at computed points.

use polyad_array::Array;
use polyad_core::layout::checked_size;
use polyad_core::primitive::Window;
use polyad_core::{DType, Result, Tuple, bail};

use super::convolution::{biased, windows};
use super::shape::axes;
use crate::layers::indexing::{iota, slice_along};
use crate::layers::numeric::{precisely, widened};
use crate::layers::resize::{Filter, interpolated, nearest, within};
use crate::layers::windows::{space, window_positions};
use crate::nodes::{Call, Operator, one};

const RESIZING: &str = "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside \
                        extrapolation_value keep_aspect_ratio_policy mode nearest_mode";
const TRANSFORMATIONS: &[&str] = &[
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "tf_half_pixel_for_nn",
    "align_corners",
    "asymmetric",
    "tf_crop_and_resize",
];

/// How near to halfway a position in single precision counts as a tie.
const TIE: f64 = 1e-6;

pub(super) const OPERATORS: &[Operator] = &[
    one("AffineGrid", 2, "align_corners", affine_grid),
    one("DeformConv", 5, "dilations group kernel_shape offset_group pads strides", deform_conv),
    one("GridSample", 2, "align_corners mode padding_mode", grid_sample),
    one("Resize", 4, RESIZING, resize).since(11),
    one("Upsample", 2, "mode", upsample).since(9),
];

/// The values of an input that decides a shape. `None` if the input is left out or empty.
fn reals(c: &Call, at: usize) -> Result<Option<Vec<f64>>> {
    let given =
        c.optional(at)?.filter(|x| (1..=2 * polyad_core::layout::MAX_RANK).contains(&x.size()));
    given.map(|x| x.astype(DType::F64)?.to_vec()).transpose()
}

/// How one axis is resized.
struct Scaling {
    axis: usize,
    /// The scale as a fraction, so that a position that is a whole number comes out as one.
    ratio: [f64; 2],
    len: usize,
    /// Whether the file gave the scale, in which case it has been rounded to single precision.
    is_rounded: bool,
}

impl Scaling {
    fn scale(&self) -> f64 {
        self.ratio[0] / self.ratio[1]
    }
}

fn scalings(c: &Call, scales: Option<Vec<f64>>, sizes: Option<Vec<f64>>) -> Result<Vec<Scaling>> {
    let (shape, is_sized) = (c.array(0)?.shape(), sizes.is_some());
    let (Some(numbers), None) = (if is_sized { (sizes, scales) } else { (scales, sizes) }) else {
        bail!(Format, "run", "it must have either scales or sizes");
    };
    if !numbers.iter().all(|number| (0.0..=f64::from(i32::MAX)).contains(number)) {
        bail!(Value, "run", "the scales or sizes {} are out of range", Tuple(&numbers));
    }
    let given = c.ints("axes")?.map_or((0..shape.len() as i64).collect(), Into::into);
    let axes = axes(Some(given), numbers.len(), shape.len())?;
    let ratios = axes.iter().zip(&numbers).map(|(&axis, size)| size / shape[axis] as f64);
    let common =
        match c.choice("keep_aspect_ratio_policy", &["stretch", "not_larger", "not_smaller"])? {
            "not_larger" => ratios.reduce(f64::min),
            "not_smaller" => ratios.reduce(f64::max),
            _ => None,
        };
    let scaling = |(axis, number): (usize, f64)| {
        let old = shape[axis] as f64;
        let (ratio, len) = match common {
            // The product is rounded to single precision, so that 10 times a scale of 0.7 comes to
            // 7.
            _ if !is_sized => ([number, 1.0], f64::from((old * number) as f32)),
            Some(scale) => ([scale, 1.0], old * scale + 0.5),
            None => ([number, old], number),
        };
        let len = if ratio[0] == ratio[1] { shape[axis] } else { len as usize };
        Scaling { axis, ratio, len, is_rounded: !is_sized }
    };
    Ok(axes.into_iter().zip(numbers).map(scaling).collect())
}

/// For each result along an axis that had `old` elements, the position that it is read from,
/// computed in `precision`.
fn sources(
    rule: &str,
    &Scaling { ratio: [to, from], len, .. }: &Scaling,
    old: usize,
    [low, high]: [f64; 2],
    precision: DType,
) -> Result<Array> {
    let (at, old, new) = (iota(len)?.astype(precision)?, old as f64, len as f64);
    let centred = || at.add(0.5)?.multiply(from)?.divide(to);
    match rule {
        "pytorch_half_pixel" | "align_corners" if len == 1 => Ok(at),
        "half_pixel" | "pytorch_half_pixel" => centred()?.subtract(0.5),
        "half_pixel_symmetric" => centred()?.add((old - new * from / to) / 2.0 - 0.5),
        "tf_half_pixel_for_nn" => centred(),
        "align_corners" => at.multiply(old - 1.0)?.divide(new - 1.0),
        "asymmetric" => at.multiply(from)?.divide(to),
        _ if len == 1 => at.add((low + high) / 2.0 * (old - 1.0)),
        _ => at.multiply((high - low) * (old - 1.0))?.divide(new - 1.0)?.add(low * (old - 1.0)),
    }?
    .astype(DType::F64)
}

fn resize(c: &Call) -> Result<Array> {
    let rule = c.choice("coordinate_transformation_mode", TRANSFORMATIONS)?;
    let rounding =
        c.choice("nearest_mode", &["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])?;
    resized(c, &scalings(c, reals(c, 2)?, reals(c, 3)?)?, rule, rounding)
}

fn upsample(c: &Call) -> Result<Array> {
    resized(c, &scalings(c, reals(c, 1)?, None)?, "asymmetric", "floor")
}

fn resized(c: &Call, scalings: &[Scaling], rule: &str, rounding: &str) -> Result<Array> {
    let filter = match c.choice("mode", &["nearest", "linear", "cubic"])? {
        "nearest" => None,
        "linear" => Some(Filter::Linear),
        _ => Some(Filter::Cubic(c.float("cubic_coeff_a", -0.75)?)),
    };
    let (dtype, crops) = (c.array(0)?.dtype(), rule == "tf_crop_and_resize");
    let region =
        if crops { reals(c, 1)?.filter(|ends| ends.len() == 2 * scalings.len()) } else { None };
    let mut x = c.array(0)?.clone();
    // PyTorch and onnxruntime copy an array whose shape stays, even if a scale is a little over 1.
    if !crops && scalings.iter().all(|scaling| scaling.len == x.shape()[scaling.axis]) {
        return Ok(x);
    }
    if filter.is_some() {
        x = if dtype.is_inexact() { widened(&x)? } else { x.astype(DType::F64)? };
    }
    for (at, scaling) in scalings.iter().enumerate() {
        let (axis, old) = (scaling.axis, x.shape()[scaling.axis]);
        let ends = match &region {
            Some(ends) => [ends[at], ends[scalings.len() + at]],
            None if crops => {
                bail!(Shape, "run", "`roi` must have a start and an end for each axis")
            }
            None => [0.0, 1.0],
        };
        if scaling.scale() == 1.0 && ends == [0.0, 1.0] {
            continue;
        }
        // In single precision a scale of 0.2 is a little more than 0.2, and 1 / 0.2 comes to 5 only
        // if the quotient is rounded to single precision too. That decides which element is
        // nearest.
        let is_single = filter.is_none() && scaling.is_rounded && old.max(scaling.len) <= 1 << 23;
        let (precision, half) = if is_single { (DType::F32, 0.5 + TIE) } else { (DType::F64, 0.5) };
        let positions = sources(rule, scaling, old, ends, precision)?;
        let narrowing = if c.flag("antialias", false)? && scaling.len > 0 {
            scaling.scale().min(1.0)
        } else {
            1.0
        };
        x = match (filter, rounding) {
            (Some(filter), _) => interpolated(
                &x,
                axis,
                &positions,
                (filter, narrowing),
                c.flag("exclude_outside", false)?,
            ),
            (None, "round_prefer_floor") => nearest(&x, axis, &positions.subtract(half)?.ceil()?),
            (None, "round_prefer_ceil") => nearest(&x, axis, &positions.add(half)?.floor()?),
            (None, "floor") => nearest(&x, axis, &positions.floor()?),
            (None, _) => nearest(&x, axis, &positions.ceil()?),
        }?;
        if crops {
            x = within(&x, axis, &positions, old, c.float("extrapolation_value", 0.0)?)?;
        }
    }
    match dtype.integer_range() {
        Some(range) if filter.is_some() => {
            x.round()?.clip(*range.start() as f64, *range.end() as f64)?.astype(dtype)
        }
        _ => x.astype(dtype),
    }
}

fn affine_grid(c: &Call) -> Result<Array> {
    let ((matrices, [batch, rank, _]), size) = (c.ranked(0)?, c.counts(1)?);
    if size.len() != rank + 2 {
        bail!(Shape, "run", "the size {} does not fit {rank} spatial axes", Tuple(&size));
    }
    let (lengths, is_aligned) = (&size[2..], c.flag("align_corners", false)?);
    precisely(matrices, |matrices| {
        let ramp = |(axis, &len): (usize, &usize)| {
            let end = if is_aligned { 1.0 } else { 1.0 - 1.0 / len.max(1) as f64 };
            let ramp = Array::linspace(-end, end, len, matrices.dtype())?;
            crate::layers::indexing::along(&ramp, axis, rank)?.broadcast_to(lengths)
        };
        // A point is `(x, y, ..., 1)`, and x runs along the last axis.
        let ones = Array::ones(lengths, matrices.dtype());
        let parts =
            lengths.iter().enumerate().rev().map(ramp).chain([ones]).collect::<Result<Vec<_>>>()?;
        let points = Array::stack(&parts, -1)?.reshape(&[-1, rank as isize + 1])?;
        points
            .matmul(&matrices.matrix_transpose()?)?
            .reshape(&[&[batch], lengths, &[rank]].concat())
    })
}

/// The most spatial axes that are interpolated at once, since each multiplies the number of
/// neighbours that are read.
const MOST_SAMPLED_AXES: usize = 4;

/// Samples `x`, which is `(batch, channels, space...)`, and gives `(batch, channels, count)`.
/// `points` has a `(batch, count)` array of coordinates for each spatial axis. `fold` maps a
/// neighbour's position onto its axis; a neighbour that is still outside counts as zero.
fn sampled(
    x: &Array,
    points: &[Array],
    filter: Option<Filter>,
    fold: impl Fn(&Array, usize) -> Result<Array>,
) -> Result<Array> {
    let lengths = space(x)?;
    if points.len() != lengths.len() || lengths.len() > MOST_SAMPLED_AXES {
        bail!(
            Shape,
            "run",
            "points on {} axes do not fit shape {}",
            points.len(),
            Tuple(x.shape())
        );
    }
    // For each neighbour: its position in the flattened image, its weight, and whether it is inside
    // the image.
    let mut neighbours =
        vec![(Array::scalar(0_i64), Array::ones(&[], x.dtype())?, Array::scalar(true))];
    for (point, &len) in points.iter().zip(lengths) {
        let radius = filter.map_or(0, Filter::radius) as i64;
        let mut next = Vec::new();
        for offset in (1 - radius).min(0)..=radius {
            let neighbour =
                if filter.is_some() { point.floor()?.add(offset)? } else { point.round()? };
            let weight = filter.map_or(neighbour.ones_like(), |filter| {
                filter.weights(&point.subtract(&neighbour)?)
            })?;
            let neighbour = fold(&neighbour, len)?;
            let is_inside = neighbour.greater_equal(0)?.logical_and(neighbour.less(len)?)?;
            let (index, weight) = (
                is_inside.select(&neighbour, 0)?.astype(DType::I64)?,
                is_inside.select(weight, 0)?,
            );
            for (position, share, is_read) in &neighbours {
                let position = position.multiply(len)?.add(&index)?;
                next.push((position, share.multiply(&weight)?, is_read.logical_and(&is_inside)?));
            }
        }
        neighbours = next;
    }
    let flat = x.reshape(&[x.shape()[0], x.shape()[1], lengths.iter().product()])?;
    let term = |(position, weight, is_read): &(Array, Array, Array)| {
        let values = flat.take_along_axis(&position.expand_dims(1)?, 2)?;
        // A weight of zero would not hide a NaN or an infinity.
        is_read.expand_dims(1)?.select(values, 0)?.multiply(weight.expand_dims(1)?)
    };
    Array::add_n(&neighbours.iter().map(term).collect::<Result<Vec<_>>>()?)
}

fn grid_sample(c: &Call) -> Result<Array> {
    let (x, grid, is_aligned) =
        (c.array(0)?, widened(c.array(1)?)?, c.flag("align_corners", false)?);
    let lengths = space(x)?;
    if grid.ndim() != x.ndim()
        || grid.shape()[0] != x.shape()[0]
        || grid.shape()[x.ndim() - 1] != lengths.len()
    {
        bail!(
            Shape,
            "run",
            "a grid of shape {} does not fit shape {}",
            Tuple(grid.shape()),
            Tuple(x.shape())
        );
    }
    let filter = match c.choice("mode", &["linear", "bilinear", "nearest", "cubic", "bicubic"])? {
        "nearest" => None,
        "linear" | "bilinear" => Some(Filter::Linear),
        _ => Some(Filter::Cubic(-0.75)),
    };
    let padding = c.choice("padding_mode", &["zeros", "border", "reflection"])?;
    let overhang = if is_aligned { 0.0 } else { 0.5 };
    let span = |len: usize| len as f64 - 1.0 + 2.0 * overhang;
    let fold = |position: &Array, len: usize| match padding {
        "zeros" => Ok(position.clone()),
        "reflection" if span(len) > 0.0 => {
            let phase = position.add(overhang)?.remainder(2.0 * span(len))?;
            phase.subtract(span(len))?.abs()?.negative()?.add(span(len) - overhang)
        }
        _ => position.clip(0.0, len as f64 - 1.0),
    };
    // The cubic filter folds each neighbour's position, and the other filters fold the point
    // itself.
    let is_cubic = matches!(filter, Some(Filter::Cubic(_)));
    let fold_neighbour = |neighbour: &Array, len| {
        if is_cubic { fold(neighbour, len) } else { Ok(neighbour.clone()) }
    };
    let output_shape = &grid.shape()[1..x.ndim() - 1];
    let point = |(part, &len): (&Array, &usize)| {
        let point = part.add(1)?.multiply(span(len) / 2.0)?.subtract(overhang)?;
        let point = match padding {
            _ if is_cubic => point,
            "reflection" => fold(&point, len)?.clip(0.0, len as f64 - 1.0)?,
            _ => fold(&point, len)?,
        };
        point.reshape(&[x.shape()[0], output_shape.iter().product()])
    };
    let points =
        grid.unstack(-1)?.iter().rev().zip(lengths).map(point).collect::<Result<Vec<_>>>()?;
    precisely(x, |x| {
        sampled(x, &points, filter, fold_neighbour)?
            .reshape(&[&x.shape()[..2], output_shape].concat())
    })
}

fn deform_conv(c: &Call) -> Result<Array> {
    let (x, weights) = (widened(c.array(0)?)?, c.array(1)?);
    let (lengths, kernel_shape) = (space(&x)?, space(weights)?);
    let (windows, rank) = (windows(c, kernel_shape, lengths)?, lengths.len());
    let output_shape =
        windows.iter().zip(lengths).map(|(window, &len)| window.output_len("run", len));
    let output_shape = output_shape.collect::<Result<Vec<_>>>()?;
    let (kernel_size, count) =
        (checked_size("run", kernel_shape)?, checked_size("run", &output_shape)?);
    let ([batch, channels], filters) = ([0, 1].map(|axis| x.shape()[axis]), weights.shape()[0]);
    let (groups, sets) = (c.positive("group", 1)?, c.positive("offset_group", 1)?);
    // Each set of channels that shares its offsets is treated as an image of its own.
    let (images, reads) =
        (checked_size("run", &[batch, sets])?, checked_size("run", &[kernel_size, count])?);
    let offsets = widened(c.array(2)?)?.reshape(&[images, kernel_size, rank, count])?;
    let point = |(axis, window): (usize, &Window)| {
        let mut shape = vec![1; 2 * rank];
        (shape[axis], shape[rank + axis]) = (kernel_shape[axis], output_shape[axis]);
        let plain = window_positions(window, lengths[axis])?.t().subtract(window.padding[0])?;
        let plain = plain
            .reshape(&shape)?
            .broadcast_to(&[kernel_shape, &output_shape].concat())?
            .astype(x.dtype())?;
        slice_along(&offsets, 2, axis)?.reshape(&[images, reads])?.add(plain.reshape(&[reads])?)
    };
    let points = windows.iter().enumerate().map(point).collect::<Result<Vec<_>>>()?;
    let by_sets = x.reshape(&[&[images, channels / sets], lengths].concat())?;
    let mut columns =
        sampled(&by_sets, &points, Some(Filter::Linear), |neighbour, _| Ok(neighbour.clone()))?;
    if let Some(mask) = c.optional(4)? {
        columns = columns.multiply(mask.reshape(&[images, 1, reads])?)?;
    }
    let depth = checked_size("run", &[channels / groups, kernel_size])?;
    let sums = weights
        .reshape(&[groups, filters / groups, depth])?
        .matmul(&columns.reshape(&[batch, groups, depth, count])?)?;
    biased(c, 3, sums.reshape(&[&[batch, filters], &output_shape[..]].concat())?)?
        .astype(c.array(0)?.dtype())
}
