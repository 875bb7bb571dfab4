//! Changing an array object's shape or permissions, while it stays the same object.

use std::cell::{RefCell, RefMut};

use polyad::{Array, Order};
use polyad_array::raw::{self, Scope};
use polyad_core::layout::{checked_size, infer_shape};
use polyad_core::{Dense, Tuple, bail};
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::PyArray;
use crate::arguments::truth;
use crate::arguments::{Integers, PyOrder};
use crate::error::Result;
use crate::watch::Revision;

/// What an object keeps for such changes. Few objects need any of it.
#[derive(Default)]
pub(super) struct History(RefCell<Option<Box<Records>>>);

#[derive(Default)]
struct Records {
    /// Counts the changes of shape, for the compiled programs that have captured the object.
    shapes: Revision,
    /// The array as it was before the user made it read-only.
    unlocked: Option<Dense>,
    /// Memory whose address was given out, and which must therefore last as long as the object.
    pinned: Vec<Dense>,
}

impl History {
    fn records(&self) -> RefMut<'_, Records> {
        RefMut::map(self.0.borrow_mut(), |records| &mut **records.get_or_insert_default())
    }

    #[inline]
    pub(super) fn is_empty(&mut self) -> bool {
        self.0.get_mut().is_none()
    }

    pub(super) fn take_unlocked(&self) -> Option<Dense> {
        self.0.borrow_mut().as_mut()?.unlocked.take()
    }
}

fn have_one_buffer(a: &Dense, b: &Dense) -> bool {
    a.buffer().data() == b.buffer().data()
}

impl PyArray {
    /// Tells the program that is being traced that it depends on this object's shape.
    #[cold]
    pub(super) fn note_shape_read(&self) {
        self.history.0.records().shapes.note_read(self.made());
    }

    /// Notes that the address of `memory`, which is this array's, is given to another library.
    pub(super) fn pin(&self, memory: &Dense) {
        self.note_export();
        let pinned = &mut self.history.0.records().pinned;
        if pinned.last().is_none_or(|last| !have_one_buffer(last, memory)) {
            pinned.push(memory.clone());
        }
    }

    fn replace(&self, operation: &'static str, array: Array) -> Result<()> {
        let Ok(mut own) = self.array.0.try_borrow_mut() else {
            bail!(Value, operation, "another operation is using the array"; "wait for it to end");
        };
        let old = (own.replace(array), self.shape.0.take());
        // Dropping foreign memory can run Python code, so the cell must be free by then.
        drop(own);
        drop(old);
        Ok(())
    }

    /// Replaces the array with one of another shape.
    fn reshape_to(&self, py: Python, operation: &'static str, array: Array) -> Result<()> {
        if Scope::current() != Scope::Eager {
            bail!(Trace, operation, "an array cannot change its shape in place inside a trace"; "use `reshape`");
        }
        if self.sparse_owner(py).is_some() {
            bail!(Value, operation, "the array holds a sparse array's values"; "use `reshape`");
        }
        self.replace(operation, array)?;
        self.history.0.records().shapes.advance();
        Ok(())
    }

    pub(super) fn set_writable(&self, py: Python, is_writable: bool) -> Result<()> {
        const NAME: &str = "setflags";
        let array = self.peek()?.clone();
        if raw::as_dense(&array).is_none_or(Dense::takes_writes) == is_writable {
            return Ok(());
        }
        let dense = raw::dense(NAME, &array)?;
        if !is_writable {
            self.replace(NAME, raw::from_dense(dense.clone().read_only()))?;
            self.history.0.records().unlocked = Some(dense.clone());
            return Ok(());
        }
        // The permission comes from the array as it was, or else from a base that has it.
        let base = self.base.as_ref().and_then(|base| Self::from_object(base.bind_borrowed(py)));
        let of_base = || raw::as_dense(&*base?.peek().ok()?).cloned();
        let source = self.history.0.take_unlocked().or_else(of_base);
        let source = source.filter(|source| have_one_buffer(source, dense));
        let view = source.map(|source| source.reinterpret(dense.dtype(), dense.layout().clone()));
        match view.transpose()?.filter(Dense::takes_writes) {
            Some(view) => self.replace(NAME, raw::from_dense(view)),
            None => bail!(
                Value, NAME, "the array's memory is read-only, or its elements overlap";
                "write to a `copy` of it"
            ),
        }
    }
}

#[pymethods]
impl PyArray {
    #[setter]
    fn set_shape(&self, py: Python, shape: Integers) -> Result<()> {
        let array = self.peek()?.clone();
        let shape = infer_shape(array.shape(), &shape.values)?;
        if array.layout().reshape(&shape, Order::C)?.is_none() {
            let (old, new) = (Tuple(array.shape()), Tuple(&shape));
            let message =
                format!("shape: this {old} cannot become {new} without a copy; use `reshape`");
            return Err(PyAttributeError::new_err(message).into());
        }
        self.reshape_to(py, "shape", array.reshape(&shape)?)
    }

    /// Gives this array another shape, in place, dropping elements at the end or adding zeros there.
    /// A change of size moves it to new memory, so `refcheck` refuses that while it has views.
    #[pyo3(signature = (*new_shape, refcheck=true))]
    fn resize(
        &self,
        new_shape: &Bound<PyTuple>,
        #[pyo3(from_py_with = truth)] refcheck: bool,
    ) -> Result<()> {
        const NAME: &str = "resize";
        if new_shape.iter().all(|len| len.is_none()) {
            return Ok(());
        }
        let (shape, array) = (Integers::from_varargs(new_shape)?.lengths(NAME)?, self.peek()?);
        let order = PyOrder::resolve(Some(PyOrder::Any), &array).unwrap_or_default();
        if !array.is_contiguous(order) {
            bail!(Value, NAME, "the array is not contiguous"; "resize a `copy` of it");
        }
        let resized = if checked_size(NAME, &shape)? == array.size() {
            array.reshape_in(&shape, order)?
        } else {
            let dense = raw::dense(NAME, &array)?;
            dense.check_takes_writes(NAME)?;
            if self.base.is_some() {
                bail!(Value, NAME, "the array does not own its memory"; "resize a `copy` of it");
            }
            if refcheck && dense.buffer().handles() > 1 {
                bail!(
                    Value, NAME, "something else refers to the array's memory";
                    "use the function `resize`, or pass `refcheck=False`"
                );
            }
            array.resize_with_zeros(&shape, order)?
        };
        drop(array);
        self.reshape_to(new_shape.py(), NAME, resized)
    }
}
