//! Classes whose busiest slots are written by hand.
//!
//! Indexing an element takes less time than PyO3 needs to enter a method and to make an object. So
//! arrays, scalars and ufuncs belong to subclasses of PyO3's classes. A slot of the subclass is a
//! *shortcut*: it does the commonest case, and leaves every other, errors too, to the base class.

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_ulong, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use pyo3::{Borrowed, PyTypeInfo, ffi};

pub(crate) type Pointer = *mut ffi::PyObject;

/// A slot's number, and its function or table.
pub(crate) type Slot = (c_int, *mut c_void);

/// A new class. A `size` of zero is that of the base.
///
/// # Safety
/// Each slot has the type that its number asks for, and suits objects of that size. A table lives
/// for ever.
pub(crate) unsafe fn derive<'py>(
    name: &CStr,
    bases: &Bound<'py, PyTuple>,
    (size, flags): (usize, c_ulong),
    slots: impl IntoIterator<Item = Slot>,
) -> PyResult<Bound<'py, PyType>> {
    let ended = slots.into_iter().chain([(0, ptr::null_mut())]);
    let mut slots = Vec::from_iter(ended.map(|(slot, pfunc)| ffi::PyType_Slot { slot, pfunc }));
    let mut spec = ffi::PyType_Spec {
        name: name.as_ptr(),
        basicsize: size as c_int,
        itemsize: 0,
        flags: (ffi::Py_TPFLAGS_DEFAULT | flags) as _,
        slots: slots.as_mut_ptr(),
    };
    // SAFETY: the caller's promise. The description is valid during the call, which copies it.
    let class = unsafe { ffi::PyType_FromSpecWithBases(&mut spec, bases.as_ptr()) };
    // SAFETY: it is a new reference or null.
    Ok(unsafe { Bound::from_owned_ptr_or_err(bases.py(), class) }?.cast_into()?)
}

/// The function that PyO3 made for `slot` of the class `T`.
///
/// # Safety
/// The GIL is held, the class has that slot, and `F` is the type of its functions.
pub(crate) unsafe fn general<T: PyTypeInfo, F>(slot: c_int) -> F {
    // SAFETY: the caller's promise.
    unsafe {
        let class = T::type_object_raw(Python::assume_attached());
        std::mem::transmute_copy(&ffi::PyType_GetSlot(class, slot))
    }
}

/// What `shortcut` gives for a slot's arguments. After a panic that is `None`, so that PyO3's slot
/// meets the same panic and raises it.
///
/// PyO3 does not know that the GIL is held here, so it postpones dropping a `Py`. Use `Bound`.
///
/// # Safety
/// The GIL is held, and the `arguments` are live objects.
#[inline(always)]
pub(crate) unsafe fn attempt<T, const N: usize>(
    arguments: [Pointer; N],
    shortcut: impl for<'a, 'py> FnOnce([Borrowed<'a, 'py, PyAny>; N]) -> Option<T>,
) -> Option<T> {
    // SAFETY: the caller's promise.
    let arguments = arguments.map(|object| unsafe {
        Borrowed::from_ptr_or_opt(Python::assume_attached(), object).unwrap_unchecked()
    });
    catch_unwind(AssertUnwindSafe(|| shortcut(arguments))).ok().flatten()
}

/// Dead objects of one class, kept for reuse. Each still has its class, and its reference to that.
pub(crate) struct FreeList {
    len: Cell<usize>,
    objects: [Cell<Pointer>; 32],
}

// SAFETY: the module requires the GIL, and each method takes the proof that it is held.
unsafe impl Sync for FreeList {}

impl FreeList {
    pub(crate) const fn new() -> Self {
        Self { len: Cell::new(0), objects: [const { Cell::new(ptr::null_mut()) }; _] }
    }

    /// An object with one reference, whose contents the caller must write.
    #[inline(always)]
    pub(crate) fn pop(&self, _gil: Python) -> Option<Pointer> {
        let last = self.len.get().wrapping_sub(1);
        let object = self.objects.get(last)?.get();
        self.len.set(last);
        // SAFETY: `push` was promised that the object is ours, with no references.
        unsafe { ffi::Py_IncRef(object) };
        Some(object)
    }

    /// Whether there is room for another.
    #[inline(always)]
    pub(crate) fn has_room(&self, _gil: Python) -> bool {
        // A free-threaded Python notes an object's thread as it makes it, so none can be revived.
        cfg!(not(Py_GIL_DISABLED)) && self.len.get() < self.objects.len()
    }

    /// # Safety
    /// There [is room](Self::has_room). The object is of the list's class and has no references.
    /// Its contents need no dropping, and the garbage collector does not track it.
    #[inline(always)]
    pub(crate) unsafe fn push(&self, _gil: Python, object: Pointer) {
        self.objects[self.len.get()].set(object);
        self.len.set(self.len.get() + 1);
    }
}
