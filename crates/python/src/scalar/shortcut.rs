//! The commonest arithmetic on `float64` and `int64` scalars, which is many programs' inner loop.
//!
//! Promoting and choosing a kernel cost many times more than one machine instruction. These slots
//! give the same bits without either, and pass any other case on to [`PyScalar`]'s.

use std::ffi::{c_int, c_void};

use polyad::{DType, Scalar};
use polyad_core::{Bool, Constant};
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;
use pyo3::types::{PyFloat, PyInt};
use pyo3::{Borrowed, PyTypeInfo, ffi};

use super::{PyScalar, inline};
use crate::ufunc::errstate;

type Pointer = *mut ffi::PyObject;

/// The slots that have a shortcut, with their functions.
pub(super) fn slots() -> [(c_int, *mut c_void); 5] {
    [
        (ffi::Py_nb_add, arithmetic::<{ ffi::Py_nb_add }> as _),
        (ffi::Py_nb_subtract, arithmetic::<{ ffi::Py_nb_subtract }> as _),
        (ffi::Py_nb_multiply, arithmetic::<{ ffi::Py_nb_multiply }> as _),
        (ffi::Py_nb_true_divide, arithmetic::<{ ffi::Py_nb_true_divide }> as _),
        (ffi::Py_tp_richcompare, compare as _),
    ]
}

#[derive(Clone, Copy)]
enum Word {
    Int(i64),
    Float(f64),
}

impl Word {
    /// The value of a Python number that fits, or of a `float64` or `int64` that is not weak.
    #[inline(always)]
    fn of(object: Borrowed<PyAny>) -> Option<Self> {
        if let Ok(float) = object.cast_exact::<PyFloat>() {
            return Some(Self::Float(float.value()));
        }
        if object.is_exact_instance_of::<PyInt>() {
            let mut overflow = 0;
            // SAFETY: it is an `int`, so the call cannot fail.
            let whole =
                unsafe { ffi::PyLong_AsLongLongAndOverflow(object.as_ptr(), &mut overflow) };
            return (overflow == 0).then_some(Self::Int(whole));
        }
        let (value, false) = inline::read(object)? else { return None };
        match (value.dtype(), value.to_scalar()) {
            (DType::F64, Scalar::Float(float)) => Some(Self::Float(float)),
            (DType::I64, Scalar::Int(whole)) => Some(Self::Int(whole as i64)),
            _ => None,
        }
    }

    #[inline(always)]
    fn to_f64(self) -> f64 {
        match self {
            Self::Int(whole) => whole as f64,
            Self::Float(float) => float,
        }
    }
}

/// The scalar that `compute` makes of two words, or `None` if they are not words.
///
/// # Safety
/// The GIL is held, and `a` and `b` are live objects.
#[inline(always)]
unsafe fn attempt(
    a: Pointer,
    b: Pointer,
    compute: impl FnOnce(Word, Word) -> Constant,
) -> Option<Pointer> {
    // SAFETY: the caller's promise.
    let (py, [a, b]) = unsafe {
        let py = Python::assume_attached();
        (py, [a, b].map(|object| Borrowed::from_ptr(py, object)))
    };
    let value = compute(Word::of(a)?, Word::of(b)?);
    Some(inline::new(py, value, false).map_or_else(
        |error| {
            error.restore(py);
            std::ptr::null_mut()
        },
        Bound::into_ptr,
    ))
}

/// The function that [`PyScalar`] has in `slot`.
///
/// # Safety
/// The GIL is held, and `F` is the type of that slot's functions.
unsafe fn general<F>(slot: c_int) -> F {
    // SAFETY: the caller's promise. The class defines each slot that has a shortcut.
    unsafe {
        let class = PyScalar::type_object_raw(Python::assume_attached());
        std::mem::transmute_copy(&ffi::PyType_GetSlot(class, slot))
    }
}

unsafe extern "C" fn arithmetic<const SLOT: c_int>(a: Pointer, b: Pointer) -> Pointer {
    let compute = |a: Word, b: Word| match (SLOT, a, b) {
        (ffi::Py_nb_add, Word::Int(a), Word::Int(b)) => Constant::of(a.wrapping_add(b)),
        (ffi::Py_nb_subtract, Word::Int(a), Word::Int(b)) => Constant::of(a.wrapping_sub(b)),
        (ffi::Py_nb_multiply, Word::Int(a), Word::Int(b)) => Constant::of(a.wrapping_mul(b)),
        (ffi::Py_nb_add, ..) => Constant::of(a.to_f64() + b.to_f64()),
        (ffi::Py_nb_subtract, ..) => Constant::of(a.to_f64() - b.to_f64()),
        (ffi::Py_nb_multiply, ..) => Constant::of(a.to_f64() * b.to_f64()),
        _ => Constant::of(a.to_f64() / b.to_f64()),
    };
    // SAFETY: Python calls a slot with the GIL held and with live objects.
    unsafe {
        let result = if errstate::may_be_checking() { None } else { attempt(a, b, compute) };
        result.unwrap_or_else(|| general::<ffi::binaryfunc>(SLOT)(a, b))
    }
}

unsafe extern "C" fn compare(a: Pointer, b: Pointer, comparison: c_int) -> Pointer {
    let compute = |a: Word, b: Word| {
        let order = match (a, b) {
            (Word::Int(a), Word::Int(b)) => Some(a.cmp(&b)),
            _ => a.to_f64().partial_cmp(&b.to_f64()),
        };
        let comparison = CompareOp::from_raw(comparison);
        let holds = match order.zip(comparison) {
            Some((order, comparison)) => comparison.matches(order),
            None => matches!(comparison, Some(CompareOp::Ne)),
        };
        Constant::of(Bool::new(holds))
    };
    // SAFETY: as above.
    unsafe {
        attempt(a, b, compute).unwrap_or_else(|| {
            general::<ffi::richcmpfunc>(ffi::Py_tp_richcompare)(a, b, comparison)
        })
    }
}
