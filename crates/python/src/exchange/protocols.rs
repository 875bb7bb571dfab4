//! The protocols that NumPy, pickle and notebooks call. The Python layer answers them.

use polyad_core::primitive::BinaryOp;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};

use crate::Object;
use crate::callback::call_back;
use crate::class::{PyArray, is_array, shortcut};
use crate::scalar::{PyHeld, PyScalar};
use crate::sparse::PySparse;

/// The shortcut for `ufunc, "__call__", a, b`, which is how NumPy's scalar passes on `a * b`.
fn small_arithmetic<'py>(arguments: &Bound<'py, PyTuple>) -> Option<Object<'py>> {
    use BinaryOp::*;
    static UFUNCS: PyOnceLock<[(Py<PyAny>, BinaryOp); 4]> = PyOnceLock::new();

    let py = arguments.py();
    let numpys =
        |op: BinaryOp| Ok::<_, PyErr>((py.import("numpy")?.getattr(op.name())?.unbind(), op));
    let all =
        || Ok::<_, PyErr>([numpys(Add)?, numpys(Subtract)?, numpys(Multiply)?, numpys(Divide)?]);
    let (ufunc, method, a, b): (Object, Object, Object, Object) =
        (arguments.len() == 4).then(|| arguments.extract().ok())??;
    let &(_, op) = UFUNCS.get_or_try_init(py, all).ok()?.iter().find(|(own, _)| ufunc.is(own))?;
    if !(is_array(&a) || is_array(&b)) || !method.eq(intern!(py, "__call__")).ok()? {
        return None;
    }
    let result = shortcut::binary(op, a.as_borrowed(), b.as_borrowed())?;
    // SAFETY: a shortcut gives a new reference.
    Some(unsafe { Bound::from_owned_ptr(py, result) })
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
                if options.is_none() && let Some(result) = small_arithmetic(arguments) {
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
