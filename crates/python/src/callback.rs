//! Calling Python code that may run for a long time.

use std::ptr;

use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

/// `function(*arguments, **keywords)`.
///
/// Before 3.14, Python ends a daemon thread that wakes during exit by unwinding its stack, which
/// aborts the process when it reaches Rust's frames. Here that thread sleeps for ever instead, as
/// it does from 3.14 on.
pub(crate) fn call_back<'py>(
    function: &Bound<'py, PyAny>,
    arguments: impl IntoPyObject<'py, Target = PyTuple, Error: Into<PyErr>>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    type Call = unsafe extern "C" fn(*mut PyObject, *mut PyObject, *mut PyObject) -> *mut PyObject;
    type Unwinding =
        unsafe extern "C-unwind" fn(*mut PyObject, *mut PyObject, *mut PyObject) -> *mut PyObject;

    struct Sleep;

    impl Drop for Sleep {
        fn drop(&mut self) {
            loop {
                std::thread::park();
            }
        }
    }

    let py = function.py();
    let arguments = pyo3::BoundObject::into_bound(arguments.into_pyobject(py).map_err(Into::into)?);
    let keywords = keywords.map_or(ptr::null_mut(), Bound::as_ptr);
    let sleep = Sleep;
    // SAFETY: the two types differ only in whether the function may unwind, and it may. The pointer
    // is hidden, or the optimiser would go by the declaration. The arguments are live objects.
    let result = unsafe {
        let call = std::mem::transmute::<Call, Unwinding>(pyo3::ffi::PyObject_Call);
        std::hint::black_box(call)(function.as_ptr(), arguments.as_ptr(), keywords)
    };
    std::mem::forget(sleep);
    // SAFETY: the call returns a new reference or null.
    unsafe { Bound::from_owned_ptr_or_err(py, result) }
}
