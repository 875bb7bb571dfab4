//! Constants, and operators that change shapes or move elements about.

use polyad_array::{Array, PadMode};
use polyad_core::{DType, Layout, Result, Tuple, bail, error, resolve_axis};

use super::dtype;
use crate::Value;
use crate::layers::indexing::{self, depth_to_space, reverse_sequences, space_to_depth, stepping};
use crate::layers::numeric::{range, vector_of};
use crate::nodes::{ANY, Attribute, Call, Operator, many, one, outputs};

const CONSTANTS: &str = "sparse_value value value_float value_floats value_int value_ints";

pub(super) const OPERATORS: &[Operator] = &[
    one("CenterCropPad", 2, "axes", center_crop_pad),
    one("Concat", ANY, "axis", |c| Array::concat(&c.arrays(0)?, c.int("axis", None)? as isize)),
    one("Constant", 0, CONSTANTS, constant),
    one("ConstantOfShape", 1, "value", |c| {
        let value = c.tensor("value")?.map_or(Array::scalar(0.0_f32), Array::clone);
        value.reshape(&[0_usize; 0])?.broadcast_to(&c.counts(0)?)
    }),
    one("DepthToSpace", 1, "blocksize mode", |c| blocks(c, depth_to_space)),
    one("Expand", 2, "", |c| {
        let x = c.array(0)?;
        x.broadcast_to(&Layout::broadcast_shapes(&[x.shape(), &c.counts(1)?])?)
    }),
    one("EyeLike", 1, "dtype k", |c| {
        let (x, [rows, columns]) = c.ranked(0)?;
        Array::eye(rows, columns, c.int("k", 0)? as isize, dtype(c, "dtype", x.dtype())?)
    }),
    one("Flatten", 1, "axis", flatten),
    many("Identity", 1, "", |c| Ok(vec![c.value(0).clone()])),
    one("Pad", 4, "mode pads value", pad),
    one("Range", 3, "stash_type", |c| {
        // For 16-bit floats, the count is always computed in single precision.
        let precision = if c.array(0)?.dtype().itemsize() > 2 { DType::F64 } else { DType::F32 };
        range(&c.scalar(0)?, &c.scalar(1)?, &c.scalar(2)?, precision)
    }),
    one("Reshape", 2, "allowzero", reshape),
    one("ReverseSequence", 2, "batch_axis time_axis", |c| {
        reverse_sequences(
            c.array(0)?,
            c.array(1)?,
            [c.int("time_axis", 0)?, c.int("batch_axis", 1)?],
        )
    }),
    one("Shape", 1, "start end", |c| {
        let part = stepping(c.optional_int("start")?, c.optional_int("end")?, 1);
        vector_of(c.array(0)?.shape(), DType::I64)?.slice(&[part])
    }),
    one("Size", 1, "", |c| Ok(Array::scalar(c.array(0)?.size() as i64))),
    one("Slice", 5, "starts ends axes", slice),
    one("SpaceToDepth", 1, "blocksize mode", |c| blocks(c, space_to_depth)),
    many("Split", 2, "axis num_outputs split", split),
    one("Squeeze", 2, "axes", |c| match c.numbers_or_attribute(1, "axes")? {
        Some(axes) if !axes.is_empty() => c.array(0)?.squeeze(axes),
        _ => c.array(0)?.squeeze(..),
    }),
    one("Tile", 2, "", |c| c.array(0)?.tile(&c.counts(1)?)),
    one("Transpose", 1, "perm", |c| match c.ints("perm")? {
        Some(axes) => c.array(0)?.permute_dims(axes),
        None => Ok(c.array(0)?.t()),
    }),
    one("Trilu", 2, "upper", |c| {
        let keep = if c.flag("upper", true)? { Array::triu } else { Array::tril };
        keep(c.array(0)?, c.number_or(1, 0)? as isize)
    }),
    one("Unsqueeze", 2, "axes", |c| {
        c.array(0)?.expand_dims(c.required("axes", c.numbers_or_attribute(1, "axes")?)?)
    }),
];

fn constant(c: &Call) -> Result<Array> {
    Ok(match &Vec::from_iter(CONSTANTS.split(' ').filter_map(|name| c.attribute(name)))[..] {
        [Attribute::Array(x)] => x.clone(),
        [Attribute::Float(x)] => Array::scalar(*x),
        [Attribute::Floats(x)] => x.clone().into(),
        [Attribute::Int(x)] => Array::scalar(*x),
        [Attribute::Ints(x)] => x.clone().into(),
        _ => bail!(Format, "run", "it must have exactly one value, of numbers"),
    })
}

fn blocks(c: &Call, rearrange: fn(&Array, usize, bool) -> Result<Array>) -> Result<Array> {
    rearrange(
        c.array(0)?,
        c.positive("blocksize", None)?,
        c.choice("mode", &["DCR", "CRD"])? == "CRD",
    )
}

