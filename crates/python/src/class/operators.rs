//! Python's operators.

#![allow(unsafe_op_in_unsafe_fn, reason = "PyO3's own code trips it when it comes through a macro")]

use polyad::{Array, DType};
use polyad_array::raw::{self, Form};
use polyad_core::primitive::{BinaryOp, UnaryOp};
use pyo3::Borrowed;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;
use pyo3::types::{PyComplex, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::{PyArray, is_array, with_temporary, write};
use crate::Object;
use crate::error::Result;
use crate::exchange::{has_own_rules, is_numpy_value};
use crate::input::{Input, Value, unshared, work};
use crate::scalar::{Computed, Single, computed, from_array, from_constant};
use crate::sparse::{self, Either};
use crate::ufunc::errstate;

/// The other operand of an operator: a type that NumPy's arrays also take as it is. Any other fails
/// to convert, so the operator returns `NotImplemented` and Python asks that type instead.
struct Known<'a, 'py>(Borrowed<'a, 'py, PyAny>);

impl<'a, 'py> FromPyObject<'a, 'py> for Known<'a, 'py> {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        let is_known = is_array(&object)
            || object.is_exact_instance_of::<PyFloat>()
            || object.is_instance_of::<PyInt>()
            || Single::of(object).is_some()
            || object.is_instance_of::<PyList>()
            || object.is_instance_of::<PyTuple>()
            || object.is_exact_instance_of::<PyComplex>()
            || (is_numpy_value(&object)? && !has_own_rules(&object)?);
        if is_known { Ok(Self(object)) } else { Err(PyTypeError::new_err("not an operand")) }
    }
}

#[inline]
fn forward<'py>(
    op: BinaryOp,
    own: &Bound<'py, PyArray>,
    other: Known<'_, 'py>,
) -> Result<Object<'py>> {
    with_temporary(op, own, &other.0).unwrap_or_else(|| {
        binary(own.py(), op, &Value::Array(Input::of(own)?), &other.0.extract()?)
    })
}

#[inline]
fn reflected<'py>(
    op: BinaryOp,
    own: &Bound<'py, PyArray>,
    other: Known<'_, 'py>,
) -> Result<Object<'py>> {
    with_temporary(op, &other.0, own).unwrap_or_else(|| {
        binary(own.py(), op, &other.0.extract()?, &Value::Array(Input::of(own)?))
    })
}

fn divmod<'py>(a: &Object<'py>, b: &Object<'py>) -> Result<(Object<'py>, Object<'py>)> {
    let (py, a, b) = (a.py(), &a.extract()?, &b.extract()?);
    Ok((binary(py, BinaryOp::FloorDivide, a, b)?, binary(py, BinaryOp::Remainder, a, b)?))
}

#[inline]
pub(crate) fn unary<'py>(py: Python<'py>, op: UnaryOp, x: &Value) -> Result<Object<'py>> {
    if errstate::is_checking() {
        return Computed(checked(py, Form::Unary(op), &[x])?).into_pyobject(py);
    }
    let (size, x) = (x.size(), x.operand());
    match raw::unary_single(op, &x) {
        Some(value) => from_constant(py, value?, false),
        None => computed(py, work(py, size, || raw::unary(op, x))?),
    }
}

#[inline]
pub(crate) fn binary<'py>(
    py: Python<'py>,
    op: BinaryOp,
    a: &Value,
    b: &Value,
) -> Result<Object<'py>> {
    if errstate::is_checking() {
        return Computed(checked(py, Form::Binary(op), &[a, b])?).into_pyobject(py);
    }
    let (size, a, b) = (a.size_with(b), a.operand(), b.operand());
    match raw::binary_single(op, &a, &b) {
        Some(value) => from_constant(py, value?, false),
        None => computed(py, work(py, size, || raw::binary(op, a, b))?),
    }
}

