//! Products.

use polyad::{Array, Scalar, linalg};
use polyad_core::{Tuple, bail};
use pyo3::prelude::*;

use super::computed;
use crate::Object;
use crate::arguments::{Casting, Integers, length};
use crate::class::{PyArray, product};
use crate::dtype::{PyDType, given};
use crate::error::Result;
use crate::input::{Arrays, Input, Value};
use crate::output::{Out, deliver};
use crate::scalar::Computed;
use crate::sparse::{self, Mixed};

pub(super) fn register(module: &Bound<PyModule>, linalg: &Bound<PyModule>) -> PyResult<()> {
    export!(module => matmul matvec vecmat tensordot vecdot dot outer kron);
    export!(linalg => matmul tensordot vecdot outer_of_vectors cross matrix_power multi_dot gemm axpy);
    Ok(())
}

/// The matrix product. Leading axes are stacks, and broadcast; a vector is a row on the left and a
/// column on the right.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, out=None, *, casting=None, dtype=None))]
fn matmul<'py>(
    x1: Mixed<'_, 'py>,
    x2: Mixed<'_, 'py>,
    out: Option<Out<'py>>,
    casting: Option<Casting>,
    dtype: Option<PyDType>,
) -> Result<Object<'py>> {
    let (x1, x2) = match (x1, x2) {
        (Mixed::Dense(x1), Mixed::Dense(x2)) => (x1, x2),
        (x1, x2) if casting.is_some() || dtype.is_some() => (x1.into_dense()?, x2.into_dense()?),
        (x1, x2) => {
            let product = sparse::matmul(x1.py(), &x1.into_either()?, &x2.into_either()?)?;
            return out
                .map_or(Ok(product.clone()), |out| out.store("matmul", &*Input::of(&product)?));
        }
    };
    with_options("matmul", [&x1, &x2], Array::matmul, out, casting, dtype)
}

/// A product that takes the options of a ufunc.
#[inline]
fn with_options<'py>(
    operation: &'static str,
    [a, b]: [&Input<'_, 'py>; 2],
    job: impl FnOnce(&Array, &Array) -> polyad::Result<Array> + Send,
    out: Option<Out<'py>>,
    casting: Option<Casting>,
    dtype: Option<PyDType>,
) -> Result<Object<'py>> {
    if casting.is_none() && dtype.is_none() {
        return deliver(a.py(), operation, product(a, b, job)?, out);
    }
    let dtype = given(dtype).unwrap_or(a.dtype().promote(b.dtype()));
    let stored = out.as_ref().map_or(dtype, |out| out.array.dtype());
    for (from, to) in [(a.dtype(), dtype), (b.dtype(), dtype), (dtype, stored)] {
        casting.unwrap_or(Casting::SameKind).check(operation, from, to)?;
    }
    let converting =
        |a: &Array, b: &Array| job(&a.astype(dtype)?, &b.astype(dtype)?)?.astype(stored);
    deliver(a.py(), operation, product(a, b, converting)?, out)
}

macro_rules! vector_products {
    ($($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[pyfunction]
        #[pyo3(signature = (x1, x2, /, out=None, *, casting=None, dtype=None))]
        fn $name<'py>(
            x1: Input<'_, 'py>,
            x2: Input<'_, 'py>,
            out: Option<Out<'py>>,
            casting: Option<Casting>,
            dtype: Option<PyDType>,
        ) -> Result<Object<'py>> {
            with_options(stringify!($name), [&x1, &x2], Array::$name, out, casting, dtype)
        }
    )*};
}

vector_products! {
    matvec "Each matrix in the last two axes of `x1`, times each vector in the last axis of `x2`.";
    vecmat "The conjugate of each vector in the last axis of `x1`, times each matrix of `x2`.";
}

/// The sum of products over the last `axes` axes of `a` and the first of `b`, or over a pair of
/// lists of axes.
#[pyfunction]
#[pyo3(signature = (a, b, axes=None, *, out=None))]
#[pyo3(text_signature = "(a, b, axes=2, *, out=None)")]
fn tensordot<'py>(
    a: Input<'_, 'py>,
    b: Input,
    axes: Option<&Object>,
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let (own, theirs): (Vec<_>, Vec<_>) = match axes.map(|axes| (axes, axes.len())) {
        Some((pair, Ok(len))) => {
            if len != 2 {
                bail!(
                    Value, "tensordot", "`axes` has {len} entries";
                    "give a count, or the axes of each of the two arrays"
                );
            }
            let [own, theirs]: [Integers; 2] = pair.extract()?;
            (own.values.to_vec(), theirs.values.to_vec())
        }
        _ => {
            let count = length("tensordot", axes.map_or(Ok(2), |count| count.extract())?)?;
            let count = count.min(polyad::MAX_RANK + 1) as isize;
            ((-count..0).collect(), (0..count).collect())
        }
    };
    deliver(a.py(), "tensordot", product(&a, &b, |a, b| a.tensordot(b, own, theirs))?, out)
}

