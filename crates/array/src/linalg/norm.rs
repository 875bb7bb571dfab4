//! Norms of vectors and matrices.

use polyad_core::primitive::ArrayOp;
use polyad_core::{DType, Order, Result, Tuple, bail};

use super::precision::Precision;
use super::svdvals;
use crate::apply::perform_one;
use crate::reduce::mean_dtype;
use crate::{Array, Reduction, keep, over};

/// The fewest elements that are summed as dot products. With fewer, making the views costs more
/// than the dot product saves.
const FEWEST_DOTTED: usize = 2048;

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

/// `sum(abs(x) ** order) ** (1 / order)` over the axes; of integers, as `F64`.
///
/// The order may be infinite, for the greatest or least magnitude; 0 counts the non-zero values.
///
/// # Errors
/// If an axis is out of range or repeated.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// assert_eq!(linalg::vector_norm(&array![[3, -4], [0, 1]], 2.0, -1)?, array![5.0, 1.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "norm1", alias = "norm2", alias = "normmax")]
pub fn vector_norm(x: &Array, order: f64, over: impl Into<Reduction>) -> Result<Array> {
    let how = over.into();
    let dtype = mean_dtype(how.dtype.unwrap_or(x.dtype()));
    let measure = || {
        // The squares of 16-bit floats overflow long before their norm does.
        let (x, how) = (x.astype(dtype.promote(DType::F32))?, how.dtype(None));
        let axes = how.resolve_plain("vector_norm", x.ndim())?;
        let norms = match order {
            0.0 => return x.count_nonzero(how),
            1.0 => return x.abs()?.sum(how),
            f64::INFINITY => return greatest(&x.abs()?, how),
            f64::NEG_INFINITY => return x.abs()?.min(how),
            2.0 => sum_of_squares(&x, how)?.sqrt()?,
            _ => x.abs()?.pow(order)?.sum(how)?.pow(1.0 / order)?,
        };
        match x.is_traced() {
            true => perform_one("vector_norm", ArrayOp::AsNorm { order, axes }, vec![norms, x]),
            false => Ok(norms),
        }
    };
    measure().map_err(|error| error.during("vector_norm"))?.astype(dtype.to_real())
}

/// The sums of the squared magnitudes. If each sum is over one run of memory, it is computed as a
/// dot product, which needs no array of squares.
fn sum_of_squares(x: &Array, how: Reduction) -> Result<Array> {
    let axes = how.resolve_plain("vector_norm", x.ndim())?;
    let kept = x.ndim() - axes.iter().count();
    let is_long = !x.is_traced() && x.size() >= FEWEST_DOTTED;
    let ordered = if is_long && kept == 0 && x.is_contiguous(Order::F) { &x.t() } else { x };
    if is_long && ordered.is_contiguous(Order::C) && axes.iter().all(|axis| axis >= kept) {
        let count = x.shape()[..kept].iter().product();
        let len = x.size() / count;
        let runs = match x.dtype().is_complex() {
            true => x.real()?.as_strided(&[count, 2 * len], &[2 * len as isize, 1], 0)?,
            false => ordered.reshape(&[count, len])?,
        };
        return runs.vecdot(&runs, -1)?.reshape(&x.reduced_shape(axes, how.keep));
    }
    match x.dtype().is_complex() {
        true => x.real()?.square()?.add(x.imag()?.square()?)?.sum(how),
        false => x.square()?.sum(how),
    }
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

/// The Euclidean norm of all the elements: NumPy's `norm` without options.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// assert_eq!(linalg::norm(&array![3, 4])?.item::<f64>()?, 5.0);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn norm(x: &Array) -> Result<Array> {
    vector_norm(x, 2.0, ..)
}

/// The greatest of the magnitudes, or zero if there are none.
fn greatest(magnitudes: &Array, how: Reduction) -> Result<Array> {
    if magnitudes.size() == 0 { magnitudes.sum(how) } else { magnitudes.max(how) }
}
