//! Joining arrays.

use std::borrow::Borrow;

use polyad_array::{Array, Index, s};
use polyad_core::{Integer, Result, Tuple, bail, resolve_axis};

use crate::entries::{Entries, shifted};
use crate::{Format, SparseArray, during};

/// Joining. The result has the format that the arrays share, or else is COO. Each function fails if
/// there are none, or if their shapes do not agree.
impl SparseArray {
    /// The arrays end to end along an existing axis.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::{Format, SparseArray}};
    /// let a = SparseArray::from_dense(&array![[0, 7]], Format::Csr)?;
    /// assert_eq!(SparseArray::concat(&[&a, &a], 0)?.to_dense()?, array![[0, 7], [0, 7]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn concat(arrays: &[impl Borrow<Self>], axis: impl Integer) -> Result<Self> {
        join("concat", &arrays.iter().map(Borrow::borrow).collect::<Vec<_>>(), axis.to_isize())
    }

    /// The arrays, which have one shape, along a new axis.
    pub fn stack(arrays: &[impl Borrow<Self>], axis: impl Integer) -> Result<Self> {
        let axis = axis.to_isize();
        during("stack", || {
            let layers = arrays.iter().map(|x| x.borrow().expand_dims(axis));
            Self::concat(&layers.collect::<Result<Vec<_>>>()?, axis)
        })
    }

    /// The arrays side by side: along the second axis, or end to end if they are vectors.
    pub fn hstack(arrays: &[impl Borrow<Self>]) -> Result<Self> {
        let has_columns = arrays.first().is_some_and(|first| first.borrow().ndim() > 1);
        during("hstack", || Self::concat(arrays, usize::from(has_columns)))
    }

    /// The arrays one above the other, a vector being one row.
    pub fn vstack(arrays: &[impl Borrow<Self>]) -> Result<Self> {
        let as_rows = |x: &Self| x.slice(&vec![Index::NewAxis; 2_usize.saturating_sub(x.ndim())]);
        during("vstack", || {
            Self::concat(
                &arrays.iter().map(|x| as_rows(x.borrow())).collect::<Result<Vec<_>>>()?,
                0,
            )
        })
    }
}

fn join(operation: &'static str, arrays: &[&SparseArray], axis: isize) -> Result<SparseArray> {
    let Some(first) = arrays.first() else {
        bail!(Value, operation, "there are no arrays to join"; "pass at least one");
    };
    let axis = resolve_axis(operation, axis, first.ndim())?;
    let fits = |x: &SparseArray| {
        x.ndim() == first.ndim() && (0..x.ndim()).all(|i| i == axis || x.shape[i] == first.shape[i])
    };
    if let Some(odd) = arrays.iter().position(|x| !fits(x)) {
        bail!(
            Shape, operation, "array {odd} has shape {} but array 0 has {}", Tuple(&arrays[odd].shape),
            Tuple(&first.shape); "they may differ only along axis {axis}"
        );
    }
    let mut shape = first.shape.clone();
    shape[axis] = arrays.iter().fold(0, |len, x| x.shape[axis].saturating_add(len));
    let format =
        if arrays.iter().all(|x| x.format == first.format) { first.format } else { Format::Coo };
    format.check(operation, &shape)?;
    during(operation, || {
        if format.is_compressed() && first.major_axis() == Some(axis) {
            return join_rows(format, &shape, arrays);
        }
        let as_stored = format.is_compressed() || format == Format::RowSparse && axis == 0;
        let (mut parts, mut start) = (Vec::new(), 0);
        for x in arrays {
            let mut part = if as_stored { x.entries() } else { x.elements() }?;
            part.coords[axis] = shifted(&part.coords[axis], start)?;
            start += x.shape[axis] as i64;
            parts.push(part);
        }
        let all = Entries::concat(&shape, &parts)?;
        match format {
            Format::Csr | Format::Csc => all.regrouped(format),
            _ if axis == 0 => all.store(format),
            _ => all.sort_into(format),
        }
    })
}

/// Compressed arrays along the axis that has the pointers.
fn join_rows(format: Format, shape: &[usize], arrays: &[&SparseArray]) -> Result<SparseArray> {
    let (mut pointers, mut start) = (vec![arrays[0].pointers().slice(s![..1])?], 0);
    for x in arrays {
        pointers.push(shifted(&x.pointers().slice(s![1..])?, start)?);
        start += x.len() as i64;
    }
    let joined = |part: fn(&SparseArray) -> &Array| {
        Array::concat(&Vec::from_iter(arrays.iter().map(|x| part(x))), 0)
    };
    let matrix = [Array::concat(&pointers, 0)?, joined(|x| &x.indices[0])?, joined(|x| &x.data)?];
    SparseArray::from_matrix(format, shape, matrix)
}