/// The result of a kernel, once its floating-point errors have been reported.
#[cold]
fn checked(py: Python, form: Form, values: &[&Value]) -> Result<PyArray> {
    let operands: Vec<_> = values.iter().map(|value| value.operand()).collect();
    let ufunc = raw::ufunc_of(form);
    let result = py.detach(|| ufunc.call(&operands))?.swap_remove(0);
    errstate::check(py, ufunc, &operands, &result)?;
    Ok(PyArray::new(result))
}

#[inline]
pub(crate) fn product(
    a: &Input,
    b: &Input,
    job: impl FnOnce(&Array, &Array) -> polyad::Result<Array> + Send,
) -> Result<PyArray> {
    let (py, a, b) = (a.py(), &**a, &**b);
    Ok(work(py, raw::stored_size(a).saturating_mul(raw::stored_size(b)), || unshared(job(a, b)?))
        .map(PyArray::new)?)
}

/// `a op b`. An operator on two of Python's numbers gives one, by Python's rules.
#[inline]
pub(crate) fn operate<'py>(
    py: Python<'py>,
    op: BinaryOp,
    a: &Value,
    b: &Value,
) -> Result<Object<'py>> {
    match a.is_weak() && b.is_weak() {
        true => from_array(py, raw::binary_number(op, a.operand(), b.operand())?, true),
        false => binary(py, op, a, b),
    }
}

/// As [`operate`], for `op x`.
#[inline]
pub(crate) fn prefixed<'py>(py: Python<'py>, op: UnaryOp, x: &Value) -> Result<Object<'py>> {
    match x.is_weak() {
        true => from_array(py, raw::unary_number(op, x.operand())?, true),
        false => unary(py, op, x),
    }
}

/// As [`Known`], or a sparse array of polyad's or SciPy's. An in-place operator must take a sparse
/// operand itself, because the reflected method would make a new array.
pub(crate) struct Other<'a, 'py>(pub(crate) Borrowed<'a, 'py, PyAny>);

impl<'a, 'py> FromPyObject<'a, 'py> for Other<'a, 'py> {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        match Known::extract(object) {
            Err(unknown) if !sparse::is_sparse(&object)? => Err(unknown),
            _ => Ok(Self(object)),
        }
    }
}

/// As [`Other`], or a value with rules of its own, such as a pandas Series, for the same reason.
struct Update<'a, 'py>(Borrowed<'a, 'py, PyAny>);

impl<'a, 'py> FromPyObject<'a, 'py> for Update<'a, 'py> {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        match Other::extract(object) {
            Err(unknown) if !has_own_rules(&object)? => Err(unknown),
            _ => Ok(Self(object)),
        }
    }
}

fn in_place(op: BinaryOp, own: &Bound<PyArray>, other: Update) -> Result<()> {
    let target = &*own.get().array()?;
    match other.0.extract()? {
        Either::Sparse(sparse) => sparse::update(own, op, target, &sparse),
        Either::Dense(value) if errstate::is_checking() => {
            let result =
                checked(own.py(), Form::Binary(op), &[&Value::Array(Input::of(own)?), &value])?;
            let result = &*result.array()?;
            write(own, op.name(), (target, &[]), |out| raw::store_result(op.name(), result, out))
        }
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
            fn $forward<'py>(slf: &Bound<'py, Self>, other: Known<'_, 'py>) -> Result<Object<'py>> {
                forward(BinaryOp::$op, slf, other)
            }

            fn $reflected<'py>(slf: &Bound<'py, Self>, other: Known<'_, 'py>) -> Result<Object<'py>> {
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

pub(crate) fn refuse_modulus(modulus: Option<&Object>) -> PyResult<()> {
    match modulus {
        Some(_) => Err(PyTypeError::new_err("pow: arrays take no modulus; use `**` and then `%`")),
        None => Ok(()),
    }
}

