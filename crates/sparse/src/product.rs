//! Matrix products.

use polyad_array::raw::{self, apply_sparse};
use polyad_array::{Array, Index, Side, s};
use polyad_core::primitive::SparseOp;
use polyad_core::{DType, Order, Result, Tuple, bail};

use crate::compressed::{Runs, working};
use crate::convert::{dense_zeros, is_in_proportion};
use crate::entries::Entries;
use crate::entries::beside;
use crate::{Format, Partner, SparseArray, during};

/// Matrix products. A sparse operand is a matrix or a vector, and a dense one may be a stack. Only
/// stored values take part, so a dense infinity or NaN that is not multiplied by an entry has no
/// effect.
///
/// CSR and CSC are multiplied as they are, and the other formats are converted first. Each function
/// fails if the inner lengths differ.
impl SparseArray {
    /// `self @ other`. The product with a sparse array is CSC if both are; otherwise it is CSR, or COO
    /// if its rows would far outnumber the entries.
    #[doc(alias = "dot", alias = "mmul", alias = "spmv", alias = "spmm", alias = "spgemm")]
    pub fn matmul<P: Partner>(&self, other: P) -> Result<P::Output> {
        during("matmul", || {
            other.meet(
                |other| {
                    check_product(&self.shape, &other.shape, [true, true])?;
                    let product = self.as_matrix(0)?.times_sparse(&other.as_matrix(1)?)?;
                    product.slice(&[self.ndim(), other.ndim()].map(kept_if_matrix))
                },
                |other| {
                    let dense = raw::operand_as("matmul", &other, self.dtype())?;
                    check_product(&self.shape, dense.shape(), [true, false])?;
                    let inner = if dense.ndim() == 1 { 0 } else { -2 };
                    let product = self.as_matrix(0)?.times_along(&dense, inner, false)?;
                    if self.ndim() == 1 { product.squeeze(inner) } else { Ok(product) }
                },
            )
        })
    }

    /// `dense @ self`.
    pub fn rmatmul(&self, dense: &Array) -> Result<Array> {
        during("matmul", || {
            check_product(dense.shape(), &self.shape, [false, true])?;
            let product = self.as_matrix(1)?.times_along(dense, -1, true)?;
            if self.ndim() == 1 { product.squeeze(-1) } else { Ok(product) }
        })
    }

    /// The elements of `a @ b` at this matrix's entries, in place of its values. No other elements
    /// are computed.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::SparseArray};
    /// let (a, b) = (array![[1, 2], [3, 4]], array![[5, 6], [7, 8]]);
    /// let diagonal = SparseArray::eye(2, 2, 0, DType::Bool)?.sampled_matmul(&a, &b)?;
    /// assert_eq!(*diagonal.data(), array![19, 50]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "sddmm", alias = "sampled_addmm")]
    pub fn sampled_matmul(&self, a: &Array, b: &Array) -> Result<Self> {
        const NAME: &str = "sampled_matmul";
        if !matches!((a.shape(), b.shape()), (&[m, k], &[l, n]) if k == l && self.shape == [m, n]) {
            bail!(
                Shape, NAME, "the product of {} and {} does not have the pattern's shape {}",
                Tuple(a.shape()), Tuple(b.shape()), Tuple(&self.shape); "use matrices (m, k), (k, n) and (m, n)"
            );
        }
        during(NAME, || {
            let (dtype, coords) = (a.dtype().promote(b.dtype()), self.coords()?);
            if self.format == Format::RowSparse {
                return self.with_data(&a.take(&coords[0], 0)?.matmul(b)?);
            }
            let (rows, a) = rows_in_use(coords[0].clone(), a, working(dtype))?;
            let (columns, b) = rows_in_use(coords[1].clone(), &b.t(), working(dtype))?;
            let [values] = apply_sparse(NAME, SparseOp::Sample, &[&rows, &columns, &a, &b])?;
            self.with_data(&values.astype(dtype)?)
        })
    }

