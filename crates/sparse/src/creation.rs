//! Creating arrays from nothing: zeros and diagonals.

use std::borrow::Borrow;

use polyad_array::Array;
use polyad_core::{DType, Result, Tuple, bail};

use crate::entries::{Entries, iota_on, shifted};
use crate::{Format, SparseArray, during};

impl SparseArray {
    /// An array with no entries.
    pub fn zeros(shape: &[usize], dtype: DType, format: Format) -> Result<Self> {
        format.check("zeros", shape)?;
        let indexed = if format == Format::RowSparse { 1 } else { shape.len() };
        let data = Array::zeros(&[&[0], &shape[indexed..]].concat(), dtype)?;
        let coords = vec![Array::zeros(&[0], DType::I32)?; indexed];
        let listed = if format.is_compressed() { Format::Coo } else { format };
        during("zeros", || Self::from_parts(listed, shape, data, &coords, None)?.to_format(format))
    }

    /// A CSR matrix with ones on a diagonal: the main one, or the one `offset` above it.
    #[doc(alias = "eye_array", alias = "identity")]
    pub fn eye(rows: usize, columns: usize, offset: isize, dtype: DType) -> Result<Self> {
        during("eye_array", || {
            Self::diags(&[Array::ones(&[], dtype)?], &[offset], &[rows, columns])
        })
    }

    /// A CSR matrix with each of `diagonals` at its offset above the main one. A diagonal is a vector
    /// of its whole length, or one value for all of it.
    ///
    /// # Errors
    /// If there is not one offset for each diagonal, an offset repeats, or a length is wrong.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::SparseArray};
    /// let steps = SparseArray::diags(&[array![-1], array![1, 2]], &[0, 1], &[2, 3])?;
    /// assert_eq!(steps.to_dense()?, array![[-1, 1, 0], [0, -1, 2]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "diags_array")]
    pub fn diags(
        diagonals: &[impl Borrow<Array>],
        offsets: &[isize],
        shape: &[usize],
    ) -> Result<Self> {
        const NAME: &str = "diags_array";
        Format::Csr.check(NAME, shape)?;
        if diagonals.len() != offsets.len() || offsets.is_empty() {
            let (diagonals, offsets) = (diagonals.len(), offsets.len());
            bail!(Value, NAME, "{diagonals} diagonals have {offsets} offsets"; "give as many of each, and at least one");
        }
        let mut bands: Vec<_> =
            offsets.iter().copied().zip(diagonals.iter().map(Borrow::borrow)).collect();
        bands.sort_by_key(|band| band.0);
        if let Some([(offset, _), _]) = bands.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            bail!(Value, NAME, "offset {offset} is repeated"; "add those diagonals first");
        }
        let bands = bands.into_iter().map(|(offset, values)| band(shape, offset, values));
        let bands = bands.collect::<Result<Vec<_>>>()?;
        during(NAME, || Entries::concat(shape, &bands)?.regrouped(Format::Csr))
    }
}

/// The first row, the first column and the length of a diagonal.
pub(crate) fn diagonal_of(shape: &[usize], offset: isize) -> (usize, usize, usize) {
    let (row, column) = (offset.min(0).unsigned_abs(), offset.max(0).unsigned_abs());
    (row, column, shape[0].saturating_sub(row).min(shape[1].saturating_sub(column)))
}

fn band(shape: &[usize], offset: isize, values: &Array) -> Result<Entries> {
    let (row, column, len) = diagonal_of(shape, offset);
    let Ok(data) = values.broadcast_to(&[len]) else {
        bail!(
            Shape, "diags_array", "the diagonal at offset {offset} of shape {} has {len} elements, \
            but its values have shape {}", Tuple(shape), Tuple(values.shape()); "give {len} values, or one"
        );
    };
    let steps = iota_on(data.device(), len)?;
    let coords = vec![shifted(&steps, row as i64)?, shifted(&steps, column as i64)?];
    Ok(Entries { shape: shape.to_vec(), coords, data })
}
