//! Solutions, inverses, determinants and ranks.

use polyad::Array;
use polyad::linalg::{self, Cutoff, LeastSquares, LogDeterminant};
use polyad_core::bail;
use pyo3::prelude::*;

use super::{computed, factorised, half};
use crate::class::{PyArray, product};
use crate::error::Result;
use crate::functions::named;
use crate::input::{Input, Value};
use crate::scalar::Computed;

exports!(solve solve_triangular inv det slogdet pinv matrix_rank lstsq);

/// The `x` with `x1 @ x = x2`, where `x2` is one vector or a stack of matrices.
#[pyfunction]
#[pyo3(signature = (x1, x2, /))]
fn solve(x1: Input, x2: Input) -> Result<PyArray> {
    product(&x1, &x2, linalg::solve)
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
#[pyo3(signature = (x, /))]
fn inv(x: Input) -> Result<PyArray> {
    computed(&x, linalg::inv)
}

/// The determinant.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn det(x: Input) -> Result<Computed> {
    computed(&x, linalg::det).map(Computed)
}

/// The determinant's sign, and the natural logarithm of its magnitude.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn slogdet<'py>(x: Input<'_, 'py>) -> Result<Bound<'py, PyAny>> {
    let LogDeterminant { sign, logabsdet, .. } = factorised(&x, linalg::slogdet)?;
    named(x.py(), "SlogdetResult", [sign, logabsdet])
}

fn relative<'a>(tolerance: Option<&'a Value>) -> Cutoff<'a> {
    tolerance.map_or_else(Cutoff::default, |tolerance| Cutoff::relative(tolerance.operand()))
}

/// The pseudo-inverse. Singular values up to `rtol` times the greatest count as zero; by default,
/// `rtol` is `max(M, N) * eps`. `rcond` is NumPy's older name for it.
#[pyfunction]
#[pyo3(signature = (x, /, rcond=None, *, rtol=None))]
fn pinv(x: Input, rcond: Option<Value>, rtol: Option<Value>) -> Result<PyArray> {
    if rcond.is_some() && rtol.is_some() {
        bail!(Value, "pinv", "`rcond` and `rtol` are both given"; "give one of them");
    }
    let cutoff = relative(rtol.as_ref().or(rcond.as_ref()));
    computed(&x, |x| linalg::pinv(x, cutoff))
}

/// The number of singular values above `tol`, or above `rtol` times the greatest. By default, `rtol`
/// is `max(M, N) * eps`.
#[pyfunction]
#[pyo3(signature = (x, /, tol=None, *, rtol=None))]
fn matrix_rank(x: Input, tol: Option<Value>, rtol: Option<Value>) -> Result<Computed> {
    let cutoff = match (&tol, &rtol) {
        (Some(tol), None) => Cutoff::absolute(tol.operand()),
        (None, rtol) => relative(rtol.as_ref()),
        _ => bail!(Value, "matrix_rank", "`tol` and `rtol` are both given"; "give one of them"),
    };
    computed(&x, |x| linalg::matrix_rank(x, cutoff)).map(Computed)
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
        let residuals = match *a.shape() {
            [rows, columns]
                if rows <= columns
                    || !rank.is_traced() && rank.item::<i64>()? != columns as i64 =>
            {
                Array::empty(&[0], polyad::Spec::like(&residuals))?
            }
            _ => residuals.with_rank(1)?,
        };
        Ok([solution, residuals, rank, singular_values])
    })?;
    named(a.py(), "LstsqResult", results)
}

fn eps(a: &Array, b: &Array) -> f64 {
    let info = a.dtype().promote(b.dtype()).float_info();
    info.map_or(f64::EPSILON, |info| info.eps.min(f32::EPSILON.into()))
}
