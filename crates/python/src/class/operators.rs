//! Python's operators.

#![allow(unsafe_op_in_unsafe_fn, reason = "PyO3's own code trips it when it comes through a macro")]

use polyad_array::raw;
use polyad_core::primitive::{BinaryOp, UnaryOp};
use pyo3::Borrowed;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;
use pyo3::types::{PyComplex, PyFloat, PyInt, PyList, PyTuple};

use super::{PyArray, write};
use crate::error::Result;
use crate::exchange::is_numpy_value;
use crate::functions::{binary, product, unary};
use crate::input::{Input, Value};
use crate::sparse::{self, Either};

/// The other operand of an operator. Any type but those that NumPy's arrays would take at face value
/// fails to convert, which makes the operator `NotImplemented` and gives that type its turn.
pub(crate) struct Known<'a, 'py>(Borrowed<'a, 'py, PyAny>);

impl<'a, 'py> FromPyObject<'a, 'py> for Known<'a, 'py> {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        let is_known = object.is_exact_instance_of::<PyArray>()
            || object.is_exact_instance_of::<PyFloat>()
            || object.is_instance_of::<PyInt>()
            || object.is_instance_of::<PyList>()
            || object.is_instance_of::<PyTuple>()
            || object.is_exact_instance_of::<PyComplex>()
            || is_numpy_value(&object)?;
        if is_known { Ok(Self(object)) } else { Err(PyTypeError::new_err("not an operand")) }
    }
}

#[inline]
fn forward(op: BinaryOp, own: &Bound<PyArray>, other: Known) -> Result<PyArray> {
    operate(own.py(), op, &Value::Array(Input::of(own)?), &other.0.extract()?)
}

/// As in Python, an operator on two numbers gives a number.
#[inline]
fn operate(py: Python, op: BinaryOp, a: &Value, b: &Value) -> Result<PyArray> {
    Ok(binary(py, op, a, b)?.standing_for_number(a.is_number() && b.is_number()))
}

fn prefixed(op: UnaryOp, own: &Bound<PyArray>) -> Result<PyArray> {
    Ok(unary(op, &Input::of(own)?)?.standing_for_number(own.get().is_number))
}

#[inline]
fn reflected(op: BinaryOp, own: &Bound<PyArray>, other: Known) -> Result<PyArray> {
    operate(own.py(), op, &other.0.extract()?, &Value::Array(Input::of(own)?))
}

/// The other operand of an operator that works in place. A sparse one cannot be given its turn, for
/// it would make a new array.
struct Update<'a, 'py>(Borrowed<'a, 'py, PyAny>);

impl<'a, 'py> FromPyObject<'a, 'py> for Update<'a, 'py> {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        match Known::extract(object) {
            Err(unknown) if !sparse::is_sparse(&object)? => Err(unknown),
            _ => Ok(Self(object)),
        }
    }
}

fn in_place(op: BinaryOp, own: &Bound<PyArray>, other: Update) -> Result<()> {
    let target = &*own.get().array()?;
    match other.0.extract()? {
        Either::Sparse(sparse) => sparse::update(own, op, target, &sparse),
        Either::Dense(value) => {
            let operand = value.operand();
            write(own, op.name(), (target, &[]), |out| raw::binary_into(op, None, operand, out))
        }
    }
}

pub(crate) fn comparison_op(comparison: CompareOp) -> BinaryOp {
    match comparison {
        CompareOp::Lt => BinaryOp::Less,
        CompareOp::Le => BinaryOp::LessEqual,
        CompareOp::Eq => BinaryOp::Equal,
        CompareOp::Ne => BinaryOp::NotEqual,
        CompareOp::Gt => BinaryOp::Greater,
        CompareOp::Ge => BinaryOp::GreaterEqual,
    }
}

macro_rules! operators {
    ($($op:ident: $forward:ident $reflected:ident $in_place:ident;)*) => {
        #[pymethods]
        impl PyArray {$(
            fn $forward(slf: &Bound<Self>, other: Known) -> Result<Self> {
                forward(BinaryOp::$op, slf, other)
            }

            fn $reflected(slf: &Bound<Self>, other: Known) -> Result<Self> {
                reflected(BinaryOp::$op, slf, other)
            }

            fn $in_place(slf: &Bound<Self>, other: Update) -> Result<()> {
                in_place(BinaryOp::$op, slf, other)
            }
        )*}
    };
}

