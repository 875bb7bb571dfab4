//! Interpolating between an array's elements.

use polyad_array::{Array, keep};
use polyad_core::{DType, Result};

use super::indexing::{along, iota};

/// How much an element counts, by its distance from the point that is read.
#[derive(Clone, Copy)]
pub(crate) enum Filter {
    Linear,
    /// The cubic filter of Keys (1981), with its parameter `a`.
    Cubic(f64),
}

impl Filter {
    /// The distance at and beyond which the weight is zero.
    pub(crate) fn radius(self) -> usize {
        if let Self::Linear = self { 1 } else { 2 }
    }

    pub(crate) fn weights(self, distances: &Array) -> Result<Array> {
        let d = distances.abs()?;
        let Self::Cubic(a) = self else { return d.negative()?.add(1)?.maximum(0) };
        let near = d.multiply(a + 2.0)?.subtract(a + 3.0)?.multiply(d.square()?)?.add(1)?;
        let far = d.subtract(5)?.multiply(&d)?.add(8)?.multiply(&d)?.subtract(4)?.multiply(a)?;
        d.less_equal(1)?.select(near, d.less(2)?.select(far, 0)?)
    }
}

/// The elements at whole `positions` along `axis`, or at the nearer end for those outside.
pub(crate) fn nearest(x: &Array, axis: usize, positions: &Array) -> Result<Array> {
    let last = x.shape()[axis].saturating_sub(1) as f64;
    x.take(&positions.clip(0.0, last)?.astype(DType::I64)?, axis as isize)
}

/// Interpolates the floats of `x` along `axis`, at a vector of `F64` `positions`.
///
/// The filter is widened by the factor `1 / scale`, where `scale` is at most 1. Beyond the ends of
/// the axis the edge values repeat, unless `leaves_out` is set: then those positions get no weight.
pub(crate) fn interpolated(
    x: &Array,
    axis: usize,
    positions: &Array,
    (filter, scale): (Filter, f64),
    leaves_out: bool,
) -> Result<Array> {
    let reach = (filter.radius() as f64 / scale).ceil() as u32 as usize;
    let offsets = iota(2 * reach)?.subtract(reach as i64 - 1)?.expand_dims(1)?;
    let neighbours = positions.floor()?.add(offsets)?;
    let mut weights = filter.weights(&neighbours.subtract(positions)?.multiply(scale)?)?;
    if leaves_out {
        let is_inside =
            neighbours.greater_equal(0)?.logical_and(neighbours.less(x.shape()[axis])?)?;
        weights = is_inside.select(weights, 0)?;
    }
    let weights = weights.divide(weights.sum(keep(0))?)?.astype(x.dtype())?;
    let shape = [weights.shape(), &vec![1; x.ndim() - axis - 1]].concat();
    nearest(x, axis, &neighbours)?.multiply(weights.reshape(&shape)?)?.sum(axis)
}

/// Replaces with `outside` each result along `axis` whose position lies outside an axis of length
/// `len`.
pub(crate) fn within(
    x: &Array,
    axis: usize,
    positions: &Array,
    len: usize,
    outside: f64,
) -> Result<Array> {
    let is_inside =
        positions.greater_equal(0)?.logical_and(positions.less_equal(len as f64 - 1.0)?)?;
    along(&is_inside, axis, x.ndim())?.select(x, outside)
}
