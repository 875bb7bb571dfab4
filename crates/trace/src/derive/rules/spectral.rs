//! Eigenvalues and singular values, for conjugated cotangents as in the rules beside these:
//! Townsend (2016), and for complex matrices Wan and Zhang (2019) and Boeddeker and others (2017).
//!
//! Vectors have no derivative where their values repeat, and that shows as NaN or infinity. A complex
//! vector's phase is arbitrary, so the function must not depend on it.

use polyad_array::Array;
use polyad_array::linalg::{self, Basis, Eigen, Svd, Triangle};
use polyad_array::raw::adjoint;
use polyad_core::{Result, Tuple, bail};

use super::{conjugate, identity_mask};

/// Element `(i, j)` of `x` over `values[j] - values[i]`, with zeros on the diagonal.
fn over_gaps(x: &Array, values: &Array) -> Result<Array> {
    let (is_own, gaps) =
        (identity_mask(values)?, values.expand_dims(-2)?.subtract(values.expand_dims(-1)?)?);
    is_own.select(0, x.divide(is_own.select(1, gaps)?)?)
}

/// `off_diagonal`, with `diagonal` added on the diagonal. At least one is present.
fn combined(diagonal: Option<&Array>, off_diagonal: Option<Array>) -> Result<Array> {
    match (diagonal.map(diagonal_matrices).transpose()?, off_diagonal) {
        (Some(a), Some(b)) => a.add(b),
        (a, b) => Ok(a.or(b).expect("there is a cotangent")),
    }
}

fn cotangent(g: &[Option<Array>], output: usize) -> Option<&Array> {
    g.get(output)?.as_ref()
}

fn eigenpairs(y: &[&Array], compute: impl FnOnce() -> Result<Eigen>) -> Result<(Array, Array)> {
    match *y {
        [values, vectors] => Ok((values.clone(), vectors.clone())),
        _ => compute().map(|eigen| (eigen.eigenvalues, eigen.eigenvectors)),
    }
}

/// The cotangent of the whole Hermitian matrix.
pub(super) fn eigh(a: Triangle, y: &[&Array], g: &[Option<Array>]) -> Result<Array> {
    let (values, v) = eigenpairs(y, || linalg::eigh(a))?;
    let vh = adjoint(&v)?;
    let mixing = cotangent(g, 1).map(|gv| over_gaps(&vh.matmul(gv)?, &values)).transpose()?;
    v.matmul(&combined(cotangent(g, 0), mixing)?)?.matmul(&vh)
}

pub(super) fn eig(a: &Array, y: &[&Array], g: &[Option<Array>]) -> Result<Array> {
    let (values, v) = eigenpairs(y, || linalg::eig(a))?;
    let vh = adjoint(&v)?;
    let mixing = |gv| {
        // The vectors keep a length of one.
        let inner = vh.matmul(gv)?;
        let stretching = vh.matmul(&v.multiply(inner.diagonal(0)?.real()?.expand_dims(-2)?)?)?;
        over_gaps(&inner.subtract(stretching)?, &conjugate(&values)?)
    };
    let inner = combined(cotangent(g, 0), cotangent(g, 1).map(mixing).transpose()?)?;
    linalg::solve(&vh, &inner.matmul(&vh)?)
}

pub(super) fn svd(a: &Array, y: &[&Array], g: &[Option<Array>]) -> Result<Array> {
    let (gu, gvh) = (cotangent(g, 1), cotangent(g, 2));
    for basis in gu.into_iter().chain(gvh) {
        check_unique("svd", a, basis, "full_matrices=False")?;
    }
    let is_thin = |u: &Array, vh: &Array| u.shape()[u.ndim() - 1] == vh.shape()[vh.ndim() - 2];
    let (s, u, vh) = match *y {
        [s, u, vh] if is_thin(u, vh) => (s.clone(), u.clone(), vh.clone()),
        _ => linalg::svd(a, Basis::Thin).map(|Svd { u, s, vh, .. }| (s, u, vh))?,
    };
    let (by_column, by_row) = (s.expand_dims(-2)?, s.expand_dims(-1)?);
    let skew = |x: &Array| x.subtract(adjoint(x)?);
    let left = gu.map(|gu| adjoint(&u)?.matmul(gu)).transpose()?;
    let right = gvh.map(|gvh| gvh.matmul(&adjoint(&vh)?)).transpose()?;

    let turns = [
        left.as_ref().map(|left| skew(left)?.multiply(&by_column)),
        right.as_ref().map(|right| skew(right)?.multiply(&by_row)?.negative()),
    ];
    let turns: Vec<_> = turns.into_iter().flatten().collect::<Result<_>>()?;
    let mixing =
        (!turns.is_empty()).then(|| over_gaps(&Array::add_n(&turns)?, &s.square()?)).transpose()?;
    let mut inner = combined(cotangent(g, 0), mixing)?;
    if let (Some(left), Some(_), true) = (&left, &right, a.dtype().is_complex()) {
        inner = inner.add(diagonal_matrices(&skew(left)?.diagonal(0)?.divide(s.multiply(2)?)?)?)?;
    }
    let mut sum = u.matmul(&inner)?.matmul(&vh)?;
    // A basis that is not square can also turn out of its own span.
    let is_square = |x: &Array| x.shape()[x.ndim() - 1] == x.shape()[x.ndim() - 2];
    if let (Some(gu), Some(left), false) = (gu, &left, is_square(&u)) {
        sum = sum.add(gu.subtract(u.matmul(left)?)?.divide(&by_column)?.matmul(&vh)?)?;
    }
    if let (Some(gvh), Some(right), false) = (gvh, &right, is_square(&vh)) {
        sum = sum.add(u.matmul(&gvh.subtract(right.matmul(&vh)?)?.divide(&by_row)?)?)?;
    }
    Ok(sum)
}

/// The matrices that have `values` on their diagonals.
fn diagonal_matrices(values: &Array) -> Result<Array> {
    identity_mask(values)?.select(values.expand_dims(-2)?, 0)
}

/// Refuses a `basis` with more vectors than `a` determines.
pub(super) fn check_unique(
    operation: &'static str,
    a: &Array,
    basis: &Array,
    option: &str,
) -> Result<()> {
    let least = |x: &Array| x.shape()[x.ndim() - 2..].iter().min().copied();
    if least(basis) != least(a) {
        bail!(
            Value, operation, "for shape {} the full basis is not unique, so it has no derivative", Tuple(a.shape());
            "ask for the thin one: `Basis::Thin`, or `{option}`"
        );
    }
    Ok(())
}
