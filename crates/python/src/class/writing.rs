//! Python's writes, which show in every array that shares the memory.
//!
//! A traced value has no memory to write. Instead the object is *rebound* to the updated array. The
//! objects that would share memory with it are its *aliases*. Those that are slices follow the
//! write. Any other becomes stale, and using it is an error.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use polyad::{Array, ArrayMut, Index, Selector};
use polyad_array::raw::{self, Scope};
use polyad_core::{PerAxis, bail};
use polyad_trace::raw::{clock, has_escaped, is_made_in_this_trace};
use pyo3::prelude::*;

use super::PyArray;
use crate::error::Result;
use crate::input::is_long;
use crate::sparse::PySparse;

/// Until an array has been rebound, none can be stale.
static HAS_REBOUND: AtomicBool = AtomicBool::new(false);

/// A parsed index: what is written between the brackets.
#[derive(Clone)]
pub(crate) enum Key {
    Basic(PerAxis<Index>),
    /// With an index array or a mask.
    Advanced(Vec<Selector<'static>>),
}

impl Key {
    fn pick(&self, array: &Array) -> polyad::Result<Array> {
        match self {
            Self::Basic(key) => array.slice(key),
            Self::Advanced(key) => array.index(key),
        }
    }

    fn assign(&self, array: &mut Array, value: &Array) -> polyad::Result<()> {
        match self {
            Self::Basic(key) => array.slice_mut(key)?.assign(value),
            Self::Advanced(key) => array.assign_at(key, value),
        }
    }
}

/// What an array needs to know in order to follow a rebinding of itself or of an alias.
pub(super) struct AliasState {
    /// When it was made, by the traces' clock; zero for an argument of a traced function.
    made: u64,
    /// Whether it was sliced at a traced position. Such a slice does not share its memory.
    has_traced_slices: Cell<bool>,
    /// For the array that owns the memory, how often any of its aliases has been rebound.
    revisions: Cell<u32>,
    /// How many of those rebindings this array reflects.
    seen: Cell<u32>,
    links: RefCell<Option<Box<Links>>>,
}

#[derive(Default)]
struct Links {
    /// The array that it is a slice of, with the key.
    parent: Option<(Py<PyArray>, Key)>,
    /// What it was rebound to. Operands of that write may still be borrowing the old value.
    next: Option<Array>,
}

impl AliasState {
    /// For a new array, which is up to date with the aliases of its `base`.
    #[inline(always)]
    pub(super) fn new(base: Option<&Py<PyAny>>) -> Self {
        #[cold]
        fn revisions_of(base: &Py<PyAny>) -> u32 {
            // SAFETY: arrays are made only with the GIL held.
            let py = unsafe { Python::assume_attached() };
            let base = PyArray::from_object(base.bind_borrowed(py));
            base.map_or(0, |base| base.root(py).aliasing.0.revisions.get())
        }
        let seen = base.filter(|_| HAS_REBOUND.load(Relaxed)).map_or(0, revisions_of).into();
        let (has_traced_slices, revisions, links) = Default::default();
        Self { made: clock(), has_traced_slices, revisions, seen, links }
    }

    #[inline]
    pub(super) fn is_unlinked(&self) -> bool {
        self.links.try_borrow().is_ok_and(|links| links.is_none())
    }
}

impl PyArray {
    /// Marks it as an argument of a traced function, which may not be written to.
    pub(crate) fn into_argument(self) -> Self {
        self.made_at(0)
    }

    #[inline]
    pub(crate) fn made(&self) -> u64 {
        self.aliasing.0.made
    }

    /// Sets its creation time to that of the object whose memory it shares.
    #[inline]
    pub(crate) fn made_at(mut self, time: u64) -> Self {
        self.aliasing.0.made = time;
        self
    }

    /// The last of its bases: the array that owns the memory, or that wraps another library's.
    fn root<'a>(&'a self, py: Python<'a>) -> &'a Self {
        let mut root = self;
        while let Some(base) =
            root.base.as_ref().and_then(|base| Self::from_object(base.bind_borrowed(py)))
        {
            root = base;
        }
        root
    }

    /// When the array that owns the memory was made.
    #[cold]
    pub(super) fn memory_made(&self) -> u64 {
        Python::attach(|py| self.root(py).aliasing.0.made)
    }

    /// Inside a trace, remembers that this is `parent[key]`.
    #[inline]
    pub(super) fn into_slice_of(self, parent: &Bound<Self>, key: &Key) -> Self {
        if Scope::current() != Scope::Eager {
            let parent = Some((parent.clone().unbind(), key.clone()));
            self.aliasing.0.links.replace(Some(Box::new(Links { parent, next: None })));
        }
        self
    }

    /// Wraps `part` so that it acts as a view. It is `parent[key]`, for a key with traced integers.
    pub(super) fn traced_slice(parent: &Bound<Self>, key: &Key, part: Array) -> Self {
        let (py, ours) = (parent.py(), parent.get());
        ours.root(py).aliasing.0.has_traced_slices.set(true);
        let base = ours.owner(py).unwrap_or_else(|| parent.clone().into_any().unbind());
        Self::with_base(part, Some(base)).into_slice_of(parent, key)
    }

    /// Notes that another library shares the memory. It can write unseen, and cannot follow a
    /// rebinding.
    pub(crate) fn note_export(&self) {
        let array = self.array.0.borrow();
        array.iter().filter_map(raw::as_dense).for_each(|dense| dense.buffer().note_export());
    }

