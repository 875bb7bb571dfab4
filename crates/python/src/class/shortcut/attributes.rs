//! The attributes that loops read, and `reshape`.

use std::ffi::{CString, c_int, c_void};
use std::ptr;
use std::sync::OnceLock;

use polyad::Array;
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use pyo3::{Borrowed, ffi};

use super::Object;
use crate::class::PyArray;
use crate::dtype::PyDType;
use crate::fastcall::{Body, add_method, body_of, signature_of};
use crate::scalar::position;
use crate::slots::{Pointer, attempt};

type Getter = fn(Object) -> Option<Pointer>;

/// Each attribute's name and shortcut.
const ATTRIBUTES: [(&str, Getter); 5] = [
    ("T", |x| {
        let ours = PyArray::from_object(x)?;
        let view = ours.plain(x.py())?.t();
        Some(ours.view_object(x, view).ok()?.into_ptr())
    }),
    ("shape", |x| {
        let ours = PyArray::from_object(x)?;
        let array = ours.outline(x.py())?;
        Some(ours.shape_tuple(x.py(), &array).ok()?.into_ptr())
    }),
    ("ndim", |x| count(x, Array::ndim)),
    ("size", |x| count(x, Array::size)),
    ("dtype", |x| {
        let dtype = PyArray::from_object(x)?.outline(x.py())?.dtype();
        Some(PyDType(dtype).into_pyobject(x.py()).ok()?.into_ptr())
    }),
];

#[inline(always)]
fn count(x: Object, of: fn(&Array) -> usize) -> Option<Pointer> {
    let count = of(&*PyArray::from_object(x)?.outline(x.py())?);
    // SAFETY: the GIL is held. Null passes the error on.
    Some(unsafe { ffi::PyLong_FromSsize_t(count as isize) })
}

/// `general` is the base class's descriptor.
unsafe extern "C" fn get<const INDEX: usize>(array: Pointer, general: *mut c_void) -> Pointer {
    // SAFETY: Python holds the GIL, both are live objects, and a descriptor has this slot.
    unsafe {
        attempt([array], |[array]| ATTRIBUTES[INDEX].1(array)).unwrap_or_else(|| {
            let slot = ffi::PyType_GetSlot(ffi::Py_TYPE(general.cast()), ffi::Py_tp_descr_get);
            std::mem::transmute::<*mut c_void, ffi::descrgetfunc>(slot)(
                general.cast(),
                array,
                ptr::null_mut(),
            )
        })
    }
}

unsafe extern "C" fn set(array: Pointer, value: Pointer, general: *mut c_void) -> c_int {
    // SAFETY: as above.
    unsafe {
        let slot = ffi::PyType_GetSlot(ffi::Py_TYPE(general.cast()), ffi::Py_tp_descr_set);
        std::mem::transmute::<*mut c_void, ffi::descrsetfunc>(slot)(general.cast(), array, value)
    }
}

static GENERAL_RESHAPE: OnceLock<Body> = OnceLock::new();

unsafe extern "C" fn reshape(
    array: Pointer,
    arguments: *const Pointer,
    count: isize,
    names: Pointer,
) -> Pointer {
    // SAFETY: Python holds the GIL, and `arguments` points at `count` live objects.
    unsafe {
        let shortcut = |[array]: [Object; 1]| {
            let argument = |at: usize| Some(Borrowed::from_ptr(array.py(), *arguments.add(at)));
            match argument(0)?.cast_exact::<PyTuple>() {
                Ok(shape) if count == 1 => {
                    reshaped(array, shape.len(), |at| shape.get_borrowed_item(at).ok())
                }
                _ => reshaped(array, count as usize, argument),
            }
        };
        let view = if count > 0 && names.is_null() { attempt([array], shortcut) } else { None };
        view.unwrap_or_else(|| {
            GENERAL_RESHAPE.get().expect("it is stored before the method is added")(
                array, arguments, count, names,
            )
        })
    }
}

/// A contiguous array with the `rank` lengths that `item` gives.
#[inline(always)]
fn reshaped<'a, 'py>(
    x: Object,
    rank: usize,
    item: impl Fn(usize) -> Option<Object<'a, 'py>>,
) -> Option<Pointer> {
    let mut lengths = [0; 6];
    for (axis, len) in lengths.get_mut(..rank)?.iter_mut().enumerate() {
        *len = position(item(axis)?)?;
    }
    let ours = PyArray::from_object(x)?;
    let array = ours.plain(x.py()).filter(|array| array.is_contiguous(polyad::Order::C))?;
    Some(ours.view_object(x, array.reshape(&lengths[..rank]).ok()?).ok()?.into_ptr())
}

/// Adds the shortcuts to `class`. `sample` is of its base, which has the general forms.
pub(in crate::class) fn add_attributes(
    class: &Bound<PyType>,
    sample: &Bound<PyAny>,
) -> PyResult<()> {
    let (py, base) = (class.py(), sample.get_type());
    let getters: [ffi::getter; ATTRIBUTES.len()] =
        [get::<0>, get::<1>, get::<2>, get::<3>, get::<4>];
    for ((name, _), get) in ATTRIBUTES.into_iter().zip(getters) {
        let general = base.getattr(name)?;
        // Python keeps a pointer to the definition, so it is never freed.
        let definition = Box::into_raw(Box::new(ffi::PyGetSetDef {
            name: CString::new(name)?.into_raw(),
            doc: CString::new(general.getattr("__doc__")?.to_string())?.into_raw(),
            get: Some(get),
            set: Some(set),
            closure: general.into_ptr().cast(),
        }));
        // SAFETY: the call gives a new reference or null.
        let descriptor = unsafe {
            Bound::from_owned_ptr_or_err(
                py,
                ffi::PyDescr_NewGetSet(class.as_type_ptr(), definition),
            )
        };
        class.setattr(name, descriptor?)?;
    }
    let general = sample.getattr("reshape")?;
    GENERAL_RESHAPE.get_or_init(|| body_of(&general));
    let doc = general.getattr("__doc__")?.to_string();
    add_method(class, "reshape", &signature_of(&general)?, &doc, reshape)
}
