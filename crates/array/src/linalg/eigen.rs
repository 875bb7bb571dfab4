//! Eigenvalues and eigenvectors.

use polyad_core::Result;
use polyad_core::primitive::Factor;

use super::Triangle;
use super::precision::factorise;
use crate::Array;

/// The result of [`eigh`] or [`eig`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Eigen {
    /// Each eigenvalue, as often as it repeats.
    pub eigenvalues: Array,
    /// An eigenvector of norm one for each eigenvalue, as columns.
    pub eigenvectors: Array,
}

/// The real eigenvalues of a Hermitian matrix, from the least up, and orthonormal eigenvectors.
///
/// Only the lower half is read, unless the argument is [`upper(a)`](super::upper).
///
/// # Errors
/// If a matrix is not square, or holds NaN or infinity.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// let eigen = linalg::eigh(&array![[2.0, 1.0], [1.0, 2.0]])?;
/// assert_eq!(eigen.eigenvalues.round_to(12)?, array![1.0, 3.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "syev")]
pub fn eigh<'a>(a: impl Into<Triangle<'a>>) -> Result<Eigen> {
    let (a, upper) = a.into().hermitian("eigh")?;
    factorise("eigh", Factor::Eigh { upper, vectors: true }, &[a]).map(eigen)
}

/// The eigenvalues of [`eigh`] alone.
///
/// # Errors
/// As for [`eigh`].
pub fn eigvalsh<'a>(a: impl Into<Triangle<'a>>) -> Result<Array> {
    let (a, upper) = a.into().hermitian("eigvalsh")?;
    factorise("eigvalsh", Factor::Eigh { upper, vectors: false }, &[a]).map(|[values]| values)
}

/// The eigenvalues of any square matrix, in no order, and its right eigenvectors.
///
/// Both are complex whatever the values. For a real matrix, real eigenvalues have imaginary parts of
/// exactly zero, and the others come in exactly conjugate pairs.
///
/// # Errors
/// If a matrix is not square, or holds NaN or infinity.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// let quarter_turn = array![[0, -1], [1, 0]];
/// let values = linalg::eig(&quarter_turn)?.eigenvalues;
/// assert_eq!(values.imag()?.round_to(12)?, array![1.0, -1.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "geev")]
pub fn eig(a: &Array) -> Result<Eigen> {
    factorise("eig", Factor::Eig { vectors: true }, &[a]).map(eigen)
}

/// The eigenvalues of [`eig`] alone.
///
/// # Errors
/// As for [`eig`].
pub fn eigvals(a: &Array) -> Result<Array> {
    factorise("eigvals", Factor::Eig { vectors: false }, &[a]).map(|[values]| values)
}

fn eigen([eigenvalues, eigenvectors]: [Array; 2]) -> Eigen {
    Eigen { eigenvalues, eigenvectors }
}