    /// Whether every alias of this root array could follow a rebinding.
    fn is_private(&self, py: Python) -> bool {
        let array = self.array.0.borrow();
        let dense = array.as_ref().and_then(raw::as_dense);
        (self.base.is_none() || self.sparse_owner(py).is_some())
            && dense.is_none_or(|dense| dense.buffer().version().is_some())
    }

    /// The sparse array whose stored values this is.
    pub(super) fn sparse_owner<'a>(&'a self, py: Python<'a>) -> Option<&'a PySparse> {
        Some(self.base.as_ref()?.bind(py).cast::<PySparse>().ok()?.get())
    }

    /// Whether it certainly has no rebinding to catch up with.
    #[inline(always)]
    pub(super) fn is_up_to_date(&self, py: Python) -> bool {
        let aliasing = &self.aliasing.0;
        !HAS_REBOUND.load(Relaxed)
            || aliasing.is_unlinked()
                && aliasing.seen.get() == self.root(py).aliasing.0.revisions.get()
    }

    /// Updates the array to its latest rebinding, or fails if it is stale.
    #[inline(always)]
    pub(super) fn catch_up(&self) -> Result<()> {
        // SAFETY: an array is used only with the GIL held.
        let py = unsafe { Python::assume_attached() };
        if self.is_up_to_date(py) { Ok(()) } else { self.catch_up_now() }
    }

    #[cold]
    fn catch_up_now(&self) -> Result<()> {
        let aliasing = &self.aliasing.0;
        let latest = Python::attach(|py| self.root(py).aliasing.0.revisions.get());
        let mut links = aliasing.links.borrow_mut();
        // A slice that was updated inside a branch or a loop is valid only there.
        let has_lapsed = self.array.0.borrow().as_ref().is_some_and(has_escaped);
        let is_current = aliasing.seen.get() == latest;
        let next = match links.as_deref_mut() {
            Some(Links { next: next @ Some(_), .. }) if is_current => next.clone(),
            Some(Links { parent: Some((parent, key)), .. }) if has_lapsed || !is_current => {
                Some(key.pick(&*parent.get().array()?)?)
            }
            _ if is_current => None,
            _ => bail!(
                Trace, "Array", "this array shares memory with one that has since been assigned a \
                traced value, and cannot show that"; "take the view again after the assignment, or use a `copy`"
            ),
        };
        if let (Some(next), Some(links)) = (next, links.as_deref_mut()) {
            let Ok(mut array) = self.array.0.try_borrow_mut() else {
                bail!(Trace, "Array", "one operation both assigns a traced value to this array and reads it"; "use two operations");
            };
            // One that was released stays so.
            array.iter_mut().for_each(|array| *array = next.clone());
            links.next = None;
            aliasing.seen.set(latest);
        }
        Ok(())
    }

    /// Rebinds this object to `value`, and updates the arrays that it is a slice of.
    fn rebind(&self, py: Python, value: Array) -> Result<()> {
        let aliasing = &self.aliasing.0;
        let parent = aliasing
            .links
            .borrow()
            .as_ref()
            .and_then(|links| links.parent.as_ref())
            .map(|(parent, key)| (parent.clone_ref(py), key.clone()));
        if let Some((parent, key)) = parent {
            // The slice catches up from its parent later, so it never has separate memory.
            let mut whole = parent.get().array()?.clone();
            key.assign(&mut whole, &value)?;
            return parent.get().rebind(py, whole);
        }
        self.sparse_owner(py).map_or(Ok(()), |sparse| sparse.follow(py, self, &value))?;
        let revisions = &self.root(py).aliasing.0.revisions;
        revisions.set(revisions.get().wrapping_add(1).max(1));
        HAS_REBOUND.store(true, Relaxed);
        aliasing.links.borrow_mut().get_or_insert_default().next = Some(value);
        aliasing.seen.set(revisions.get());
        Ok(())
    }
}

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
    let py = object.py();
    if Scope::current() == Scope::Eager {
        return write_memory(py, operation, (whole, key), job);
    }
    // Only the result tells whether anything traced was written, so `job` writes to a copy.
    let mut updated = whole.clone();
    let ours = PyArray::from_object(object.as_borrowed());
    let root = ours.map(|ours| ours.root(py));
    let is_local = root.is_some_and(|root| is_made_in_this_trace(root.aliasing.0.made));
    if whole.is_traced() {
        job(&mut updated.slice_mut(key)?)?;
    } else {
        let mut part = whole.slice(key)?;
        job(&mut part.as_mut()?)?;
        let may_write = is_local || root.is_none() || Scope::current() == Scope::Taped;
        let is_seen =
            !(is_local && root.is_some_and(|root| root.aliasing.0.has_traced_slices.get()));
        if !part.is_traced() && may_write && is_seen {
            return write_memory(py, operation, (whole, key), |out| out.assign(&part));
        }
        updated.slice_mut(key)?.assign(part)?;
    }
    match (ours, root) {
        (Some(ours), Some(root)) if is_local && root.is_private(py) => ours.rebind(py, updated),
        _ if is_local || ours.is_none() => bail!(
            Trace, operation, "another library shares this array's memory, and could not see a traced value";
            "write to a `copy` of it"
        ),
        _ => bail!(
            Trace, operation, "the array is an argument of the traced function, or was made outside it";
            "write to a `copy`, or compute a new array: `x = x + y` for `x += y`"
        ),
    }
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
