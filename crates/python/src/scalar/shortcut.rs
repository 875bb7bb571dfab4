//! Shortcuts for the operators of scalars that hold their values. See [`crate::slots`].

use std::ffi::c_int;

use polyad::{DType, Operand, Scalar};
use polyad_array::raw;
use polyad_core::primitive::{BinaryOp, UnaryOp};
use polyad_core::{Bool, Constant, Number as _, with_number, working_dtype};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt};
use pyo3::{Borrowed, ffi};

use super::{PyScalar, inline};
use crate::class::{is_array, shortcut};
use crate::input::{small_integer, to_python};
use crate::slots::{Pointer, Slot, attempt, general};
use crate::ufunc::errstate;

type Object<'a, 'py> = Borrowed<'a, 'py, PyAny>;

/// The slots that have a shortcut in the class for `dtype`.
pub(super) fn slots(dtype: DType) -> impl Iterator<Item = Slot> {
    macro_rules! slots {
        ($($slot:ident $function:ident $Op:ident::$op:ident $($T:ident)?;)*) => {
            [$((ffi::$slot, $function::<$($T,)? { ffi::$slot }, { $Op::$op as usize }> as _)),*]
        };
    }
    let operators: [Slot; _] = with_number!(dtype, T => slots! {
        Py_nb_add binary BinaryOp::Add T;
        Py_nb_subtract binary BinaryOp::Subtract T;
        Py_nb_multiply binary BinaryOp::Multiply T;
        Py_nb_true_divide binary BinaryOp::Divide T;
        Py_nb_floor_divide binary BinaryOp::FloorDivide T;
        Py_nb_remainder binary BinaryOp::Remainder T;
        Py_nb_and binary BinaryOp::BitwiseAnd T;
        Py_nb_or binary BinaryOp::BitwiseOr T;
        Py_nb_xor binary BinaryOp::BitwiseXor T;
        Py_nb_lshift binary BinaryOp::BitwiseLeftShift T;
        Py_nb_rshift binary BinaryOp::BitwiseRightShift T;
        Py_nb_negative unary UnaryOp::Negative;
        Py_nb_absolute unary UnaryOp::Abs;
        Py_nb_invert unary UnaryOp::BitwiseInvert;
    });
    let others: [Slot; _] = [
        (ffi::Py_nb_power, power as _),
        (ffi::Py_tp_richcompare, compare as _),
        (ffi::Py_nb_bool, truth as _),
    ];
    let float = (!dtype.is_complex()).then_some((ffi::Py_nb_float, to_float as _));
    let whole = [ffi::Py_nb_int, ffi::Py_nb_index]
        .map(|slot| dtype.is_integer().then_some((slot, to_int as _)));
    operators.into_iter().chain(others).chain(float).chain(whole.into_iter().flatten())
}

/// One of Python's real numbers, one of NumPy's scalars, or one of polyad's that holds its value and is not weak.
#[derive(Clone, Copy)]
pub(crate) enum Number {
    Int(i64),
    Float(f64),
    Typed(Constant),
}

impl Number {
    #[inline(always)]
    pub(crate) fn of(object: Object) -> Option<Self> {
        if let Ok(float) = object.cast_exact::<PyFloat>() {
            return Some(Self::Float(float.value()));
        }
        if object.is_exact_instance_of::<PyInt>() {
            return small_integer(&object).map(Self::Int);
        }
        match inline::read(object) {
            Some((value, is_weak)) => (!is_weak).then_some(Self::Typed(value)),
            None if is_array(&object) => None,
            None => inline::read_numpys(object).map(Self::Typed),
        }
    }

