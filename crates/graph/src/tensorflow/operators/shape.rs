//! Constants, and operators that change shapes or move elements about.

use polyad_array::{Array, Index, PadMode};
use polyad_core::{DType, Result, Tuple, bail, resolve_axis};

use super::{axis, dtype, indices};
use crate::layers::indexing::{
    self, Merge, gather_tuples, one_hot, reverse_sequences, scatter_tuples, stepping,
};
use crate::layers::numeric::{range, vector_of};
use crate::nodes::{ANY, Attribute, Call, Operator, integers, many, one, outputs};
use crate::{Port, Value};

const MASKS: &str = "begin_mask ellipsis_mask end_mask new_axis_mask shrink_axis_mask";

pub(super) const OPERATORS: &[Operator] = &[
    one("BroadcastTo", 2, "", |c| c.array(0)?.broadcast_to(&c.counts(1)?)),
    one("Concat", ANY, "", |c| Array::concat(&c.arrays(1)?, c.number(0)? as isize)),
    one("ConcatV2", ANY, "", |c| {
        let last = c.inputs.len().saturating_sub(1);
        Array::concat(&c.arrays(0)?[..last], c.number(last)? as isize)
    }),
    one("BroadcastArgs", 2, "", |c| {
        vector_of(
            &polyad_core::Layout::broadcast_shapes(&[&c.counts(0)?, &c.counts(1)?])?,
            c.array(0)?.dtype(),
        )
    }),
    many("Const", 0, "dtype value", |c| match c.required("value", c.attribute("value"))? {
        Attribute::Array(value) => Ok(vec![value.into()]),
        _ => Ok(vec![Value::Absent]),
    }),
    one("EnsureShape", 1, "shape", |c| {
        if let Some(Attribute::Type(port)) = c.attribute("shape") {
            let (name, dtype) = (c.node.name.clone(), Some(c.array(0)?.dtype()));
            Port { name, dtype, ..port.clone() }.check("run", c.value(0))?;
        }
        c.array(0).cloned()
    }),
    one("ExpandDims", 2, "", |c| c.array(0)?.expand_dims(c.number(1)?)),
    one("Fill", 2, "index_type", |c| c.scalar(1)?.broadcast_to(&c.counts(0)?)),
    one("Gather GatherV2", 3, "batch_dims validate_indices", gather),
    // An index out of range is an error here, whatever the policy.
    one("GatherNd", 2, "bad_indices_policy", |c| gather_tuples(c.array(0)?, &indices(c, 1)?, 0)),
    one("MatrixBandPart", 3, "Tindex", |c| {
        // A negative width keeps the whole triangle.
        let width =
            |at| c.number(at).map(|width| if width < 0 { isize::MAX } else { width as isize });
        c.array(0)?.triu(-width(1)?)?.tril(width(2)?)
    }),
    one("MirrorPad", 2, "mode", |c| match c.choice("mode", &["REFLECT", "SYMMETRIC"])? {
        "REFLECT" => indexing::pad(c.array(0)?, &margins(c, 1)?, PadMode::Reflect, None),
        _ => indexing::pad(c.array(0)?, &margins(c, 1)?, PadMode::Symmetric, None),
    }),
    one("OneHot", 4, "axis", |c| {
        one_hot(c.array(0)?, c.count(1)?, c.int("axis", -1)?, [c.scalar(3)?, c.scalar(2)?])
    }),
    one("OnesLike", 1, "", |c| Array::ones(c.array(0)?.shape(), c.array(0)?.dtype())),
    one("Pack", ANY, "axis", |c| Array::stack(&c.arrays(0)?, c.int("axis", 0)? as isize)),
    one("Pad PadV2", 3, "", |c| {
        indexing::pad(c.array(0)?, &margins(c, 1)?, PadMode::Constant, c.optional(2)?)
    }),
    one("Range", 3, "", |c| range(&c.scalar(0)?, &c.scalar(1)?, &c.scalar(2)?, DType::F32)),
    one("Rank", 1, "", |c| Ok(Array::scalar(c.array(0)?.ndim() as i32))),
    one("Reshape", 2, "", |c| c.array(0)?.reshape(&c.numbers(1)?)),
    one("ReverseSequence", 2, "batch_dim seq_dim", |c| {
        reverse_sequences(
            c.array(0)?,
            c.array(1)?,
            [c.int("seq_dim", None)?, c.int("batch_dim", 0)?],
        )
    }),
    one("ReverseV2", 2, "", |c| c.array(0)?.flip(c.numbers(1)?)),
    one("Roll", 3, "", |c| {
        let (shifts, axes) = (c.numbers(1)?, c.numbers(2)?);
        if shifts.len() != axes.len() {
            bail!(Shape, "run", "there are {} shifts for {} axes", shifts.len(), axes.len());
        }
        shifts
            .iter()
            .zip(axes)
            .try_fold(c.array(0)?.clone(), |x, (&shift, axis)| x.roll(&[shift], axis as isize))
    }),
    one("ScatterNd", 3, "bad_indices_policy", |c| {
        let zeros = Array::zeros(&c.counts(2)?, c.array(1)?.dtype())?;
        scatter_tuples(&zeros, &indices(c, 0)?, c.array(1)?, Merge::Sum)
    }),
    many("Shape ShapeN", ANY, "out_type", |c| {
        let dtype = dtype(c, "out_type", DType::I32)?;
        c.arrays(0)?.iter().map(|x| vector_of(x.shape(), dtype).map(Value::Array)).collect()
    }),
    one("Size", 1, "out_type", |c| {
        vector_of(&[c.array(0)?.size()], dtype(c, "out_type", DType::I32)?)?.squeeze(0)
    }),
    one("Slice", 3, "", slice),
    many("Split", 2, "num_split", |c| {
        outputs(c.array(1)?.split(c.node.outputs.len(), c.number(0)? as isize)?)
    }),
    many("SplitV", 3, "num_split", split_unevenly),
    one("Squeeze", 1, "squeeze_dims", |c| match c.ints("squeeze_dims")? {
        Some(axes) if !axes.is_empty() => c.array(0)?.squeeze(axes),
        _ => c.array(0)?.squeeze(..),
    }),
    one("StridedSlice", 4, MASKS, strided_slice),
    one("TensorScatterAdd", 3, "bad_indices_policy", |c| {
        scatter_tuples(c.array(0)?, &indices(c, 1)?, c.array(2)?, Merge::Sum)
    }),
    one("TensorScatterUpdate", 3, "bad_indices_policy", |c| {
        scatter_tuples(c.array(0)?, &indices(c, 1)?, c.array(2)?, Merge::Last)
    }),
    one("Tile", 2, "", |c| c.array(0)?.tile(&c.counts(1)?)),
    one("Transpose", 2, "", |c| c.array(0)?.permute_dims(&c.numbers(1)?)),
    many("Unpack", 1, "axis num", |c| {
        let (x, axis) = (c.array(0)?, c.axis(0, c.array(0)?.ndim())?);
        if x.shape()[axis] != c.node.outputs.len() {
            bail!(Shape, "run", "axis {axis} of shape {} is not `num` long", Tuple(x.shape()));
        }
        outputs(x.unstack(axis as isize)?)
    }),
    one("Where", 1, "", |c| Array::stack(&c.array(0)?.nonzero()?, 1)),
    one("ZerosLike", 1, "", |c| Array::zeros(c.array(0)?.shape(), c.array(0)?.dtype())),
];

