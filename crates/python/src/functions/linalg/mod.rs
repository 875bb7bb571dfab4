//! `polyad.linalg`, and the products of the main namespace.

mod einsum;
mod factorisations;
mod norms;
mod parts;
mod products;
mod subscripts;
mod systems;
mod vectors;

use polyad::Array;
use pyo3::prelude::*;
pub(super) use systems::reported_residuals;

use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Input, unshared, work};
use crate::submodule;

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let linalg = &submodule(module, "linalg")?;
    let numpy = module.py().import("numpy.linalg")?;
    linalg.add("LinAlgError", numpy.getattr("LinAlgError")?)?;
    einsum::register(module)?;
    factorisations::register(linalg)?;
    norms::register(linalg)?;
    parts::register(linalg)?;
    products::register(module, linalg)?;
    vectors::register(module)?;
    systems::register(linalg)
}

/// Runs a `job` that passes over each matrix about once for each of its columns.
fn factorised<T: Send>(
    x: &Input,
    job: impl FnOnce(&Array) -> polyad::Result<T> + Send,
) -> Result<T> {
    let (array, passes) = (&**x, x.shape().last().copied().unwrap_or(1));
    Ok(work(x.py(), array.size().saturating_mul(passes), || job(array))?)
}

/// As [`factorised`], for one result in memory of its own.
fn computed(
    x: &Input,
    job: impl FnOnce(&Array) -> polyad::Result<Array> + Send,
) -> Result<PyArray> {
    factorised(x, |x| unshared(job(x)?)).map(PyArray::new)
}

fn half(x: &Array, upper: bool) -> polyad::linalg::Triangle<'_> {
    if upper { polyad::linalg::upper(x) } else { polyad::linalg::lower(x) }
}

/// `x`, or if it is `hermitian`, the matrices that its lower half stands for.
fn as_read(x: &Array, hermitian: bool) -> polyad::Result<Array> {
    if hermitian && x.ndim() >= 2 { polyad::linalg::lower(x).mirrored() } else { Ok(x.clone()) }
}
