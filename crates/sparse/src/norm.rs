//! Norms.

use polyad_array::raw::reduction_parts;
use polyad_array::{Array, Reduction, keep};
use polyad_core::{DType, Result};

use crate::{SparseArray, during};

impl SparseArray {
    /// The vector norm of this `order` over some axes, which may be infinite. Over both axes of a matrix, that of
    /// order 2 is the Frobenius norm.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::{Format, SparseArray}};
    /// let a = SparseArray::from_dense(&array![[3, 0], [-4, 0]], Format::Csr)?;
    /// assert_eq!((a.vector_norm(2.0, 0)?, a.vector_norm(1.0, 1)?), (array![5.0, 0.0], array![3.0, 4.0]));
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "norm")]
    pub fn vector_norm(&self, order: f64, over: impl Into<Reduction>) -> Result<Array> {
        const NAME: &str = "vector_norm";
        let over = over.into();
        let (axes, ..) = reduction_parts(NAME, &over, self.ndim())?;
        during(NAME, || {
            let floats =
                self.astype(if self.dtype().is_inexact() { self.dtype() } else { DType::F64 })?;
            let sizes = floats.map(Array::abs)?;
            let count: f64 = axes.iter().map(|axis| self.shape[axis] as f64).product();
            match order {
                _ if count == 0.0 || order == 1.0 => sizes.sum(over),
                0.0 => sizes.count_nonzero(over)?.astype(sizes.dtype()),
                f64::INFINITY => sizes.max(over),
                f64::NEG_INFINITY => sizes.min(over),
                _ => {
                    // Dividing by the extreme keeps the powers in range.
                    let extreme = if order > 0.0 { Self::max } else { Self::min };
                    let extremes =
                        extreme(&sizes, keep(Vec::from_iter(axes.iter())))?.stop_gradient()?;
                    let units = extremes
                        .greater(0)?
                        .logical_and(extremes.isfinite()?)?
                        .select(&extremes, 1)?;
                    let wide = sizes.astype(sizes.dtype().promote(DType::F32))?.divide(&units)?;
                    let sums = wide.with_data(&wide.data().pow(order)?)?.sum(over)?;
                    let norms = sums.pow(order.recip())?.multiply(units.reshape(sums.shape())?)?;
                    // With a negative order, one zero makes the norm zero.
                    extremes
                        .reshape(sums.shape())?
                        .equal(0)?
                        .select(0, norms)?
                        .astype(sizes.dtype())
                }
            }
        })
    }
}
