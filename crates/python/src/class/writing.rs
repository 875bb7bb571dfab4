//! Python's writes, which show in every array that shares the memory.

use polyad::{Array, ArrayMut, Index, Selector};
use polyad_array::raw::{self, Derivation, Scope};
use polyad_core::bail;
use pyo3::prelude::*;

use super::PyArray;
use crate::error::Result;
use crate::input::is_long;
use crate::trace::keep_checks;

/// Fails if `target` cannot be written to at all.
#[inline]
pub(crate) fn check_takes_writes(operation: &'static str, target: &Array) -> Result<()> {
    Ok(raw::as_dense(target).map_or(Ok(()), |dense| dense.check_takes_writes(operation))?)
}

/// Writes to `whole[key]`, which is what `object` holds.
///
/// `job` must write only through operations, which copy an operand that overlaps their target; never
/// through a typed view.
pub(crate) fn write(
    object: &Bound<PyAny>,
    operation: &'static str,
    (whole, key): (&Array, &[Index]),
    job: impl FnOnce(&mut ArrayMut) -> polyad::Result<()> + Send,
) -> Result<()> {
    // Check the whole array, because one element of a broadcast would look writable.
    check_takes_writes(operation, whole)?;
    if Scope::current() == Scope::Eager {
        return write_memory(object.py(), operation, (whole, key), job);
    }
    write_in_trace(object, operation, (whole, key), job)
}

/// The view that a basic `key` picks from `whole`.
pub(super) fn derivation(whole: &Array, key: &[Index]) -> polyad::Result<Derivation> {
    let key = Vec::from_iter(key.iter().map(|&entry| Selector::from(entry)));
    Ok(raw::basic_view(whole.ndim(), &key)?.expect("the key is basic"))
}

#[cold]
fn write_in_trace(
    object: &Bound<PyAny>,
    operation: &'static str,
    (whole, key): (&Array, &[Index]),
    job: impl FnOnce(&mut ArrayMut) -> polyad::Result<()> + Send,
) -> Result<()> {
    if whole.is_traced() {
        return write_view(object, operation, (whole, derivation(whole, key)?), job);
    }
    // Only the result tells whether anything traced was written, so `job` writes to a copy.
    let mut part = whole.slice(key)?;
    job(&mut part.as_mut()?)?;
    let ours = PyArray::from_object(object.as_borrowed());
    if !part.is_traced() && ours.is_none_or(|ours| ours.may_write_memory(object.py())) {
        return write_memory(object.py(), operation, (whole, key), |out| out.assign(&part));
    }
    rebind(object, operation, derivation(whole, key)?, part)
}

/// As [`write`], for a `view` that is traced.
pub(super) fn write_view(
    object: &Bound<PyAny>,
    operation: &'static str,
    (whole, view): (&Array, Derivation),
    job: impl FnOnce(&mut ArrayMut) -> polyad::Result<()>,
) -> Result<()> {
    check_takes_writes(operation, whole)?;
    let part = view.read(whole)?;
    keep_checks(&view, whole, &part)?;
    rebind(object, operation, view, raw::written_values(part, job)?)
}

fn rebind(
    object: &Bound<PyAny>,
    operation: &'static str,
    view: Derivation,
    values: Array,
) -> Result<()> {
    let Some(ours) = PyArray::from_object(object.as_borrowed()) else {
        bail!(
            Trace, operation, "another library shares this array's memory, and could not see a traced value";
            "write to a `copy` of it"
        );
    };
    ours.rebind_view(object.py(), operation, view, values)
}

/// Writes to shared memory. This and the shortcut for one element give Python its reference semantics.
#[inline]
fn write_memory(
    py: Python,
    operation: &'static str,
    (whole, key): (&Array, &[Index]),
    job: impl FnOnce(&mut ArrayMut) -> polyad::Result<()> + Send,
) -> Result<()> {
    let whole = raw::dense(operation, whole)?;
    // SAFETY: no typed view outlives the call that made it, and kernels check an index where they
    // use it. As in NumPy, keeping other threads off the elements is the user's task.
    let target = || unsafe { whole.shared_target_at(operation, key) };
    let here = target()?;
    match is_long(here.operand().layout().size()) {
        false => job(&mut raw::from_target(here))?,
        // A target stays on its thread, and the closure must be able to leave.
        true => py.detach(|| job(&mut raw::from_target(target()?)))?,
    }
    Ok(())
}