/// The dot products of the vectors along `axis`, with those of `x1` conjugated.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, out=None, *, axis=-1, keepdims=false, casting=None, dtype=None))]
#[pyo3(
    text_signature = "(x1, x2, /, out=None, *, axis=-1, keepdims=False, casting=None, dtype=None)"
)]
fn vecdot<'py>(
    x1: Input<'_, 'py>,
    x2: Input<'_, 'py>,
    out: Option<Out<'py>>,
    axis: isize,
    keepdims: bool,
    casting: Option<Casting>,
    dtype: Option<PyDType>,
) -> Result<Object<'py>> {
    let job = |a: &Array, b: &Array| {
        let dots = a.vecdot(b, axis)?;
        if keepdims { dots.expand_dims(axis) } else { Ok(dots) }
    };
    with_options("vecdot", [&x1, &x2], job, out, casting, dtype)
}

/// The sum of products over the last axis of `a` and the next to last of `b`, or its only one. If
/// either has no axes, it scales the other.
#[pyfunction]
#[pyo3(signature = (a, b, out=None))]
fn dot<'py>(a: Mixed<'_, 'py>, b: Mixed<'_, 'py>, out: Option<Out<'py>>) -> Result<Object<'py>> {
    let is_factor = |x: &Mixed| -> Result<_> {
        let rank =
            if let Mixed::Dense(x) = x { Some(x.ndim()) } else { x.sparse()?.map(|x| x.ndim()) };
        Ok(matches!(rank, Some(1 | 2)))
    };
    if !matches!((&a, &b), (Mixed::Dense(_), Mixed::Dense(_))) && is_factor(&a)? && is_factor(&b)? {
        return matmul(a, b, out, None, None);
    }
    let (a, b) = (a.into_dense()?, b.into_dense()?);
    deliver(a.py(), "dot", product(&a, &b, Array::dot)?, out)
}

/// The matrix of each element of `a` times each of `b`, both flattened.
#[pyfunction]
#[pyo3(signature = (a, b, out=None))]
fn outer<'py>(a: Input<'_, 'py>, b: Input, out: Option<Out<'py>>) -> Result<Object<'py>> {
    deliver(a.py(), "outer", product(&a, &b, Array::outer)?, out)
}

/// The matrix of each element of the vector `x1` times each of the vector `x2`.
#[pyfunction]
#[pyo3(name = "outer", signature = (x1, x2, /))]
fn outer_of_vectors(x1: Input, x2: Input) -> Result<PyArray> {
    if x1.ndim() != 1 || x2.ndim() != 1 {
        bail!(
            Shape, "outer", "shapes {} and {} are not both vectors", Tuple(x1.shape()),
            Tuple(x2.shape()); "`polyad.outer` flattens its arguments"
        );
    }
    product(&x1, &x2, Array::outer)
}

/// The Kronecker product: `a` with each element replaced by its multiple of `b`.
#[pyfunction]
fn kron(a: Input, b: Input) -> Result<Computed> {
    product(&a, &b, Array::kron).map(Computed)
}

/// The cross products of the vectors of three along `axis`.
#[pyfunction]
#[pyo3(signature = (x1, x2, /, *, axis=-1), text_signature = "(x1, x2, /, *, axis=-1)")]
fn cross(x1: Input, x2: Input, axis: isize) -> Result<PyArray> {
    product(&x1, &x2, |a, b| linalg::cross(a, b, axis))
}

/// The product of `n` copies of each matrix; if `n` is negative, of its inverse.
#[pyfunction]
fn matrix_power(a: Input, n: i64) -> Result<PyArray> {
    computed(&a, |a| linalg::matrix_power(a, n))
}

/// The product of two or more matrices, grouped so as to take the fewest multiplications. The first and
/// the last may be vectors.
#[pyfunction]
#[pyo3(signature = (arrays, *, out=None))]
fn multi_dot<'py>(py: Python<'py>, arrays: Arrays, out: Option<Out<'py>>) -> Result<Object<'py>> {
    deliver(py, "multi_dot", arrays.compute(py, linalg::multi_dot)?, out)
}

/// `alpha * (a @ b) + beta * c`, written into `c` if that is given. If `beta` is 0, `c` is not read.
#[pyfunction]
#[pyo3(signature = (a, b, c=None, alpha=None, beta=None))]
#[pyo3(text_signature = "(a, b, c=None, alpha=1, beta=0)")]
fn gemm<'py>(
    a: Input<'_, 'py>,
    b: Input,
    c: Option<Out<'py>>,
    alpha: Option<Value>,
    beta: Option<Value>,
) -> Result<Object<'py>> {
    let (alpha, beta) = (coefficient(alpha, true)?, coefficient(beta, false)?);
    let Some(c) = c else {
        let scaled = |a: &Array, b: &Array| a.matmul(b)?.multiply(alpha);
        let result = product(&a, &b, |a, b| scaled(a, b).map_err(|error| error.during("gemm")))?;
        return deliver(a.py(), "gemm", result, None);
    };
    let (a, b) = (&*a, &*b);
    c.write("gemm", |c| linalg::gemm(alpha, a, b, beta, c.reborrow()))
}

/// Adds `alpha * x` to `y` in place, and returns `y`.
#[pyfunction]
fn axpy<'py>(alpha: Value, x: Input, y: Out<'py>) -> Result<Object<'py>> {
    let (alpha, x) = (alpha.scalar()?, &*x);
    y.write("axpy", |y| linalg::axpy(alpha, x, y.reborrow()))
}

/// A scale factor. Its default is a boolean, so that it does not widen the result's dtype.
fn coefficient(given: Option<Value>, default: bool) -> Result<Scalar> {
    given.map_or(Ok(default.into()), |given| given.scalar())
}
