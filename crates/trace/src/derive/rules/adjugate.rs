//! The adjugate, which is the derivative of the determinant, and its own derivative.
//!
//! It is the inverse times the determinant, but a singular matrix has one too. Near such a matrix
//! that product is still accurate (Stewart, 1998), while the derivative of the product is not.

use polyad_array::Array;
use polyad_array::linalg::{self, Basis, Svd};
use polyad_array::raw::adjoint;
use polyad_core::{AxisSet, Result};

use super::factor::{as_matrices, identity_mask};
use super::reduce::product_of_others;
use crate::control::branch;
use crate::derive::custom_vjp;

pub(super) fn adjugate(a: &Array, determinant: &Array) -> Result<Array> {
    type Pair = (Array, Array);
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
    let h = g.matrix_transpose()?;
    let by_inverse = || {
        let inverse = linalg::inv(a)?;
        let product = h.matmul(&inverse)?;
        let trace = identity_mask(a)?.select(&product, 0)?.sum([-2, -1])?;
        let difference =
            inverse.multiply(as_matrices(&trace)?)?.subtract(inverse.matmul(&product)?)?;
        difference.multiply(as_matrices(&linalg::det(a)?)?)
    };
    // In the singular vectors' bases, each term has the product of all singular values but two.
    let by_svd = || {
        let ((Svd { u, s, vh, .. }, phase), is_diagonal) = (decomposed(a)?, identity_mask(a)?);
        let (uh, v) = (adjoint(&u)?, adjoint(&vh)?);
        let all_but_two = others_in_row(&is_diagonal.select(1, s.expand_dims(-2)?)?)?;
        let all_but_two = is_diagonal.select(0, all_but_two)?;
        let k = uh.matmul(&h)?.matmul(&v)?;
        let diagonal = is_diagonal.select(&k, 0)?.sum(-1)?.expand_dims(-1)?;
        let diagonal = all_but_two.matmul(&diagonal)?;
        let inner = is_diagonal.select(diagonal, all_but_two.multiply(k)?.negative()?)?;
        v.matmul(&inner)?.matmul(&uh)?.multiply(phase)
    };
    // The first form loses a digit for each in the condition number, but has derivatives of its own
    // where singular values repeat.
    let (s, eps) = (linalg::svdvals(&a.stop_gradient()?)?, a.dtype().float_info().map(|x| x.eps));
    let threshold = s.max(-1)?.multiply(eps.expect("it has a derivative").powf(0.25))?;
    either(&s.min(-1)?.greater(threshold)?, by_inverse, by_svd)?.matrix_transpose()
}