operators! {
    Add: __add__ __radd__ __iadd__;
    Subtract: __sub__ __rsub__ __isub__;
    Multiply: __mul__ __rmul__ __imul__;
    Divide: __truediv__ __rtruediv__ __itruediv__;
    FloorDivide: __floordiv__ __rfloordiv__ __ifloordiv__;
    Remainder: __mod__ __rmod__ __imod__;
    BitwiseAnd: __and__ __rand__ __iand__;
    BitwiseOr: __or__ __ror__ __ior__;
    BitwiseXor: __xor__ __rxor__ __ixor__;
    BitwiseLeftShift: __lshift__ __rlshift__ __ilshift__;
    BitwiseRightShift: __rshift__ __rrshift__ __irshift__;
}

pub(crate) fn refuse_modulus(modulus: Option<&Bound<PyAny>>) -> PyResult<()> {
    match modulus {
        Some(_) => Err(PyTypeError::new_err("pow: arrays take no modulus; use `**` and then `%`")),
        None => Ok(()),
    }
}

#[pymethods]
impl PyArray {
    fn __pow__(slf: &Bound<Self>, other: Known, modulus: Option<&Bound<PyAny>>) -> Result<Self> {
        refuse_modulus(modulus)?;
        forward(BinaryOp::Pow, slf, other)
    }

    fn __rpow__(slf: &Bound<Self>, other: Known, modulus: Option<&Bound<PyAny>>) -> Result<Self> {
        refuse_modulus(modulus)?;
        reflected(BinaryOp::Pow, slf, other)
    }

    fn __ipow__(slf: &Bound<Self>, other: Update, modulus: Option<&Bound<PyAny>>) -> Result<()> {
        refuse_modulus(modulus)?;
        in_place(BinaryOp::Pow, slf, other)
    }

    fn __divmod__(slf: &Bound<Self>, other: Known) -> Result<(Self, Self)> {
        let quotient = forward(BinaryOp::FloorDivide, slf, Known(other.0))?;
        Ok((quotient, forward(BinaryOp::Remainder, slf, other)?))
    }

    fn __rdivmod__(slf: &Bound<Self>, other: Known) -> Result<(Self, Self)> {
        let quotient = reflected(BinaryOp::FloorDivide, slf, Known(other.0))?;
        Ok((quotient, reflected(BinaryOp::Remainder, slf, other)?))
    }

    fn __matmul__(slf: &Bound<Self>, other: Known) -> Result<Self> {
        product(&Input::of(slf)?, &other.0.extract()?, polyad::Array::matmul)
    }

    fn __rmatmul__(slf: &Bound<Self>, other: Known) -> Result<Self> {
        product(&other.0.extract()?, &Input::of(slf)?, polyad::Array::matmul)
    }

    fn __imatmul__(slf: &Bound<Self>, other: Update) -> Result<()> {
        let product = slf.matmul(other.0)?;
        let result = &*Input::of(&product)?;
        write(slf, "matmul", (&*slf.get().array()?, &[]), |out| {
            raw::store_result("matmul", result, out)
        })
    }

    fn __richcmp__(slf: &Bound<Self>, other: Known, comparison: CompareOp) -> Result<Self> {
        forward(comparison_op(comparison), slf, other)
    }

    fn __contains__(slf: &Bound<Self>, value: Value) -> Result<bool> {
        let value = value.operand();
        Input::of(slf)?.run(|x| x.equal(value)?.any(..)?.item())
    }

    fn __neg__(slf: &Bound<Self>) -> Result<Self> {
        prefixed(UnaryOp::Negative, slf)
    }

    fn __pos__(slf: &Bound<Self>) -> Result<Self> {
        prefixed(UnaryOp::Positive, slf)
    }

    fn __abs__(slf: &Bound<Self>) -> Result<Self> {
        prefixed(UnaryOp::Abs, slf)
    }

    fn __invert__(slf: &Bound<Self>) -> Result<Self> {
        prefixed(UnaryOp::BitwiseInvert, slf)
    }
}