/// An input with a row of two margins for each axis.
pub(super) fn margins(c: &Call, at: usize) -> Result<Vec<[i64; 2]>> {
    let (_, [_, 2]) = c.ranked(at)? else {
        bail!(Shape, "run", "input {at} must have two columns")
    };
    Ok(c.counts(at)?.chunks(2).map(|pair| [pair[0] as i64, pair[1] as i64]).collect())
}

fn gather(c: &Call) -> Result<Array> {
    let (x, indices) = (c.array(0)?, indices(c, 1)?);
    let axis = resolve_axis("run", c.number_or(2, 0)? as isize, x.ndim())?;
    let batched = match c.int("batch_dims", 0)? {
        0 => return x.take(&indices, axis as isize),
        count if count < 0 => resolve_axis("run", count as isize, indices.ndim())?,
        count => count as usize,
    };
    if batched > axis {
        bail!(Value, "run", "`batch_dims` is {batched}, which is past the axis {axis}");
    }
    // The axes between the batch and `axis` are moved out of the way, and then put back in front of
    // the axes of the indices.
    let picked = gather_tuples(&x.moveaxis(axis, batched)?, &indices.expand_dims(-1)?, batched)?;
    let between = |first| Vec::from_iter(first..first + axis - batched);
    picked.moveaxis(between(indices.ndim()), between(batched))
}

