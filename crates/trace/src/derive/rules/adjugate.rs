//! The adjugate, which is the derivative of the determinant, and its own derivative.
//!
//! It is the inverse times the determinant, but a singular matrix has one too. Near such a matrix
//! that product is still accurate (Stewart, 1998), while the derivative of the product is not.

use std::f64::consts::TAU;

use polyad_array::Array;
use polyad_array::linalg::{self, Basis, Svd};
use polyad_array::raw::adjoint;
use polyad_core::{AxisSet, Complex, Result};

use super::reduce::product_of_others;
use super::{as_matrices, identity_mask};
use crate::control::branch;
use crate::derive::{custom_vjp, vjp};

type Pair = (Array, Array);

pub(super) fn adjugate(a: &Array, determinant: &Array) -> Result<Array> {
    let function = custom_vjp(
        |(a, determinant): &Pair| compute(a, determinant),
        |pair: &Pair| Ok((adjugate(&pair.0, &pair.1)?, pair.clone())),
        |(a, determinant): &Pair, g: &Array| Ok((pulled_back(a, g)?, determinant.zeros_like()?)),
    );
    function(&(a.clone(), determinant.stop_gradient()?))
}

/// `regular` if `condition` holds for every matrix, and otherwise `singular`.
fn either(
    condition: &Array,
    regular: impl Fn() -> Result<Array>,
    singular: impl Fn() -> Result<Array>,
) -> Result<Array> {
    let arm = |holds| Ok(vec![if holds { regular()? } else { singular()? }.into()]);
    Ok(branch("det", &condition.all(..)?, arm)?.remove(0).into_array())
}

/// The decomposition of `a`, and the determinant of its two unitary factors together.
fn decomposed(a: &Array) -> Result<(Svd, Array)> {
    let svd = linalg::svd(a, Basis::Thin)?;
    let phase = as_matrices(&linalg::det(&svd.u)?.multiply(linalg::det(&svd.vh)?)?)?;
    Ok((svd, phase))
}

fn others_in_row(x: &Array) -> Result<Array> {
    product_of_others(x, AxisSet::from_iter([x.ndim() - 1]))
}

fn compute(a: &Array, determinant: &Array) -> Result<Array> {
    let by_svd = || {
        let (Svd { u, s, vh, .. }, phase) = decomposed(a)?;
        let scaled = adjoint(&vh)?.multiply(others_in_row(&s)?.expand_dims(-2)?)?;
        scaled.matmul(&adjoint(&u)?)?.multiply(phase)
    };
    either(determinant, || linalg::inv(a)?.multiply(as_matrices(determinant)?), by_svd)
}

/// The cotangent of `a`, from that of its adjugate.
fn pulled_back(a: &Array, g: &Array) -> Result<Array> {
    // The form with the inverse is quicker, but loses as many digits as the condition number has.
    let (s, eps) = (linalg::svdvals(&a.stop_gradient()?)?, a.dtype().float_info().map(|x| x.eps));
    let threshold = s.max(-1)?.multiply(eps.expect("it has a derivative").powf(0.25))?;
    either(&s.min(-1)?.greater(threshold)?, || by_inverse(a, g), || near_singular(a, g))
}

fn by_inverse(a: &Array, g: &Array) -> Result<Array> {
    let inverse = linalg::inv(a)?;
    let product = g.matrix_transpose()?.matmul(&inverse)?;
    let trace = identity_mask(a)?.select(&product, 0)?.sum([-2, -1])?;
    let difference = inverse.multiply(as_matrices(&trace)?)?.subtract(inverse.matmul(&product)?)?;
    difference.multiply(as_matrices(&linalg::det(a)?)?)?.matrix_transpose()
}

/// [`by_svd`], with derivatives that do not need the singular values to differ.
fn near_singular(a: &Array, g: &Array) -> Result<Array> {
    let function = custom_vjp(
        |(a, g): &Pair| by_svd(a, g),
        |pair: &Pair| Ok((near_singular(&pair.0, &pair.1)?, pair.clone())),
        |(a, g): &Pair, next: &Array| {
            // The second derivative of the determinant is symmetric.
            let of_g = near_singular(a, &next.matrix_transpose()?)?.matrix_transpose()?;
            Ok((vjp(|a| by_circle(a, g), a)?.1.apply(next)?, of_g))
        },
    );
    function(&(a.clone(), g.clone()))
}

/// In the singular vectors' bases, each term has the product of all singular values but two.
fn by_svd(a: &Array, g: &Array) -> Result<Array> {
    let ((Svd { u, s, vh, .. }, phase), is_diagonal) = (decomposed(a)?, identity_mask(a)?);
    let (uh, v) = (adjoint(&u)?, adjoint(&vh)?);
    let all_but_two = others_in_row(&is_diagonal.select(1, s.expand_dims(-2)?)?)?;
    let all_but_two = is_diagonal.select(0, all_but_two)?;
    let k = uh.matmul(&g.matrix_transpose()?)?.matmul(&v)?;
    let diagonal = all_but_two.matmul(&is_diagonal.select(&k, 0)?.sum(-1)?.expand_dims(-1)?)?;
    let inner = is_diagonal.select(diagonal, all_but_two.multiply(k)?.negative()?)?;
    v.matmul(&inner)?.matmul(&uh)?.multiply(phase)?.matrix_transpose()
}

/// The result is a polynomial in `a` whose degree is below the order `n` of `a`. So it equals the
/// mean of its values at `n` points on a circle, which is wide enough to avoid singular matrices.
fn by_circle(a: &Array, g: &Array) -> Result<Array> {
    let (order, size) = (a.shape()[a.ndim() - 1], linalg::svdvals(&a.stop_gradient()?)?.max(-1)?);
    let radius = as_matrices(&size.equal(0)?.select(1, size.multiply(1.5)?)?)?;
    let (shift, mut total) = (identity_mask(a)?.select(radius, 0)?, Array::scalar(false));
    for point in 0..order {
        let turn = Complex::from_polar(1.0, TAU * point as f64 / order as f64);
        total = total.add(by_inverse(&a.add(shift.multiply(turn)?)?, g)?)?;
    }
    let mean = total.divide(order)?;
    if a.dtype().is_complex() { Ok(mean) } else { mean.real() }
}
