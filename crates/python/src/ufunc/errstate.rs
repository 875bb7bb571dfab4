//! What an element-wise function does at a floating-point error. By default it does nothing.
//!
//! `polyad._errstate` holds the modes. The kernels raise no flags that could be read, since they run
//! on many threads and compute both sides of a branch. So errors are found from the results.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use polyad::{Array, Operand, Ufunc};
use polyad_array::raw::Scope;
use polyad_core::bail;
use pyo3::prelude::*;

use crate::error::Result;

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Checking>()
}

/// How many [`Checking`] objects there are. Without any, no call need look at the modes.
static CHECKING: AtomicUsize = AtomicUsize::new(0);

/// Kept beside any modes that are not all "ignore", for as long as a thread or task has those.
#[pyclass(name = "_Checking", module = "polyad._native", frozen)]
struct Checking;

#[pymethods]
impl Checking {
    #[new]
    fn new() -> Self {
        CHECKING.fetch_add(1, Relaxed);
        Self
    }
}

impl Drop for Checking {
    fn drop(&mut self) {
        CHECKING.fetch_sub(1, Relaxed);
    }
}

/// As [`is_checking`], but it may say yes in error, and never calls Python.
#[inline]
pub(crate) fn may_be_checking() -> bool {
    CHECKING.load(Relaxed) > 0
}

/// Whether the caller's modes ask for any error to be reported.
#[inline]
pub(crate) fn is_checking() -> bool {
    #[cold]
    fn ask(py: Python) -> PyResult<bool> {
        python!(py, "_errstate", "is_checking").call0()?.is_truthy()
    }

    may_be_checking() && Python::attach(ask).unwrap_or(true)
}

/// Warns or raises, as the modes say, for the errors that `ufunc` met in making `result`.
pub(crate) fn check(py: Python, ufunc: Ufunc, operands: &[Operand], result: &Array) -> Result<()> {
    if !is_checking() {
        return Ok(());
    }
    if Scope::current() == Scope::Once && result.is_traced() {
        bail!(
            Trace, ufunc.name(), "floating-point errors cannot be reported from a traced function";
            "call it inside `with errstate(all=\"ignore\")`"
        );
    }
    let met = ufunc.float_errors(operands, result)?;
    let flags = (met.divide, met.overflow, met.underflow, met.invalid);
    python!(py, "_errstate", "report").call1((ufunc.name(), flags))?;
    Ok(())
}
