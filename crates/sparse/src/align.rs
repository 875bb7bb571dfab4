//! Putting two arrays' values on one pattern of entries.

use polyad_array::raw::apply_sparse;
use polyad_array::{Array, s};
use polyad_core::Result;
use polyad_core::primitive::SparseOp;

use crate::entries::{keys, positions_of, take_each};
use crate::reshape::common_shape;
use crate::{Format, SparseArray};

impl SparseArray {
    /// This array with the entries that are in either of the two, or else in both; and the other's
    /// values at the same entries. The two are broadcast first.
    pub(crate) fn align(&self, other: &Self, in_either: bool) -> Result<(Self, Array)> {
        let shape = common_shape(&self.shape, &other.shape)?;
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
}

fn align_rows(a: &SparseArray, b: &SparseArray, in_either: bool) -> Result<(SparseArray, Array)> {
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
    let places = keys(&joined, &a.shape, a.len() + b.len())?.unique_all()?;
    let in_both = (!in_either).then(|| positions_of(&places.counts.equal(2)?)).transpose()?;
    let kept = |all: Array| in_both.as_ref().map_or(Ok(all.clone()), |kept| all.take(kept, 0));
    let spread = |data: &Array, own: Array| {
        let mut values =
            Array::zeros(&[places.values.shape(), &data.shape()[1..]].concat(), data.dtype())?;
        values.assign_at(s![own], data)?;
        kept(values)
    };
    let left = spread(&a.data, places.inverse_indices.slice(s![..a.len()])?)?;
    let right = spread(&b.data, places.inverse_indices.slice(s![a.len()..])?)?;
    let coords = take_each(&joined, &kept(places.indices.clone())?)?;
    Ok((SparseArray::from_parts(a.format, &a.shape, left, &coords, None)?, right))
}
