//! The protocols that NumPy, pickle and notebooks call. The Python layer answers them.

use polyad::Ufunc;
use polyad_array::raw::{self, Form};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};
use rustc_hash::FxHashMap;

use super::{is_numpy_scalar, is_plain_numpy_array};
use crate::Object;
use crate::callback::call_back;
use crate::class::{PyArray, shortcut};
use crate::scalar::{PyHeld, PyScalar};
use crate::sparse::PySparse;

/// How polyad computes one of NumPy's ufuncs, if it has one of that name.
fn form_of(ufunc: &Object) -> Option<Form> {
    static FORMS: PyOnceLock<FxHashMap<usize, (Py<PyAny>, Form)>> = PyOnceLock::new();

    let forms = FORMS.get_or_try_init(ufunc.py(), || {
        let numpy = ufunc.py().import("numpy")?;
        // Each ufunc is kept, so that no other object can come to have its address.
        let entry = |(own, _): (Ufunc, _)| {
            let theirs = numpy.getattr(own.name()).ok()?;
            Some((theirs.as_ptr().addr(), (theirs.unbind(), raw::ufunc_form(own))))
        };
        Ok::<_, PyErr>(raw::described_ufuncs().filter_map(entry).collect())
    });
    forms.ok()?.get(&ufunc.as_ptr().addr()).map(|&(_, form)| form)
}

/// The result for `ufunc, "__call__", *operands`, if the operands are small arrays and numbers.
fn small_call<'py>(arguments: &Bound<'py, PyTuple>) -> Option<Object<'py>> {
    let py = arguments.py();
    let at = |index| arguments.get_item(index).ok();
    // One of NumPy's scalars makes itself an array before it compares.
    let operand = |index| {
        let x = at(index)?;
        let is_single =
            is_plain_numpy_array(&x).ok()? && x.getattr(intern!(py, "ndim")).ok()?.eq(0).ok()?;
        if is_single {
            x.get_item(()).ok().filter(|x| is_numpy_scalar(x).is_ok_and(|is| is))
        } else {
            Some(x)
        }
    };
    if !at(1)?.eq(intern!(py, "__call__")).ok()? {
        return None;
    }
    let result = match (form_of(&at(0)?)?, arguments.len()) {
        (Form::Unary(op), 3) => shortcut::unary(op, at(2)?.as_borrowed()),
        (Form::Binary(op), 4) => {
            shortcut::binary(op, operand(2)?.as_borrowed(), operand(3)?.as_borrowed())
        }
        _ => None,
    };
    // SAFETY: a shortcut gives a new reference.
    result.map(|result| unsafe { Bound::from_owned_ptr(py, result) })
}

macro_rules! array_ufunc {
    ($($Class:ident: $answer:literal),*) => {$(
        #[pymethods]
        impl $Class {
            #[pyo3(signature = (*arguments, **options))]
            fn __array_ufunc__<'py>(
                &self,
                arguments: &Bound<'py, PyTuple>,
                options: Option<&Bound<'py, PyDict>>,
            ) -> PyResult<Object<'py>> {
                if options.is_none() && let Some(result) = small_call(arguments) {
                    return Ok(result);
                }
                call_back(python!(arguments.py(), "_dispatch", $answer), arguments, options)
            }
        }
    )*};
}

array_ufunc!(PyArray: "answer_ufunc", PySparse: "answer_ufunc", PyHeld: "answer_ufunc");
array_ufunc!(PyScalar: "answer_for_scalar");

macro_rules! protocols {
    ($($Class:ident $(: $reduce:literal)?,)*) => {$(
        #[pymethods]
        impl $Class {
            fn __array_function__<'py>(
                &self,
                func: Object<'py>,
                types: Object<'py>,
                args: Object<'py>,
                kwargs: Object<'py>,
            ) -> PyResult<Object<'py>> {
                let answer = python!(func.py(), "_dispatch", "answer_function");
                call_back(answer, (&func, types, args, kwargs), None)
            }

            $(
                #[pyo3(signature = (protocol, /))]
                fn __reduce_ex__<'py>(slf: &Bound<'py, Self>, protocol: isize) -> PyResult<Object<'py>> {
                    call_back(python!(slf.py(), "_pickling", $reduce), (slf, protocol), None)
                }
            )?
        }
    )*};
}

protocols! {
    PyArray: "reduce_array",
    PySparse: "reduce_sparse_array",
    PyHeld,
}

#[pymethods]
impl PyArray {
    fn _repr_html_<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        python!(slf.py(), "_notebook", "table").call1((slf,))
    }
}
