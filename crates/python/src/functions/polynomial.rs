//! Polynomials. Where an argument is a `poly1d`, so is the result.

use polyad::polynomial;
use polyad::{Array, ErrorKind};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{Borrowed, IntoPyObjectExt};

use super::linalg::reported_residuals;
use crate::Object;
use crate::arguments::{is_list_or_tuple, length, truth};
use crate::class::PyArray;
use crate::error::{Raised, Result};
use crate::input::{Input, work};
use crate::scalar::Computed;

exports!(poly roots polyval polyadd polysub polymul polydiv polyder polyint polyfit _trim_polynomial);

/// An argument that may be a `poly1d`.
struct Polynomial {
    coefficients: Array,
    is_poly1d: bool,
}

impl FromPyObject<'_, '_> for Polynomial {
    type Error = Raised;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        let is_poly1d = PyArray::from_object(object).is_none()
            && !is_list_or_tuple(&object)
            && object.is_instance(python!(object.py(), "_poly1d", "poly1d"))?;
        let object = if is_poly1d { object.getattr("coeffs")? } else { object.to_owned() };
        Ok(Self { coefficients: Input::of(&object)?.clone(), is_poly1d })
    }
}

fn result(py: Python<'_>, p: Array, is_poly1d: bool) -> Result<Object<'_>> {
    let p = Computed::of(p)?.into_pyobject(py)?;
    Ok(if is_poly1d { python!(py, "_poly1d", "poly1d").call1((p,))? } else { p })
}

impl Polynomial {
    /// Runs a `job` that may take each of these coefficients with each element of `other`.
    fn with<T: Send>(
        &self,
        py: Python,
        other: &Self,
        job: impl FnOnce(&Array, &Array) -> polyad::Result<T> + Send,
    ) -> Result<T> {
        let (a, b) = (&self.coefficients, &other.coefficients);
        Ok(work(py, a.size().saturating_mul(b.size()), || job(a, b))?)
    }
}

/// The coefficients of the polynomial with these roots, or of a square matrix's characteristic
/// polynomial. As in all these functions, the highest power comes first.
#[pyfunction]
fn poly(py: Python<'_>, seq_of_zeros: Polynomial) -> Result<Object<'_>> {
    result(py, seq_of_zeros.with(py, &seq_of_zeros, |zeros, _| polynomial::poly(zeros))?, false)
}

/// The roots of a polynomial. They are real if it and all of them are.
#[pyfunction]
fn roots(py: Python<'_>, p: Polynomial) -> Result<Object<'_>> {
    result(py, p.with(py, &p, |p, _| polynomial::roots(p))?, false)
}

/// The value of `p` at each element of `x`. If `x` is a `poly1d`, their composition.
#[pyfunction]
fn polyval(py: Python<'_>, p: Polynomial, x: Polynomial) -> Result<Object<'_>> {
    let evaluate = if x.is_poly1d { polynomial::compose } else { polynomial::polyval };
    result(py, p.with(py, &x, evaluate)?, x.is_poly1d)
}

macro_rules! arithmetic {
    ($($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[pyfunction]
        fn $name(py: Python<'_>, a1: Polynomial, a2: Polynomial) -> Result<Object<'_>> {
            result(py, a1.with(py, &a2, polynomial::$name)?, a1.is_poly1d || a2.is_poly1d)
        }
    )*};
}

arithmetic! {
    polyadd "The sum of two polynomials.";
    polysub "The difference of two polynomials.";
    polymul "The product of two polynomials, without their leading zeros.";
}

/// The quotient and the remainder of two polynomials.
#[pyfunction]
fn polydiv(py: Python<'_>, u: Polynomial, v: Polynomial) -> Result<(Object<'_>, Object<'_>)> {
    let (quotient, remainder) = u.with(py, &v, polynomial::polydiv)?;
    let is_poly1d = u.is_poly1d || v.is_poly1d;
    Ok((result(py, quotient, is_poly1d)?, result(py, remainder, is_poly1d)?))
}

/// The `m`th derivative of a polynomial.
#[pyfunction]
#[pyo3(signature = (p, m=1.0), text_signature = "(p, m=1)")]
fn polyder(py: Python<'_>, p: Polynomial, m: f64) -> Result<Object<'_>> {
    let order = length("polyder", m as isize)?;
    result(py, p.with(py, &p, |p, _| polynomial::polyder(p, order))?, p.is_poly1d)
}

/// The `m`th integral of a polynomial. `k` holds the constant of each integration, or one for all.
#[pyfunction]
#[pyo3(signature = (p, m=1.0, k=None), text_signature = "(p, m=1, k=None)")]
fn polyint<'py>(py: Python<'py>, p: Polynomial, m: f64, k: Option<Input>) -> Result<Object<'py>> {
    let (order, k) = (length("polyint", m as isize)?, k.as_deref());
    result(py, p.with(py, &p, |p, _| polynomial::polyint(p, order, k))?, p.is_poly1d)
}

/// A view of the coefficients without their leading zeros, for `poly1d`.
#[pyfunction]
fn _trim_polynomial(p: Input) -> Result<PyArray> {
    Ok(p.view(polynomial::trim(&p).map_err(|error| error.during("poly1d"))?))
}

/// The polynomial of degree `deg` that comes nearest to the points, each miss weighted by `w`.
///
/// With `full`, also the residuals, rank and singular values as from `lstsq`, and `rcond`. With `cov`,
/// also the coefficients' covariance, which is scaled by the residuals unless `cov` is "unscaled".
#[pyfunction]
#[pyo3(signature = (x, y, deg, rcond=None, full=false, w=None, cov=None))]
#[pyo3(text_signature = "(x, y, deg, rcond=None, full=False, w=None, cov=False)")]
fn polyfit<'py>(
    x: Input<'_, 'py>,
    y: Input,
    deg: f64,
    rcond: Option<f64>,
    #[pyo3(from_py_with = truth)] full: bool,
    w: Option<Input>,
    cov: Option<&Object>,
) -> Result<Object<'py>> {
    let (py, degree) = (x.py(), length("polyfit", deg as isize)?);
    let (y, w) = (&*y, w.as_deref());
    // NumPy raises `TypeError` for shapes that do not fit.
    let retyped = |error: polyad::Error| match error.kind() {
        ErrorKind::Shape => error.of_kind(ErrorKind::DType),
        _ => error,
    };
    let fit = x.run(|x| polynomial::polyfit(x, y, degree, w, rcond).map_err(retyped))?;
    let object = |array: &Array| result(py, array.clone(), false);
    let coefficients = object(&fit.coefficients)?;
    if full {
        let residuals = reported_residuals(&[x.size(), degree + 1], &fit.rank, &fit.residuals)?;
        let others = [object(&residuals)?, object(&fit.rank)?, object(&fit.singular_values)?];
        let all =
            [coefficients].into_iter().chain(others).chain([fit.cutoff.into_bound_py_any(py)?]);
        return Ok(PyTuple::new(py, Vec::from_iter(all))?.into_any());
    }
    if !fit.rank.is_traced() && fit.rank.item::<i64>()? <= degree as i64 {
        let category = py.import("numpy.exceptions")?.getattr("RankWarning")?;
        let message = c"polyfit: the points do not settle every coefficient; lower the degree";
        PyErr::warn(py, &category, message, 1)?;
    }
    let covariance = match cov {
        Some(cov) if cov.eq("unscaled")? => fit.unscaled_covariance()?,
        Some(cov) if cov.is_truthy()? => fit.covariance()?,
        _ => return Ok(coefficients),
    };
    Ok((coefficients, object(&covariance)?).into_bound_py_any(py)?)
}
