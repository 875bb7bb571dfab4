//! The `Array` class.

mod attributes;
mod conversions;
mod flags;
mod in_place;
mod indexing;
mod memory;
mod methods;
mod operators;
mod writing;

use std::cell::{Ref, RefCell};

pub(crate) use indexing::{index_array, selector, selectors, sparse_key};
pub(crate) use memory::strided;
pub(crate) use methods::reshaped;
pub(crate) use operators::{
    Other, binary, comparison_op, operate, prefixed, product, refuse_modulus, unary,
};
pub(crate) use writing::{Key, check_takes_writes, write};

use polyad::Array;
use polyad_core::memory::IterativeDrop;
use polyad_core::{bail, error};
use polyad_trace::raw::has_no_axes;
use pyo3::Borrowed;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};

use self::in_place::History;
use self::writing::AliasState;
use crate::error::Result;
use crate::watch;

/// An N-dimensional array. Make one with `asarray`, `zeros`, `arange` or the like. Calling
/// the class gives arbitrary values, or a view of a `buffer` from `offset` with `strides` in bytes.
///
/// As in NumPy, slices and reshapes are views: a write shows in every array that shares the memory.
#[pyclass(name = "Array", module = "polyad", frozen, weakref, subclass)]
pub(crate) struct PyArray {
    /// `None` once released.
    array: UnderGil<RefCell<Option<Array>>>,
    /// The object whose memory this one views, which may view another array's in turn.
    base: Option<IterativeDrop<Py<PyAny>>>,
    aliasing: UnderGil<AliasState>,
    history: UnderGil<History>,
}

struct UnderGil<T>(T);

// SAFETY: the module requires the GIL, and the cell is borrowed and given back only while that is
// held: `array` is never called in a closure that runs without it, and a `Ref` cannot enter one.
unsafe impl Sync for UnderGil<RefCell<Option<Array>>> {}
// SAFETY: its cells are used only by methods that hold the GIL, and none is borrowed across a release.
unsafe impl Sync for UnderGil<AliasState> {}
// SAFETY: as above.
unsafe impl Sync for UnderGil<History> {}

impl PyArray {
    #[inline]
    pub(crate) fn new(array: Array) -> Self {
        Self::with_base(array, None)
    }

    #[inline]
    pub(crate) fn with_base(array: Array, base: Option<Py<PyAny>>) -> Self {
        let (array, aliasing) = (UnderGil(RefCell::new(Some(array))), UnderGil(AliasState::new()));
        let (base, history) = (base.map(IterativeDrop::new), UnderGil(History::default()));
        let object = Self { array, base, aliasing, history };
        object.sync_new_view();
        object
    }

    #[inline]
    pub(crate) fn into_object(self, py: Python<'_>) -> Result<Bound<'_, PyAny>> {
        Ok(Bound::new(py, self)?.into_any())
    }

    /// The array if it has no axes, and otherwise the object back.
    #[inline]
    #[expect(clippy::result_large_err, reason = "it is no error, and is inlined")]
    pub(crate) fn into_single(mut self) -> std::result::Result<Array, Self> {
        self.array.0.get_mut().take_if(|array| has_no_axes(array)).ok_or(self)
    }

    #[inline]
    pub(crate) fn from_object<'a>(object: Borrowed<'a, '_, PyAny>) -> Option<&'a Self> {
        // SAFETY: the type was just checked.
        object.is_exact_instance_of::<Self>().then(|| unsafe { object.cast_unchecked() }.get())
    }

    /// The array, for something that may read its elements. Call this only with the GIL held.
    #[inline]
    pub(crate) fn array(&self) -> Result<Ref<'_, Array>> {
        let array = self.peek()?;
        if watch::is_on() {
            watch::note_read(&array, self.memory_made())?;
        }
        Ok(array)
    }

    /// As [`array`](Self::array), for something that does not read the elements.
    #[inline]
    pub(crate) fn peek(&self) -> Result<Ref<'_, Array>> {
        self.catch_up()?;
        if watch::is_on() {
            self.note_shape_read();
        }
        Ref::filter_map(self.array.0.borrow(), Option::as_ref).map_err(|_| {
            error!(Value, "Array", "the array was released"; "call `release` after its last use")
                .into()
        })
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
