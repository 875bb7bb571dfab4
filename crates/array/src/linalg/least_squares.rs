//! Ranks, pseudo-inverses and least squares: what follows from dropping small singular values.

use polyad_core::primitive::Basis;
use polyad_core::{DType, Result, Tuple, bail};

use super::precision::Precision;
use super::solve::check_system;
use super::{Svd, qr_r, solve, svd, svdvals};
use crate::{Array, Index, Operand, keep};

/// The size at or below which a singular value counts as zero.
///
/// The default, which `None` also asks for, is `max(m, n) · eps` times the greatest singular value.
/// Here the matrices are `(m, n)`, and `eps` is that of the dtype in which they are computed. A
/// tolerance may also be an array with one value for each matrix.
///
/// ```
/// # use polyad::{linalg::{self, Cutoff}, prelude::*};
/// let a = array![[100.0, 0.0], [0.0, 0.5]];
/// assert_eq!(linalg::matrix_rank(&a, None)?.item::<i64>()?, 2);
/// assert_eq!(linalg::matrix_rank(&a, Cutoff::relative(0.01))?.item::<i64>()?, 1);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Cutoff<'a> {
    tolerance: Option<Operand<'a>>,
    is_absolute: bool,
}

impl<'a> Cutoff<'a> {
    /// This fraction of the greatest singular value.
    #[doc(alias = "rtol", alias = "rcond")]
    pub fn relative(tolerance: impl Into<Operand<'a>>) -> Self {
        Self { tolerance: Some(tolerance.into()), is_absolute: false }
    }

    /// This size, whatever the other singular values are.
    #[doc(alias = "tol")]
    pub fn absolute(tolerance: impl Into<Operand<'a>>) -> Self {
        Self { tolerance: Some(tolerance.into()), is_absolute: true }
    }

    /// Which of the singular values `s` of `a` are above the cutoff.
    fn keeps(&self, operation: &'static str, a: &Array, s: &Array) -> Result<Array> {
        let tolerance = match &self.tolerance {
            Some(tolerance) => tolerance.to_array(operation, DType::F64)?,
            None => {
                let [rows, columns] = a.check_matrices(operation)?;
                let eps = s.dtype().float_info().expect("singular values are floats").eps;
                Array::scalar(rows.max(columns) as f64 * eps)
            }
        };
        let tolerance = tolerance.expand_dims(-1)?;
        if self.is_absolute {
            return s.greater(tolerance);
        }
        s.greater(tolerance.multiply(s.slice(&[Index::Ellipsis, (..1).into()])?)?)
    }
}

/// The number of singular values above the `cutoff`, as `I64`.
///
/// As in NumPy, an array with fewer than two axes has rank 1 unless it is all zeros.
///
/// # Errors
/// If a matrix holds NaN or infinity, or the cutoff does not broadcast with the stack.
pub fn matrix_rank<'a>(a: &Array, cutoff: impl Into<Option<Cutoff<'a>>>) -> Result<Array> {
    let cutoff = cutoff.into().unwrap_or_default();
    let count = || {
        if a.ndim() < 2 {
            return a.any(..)?.astype(DType::I64);
        }
        let s = svdvals(&Precision::of(&[a]).widen(a)?)?;
        cutoff.keeps("matrix_rank", a, &s)?.count_nonzero(-1)
    };
    count().map_err(|error| error.during("matrix_rank"))
}

/// The Moore–Penrose pseudo-inverse, from the singular values above the `cutoff`.
///
/// # Errors
/// If there are fewer than two axes, a matrix holds NaN or infinity, or the cutoff does not
/// broadcast with the stack.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// let inverse = linalg::pinv(&array![[2, 0, 0], [0, 0, 0]], None)?;
/// assert_eq!(inverse, array![[0.5, 0.0], [0.0, 0.0], [0.0, 0.0]]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn pinv<'a>(a: &Array, cutoff: impl Into<Option<Cutoff<'a>>>) -> Result<Array> {
    let cutoff = cutoff.into().unwrap_or_default();
    let precision = Precision::of(&[a]);
    let invert = || precision.narrow(pseudo_inverse("pinv", &precision.widen(a)?, &cutoff)?);
    invert().map_err(|error| error.during("pinv"))
}

fn pseudo_inverse(operation: &'static str, a: &Array, cutoff: &Cutoff) -> Result<Array> {
    let Svd { u, s, vh } = svd(&a.stop_gradient()?, Basis::Thin)?;
    let kept = cutoff.keeps(operation, a, &s)?;
    let (scaled_uh, scaled_vh) =
        (divide_rows(&adjoint(&u)?, &s, &kept)?, divide_rows(&vh, &s, &kept)?);
    let inverse = adjoint(&vh)?.matmul(&scaled_uh)?;
    if !a.is_traced() {
        return Ok(inverse);
    }
    // Singular vectors have no derivative where singular values repeat, but the pseudo-inverse has
    // one. So the derivative is taken from another formula: at a fixed rank, the pseudo-inverse is
    // `c (r a c)⁻¹ r` for any bases `c` of the row space and `r` of the column space.
    let (c, r) = (adjoint(&scaled_uh.matmul(a)?)?, scaled_vh.matmul(&adjoint(a)?)?);
    let identity = Array::identity(s.shape()[s.ndim() - 1], a.spec_beside(a.dtype()))?;
    let core = kept.expand_dims(-1)?.select(r.matmul(a)?.matmul(&c)?, identity)?;
    let smooth = c.matmul(&solve(&core, &r)?)?;
    inverse.add(smooth.subtract(smooth.stop_gradient()?)?)
}