    #[inline(always)]
    pub(crate) fn operand(self) -> Operand<'static> {
        match self {
            Self::Int(whole) => whole.into(),
            Self::Float(float) => float.into(),
            Self::Typed(value) => raw::constant(value),
        }
    }

    /// The dtype in which it combines with a scalar of `dtype`.
    #[inline(always)]
    fn promote(self, dtype: DType) -> DType {
        match self {
            Self::Int(_) => Scalar::Int(0).promote(dtype),
            Self::Float(_) => Scalar::Float(0.0).promote(dtype),
            Self::Typed(value) => value.dtype().promote(dtype),
        }
    }

    /// One of Python's numbers as `dtype`, if it fits. A scalar stays as it is.
    #[inline(always)]
    pub(crate) fn converted(self, dtype: DType) -> Option<Constant> {
        match self {
            Self::Int(whole) => Constant::of_integer(whole, dtype),
            Self::Float(float) => Constant::new("assign", Scalar::Float(float), dtype).ok(),
            Self::Typed(value) => Some(value),
        }
    }
}

/// The value of an `int` or of an integer scalar, as an index.
#[inline(always)]
pub(crate) fn position(object: Object) -> Option<isize> {
    if object.is_exact_instance_of::<PyInt>() {
        return small_integer(&object)?.try_into().ok();
    }
    match inline::read(object)?.0.to_scalar() {
        Scalar::Int(whole) => whole.try_into().ok(),
        _ => None,
    }
}

#[inline(always)]
fn result(py: Python, value: Constant) -> Option<Pointer> {
    Some(inline::new(py, value, false).ok()?.into_ptr())
}

#[inline(always)]
fn apply(op: BinaryOp, [a, b]: [Object; 2]) -> Option<Pointer> {
    if is_array(&b) {
        return shortcut::binary(op, a, b);
    }
    let (py, a, b) = (a.py(), Number::of(a)?, Number::of(b)?);
    let ((Number::Typed(typed), other) | (other, Number::Typed(typed))) = (a, b) else {
        return None;
    };
    let dtype = op.domain().compute_dtype(op.name(), other.promote(typed.dtype())).ok()?;
    let operands = [a.converted(dtype)?, b.converted(dtype)?];
    if errstate::may_be_checking() {
        None
    } else {
        result(py, raw::binary_in(op, dtype, operands).ok()?)
    }
}

/// [`apply`] where each operand is a `T`, or a plain number that becomes one. With the dtype known,
/// that is a few instructions.
#[inline(always)]
fn apply_in<T: polyad_core::Number>(op: BinaryOp, [a, b]: [Object; 2]) -> Option<Pointer> {
    let dtype = T::DTYPE;
    if op.domain().compute_dtype(op.name(), dtype).ok()? != dtype || working_dtype(dtype) != dtype {
        return None;
    }
    let operands = [Constant::of(read_as::<T>(a)?), Constant::of(read_as::<T>(b)?)];
    if errstate::may_be_checking() {
        return None;
    }
    result(a.py(), raw::binary_in(op, dtype, operands).ok()?)
}

#[inline(always)]
fn read_as<T: polyad_core::Number>(object: Object) -> Option<T> {
    let dtype = T::DTYPE;
    if object.is_exact_instance_of::<PyInt>() {
        let whole = small_integer(&object).filter(|_| dtype != DType::Bool)?;
        return Some(Constant::of_integer(whole, dtype)?.get());
    }
    if let Ok(float) = object.cast_exact::<PyFloat>() {
        return dtype.is_inexact().then(|| T::from_f64(float.value()));
    }
    let (value, is_weak) = inline::read(object)?;
    (value.dtype() == dtype && !is_weak).then(|| value.get())
}

unsafe extern "C" fn binary<T: polyad_core::Number, const SLOT: c_int, const OP: usize>(
    a: Pointer,
    b: Pointer,
) -> Pointer {
    // SAFETY: Python calls a slot with the GIL held and with live objects.
    unsafe {
        attempt([a, b], |operands| apply_in::<T>(BinaryOp::ALL[OP], operands))
            .unwrap_or_else(|| mixed::<SLOT, OP>(a, b))
    }
}

