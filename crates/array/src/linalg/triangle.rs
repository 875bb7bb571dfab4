//! Naming the half of a matrix that is to be read.

use polyad_core::{DType, Result, Tuple, bail};

use super::least_squares::adjoint;
use crate::Array;

/// One half of each square matrix in an array, with the diagonal. The other half is never read.
///
/// Where the matrix is Hermitian, a plain `&Array` stands for its [`lower`] half.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Triangle<'a> {
    pub(super) array: &'a Array,
    pub(super) upper: bool,
    pub(super) unit_diagonal: bool,
}

/// The diagonal of each matrix and what lies below it.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// let a = array![[2.0, 9.0], [1.0, 4.0]];
/// assert_eq!(linalg::solve_triangular(linalg::lower(&a), &array![2.0, 9.0])?, array![1.0, 2.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn lower(a: &Array) -> Triangle<'_> {
    Triangle { array: a, upper: false, unit_diagonal: false }
}

/// The diagonal of each matrix and what lies above it.
#[doc(alias = "UPLO")]
pub fn upper(a: &Array) -> Triangle<'_> {
    Triangle { upper: true, ..lower(a) }
}

impl<'a> Triangle<'a> {
    /// Whether [`solve_triangular`](super::solve_triangular) takes the diagonal to be all ones.
    pub fn unit_diagonal(self, unit_diagonal: bool) -> Self {
        Self { unit_diagonal, ..self }
    }

    /// The whole Hermitian matrices that this half stands for. NumPy's `hermitian=True` reads those of
    /// the lower half.
    ///
    /// # Errors
    /// If the matrices are not square.
    ///
    /// ```
    /// # use polyad::{linalg, prelude::*};
    /// assert_eq!(linalg::lower(&array![[1, 9], [2, 3]]).mirrored()?, array![[1, 2], [2, 3]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "hermitian")]
    pub fn mirrored(self) -> Result<Array> {
        let (a, upper) = self.hermitian("hermitian")?;
        let side = match *a.shape() {
            [.., rows, columns] if rows == columns => rows,
            _ => bail!(
                LinAlg, "hermitian", "shape {} is not square", Tuple(a.shape());
                "make the last two axes equal, or do not call it Hermitian"
            ),
        };
        let below = Array::tri(side, side, -1, a.spec_beside(DType::Bool))?;
        let read = if upper { below.t() } else { below };
        read.select(a, read.t().select(adjoint(a)?, a.real()?)?)
    }

    /// The array, and whether to read its upper half, for an operation on Hermitian matrices.
    pub(super) fn hermitian(self, operation: &'static str) -> Result<(&'a Array, bool)> {
        if self.unit_diagonal {
            bail!(
                Value, operation, "a unit diagonal means nothing here";
                "use it with `solve_triangular`, or set the diagonal with `fill_diagonal`"
            );
        }
        Ok((self.array, self.upper))
    }
}

impl<'a> From<&'a Array> for Triangle<'a> {
    fn from(a: &'a Array) -> Self {
        lower(a)
    }
}
