//! What a sparse object holds, and how threads change it without losing one another's writes.
//!
//! Each method here holds the GIL from its first look at the state to its last, or else checks that
//! nobody came between. Dropping foreign memory can run Python code, so an array that is replaced is
//! dropped only once the lock is free.

use std::sync::{Mutex, MutexGuard, PoisonError};

use polyad::sparse::SparseArray;
use polyad::{Array, Index, Operand};
use polyad_core::error;
use polyad_sparse::raw::{self, Draft};

use super::{PySparse, own_memory};
use crate::error::Result;

pub(super) struct State {
    /// `None` once released.
    draft: Option<Draft>,
    /// How often the draft's base has been given other values.
    version: u64,
}

impl From<SparseArray> for PySparse {
    fn from(array: SparseArray) -> Self {
        Self(Mutex::new(State { draft: Some(Draft::new(array)), version: 0 }))
    }
}

impl State {
    fn draft(&mut self) -> Result<&mut Draft> {
        let released = || error!(Value, "sparray", "the array was released"; "call `release` after its last use");
        Ok(self.draft.as_mut().ok_or_else(released)?)
    }

    /// Makes the writes that wait. While there are any, the base's memory is our own.
    fn settle(&mut self) -> Result<()> {
        let draft = self.draft()?;
        *draft = Draft::new(own_memory(draft.settled()?)?);
        self.version += 1;
        Ok(())
    }
}

impl PySparse {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What `look` tells of the format, shape, dtype or device. It may not see the latest values.
    pub(super) fn outline<T>(&self, look: impl FnOnce(&SparseArray) -> T) -> Result<T> {
        Ok(look(&self.state().draft()?.base))
    }

    /// The array with every write made.
    pub(crate) fn array(&self) -> Result<SparseArray> {
        Ok(self.current()?.0)
    }

    fn current(&self) -> Result<(SparseArray, u64)> {
        let mut state = self.state();
        if !state.draft()?.is_settled() {
            state.settle()?;
        }
        Ok((state.draft()?.base.clone(), state.version))
    }

    /// Makes the array what `change` gives of it, in the same format and shape. If another thread
    /// changes it meanwhile, `change` runs again; single elements that it sets count as set later.
    pub(super) fn change(
        &self,
        mut change: impl FnMut(SparseArray) -> Result<SparseArray>,
    ) -> Result<()> {
        loop {
            let (old, version) = self.current()?;
            let mut new = change(old.clone())?;
            let mut state = self.state();
            if state.version == version {
                let draft = state.draft()?;
                match draft.is_settled() {
                    true => std::mem::swap(&mut draft.base, &mut new),
                    false => draft.base = new.copy()?,
                }
                state.version += 1;
                return Ok(());
            }
        }
    }

    /// Sets one element in amortised constant time, unless the key or the value is more than that.
    pub(super) fn try_set(&self, key: &[Index], value: &Operand) -> Result<bool> {
        // It is dropped after the lock.
        let _shared;
        let mut state = self.state();
        let draft = state.draft()?;
        let Some(position) = draft.position("assign", key)? else { return Ok(false) };
        let Some(value) = draft.element(value)? else { return Ok(false) };
        if draft.is_settled() && !raw::is_exclusive(&draft.base) {
            let own = draft.base.copy()?;
            _shared = std::mem::replace(&mut draft.base, own);
        }
        if draft.is_due() {
            state.settle()?;
        }
        state.draft()?.write(position, value)?;
        Ok(true)
    }

    /// The one element that `key` names, if it does, without making the writes that wait.
    pub(super) fn try_get(&self, key: &[Index]) -> Result<Option<Array>> {
        let mut state = self.state();
        let draft = state.draft()?;
        if draft.is_settled() {
            return Ok(None);
        }
        let Some(position) = draft.position("index", key)? else { return Ok(None) };
        let stored = || draft.base.slice(key)?.to_dense();
        Ok(Some(draft.read(&position)?.map_or_else(stored, Ok)?))
    }

    pub(super) fn let_go(&self) {
        let draft = self.state().draft.take();
        drop(draft);
    }
}
