//! Basic indexing and `len`.

use std::ffi::c_int;

use polyad::{Index, Slice};
use polyad_array::raw;
use polyad_core::Dense;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyEllipsis, PySlice, PyTuple};

use super::Object;
use crate::class::PyArray;
use crate::input::is_long;
use crate::scalar::{self, Number};
use crate::slots::{Pointer, Slot, attempt, general};

pub(super) fn slots() -> [Slot; 5] {
    [
        (ffi::Py_mp_subscript, get as _),
        (ffi::Py_sq_item, get_at as _),
        (ffi::Py_mp_ass_subscript, set as _),
        (ffi::Py_mp_length, len as _),
        (ffi::Py_sq_length, len as _),
    ]
}

/// Room for the entries of a key. They are written in place, as moving one would take longer.
struct Entries([Index; 6]);

impl Entries {
    #[inline(always)]
    fn new() -> Self {
        Self([Index::Ellipsis; _])
    }

    /// The entries of `key`, if it is basic and short. This may run Python code.
    #[inline(always)]
    fn read(&mut self, key: Object) -> Option<&[Index]> {
        let Ok(tuple) = key.cast_exact::<PyTuple>() else {
            return read_entry(key, &mut self.0[0]).map(|()| &self.0[..1]);
        };
        let entries = self.0.get_mut(..tuple.len())?;
        for (at, entry) in entries.iter_mut().enumerate() {
            read_entry(tuple.get_borrowed_item(at).ok()?, entry)?;
        }
        Some(entries)
    }
}

#[inline(always)]
fn read_entry(object: Object, entry: &mut Index) -> Option<()> {
    if object.is_exact_instance_of::<PySlice>() {
        let (mut start, mut stop, mut step) = (0, 0, 0);
        // SAFETY: it is a slice, and the three pointers are valid.
        unsafe {
            if ffi::PySlice_Unpack(object.as_ptr(), &mut start, &mut stop, &mut step) < 0 {
                ffi::PyErr_Clear();
                return None;
            }
        }
        *entry = Index::Slice(Slice { start: Some(start), stop: Some(stop), step });
    } else if object.is_none() {
        *entry = Index::NewAxis;
    } else if let Some(position) = scalar::position(object) {
        *entry = Index::At(position);
    } else if !object.is(PyEllipsis::get(object.py())) {
        return None;
    }
    Some(())
}

#[inline(always)]
fn pick(object: Object, key: &[Index]) -> Option<Pointer> {
    let (py, ours) = (object.py(), PyArray::from_object(object)?);
    let array = ours.plain(py)?;
    let dense = raw::as_dense(&array)?;
    let picked = match dense.element(key) {
        Some(element) => scalar::from_constant(py, element, false),
        None => ours.view_object(object, raw::from_dense(dense.slice(key).ok()?)),
    };
    Some(picked.ok()?.into_ptr())
}

unsafe extern "C" fn get(array: Pointer, key: Pointer) -> Pointer {
    // SAFETY: Python calls a slot with the GIL held and with live objects.
    unsafe {
        attempt([array, key], |[array, key]| pick(array, Entries::new().read(key)?)).unwrap_or_else(
            || general::<PyArray, ffi::binaryfunc>(ffi::Py_mp_subscript)(array, key),
        )
    }
}

/// What iteration calls.
unsafe extern "C" fn get_at(array: Pointer, position: ffi::Py_ssize_t) -> Pointer {
    // SAFETY: as above.
    unsafe {
        let shortcut = attempt([array], |[array]| {
            // Every loop ends so, and nobody reads the message.
            if length(array)? == position {
                ffi::PyErr_SetString(
                    ffi::PyExc_IndexError,
                    c"index: the position is past the end".as_ptr(),
                );
                return Some(std::ptr::null_mut());
            }
            pick(array, &[Index::At(position)])
        });
        shortcut.unwrap_or_else(|| {
            general::<PyArray, ffi::ssizeargfunc>(ffi::Py_sq_item)(array, position)
        })
    }
}

#[inline(always)]
fn assign(dense: &Dense, key: &[Index], value: Object) -> Option<()> {
    if let Some(source) = PyArray::from_object(value) {
        let source = source.plain(value.py())?;
        // SAFETY: as in `write_memory`.
        let target = unsafe { dense.shared_target_at("assign", key) }.ok()?;
        if is_long(target.operand().layout().size()) {
            return None;
        }
        return raw::from_target(target).assign(&*source).ok();
    }
    let element = match Number::of(value)? {
        Number::Typed(own) if own.dtype() != dense.dtype() => {
            raw::cast_single("assign", own, dense.dtype()).ok()?
        }
        number => number.converted(dense.dtype())?,
    };
    // SAFETY: as above.
    unsafe { dense.set_shared_element(key, element) }
}

unsafe extern "C" fn set(array: Pointer, key: Pointer, value: Pointer) -> c_int {
    let shortcut = |[array, key, value]: [Object; 3]| {
        let mut entries = Entries::new();
        let key = entries.read(key)?;
        assign(raw::as_dense(&*PyArray::from_object(array)?.plain(array.py())?)?, key, value)
    };
    // SAFETY: as above, but that `value` is null for `del`.
    unsafe {
        match !value.is_null() && attempt([array, key, value], shortcut).is_some() {
            true => 0,
            false => {
                general::<PyArray, ffi::objobjargproc>(ffi::Py_mp_ass_subscript)(array, key, value)
            }
        }
    }
}

#[inline(always)]
fn length(object: Object) -> Option<isize> {
    Some(*PyArray::from_object(object)?.outline(object.py())?.shape().first()? as isize)
}

unsafe extern "C" fn len(array: Pointer) -> ffi::Py_ssize_t {
    // SAFETY: as above.
    unsafe {
        attempt([array], |[array]| length(array))
            .unwrap_or_else(|| general::<PyArray, ffi::lenfunc>(ffi::Py_mp_length)(array))
    }
}
