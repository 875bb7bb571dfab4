//! Python's operators on scalars. There are none that work in place, so `+=` makes a new scalar.

#![allow(unsafe_op_in_unsafe_fn, reason = "PyO3's own code trips it when it comes through a macro")]

use polyad_core::primitive::{BinaryOp, UnaryOp};
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;
use pyo3::types::{PyComplex, PyFloat, PyInt, PyList, PyTuple};

use super::attributes::{number_of, single};
use super::{Content, PyScalar, Single};
use crate::Object;
use crate::arguments::is_list_or_tuple;
use crate::class::{comparison_op, is_array, operate, prefixed, refuse_modulus, with_temporary};
use crate::error::Result;
use crate::exchange::{is_numpy_scalar, is_numpy_value};
use crate::input::Value;

/// An operator, as Python knows it.
#[derive(Clone, Copy)]
struct Operator {
    op: BinaryOp,
    /// Its function in the module `operator`.
    function: &'static str,
    /// The reflected method, which Python calls on the second operand.
    reflection: &'static str,
}

/// Whether polyad is to compute `op` of `own` and `other`.
#[inline]
fn is_ours(op: BinaryOp, own: Single, other: &Object) -> PyResult<bool> {
    let is_plain = other.is_exact_instance_of::<PyFloat>()
        || other.is_instance_of::<PyInt>()
        || Single::of(other.as_borrowed()).is_some()
        || is_array(other)
        || other.is_exact_instance_of::<PyComplex>();
    Ok(if is_plain {
        true
    } else if is_list_or_tuple(other) {
        !(op == BinaryOp::Multiply && own.dtype().is_integer())
    } else if let Content::Held(_) = own.value {
        is_numpy_value(other)?
    } else {
        // A number does not turn one of NumPy's arrays into polyad's.
        is_numpy_scalar(other)?
    })
}

impl Operator {
    #[inline]
    fn apply<'py>(
        self,
        slf: &Bound<'py, PyScalar>,
        other: &Object<'py>,
        is_reflected: bool,
    ) -> Result<Object<'py>> {
        let own = single(slf)?;
        if !is_ours(self.op, own, other)? {
            return self.with_unknown_type(slf, other, is_reflected);
        }
        let operands = if is_reflected { [other, slf.as_any()] } else { [slf.as_any(), other] };
        if let Some(result) = with_temporary(self.op, operands[0], operands[1]) {
            return result;
        }
        let (own, other) = (&Value::Scalar(own), &other.extract()?);
        let [a, b] = if is_reflected { [other, own] } else { [own, other] };
        operate(slf.py(), self.op, a, b)
    }

    /// Passes a Python number to a type that knows only those, such as a fraction or a list.
    #[cold]
    fn with_unknown_type<'py>(
        self,
        slf: &Bound<'py, PyScalar>,
        other: &Object<'py>,
        is_reflected: bool,
    ) -> Result<Object<'py>> {
        let not_implemented = slf.py().NotImplemented().into_bound(slf.py());
        // A sequence repeats itself once every operator has declined, in place for `*=`.
        if single(slf)?.is_traced() || other.is_instance_of::<PyList>() {
            return Ok(not_implemented);
        }
        if !is_reflected && let Ok(method) = other.get_type().getattr(self.reflection) {
            let answer = method.call1((other, slf))?;
            if !answer.is(&not_implemented) {
                return Ok(answer);
            }
        }
        let own = &number_of(slf)?;
        let operands = if is_reflected { (other, own) } else { (own, other) };
        Ok(slf.py().import("operator")?.call_method1(self.function, operands)?)
    }
}

macro_rules! operators {
    ($($op:ident $function:literal: $forward:ident $reflected:ident;)*) => {
        #[pymethods]
        impl PyScalar {$(
            fn $forward<'py>(slf: &Bound<'py, Self>, other: &Object<'py>) -> Result<Object<'py>> {
                operator!($op $function $reflected).apply(slf, other, false)
            }

            fn $reflected<'py>(slf: &Bound<'py, Self>, other: &Object<'py>) -> Result<Object<'py>> {
                operator!($op $function $reflected).apply(slf, other, true)
            }
        )*}
    };
}