/// # Safety
/// As for a slot.
#[inline(never)]
unsafe fn mixed<const SLOT: c_int, const OP: usize>(a: Pointer, b: Pointer) -> Pointer {
    // SAFETY: the caller's promise.
    unsafe {
        attempt([a, b], |operands| apply(BinaryOp::ALL[OP], operands))
            .unwrap_or_else(|| general::<PyScalar, ffi::binaryfunc>(SLOT)(a, b))
    }
}

unsafe extern "C" fn power(a: Pointer, b: Pointer, modulus: Pointer) -> Pointer {
    // SAFETY: as above.
    unsafe {
        attempt([a, b, modulus], |[a, b, modulus]| {
            modulus.is_none().then(|| apply(BinaryOp::Pow, [a, b]))?
        })
        .unwrap_or_else(|| general::<PyScalar, ffi::ternaryfunc>(ffi::Py_nb_power)(a, b, modulus))
    }
}

unsafe extern "C" fn compare(a: Pointer, b: Pointer, comparison: c_int) -> Pointer {
    // SAFETY: as above.
    unsafe {
        // Each arm is compiled for its own operation.
        let shortcut = attempt([a, b], |operands| match comparison {
            ffi::Py_LT => apply(BinaryOp::Less, operands),
            ffi::Py_LE => apply(BinaryOp::LessEqual, operands),
            ffi::Py_EQ => apply(BinaryOp::Equal, operands),
            ffi::Py_NE => apply(BinaryOp::NotEqual, operands),
            ffi::Py_GT => apply(BinaryOp::Greater, operands),
            _ => apply(BinaryOp::GreaterEqual, operands),
        });
        shortcut.unwrap_or_else(|| {
            general::<PyScalar, ffi::richcmpfunc>(ffi::Py_tp_richcompare)(a, b, comparison)
        })
    }
}

unsafe extern "C" fn unary<const SLOT: c_int, const OP: usize>(x: Pointer) -> Pointer {
    let shortcut = |[x]: [Object; 1]| {
        let (op, Number::Typed(value)) = (UnaryOp::ALL[OP], Number::of(x)?) else { return None };
        let dtype = op.domain().compute_dtype(op.name(), value.dtype()).ok()?;
        if errstate::may_be_checking() {
            None
        } else {
            result(x.py(), raw::unary_in(op, dtype, value))
        }
    };
    // SAFETY: as above.
    unsafe {
        attempt([x], shortcut).unwrap_or_else(|| general::<PyScalar, ffi::unaryfunc>(SLOT)(x))
    }
}

unsafe extern "C" fn truth(x: Pointer) -> c_int {
    let shortcut = |[x]: [Object; 1]| {
        let value = inline::read(x)?.0;
        Some(with_number!(value.dtype(), T => value.get::<T>().cast::<Bool>().get()).into())
    };
    // SAFETY: as above.
    unsafe {
        attempt([x], shortcut)
            .unwrap_or_else(|| general::<PyScalar, ffi::inquiry>(ffi::Py_nb_bool)(x))
    }
}

unsafe extern "C" fn to_float(x: Pointer) -> Pointer {
    let shortcut = |[x]: [Object; 1]| {
        let value = inline::read(x)?.0;
        let value = with_number!(value.dtype(), T => value.get::<T>().cast::<f64>());
        Some(to_python(x.py(), Scalar::Float(value)).ok()?.into_ptr())
    };
    // SAFETY: as above.
    unsafe {
        attempt([x], shortcut)
            .unwrap_or_else(|| general::<PyScalar, ffi::unaryfunc>(ffi::Py_nb_float)(x))
    }
}

unsafe extern "C" fn to_int(x: Pointer) -> Pointer {
    let shortcut =
        |[x]: [Object; 1]| Some(to_python(x.py(), inline::read(x)?.0.to_scalar()).ok()?.into_ptr());
    // SAFETY: as above.
    unsafe {
        attempt([x], shortcut)
            .unwrap_or_else(|| general::<PyScalar, ffi::unaryfunc>(ffi::Py_nb_int)(x))
    }
}
