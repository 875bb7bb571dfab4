//! Functions of each element, generated from the table in `polyad_core`.

use polyad::Scalar;
use polyad_array::raw;
use polyad_core::primitive::{BinaryOp, UnaryOp};
use pyo3::prelude::*;

use super::reduce::logsumexp;
use crate::class::{binary, unary};
use crate::error::Result;
use crate::input::{Input, Value};
use crate::output::Out;
use crate::sparse::{self, Either, PySparse};
use crate::{Object, submodule};

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let special = &submodule(module, "special")?;
    export!(special => logsumexp);
    let nn = &super::nn::register(module)?;
    register_unary(|op| match op {
        UnaryOp::Erf | UnaryOp::Erfc => special,
        UnaryOp::Gelu | UnaryOp::Sigmoid => nn,
        _ => module,
    })?;
    register_binary(module)
}

#[inline]
fn unary_function<'py>(op: UnaryOp, x: &Object<'py>, out: Option<Out<'py>>) -> Result<Object<'py>> {
    let py = x.py();
    if out.is_none()
        && let Some(x) = PySparse::of(x)?
    {
        return sparse::unary(py, op, &x);
    }
    let x = match x.extract()? {
        // Alone, an integer takes the dtype that holds it, which need not be `int64`.
        Value::Number(Scalar::Int(whole)) if whole > i64::MAX.into() => Value::Array(Input::of(x)?),
        value => value,
    };
    let operand = x.operand();
    match out {
        Some(out) => out.write(op.name(), |out| raw::unary_into(op, operand, out)),
        None => unary(py, op, &x),
    }
}

fn binary_function<'py>(
    py: Python<'py>,
    op: BinaryOp,
    [x1, x2]: [Either; 2],
    out: Option<Out<'py>>,
) -> Result<Object<'py>> {
    let (Either::Dense(x1), Either::Dense(x2)) = (&x1, &x2) else {
        return match out {
            Some(out) => sparse::binary_into(py, op, [&x1, &x2], out),
            None => sparse::binary(py, op, &x1, &x2),
        };
    };
    let (a, b) = (x1.operand(), x2.operand());
    match out {
        Some(out) => out.write(op.name(), |out| raw::binary_into(op, Some(a), b, out)),
        None => binary(py, op, x1, x2),
    }
}

macro_rules! unary_functions {
    ($($(#[doc = $doc:literal])* $op:ident $name:ident $domain:ident $output:ident $aliases:tt;)*) => {
        fn register_unary<'a, 'py: 'a>(home: impl Fn(UnaryOp) -> &'a Bound<'py, PyModule>) -> PyResult<()> {
            $(
                $(#[doc = $doc])*
                #[pyfunction]
                #[pyo3(signature = (x, /, out=None))]
                fn $name<'py>(x: &Object<'py>, out: Option<Out<'py>>) -> Result<Object<'py>> {
                    unary_function(UnaryOp::$op, x, out)
                }
                export!(home(UnaryOp::$op) => $name);
            )*
            Ok(())
        }
    };
}
polyad_core::unary_table!(unary_functions);

macro_rules! binary_functions {
    ($($(#[doc = $doc:literal])* $op:ident $name:ident $domain:ident $output:ident $aliases:tt;)*) => {
        fn register_binary(module: &Bound<PyModule>) -> PyResult<()> {
            $(
                $(#[doc = $doc])*
                #[pyfunction]
                #[pyo3(signature = (x1, x2, /, out=None))]
                fn $name<'py>(
                    py: Python<'py>,
                    x1: Either,
                    x2: Either,
                    out: Option<Out<'py>>,
                ) -> Result<Object<'py>> {
                    binary_function(py, BinaryOp::$op, [x1, x2], out)
                }
                export!(module => $name);
            )*
            Ok(())
        }
    };
}
polyad_core::binary_table!(binary_functions);