fn slice(c: &Call) -> Result<Array> {
    let (x, starts, sizes) = (c.array(0)?, c.counts(1)?, c.numbers(2)?);
    let part = |((&start, &size), &len): ((&usize, &i64), &usize)| {
        let end = if size == -1 { len } else { start.checked_add(size.try_into().ok()?)? };
        (start <= end && end <= len).then(|| Index::from(start..end))
    };
    match starts.iter().zip(&sizes).zip(x.shape()).map(part).collect::<Option<Vec<_>>>() {
        Some(key) if [starts.len(), sizes.len()] == [x.ndim(); 2] => x.slice(&key),
        _ => bail!(
            Shape,
            "run",
            "sizes {} from {} do not fit shape {}",
            Tuple(&sizes),
            Tuple(&starts),
            Tuple(x.shape())
        ),
    }
}

/// One length may be -1, which stands for what the others leave.
fn split_unevenly(c: &Call) -> Result<Vec<Value>> {
    let (x, lengths) = (c.array(0)?, c.numbers(1)?);
    let axis = axis(c, 2, x.ndim())?;
    let given = lengths.iter().map(|&len| usize::try_from(len).ok());
    let rest = given.clone().flatten().fold(x.shape()[axis], usize::saturating_sub);
    outputs(indexing::split(x, &Vec::from_iter(given.map(|len| len.unwrap_or(rest))), axis)?)
}

/// NumPy's basic indexing, with a bit of each mask for each entry of the key.
fn strided_slice(c: &Call) -> Result<Array> {
    let (x, steps) = (c.array(0)?, c.numbers(3)?);
    let [starts, stops] = [1, 2].map(|at| c.array(at)?.reshape(&[steps.len()]));
    let (starts, stops) = (starts?, stops?);
    let (mut key, mut traced) = (Vec::new(), Vec::new());
    for (at, &step) in steps.iter().enumerate() {
        let is_set = |mask| c.int(mask, 0).map(|bits| at < 64 && bits >> at & 1 == 1);
        let entry = |all: &Array| all.slice(&[at.into()]);
        let end = |all, mask| match is_set(mask)? {
            true => Ok(None),
            false => integers(&entry(all)?).map(|only| Some(only[0])),
        };
        key.push(if is_set("ellipsis_mask")? {
            Index::Ellipsis
        } else if is_set("new_axis_mask")? {
            Index::NewAxis
        } else if !is_set("shrink_axis_mask")? {
            stepping(end(&starts, "begin_mask")?, end(&stops, "end_mask")?, step)
        } else if starts.is_traced() {
            traced.push((at, entry(&starts)?));
            Index::from(..)
        } else {
            Index::At(integers(&entry(&starts)?)?[0] as isize)
        });
    }
    // A traced index, such as a loop's counter, can pick a sub-array, since the shape does not
    // depend on it.
    let sliced = x.slice(&key)?;
    let (rank, is_ellipsis) = (sliced.ndim(), |entry: &Index| matches!(entry, Index::Ellipsis));
    traced.into_iter().rev().try_fold(sliced, |x, (at, index)| {
        let axis = if key[..at].iter().any(is_ellipsis) { rank - (key.len() - at) } else { at };
        x.take(&index, axis as isize)
    })
}
