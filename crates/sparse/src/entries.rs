//! Coordinates and values in any order. Every format is converted to this form to be rearranged.

use polyad_array::raw::to_indices;
pub(crate) use polyad_array::raw::{beside, iota_on};
use polyad_array::{Array, Selector, s};
use polyad_core::layout::resolve_index;
use polyad_core::{DType, Result};

use crate::{Format, SparseArray};

/// `coords` index the leading axes of `shape`, and each entry of `data` spans the others.
#[derive(Clone)]
pub(crate) struct Entries {
    pub shape: Vec<usize>,
    pub coords: Vec<Array>,
    pub data: Array,
}

impl SparseArray {
    /// The entries as they are stored.
    pub(crate) fn entries(&self) -> Result<Entries> {
        Ok(Entries { shape: self.shape.clone(), coords: self.coords()?, data: self.data.clone() })
    }

    /// An entry for each element, in C order.
    pub(crate) fn elements(&self) -> Result<Entries> {
        match self.format {
            Format::RowSparse => self.entries()?.scattered(),
            Format::Csc => self.to_format(Format::Coo)?.entries(),
            Format::Coo | Format::Csr => self.entries(),
        }
    }
}

impl Entries {
    /// The non-zero elements of `x`, in C order.
    pub fn from_dense(x: &Array) -> Result<Self> {
        Self { shape: x.shape().to_vec(), coords: Vec::new(), data: x.expand_dims(0)? }.scattered()
    }

    pub fn len(&self) -> usize {
        self.data.shape()[0]
    }

    /// The entries at `positions`.
    pub fn take(&self, positions: &Array) -> Result<Self> {
        let coords = take_each(&self.coords, positions)?;
        Ok(Self { shape: self.shape.clone(), coords, data: self.data.take(positions, 0)? })
    }

    /// The entries at which `mask` is true.
    pub fn filter(&self, mask: &Array) -> Result<Self> {
        let kept = |part: &Array| part.index(s![mask]);
        let coords = self.coords.iter().map(kept).collect::<Result<_>>()?;
        Ok(Self { shape: self.shape.clone(), coords, data: kept(&self.data)? })
    }

    /// An entry for each element of the sub-arrays that is not zero.
    pub fn scattered(self) -> Result<Self> {
        let mask = self.data.astype(DType::Bool)?;
        let mut within = mask.nonzero()?;
        let mut coords = take_each(&self.coords, &within.remove(0))?;
        coords.append(&mut within);
        Ok(Self { coords, data: self.data.index(s![&mask])?, ..self })
    }

    /// The entries of all the `parts`, which span the same axes, in an array of `shape`.
    pub fn concat(shape: &[usize], parts: &[Self]) -> Result<Self> {
        let join = |part: &dyn Fn(&Self) -> &Array| {
            Array::concat(&parts.iter().map(part).collect::<Vec<_>>(), 0)
        };
        let coords = (0..parts[0].coords.len()).map(|axis| join(&|part| &part.coords[axis]));
        Ok(Self {
            shape: shape.to_vec(),
            coords: coords.collect::<Result<_>>()?,
            data: join(&|part| &part.data)?,
        })
    }

    /// Makes `axis` `count` times as long. Copy `k` of the entry at `i` goes to `i * scale + k * step`.
    pub fn repeat(&mut self, axis: usize, count: usize, [scale, step]: [usize; 2]) -> Result<()> {
        self.shape[axis] = self.shape[axis].saturating_mul(count);
        Format::Coo.check("repeat", &self.shape)?;
        let len = self.len();
        if len > 0 && count != 1 {
            let repeated = |part: &Array| part.repeat(count, 0);
            self.coords = self.coords.iter().map(repeated).collect::<Result<_>>()?;
            self.data = repeated(&self.data)?;
            let copies = iota_on(self.data.device(), count)?.multiply(step)?.tile(&[len])?;
            self.coords[axis] =
                self.coords[axis].astype(DType::I64)?.multiply(scale)?.add(copies)?;
        }
        Ok(())
    }

    pub fn keys(&self) -> Result<Array> {
        keys(&self.coords, &self.shape, self.len())
    }

