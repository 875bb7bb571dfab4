//! Norms of matrices.

use polyad_core::{Result, Tuple, bail};

use super::norm::greatest;
use super::precision::Precision;
use super::{svdvals, vector_norm};
use crate::{Array, Reduction, keep, over};

/// A way to measure a matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatrixNorm {
    /// The root of the sum of the squared magnitudes.
    #[default]
    Frobenius,
    /// The greatest sum of the magnitudes in a column: NumPy's `ord=1`.
    MaxColumnSum,
    /// The least such sum: `ord=-1`.
    MinColumnSum,
    /// The greatest sum of the magnitudes in a row: `ord=inf`.
    MaxRowSum,
    /// The least such sum: `ord=-inf`.
    MinRowSum,
    /// The greatest singular value: `ord=2`.
    #[doc(alias = "spectral")]
    MaxSingularValue,
    /// The least singular value: `ord=-2`.
    MinSingularValue,
    /// The sum of the singular values: `ord="nuc"`.
    Nuclear,
}

/// The `norm` of each matrix in the last two axes; of integers, as `F64`.
///
/// # Errors
/// If there are fewer than two axes, or singular values are needed and there is NaN or infinity.
///
/// ```
/// # use polyad::{linalg::{self, MatrixNorm}, prelude::*};
/// let norm = linalg::matrix_norm(&array![[1, -2], [3, 4]], MatrixNorm::MaxRowSum)?;
/// assert_eq!(norm.item::<f64>()?, 7.0);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn matrix_norm(x: &Array, norm: MatrixNorm) -> Result<Array> {
    use MatrixNorm::*;
    x.check_matrices("matrix_norm")?;
    let both = || over([-2, -1]);
    let sums = |axis: isize| vector_norm(x, 1.0, keep(axis));
    let measure = || match norm {
        Frobenius => vector_norm(x, 2.0, both()),
        MaxColumnSum => greatest(&sums(-2)?, both()),
        MinColumnSum => sums(-2)?.min(both()),
        MaxRowSum => greatest(&sums(-1)?, both()),
        MinRowSum => sums(-1)?.min(both()),
        MaxSingularValue => greatest(&svdvals(x)?, over(-1)),
        MinSingularValue => svdvals(x)?.min(-1),
        Nuclear => {
            let precision = Precision::of(&[x]);
            precision.narrow(svdvals(&precision.widen(x)?)?.sum(-1)?)
        }
    };
    measure().map_err(|error| error.during("matrix_norm"))
}

/// As [`matrix_norm`], of the matrices whose rows and columns run along the two axes of `over`.
///
/// ```
/// # use polyad::{linalg::{self, MatrixNorm}, prelude::*};
/// let stack = array![[[3.0, 0.0]], [[4.0, 1.0]]];
/// assert_eq!(linalg::matrix_norm_over(&stack, MatrixNorm::Frobenius, [0, 1])?, array![5.0, 1.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn matrix_norm_over(x: &Array, norm: MatrixNorm, over: impl Into<Reduction>) -> Result<Array> {
    x.check_matrices("matrix_norm")?;
    let how = over.into();
    how.resolve_plain("matrix_norm", x.ndim())?;
    let axes = &how.axes.listed(x.ndim())[..];
    if axes.len() != 2 {
        bail!(Axis, "matrix_norm", "axes {} are not the two axes of a matrix", Tuple(axes); "name two");
    }
    let matrices = x.moveaxis(axes, [-2, -1])?.astype(how.dtype.unwrap_or(x.dtype()))?;
    let norms = matrix_norm(&matrices, norm)?;
    if how.keep { norms.expand_dims(axes) } else { Ok(norms) }
}
