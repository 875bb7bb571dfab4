//! Reusing the memory of a temporary, such as the product in `a * b + c`.
//!
//! An operand with one reference is a temporary only if that reference is the interpreter's, which
//! drops it after the operator. Compiled code, such as NumPy's loop over an array of objects, may
//! lend its only reference and use the operand again. So the caller must be identified.

use polyad::{Array, Operand};
use polyad_array::raw;
use polyad_core::Dense;
use polyad_core::primitive::BinaryOp;
use pyo3::prelude::*;

use super::{PyArray, references};
use crate::Object;
use crate::error::Result;
use crate::input::Value;
use crate::scalar::computed;
use crate::ufunc::errstate;

mod caller;

/// Smaller arrays and their results fit in the cache together, so reuse would not repay the check.
const SMALLEST_REUSED: usize = 1 << 20;

/// `a op b` for an operator, in the memory of an operand. `None` unless one is a large temporary.
#[inline(always)]
pub(crate) fn with_temporary<'py>(
    op: BinaryOp,
    a: &Object<'py>,
    b: &Object<'py>,
) -> Option<Result<Object<'py>>> {
    if is_candidate(a) || is_candidate(b) { reusing(op, a, b).transpose() } else { None }
}

#[inline(always)]
fn is_candidate(object: &Object) -> bool {
    let array = PyArray::from_object(object.as_borrowed());
    let is_large = |array: &Option<Array>| {
        array.as_ref().is_some_and(|x| !x.is_traced() && x.nbytes() >= SMALLEST_REUSED)
    };
    references(object) == 1
        && array
            .is_some_and(|x| x.base.is_none() && x.array.0.try_borrow().is_ok_and(|x| is_large(&x)))
}

#[inline(never)]
fn reusing<'py>(op: BinaryOp, a: &Object<'py>, b: &Object<'py>) -> Result<Option<Object<'py>>> {
    let py = a.py();
    let is_spare = |object: &Object| {
        let array = PyArray::from_object(object.as_borrowed()).filter(|_| is_candidate(object));
        array
            .and_then(|array| array.plain(py))
            .is_some_and(|array| raw::as_dense(&array).is_some_and(Dense::is_exclusive))
    };
    let is_first = is_spare(a);
    let (donor, other) = if is_first { (a, b) } else { (b, a) };
    if op.is_comparison() || !is_spare(donor) || donor.is(other) || errstate::is_checking() {
        return Ok(None);
    }
    if !caller::drops_after_operator(donor) {
        return Ok(None);
    }
    let other: Value = other.extract()?;
    let cell = &PyArray::from_object(donor.as_borrowed()).expect("it was checked").array.0;
    let Some(array) = cell.try_borrow_mut().ok().and_then(|mut array| array.take()) else {
        return Ok(None);
    };
    let (own, other) = (Operand::from(array), other.operand());
    let result =
        py.detach(
            || if is_first { raw::binary(op, own, other) } else { raw::binary(op, other, own) },
        );
    computed(py, result?).map(Some)
}
