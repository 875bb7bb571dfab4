//! Calling a ufunc without a tuple and a dict, by the vectorcall protocol. See [`crate::slots`].

use std::ffi::c_ulong;
use std::ptr;
use std::sync::OnceLock;

use polyad_array::raw::{self, Form};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};
use pyo3::{Borrowed, ffi, intern};

use super::{PyUfunc, call, errstate};
use crate::Object;
use crate::class::{is_array, shortcut};
use crate::error::Result;
use crate::exchange::is_plain;
use crate::fastcall::{Body, body_of, call_with_first};
use crate::slots::{Pointer, Slot, attempt, derive, general};

pub(super) type Vectorcall =
    unsafe extern "C" fn(Pointer, *const Pointer, usize, Pointer) -> Pointer;

// These two joined the stable ABI in Python 3.12, with the values that 3.11 has too.
const HAVE_VECTORCALL: c_ulong = 1 << 11;
const ARGUMENTS_OFFSET: usize = 1 << (usize::BITS - 1);

static RUN_KERNEL: OnceLock<Body> = OnceLock::new();

/// The class that ufuncs really have. `sample` shows where PyO3 puts their contents.
pub(super) fn class<'py>(sample: &Bound<'py, PyUfunc>) -> PyResult<Bound<'py, PyType>> {
    let (py, base) = (sample.py(), sample.get_type());
    let function = wrap_pyfunction!(run_kernel, py)?;
    RUN_KERNEL.get_or_init(|| body_of(&function));
    let offset = ffi::PyMemberDef {
        name: c"__vectorcalloffset__".as_ptr(),
        type_code: ffi::Py_T_PYSSIZET,
        offset: (ptr::from_ref(&sample.get().vectorcall).addr() - sample.as_ptr().addr()) as isize,
        flags: ffi::Py_READONLY,
        doc: ptr::null(),
    };
    let members = Box::into_raw(Box::new([offset, ffi::PyMemberDef::default()]));
    // SAFETY: the slots have their types, the table lives for ever, and the objects are the base's.
    let class = unsafe {
        let slots: [Slot; 2] = [
            (ffi::Py_tp_members, members.cast()),
            (ffi::Py_tp_call, general::<PyUfunc, _>(ffi::Py_tp_call)),
        ];
        derive(c"polyad.ufunc", &PyTuple::new(py, [&base])?, (0, HAVE_VECTORCALL), slots)
    }?;
    class.setattr("__doc__", base.getattr("__doc__")?)?;
    Ok(class)
}

/// A kernel's operands, perhaps followed by its target.
#[pyfunction]
#[pyo3(signature = (ufunc, first, second=None, third=None, /))]
fn run_kernel<'py>(
    ufunc: &Bound<'py, PyUfunc>,
    first: &Object<'py>,
    second: Option<&Object<'py>>,
    third: Option<&Object<'py>>,
) -> Result<Object<'py>> {
    let target = |out: Option<&Object<'py>>| out.map(|out| out.extract()).transpose();
    match (raw::ufunc_form(ufunc.get().ufunc), second) {
        (Form::Unary(op), out) => call::unary_kernel(op, first, target(out)?),
        (Form::Binary(op), Some(second)) => call::binary_kernel(
            ufunc.py(),
            op,
            [first.extract()?, second.extract()?],
            target(third)?,
        ),
        _ => unreachable!("the caller checked the form and the count"),
    }
}

/// # Safety
/// Python calls it, for a ufunc.
pub(super) unsafe extern "C" fn vectorcall(
    ufunc: Pointer,
    arguments: *const Pointer,
    count: usize,
    names: Pointer,
) -> Pointer {
    // SAFETY: Python holds the GIL for a call. `arguments` points at `count` live objects, and then
    // at one for each of the `names`, which are a tuple or null.
    unsafe {
        let (py, count) = (Python::assume_attached(), count & !ARGUMENTS_OFFSET);
        let at = |index: usize| Borrowed::from_ptr(py, *arguments.add(index));
        let names =
            Borrowed::from_ptr_or_opt(py, names).map(|names| names.cast_unchecked::<PyTuple>());
        let total = count + names.map_or(0, |names| names.len());
        let own = Borrowed::from_ptr(py, ufunc).cast_unchecked::<PyUfunc>().get().ufunc;
        let (form, arity) = (raw::ufunc_form(own), own.operand_count());
        let result = match (form, count == total && count == arity) {
            (Form::Unary(op), true) => attempt([*arguments], |[x]| shortcut::unary(op, x)),
            (Form::Binary(op), true) => {
                attempt([*arguments, *arguments.add(1)], |[a, b]| shortcut::binary(op, a, b))
            }
            _ => None,
        };
        if let Some(result) = result {
            return result;
        }
        let is_named_out = |names: Borrowed<PyTuple>| {
            names.get_borrowed_item(0).is_ok_and(|name| name.is(intern!(py, "out")))
        };
        let has_target = || {
            total == arity + 1
                && (count == total || names.is_some_and(is_named_out))
                && is_array(&at(arity))
                && !errstate::may_be_checking()
        };
        let suits = !matches!(form, Form::Composite(_))
            && count >= arity
            && (total == arity || has_target());
        if suits && (0..arity).all(|index| is_plain(&at(index))) {
            let body = *RUN_KERNEL.get().expect("it is stored before the class is made");
            return call_with_first(body, ufunc, arguments, total as isize, ptr::null_mut());
        }
        let packed = || -> PyResult<_> {
            let options = names.map(|_| PyDict::new(py));
            for (name, index) in names.iter().flat_map(|names| names.iter()).zip(count..) {
                options.iter().try_for_each(|options| options.set_item(&name, at(index)))?;
            }
            let (arguments, options) = (PyTuple::new(py, (0..count).map(at))?, options.as_ref());
            let call = general::<PyUfunc, ffi::ternaryfunc>(ffi::Py_tp_call);
            Ok(call(ufunc, arguments.as_ptr(), options.map_or(ptr::null_mut(), Bound::as_ptr)))
        };
        packed().unwrap_or_else(|error| {
            error.restore(py);
            ptr::null_mut()
        })
    }
}