/// The result of [`lstsq`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LeastSquares {
    /// The `x` that brings `a · x` nearest to `b`. If several do, the one of least norm.
    pub solution: Array,
    /// The squared distance that remains, for each column of `b` or for the one vector.
    pub residuals: Array,
    /// The number of singular values above the cutoff, as `I64`.
    pub rank: Array,
    /// The singular values of `a`, from the greatest down.
    pub singular_values: Array,
}

/// Solves `a · x = b` in the least-squares sense, for matrices of any shape and rank.
///
/// `b` is one vector if it has one axis, and otherwise a stack of matrices that broadcasts with `a`.
///
/// # Errors
/// If the shapes do not fit, or `a` holds NaN or infinity.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// // The line through three points, as its intercept and slope.
/// let (design, y) = (array![[1, 0], [1, 1], [1, 2]], array![1, 3, 5]);
/// let fit = linalg::lstsq(&design, &y, None)?;
/// assert_eq!(fit.solution.round_to(12)?, array![1.0, 2.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "gelsd")]
pub fn lstsq<'a>(
    a: &Array,
    b: &Array,
    cutoff: impl Into<Option<Cutoff<'a>>>,
) -> Result<LeastSquares> {
    let cutoff = cutoff.into().unwrap_or_default();
    let (stack, columns) = check_system("lstsq", a, b)?;
    let precision = Precision::of(&[a, b]);
    let finish = |x: Array| precision.narrow(if b.ndim() == 1 { x.squeeze(-1)? } else { x });
    let report = |a: &Array, b: &Array, x: Array, kept: Array, s: Array| {
        let misses = a.matmul(&x)?.subtract(b)?;
        Ok(LeastSquares {
            residuals: finish(misses.multiply(misses.conj()?)?.real()?.sum(-2)?)?,
            solution: finish(x)?,
            rank: kept.count_nonzero(-1)?,
            singular_values: precision.narrow(s)?,
        })
    };
    let fit = || {
        let (a, b) = (precision.widen(a)?, precision.widen(&columns)?);
        if a.is_traced() || b.is_traced() {
            let s = svdvals(&a)?;
            let x = pseudo_inverse("lstsq", &a, &cutoff)?.matmul(&b)?;
            return report(&a, &b, x, cutoff.keeps("lstsq", &a, &s)?, s);
        }
        let (short_a, short_b) = with_fewest_equations(&a, &b)?;
        let Svd { u, s, vh } = svd(&short_a, Basis::Thin)?;
        let kept = cutoff.keeps("lstsq", &a, &s)?;
        if kept.shape() != s.shape() {
            bail!(
                Shape, "lstsq", "the tolerances do not fit the stack {}", Tuple(&stack);
                "give one, or one for each matrix"
            );
        }
        let x = adjoint(&vh)?.matmul(&divide_rows(&adjoint(&u)?.matmul(&short_b)?, &s, &kept)?)?;
        report(&a, &b, x, kept, s)
    };
    fit().map_err(|error: polyad_core::Error| error.during("lstsq"))
}

/// Replaces a tall system by a square one with the same solutions and singular values, if that
/// saves work.
///
/// The triangular factor of `[a b]` contains both the triangular factor of `a` and `qᴴ · b`, so `q`
/// need not be formed.
fn with_fewest_equations(a: &Array, b: &Array) -> Result<(Array, Array)> {
    let ([a_stack @ .., rows, unknowns], [b_stack @ .., _, sides]) = (a.shape(), b.shape()) else {
        unreachable!("the system was checked");
    };
    if *rows < 2 * unknowns || sides > unknowns || a_stack != b_stack {
        return Ok((a.clone(), b.clone()));
    }
    // The factorisation would spread NaN or infinity from one right side to the others.
    let is_finite = b.isfinite()?;
    let r = qr_r(&Array::concat(&[a, &is_finite.select(b, 0)?], -1)?)?;
    let part = |columns: Index| r.slice(&[Index::Ellipsis, (..*unknowns).into(), columns]);
    let short_b = is_finite.all(keep(-2))?.select(part((*unknowns..).into())?, f64::NAN)?;
    Ok((part((..*unknowns).into())?, short_b))
}

/// Each row of `x` divided by its divisor where `kept` is true, and zeros elsewhere.
fn divide_rows(x: &Array, divisors: &Array, kept: &Array) -> Result<Array> {
    let quotients = x.divide(kept.select(divisors, 1)?.expand_dims(-1)?)?;
    kept.expand_dims(-1)?.select(quotients, 0)
}

/// The conjugate transpose of each matrix; of real ones, a view.
pub fn adjoint(x: &Array) -> Result<Array> {
    if x.dtype().is_complex() { x.conj()?.matrix_transpose() } else { x.matrix_transpose() }
}