    /// A matrix as it is, or a vector with a new axis at `axis`.
    fn as_matrix(&self, axis: usize) -> Result<Self> {
        let whole = Index::from(..);
        let key = if axis == 0 { [Index::NewAxis, whole] } else { [whole, Index::NewAxis] };
        if self.ndim() == 1 { self.slice(&key) } else { Ok(self.clone()) }
    }

    /// This matrix, or its transpose, times each vector of `dense` along `axis`.
    fn times_along(&self, dense: &Array, axis: isize, transposed: bool) -> Result<Array> {
        let vectors = dense.moveaxis(axis, 0)?;
        let (&inner, others) = vectors.shape().split_first().expect("it has that axis");
        let columns = vectors.reshape(&[inner, others.iter().product()])?;
        let product = self.times_dense(&columns, transposed)?;
        product.reshape(&[&product.shape()[..1], others].concat())?.moveaxis(0, axis)
    }

    fn times_dense(&self, x: &Array, transposed: bool) -> Result<Array> {
        let dtype = self.dtype().promote(x.dtype());
        let outer = usize::from(transposed);
        let Some(major) = self.major_axis() else {
            return match (self.format, transposed) {
                (Format::RowSparse, true) => self.data.t().matmul(&x.take(&self.indices[0], 0)?),
                (Format::RowSparse, false) => self.in_rows(&self.indices[0], &self.data.matmul(x)?),
                _ if self.can_point_to(0) => {
                    self.to_format(Format::Csr)?.times_dense(x, transposed)
                }
                _ => {
                    let rows = self.indices[0].unique_values()?;
                    let packed = self.packed([Some(&rows), None])?;
                    match transposed {
                        true => packed.times_dense(&x.take(&rows, 0)?, true),
                        false => self.in_rows(&rows, &packed.times_dense(x, false)?),
                    }
                }
            };
        };
        let op = match major == outer {
            true => SparseOp::Multiply,
            false => SparseOp::MultiplyTransposed { columns: self.shape[outer] },
        };
        let [pointers, indices, values] = self.matrix(self.index_dtype(), working(dtype))?;
        let (indices, x) = match op {
            SparseOp::Multiply => rows_in_use(indices, x, working(dtype))?,
            _ => (indices, x.astype(working(dtype))?),
        };
        let [product] = apply_sparse("matmul", op, &[&pointers, &indices, &values, &x])?;
        product.astype(dtype)
    }

    /// A dense matrix as tall as this one, whose `rows` are those of `values` and the rest zero.
    fn in_rows(&self, rows: &Array, values: &Array) -> Result<Array> {
        let mut whole = dense_zeros(&[self.shape[0], values.shape()[1]], values.dtype(), values)?;
        whole.assign_at(s![rows], values)?;
        Ok(whole)
    }

    /// The matrix in CSR, with only the `kept` rows and columns. Those must be in rising order, and
    /// include all that have entries.
    fn packed(&self, kept: [Option<&Array>; 2]) -> Result<Self> {
        if kept.iter().all(Option::is_none) {
            return self.to_format(Format::Csr);
        }
        let mut entries = self.elements()?;
        for (axis, kept) in kept.into_iter().enumerate() {
            if let Some(kept) = kept {
                entries.coords[axis] = kept.searchsorted(&entries.coords[axis], Side::Left)?;
                entries.shape[axis] = kept.size();
            }
        }
        entries.store(Format::Coo)?.to_format(Format::Csr)
    }

