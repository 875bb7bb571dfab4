//! Sending a sparse array to the form of a dense function that `polyad._sparse_forms` has for it.

use std::sync::OnceLock;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::functions::issparse;
use crate::Object;
use crate::arguments::is_list_or_tuple;
use crate::callback::call_back;
use crate::class::is_array;
use crate::fastcall::{Body, numbered, replace};

#[rustfmt::skip]
const NAMES: [&str; 98] = [
    "all", "allclose", "any", "append", "argmax", "argmin", "argwhere", "array_equal",
    "array_equiv", "array_split", "average", "bincount", "broadcast_to", "column_stack", "delete",
    "diag", "diag_indices_from", "diagflat", "diff", "dsplit", "dstack", "ediff1d", "empty_like",
    "expand_dims", "flatnonzero", "flip", "fliplr", "flipud", "histogram", "histogram_bin_edges",
    "hsplit", "hstack", "inner", "intersect1d", "iscomplex", "isin", "kron", "matvec", "median",
    "nanargmax", "nanargmin", "nanmax", "nanmean", "nanmedian", "nanmin", "nanpercentile",
    "nanprod", "nanquantile", "nanstd", "nansum", "nanvar", "outer", "partition", "percentile",
    "prod", "ptp", "quantile", "ravel", "repeat", "roll", "rollaxis", "rot90", "setdiff1d",
    "setxor1d", "sort", "split", "squeeze", "stack", "std", "take", "tensordot", "tile",
    "trapezoid", "tril", "triu", "union1d", "unique", "unique_counts", "unique_values", "unstack",
    "var", "vdot", "vecdot", "vecmat", "vsplit", "vstack", "where", "zeros_like", "linalg.diagonal",
    "linalg.matrix_norm", "linalg.matrix_power", "linalg.multi_dot", "linalg.norm", "linalg.outer",
    "linalg.tensordot", "linalg.trace", "linalg.vecdot", "linalg.vector_norm",
];

static BODIES: [OnceLock<Body>; NAMES.len()] = [const { OnceLock::new() }; _];

/// Whether it is a sparse array, or a list or a tuple that starts with one.
fn leads_with_sparse(object: &Object) -> bool {
    issparse(object)
        || is_list_or_tuple(object)
            && object.len().is_ok_and(|len| len > 0)
            && object.get_item(0).is_ok_and(|first| issparse(&first))
}

/// What the sparse form of `name` gives, or null with its error, unless it leaves the call to the dense function.
///
/// # Safety
/// The GIL is held, and the rest is what Python passes to a [`Body`].
#[inline(never)]
unsafe fn sparse_form(
    name: &str,
    arguments: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> Option<*mut ffi::PyObject> {
    Python::attach(|py| {
        // SAFETY: `arguments` points at `count` live objects, and then at one for each of the `names`, which are a tuple or null.
        let (at, keywords) = unsafe {
            (
                |index: usize| Borrowed::from_ptr(py, *arguments.add(index)),
                Borrowed::from_ptr_or_opt(py, names),
            )
        };
        let call = || -> PyResult<_> {
            let total = count + keywords.map_or(Ok(0), |keywords| keywords.len())?;
            let values = PyTuple::new(py, (0..total).map(at))?;
            let result =
                call_back(python!(py, "_sparse_forms", "call"), (name, values, keywords), None)?;
            Ok((!result.is(py.NotImplemented())).then(|| result.into_ptr()))
        };
        call().unwrap_or_else(|error| {
            error.restore(py);
            Some(std::ptr::null_mut())
        })
    })
}

/// The function `NAMES[INDEX]`.
///
/// # Safety
/// Python calls it, as a function whose flags are `METH_FASTCALL | METH_KEYWORDS`.
unsafe extern "C" fn either_form<const INDEX: usize>(
    module: *mut ffi::PyObject,
    arguments: *const *mut ffi::PyObject,
    count: ffi::Py_ssize_t,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    let dense = BODIES[INDEX].get().expect("it is stored before the module is ready");
    // SAFETY: Python holds the GIL for a call, and `arguments` points at `count` live objects.
    unsafe {
        let first = (count > 0).then(|| Borrowed::from_ptr(Python::assume_attached(), *arguments));
        if first.is_some_and(|first| !is_array(&first) && leads_with_sparse(&first))
            && let Some(result) = sparse_form(NAMES[INDEX], arguments, count as usize, names)
        {
            return result;
        }
        dense(module, arguments, count, names)
    }
}

/// Replaces each function of [`NAMES`] by one that looks at its first argument first.
pub(crate) fn add_sparse_forms(module: &Bound<PyModule>) -> PyResult<()> {
    let replacements: [Body; NAMES.len()] = numbered!(either_form:
        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33
        34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
        65 66 67 68 69 70 71 72 73 74 75 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90 91 92 93 94 95
        96 97
    );
    let linalg = module.getattr("linalg")?.cast_into()?;
    for ((name, body), replacement) in NAMES.into_iter().zip(&BODIES).zip(replacements) {
        let (home, name) =
            name.strip_prefix("linalg.").map_or((module, name), |name| (&linalg, name));
        let own = replace(home, name, replacement)?;
        body.get_or_init(|| own);
    }
    Ok(())
}
