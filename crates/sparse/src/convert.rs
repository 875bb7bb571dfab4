//! Between the formats, and to and from dense arrays.

use polyad_array::raw::apply_sparse;
use polyad_array::{Array, over, s};
use polyad_core::primitive::SparseOp;
use polyad_core::{DType, ErrorKind, Result, Tuple, error};

use crate::compressed::pointers_from;
use crate::entries::{Entries, beside, iota_on, is_first_of_run, key_of, positions_of, resolved};
use crate::{Format, SparseArray, during};

impl SparseArray {
    /// The elements of `x` that are not zero; in [`Format::RowSparse`], the rows that hold any.
    ///
    /// # Errors
    /// If the format cannot hold the rank of `x`.
    #[doc(alias = "toSparse")]
    pub fn from_dense(x: &Array, format: Format) -> Result<Self> {
        format.check("from_dense", x.shape())?;
        during("from_dense", || {
            if format != Format::RowSparse {
                return Entries::from_dense(x)?.store(Format::Coo)?.to_format(format);
            }
            let rows = positions_of(&holds_any(x)?)?;
            Self::from_parts(format, x.shape(), x.take(&rows, 0)?, &[rows], None)
        })
    }

    /// Every element, in a new array.
    ///
    /// # Errors
    /// If there is no memory for that; the message gives its size.
    #[doc(alias = "todense", alias = "toarray", alias = "toDense")]
    pub fn to_dense(&self) -> Result<Array> {
        during("todense", || {
            if self.ndim() == 0 {
                return self.data.sum(over(0).dtype(self.dtype()));
            }
            let mut dense = dense_zeros(&self.shape, self.dtype(), &self.data)?;
            dense.assign_at(&key_of(&self.coords()?), &self.data)?;
            Ok(dense)
        })
    }

    /// The same elements in `format`, sharing the parts that stay the same. Stored zeros stay, except
    /// for those within the rows of a row-sparse array.
    ///
    /// # Errors
    /// If the format cannot hold this rank.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::{Format, SparseArray}};
    /// let a = SparseArray::from_dense(&array![[0, 7], [8, 9]], Format::Coo)?.to_format(Format::Csr)?;
    /// assert_eq!((a.indptr(), a.indices()), (Some(&array![0, 1, 3]), Some(&array![1, 0, 1])));
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "asformat", alias = "tocoo", alias = "tocsr", alias = "tocsc")]
    pub fn to_format(&self, format: Format) -> Result<Self> {
        format.check("asformat", &self.shape)?;
        during("asformat", || match (self.format, format) {
            _ if self.format == format => Ok(self.clone()),
            (Format::Csc, Format::Csr) => self.entries()?.regrouped(format),
            (Format::Csc, _) if self.can_point_to(0) => {
                self.to_format(Format::Csr)?.to_format(format)
            }
            (Format::Csc, _) => self.entries()?.sort_into(format),
            (_, Format::Coo) => self.elements()?.store(format),
            (_, Format::Csr) => self.elements()?.compressed(),
            (_, Format::Csc) => self.elements()?.regrouped(format),
            (_, Format::RowSparse) => self.elements()?.in_whole_rows(),
        })
    }

    /// Whether a pointer for each position on `axis` would take memory in proportion to the
    /// entries.
    pub(crate) fn can_point_to(&self, axis: usize) -> bool {
        self.major_axis() == Some(axis) || is_in_proportion(self.shape[axis], self.nnz())
    }

    /// Without the stored values that are zero. In a row-sparse array, without the rows that are
    /// all zero.
    #[doc(alias = "eliminate_zeros")]
    pub fn without_zeros(&self) -> Result<Self> {
        during("eliminate_zeros", || self.filter(&holds_any(&self.data)?))
    }

    /// Without the entries outside `rows`, which are positions on the first axis in any order.
    ///
    /// # Errors
    /// If a position is out of range.
    pub fn retain(&self, rows: &Array) -> Result<Self> {
        during("retain", || {
            let axis = polyad_core::resolve_axis("retain", 0, self.ndim())?;
            let rows = resolved(rows, axis, self.shape[axis])?;
            self.filter(&self.coords()?[axis].isin(&rows)?)
        })
    }

    /// The entries at which `mask` is true.
    fn filter(&self, mask: &Array) -> Result<Self> {
        let stored =
            Entries { shape: Vec::new(), coords: self.indices.clone(), data: self.data.clone() };
        let kept = stored.filter(mask)?;
        let pointers = self.pointers.as_ref().map(|old| pointers_from(mask)?.take(old, 0));
        Self::from_parts(self.format, &self.shape, kept.data, &kept.coords, pointers.transpose()?)
    }
}

