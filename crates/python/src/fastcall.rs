//! Calling one of the module's functions from another, without packing the arguments in between.

use std::ffi::{CString, c_int};

use pyo3::prelude::*;
use pyo3::types::PyType;
use pyo3::{ffi, intern};
use smallvec::SmallVec;

use crate::Object;
use crate::slots::Pointer;

/// What Python calls for a function or a method: with the module or the object, an array of the
/// arguments, the number of positional ones, and a tuple of the others' names or null.
pub(crate) type Body = ffi::PyCFunctionFastWithKeywords;

const FLAGS: c_int = ffi::METH_FASTCALL | ffi::METH_KEYWORDS;

/// An array of `$body::<0>`, `$body::<1>` and so on. Python gives a body no data of its own, so a
/// table's entries each need a copy that knows its index.
macro_rules! numbered {
    ($body:ident: $($index:literal)*) => { [$($body::<$index> as $crate::fastcall::Body),*] };
}
pub(crate) use numbered;

/// The body of a function or a bound method of PyO3's, which has arguments and does not use its module.
pub(crate) fn body_of(function: &Object) -> Body {
    // SAFETY: the flags are checked to say that it is a function whose body has this type.
    unsafe {
        assert_eq!(ffi::PyCFunction_GetFlags(function.as_ptr()) & !ffi::METH_STATIC, FLAGS);
        let body = ffi::PyCFunction_GetFunction(function.as_ptr()).expect("it is a function");
        std::mem::transmute::<ffi::PyCFunction, Body>(body)
    }
}

/// The definition of a function or a method. Python keeps pointers into it, so it is never freed.
pub(crate) fn define(
    name: &str,
    signature: &str,
    doc: &str,
    body: Body,
) -> PyResult<*mut ffi::PyMethodDef> {
    Ok(Box::into_raw(Box::new(ffi::PyMethodDef {
        ml_name: CString::new(name)?.into_raw(),
        ml_meth: ffi::PyMethodDefPointer { PyCFunctionFastWithKeywords: body },
        ml_flags: FLAGS,
        ml_doc: CString::new(format!("{name}{signature}\n--\n\n{doc}"))?.into_raw(),
    })))
}

/// Adds a method to `class`.
pub(crate) fn add_method(
    class: &Bound<PyType>,
    name: &str,
    signature: &str,
    doc: &str,
    body: Body,
) -> PyResult<()> {
    let definition = define(name, signature, doc, body)?;
    // SAFETY: the definition lives for ever, and the call gives a new reference or null.
    let descriptor = unsafe {
        Bound::from_owned_ptr_or_err(
            class.py(),
            ffi::PyDescr_NewMethod(class.as_type_ptr(), definition),
        )
    };
    class.setattr(name, descriptor?)
}

/// The parameters of `function`, in their brackets.
pub(crate) fn signature_of(function: &Object) -> PyResult<String> {
    function.getattr(intern!(function.py(), "__text_signature__"))?.extract()
}

/// Calls `body` with `first` before the other arguments.
///
/// # Safety
/// The GIL is held, `body` is from [`body_of`], and the rest is what Python passes to a [`Body`].
#[inline]
pub(crate) unsafe fn call_with_first(
    body: Body,
    first: Pointer,
    arguments: *const Pointer,
    count: ffi::Py_ssize_t,
    names: Pointer,
) -> Pointer {
    let mut all = SmallVec::<[Pointer; 8]>::new();
    all.push(first);
    // SAFETY: the caller's promise.
    unsafe {
        let total = count + if names.is_null() { 0 } else { ffi::PyTuple_Size(names) };
        (0..total).for_each(|at| all.push(*arguments.offset(at)));
        body(std::ptr::null_mut(), all.as_ptr(), count + 1, names)
    }
}

/// Gives the function `name` of `module` a new body, and returns the one that it had.
pub(crate) fn replace(module: &Bound<PyModule>, name: &str, replacement: Body) -> PyResult<Body> {
    let (py, function) = (module.py(), module.getattr(name)?);
    let doc = function.getattr(intern!(py, "__doc__"))?.to_string();
    let definition = define(name, &signature_of(&function)?, &doc, replacement)?;
    // SAFETY: the definition lives for ever, and the call gives a new reference or null.
    let replaced = unsafe {
        let replaced = ffi::PyCFunction_NewEx(definition, module.as_ptr(), module.name()?.as_ptr());
        Bound::from_owned_ptr_or_err(py, replaced)?
    };
    module.setattr(name, replaced)?;
    Ok(body_of(&function))
}
