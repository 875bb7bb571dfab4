//! Scalars: elements, whole reductions, and what is computed from those.
//!
//! A scalar whose value is in main memory holds it [inline](inline). Any other, traced or on a GPU,
//! holds a 0-d array that nothing can write to.

mod attributes;
mod inline;
mod operators;
mod shortcut;

use polyad::{Array, Operand};
use polyad_array::raw;
use polyad_core::Constant;
use pyo3::Borrowed;
use pyo3::prelude::*;

pub(crate) use self::shortcut::{Number, position};
use crate::class::PyArray;
use crate::error::{Raised, Result};
use crate::input::unshared;

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyScalar>()?;
    inline::register(module.py())?;
    let [no, yes] = inline::truths(module.py())?;
    module.add("False_", no)?;
    module.add("True_", yes)
}

/// One number of a dtype: an element of an array, a whole reduction, or a result of those.
///
/// It cannot be changed, and is hashable. Unless it is traced or on a GPU, it is an instance of
/// NumPy's class for its dtype. It has the attributes and methods of a 0-d array.
// It must have no fields, or a class could not derive from both this and one of NumPy's.
#[pyclass(name = "Scalar", module = "polyad", frozen, subclass, mapping)]
pub(crate) struct PyScalar;

/// A scalar that is traced, or is on a GPU.
#[pyclass(name = "HeldScalar", module = "polyad", frozen, extends = PyScalar)]
pub(crate) struct PyHeld {
    pub(crate) array: Array,
    is_weak: bool,
}

/// What a scalar holds.
#[derive(Clone, Copy)]
pub(crate) struct Single<'a> {
    pub(crate) value: Content<'a>,
    /// Whether it is weak: it stands for a Python number, and takes the precision of what it meets.
    pub(crate) is_weak: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Content<'a> {
    Inline(Constant),
    Held(&'a Array),
}

impl<'a> Single<'a> {
    /// What `object` holds, if it is a scalar.
    #[inline]
    pub(crate) fn of(object: Borrowed<'a, '_, PyAny>) -> Option<Self> {
        if let Some((value, is_weak)) = inline::read(object) {
            return Some(Self { value: Content::Inline(value), is_weak });
        }
        // SAFETY: the type was just checked.
        let held: &PyHeld = object
            .is_exact_instance_of::<PyHeld>()
            .then(|| unsafe { object.cast_unchecked() }.get())?;
        Some(Self { value: Content::Held(&held.array), is_weak: held.is_weak })
    }

    #[inline]
    pub(crate) fn operand(self) -> Operand<'a> {
        match (self.value, self.is_weak) {
            (Content::Inline(value), false) => raw::constant(value),
            (Content::Inline(value), true) => value.to_scalar().into(),
            (Content::Held(array), false) => array.into(),
            (Content::Held(array), true) => raw::weak(array),
        }
    }

    #[inline]
    pub(crate) fn dtype(self) -> polyad::DType {
        match self.value {
            Content::Inline(value) => value.dtype(),
            Content::Held(array) => array.dtype(),
        }
    }

    pub(crate) fn is_traced(self) -> bool {
        matches!(self.value, Content::Held(array) if array.is_traced())
    }

    /// The value as a 0-d array, in memory of its own.
    pub(crate) fn to_array(self) -> polyad::Result<Array> {
        match self.value {
            Content::Inline(value) => Ok(raw::from_constant(&value)),
            Content::Held(array) => unshared(array.clone()),
        }
    }
}

/// The scalar with this value.
#[inline(always)]
pub(crate) fn from_constant(py: Python, value: Constant, is_weak: bool) -> Result<Bound<PyAny>> {
    Ok(inline::new(py, value, is_weak)?)
}

/// The scalar with the value of a 0-d `array`.
#[inline]
pub(crate) fn from_array(py: Python, array: Array, is_weak: bool) -> Result<Bound<PyAny>> {
    if let Some(value) = raw::as_dense(&array).and_then(|dense| dense.element(&[])) {
        return from_constant(py, value, is_weak);
    }
    let held = PyHeld { array: unshared(array)?, is_weak };
    Ok(Bound::new(py, PyClassInitializer::from(PyScalar).add_subclass(held))?.into_any())
}

/// A new array as a result: a scalar if it has no axes.
#[inline(always)]
pub(crate) fn computed(py: Python, array: Array) -> Result<Bound<PyAny>> {
    if array.ndim() == 0 { from_array(py, array, false) } else { PyArray::new_object(py, array) }
}

/// A result that is a scalar if it has no axes, as that of NumPy's ufuncs and reductions is.
pub(crate) struct Computed(pub(crate) PyArray);

impl Computed {
    /// `array`, in memory of its own.
    pub(crate) fn of(array: Array) -> polyad::Result<Self> {
        unshared(array).map(PyArray::new).map(Self)
    }
}

impl<'py> IntoPyObject<'py> for Computed {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = Raised;

    #[inline(always)]
    fn into_pyobject(self, py: Python<'py>) -> Result<Self::Output> {
        match self.0.into_single() {
            Ok(array) => from_array(py, array, false),
            Err(array) => array.into_object(py),
        }
    }
}

/// `object`, or its value as a scalar if it is a 0-d array.
pub(crate) fn as_result(object: Bound<PyAny>) -> Result<Bound<PyAny>> {
    let array = PyArray::from_object(object.as_borrowed()).map(PyArray::peek).transpose()?;
    match array.filter(|array| array.ndim() == 0).map(|array| array.clone()) {
        Some(array) => from_array(object.py(), array, false),
        None => Ok(object),
    }
}
