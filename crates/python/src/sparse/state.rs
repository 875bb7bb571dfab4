//! What a sparse object holds, and how threads change it without losing one another's writes.
//!
//! Each method here holds the GIL from its first read of the state to its last, or else checks that
//! no other thread has changed it. Dropping foreign memory can run Python code, so an array that is
//! replaced is dropped only once the lock is free.

use std::sync::{Mutex, MutexGuard, PoisonError};

use polyad::sparse::SparseArray;
use polyad::{Array, Index, Operand};
use polyad_array::raw::Scope;
use polyad_core::{bail, error};
use polyad_sparse::raw::{self, WriteBuffer};
use polyad_trace::raw::{clock, is_made_in_this_trace};
use pyo3::prelude::*;
use pyo3::types::PyWeakrefReference;

use super::{PySparse, own_memory};
use crate::class::PyArray;
use crate::error::Result;
use crate::watch::{self, Revision};

pub(super) struct State {
    /// `None` once released.
    buffer: Option<WriteBuffer>,
    /// How often the buffer's base has been given other values.
    version: u64,
    /// When it was made, by the traces' clock; zero for an argument of a traced function.
    made: u64,
    revision: Revision,
    /// Within a trace, the object for the stored values and the version that it shows.
    data: Option<(Py<PyWeakrefReference>, u64)>,
}

impl From<SparseArray> for PySparse {
    fn from(array: SparseArray) -> Self {
        let (buffer, revision) = (Some(WriteBuffer::new(array)), Revision::default());
        Self(Mutex::new(State { buffer, version: 0, made: clock(), revision, data: None }))
    }
}

impl State {
    fn buffer(&mut self) -> Result<&mut WriteBuffer> {
        let released = || error!(Value, "sparray", "the array was released"; "call `release` after its last use");
        Ok(self.buffer.as_mut().ok_or_else(released)?)
    }

    /// Refuses a write that a trace could not repeat, or whose value would outlast it.
    fn check_write(&self, is_traced: bool) -> Result<()> {
        let is_allowed = match Scope::current() {
            Scope::Eager => true,
            Scope::Taped if self.made != 0 && !is_traced => true,
            _ => is_made_in_this_trace(self.made),
        };
        if !is_allowed {
            bail!(
                Trace, "assign", "the sparse array is an argument of the traced function, or was made outside it";
                "write to a `copy`, or compute a new array: `a = a * x` for `a *= x`"
            );
        }
        self.revision.advance();
        Ok(())
    }

    /// Applies the buffered writes. While there are any, nothing shares the base's memory.
    fn settle(&mut self) -> Result<()> {
        let buffer = self.buffer()?;
        *buffer = WriteBuffer::new(own_memory(buffer.flushed()?)?);
        self.version += 1;
        Ok(())
    }
}

impl PySparse {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads the format, shape, dtype or device. `look` may not see the buffered writes.
    pub(super) fn outline<T>(&self, look: impl FnOnce(&SparseArray) -> T) -> Result<T> {
        Ok(look(&self.state().buffer()?.base))
    }

    /// The array, with every buffered write applied.
    pub(crate) fn array(&self) -> Result<SparseArray> {
        Ok(self.current()?.0)
    }

    fn current(&self) -> Result<(SparseArray, u64)> {
        let mut state = self.state();
        if !state.buffer()?.is_flushed() {
            state.settle()?;
        }
        let array = state.buffer()?.base.clone();
        if watch::is_on() {
            state.revision.note_read(state.made);
            watch::note_read(array.data(), state.made)?;
        }
        Ok((array, state.version))
    }

    /// Marks it as an argument of a traced function, which may not be written to.
    pub(crate) fn make_argument(&self) {
        self.state().made = 0;
    }

    /// The stored values. Within a trace they are one object, whose rebinding this array follows.
    pub(super) fn stored_values<'py>(slf: &Bound<'py, Self>) -> Result<Bound<'py, PyAny>> {
        let (py, (array, version)) = (slf.py(), slf.get().current()?);
        if Scope::current() == Scope::Eager {
            return PyArray::new(array.data().clone()).into_object(py);
        }
        if let Some(known) = slf.get().data_object(py) {
            return Ok(known);
        }
        let made = slf.get().state().made;
        let data = PyArray::with_base(array.data().clone(), Some(slf.clone().into_any().unbind()));
        let data = data.made_at(made).into_object(py)?;
        let reference = PyWeakrefReference::new(&data)?.unbind();
        slf.get().state().data = Some((reference, version));
        Ok(data)
    }

    fn data_object<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyAny>> {
        let state = self.state();
        state.data.as_ref().filter(|data| data.1 == state.version)?.0.bind(py).upgrade()
    }

    /// Adopts the `values` that `data` is rebound to, if `data` is still the stored values.
    pub(crate) fn follow(&self, py: Python, data: &PyArray, values: &Array) -> Result<()> {
        let own = self.data_object(py);
        let own = own.as_ref().and_then(|own| PyArray::from_object(own.as_borrowed()));
        if own.is_some_and(|own| std::ptr::eq(own, data)) {
            self.change(|array| Ok(array.with_data(values)?))?;
            let State { data, version, .. } = &mut *self.state();
            data.iter_mut().for_each(|data| data.1 = *version);
        }
        Ok(())
    }

    /// Replaces the array by `change` of it, in the same format and shape. If another thread
    /// replaces it meanwhile, `change` runs again. Single elements set meanwhile count as set
    /// afterwards.
    pub(super) fn change(
        &self,
        mut change: impl FnMut(SparseArray) -> Result<SparseArray>,
    ) -> Result<()> {
        loop {
            let (old, version) = self.current()?;
            let mut new = change(old.clone())?;
            let mut state = self.state();
            if state.version == version {
                state.check_write(new.data().is_traced())?;
                let buffer = state.buffer()?;
                match buffer.is_flushed() {
                    true => std::mem::swap(&mut buffer.base, &mut new),
                    false => buffer.base = new.copy()?,
                }
                state.version += 1;
                return Ok(());
            }
        }
    }

    /// Sets one element in amortised O(1) time. False if the key or value is not one element.
    pub(super) fn try_set(&self, key: &[Index], value: &Operand) -> Result<bool> {
        // It is dropped after the lock.
        let _shared;
        let mut state = self.state();
        let buffer = state.buffer()?;
        let Some(position) = buffer.position("assign", key)? else { return Ok(false) };
        let Some(value) = buffer.element(value)? else { return Ok(false) };
        state.check_write(false)?;
        let buffer = state.buffer()?;
        if buffer.is_flushed() && !raw::is_exclusive(&buffer.base) {
            let own = buffer.base.copy()?;
            _shared = std::mem::replace(&mut buffer.base, own);
        }
        if buffer.is_full() {
            state.settle()?;
        }
        state.buffer()?.write(position, value)?;
        Ok(true)
    }

    /// The element that `key` names, if it names just one, without applying the buffered writes.
    pub(super) fn try_get(&self, key: &[Index]) -> Result<Option<Array>> {
        let mut state = self.state();
        let buffer = state.buffer()?;
        if buffer.is_flushed() || watch::is_on() {
            return Ok(None);
        }
        let Some(position) = buffer.position("index", key)? else { return Ok(None) };
        let stored = || buffer.base.slice(key)?.to_dense();
        Ok(Some(buffer.read(&position)?.map_or_else(stored, Ok)?))
    }
}

#[pymethods]
impl PySparse {
    /// Lets go of the memory now. Any later use of this array raises; parts taken from it stay valid.
    fn release(&self) {
        let buffer = self.state().buffer.take();
        drop(buffer);
    }
}