    fn times_sparse(&self, other: &Self) -> Result<Self> {
        if [self.format, other.format] == [Format::Csc; 2] {
            return other.t()?.times_sparse(&self.t()?)?.t();
        }
        // An axis whose length is far greater than the number of entries is cut down to the
        // positions in use.
        let entries = self.nnz() + other.nnz();
        let in_use = |len: usize, has_pointers: bool, users: &[(&Self, usize)]| {
            if has_pointers || is_in_proportion(len, entries) {
                return Ok(None);
            }
            let used = users.iter().map(|&(x, axis)| Ok(x.elements()?.coords.swap_remove(axis)));
            Array::concat(&used.collect::<Result<Vec<_>>>()?, 0)?.unique_values().map(Some)
        };
        let shape = [self.shape[0], other.shape[1]];
        let rows = in_use(shape[0], self.format == Format::Csr, &[(self, 0)])?;
        let inner = in_use(self.shape[1], other.format == Format::Csr, &[(self, 1), (other, 0)])?;
        let columns = in_use(shape[1], false, &[(other, 1)])?;
        let a = self.packed([rows.as_ref(), inner.as_ref()])?;
        let product = a.times_compressed(&other.packed([inner.as_ref(), columns.as_ref()])?)?;
        if rows.is_none() && columns.is_none() {
            return Ok(product);
        }
        let mut product = Entries { shape: shape.to_vec(), ..product.entries()? };
        for (coord, kept) in product.coords.iter_mut().zip([&rows, &columns]) {
            if let Some(kept) = kept {
                *coord = kept.take(coord, 0)?;
            }
        }
        product.store(Format::Coo)?.to_format(if rows.is_none() {
            Format::Csr
        } else {
            Format::Coo
        })
    }

    fn times_compressed(&self, other: &Self) -> Result<Self> {
        if self.data.is_traced() || other.data.is_traced() {
            return self.sum_of_products(other);
        }
        let dtype = self.dtype().promote(other.dtype());
        let index_dtype = self.index_dtype().promote(other.index_dtype());
        let matrices =
            [self.matrix(index_dtype, working(dtype))?, other.matrix(index_dtype, working(dtype))?];
        let operands: Vec<_> = matrices.iter().flatten().collect();
        let product = apply_sparse(
            "matmul",
            SparseOp::MultiplySparse { columns: other.shape[1] },
            &operands,
        )?;
        Self::from_matrix(Format::Csr, &[self.shape[0], other.shape[1]], product)?.astype(dtype)
    }

    /// The product of two CSR matrices in operations that can be traced. It lists every term.
    fn sum_of_products(&self, other: &Self) -> Result<Self> {
        let (own, pointers) = (self.coords()?, other.pointers());
        let [starts, ends] = [s![..-1], s![1..]].map(|part| pointers.slice(part)?.take(&own[1], 0));
        let Runs { owners, positions, .. } = Runs::new(&starts?, &ends?)?;
        let terms = Entries {
            shape: vec![self.shape[0], other.shape[1]],
            coords: vec![own[0].take(&owners, 0)?, other.indices[0].take(&positions, 0)?],
            data: self.data.take(&owners, 0)?.multiply(other.data.take(&positions, 0)?)?,
        };
        terms.sort_into(Format::Csr)
    }
}

/// `indices` into the rows of `x`, and `x` converted to `dtype`. If converting or packing `x` would
/// copy far more rows than the indices name, only those rows are taken, and the indices are
/// renumbered.
fn rows_in_use(indices: Array, x: &Array, dtype: DType) -> Result<(Array, Array)> {
    let is_ready = x.dtype() == dtype && x.is_contiguous(Order::C);
    if is_ready || indices.size() >= x.shape()[0] / 4 {
        return Ok((indices, x.astype(dtype)?));
    }
    Ok((
        Array::arange(0, indices.size(), 1, beside(&indices, indices.dtype()))?,
        x.take(&indices, 0)?.astype(dtype)?,
    ))
}

/// The index that removes from a product the axis that was added to make a vector a matrix.
fn kept_if_matrix(rank: usize) -> Index {
    if rank == 1 { Index::At(0) } else { (..).into() }
}

fn check_product(a: &[usize], b: &[usize], is_sparse: [bool; 2]) -> Result<()> {
    let subject = || format!("cannot multiply {} by {}", Tuple(a), Tuple(b));
    let (Some(columns), Some(rows)) = (a.last(), b.get(b.len().saturating_sub(2))) else {
        bail!(Shape, "matmul", "{}", subject(); "scale by a number with `multiply`");
    };
    if is_sparse[0] && a.len() > 2 || is_sparse[1] && b.len() > 2 {
        bail!(Shape, "matmul", "{}: a sparse array is not a stack", subject(); "reshape it to a matrix");
    }
    if columns != rows {
        bail!(
            Shape, "matmul", "{}: the inner lengths are {columns} and {rows}", subject();
            "transpose or slice one array so that they agree"
        );
    }
    Ok(())
}