macro_rules! operator {
    ($op:ident $function:literal $reflected:ident) => {
        Operator { op: BinaryOp::$op, function: $function, reflection: stringify!($reflected) }
    };
}

operators! {
    Add "add": __add__ __radd__;
    Subtract "sub": __sub__ __rsub__;
    Multiply "mul": __mul__ __rmul__;
    Divide "truediv": __truediv__ __rtruediv__;
    FloorDivide "floordiv": __floordiv__ __rfloordiv__;
    Remainder "mod": __mod__ __rmod__;
    BitwiseAnd "and_": __and__ __rand__;
    BitwiseOr "or_": __or__ __ror__;
    BitwiseXor "xor": __xor__ __rxor__;
    BitwiseLeftShift "lshift": __lshift__ __rlshift__;
    BitwiseRightShift "rshift": __rshift__ __rrshift__;
}

fn divmod<'py>(
    slf: &Bound<'py, PyScalar>,
    other: &Object<'py>,
    is_reflected: bool,
) -> Result<Object<'py>> {
    // The second reference keeps the first step from taking `other` for a temporary.
    let other = &other.clone();
    let quotient =
        operator!(FloorDivide "floordiv" __rfloordiv__).apply(slf, other, is_reflected)?;
    if quotient.is(slf.py().NotImplemented()) {
        return Ok(quotient);
    }
    let remainder = operator!(Remainder "mod" __rmod__).apply(slf, other, is_reflected)?;
    Ok(PyTuple::new(slf.py(), [quotient, remainder])?.into_any())
}

fn prefix<'py>(op: UnaryOp, slf: &Bound<'py, PyScalar>) -> Result<Object<'py>> {
    prefixed(slf.py(), op, &Value::Scalar(single(slf)?))
}

#[pymethods]
impl PyScalar {
    fn __pow__<'py>(
        slf: &Bound<'py, Self>,
        other: &Object<'py>,
        modulus: Option<&Object>,
    ) -> Result<Object<'py>> {
        refuse_modulus(modulus)?;
        operator!(Pow "pow" __rpow__).apply(slf, other, false)
    }

    fn __rpow__<'py>(
        slf: &Bound<'py, Self>,
        other: &Object<'py>,
        modulus: Option<&Object>,
    ) -> Result<Object<'py>> {
        refuse_modulus(modulus)?;
        operator!(Pow "pow" __rpow__).apply(slf, other, true)
    }

    fn __divmod__<'py>(slf: &Bound<'py, Self>, other: &Object<'py>) -> Result<Object<'py>> {
        divmod(slf, other, false)
    }

    fn __rdivmod__<'py>(slf: &Bound<'py, Self>, other: &Object<'py>) -> Result<Object<'py>> {
        divmod(slf, other, true)
    }

    fn __richcmp__<'py>(
        slf: &Bound<'py, Self>,
        other: &Object<'py>,
        comparison: CompareOp,
    ) -> Result<Object<'py>> {
        let (function, reflection) = match comparison {
            CompareOp::Lt => ("lt", "__gt__"),
            CompareOp::Le => ("le", "__ge__"),
            CompareOp::Eq => ("eq", "__eq__"),
            CompareOp::Ne => ("ne", "__ne__"),
            CompareOp::Gt => ("gt", "__lt__"),
            CompareOp::Ge => ("ge", "__le__"),
        };
        Operator { op: comparison_op(comparison), function, reflection }.apply(slf, other, false)
    }

    fn __hash__(slf: &Bound<Self>) -> Result<isize> {
        let number = number_of(slf)?;
        // Python hashes a NaN by its address, and `number` is new at each call.
        Ok(if number.ne(&number)? { slf.as_ptr().addr() as isize >> 4 } else { number.hash()? })
    }

    fn __neg__<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        prefix(UnaryOp::Negative, slf)
    }

    fn __pos__<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        prefix(UnaryOp::Positive, slf)
    }

    fn __abs__<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        prefix(UnaryOp::Abs, slf)
    }

    fn __invert__<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        prefix(UnaryOp::BitwiseInvert, slf)
    }
}