/// Whether an array of length `len` is small, either in itself or compared with this many
/// `entries`.
pub(crate) fn is_in_proportion(len: usize, entries: usize) -> bool {
    len / 8 <= entries.max(1 << 10)
}

/// Whether each sub-array along the first axis has an element that is not zero.
fn holds_any(x: &Array) -> Result<Array> {
    x.any(Vec::from_iter(1..x.ndim()))
}

/// Zeros on the device of `neighbour`. If they cannot be allocated, the error gives their size,
/// however large that is.
pub(crate) fn dense_zeros(shape: &[usize], dtype: DType, neighbour: &Array) -> Result<Array> {
    Array::zeros(shape, beside(neighbour, dtype)).map_err(|refusal| {
        let bytes = shape.iter().map(|&len| len as f64).product::<f64>() * dtype.itemsize() as f64;
        let is_past_limit =
            refusal.kind() == ErrorKind::Memory && polyad_core::memory::limit().is_some();
        error!(
            Memory, "todense", "a dense array of shape {} and dtype {dtype} needs {bytes} bytes \
            ({:.1} GiB), more than {} allows", Tuple(shape), bytes / f64::from(1 << 30),
            if is_past_limit { "the memory limit" } else { "the system" };
            "use an operation that keeps the array sparse, or slice it first"
        )
    })
}

/// Conversions from entries that are single elements and are in order.
impl Entries {
    fn compressed(self) -> Result<SparseArray> {
        let Self { shape, coords, data } = self;
        let rows = coords[0].astype(Format::Csr.index_dtype(&shape, data.size()))?;
        let [pointers] = apply_sparse("asformat", SparseOp::Compress { rows: shape[0] }, &[&rows])?;
        SparseArray::from_parts(Format::Csr, &shape, data, &coords[1..], Some(pointers))
    }

    /// To CSR or CSC. The entries need be in order only within each row for CSR, or each column for
    /// CSC.
    pub(crate) fn regrouped(self, format: Format) -> Result<SparseArray> {
        if self.data.is_traced() {
            // Moving the entries' numbers instead keeps the indices out of the trace.
            let numbered =
                Self { data: iota_on(self.coords[0].device(), self.len())?, ..self.clone() }
                    .regrouped(format)?;
            return numbered.with_data(&self.data.take(&numbered.data, 0)?);
        }
        let (major, dtype) =
            (usize::from(format == Format::Csc), format.index_dtype(&self.shape, self.len()));
        let [rows, columns] = [major, 1 - major].map(|axis| self.coords[axis].astype(dtype));
        let regroup = SparseOp::Regroup { rows: self.shape[major] };
        let matrix = apply_sparse("asformat", regroup, &[&rows?, &columns?, &self.data])?;
        SparseArray::from_matrix(format, &self.shape, matrix)
    }

    /// To the row-sparse format, for any rank.
    fn in_whole_rows(mut self) -> Result<SparseArray> {
        let is_first = is_first_of_run(&self.coords[0])?;
        let rows = self.coords[0].index(s![&is_first])?;
        let mut data = dense_zeros(
            &[&[rows.size()], &self.shape[1..]].concat(),
            self.data.dtype(),
            &self.data,
        )?;
        self.coords[0] = is_first.cumulative_sum(0)?.subtract(1)?;
        data.assign_at(&key_of(&self.coords), &self.data)?;
        SparseArray::from_parts(Format::RowSparse, &self.shape, data, &[rows], None)
    }
}
