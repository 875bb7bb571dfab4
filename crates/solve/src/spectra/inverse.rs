//! The inverse of a shifted matrix, as an operator.

use polyad_core::Result;

use crate::iterative::{Iteration, gmres};
use crate::operator::LinearOperator;
use crate::vectors::Vectors;

/// The inverse of `a - shift * mass`, and the shift that it is really of.
pub(super) fn shifted_inverse(
    a: &LinearOperator,
    mass: Option<&LinearOperator>,
    shift: f64,
) -> Result<(LinearOperator, f64)> {
    #[cfg(feature = "direct")]
    if let Some(found) = factored(a, mass, shift)? {
        return Ok(found);
    }
    let (len, dtype, a, mass) = (a.shape()[0], a.dtype(), a.clone(), mass.cloned());
    let shifted = LinearOperator::new([len; 2], dtype, move |x| {
        let weighted = mass.as_ref().map_or(Ok(x.clone()), |mass| mass.matvec(x))?;
        a.matvec(x)?.subtract(weighted.multiply(shift)?)
    });
    let how = Iteration::new().restart(200).rtol(Vectors::new(dtype).epsilon().powf(0.7));
    Ok((LinearOperator::new([len; 2], dtype, move |x| Ok(gmres(&shifted, x, &how)?.x)), shift))
}

/// As [`shifted_inverse`], if both are matrices.
#[cfg(feature = "direct")]
fn factored(
    a: &LinearOperator,
    mass: Option<&LinearOperator>,
    shift: f64,
) -> Result<Option<(LinearOperator, f64)>> {
    use polyad_core::{DType, ErrorKind};
    use polyad_sparse::{Format, SparseArray};

    use crate::operator::Form;

    // The difference is taken in double precision, as the factorisation is.
    let (len, dtype) = (a.shape()[0], a.dtype());
    let sparse = |matrix: &LinearOperator| match &matrix.0 {
        Form::Sparse(matrix) => Some(matrix.astype(dtype.promote(DType::F64))),
        Form::Dense(matrix) => Some(
            matrix
                .astype(dtype.promote(DType::F64))
                .and_then(|x| SparseArray::from_dense(&x, Format::Csr)),
        ),
        Form::Functions { .. } => None,
    };
    let identity =
        || Some(SparseArray::eye(len, len, 0, DType::F64).and_then(|x| x.to_device(a.device())));
    let (Some(a), Some(mass)) =
        (sparse(a).transpose()?, mass.map_or_else(identity, sparse).transpose()?)
    else {
        return Ok(None);
    };
    let inverse = |shift: f64| {
        let factors = crate::splu(&if shift == 0.0 {
            a.clone()
        } else {
            a.subtract(&mass.multiply(shift)?)?
        })?;
        Ok(Some((LinearOperator::new([len; 2], dtype, move |x| factors.solve(x)), shift)))
    };
    inverse(shift).or_else(|error: polyad_core::Error| {
        if error.kind() != ErrorKind::LinAlg {
            return Err(error);
        }
        // The shift is an eigenvalue, as zero is of a Laplacian. One just below it finds the same values.
        let peak = |x: &SparseArray| x.map(polyad_array::Array::abs)?.max(..)?.item::<f64>();
        inverse(shift - 1e-12 * (peak(&a)? / peak(&mass)?).max(shift.abs()).max(1e-100))
    })
}
