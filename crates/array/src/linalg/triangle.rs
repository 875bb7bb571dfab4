//! Naming the half of a matrix that is to be read.

use polyad_core::{Result, bail};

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
