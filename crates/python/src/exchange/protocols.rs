//! The protocols that NumPy, pickle and notebooks call. The Python layer answers them.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::Object;
use crate::callback::call_back;
use crate::class::PyArray;
use crate::scalar::{PyHeld, PyScalar};
use crate::sparse::PySparse;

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
