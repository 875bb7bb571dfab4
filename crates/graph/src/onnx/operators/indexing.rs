//! Gathering and scattering.

use polyad_array::{Array, Index, raw};
use polyad_core::{DType, Result, Tuple, bail};

use crate::layers::indexing::{Merge, along, gather_tuples, one_hot, scatter, scatter_tuples};
use crate::nodes::{Call, Operator, one};

pub(super) const OPERATORS: &[Operator] = &[
    one("Compress", 2, "axis", compress),
    one("Gather", 2, "axis", |c| c.array(0)?.take(c.array(1)?, c.int("axis", 0)? as isize)),
    one("GatherElements", 2, "axis", gather_elements),
    one("GatherND", 2, "batch_dims", |c| {
        gather_tuples(c.array(0)?, c.array(1)?, c.int("batch_dims", 0)? as usize)
    }),
    one("NonZero", 1, "", |c| match c.array(0)? {
        x if x.ndim() == 0 => {
            Array::zeros(&[0, x.astype(DType::Bool)?.item::<bool>()?.into()], DType::I64)
        }
        x => Array::stack(&x.nonzero()?, 0),
    }),
    one("OneHot", 3, "axis", hot),
    one("Scatter ScatterElements", 3, "axis reduction", scatter_elements),
    one("ScatterND", 3, "reduction", |c| {
        scatter_tuples(c.array(0)?, c.array(1)?, c.array(2)?, merge(c)?)
    }),
    one("TensorScatter", 3, "axis mode", tensor_scatter),
];

fn compress(c: &Call) -> Result<Array> {
    let x = if c.attribute("axis").is_some() {
        c.array(0)?.clone()
    } else {
        c.array(0)?.reshape(&[-1])?
    };
    x.take(&c.ranked::<1>(1)?.0.nonzero()?[0], c.axis(0, x.ndim())? as isize)
}

/// The axis and the indices. Checks that the indices are no longer than the data on any other axis.
fn elements<'a>(c: &'a Call) -> Result<(usize, &'a Array)> {
    let (x, indices) = (c.array(0)?, c.array(1)?);
    let axis = c.axis(0, x.ndim())?;
    let fits = |other| other == axis || indices.shape()[other] <= x.shape()[other];
    if indices.ndim() != x.ndim() || !(0..x.ndim()).all(fits) {
        let (x, indices) = (Tuple(x.shape()), Tuple(indices.shape()));
        bail!(Shape, "run", "indices of shape {indices} do not fit data of shape {x}");
    }
    Ok((axis, indices))
}

fn gather_elements(c: &Call) -> Result<Array> {
    let (axis, indices) = elements(c)?;
    let mut key = Vec::from_iter(indices.shape().iter().map(|&len| Index::from(..len)));
    key[axis] = (..).into();
    c.array(0)?.slice(&key)?.take_along_axis(indices, axis as isize)
}

fn merge(c: &Call) -> Result<Merge> {
    Ok(match c.choice("reduction", &["none", "add", "mean", "mul", "max", "min"])? {
        "none" => Merge::Last,
        "add" => Merge::Sum,
        "mean" => Merge::Mean,
        "mul" => Merge::With(|a, b| a.multiply(b)),
        "max" => Merge::With(|a, b| a.maximum(b)),
        _ => Merge::With(|a, b| a.minimum(b)),
    })
}

/// An index array for each axis of `shape`: `indices` for `axis`, and `0, 1, ...` along each of the
/// others.
fn beside(indices: Array, axis: usize, shape: &[usize]) -> Result<Vec<Array>> {
    let positions = |(other, &len)| raw::iota_along(len, other, shape.len());
    let mut all = shape.iter().enumerate().map(positions).collect::<Result<Vec<_>>>()?;
    all[axis] = indices;
    Ok(all)
}

fn scatter_elements(c: &Call) -> Result<Array> {
    let (axis, indices) = elements(c)?;
    let all = beside(raw::to_indices("run", indices)?, axis, indices.shape())?;
    scatter(c.array(0)?, &all, indices.shape(), c.array(2)?, merge(c)?)
}

fn tensor_scatter(c: &Call) -> Result<Array> {
    let (cache, update) = (c.array(0)?, c.array(1)?);
    let axis = c.axis(-2, cache.ndim().min(update.ndim()))?;
    let list = &update.shape()[..=axis];
    let mut positions = raw::iota_along(list[axis], axis, list.len())?;
    if let Some(starts) = c.optional(2)? {
        positions = positions.add(along(&raw::to_indices("run", starts)?, 0, list.len())?)?;
    }
    if c.choice("mode", &["linear", "circular"])? == "circular" {
        positions = positions.remainder(cache.shape()[axis])?;
    }
    scatter(cache, &beside(positions, axis, list)?, list, update, Merge::Last)
}

fn hot(c: &Call) -> Result<Array> {
    let (indices, depth) = (c.array(0)?.astype(DType::I64)?, c.count(1)?);
    let indices = indices.less(0)?.select(indices.add(depth)?, &indices)?;
    let values = c.array(2)?.reshape(&[2])?.unstack(0)?;
    one_hot(&indices, depth, c.int("axis", -1)?, [&values[0], &values[1]])
}