#[pymethods]
impl PyArray {
    fn __pow__<'py>(
        slf: &Bound<'py, Self>,
        other: Known<'_, 'py>,
        modulus: Option<&Object>,
    ) -> Result<Object<'py>> {
        refuse_modulus(modulus)?;
        // NumPy's `** 2` is `square`, which has another dtype than `power` only for booleans.
        if other.0.is_exact_instance_of::<PyInt>() {
            let base = Input::of(slf)?;
            if base.dtype() == DType::Bool && other.0.eq(2)? {
                return unary(slf.py(), UnaryOp::Square, &Value::Array(base));
            }
        }
        forward(BinaryOp::Pow, slf, other)
    }

    fn __rpow__<'py>(
        slf: &Bound<'py, Self>,
        other: Known<'_, 'py>,
        modulus: Option<&Object>,
    ) -> Result<Object<'py>> {
        refuse_modulus(modulus)?;
        reflected(BinaryOp::Pow, slf, other)
    }

    fn __ipow__(slf: &Bound<Self>, other: Update, modulus: Option<&Object>) -> Result<()> {
        refuse_modulus(modulus)?;
        in_place(BinaryOp::Pow, slf, other)
    }

    fn __divmod__<'py>(
        slf: &Bound<'py, Self>,
        other: Known<'_, 'py>,
    ) -> Result<(Object<'py>, Object<'py>)> {
        divmod(slf, &other.0)
    }

    fn __rdivmod__<'py>(
        slf: &Bound<'py, Self>,
        other: Known<'_, 'py>,
    ) -> Result<(Object<'py>, Object<'py>)> {
        divmod(&other.0, slf)
    }

    fn __matmul__(slf: &Bound<Self>, other: Known) -> Result<Computed> {
        product(&Input::of(slf)?, &other.0.extract()?, Array::matmul).map(Computed)
    }

    fn __rmatmul__(slf: &Bound<Self>, other: Known) -> Result<Computed> {
        product(&other.0.extract()?, &Input::of(slf)?, Array::matmul).map(Computed)
    }

    fn __imatmul__(slf: &Bound<Self>, other: Other) -> Result<()> {
        let product = slf.matmul(other.0)?;
        let result = &*Input::of(&product)?;
        write(slf, "matmul", (&*slf.get().array()?, &[]), |out| {
            raw::store_result("matmul", result, out)
        })
    }

    fn __richcmp__<'py>(
        slf: &Bound<'py, Self>,
        other: &Object<'py>,
        comparison: CompareOp,
    ) -> Result<Object<'py>> {
        let (py, op) = (slf.py(), comparison_op(comparison));
        if let Ok(other) = other.extract() {
            return forward(op, slf, other);
        }
        let is_no_number = other.is_none() || other.is_instance_of::<PyString>();
        if !(is_no_number && matches!(comparison, CompareOp::Eq | CompareOp::Ne)) {
            return Ok(py.NotImplemented().into_bound(py));
        }
        let differs = op == BinaryOp::NotEqual;
        let fill = |x: &Array| Array::full(x.shape(), differs, raw::beside(x, DType::Bool));
        Computed(Input::of(slf)?.compute(fill)?).into_pyobject(py)
    }

    fn __contains__(slf: &Bound<Self>, value: Value) -> Result<bool> {
        let value = value.operand();
        Input::of(slf)?.run(|x| x.equal(value)?.any(..)?.item())
    }

    fn __neg__<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        unary(slf.py(), UnaryOp::Negative, &Value::Array(Input::of(slf)?))
    }

    fn __pos__<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        unary(slf.py(), UnaryOp::Positive, &Value::Array(Input::of(slf)?))
    }

    fn __abs__<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        unary(slf.py(), UnaryOp::Abs, &Value::Array(Input::of(slf)?))
    }

    fn __invert__<'py>(slf: &Bound<'py, Self>) -> Result<Object<'py>> {
        unary(slf.py(), UnaryOp::BitwiseInvert, &Value::Array(Input::of(slf)?))
    }
}
