//! The types of a scripted function's values, as Python sees them.

use std::iter::zip;

use polyad::{Array, DType};
use polyad_array::raw;
use polyad_core::primitive::{ArrayType, UNKNOWN};
use pyo3::Borrowed;
use pyo3::prelude::*;

use crate::Object;
use crate::class::PyArray;
use crate::dtype::PyDType;
use crate::error::Result;
use crate::input::{Value, unshared};
use crate::scalar::from_array;

/// From a tuple of a form, a dtype and a shape, in which `None` is a length that is not known.
#[derive(Clone)]
pub(super) struct Kind {
    pub form: Form,
    pub ty: ArrayType,
}

/// The numbers are those of `polyad._script.kinds`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// One of Python's own numbers.
    Number,
    Scalar,
    Array,
    /// An array whose strides may not fall from its first axis to its last.
    Strided,
}

impl FromPyObject<'_, '_> for Kind {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let (form, PyDType(dtype), shape): (usize, _, Vec<Option<usize>>) = object.extract()?;
        let form = [Form::Number, Form::Scalar, Form::Array, Form::Strided][form.min(3)];
        Ok(Self {
            form,
            ty: ArrayType {
                dtype,
                shape: shape.into_iter().map(|len| len.unwrap_or(UNKNOWN)).collect(),
            },
        })
    }
}

pub(super) fn array_of(object: &Object, dtype: DType) -> Result<Array> {
    Ok(raw::converted("script", &object.extract::<Value>()?.operand(), dtype)?)
}

/// A sequence of values as arrays of the dtypes of their `kinds`.
pub(super) fn arrays_of(objects: &Object, kinds: &[Kind]) -> Result<Vec<Array>> {
    zip(objects.try_iter()?, kinds)
        .map(|(object, kind)| array_of(&object?, kind.ty.dtype))
        .collect()
}

/// The reverse of [`arrays_of`]. Each array has memory of its own.
pub(super) fn objects_of<'py>(
    py: Python<'py>,
    arrays: Vec<Array>,
    kinds: &[Kind],
) -> Result<Vec<Object<'py>>> {
    let object = |(array, kind): (Array, &Kind)| match kind.form {
        Form::Number | Form::Scalar => from_array(py, array, kind.form == Form::Number),
        Form::Array | Form::Strided => PyArray::new_object(py, unshared(array)?),
    };
    zip(arrays, kinds).map(object).collect()
}
