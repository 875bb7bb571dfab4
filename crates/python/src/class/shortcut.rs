//! Shortcuts for basic indexing and `len`, which are many programs' inner loop. See [`crate::slots`].

use std::ffi::c_int;

use polyad::{Index, Slice};
use polyad_array::raw;
use polyad_core::{Constant, Dense, PerAxis};
use pyo3::prelude::*;
use pyo3::types::{PyEllipsis, PySlice, PyTuple};
use pyo3::{Borrowed, ffi};

use super::PyArray;
use crate::scalar::{self, Number};
use crate::slots::{Pointer, Slot, attempt, general};
use crate::watch;

type Object<'a, 'py> = Borrowed<'a, 'py, PyAny>;

pub(super) fn slots() -> [Slot; 5] {
    [
        (ffi::Py_mp_subscript, get as _),
        (ffi::Py_sq_item, get_at as _),
        (ffi::Py_mp_ass_subscript, set as _),
        (ffi::Py_mp_length, len as _),
        (ffi::Py_sq_length, len as _),
    ]
}

#[inline(always)]
fn entry(object: Object) -> Option<Index> {
    if let Some(position) = scalar::position(object) {
        return Some(Index::At(position));
    }
    if object.is_exact_instance_of::<PySlice>() {
        let (mut start, mut stop, mut step) = (0, 0, 0);
        // SAFETY: it is a slice, and the three pointers are valid.
        unsafe {
            if ffi::PySlice_Unpack(object.as_ptr(), &mut start, &mut stop, &mut step) < 0 {
                ffi::PyErr_Clear();
                return None;
            }
        }
        return Some(Index::Slice(Slice { start: Some(start), stop: Some(stop), step }));
    }
    if object.is_none() {
        return Some(Index::NewAxis);
    }
    object.is(PyEllipsis::get(object.py())).then_some(Index::Ellipsis)
}

/// Passes `then` the entries of `key`, if `entry` can read them all.
#[inline(always)]
fn with_key<T>(
    key: Object,
    entry: impl Fn(Object) -> Option<Index>,
    then: impl FnOnce(&[Index]) -> Option<T>,
) -> Option<T> {
    let mut entries = PerAxis::new();
    match key.cast_exact::<PyTuple>() {
        Ok(tuple) => {
            for object in tuple.iter_borrowed() {
                entries.push(entry(object)?);
            }
        }
        Err(_) => entries.push(entry(key)?),
    }
    then(&entries)
}

#[inline(always)]
fn pick(object: Object, key: &[Index]) -> Option<Pointer> {
    let (py, array) = (object.py(), PyArray::from_object(object)?);
    let dense = array.plain(py)?;
    if let Some(element) = dense.element(key) {
        return Some(scalar::from_constant(py, element, false).ok()?.into_ptr());
    }
    let view = array.view_of(object, raw::from_dense(dense.slice(key).ok()?));
    Some(view.into_object(py).ok()?.into_ptr())
}

unsafe extern "C" fn get(array: Pointer, key: Pointer) -> Pointer {
    // SAFETY: Python calls a slot with the GIL held and with live objects.
    unsafe {
        attempt([array, key], |[array, key]| with_key(key, entry, |key| pick(array, key)))
            .unwrap_or_else(|| {
                general::<PyArray, ffi::binaryfunc>(ffi::Py_mp_subscript)(array, key)
            })
    }
}

/// What iteration calls. Python has added the length to a negative position already.
unsafe extern "C" fn get_at(array: Pointer, position: ffi::Py_ssize_t) -> Pointer {
    // SAFETY: as above.
    unsafe {
        attempt([array], |[array]| pick(array, &[Index::At(position)])).unwrap_or_else(|| {
            general::<PyArray, ffi::ssizeargfunc>(ffi::Py_sq_item)(array, position)
        })
    }
}

#[inline(always)]
fn element_for(dense: &Dense, value: Object) -> Option<Constant> {
    match Number::of(value)? {
        Number::Typed(own) => raw::cast_single("assign", own, dense.dtype()).ok(),
        plain => plain.converted(dense.dtype()),
    }
}

unsafe extern "C" fn set(array: Pointer, key: Pointer, value: Pointer) -> c_int {
    // SAFETY: as above, but that `value` is null for `del`. For the write, see `write_memory`.
    unsafe {
        let shortcut = || {
            attempt([array, key, value], |[array, key, value]| {
                let dense = PyArray::from_object(array)?.plain(array.py())?;
                let element = element_for(&dense, value)?;
                let position = |object: Object| scalar::position(object).map(Index::At);
                with_key(key, position, |index| dense.set_shared_element(index, element))
            })
        };
        match !value.is_null() && shortcut().is_some() {
            true => 0,
            false => {
                general::<PyArray, ffi::objobjargproc>(ffi::Py_mp_ass_subscript)(array, key, value)
            }
        }
    }
}

unsafe extern "C" fn len(array: Pointer) -> ffi::Py_ssize_t {
    // SAFETY: as above.
    unsafe {
        let shortcut = attempt([array], |[object]| {
            let is_plain = |array: &&PyArray| !watch::is_on() && array.is_up_to_date(object.py());
            let array = PyArray::from_object(object).filter(is_plain)?.array.0.try_borrow().ok()?;
            Some(*raw::as_dense(array.as_ref()?)?.layout().shape().first()? as isize)
        });
        shortcut.unwrap_or_else(|| general::<PyArray, ffi::lenfunc>(ffi::Py_mp_length)(array))
    }
}
