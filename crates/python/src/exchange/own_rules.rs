//! Values that mean more than their elements, such as a masked array or a pandas Series.
//!
//! Where NumPy would hand a call over to such a value, polyad does too. `polyad._foreign` makes the
//! call.

use std::sync::OnceLock;

use polyad_core::bail;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyTuple};

use crate::Object;
use crate::arguments::is_list_or_tuple;
use crate::callback::call_back;
use crate::class::is_array;
use crate::error::Result;
use crate::fastcall::{Body, numbered, replace};
use crate::scalar::Single;
use crate::sparse::{PySparse, is_sparse};

/// Whether `object` is of a type that has rules of its own for NumPy's functions.
#[inline]
pub(crate) fn has_own_rules(object: &Object) -> PyResult<bool> {
    #[inline(never)]
    fn by_type(object: &Object) -> PyResult<bool> {
        if is_list_or_tuple(object) || super::is_plain_numpy_array(object)? {
            return Ok(false);
        }
        python!(object.py(), "_foreign", "has_own_rules").call1((object.get_type(),))?.is_truthy()
    }

    Ok(!is_plain(object) && by_type(object)?)
}

/// Whether it is one of polyad's arrays or scalars, or one of Python's real numbers.
#[inline]
pub(crate) fn is_plain(object: &Object) -> bool {
    is_array(object)
        || object.is_exact_instance_of::<PyFloat>()
        || object.is_exact_instance_of::<PyInt>()
        || Single::of(object.as_borrowed()).is_some()
}

/// Fails for a masked array that hides any element, which would otherwise be computed with.
pub(crate) fn check_hides_nothing(object: &Object) -> Result<()> {
    let py = object.py();
    if has_own_rules(object)?
        && python!(py, "_foreign", "is_masked").call1((object,))?.is_truthy()?
    {
        bail!(
            DType, "asarray", "a masked array's hidden elements would be taken for values";
            "pass `x.filled(value)` or `x.compressed()`, or use `numpy.ma`"
        );
    }
    Ok(())
}

/// The result of a ufunc by the other library, or `None` if NumPy has no such ufunc.
pub(crate) fn handed_over_ufunc<'py>(
    name: &str,
    arguments: &Bound<'py, PyTuple>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Option<Object<'py>>> {
    let py = arguments.py();
    let call = python!(py, "_foreign", "call_ufunc");
    let result = call_back(call, (name, arguments, options), None)?;
    Ok((!result.is(py.NotImplemented())).then_some(result))
}

/// The functions that NumPy leaves to their first argument's methods, or writes in ufuncs and slices.
#[rustfmt::skip]
const HANDED_OVER: [&str; 38] = [
    "all", "amax", "amin", "any", "argmax", "argmin", "argsort", "around",
    "clip", "cumprod", "cumsum", "diagonal", "fix", "flip", "imag", "isneginf",
    "isposinf", "max", "mean", "min", "nonzero", "permute_dims", "prod", "ptp",
    "ravel", "real", "repeat", "reshape", "round", "sort", "squeeze", "std",
    "sum", "swapaxes", "take", "transpose", "trim_zeros", "var",
];

static BODIES: [OnceLock<Body>; HANDED_OVER.len()] = [const { OnceLock::new() }; _];

/// The function `HANDED_OVER[INDEX]`. A wrapper written in Python would double the cost of a call.
///
/// # Safety
/// Python calls it, as a function whose flags are `METH_FASTCALL | METH_KEYWORDS`.
unsafe extern "C" fn handing_over<const INDEX: usize>(
    module: *mut ffi::PyObject,
    arguments: *const *mut ffi::PyObject,
    count: ffi::Py_ssize_t,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: Python holds the GIL for a call. `arguments` points at `count` live objects, and then
    // at one for each of the `names`, which are a tuple or null.
    unsafe {
        let py = Python::assume_attached();
        let at = |index: usize| Borrowed::from_ptr(py, *arguments.add(index));
        if count > 0 && is_array(&at(0)) {
            return own_body::<INDEX>()(module, arguments, count, names);
        }
        let hand_over = || -> PyResult<_> {
            let keywords = Borrowed::from_ptr_or_opt(py, names);
            let total = count as usize + keywords.map_or(Ok(0), |keywords| keywords.len())?;
            // With no positional argument, any keyword may name the array.
            for index in 0..if count > 0 { 1 } else { total } {
                if has_own_rules(&at(index))? || is_scipys(&at(index))? {
                    let (name, values) =
                        (HANDED_OVER[INDEX], PyTuple::new(py, (0..total).map(at))?);
                    let call = python!(py, "_foreign", "call_function");
                    return Ok(call_back(call, (name, values, keywords), None)?.into_ptr());
                }
            }
            Ok(own_body::<INDEX>()(module, arguments, count, names))
        };
        Python::attach(|py| {
            hand_over().unwrap_or_else(|error| {
                error.restore(py);
                std::ptr::null_mut()
            })
        })
    }
}

/// Whether `object` is one of SciPy's sparse arrays, which have the reductions as methods.
fn is_scipys(object: &Object) -> PyResult<bool> {
    Ok(!is_list_or_tuple(object) && !object.is_instance_of::<PySparse>() && is_sparse(object)?)
}

#[inline]
fn own_body<const INDEX: usize>() -> Body {
    *BODIES[INDEX].get().expect("it is stored before the module is ready")
}

/// Replaces each function of [`HANDED_OVER`] by one that looks at its first argument first.
pub(crate) fn add_handing_over(module: &Bound<PyModule>) -> PyResult<()> {
    let replacements: [Body; HANDED_OVER.len()] = numbered!(handing_over:
        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
        32 33 34 35 36 37
    );
    for ((name, body), replacement) in HANDED_OVER.into_iter().zip(&BODIES).zip(replacements) {
        let own = replace(module, name, replacement)?;
        body.get_or_init(|| own);
    }
    Ok(())
}
