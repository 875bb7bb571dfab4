//! Systems, inverses, determinants and triangular factorisations.
//!
//! The formulas are for the conjugates of the cotangents, as they are usually published: Giles
//! (2008), Murray (2016) for Cholesky, and Walter and Lehmann (2018) for QR. A factorisation that
//! reads half of its matrix has a gradient only there.

use polyad_array::linalg::{self, Basis, Triangle, lower, upper};
use polyad_array::raw::adjoint;
use polyad_array::{Array, Index};
use polyad_core::primitive::Factor;
use polyad_core::{Complex, Result};

use super::adjugate::adjugate;
use super::movement::zeros;
use super::{Step, as_matrices, conjugate, identity_mask, spectral};

pub(super) fn factor(
    step: &mut Step,
    factor: Factor,
    cotangents: Vec<Option<Array>>,
) -> Result<()> {
    let a = step.input(0);
    if a.size() == 0 {
        return Ok(());
    }
    let g: Vec<_> =
        cotangents.iter().map(|g| g.as_ref().map(conjugate).transpose()).collect::<Result<_>>()?;
    let y = Vec::from_iter((0..g.len()).map(|output| step.output(output)));
    let or_zeros = |output: usize| {
        g[output].clone().map_or_else(|| zeros(y[output].dtype(), y[output].shape()), Ok)
    };
    let term = match factor {
        Factor::Solve => {
            let by_b = linalg::solve(&adjoint(a)?, &or_zeros(0)?)?;
            step.give(1, || conjugate(&by_b))?;
            if !step.wants(0) {
                return Ok(());
            }
            by_b.matmul(&adjoint(y[0])?)?.negative()?
        }
        Factor::SolveTriangular { upper: is_upper, unit_diagonal } => {
            let by_b = linalg::solve_triangular(
                half(&adjoint(a)?, !is_upper).unit_diagonal(unit_diagonal),
                &or_zeros(0)?,
            )?;
            step.give(1, || conjugate(&by_b))?;
            if !step.wants(0) {
                return Ok(());
            }
            triangle(&by_b.matmul(&adjoint(y[0])?)?.negative()?, is_upper, !unit_diagonal)?
        }
        Factor::Inverse => {
            adjoint(y[0])?.matmul(&or_zeros(0)?)?.matmul(&adjoint(y[0])?)?.negative()?
        }
        Factor::Determinant => {
            as_matrices(&or_zeros(0)?)?.multiply(adjoint(&adjugate(a, y[0])?)?)?
        }
        Factor::LogDeterminant => {
            let mut weight = or_zeros(1)?;
            if a.dtype().is_complex() {
                let turning = y[0].conj()?.multiply(or_zeros(0)?)?.imag()?;
                weight = weight.add(turning.multiply(Complex::new(0.0, 1.0))?)?;
            }
            as_matrices(&weight)?.multiply(adjoint(&linalg::inv(a)?)?)?
        }
        Factor::Cholesky { upper: false } => cholesky(y[0], &or_zeros(0)?)?,
        Factor::Cholesky { upper: true } => {
            adjoint(&cholesky(&adjoint(y[0])?, &adjoint(&or_zeros(0)?)?)?)?
        }
        Factor::Lu => lu([y[1], y[2]], [or_zeros(1)?, or_zeros(2)?])?
            .take_along_axis(&y[0].argsort(-1)?.expand_dims(-1)?, -2)?,
        Factor::Qr(None) => {
            let linalg::Qr { q, r, .. } = linalg::qr(a, Basis::Thin)?;
            qr(a, [&q, &r], [zeros(q.dtype(), q.shape())?, or_zeros(0)?])?
        }
        Factor::Qr(Some(_)) => {
            spectral::check_unique("qr", a, y[0], "mode=\"reduced\"")?;
            qr(a, [y[0], y[1]], [or_zeros(0)?, or_zeros(1)?])?
        }
        Factor::Svd(_) => spectral::svd(a, &y, &g)?,
        Factor::Eigh { upper, .. } => folded(&spectral::eigh(half(a, upper), &y, &g)?, upper)?,
        Factor::Eig { .. } => spectral::eig(a, &y, &g)?,
    };
    step.give(0, || conjugate(&term))
}

