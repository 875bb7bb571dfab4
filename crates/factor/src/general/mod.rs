//! The eigenvalues and eigenvectors of a general matrix.
//!
//! The matrix is balanced and reduced to Hessenberg form, and QR iteration takes it on to Schur
//! form. A real matrix stays real until its eigenvectors are wanted. As in NumPy, all of it is done
//! in double precision.

mod balance;
mod bulge;
mod corner;
mod deflate;
mod double;
mod schur;
mod small_reflector;
mod vectors;

use balance::Balance;
pub use double::Double;
use double::{convert, converted};
use num_complex::Complex64;
use schur::Schur;

use crate::base::{Matrix, Rows, RowsMut, Scalar, transfer};
use crate::error::Outcome;
use crate::orthogonal::hessenberg;

/// Writes the eigenvalues, and the eigenvectors as columns. `D` is `T` in double precision.
pub fn eig<T: Scalar, D: Double, C: Scalar>(
    a: Rows<T>,
    values: &mut [C],
    vectors: Option<RowsMut<C>>,
) -> Outcome {
    let (wide_values, rows) = decompose::<D>(converted(a)?, vectors.is_some())?;
    values.iter_mut().zip(wide_values).for_each(|(to, value)| *to = convert(value));
    if let Some((vectors, rows)) = vectors.zip(rows) {
        transfer::transpose(vectors, converted(rows.view())?.view());
    }
    Ok(())
}

/// The eigenvalues, and if they are wanted the eigenvectors as rows.
fn decompose<T: Double>(
    mut a: Matrix<T>,
    wants_vectors: bool,
) -> Outcome<(Vec<Complex64>, Option<Matrix<Complex64>>)> {
    let (n, mut h) = (a.view().height(), a.view_mut());
    let first_scale = transfer::normalise(h.reborrow())?;
    let balance = Balance::new(h.reborrow())?;
    let second_scale = transfer::normalise(h.reborrow())?;
    let mut reflectors = hessenberg::reduce(h.reborrow())?;
    let mut basis = Matrix::new(n, if wants_vectors { n } else { 0 })?;
    if wants_vectors {
        reflectors.expand(basis.view_mut())?;
    }
    Schur { h, basis: basis.view_mut(), is_graded: balance.is_graded }.iterate()?;

    let mut values = corner::eigenvalues(a.view());
    let rows = wants_vectors.then(|| vectors::from_schur(a.view(), basis.view(), &balance));
    values.iter_mut().for_each(|value| *value = *value / second_scale / first_scale);
    Ok((values, rows.transpose()?))
}
