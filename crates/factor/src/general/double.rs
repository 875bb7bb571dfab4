//! Conversion to and from double precision.

use crate::base::{Matrix, Real, Rows, Scalar};
use crate::error::Outcome;

/// `f64` or `Complex64`.
pub trait Double: Scalar<Real = f64> {}

impl<T: Scalar<Real = f64>> Double for T {}

pub fn convert<A: Scalar, B: Scalar>(x: A) -> B {
    B::from_parts(Real::narrow(x.re().widen()), Real::narrow(x.im().widen()))
}

pub fn converted<A: Scalar, B: Scalar>(from: Rows<A>) -> Outcome<Matrix<B>> {
    let mut to = Matrix::new(from.height(), from.width())?;
    for (index, row) in to.view_mut().bands(1) {
        row.into_row(0).iter_mut().zip(from.row(index)).for_each(|(to, &x)| *to = convert(x));
    }
    Ok(to)
}
