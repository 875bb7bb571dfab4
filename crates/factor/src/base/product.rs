//! Matrix products, in the forms that the factorisations use.

use polyad_linalg::{MatRef, gemm, gemm_upper};

use super::{Matrix, Rows, RowsMut, Scalar, batch, line, transfer};
use crate::error::Outcome;

/// A projection onto reflectors is summed in up to `MAX_SUMS` parts of about `SHORT_SUM` terms or
/// more. With constant columns, one long sum would round in the same direction for every reflector.
const MAX_SUMS: usize = 4;
const SHORT_SUM: usize = 48;

#[inline]
fn run<T: Scalar>(c: RowsMut<T>, a: Rows<T>, b: MatRef<T>, alpha: T, beta: T) -> Outcome {
    Ok(gemm(c.strided(), a.strided(), b, alpha, beta)?)
}

/// `c = a b`.
pub fn multiply<T: Scalar>(c: RowsMut<T>, a: Rows<T>, b: Rows<T>) -> Outcome {
    run(c, a, b.strided(), T::ONE, T::ZERO)
}

/// `c -= a b`.
pub fn subtract<T: Scalar>(c: RowsMut<T>, a: Rows<T>, b: Rows<T>) -> Outcome {
    run(c, a, b.strided(), -T::ONE, T::ONE)
}

/// `c -= a b` on and above the diagonal. What lies below ends with any value.
pub fn subtract_upper<T: Scalar>(c: RowsMut<T>, a: Rows<T>, b: Rows<T>) -> Outcome {
    Ok(gemm_upper(c.strided(), a.strided(), b.strided(), -T::ONE, T::ONE)?)
}

/// `c = a bᴴ`. A complex `b` is copied, so it should be the smaller operand.
pub fn multiply_adjoint<T: Scalar>(mut c: RowsMut<T>, a: Rows<T>, b: Rows<T>) -> Outcome {
    let terms = a.width();
    let step = batch::part_len(terms, terms.div_ceil(SHORT_SUM).clamp(1, MAX_SUMS), line::<T>());
    for start in (0..terms.max(1)).step_by(step) {
        let [a, b] = [a, b].map(|x| x.block(.., start..terms.min(start + step)));
        let beta = if start == 0 { T::ZERO } else { T::ONE };
        if T::IS_COMPLEX {
            let mut adjoint = Matrix::new(b.width(), b.height())?;
            transfer::adjoint(adjoint.view_mut(), b);
            run(c.reborrow(), a, adjoint.view().strided(), T::ONE, beta)?;
        } else {
            run(c.reborrow(), a, b.strided().transposed(), T::ONE, beta)?;
        }
    }
    Ok(())
}
