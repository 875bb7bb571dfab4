//! Reductions over axes.

use polyad_array::raw::{self, apply_sparse};
use polyad_array::{Array, Reduction, over, s};
use polyad_core::primitive::{ReduceOp, SparseOp};
use polyad_core::{AxisSet, DType, Result, Tuple, bail};

use crate::compressed::working;
use crate::convert::dense_zeros;
use crate::creation::diagonal_of;
use crate::entries::{beside, is_first_of_run, key_of, keys, positions_of, take_each};
use crate::{Format, SparseArray, during};

/// Reductions, which give what those of [`Array`] give for the dense form. Their results are dense.
impl SparseArray {
    /// The total. Booleans and narrow integers are widened to 64 bits.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::{Format, SparseArray}};
    /// let a = SparseArray::from_dense(&array![[0, 7], [-8, -9]], Format::Csr)?;
    /// assert_eq!((a.sum(0)?, a.min(1)?), (array![-8, -2], array![0, -9]));
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn sum(&self, over: impl Into<Reduction>) -> Result<Array> {
        self.reduce("sum", ReduceOp::Sum, &over.into())
    }

    /// The average, counting the zeros that are not stored.
    pub fn mean(&self, over: impl Into<Reduction>) -> Result<Array> {
        self.reduce("mean", ReduceOp::Mean, &over.into())
    }

    /// The least element, stored or not, or NaN if there is one.
    pub fn min(&self, over: impl Into<Reduction>) -> Result<Array> {
        self.reduce("min", ReduceOp::Min, &over.into())
    }

    /// The greatest element, stored or not, or NaN if there is one.
    pub fn max(&self, over: impl Into<Reduction>) -> Result<Array> {
        self.reduce("max", ReduceOp::Max, &over.into())
    }

    /// How many elements are not zero, as `I64`.
    pub fn count_nonzero(&self, over: impl Into<Reduction>) -> Result<Array> {
        self.astype(DType::Bool)?.reduce(
            "count_nonzero",
            ReduceOp::Sum,
            &over.into().dtype(DType::I64),
        )
    }

    /// The indices of the elements that are not zero, in C order: an `I64` vector for each axis.
    pub fn nonzero(&self) -> Result<Vec<Array>> {
        during("nonzero", || {
            let coords = self.to_format(Format::Coo)?.without_zeros()?.coords()?;
            coords.iter().map(|coord| coord.astype(DType::I64)).collect()
        })
    }

    /// A matrix's main diagonal, or the one `offset` above it, as a dense vector.
    pub fn diagonal(&self, offset: isize) -> Result<Array> {
        if self.ndim() != 2 {
            bail!(Shape, "diagonal", "shape {} is not a matrix", Tuple(&self.shape); "slice or reshape it to one");
        }
        during("diagonal", || {
            let (row, _, len) = diagonal_of(&self.shape, offset);
            let all =
                if self.format == Format::RowSparse { self.elements() } else { self.entries() }?;
            let on_it = all.filter(&all.coords[1].subtract(&all.coords[0])?.equal(offset)?)?;
            let mut diagonal = dense_zeros(&[len], self.dtype(), &self.data)?;
            diagonal.assign_at(s![&on_it.coords[usize::from(row > 0)]], &on_it.data)?;
            Ok(diagonal)
        })
    }

    fn reduce(&self, operation: &'static str, op: ReduceOp, how: &Reduction) -> Result<Array> {
        let (axes, keep, asked) = raw::reduction_parts(operation, how, self.ndim())?;
        let count: f64 = axes.iter().map(|axis| self.shape[axis] as f64).product();
        if count == 0.0 && matches!(op, ReduceOp::Min | ReduceOp::Max) {
            bail!(Value, operation, "shape {} has no elements to choose from", Tuple(&self.shape); "reduce other axes");
        }
        during(operation, || {
            // The dense reduction gives the result's dtype, and refuses the dtypes that it should.
            let dtype = dense(op)(&self.zero()?, over(0).dtype(asked))?.dtype();
            let taken = self.astype(asked.unwrap_or(self.dtype()))?.astype(working(dtype))?;
            let folded = match op {
                ReduceOp::Mean => taken.fold(ReduceOp::Sum, axes, count)?.divide(count)?,
                _ => taken.fold(op, axes, count)?,
            };
            let folded = folded.astype(dtype)?;
            if keep { folded.expand_dims(Vec::from_iter(axes.iter())) } else { Ok(folded) }
        })
    }

