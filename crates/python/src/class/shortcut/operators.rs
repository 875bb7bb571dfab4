//! Arithmetic, comparisons and the matrix product.

use std::cell::Ref;
use std::ffi::c_int;

use polyad::Array;
use polyad_array::raw;
use polyad_core::primitive::{BinaryOp, UnaryOp};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;

use super::Object;
use crate::class::{PyArray, comparison_op};
use crate::input::{is_long, size_together, unshared};
use crate::scalar::{Number, computed};
use crate::slots::{Pointer, Slot, attempt, general};
use crate::ufunc::errstate;

pub(super) fn slots() -> [Slot; 11] {
    macro_rules! slot {
        ($slot:ident $function:ident $op:ident) => {
            (ffi::$slot, $function::<{ ffi::$slot }, { BinaryOp::$op as usize }> as _)
        };
    }
    [
        slot!(Py_nb_add operator Add),
        slot!(Py_nb_subtract operator Subtract),
        slot!(Py_nb_multiply operator Multiply),
        slot!(Py_nb_true_divide operator Divide),
        slot!(Py_nb_and operator BitwiseAnd),
        slot!(Py_nb_inplace_add in_place Add),
        slot!(Py_nb_inplace_subtract in_place Subtract),
        slot!(Py_nb_inplace_multiply in_place Multiply),
        slot!(Py_nb_inplace_true_divide in_place Divide),
        (ffi::Py_nb_matrix_multiply, product as _),
        (ffi::Py_tp_richcompare, compare as _),
    ]
}

/// The array, if work on it is over so soon that the GIL can be kept, and is not checked for errors.
#[inline(always)]
fn small<'a>(ours: &'a PyArray, py: Python) -> Option<Ref<'a, Array>> {
    ours.plain(py).filter(|array| !is_long(array.size()) && !errstate::may_be_checking())
}

#[inline(always)]
fn finish(py: Python, result: polyad::Result<Array>) -> Option<Pointer> {
    Some(computed(py, result.ok()?).ok()?.into_ptr())
}

/// `op(x)`, if `x` is a small array.
pub(crate) fn unary(op: UnaryOp, x: Object) -> Option<Pointer> {
    let array = small(PyArray::from_object(x)?, x.py())?;
    finish(x.py(), raw::unary(op, (&*array).into()))
}

/// `op(a, b)`, if one is a small array and the other is such an array or a number.
pub(crate) fn binary(op: BinaryOp, a: Object, b: Object) -> Option<Pointer> {
    let py = a.py();
    let result = match (PyArray::from_object(a), PyArray::from_object(b)) {
        (Some(a), Some(b)) => {
            let (a, b) = (small(a, py)?, small(b, py)?);
            if is_long(size_together(&a, &b)) {
                return None;
            }
            raw::binary(op, (&*a).into(), (&*b).into())
        }
        (Some(a), None) => raw::binary(op, (&*small(a, py)?).into(), Number::of(b)?.operand()),
        (None, b) => {
            let b = small(b?, py)?;
            raw::binary(op, Number::of(a)?.operand(), (&*b).into())
        }
    };
    finish(py, result)
}

fn update(op: BinaryOp, own: Object, other: Object) -> Option<Pointer> {
    let (py, array) = (own.py(), small(PyArray::from_object(own)?, own.py())?);
    // SAFETY: as in `write_memory`.
    let out =
        &mut raw::from_target(unsafe { raw::as_dense(&array)?.shared_target(op.name()) }.ok()?);
    let done = match PyArray::from_object(other) {
        Some(other) => raw::binary_into(op, None, (&*other.plain(py)?).into(), out),
        None => raw::binary_into(op, None, Number::of(other)?.operand(), out),
    };
    done.ok().map(|()| own.to_owned().into_ptr())
}

unsafe extern "C" fn operator<const SLOT: c_int, const OP: usize>(
    a: Pointer,
    b: Pointer,
) -> Pointer {
    // SAFETY: Python calls a slot with the GIL held and with live objects.
    unsafe {
        attempt([a, b], |[a, b]| binary(BinaryOp::ALL[OP], a, b))
            .unwrap_or_else(|| general::<PyArray, ffi::binaryfunc>(SLOT)(a, b))
    }
}

unsafe extern "C" fn in_place<const SLOT: c_int, const OP: usize>(
    a: Pointer,
    b: Pointer,
) -> Pointer {
    // SAFETY: as above.
    unsafe {
        attempt([a, b], |[a, b]| update(BinaryOp::ALL[OP], a, b))
            .unwrap_or_else(|| general::<PyArray, ffi::binaryfunc>(SLOT)(a, b))
    }
}

unsafe extern "C" fn compare(a: Pointer, b: Pointer, comparison: c_int) -> Pointer {
    // SAFETY: as above.
    unsafe {
        attempt([a, b], |[a, b]| binary(comparison_op(CompareOp::from_raw(comparison)?), a, b))
            .unwrap_or_else(|| {
                general::<PyArray, ffi::richcmpfunc>(ffi::Py_tp_richcompare)(a, b, comparison)
            })
    }
}

unsafe extern "C" fn product(a: Pointer, b: Pointer) -> Pointer {
    let shortcut = |[a, b]: [Object; 2]| {
        let py = a.py();
        let (a, b) = (PyArray::from_object(a)?.plain(py)?, PyArray::from_object(b)?.plain(py)?);
        if is_long(a.size().saturating_mul(b.size())) {
            return None;
        }
        finish(py, a.matmul(&b).and_then(unshared))
    };
    // SAFETY: as above.
    unsafe {
        attempt([a, b], shortcut).unwrap_or_else(|| {
            general::<PyArray, ffi::binaryfunc>(ffi::Py_nb_matrix_multiply)(a, b)
        })
    }
}
