//! Solutions, inverses, determinants and ranks.

use polyad::Array;
use polyad::linalg::{self, Cutoff, LeastSquares, LogDeterminant};
use polyad_core::bail;
use pyo3::prelude::*;

use super::{as_read, computed, factorised, half};
use crate::arguments::truth;
use crate::arguments::{Integers, length};
use crate::class::{PyArray, product};
use crate::error::Result;
use crate::functions::named;
use crate::input::{Input, Value};
use crate::scalar::Computed;

exports!(solve solve_triangular inv det slogdet pinv matrix_rank lstsq tensorsolve tensorinv);

/// The `x` with `a @ x = b`, where `b` is one vector or a stack of matrices.
#[pyfunction]
fn solve(a: Input, b: Input) -> Result<PyArray> {
    product(&a, &b, linalg::solve)
}

/// As `solve`, for the triangular matrix in the upper or `lower` half of `a`. With `unit_diagonal`,
/// its diagonal counts as ones.
#[pyfunction]
#[pyo3(signature = (a, b, *, lower=false, unit_diagonal=false))]
fn solve_triangular(a: Input, b: Input, lower: bool, unit_diagonal: bool) -> Result<PyArray> {
    product(&a, &b, |a, b| {
        linalg::solve_triangular(half(a, !lower).unit_diagonal(unit_diagonal), b)
    })
}

/// The inverse.
#[pyfunction]
fn inv(a: Input) -> Result<PyArray> {
    computed(&a, linalg::inv)
}

/// The determinant.
#[pyfunction]
fn det(a: Input) -> Result<Computed> {
    computed(&a, linalg::det).map(Computed)
}

/// The determinant's sign, and the natural logarithm of its magnitude.
#[pyfunction]
fn slogdet<'py>(a: Input<'_, 'py>) -> Result<Bound<'py, PyAny>> {
    let LogDeterminant { sign, logabsdet, .. } = factorised(&a, linalg::slogdet)?;
    named(a.py(), "SlogdetResult", [sign, logabsdet])
}

fn relative<'a>(tolerance: Option<&'a Value>) -> Cutoff<'a> {
    tolerance.map_or_else(Cutoff::default, |tolerance| Cutoff::relative(tolerance.operand()))
}

/// The pseudo-inverse. Singular values up to `rtol` times the greatest count as zero; by default,
/// `rtol` is `max(M, N) * eps`. `rcond` is NumPy's older name for it. With `hermitian`, only the
/// lower half is read.
#[pyfunction]
#[pyo3(signature = (a, rcond=None, hermitian=false, *, rtol=None))]
fn pinv(
    a: Input,
    rcond: Option<Value>,
    #[pyo3(from_py_with = truth)] hermitian: bool,
    rtol: Option<Value>,
) -> Result<PyArray> {
    if rcond.is_some() && rtol.is_some() {
        bail!(Value, "pinv", "`rcond` and `rtol` are both given"; "give one of them");
    }
    let cutoff = relative(rtol.as_ref().or(rcond.as_ref()));
    computed(&a, |a| linalg::pinv(&as_read(a, hermitian)?, cutoff))
}

/// The number of singular values above `tol`, or above `rtol` times the greatest. By default, `rtol`
/// is `max(M, N) * eps`. With `hermitian`, only the lower half is read.
#[pyfunction]
#[pyo3(signature = (A, tol=None, hermitian=false, *, rtol=None))]
#[allow(non_snake_case, reason = "it is NumPy's keyword")]
fn matrix_rank(
    A: Input,
    tol: Option<Value>,
    #[pyo3(from_py_with = truth)] hermitian: bool,
    rtol: Option<Value>,
) -> Result<Computed> {
    let cutoff = match (&tol, &rtol) {
        (Some(tol), None) => Cutoff::absolute(tol.operand()),
        (None, rtol) => relative(rtol.as_ref()),
        _ => bail!(Value, "matrix_rank", "`tol` and `rtol` are both given"; "give one of them"),
    };
    computed(&A, |a| linalg::matrix_rank(&as_read(a, hermitian)?, cutoff)).map(Computed)
}

/// The shortest `x` that brings `a @ x` nearest to `b`, the squared residuals, the rank and the
/// singular values. Those up to `rcond` times the greatest count as zero.
///
/// As in NumPy, the residuals of a single matrix are empty unless it is tall and of full rank.
/// Under `jit` and `vmap`, being tall is enough.
#[pyfunction]
#[pyo3(signature = (a, b, rcond=None))]
fn lstsq<'py>(a: Input<'_, 'py>, b: Input, rcond: Option<f64>) -> Result<Bound<'py, PyAny>> {
    let b = &*b;
    let results = factorised(&a, |a| {
        let cutoff = match rcond {
            None => Cutoff::default(),
            // To LAPACK, any negative tolerance means the unit of rounding.
            Some(..0.0) => Cutoff::relative(eps(a, b) / 2.0),
            Some(rcond) => Cutoff::relative(rcond),
        };
        let LeastSquares { solution, residuals, rank, singular_values, .. } =
            linalg::lstsq(a, b, cutoff)?;
        let residuals = reported_residuals(a.shape(), &rank, &residuals)?;
        Ok([solution, residuals, rank, singular_values])
    })?;
    named(a.py(), "LstsqResult", results)
}

/// The residuals of a system of this `shape`, as NumPy gives them.
pub(crate) fn reported_residuals(
    shape: &[usize],
    rank: &Array,
    residuals: &Array,
) -> polyad::Result<Array> {
    match *shape {
        [rows, columns]
            if rows <= columns || !rank.is_traced() && rank.item::<i64>()? != columns as i64 =>
        {
            Array::empty(&[0], polyad::Spec::like(residuals))
        }
        _ => residuals.with_rank(1),
    }
}

fn eps(a: &Array, b: &Array) -> f64 {
    let info = a.dtype().promote(b.dtype()).float_info();
    info.map_or(f64::EPSILON, |info| info.eps.min(f32::EPSILON.into()))
}

/// The `x` with `tensordot(a, x, x.ndim) = b`, after the `axes` of `a` are moved to its end.
#[pyfunction]
#[pyo3(signature = (a, b, axes=None))]
fn tensorsolve(a: Input, b: Input, axes: Option<Integers>) -> Result<PyArray> {
    let moved = axes.map(|axes| axes.values).unwrap_or_default();
    product(&a, &b, |a, b| linalg::tensorsolve(a, b, &moved[..]))
}

/// The inverse of `a` as a matrix whose rows run through its first `ind` axes.
#[pyfunction]
#[pyo3(signature = (a, ind=2))]
fn tensorinv(a: Input, ind: isize) -> Result<PyArray> {
    let leading = length("tensorinv", ind)?;
    computed(&a, |a| linalg::tensorinv(a, leading))
}
