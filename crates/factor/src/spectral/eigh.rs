//! The eigenvalues and eigenvectors of a Hermitian matrix.

use super::{divide, embed, sorted};
use crate::base::stack::Triangle;
use crate::base::{Matrix, Real, Rows, RowsMut, Scalar, transfer};
use crate::error::Outcome;
use crate::orthogonal::tridiagonal::Tridiagonal;

/// Writes the eigenvalues in ascending order, and the eigenvectors as columns.
pub fn eigh<T: Scalar>(
    a: Rows<T>,
    triangle: Triangle,
    values: &mut [T::Real],
    vectors: Option<RowsMut<T>>,
) -> Outcome {
    let Tridiagonal { mut diagonal, mut off_diagonal, mut reflectors, scale } =
        Tridiagonal::new(a, triangle)?;
    let order;
    if let Some(vectors) = vectors {
        let basis = divide::eigenvectors(&mut diagonal, &mut off_diagonal)?;
        order = sorted(&diagonal, |value| value)?;
        let mut rows = Matrix::new(order.len(), order.len())?;
        embed(rows.view_mut(), basis.view(), &order);
        reflectors.restore(rows.view_mut())?;
        transfer::adjoint(vectors, rows.view());
    } else {
        divide::eigenvalues(&mut diagonal, &mut off_diagonal)?;
        order = sorted(&diagonal, |value| value)?;
    }
    for (value, &index) in values.iter_mut().zip(order.iter()) {
        *value = Real::narrow(diagonal[index] / scale.widen());
    }
    Ok(())
}
