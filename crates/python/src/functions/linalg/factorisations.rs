//! Factorisations and eigenproblems.

use polyad::linalg::{self, Basis, Eigen, Lu, Qr, Reflectors, Svd};
use polyad_core::bail;
use pyo3::prelude::*;

use super::{as_read, computed, factorised, half};
use crate::Object;
use crate::arguments::truth;
use crate::class::PyArray;
use crate::error::Result;
use crate::functions::named;
use crate::input::{Input, fresh_tuple};

exports!(lu cholesky qr svd svdvals eigh eigvalsh eig eigvals);

/// `P`, `L` and `U` with `x = P @ L @ U`, by partial pivoting. With `p_indices`, `P` holds row
/// numbers and `x = L[P] @ U`; with `permute_l`, the results are `P @ L` and `U`.
#[pyfunction]
#[pyo3(signature = (x, /, permute_l=false, *, p_indices=false))]
fn lu<'py>(x: Input<'_, 'py>, permute_l: bool, p_indices: bool) -> Result<Object<'py>> {
    let results = factorised(&x, |x| {
        Ok(match linalg::lu(x)? {
            lu if permute_l => vec![lu.permuted_l()?, lu.u],
            Lu { p, l, u, .. } if p_indices => vec![p, l, u],
            lu => vec![lu.permutation_matrix()?, lu.l, lu.u],
        })
    })?;
    named(x.py(), if permute_l { "PermutedLUResult" } else { "LUResult" }, results)
}

/// The lower triangular `L` with `x = L @ L.mT.conj()`, or with `upper` its conjugate transpose.
/// Only that half of `x` is read.
#[pyfunction]
#[pyo3(signature = (x, /, *, upper=false))]
fn cholesky(x: Input, upper: bool) -> Result<PyArray> {
    computed(&x, |x| linalg::cholesky(half(x, upper)))
}

/// `Q` with orthonormal columns and the upper triangular `R`, with `a = Q @ R`. `Q` is square if
/// `mode` is "complete"; mode "r" gives `R` alone, and "raw" the reflectors and their scales as
/// LAPACK holds them.
#[pyfunction]
#[pyo3(signature = (a, mode="reduced"))]
fn qr<'py>(a: Input<'_, 'py>, mode: &str) -> Result<Object<'py>> {
    let basis = match mode {
        "reduced" => Basis::Thin,
        "complete" => Basis::Full,
        "r" => return computed(&a, linalg::qr_r)?.into_object(a.py()),
        "raw" => {
            let Reflectors { packed, scales, .. } = factorised(&a, linalg::qr_reflectors)?;
            return Ok(fresh_tuple(a.py(), [packed.matrix_transpose()?, scales])?.into_any());
        }
        _ => bail!(Value, "qr", "there is no mode {mode:?}"; "use reduced, complete, r or raw"),
    };
    let Qr { q, r, .. } = factorised(&a, |a| linalg::qr(a, basis))?;
    named(a.py(), "QRResult", [q, r])
}

/// The left singular vectors `U`, the singular values `S` from the greatest down, and the conjugated
/// right vectors `Vh`. With `full_matrices`, `U` and `Vh` are square; without `compute_uv`, the
/// result is `S` alone. With `hermitian`, only the lower half is read.
#[pyfunction]
#[pyo3(signature = (a, full_matrices=true, compute_uv=true, hermitian=false))]
fn svd<'py>(
    a: Input<'_, 'py>,
    #[pyo3(from_py_with = truth)] full_matrices: bool,
    #[pyo3(from_py_with = truth)] compute_uv: bool,
    #[pyo3(from_py_with = truth)] hermitian: bool,
) -> Result<Object<'py>> {
    if !compute_uv {
        return computed(&a, |a| linalg::svdvals(&as_read(a, hermitian)?))?.into_object(a.py());
    }
    let basis = if full_matrices { Basis::Full } else { Basis::Thin };
    let Svd { u, s, vh, .. } = factorised(&a, |a| linalg::svd(&as_read(a, hermitian)?, basis))?;
    named(a.py(), "SVDResult", [u, s, vh])
}

/// The singular values, from the greatest down.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn svdvals(x: Input) -> Result<PyArray> {
    computed(&x, linalg::svdvals)
}

fn is_upper(operation: &'static str, half: &str) -> Result<bool> {
    match half {
        "L" | "l" => Ok(false),
        "U" | "u" => Ok(true),
        _ => bail!(Value, operation, "UPLO is {half:?}"; "use \"L\" or \"U\""),
    }
}

/// The eigenvalues of a Hermitian matrix from the least up, and orthonormal eigenvectors as columns.
/// Only the lower half is read, or the upper if `UPLO` is "U".
#[pyfunction]
#[pyo3(signature = (a, UPLO="L"))]
#[allow(non_snake_case, reason = "it is NumPy's keyword")]
fn eigh<'py>(a: Input<'_, 'py>, UPLO: &str) -> Result<Object<'py>> {
    let upper = is_upper("eigh", UPLO)?;
    let Eigen { eigenvalues, eigenvectors, .. } = factorised(&a, |a| linalg::eigh(half(a, upper)))?;
    named(a.py(), "EighResult", [eigenvalues, eigenvectors])
}

/// The eigenvalues of `eigh` alone.
#[pyfunction]
#[pyo3(signature = (a, UPLO="L"))]
#[allow(non_snake_case, reason = "it is NumPy's keyword")]
fn eigvalsh(a: Input, UPLO: &str) -> Result<PyArray> {
    let upper = is_upper("eigvalsh", UPLO)?;
    computed(&a, |a| linalg::eigvalsh(half(a, upper)))
}

/// The eigenvalues of a square matrix in no order, and right eigenvectors as columns of length one.
/// Both are always complex.
#[pyfunction]
fn eig<'py>(a: Input<'_, 'py>) -> Result<Object<'py>> {
    let Eigen { eigenvalues, eigenvectors, .. } = factorised(&a, linalg::eig)?;
    named(a.py(), "EigResult", [eigenvalues, eigenvectors])
}

/// The eigenvalues of `eig` alone.
#[pyfunction]
fn eigvals(a: Input) -> Result<PyArray> {
    computed(&a, linalg::eigvals)
}