    /// The sum, least or greatest over `axes`, where each result covers `count` elements.
    fn fold(&self, op: ReduceOp, axes: AxisSet, count: f64) -> Result<Array> {
        let kept: Vec<_> = axes.complement(self.ndim()).iter().collect();
        let fold_rows = |pointers: &Array, values: &Array| {
            let fold = SparseOp::Fold { op, columns: count as usize };
            apply_sparse("reduce", fold, &[pointers, values]).map(|[folded]| folded)
        };
        if kept.is_empty() || self.format == Format::RowSparse && axes.contains(0) {
            let axes = if kept.is_empty() { AxisSet::all(self.data.ndim()) } else { axes };
            return fold_stored(op, &self.data, axes, count);
        }
        if let (2, &[axis]) = (self.ndim(), &kept[..])
            && self.format != Format::RowSparse
            && self.can_point_to(axis)
        {
            if op == ReduceOp::Sum && axis != self.major_axis().unwrap_or(0) {
                return self.scattered_sums(axis);
            }
            let rows = self.to_format([Format::Csr, Format::Csc][axis])?;
            return fold_rows(rows.pointers(), &rows.data);
        }
        let shape: Vec<_> = kept.iter().map(|&axis| self.shape[axis]).collect();
        let mut result = dense_zeros(&shape, self.dtype(), &self.data)?;
        if self.format == Format::RowSparse {
            result.assign_at(s![&self.indices[0]], fold_stored(op, &self.data, axes, count)?)?;
            return Ok(result);
        }
        let coords = self.coords()?;
        let coords: Vec<_> = kept.iter().map(|&axis| coords[axis].clone()).collect();
        let (keys, order) = keys(&coords, &shape, self.len())?.sort_with_indices(0)?;
        let starts = positions_of(&is_first_of_run(&keys)?)?;
        let pointers = starts.append(&Array::full(&[1], self.len(), DType::I64)?, 0)?;
        let result_coords = take_each(&coords, &order.take(&starts, 0)?)?;
        result.assign_at(
            &key_of(&result_coords),
            fold_rows(&pointers, &self.data.take(&order, 0)?)?,
        )?;
        Ok(result)
    }

    /// The total at each position of a matrix's `axis`, when its entries are not in order along
    /// that axis.
    fn scattered_sums(&self, axis: usize) -> Result<Array> {
        // They cannot be added pairwise, so floats take the widest dtype.
        let wide =
            if self.dtype().is_inexact() { self.dtype().promote(DType::F64) } else { self.dtype() };
        let mut sums = Array::zeros(&[self.shape[axis]], beside(&self.data, wide))?;
        sums.add_at(&self.indices[self.indices.len() - 1], &self.data, 0)?;
        sums.astype(self.dtype())
    }
}

fn dense(op: ReduceOp) -> fn(&Array, Reduction) -> Result<Array> {
    match op {
        ReduceOp::Min => Array::min,
        ReduceOp::Max => Array::max,
        ReduceOp::Mean => Array::mean,
        _ => Array::sum,
    }
}

/// Reduces `axes` of the stored `values`. Each result covers `count` elements, and those that are
/// not stored are zeros.
fn fold_stored(op: ReduceOp, values: &Array, axes: AxisSet, count: f64) -> Result<Array> {
    let stored: usize = axes.iter().map(|axis| values.shape()[axis]).product();
    let folded = dense(if stored == 0 { ReduceOp::Sum } else { op })(
        values,
        over(Vec::from_iter(axes.iter())),
    )?;
    match op {
        ReduceOp::Min if count > stored as f64 => folded.minimum(0),
        ReduceOp::Max if count > stored as f64 => folded.maximum(0),
        _ => Ok(folded),
    }
}
