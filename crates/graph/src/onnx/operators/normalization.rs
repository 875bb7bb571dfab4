//! Normalisation.

use polyad_array::{Array, keep};
use polyad_core::{DType, Result, bail};

use super::dtype;
use super::shape::axes;
use crate::Value;
use crate::layers::indexing::along;
use crate::layers::numeric::{batch_norm, local_response, moments, precisely, root, widened};
use crate::layers::windows::space;
use crate::nodes::{Call, Operator, many, one, outputs};

pub(super) const OPERATORS: &[Operator] = &[
    many("BatchNormalization", 5, "epsilon momentum spatial training_mode", batch).since(7),
    one("GroupNormalization", 3, "epsilon num_groups stash_type", |c| {
        by_groups(c, c.positive("num_groups", None)?)
    }),
    one("InstanceNormalization", 3, "epsilon", |c| by_groups(c, c.array(1)?.size())),
    one("LRN", 1, "alpha beta bias size", |c| {
        let size = c.positive("size", None)?;
        let terms =
            [c.float("bias", 1.0)?, c.float("alpha", 1e-4)? / size as f64, c.float("beta", 0.75)?];
        local_response(c.array(0)?, 1, [(size - 1) / 2, size / 2], terms)
    }),
    many("LayerNormalization", 3, "axis epsilon stash_type", layer),
    one("LpNormalization", 1, "axis p", unit_norm),
    one("MeanVarianceNormalization", 1, "axes epsilon", standardized),
    one("RMSNormalization", 2, "axis epsilon stash_type", |c| {
        let (x, axes) = (stashed(c)?, trailing_axes(c)?);
        let size = x.square()?.mean(keep(axes))?.add(epsilon(c)?)?.sqrt()?;
        x.divide(size)?.multiply(c.array(1)?)?.astype(c.array(1)?.dtype())
    }),
];

fn epsilon(c: &Call) -> Result<f64> {
    c.float("epsilon", 1e-5)
}

/// The input, in at least the precision that the statistics are to have.
fn stashed(c: &Call) -> Result<Array> {
    let x = widened(c.array(0)?)?;
    x.astype(x.dtype().promote(dtype(c, "stash_type", DType::F32)?))
}

fn trailing_axes(c: &Call) -> Result<Vec<usize>> {
    let rank = c.array(0)?.ndim();
    Ok((c.axis(-1, rank)?..rank).collect())
}

fn batch(c: &Call) -> Result<Vec<Value>> {
    let (x, affine, kept) = (c.array(0)?, [c.array(1)?, c.array(2)?], [c.array(3)?, c.array(4)?]);
    if !c.flag("spatial", true)? {
        bail!(Format, "run", "polyad does not support `spatial` = 0");
    }
    if !c.flag("training_mode", false)? {
        if c.wants(1) {
            bail!(Format, "run", "it asks for a batch's statistics"; "export the model for inference");
        }
        return outputs([batch_norm(x, 1, kept, affine, epsilon(c)?)?]);
    }
    let (mean, variance) =
        moments(&widened(x)?, &Vec::from_iter((0..x.ndim()).filter(|&axis| axis != 1)))?;
    let momentum = c.float("momentum", 0.9)?;
    let updated = |old: &Array, new: &Array| {
        precisely(old, |old| {
            old.multiply(momentum)?.add(new.reshape(&[-1])?.multiply(1.0 - momentum)?)
        })
    };
    let normalized = batch_norm(x, 1, [&mean, &variance], affine, epsilon(c)?)?;
    outputs([normalized, updated(kept[0], &mean)?, updated(kept[1], &variance)?])
}

fn by_groups(c: &Call, groups: usize) -> Result<Array> {
    let x = stashed(c)?;
    if x.ndim() != 2 {
        space(&x)?;
    }
    let channels = x.shape()[1];
    if groups == 0 || !channels.is_multiple_of(groups) {
        bail!(Shape, "run", "{channels} channels do not make {groups} groups");
    }
    let grouped =
        x.reshape(&[x.shape()[0], groups, x.shape()[1..].iter().product::<usize>() / groups])?;
    let (mean, variance) = moments(&grouped, &[2])?;
    let normalized = grouped.subtract(mean)?.divide(variance.add(epsilon(c)?)?.sqrt()?)?;
    // Until version 21, there is a scale and a shift for each group.
    let each = |at| match c.array(at)? {
        vector if vector.size() == channels => along(vector, 1, x.ndim()),
        vector => along(&vector.reshape(&[groups])?.repeat(channels / groups, 0)?, 1, x.ndim()),
    };
    normalized.reshape(x.shape())?.multiply(each(1)?)?.add(each(2)?)?.astype(c.array(0)?.dtype())
}

fn layer(c: &Call) -> Result<Vec<Value>> {
    let x = stashed(c)?;
    let (mean, variance) = moments(&x, &trailing_axes(c)?)?;
    let gain = variance.add(epsilon(c)?)?.sqrt()?.reciprocal()?;
    let scaled = x.subtract(&mean)?.multiply(&gain)?.multiply(c.array(1)?)?;
    let shifted = c.optional(2)?.iter().try_fold(scaled, |scaled, shift| scaled.add(*shift))?;
    let stash = dtype(c, "stash_type", DType::F32)?;
    outputs([shifted.astype(c.array(0)?.dtype())?, mean.astype(stash)?, gain.astype(stash)?])
}

fn unit_norm(c: &Call) -> Result<Array> {
    precisely(c.array(0)?, |x| {
        let reduced = keep(c.axis(-1, x.ndim())?);
        let norms = match c.int("p", 2)? {
            1 => x.abs()?.sum(reduced)?,
            2 => root(&x.square()?.sum(reduced)?, 2.0)?,
            order => bail!(Format, "run", "`p` is {order}, not 1 or 2"),
        };
        x.divide(norms.equal(0)?.select(1, &norms)?)
    })
}

fn standardized(c: &Call) -> Result<Array> {
    precisely(c.array(0)?, |x| {
        let axes = match c.ints("axes")?.unwrap_or(&[0, 2, 3]) {
            [] => axes(None, x.ndim(), x.ndim())?,
            given => axes(Some(given.into()), given.len(), x.ndim())?,
        };
        let (mean, variance) = moments(x, &axes)?;
        x.subtract(mean)?.divide(variance.sqrt()?.add(c.float("epsilon", 1e-9)?)?)
    })
}
