//! The class that arrays really have, and how its objects are made and freed.
//!
//! It derives from PyO3's class for [`PyArray`], which has the methods. See [`crate::slots`].

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

use polyad::Array;
use polyad_core::memory::check_growth;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{Borrowed, ffi};

use super::PyArray;
use crate::Object;
use crate::error::{Raised, Result};
use crate::slots::{FreeList, Pointer, derive, general};

static CLASS: AtomicPtr<ffi::PyTypeObject> = AtomicPtr::new(ptr::null_mut());

/// Where PyO3 puts the `PyArray` in an object, and the list of weak references. The rest is zeros.
static CONTENTS: AtomicUsize = AtomicUsize::new(0);
static WEAK_LIST: AtomicUsize = AtomicUsize::new(0);

static FREE: FreeList = FreeList::new();

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let (py, base) = (module.py(), module.py().get_type::<PyArray>());
    let sample = Bound::new(py, PyClassInitializer::from(PyArray::new(Array::scalar(0))))?;
    CONTENTS.store(ptr::from_ref(sample.get()).addr() - sample.as_ptr().addr(), Relaxed);
    WEAK_LIST.store(base.getattr("__weakrefoffset__")?.extract()?, Relaxed);
    let own: [(c_int, *mut c_void); 1] = [(ffi::Py_tp_dealloc, free as _)];
    let slots = own.into_iter().chain(super::shortcut::slots());
    // SAFETY: the slots have their types, and the objects are the base's.
    let class = unsafe {
        derive(c"polyad.Array", &PyTuple::new(py, [&base])?, (0, ffi::Py_TPFLAGS_BASETYPE), slots)
    }?;
    for name in ["__doc__", "__hash__"] {
        class.setattr(name, base.getattr(name)?)?;
    }
    super::shortcut::add_attributes(&class, &sample)?;
    CLASS.store(class.clone().into_ptr().cast(), Relaxed);
    module.add("Array", class)
}

/// Whether `object` is an array. No class derives from theirs.
#[inline(always)]
pub(crate) fn is_array(object: &Object) -> bool {
    object.get_type_ptr() == CLASS.load(Relaxed)
}

#[inline(always)]
fn field<T>(object: Pointer, offset: &AtomicUsize) -> *mut T {
    object.wrapping_byte_add(offset.load(Relaxed)).cast()
}

impl PyArray {
    /// An object with the contents that `make` gives, which it builds in place.
    #[inline(always)]
    fn object_with(py: Python<'_>, make: impl FnOnce() -> Self) -> Result<Object<'_>> {
        let object = FREE.pop(py).map_or_else(|| allocate(py), Ok)?;
        // SAFETY: the object is ours, and lacks only its contents.
        unsafe {
            field::<Self>(object, &CONTENTS).write(make());
            Ok(Bound::from_owned_ptr(py, object))
        }
    }

    #[inline(always)]
    pub(crate) fn into_object(self, py: Python<'_>) -> Result<Object<'_>> {
        Self::object_with(py, || self)
    }

    /// [`new`](Self::new), as an object.
    #[inline(always)]
    pub(crate) fn new_object(py: Python<'_>, array: Array) -> Result<Object<'_>> {
        Self::object_with(py, || Self::new(array))
    }

    /// [`view_of`](Self::view_of), as an object.
    #[inline(always)]
    pub(crate) fn view_object<'py>(
        &self,
        object: Borrowed<'_, 'py, PyAny>,
        view: Array,
    ) -> Result<Object<'py>> {
        Self::object_with(object.py(), || self.view_of(object, view))
    }

    #[inline(always)]
    pub(crate) fn from_object<'a>(object: Borrowed<'a, '_, PyAny>) -> Option<&'a Self> {
        // SAFETY: the type was just checked.
        is_array(&object).then(|| unsafe { object.cast_unchecked() }.get())
    }
}

impl<'py> IntoPyObject<'py> for PyArray {
    type Target = PyAny;
    type Output = Object<'py>;
    type Error = Raised;

    #[inline(always)]
    fn into_pyobject(self, py: Python<'py>) -> Result<Object<'py>> {
        self.into_object(py)
    }
}

/// An object of zeros. The garbage collector does not track it, as it could not see into it anyway.
#[inline(never)]
fn allocate(py: Python) -> Result<Pointer> {
    // Each array also has a layout, for which running out of memory would abort.
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    check_growth("Array", COUNT.fetch_add(1, Relaxed))?;
    // SAFETY: the class is live, and gives a new, tracked object or null.
    unsafe {
        let object = ffi::PyType_GenericAlloc(CLASS.load(Relaxed), 0);
        if object.is_null() {
            return Err(PyErr::fetch(py).into());
        }
        ffi::PyObject_GC_UnTrack(object.cast());
        Ok(object)
    }
}

unsafe extern "C" fn free(object: Pointer) {
    // SAFETY: Python holds the GIL, and the object has no references left. Its contents are dropped
    // once, here or by PyO3.
    unsafe {
        let (py, contents) = (Python::assume_attached(), field::<PyArray>(object, &CONTENTS));
        let is_unwatched = field::<Pointer>(object, &WEAK_LIST).read().is_null();
        let is_ours = ffi::Py_TYPE(object) == CLASS.load(Relaxed);
        if !(is_ours && is_unwatched && FREE.has_room(py) && (*contents).drops_quietly(py)) {
            return general::<PyArray, ffi::destructor>(ffi::Py_tp_dealloc)(object);
        }
        ffi::PyObject_GC_UnTrack(object.cast());
        (*contents).drop_quietly(py);
        FREE.push(py, object);
    }
}