    /// The entries in C order. Values with the same coordinates are summed, in the order in which
    /// they came.
    pub fn sorted(self) -> Result<Self> {
        let keys = self.keys()?;
        if is_rising(&keys)? {
            return Ok(self);
        }
        let (keys, order) = keys.sort_with_indices(0)?;
        let is_first = is_first_of_run(&keys)?;
        let mut firsts = self.take(&order.index(s![&is_first])?)?;
        let repeats = positions_of(&is_first.logical_not()?)?;
        if repeats.size() > 0 {
            // Each repeat is added to the first entry of its run. For repeat `n`, counted from 0,
            // that entry's index is the repeat's position less `n + 1`, since repeats are dropped.
            let targets =
                repeats.subtract(iota_on(repeats.device(), repeats.size())?)?.subtract(1)?;
            let dtype = self.data.dtype();
            let mut sums = firsts.data.astype(if dtype.is_inexact() {
                dtype.promote(DType::F32)
            } else {
                dtype
            })?;
            sums.add_at(&targets, self.data.take(&order.take(&repeats, 0)?, 0)?, 0)?;
            firsts.data = sums.astype(dtype)?;
        }
        Ok(firsts)
    }

    /// Stores the entries as a COO or row-sparse array. They must be sorted, and have coordinates
    /// for the axes that the format indexes.
    pub fn store(self, format: Format) -> Result<SparseArray> {
        SparseArray::from_parts(format, &self.shape, self.data, &self.coords, None)
    }

    /// Sorts entries that are single elements into an array of `format`, or of COO if `format`
    /// cannot hold their rank.
    pub fn sort_into(self, format: Format) -> Result<SparseArray> {
        let format = format.or_coo(self.shape.len());
        self.sorted()?.store(Format::Coo)?.to_format(format)
    }
}

/// For each of `count` entries, an integer key. Keys compare as the entries' `coords` do.
///
/// The key is the position in C order, if the number of elements of `shape` fits in an `i64`.
pub(crate) fn keys(coords: &[Array], shape: &[usize], count: usize) -> Result<Array> {
    let Some((first, rest)) = coords.split_first() else {
        return Array::scalar(0_i64).broadcast_to(&[count]);
    };
    let ranked = |values: &Array| values.unique_inverse().map(|(set, ranks)| (ranks, set.size()));
    let (mut keys, mut bound) = (first.clone(), shape[0]);
    for (coord, &len) in rest.iter().zip(&shape[1..]) {
        let (mut coord, mut len) = (coord.clone(), len);
        if bound.checked_mul(len).is_none_or(|bound| i64::try_from(bound).is_err()) {
            ((keys, bound), (coord, len)) = (ranked(&keys)?, ranked(&coord)?);
        }
        keys = keys.multiply(Array::scalar(len as i64))?;
        keys.as_mut()?.try_add_assign(coord)?;
        bound *= len;
    }
    Ok(keys)
}

/// Keys for two lists of coordinates, which compare across the lists.
pub(crate) fn joint_keys(a: &[Array], b: &[Array], shape: &[usize]) -> Result<[Array; 2]> {
    let joined = a.iter().zip(b).map(|(a, b)| a.append(b, 0)).collect::<Result<Vec<_>>>()?;
    let (keys, count) = (keys(&joined, shape, joined[0].size())?, a[0].size());
    Ok([keys.slice(s![..count])?, keys.slice(s![count..])?])
}

pub(crate) fn is_rising(keys: &Array) -> Result<bool> {
    keys.slice(s![1..])?.greater(keys.slice(s![..-1])?)?.all(..)?.item()
}

/// Whether each key differs from the one before it.
pub(crate) fn is_first_of_run(keys: &Array) -> Result<Array> {
    let first = Array::ones(&[keys.size().min(1)], beside(keys, DType::Bool))?;
    first.append(&keys.slice(s![1..])?.not_equal(keys.slice(s![..-1])?)?, 0)
}

/// Where a vector is true.
pub(crate) fn positions_of(mask: &Array) -> Result<Array> {
    Ok(mask.nonzero()?.remove(0))
}

pub(crate) fn take_each(lists: &[Array], positions: &Array) -> Result<Vec<Array>> {
    lists.iter().map(|list| list.take(positions, 0)).collect()
}

/// `coords` as the key of a dense array.
pub(crate) fn key_of(coords: &[Array]) -> Vec<Selector<'_>> {
    coords.iter().map(Selector::from).collect()
}

/// `coord + by`, in a dtype that is wide enough for any axis.
pub(crate) fn shifted(coord: &Array, by: i64) -> Result<Array> {
    if by == 0 { Ok(coord.clone()) } else { coord.add(Array::scalar(by)) }
}

/// `positions` on an axis of length `len` as `I64`, with the negative ones counted from its end.
pub(crate) fn resolved(positions: &Array, axis: usize, len: usize) -> Result<Array> {
    let positions = to_indices("index", positions)?;
    if positions.size() > 0 {
        for extreme in [positions.min(..)?, positions.max(..)?] {
            resolve_index("index", extreme.item::<i64>()?.into(), axis, len)?;
        }
    }
    positions.less(0)?.select(positions.add(len)?, &positions)
}
