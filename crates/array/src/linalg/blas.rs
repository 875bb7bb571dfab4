//! BLAS's updates in place.

use polyad_core::primitive::BinaryOp;
use polyad_core::{Complex, Constant, DType, Result, Scalar, memory};
use polyad_cpu::direct;

use crate::apply::apply_direct_into;
use crate::elementwise::{binary, binary_into};
use crate::write::{check_target, store_result};
use crate::{Array, ArrayMut};

/// `c = alpha · a · b + beta · c`, where the product is that of [`matmul`](Array::matmul).
///
/// If `beta` is zero, `c` is not read, so NaN in it does no harm. Three matrices of one dtype, of floats
/// with 32 bits or more, need no temporary array.
///
/// # Errors
/// If `a` and `b` cannot be multiplied, or `c` has another shape than their product or a dtype of a
/// lower kind. Then nothing is written. If memory runs out, `c` may be partly written; but the memory
/// limit never does that to values that `beta` keeps.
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
        if let Some(done) = gemm_in_place([alpha, beta], a, b, &mut c) {
            return done;
        }
        let mut product = a.matmul(b)?;
        if !equals(alpha, 1.0) {
            product = binary(BinaryOp::Multiply, product.into(), alpha.into())?;
        }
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

/// `None` unless the product's kernel can write to `c` itself.
fn gemm_in_place(
    factors: [Scalar; 2],
    a: &Array,
    b: &Array,
    c: &mut ArrayMut,
) -> Option<Result<()>> {
    let dtype = c.dtype();
    let fits = |factor: Scalar| factor.promote(dtype) == dtype;
    if !dtype.is_inexact()
        || dtype.itemsize() < DType::F32.itemsize()
        || !factors.into_iter().all(fits)
    {
        return None;
    }
    // The kernel scales `c` before it asks for scratch memory, so a refusal would lose the old values.
    if memory::limit().is_some() && !equals(factors[1], 0.0) {
        return None;
    }
    let [alpha, beta] = factors.map(|factor| Constant::new("gemm", factor, dtype).ok());
    let (alpha, beta) = (alpha?, beta?);
    apply_direct_into("gemm", [a, b], c, |operands, c| direct::gemm(alpha, operands, beta, c))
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
    let mut update = |term| binary_into(BinaryOp::Add, None, term, &mut y);
    match alpha.into() {
        alpha if equals(alpha, 1.0) => update(x.into()),
        alpha => x.multiply(alpha).and_then(|term| update(term.into())),
    }
    .map_err(|error| error.during("axpy"))
}

fn equals(number: Scalar, value: f64) -> bool {
    match number {
        Scalar::Complex(number) => number == Complex::from(value),
        real => real.to_f64() == value,
    }
}