fn half(x: &Array, is_upper: bool) -> Triangle<'_> {
    if is_upper { upper(x) } else { lower(x) }
}

fn triangle(x: &Array, is_upper: bool, with_diagonal: bool) -> Result<Array> {
    let offset = isize::from(!with_diagonal);
    if is_upper { x.triu(offset) } else { x.tril(-offset) }
}

/// The cotangent of the triangle that defines a Hermitian matrix, from that of the whole matrix.
fn folded(whole: &Array, is_upper: bool) -> Result<Array> {
    let off_diagonal = triangle(&whole.add(adjoint(whole)?)?, is_upper, false)?;
    identity_mask(whole)?.select(whole.real()?, off_diagonal)
}

/// `x` times the inverse of the adjoint of a triangular matrix.
fn over_adjoint(x: &Array, triangle: Triangle) -> Result<Array> {
    adjoint(&linalg::solve_triangular(triangle, &adjoint(x)?)?)
}

fn columns(x: &Array, range: impl Into<Index>) -> Result<Array> {
    x.slice(&[Index::Ellipsis, range.into()])
}

fn rows(x: &Array, range: impl Into<Index>) -> Result<Array> {
    x.slice(&[Index::Ellipsis, range.into(), (..).into()])
}

fn cholesky(l: &Array, g: &Array) -> Result<Array> {
    let inner = adjoint(l)?.matmul(g)?.tril(0)?;
    let inner = identity_mask(l)?.select(inner.multiply(0.5)?, &inner)?;
    let lh = adjoint(l)?;
    folded(&over_adjoint(&linalg::solve_triangular(upper(&lh), &inner)?, upper(&lh))?, false)
}

/// The cotangent of `l u`.
fn lu([l, u]: [&Array; 2], [gl, gu]: [Array; 2]) -> Result<Array> {
    let k = u.shape()[u.ndim() - 2];
    let (square_lh, square_u) = (adjoint(&rows(l, ..k)?)?, columns(u, ..k)?);
    let under_l = |x: &Array| linalg::solve_triangular(upper(&square_lh).unit_diagonal(true), x);
    // One of the blocks to the right and below is empty.
    let right = under_l(&columns(&gu, k..)?)?;
    let below = over_adjoint(&rows(&gl, k..)?, upper(&square_u))?;
    let gl = rows(&gl, ..k)?.subtract(right.matmul(&adjoint(&columns(u, k..)?)?)?)?;
    let gu = columns(&gu, ..k)?.subtract(adjoint(&rows(l, k..)?)?.matmul(&below)?)?;
    let inner = square_lh.matmul(&gl)?.tril(-1)?.add(gu.matmul(&adjoint(&square_u)?)?.triu(0)?)?;
    let square = over_adjoint(&under_l(&inner)?, upper(&square_u))?;
    if right.size() > 0 { square.append(&right, -1) } else { square.append(&below, -2) }
}

fn qr(a: &Array, [q, r]: [&Array; 2], [gq, gr]: [Array; 2]) -> Result<Array> {
    let k = q.shape()[q.ndim() - 1];
    let (square_r, right) = (columns(r, ..k)?, columns(&gr, k..)?);
    let gq = gq.add(columns(a, k..)?.matmul(&adjoint(&right)?)?)?;
    let inner = columns(&gr, ..k)?
        .matmul(&adjoint(&square_r)?)?
        .subtract(adjoint(q)?.matmul(&gq)?)?
        .triu(0)?;
    let hermitian = identity_mask(&inner)?.select(inner.real()?, inner.add(adjoint(&inner)?)?)?;
    over_adjoint(&q.matmul(&hermitian)?.add(gq)?, upper(&square_r))?.append(&q.matmul(&right)?, -1)
}