fn flatten(c: &Call) -> Result<Array> {
    let x = c.array(0)?;
    let axis = if c.int("axis", 1)? == x.ndim() as i64 { x.ndim() } else { c.axis(1, x.ndim())? };
    let (outer, inner) = x.shape().split_at(axis);
    x.reshape(&[outer, inner].map(|part| part.iter().product::<usize>()))
}

fn reshape(c: &Call) -> Result<Array> {
    let (x, mut shape) = (c.array(0)?, c.numbers(1)?);
    if !c.flag("allowzero", false)? {
        for (axis, len) in shape.iter_mut().enumerate().filter(|(_, len)| **len == 0) {
            let absent = || error!(Shape, "run", "shape {} has no axis {axis}", Tuple(x.shape()));
            *len = *x.shape().get(axis).ok_or_else(absent)? as i64;
        }
    }
    x.reshape(&shape)
}

/// Resolves the axes that are `given`, of which there must be `count`. By default they are the
/// first `count` axes.
pub(super) fn axes(given: Option<Vec<i64>>, count: usize, rank: usize) -> Result<Vec<usize>> {
    let given = given.unwrap_or_else(|| (0..count as i64).collect());
    if given.len() != count {
        bail!(
            Shape,
            "run",
            "there are values for {count} axes, but the axes are {}",
            Tuple(&given)
        );
    }
    polyad_core::AxisSet::resolve("run", &given, rank)?;
    given.iter().map(|&axis| resolve_axis("run", axis as isize, rank)).collect()
}

fn slice(c: &Call) -> Result<Array> {
    let x = c.array(0)?;
    let starts = c.required("starts", c.numbers_or_attribute(1, "starts")?)?;
    let ends = c.required("ends", c.numbers_or_attribute(2, "ends")?)?;
    let steps = c.optional(4)?.map_or(Ok(vec![1; starts.len()]), |_| c.numbers(4))?;
    if [ends.len(), steps.len()] != [starts.len(); 2] {
        bail!(Shape, "run", "there are not as many ends and steps as starts");
    }
    let mut key = vec![(..).into(); x.ndim()];
    let axes = axes(c.numbers_or_attribute(3, "axes")?, starts.len(), x.ndim())?;
    for (at, axis) in axes.into_iter().enumerate() {
        // A backward slice that starts before the first element takes that element in ONNX, but
        // nothing in Python.
        let start = starts[at].max(-(x.shape()[axis] as i64));
        key[axis] = stepping(Some(start), Some(ends[at]), steps[at]);
    }
    x.slice(&key)
}

fn split(c: &Call) -> Result<Vec<Value>> {
    let (x, count) = (c.array(0)?, c.node.outputs.len());
    let axis = c.axis(0, x.ndim())?;
    let lengths = match (c.optional(1)?, c.attribute("split")) {
        (Some(_), None) => c.counts(1)?,
        (None, Some(_)) => c.lengths("split", count, None)?,
        (None, None) if c.positive("num_outputs", count as i64)? == count => {
            let (len, each) = (x.shape()[axis], x.shape()[axis].div_ceil(count));
            (0..count).map(|piece| len.saturating_sub(piece * each).min(each)).collect()
        }
        _ => bail!(Format, "run", "it must have one list of lengths, or as many parts as outputs"),
    };
    outputs(indexing::split(x, &lengths, axis)?)
}

fn pad(c: &Call) -> Result<Array> {
    let (x, pads) = (c.array(0)?, c.required("pads", c.numbers_or_attribute(1, "pads")?)?);
    let given = c.optional(3)?.map_or(Ok((0..x.ndim() as i64).collect()), |_| c.numbers(3))?;
    if pads.len() != 2 * given.len() {
        bail!(
            Shape,
            "run",
            "the pads {} are not two for each of {} axes",
            Tuple(&pads),
            given.len()
        );
    }
    let (count, mut margins) = (given.len(), vec![[0; 2]; x.ndim()]);
    for (at, axis) in axes(Some(given), count, x.ndim())?.into_iter().enumerate() {
        margins[axis] = [pads[at], pads[count + at]];
    }
    let mode = match c.choice("mode", &["constant", "reflect", "edge", "wrap"])? {
        "constant" => PadMode::Constant,
        "reflect" => PadMode::Reflect,
        "edge" => PadMode::Edge,
        _ => PadMode::Wrap,
    };
    let older =
        c.attribute("value").map(|_| c.float("value", 0.0).map(Array::scalar)).transpose()?;
    indexing::pad(x, &margins, mode, c.optional(2)?.filter(|x| x.size() > 0).or(older.as_ref()))
}

fn center_crop_pad(c: &Call) -> Result<Array> {
    let (x, lengths) = (c.array(0)?, c.counts(1)?);
    let mut margins = vec![[0; 2]; x.ndim()];
    for (axis, len) in
        axes(c.ints("axes")?.map(Into::into), lengths.len(), x.ndim())?.into_iter().zip(lengths)
    {
        let more = len as i64 - x.shape()[axis] as i64;
        margins[axis] = [more / 2, more - more / 2];
    }
    indexing::pad(x, &margins, PadMode::Constant, None)
}
