//! The classes whose objects hold their value, one for each dtype.
//!
//! Each derives from NumPy's class for its dtype, because that is what pandas, PyTorch and others
//! take for a number. PyO3 cannot make such a class, so they are made by hand. Their operators and
//! methods are those of [`PyScalar`].

use std::ffi::{CString, c_int, c_ulong, c_void};
use std::ptr;

use polyad::DType;
use polyad_array::raw;
use polyad_core::{Bool, Constant, bail, with_number};
use pyo3::exceptions::{PyImportError, PyTypeError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFloat, PyInt, PyTuple, PyType};
use pyo3::{Borrowed, ffi};

use super::PyScalar;
use crate::error::Result;
use crate::input::Value;
use crate::slots::{FreeList, Pointer, Slot, derive};

/// The value lies where NumPy's scalars have theirs.
#[repr(C)]
struct Object {
    head: ffi::PyObject,
    value: Constant,
    is_weak: bool,
}

/// In the order of the dtypes.
static CLASSES: PyOnceLock<Vec<Py<PyType>>> = PyOnceLock::new();

/// NumPy's own classes, each with the dtype of the value that follows an object's head.
static NUMPYS: PyOnceLock<Vec<(Py<PyAny>, DType)>> = PyOnceLock::new();

pub(super) fn register(py: Python) -> PyResult<()> {
    let mut dtypes = Vec::from_iter(DType::all());
    dtypes.sort_by_key(|&dtype| dtype as usize);
    CLASSES.get_or_try_init(py, || dtypes.into_iter().map(|dtype| class(py, dtype)).collect())?;
    let numpys =
        |dtype: DType| Ok::<_, PyErr>((py.import("numpy")?.getattr(dtype.name())?.unbind(), dtype));
    NUMPYS.get_or_try_init(py, || {
        DType::all().filter(|&dtype| dtype != DType::BF16).map(numpys).collect()
    })?;
    Ok(())
}

/// The value of one of NumPy's own scalars.
#[inline(never)]
pub(super) fn read_numpys(object: Borrowed<PyAny>) -> Option<Constant> {
    let class = object.get_type_ptr().cast();
    let &(_, dtype) = NUMPYS.get(object.py())?.iter().find(|(own, _)| own.as_ptr() == class)?;
    let value = object.as_ptr().wrapping_add(1);
    // SAFETY: the value follows the head, as was checked when our class for the dtype was made.
    Some(unsafe { with_number!(dtype, T => Constant::of(value.cast::<T>().read_unaligned())) })
}

/// The slots in which [`PyScalar`] overrides NumPy, apart from those that have a shortcut.
#[rustfmt::skip]
const SLOTS: &[c_int] = &[
    ffi::Py_nb_divmod, ffi::Py_nb_positive, ffi::Py_mp_subscript, ffi::Py_mp_ass_subscript,
    ffi::Py_tp_hash, ffi::Py_tp_repr,
];

/// In the order of the dtypes.
static FREE: [FreeList; 15] = [const { FreeList::new() }; _];

fn class(py: Python, dtype: DType) -> PyResult<Py<PyType>> {
    let scalar = py.get_type::<PyScalar>();
    // ml_dtypes is slow to import, and other libraries do not know its class anyway.
    let numpys =
        (dtype != DType::BF16).then(|| py.import("numpy")?.getattr(dtype.name())).transpose()?;
    for base in numpys.iter() {
        let size: usize = base.getattr("__basicsize__")?.extract()?;
        if size
            != size_of::<ffi::PyObject>() + dtype.itemsize().next_multiple_of(size_of::<usize>())
        {
            return Err(PyImportError::new_err(format!("polyad: this NumPy's {base} is unknown")));
        }
    }
    // NumPy finds a scalar's dtype from the first base alone.
    let bases = PyTuple::new(py, Vec::from_iter(numpys.iter().chain([scalar.as_any()])))?;
    // SAFETY: the pointer is a live class, and each number is that of a slot.
    let shared = |&slot| (slot, unsafe { ffi::PyType_GetSlot(scalar.as_type_ptr(), slot) });
    let own: [Slot; 4] = [
        (ffi::Py_tp_new, construct as _),
        (ffi::Py_tp_dealloc, free as _),
        (ffi::Py_tp_free, ffi::PyObject_Free as _),
        // With its own traverse slot, the class does not inherit the garbage collector's header.
        (ffi::Py_tp_traverse, traverse as _),
    ];
    let slots = SLOTS.iter().map(shared).chain(super::shortcut::slots(dtype)).chain(own);
    let name = CString::new(format!("polyad.{dtype}"))?;
    // SAFETY: the slots have their types. An `Object` starts as an object of each base does, as was
    // checked above.
    let class = unsafe { derive(&name, &bases, (size_of::<Object>(), 0), slots) }?;
    if class.getattr("__flags__")?.extract::<c_ulong>()? & ffi::Py_TPFLAGS_HAVE_GC != 0 {
        return Err(PyImportError::new_err("polyad: this Python would collect scalars"));
    }
    let (members, slot_wrapper) =
        (scalar.getattr("__dict__")?, scalar.getattr("__neg__")?.get_type());
    for member in members.call_method0("items")?.try_iter()? {
        let (name, value): (String, Bound<PyAny>) = member?.extract()?;
        if value.hasattr("__get__")? && !value.is_instance(&slot_wrapper)? {
            class.setattr(name, value)?;
        }
    }
    class.setattr("__doc__", scalar.getattr("__doc__")?)?;
    if numpys.is_none() {
        py.import("numbers")?.getattr("Real")?.call_method1("register", (&class,))?;
    }
    Ok(class.unbind())
}

