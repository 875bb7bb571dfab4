//! Triangular systems.

use polyad_array::Array;
use polyad_array::raw::apply_sparse;
use polyad_core::primitive::SparseOp;
use polyad_core::{DType, Result, Tuple, bail};

use crate::compressed::working;
use crate::{Format, SparseArray, during};

/// Which half of a matrix [`SparseArray::solve_triangular`] reads. By default it is the one that
/// holds all the values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Triangular {
    upper: Option<bool>,
    unit_diagonal: bool,
}

impl Triangular {
    /// The diagonal and what lies below it; the rest is ignored.
    pub fn lower() -> Self {
        Self { upper: Some(false), ..Self::default() }
    }

    /// The diagonal and what lies above it; the rest is ignored.
    pub fn upper() -> Self {
        Self { upper: Some(true), ..Self::default() }
    }

    /// Whether the diagonal counts as all ones, whatever is stored there.
    pub fn unit_diagonal(self, unit_diagonal: bool) -> Self {
        Self { unit_diagonal, ..self }
    }
}

impl SparseArray {
    /// The dense `x` with `self @ x = b`, for a triangular matrix and a vector or matrix `b`.
    ///
    /// # Errors
    /// If the shapes do not fit, the diagonal holds a zero, or `half` names neither half and both
    /// hold values.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::{Format, SparseArray, Triangular}};
    /// let a = SparseArray::from_dense(&array![[2, 0], [1, 4]], Format::Csr)?;
    /// assert_eq!(a.solve_triangular(&array![2, 9], Triangular::lower())?, array![1.0, 2.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "spsolve_triangular")]
    pub fn solve_triangular(&self, b: &Array, half: Triangular) -> Result<Array> {
        const NAME: &str = "solve_triangular";
        let len = match self.shape[..] {
            [rows, columns] if rows == columns => rows,
            _ => {
                bail!(LinAlg, NAME, "shape {} is not a square matrix", Tuple(&self.shape); "slice it to one")
            }
        };
        if b.shape().first() != Some(&len) || b.ndim() > 2 {
            bail!(
                Shape, NAME, "cannot solve {} for {}", Tuple(&self.shape), Tuple(b.shape());
                "give a vector of length {len}, or a matrix with that many rows"
            );
        }
        during(NAME, || {
            let dtype = Some(self.dtype().promote(b.dtype())).filter(|dtype| dtype.is_inexact());
            let (dtype, a) = (dtype.unwrap_or(DType::F64), self.to_format(Format::Csr)?);
            let upper = half.upper.map_or_else(|| a.is_upper(), Ok)?;
            let solve = SparseOp::Solve { upper, unit_diagonal: half.unit_diagonal };
            let [pointers, indices, values] = a.matrix(a.index_dtype(), working(dtype))?;
            let columns = if b.ndim() == 1 { b.expand_dims(1)? } else { b.clone() };
            let [x] = apply_sparse(
                NAME,
                solve,
                &[&pointers, &indices, &values, &columns.astype(working(dtype))?],
            )?;
            x.astype(dtype)?.reshape(b.shape())
        })
    }

    fn is_upper(&self) -> Result<bool> {
        let coords = self.coords()?;
        let has_values = |side: Array| side.logical_and(&self.data)?.any(..)?.item::<bool>();
        let above = has_values(coords[0].less(&coords[1])?)?;
        if above && has_values(coords[0].greater(&coords[1])?)? {
            bail!(
                Value, "solve_triangular", "the matrix has values on both sides of its diagonal";
                "say whether to read the lower half or the upper"
            );
        }
        Ok(above)
    }
}
