//! Putting two arrays' values on the same pattern of entries.

use polyad_array::raw::apply_sparse;
use polyad_array::{Array, Index, s};
use polyad_core::primitive::SparseOp;
use polyad_core::{DType, Result};

use crate::compressed::Runs;
use crate::entries::{Entries, beside, iota_on, keys, positions_of, take_each};
use crate::index::matches;
use crate::reshape::common_shape;
use crate::{Format, SparseArray};

impl SparseArray {
    /// Broadcasts the two arrays, and puts them on one pattern: the entries in either of them if
    /// `in_either`, and otherwise those in both. Returns this array on that pattern, and the
    /// other's values at the same entries.
    pub(crate) fn align(&self, other: &Self, in_either: bool) -> Result<(Self, Array)> {
        let shape = common_shape(&self.shape, &other.shape)?;
        if !in_either && self.shape != other.shape {
            return self.meet_broadcast(other, shape);
        }
        let (a, b) = (self.broadcast_to(&shape)?, other.broadcast_to(&shape)?);
        let compressed = [a.format, b.format].into_iter().find(|format| format.is_compressed());
        let format =
            if a.format == b.format { a.format } else { compressed.unwrap_or(Format::Coo) };
        if format == Format::Coo && shape.len() == 2 && (a.can_point_to(0) || b.can_point_to(0)) {
            let (left, right) =
                align_rows(&a.to_format(Format::Csr)?, &b.to_format(Format::Csr)?, in_either)?;
            return Ok((left.to_format(format)?, right));
        }
        let align = if format.is_compressed() { align_rows } else { align_lists };
        align(&a.to_format(format)?, &b.to_format(format)?, in_either)
    }

    /// The entries that are in both arrays, found by pairing those that agree on the axes which
    /// neither array broadcasts. Broadcasting first would take memory for the whole shape.
    fn meet_broadcast(&self, other: &Self, shape: Vec<usize>) -> Result<(Self, Array)> {
        let with_rank =
            |x: &Self| x.slice(&vec![Index::NewAxis; shape.len() - x.ndim()])?.elements();
        let (a, b) = (with_rank(self)?, with_rank(other)?);
        let shared =
            Vec::from_iter((0..shape.len()).filter(|&axis| a.shape[axis] == b.shape[axis]));
        // An extra axis of length one makes every pair match if the arrays have no axis in common.
        let on_shared = |x: &Entries| {
            let coords = shared.iter().map(|&axis| Ok(x.coords[axis].clone()));
            coords
                .chain([Array::zeros(&[x.len()], beside(&x.data, DType::I32))])
                .collect::<Result<Vec<_>>>()
        };
        let lens = Vec::from_iter(shared.iter().map(|&axis| shape[axis]).chain([1]));
        let (of_b, Runs { owners: of_a, .. }) = matches(&on_shared(&b)?, &on_shared(&a)?, &lens)?;
        let coord = |axis: usize| match a.shape[axis] == shape[axis] {
            true => a.coords[axis].take(&of_a, 0),
            false => b.coords[axis].take(&of_b, 0),
        };
        let coords = (0..shape.len()).map(coord).collect::<Result<_>>()?;
        let format = [self.format, other.format].into_iter().find(|format| format.is_compressed());
        let pairs = Entries { shape, coords, data: iota_on(of_a.device(), of_a.size())? }
            .sort_into(format.unwrap_or(Format::Coo))?;
        let values = |x: &Entries, own: &Array| x.data.take(&own.take(&pairs.data, 0)?, 0);
        Ok((pairs.with_data(&values(&a, &of_a)?)?, values(&b, &of_b)?))
    }
}

fn align_rows(a: &SparseArray, b: &SparseArray, in_either: bool) -> Result<(SparseArray, Array)> {
    if a.data.is_traced() || b.data.is_traced() {
        // To keep the indices out of the trace, the primitive aligns the entries' numbers, counted
        // from 1. The values are then gathered by those.
        let numbered = |x: &SparseArray| {
            x.with_data(&Array::arange(1, x.len() + 1, 1, beside(&x.data, DType::I64))?)
        };
        let (left, right) = align_rows(&numbered(a)?, &numbered(b)?, in_either)?;
        let values = |x: &SparseArray, numbers| x.zero()?.append(&x.data, 0)?.take(numbers, 0);
        return Ok((left.with_data(&values(a, &left.data)?)?, values(b, &right)?));
    }
    let index_dtype = a.index_dtype().promote(b.index_dtype());
    let matrices = [a.matrix(index_dtype, a.dtype())?, b.matrix(index_dtype, b.dtype())?];
    let operands: Vec<_> = matrices.iter().flatten().collect();
    let [pointers, indices, left, right] =
        apply_sparse("align", SparseOp::Align { in_either }, &operands)?;
    Ok((SparseArray::from_matrix(a.format, &a.shape, [pointers, indices, left])?, right))
}

fn align_lists(a: &SparseArray, b: &SparseArray, in_either: bool) -> Result<(SparseArray, Array)> {
    let joined = a.indices.iter().zip(&b.indices).map(|(a, b)| a.append(b, 0));
    let joined = joined.collect::<Result<Vec<_>>>()?;
    let distinct = keys(&joined, &a.shape, a.len() + b.len())?.unique_all()?;
    let in_both = (!in_either).then(|| positions_of(&distinct.counts.equal(2)?)).transpose()?;
    let kept = |all: Array| in_both.as_ref().map_or(Ok(all.clone()), |kept| all.take(kept, 0));
    let spread = |data: &Array, own: Array| {
        let mut values = Array::zeros(
            &[distinct.values.shape(), &data.shape()[1..]].concat(),
            beside(data, data.dtype()),
        )?;
        values.assign_at(s![own], data)?;
        kept(values)
    };
    let left = spread(&a.data, distinct.inverse_indices.slice(s![..a.len()])?)?;
    let right = spread(&b.data, distinct.inverse_indices.slice(s![a.len()..])?)?;
    let coords = take_each(&joined, &kept(distinct.indices.clone())?)?;
    Ok((SparseArray::from_parts(a.format, &a.shape, left, &coords, None)?, right))
}
