//! The `Array` class.

mod aliases;
mod attributes;
mod conversions;
mod flags;
mod in_place;
mod indexing;
mod memory;
mod methods;
mod object;
mod operators;
pub(crate) mod shortcut;
mod temporaries;
mod writing;

use std::cell::{Cell, Ref, RefCell};

pub(crate) use indexing::{Key, index_array, selector, selectors, sparse_key};
pub(crate) use memory::strided;
pub(crate) use methods::{add_methods, reshaped};
pub(crate) use object::{is_array, register};
pub(crate) use operators::{
    Other, binary, comparison_op, operate, prefixed, product, refuse_modulus, unary,
};
pub(crate) use temporaries::with_temporary;
pub(crate) use writing::{check_takes_writes, write};

use polyad::Array;
use polyad_array::raw;
use polyad_core::memory::IterativeDrop;
use polyad_core::{bail, error};
use pyo3::Borrowed;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};

use self::aliases::AliasState;
use self::in_place::History;
use crate::error::{Raised, Result};
use crate::watch;

/// An N-dimensional array. Make one with `asarray`, `zeros`, `arange` or the like. Calling
/// the class gives arbitrary values, or a view of a `buffer` from `offset` with `strides` in bytes.
///
/// As in NumPy, slices and reshapes are views: a write shows in every array that shares the memory.
// With `extends`, PyO3 leaves it to `object` to say how this becomes a Python object.
#[pyclass(name = "Array", module = "polyad._native", frozen, weakref, subclass, extends = PyAny)]
pub(crate) struct PyArray {
    /// `None` once released.
    array: UnderGil<RefCell<Option<Array>>>,
    /// The object whose memory this one views, which may view another array's in turn.
    base: Option<IterativeDrop<Py<PyAny>>>,
    aliasing: UnderGil<AliasState>,
    history: UnderGil<History>,
    /// The attribute, once it has been asked for.
    shape: UnderGil<Cell<Option<Py<PyTuple>>>>,
}

/// The reference count of `object`.
#[inline(always)]
fn references(object: &Bound<PyAny>) -> isize {
    // SAFETY: it is a live object.
    unsafe { pyo3::ffi::Py_REFCNT(object.as_ptr()) }
}

struct UnderGil<T>(T);

// SAFETY: the module requires the GIL, and the cell is borrowed and given back only while that is
// held: `array` is never called in a closure that runs without it, and a `Ref` cannot enter one.
unsafe impl Sync for UnderGil<RefCell<Option<Array>>> {}
// SAFETY: its cells are used only by methods that hold the GIL, and none is borrowed across a release.
unsafe impl Sync for UnderGil<AliasState> {}
// SAFETY: as above.
unsafe impl Sync for UnderGil<History> {}
// SAFETY: as above.
unsafe impl Sync for UnderGil<Cell<Option<Py<PyTuple>>>> {}

impl PyArray {
    #[inline(always)]
    pub(crate) fn new(array: Array) -> Self {
        Self::with_base(array, None)
    }

    #[inline(always)]
    pub(crate) fn with_base(array: Array, base: Option<Py<PyAny>>) -> Self {
        let (array, aliasing) =
            (UnderGil(RefCell::new(Some(array))), UnderGil(AliasState::new(base.as_ref())));
        let (base, history) = (base.map(IterativeDrop::new), UnderGil(History::default()));
        Self { array, base, aliasing, history, shape: UnderGil(Cell::new(None)) }
    }

    /// Whether dropping it can run no Python code, and so needs no help from PyO3.
    #[inline(always)]
    fn drops_quietly(&mut self, py: Python) -> bool {
        let dense = self.array.0.get_mut().as_ref().and_then(raw::as_dense);
        dense.is_some_and(|dense| dense.buffer().is_plain())
            && self.base.as_ref().is_none_or(|base| references(base.bind(py)) > 1)
            && self.aliasing.0.is_unlinked()
            && self.history.0.is_empty()
    }

    /// Drops all that an object that [`drops_quietly`](Self::drops_quietly) holds.
    #[inline(always)]
    fn drop_quietly(&mut self, py: Python) {
        *self.array.0.get_mut() = None;
        self.base.take().into_iter().for_each(|base| base.into_inner().drop_ref(py));
        self.shape.0.take().into_iter().for_each(|shape| shape.drop_ref(py));
    }

    /// The array if it has no axes, and otherwise the object back.
    #[inline]
    pub(crate) fn into_single(mut self) -> std::result::Result<Array, Self> {
        self.array.0.get_mut().take_if(|array| array.ndim() == 0).ok_or(self)
    }

    /// The array, for something that may read its elements. Call this only with the GIL held.
    #[inline(always)]
    pub(crate) fn array(&self) -> Result<Ref<'_, Array>> {
        let array = self.peek()?;
        if watch::is_on() {
            watch::note_read(&array, self.memory_made())?;
        }
        Ok(array)
    }

    /// As [`array`](Self::array), for something that does not read the elements.
    #[inline(always)]
    pub(crate) fn peek(&self) -> Result<Ref<'_, Array>> {
        self.catch_up()?;
        if watch::is_on() {
            self.note_shape_read();
        }
        #[cold]
        fn released() -> Raised {
            error!(Value, "Array", "the array was released"; "call `release` after its last use")
                .into()
        }
        Ref::filter_map(self.array.0.borrow(), Option::as_ref).map_err(|_| released())
    }

    /// Wraps a `view` of this array's memory. `object` is this array.
    #[inline(always)]
    pub(crate) fn view_of(&self, object: Borrowed<PyAny>, view: Array) -> Self {
        if view.is_traced() {
            self.traced_view_of(object, view)
        } else {
            self.unlinked_view_of(object, view)
        }
    }

    #[inline(always)]
    fn unlinked_view_of(&self, object: Borrowed<PyAny>, view: Array) -> Self {
        let base = self.owner(object.py()).unwrap_or_else(|| object.to_owned().unbind());
        Self::with_base(view, Some(base)).made_at(self.made())
    }

    /// The shape of `array`, which is this object's.
    #[inline(always)]
    fn shape_tuple<'py>(&self, py: Python<'py>, array: &Array) -> PyResult<Bound<'py, PyTuple>> {
        let shape = match self.shape.0.take() {
            Some(known) => known.into_bound(py),
            None => PyTuple::new(py, array.shape())?,
        };
        self.shape.0.set(Some(shape.clone().unbind()));
        Ok(shape)
    }

    #[inline]
    pub(crate) fn owner(&self, py: Python) -> Option<Py<PyAny>> {
        self.base.as_ref().map(|base| base.clone_ref(py))
    }
}

#[pymethods]
impl PyArray {
    /// Refuses, as the type has no subclasses. Python's own refusal would not name the way out.
    #[classmethod]
    #[pyo3(signature = (**_options))]
    fn __init_subclass__(class: &Bound<PyType>, _options: Option<&Bound<PyDict>>) -> Result<()> {
        bail!(
            DType, "Array", "polyad leaves out subclasses of the array type, such as `{}`", class.name()?;
            "keep the array in an attribute, or use NumPy for that class"
        )
    }

    /// Lets go of the memory now. Any later use of this array raises; its views stay valid.
    fn release(&self) -> PyResult<()> {
        let in_use = |_| PyBufferError::new_err("release: an operation is using the array");
        let array = self.array.0.try_borrow_mut().map_err(in_use)?.take();
        // Dropping foreign memory can run Python code, so the cell must be free by then.
        drop((array, self.history.0.take_unlocked()));
        Ok(())
    }
}
