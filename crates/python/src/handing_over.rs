//! Functions that hand a call over to Python code, if their first argument is sparse or another library's.
//!
//! A wrapper written in Python would double the cost of every call, so each gets a new body instead.

use std::ops::Range;
use std::sync::OnceLock;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::Object;
use crate::arguments::is_list_or_tuple;
use crate::callback::call_back;
use crate::class::is_array;
use crate::exchange::has_own_rules;
use crate::fastcall::{Body, numbered, replace};
use crate::slots::Pointer;
use crate::sparse::{PySparse, is_sparse, issparse};

#[rustfmt::skip]
const NAMES: [&str; 107] = [
    // Foreign
    "all", "amax", "amin", "any", "argmax", "argmin", "argsort", "around", "clip", "cumprod",
    "cumsum", "diagonal", "fix", "imag", "isneginf", "isposinf", "max", "mean", "min", "nonzero",
    "permute_dims", "prod", "ptp", "real", "reshape", "round", "std", "sum", "swapaxes",
    "transpose", "trim_zeros", "var",
    // Both
    "flip", "ravel", "repeat", "sort", "squeeze", "take",
    // Sparse
    "allclose", "append", "argwhere", "array_equal", "array_equiv", "array_split", "average",
    "bincount", "broadcast_to", "column_stack", "delete", "diag", "diag_indices_from", "diagflat",
    "diff", "dsplit", "dstack", "ediff1d", "empty_like", "expand_dims", "flatnonzero", "fliplr",
    "flipud", "histogram", "histogram_bin_edges", "hsplit", "hstack", "inner", "intersect1d",
    "iscomplex", "isin", "kron", "matvec", "outer", "partition", "roll", "rollaxis", "rot90",
    "setdiff1d", "setxor1d", "split", "stack", "tensordot", "tile", "trapezoid", "tril", "triu",
    "union1d", "unique", "unique_counts", "unique_values", "unstack", "vdot", "vecdot", "vecmat",
    "vsplit", "vstack", "where", "zeros_like", "linalg.diagonal", "linalg.matrix_norm",
    "linalg.matrix_power", "linalg.multi_dot", "linalg.norm", "linalg.outer", "linalg.tensordot",
    "linalg.trace", "linalg.vecdot", "linalg.vector_norm",
];

/// The functions that NumPy leaves to their first argument's methods, or writes in ufuncs and slices.
const FOREIGN: Range<usize> = 0..38;
/// The functions that `polyad._sparse_forms` has.
const SPARSE: Range<usize> = 32..NAMES.len();

static BODIES: [OnceLock<Body>; NAMES.len()] = [const { OnceLock::new() }; _];

/// Replaces each function of [`NAMES`] by one that looks at its first argument first.
pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let replacements: [Body; NAMES.len()] = numbered!(handing_over:
        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34
        35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66
        67 68 69 70 71 72 73 74 75 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90 91 92 93 94 95 96 97 98
        99 100 101 102 103 104 105 106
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

/// The function `NAMES[INDEX]`.
///
/// # Safety
/// Python calls it, as a function whose flags are `METH_FASTCALL | METH_KEYWORDS`.
unsafe extern "C" fn handing_over<const INDEX: usize>(
    module: Pointer,
    arguments: *const Pointer,
    count: ffi::Py_ssize_t,
    names: Pointer,
) -> Pointer {
    let own = BODIES[INDEX].get().expect("it is stored before the module is ready");
    // SAFETY: Python holds the GIL for a call, and `arguments` points at `count` live objects.
    unsafe {
        if !(count > 0 && is_array(&Borrowed::from_ptr(Python::assume_attached(), *arguments)))
            && let Some(result) = handed_over(INDEX, arguments, count as usize, names)
        {
            return result;
        }
        own(module, arguments, count, names)
    }
}

/// What Python code gives for the call, or null with its error, unless it is left to the function's own body.
///
/// # Safety
/// The GIL is held, and the rest is what Python passes to a [`Body`].
#[inline(never)]
unsafe fn handed_over(
    index: usize,
    arguments: *const Pointer,
    count: usize,
    names: Pointer,
) -> Option<Pointer> {
    Python::attach(|py| {
        // SAFETY: `arguments` points at `count` live objects, and then at one for each of the `names`,
        // which are a tuple or null.
        let (at, keywords) = unsafe {
            (
                |place: usize| Borrowed::from_ptr(py, *arguments.add(place)),
                Borrowed::from_ptr_or_opt(py, names),
            )
        };
        let hand_over = || -> PyResult<_> {
            let total = count + keywords.map_or(Ok(0), |keywords| keywords.len())?;
            let call = |function| {
                call_back(
                    function,
                    (NAMES[index], PyTuple::new(py, (0..total).map(at))?, keywords),
                    None,
                )
            };
            if SPARSE.contains(&index) && count > 0 && leads_with_sparse(&at(0)) {
                let result = call(python!(py, "_sparse_forms", "call"))?;
                return Ok((!result.is(py.NotImplemented())).then_some(result));
            }
            // With no positional argument, any keyword may name the array.
            for place in 0..if count > 0 { 1 } else { total } {
                if FOREIGN.contains(&index) && is_foreign(&at(place))? {
                    return call(python!(py, "_foreign", "call_function")).map(Some);
                }
            }
            Ok(None)
        };
        hand_over().map(|result| result.map(Bound::into_ptr)).unwrap_or_else(|error| {
            error.restore(py);
            Some(std::ptr::null_mut())
        })
    })
}

/// Whether it is a sparse array, or a list or a tuple that starts with one.
fn leads_with_sparse(object: &Object) -> bool {
    issparse(object)
        || is_list_or_tuple(object)
            && object.len().is_ok_and(|len| len > 0)
            && object.get_item(0).is_ok_and(|first| issparse(&first))
}

/// Whether it has rules of its own, or is one of SciPy's sparse arrays, which have the reductions as methods.
fn is_foreign(object: &Object) -> PyResult<bool> {
    Ok(has_own_rules(object)?
        || !is_list_or_tuple(object) && !object.is_instance_of::<PySparse>() && is_sparse(object)?)
}
