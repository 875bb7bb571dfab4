//! Powers, cross products, and BLAS's updates in place.

use polyad_core::primitive::BinaryOp;
use polyad_core::{Complex, Integer, Result, Scalar, Tuple, bail};

use super::inv;
use crate::elementwise::{binary, binary_into};
use crate::write::{check_target, store_result};
use crate::{Array, ArrayMut, Spec};

/// The product of `exponent` copies of each matrix. A negative exponent multiplies copies of its
/// inverse.
///
/// Integers stay integers, and wrap, unless the exponent is negative.
///
/// # Errors
/// If a matrix is not square, or is singular and must be inverted.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// let fibonacci = linalg::matrix_power(&array![[1, 1], [1, 0]], 10)?;
/// assert_eq!(fibonacci, array![[89, 55], [55, 34]]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn matrix_power(a: &Array, exponent: i64) -> Result<Array> {
    let side = match *a.shape() {
        [.., rows, columns] if rows == columns => rows,
        _ => bail!(
            LinAlg, "matrix_power", "shape {} holds no square matrix", Tuple(a.shape());
            "make the last two axes equal, or use `pow` for each element's power"
        ),
    };
    let raise = || {
        let Some(top_bit) = exponent.unsigned_abs().checked_ilog2() else {
            let spec = Spec::from(a.dtype()).device(a.device());
            return Array::full(a.shape(), Array::identity(side, spec.clone())?, spec);
        };
        let base = if exponent < 0 { inv(a)? } else { a.clone() };
        (0..top_bit).rev().try_fold(base.clone(), |power, bit| {
            let square = power.matmul(&power)?;
            if exponent.unsigned_abs() >> bit & 1 == 1 { square.matmul(&base) } else { Ok(square) }
        })
    };
    raise().map_err(|error| error.during("matrix_power"))
}

/// The cross products of the vectors of length 3 along `axis`. The other axes broadcast.
///
/// # Errors
/// If `axis` is out of range or its length is not 3, or the other axes do not broadcast.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// assert_eq!(linalg::cross(&array![1, 0, 0], &array![0, 1, 0], -1)?, array![0, 0, 1]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn cross(a: &Array, b: &Array, axis: impl Integer) -> Result<Array> {
    let axis = axis.to_isize();
    let len = |x: &Array| x.resolve_axis("cross", axis).map(|axis| x.shape()[axis]);
    if [len(a)?, len(b)?] != [3; 2] {
        bail!(
            Shape, "cross", "shapes {} and {} do not both have length 3 along axis {axis}",
            Tuple(a.shape()), Tuple(b.shape()); "pad vectors in a plane with a zero"
        );
    }
    a.cross(b, [axis; 3])
}

/// `c = alpha · a · b + beta · c`, where the product is that of [`matmul`](Array::matmul).
///
/// If `beta` is zero, `c` is not read, so NaN in it does no harm.
///
/// # Errors
/// If `a` and `b` cannot be multiplied, or `c` has another shape than their product or a dtype of a
/// lower kind. Then nothing is written.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// let (a, mut c) = (array![[1.0, 2.0]], array![[100.0]]);
/// linalg::gemm(2.0, &a, &a.t(), 0.5, c.as_mut()?)?;
/// assert_eq!(c, array![[60.0]]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn gemm(
    alpha: impl Into<Scalar>,
    a: &Array,
    b: &Array,
    beta: impl Into<Scalar>,
    c: ArrayMut,
) -> Result<()> {
    fn update(alpha: Scalar, a: &Array, b: &Array, beta: Scalar, mut c: ArrayMut) -> Result<()> {
        let product = scaled(alpha, a.matmul(b)?)?;
        if equals(beta, 0.0) {
            return store_result("gemm", &product, &mut c);
        }
        check_target("gemm", &product, (c.shape(), c.dtype()))?;
        if !equals(beta, 1.0) {
            binary_into(BinaryOp::Multiply, None, beta.into(), &mut c)?;
        }
        binary_into(BinaryOp::Add, None, product.into(), &mut c)
    }
    update(alpha.into(), a, b, beta.into(), c).map_err(|error| error.during("gemm"))
}

/// `y += alpha · x`.
///
/// # Errors
/// If `x` does not broadcast to `y`, or `y` has a dtype of a lower kind than the product.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// let mut y = array![1.0, 1.0];
/// linalg::axpy(10, &array![1.0, 2.0], y.as_mut()?)?;
/// assert_eq!(y, array![11.0, 21.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn axpy(alpha: impl Into<Scalar>, x: &Array, mut y: ArrayMut) -> Result<()> {
    let update = |term: Array| binary_into(BinaryOp::Add, None, term.into(), &mut y);
    scaled(alpha.into(), x.clone()).and_then(update).map_err(|error| error.during("axpy"))
}

fn scaled(factor: Scalar, x: Array) -> Result<Array> {
    if equals(factor, 1.0) { Ok(x) } else { binary(BinaryOp::Multiply, x.into(), factor.into()) }
}

fn equals(number: Scalar, value: f64) -> bool {
    match number {
        Scalar::Complex(number) => number == Complex::from(value),
        real => real.to_f64() == value,
    }
}