/// `False_` and `True_`. As in NumPy, every boolean scalar is one of these two objects.
#[inline]
pub(super) fn truths(py: Python<'_>) -> PyResult<&[Py<PyAny>; 2]> {
    static BOTH: PyOnceLock<[Py<PyAny>; 2]> = PyOnceLock::new();
    let one = |truth: bool| -> Result<_> {
        Ok(allocate(py, Constant::new("bool", truth.into(), DType::Bool)?, false)?.unbind())
    };
    BOTH.get_or_try_init(py, || Ok([one(false)?, one(true)?]))
}

#[inline(always)]
pub(super) fn new(py: Python, value: Constant, is_weak: bool) -> PyResult<Bound<PyAny>> {
    if value.dtype() == DType::Bool && !is_weak {
        return Ok(truths(py)?[usize::from(value.get::<Bool>().get())].bind(py).clone());
    }
    allocate(py, value, is_weak)
}

#[inline(always)]
fn allocate(py: Python, value: Constant, is_weak: bool) -> PyResult<Bound<PyAny>> {
    let object = FREE[value.dtype() as usize].pop(py).unwrap_or_else(|| blank(py, value.dtype()));
    // SAFETY: it is null, or is ours and lacks only its contents.
    unsafe {
        let (made, object) = (Bound::from_owned_ptr_or_err(py, object)?, object.cast::<Object>());
        (&raw mut (*object).value).write(value);
        (&raw mut (*object).is_weak).write(is_weak);
        Ok(made)
    }
}

/// A new object without its contents, or null.
#[inline(never)]
fn blank(py: Python, dtype: DType) -> Pointer {
    let class = &CLASSES.get(py).expect("the module has been imported")[dtype as usize];
    // SAFETY: the memory is large enough for an `Object`, which is what the class describes, and
    // `PyObject_Init` passes a null pointer on as a `MemoryError`.
    unsafe {
        ffi::PyObject_Init(ffi::PyObject_Malloc(size_of::<Object>()).cast(), class.as_ptr().cast())
    }
}

/// The value of `object` and whether it stands for a plain number, if it is of one of these classes.
#[inline(always)]
pub(super) fn read(object: Borrowed<PyAny>) -> Option<(Constant, bool)> {
    // SAFETY: only these classes have that destructor, and none can be derived from.
    unsafe {
        let destructor = ffi::PyType_GetSlot(ffi::Py_TYPE(object.as_ptr()), ffi::Py_tp_dealloc);
        let object = object.as_ptr().cast::<Object>();
        if destructor == free as *mut c_void {
            Some(((*object).value, (*object).is_weak))
        } else {
            None
        }
    }
}

#[inline(never)]
unsafe extern "C" fn free(object: *mut ffi::PyObject) {
    // SAFETY: `new` made it, and it holds a reference to its class.
    unsafe {
        let (py, dtype) = (Python::assume_attached(), (*object.cast::<Object>()).value.dtype());
        if FREE[dtype as usize].has_room(py) {
            return FREE[dtype as usize].push(py, object);
        }
        let class = ffi::Py_TYPE(object);
        ffi::PyObject_Free(object.cast());
        ffi::Py_DECREF(class.cast());
    }
}

extern "C" fn traverse(_: *mut ffi::PyObject, _: ffi::visitproc, _: *mut c_void) -> c_int {
    0
}

/// `type(x)(value)`, by which libraries such as `statistics` give a result of their input's type.
unsafe extern "C" fn construct(
    class: *mut ffi::PyTypeObject,
    arguments: *mut ffi::PyObject,
    keywords: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    Python::attach(|py| {
        let classes = CLASSES.get(py).expect("the module has been imported");
        let is_it = |&dtype: &DType| classes[dtype as usize].as_ptr() == class.cast();
        let dtype = DType::all().find(is_it).expect("it is one of the classes");
        // SAFETY: Python passes a tuple.
        let arguments = unsafe { Borrowed::from_ptr(py, arguments).cast_unchecked::<PyTuple>() };
        // SAFETY: it is null or a dict.
        let made = match keywords.is_null() || unsafe { ffi::PyDict_Size(keywords) } == 0 {
            true => converted(dtype, &arguments).map_err(PyErr::from),
            false => Err(PyTypeError::new_err(format!("{dtype}: it takes no keywords"))),
        };
        made.map(Bound::into_ptr).unwrap_or_else(|error| {
            error.restore(py);
            ptr::null_mut()
        })
    })
}

fn converted<'py>(dtype: DType, arguments: &Bound<'py, PyTuple>) -> Result<Bound<'py, PyAny>> {
    let (py, (mut given,)) = (arguments.py(), arguments.extract::<(Bound<PyAny>,)>()?);
    // A fraction or a decimal is no array, but does convert.
    if given.extract::<Value>().is_err() {
        let plain =
            if dtype.is_integer() { py.get_type::<PyInt>() } else { py.get_type::<PyFloat>() };
        given = plain.call1((given,))?;
    }
    let array = raw::converted(dtype.name(), &given.extract::<Value>()?.operand(), dtype)?;
    if array.ndim() > 0 {
        bail!(DType, dtype.name(), "an array is not one number"; "use `astype`");
    }
    super::from_array(py, array, false)
}
