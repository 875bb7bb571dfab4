//! Matrix products, in the forms that the factorisations use.

use polyad_linalg::{Limits, MatRef, gemm_within};

use super::{Matrix, Rows, RowsMut, Scalar, parallel, transfer};
use crate::error::Outcome;

#[inline]
fn run<T: Scalar>(upper_only: bool, c: RowsMut<T>, a: Rows<T>, b: MatRef<T>, alpha: T, beta: T) {
    let limits = Limits { threads: parallel::threads(), upper_only };
    gemm_within(limits, c.strided(), a.strided(), b, alpha, beta);
}

/// `c = a b`.
pub fn multiply<T: Scalar>(c: RowsMut<T>, a: Rows<T>, b: Rows<T>) {
    run(false, c, a, b.strided(), T::ONE, T::ZERO);
}

/// `c -= a b`.
pub fn subtract<T: Scalar>(c: RowsMut<T>, a: Rows<T>, b: Rows<T>) {
    run(false, c, a, b.strided(), -T::ONE, T::ONE);
}

/// `c -= a b` on and above the diagonal. What lies below ends with any value.
pub fn subtract_upper<T: Scalar>(c: RowsMut<T>, a: Rows<T>, b: Rows<T>) {
    run(true, c, a, b.strided(), -T::ONE, T::ONE);
}

/// `c = a bᴴ`. A complex `b` is copied, so it should be the smaller operand.
pub fn multiply_adjoint<T: Scalar>(c: RowsMut<T>, a: Rows<T>, b: Rows<T>) -> Outcome {
    if T::IS_COMPLEX {
        let mut adjoint = Matrix::new(b.width(), b.height())?;
        transfer::adjoint(adjoint.view_mut(), b);
        multiply(c, a, adjoint.view());
    } else {
        run(false, c, a, b.strided().transposed(), T::ONE, T::ZERO);
    }
    Ok(())
}
