//! The sparse array, and the queries about its format, shape and parts.

use polyad_array::{Array, raw};
use polyad_core::{DType, Device, Order, Result, Tuple, bail};

use crate::{Format, during};

/// An array that stores only some of its elements; the others are zero.
///
/// Its entries never repeat, and are always in order: by rows, or in [`Format::Csc`] by columns. A
/// stored value may be zero. Indices are `I32` where the shape and the count allow, and otherwise
/// `I64`. Like an [`Array`] it is a value, and cloning it takes constant time.
///
/// ```
/// use polyad::prelude::*;
/// use polyad::sparse::{Format, SparseArray};
///
/// let (rows, columns) = (array![1, 0, 1], array![2, 0, 2]);
/// let a = SparseArray::coo(&array![1.0, 5.0, 2.0], &[rows, columns], &[2, 3])?;
/// assert_eq!(a.to_dense()?, array![[5.0, 0.0, 0.0], [0.0, 0.0, 3.0]]);
///
/// let a = a.to_format(Format::Csr)?;
/// assert_eq!(a.matmul(array![1.0, 1.0, 2.0])?, array![5.0, 6.0]);
/// assert_eq!((&a + &a).nnz(), 2);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "sparray", alias = "SparseNDArray")]
pub struct SparseArray {
    pub(crate) format: Format,
    pub(crate) shape: Vec<usize>,
    /// A value for each entry, or in a row-sparse array a sub-array for each.
    pub(crate) data: Array,
    /// The entries' indices, for each axis that has no pointers and is not an axis of `data`.
    pub(crate) indices: Vec<Array>,
    /// Only in the compressed formats.
    pub(crate) pointers: Option<Array>,
}

/// `positions` on the device of their `data`. Like any indices, they may be given in main memory.
pub(crate) fn on_device_of(positions: &Array, data: &Array) -> Result<Array> {
    match positions.device() {
        Device::Cpu if !positions.is_traced() => positions.to_device(data.device()),
        _ if positions.is_traced() || data.is_traced() => Ok(positions.clone()),
        _ => raw::common_device("sparse", [positions, data].into_iter()).map(|_| positions.clone()),
    }
}

impl SparseArray {
    /// From parts that are known to be well formed and in order.
    pub(crate) fn from_parts(
        format: Format,
        shape: &[usize],
        data: Array,
        indices: &[Array],
        pointers: Option<Array>,
    ) -> Result<Self> {
        let dtype = format.index_dtype(shape, data.shape()[0]);
        let fitted =
            |positions: &Array| on_device_of(positions, &data)?.astype(dtype)?.contiguous(Order::C);
        Ok(Self {
            format,
            shape: shape.to_vec(),
            data: data.contiguous(Order::C)?,
            indices: indices.iter().map(fitted).collect::<Result<_>>()?,
            pointers: pointers.as_ref().map(fitted).transpose()?,
        })
    }

    /// How it is stored.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The length of each axis. Their product may be more than any integer type holds.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of axes.
    pub fn ndim(&self) -> usize {
        self.shape.len()
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.data.dtype()
    }

    /// Where the memory lives.
    pub fn device(&self) -> Device {
        self.data.device()
    }

    /// The number of stored values, zero or not.
    pub fn nnz(&self) -> usize {
        self.data.size()
    }

    /// The bytes that the values, indices and pointers take.
    pub fn nbytes(&self) -> usize {
        self.parts().map(Array::nbytes).sum()
    }

    /// The stored values: a vector, or in [`Format::RowSparse`] the stored rows.
    #[doc(alias = "getData")]
    pub fn data(&self) -> &Array {
        &self.data
    }

    /// Each value's column in CSR, or its row in CSC. In a row-sparse array, each stored row's
    /// index. COO has only [`coords`](Self::coords).
    #[doc(alias = "getIndices")]
    pub fn indices(&self) -> Option<&Array> {
        self.indices.first().filter(|_| self.format != Format::Coo)
    }

    /// Where each row of CSR, or column of CSC, starts among the values, and where the last ends.
    #[doc(alias = "getIndptr")]
    pub fn indptr(&self) -> Option<&Array> {
        self.pointers.as_ref()
    }

    /// For each axis, the index of each entry of [`data`](Self::data). Together they are the key
    /// that picks the entries from a dense array. A row-sparse array has them only for its first
    /// axis.
    pub fn coords(&self) -> Result<Vec<Array>> {
        let mut coords = self.indices.clone();
        if let Some(axis) = self.major_axis() {
            coords.insert(axis, self.major_coords("coords")?);
        }
        Ok(coords)
    }

    /// The same entries with other values, of any dtype.
    ///
    /// # Errors
    /// If `data` has another shape than the present values.
    pub fn with_data(&self, data: &Array) -> Result<Self> {
        if data.shape() != self.data.shape() {
            bail!(
                Shape, "with_data", "values of shape {} cannot replace those of shape {}",
                Tuple(data.shape()), Tuple(self.data.shape()); "give one for each stored value"
            );
        }
        Ok(Self { data: data.contiguous(Order::C)?, ..self.clone() })
    }

    /// The stored values converted as by [`Array::astype`].
    pub fn astype(&self, dtype: DType) -> Result<Self> {
        self.with_data(&self.data.astype(dtype)?)
    }

    /// A copy in new memory.
    pub fn copy(&self) -> Result<Self> {
        self.map_parts(Array::copy)
    }

    /// The array on `device`. If it is there already, this is a clone.
    pub fn to_device(&self, device: Device) -> Result<Self> {
        during("to_device", || self.map_parts(|part| part.to_device(device)))
    }

    /// Waits until the entries have been computed, as [`Array::block_until_ready`] does.
    pub fn block_until_ready(&self) -> Result<()> {
        self.data.block_until_ready()
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &Array> {
        [&self.data].into_iter().chain(&self.indices).chain(&self.pointers)
    }

    pub(crate) fn map_parts(&self, f: impl Fn(&Array) -> Result<Array>) -> Result<Self> {
        Ok(Self {
            format: self.format,
            shape: self.shape.clone(),
            data: f(&self.data)?,
            indices: self.indices.iter().map(&f).collect::<Result<_>>()?,
            pointers: self.pointers.as_ref().map(&f).transpose()?,
        })
    }

    /// The number of entries: of stored values, or in a row-sparse array of stored rows.
    pub(crate) fn len(&self) -> usize {
        self.data.shape()[0]
    }
}
