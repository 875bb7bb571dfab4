//! Which arrays would share memory, inside a trace.
//!
//! A traced value has no memory to write. Instead the object is *rebound* to the updated array. The
//! objects that would share memory with it are its *aliases*. Those that are known to be views of it
//! follow the write. Any other becomes stale, and using it is an error.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use polyad::Array;
use polyad_array::raw::{self, Derivation, Scope, Sharing};
use polyad_core::bail;
use polyad_trace::raw::{clock, has_escaped, is_made_in_this_trace, is_row_major, is_staged};
use pyo3::Borrowed;
use pyo3::prelude::*;

use super::PyArray;
use crate::error::Result;
use crate::sparse::PySparse;
use crate::trace::is_scripting;

/// Until an array has been rebound, none can be stale.
static HAS_REBOUND: AtomicBool = AtomicBool::new(false);

/// What an array needs to know in order to follow a rebinding of itself or of an alias.
pub(super) struct AliasState {
    /// When it was made, by the traces' clock; zero for an argument of a traced function.
    made: Cell<u64>,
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
    /// The array that it is a view of, and how.
    parent: Option<(Py<PyArray>, Derivation)>,
    /// What it was rebound to. Operands of that write may still be borrowing the old value.
    next: Option<Array>,
    /// For a view that eager code might have made a copy, a handle that counts it.
    doubt: Option<Arc<()>>,
    root: Root,
}

/// What is kept only for the array that owns the memory.
#[derive(Default)]
struct Root {
    /// Whether it is an argument of a scripted function, and so must be written in place.
    is_pinned: bool,
    /// Whether its first value was in C order, once it has another.
    is_row_major: Option<bool>,
    writes: u32,
    /// While a view holds this, no write can be compiled.
    doubts: Weak<()>,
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
        Self { made: clock().into(), has_traced_slices, revisions, seen, links }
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
        self.aliasing.0.made.get()
    }

    /// Sets its creation time to that of the object whose memory it shares.
    #[inline]
    pub(crate) fn made_at(self, time: u64) -> Self {
        self.aliasing.0.made.set(time);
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
        Python::attach(|py| self.root(py).made())
    }

    fn with_links<T>(&self, visit: impl FnOnce(&mut Links) -> T) -> T {
        visit(self.aliasing.0.links.borrow_mut().get_or_insert_default())
    }

    /// Remembers that this is a view of `parent`.
    pub(super) fn linked(self, parent: &Bound<Self>, view: Derivation) -> Self {
        self.with_links(|links| links.parent = Some((parent.clone().unbind(), view)));
        self
    }

    /// Wraps `part`, which `view` picks from `parent` by integers that may be traced.
    pub(crate) fn traced_slice(parent: &Bound<Self>, view: Derivation, part: Array) -> Self {
        let (py, ours) = (parent.py(), parent.get());
        ours.root(py).aliasing.0.has_traced_slices.set(true);
        let base = ours.owner(py).unwrap_or_else(|| parent.clone().into_any().unbind());
        Self::with_base(part, Some(base)).made_at(ours.made()).linked(parent, view)
    }

    /// The furthest array that it is known to be a view of, unless that is itself, and how.
    pub(crate) fn ancestry(&self, py: Python) -> (Option<Py<Self>>, Derivation) {
        let parent_of = |x: &Self| {
            let links = x.aliasing.0.links.borrow();
            links
                .as_ref()?
                .parent
                .as_ref()
                .map(|(parent, view)| (parent.clone_ref(py), view.clone()))
        };
        let (mut ancestor, mut whole) = (None::<Py<Self>>, Derivation::default());
        while let Some((parent, view)) = parent_of(ancestor.as_ref().map_or(self, Py::get)) {
            (ancestor, whole) = (Some(parent), view.then(&whole));
        }
        (ancestor, whole)
    }

    /// As [`view_of`](Self::view_of), for a `result` that is traced.
    #[cold]
    pub(super) fn traced_view_of(&self, object: Borrowed<PyAny>, result: Array) -> Self {
        let (py, own) = (object.py(), self.array.0.borrow().clone().filter(is_staged));
        let Some((own, parent)) = own.zip(object.cast::<Self>().ok()) else {
            return self.unlinked_view_of(object, result);
        };
        let Some(view) = Derivation::between(&own, &result) else { return Self::new(result) };
        let (ancestor, before) = self.ancestry(py);
        let root = ancestor.as_ref().map_or(self, Py::get);
        let sharing = match root.array.0.borrow().as_ref().filter(|_| view.reshapes()) {
            Some(whole)
                if root
                    .with_links(|links| links.root.is_row_major)
                    .unwrap_or_else(|| is_row_major(whole)) =>
            {
                before.then(&view).sharing(raw::known_shape(whole))
            }
            Some(_) => Sharing::Unknown,
            None => Sharing::View,
        };
        match sharing {
            Sharing::Copy => Self::new(result),
            Sharing::View => self.unlinked_view_of(object, result).linked(&parent, view),
            Sharing::Unknown if is_scripting() => {
                let doubt =
                    root.with_links(|links| links.root.doubts.upgrade()).unwrap_or_default();
                root.with_links(|links| links.root.doubts = Arc::downgrade(&doubt));
                let view = self.unlinked_view_of(object, result).linked(&parent, view);
                view.with_links(|links| links.doubt = Some(doubt));
                view
            }
            Sharing::Unknown => self.unlinked_view_of(object, result),
        }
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
        // A view that was updated inside a branch or a loop is valid only there.
        let has_lapsed = self.array.0.borrow().as_ref().is_some_and(has_escaped);
        let is_current = aliasing.seen.get() == latest;
        let next = match links.as_deref_mut() {
            Some(Links { next: next @ Some(_), .. }) if is_current => next.clone(),
            Some(Links { parent: Some((parent, view)), .. }) if has_lapsed || !is_current => {
                Some(view.read(&*parent.get().array()?)?)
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

    /// Whether values that are not traced can be written to its memory now, inside a trace.
    pub(super) fn may_write_memory(&self, py: Python) -> bool {
        let root = self.root(py);
        match is_made_in_this_trace(root.made()) {
            true => !root.aliasing.0.has_traced_slices.get(),
            false => Scope::current() == Scope::Taped,
        }
    }

    /// Sets a `view` of this array to `values`, by rebinding the array that it is a part of.
    pub(super) fn rebind_view(
        &self,
        py: Python,
        operation: &'static str,
        view: Derivation,
        values: Array,
    ) -> Result<()> {
        let (root, (ancestor, before)) = (self.root(py), self.ancestry(py));
        if !is_made_in_this_trace(root.made()) {
            bail!(
                Trace, operation, "the array is an argument of the traced function, or was made outside it";
                "write to a `copy`, or compute a new array: `x = x + y` for `x += y`"
            );
        }
        if !root.is_private(py) {
            bail!(
                Trace, operation, "another library shares this array's memory, and could not see a traced value";
                "write to a `copy` of it"
            );
        }
        // The views catch up later, so they never have separate memory.
        let whole = ancestor.as_ref().map_or(self, Py::get);
        let (is_pinned, has_doubts) =
            whole.with_links(|links| (links.root.is_pinned, links.root.doubts.strong_count() > 0));
        if has_doubts {
            bail!(
                Trace, operation, "the array has been reshaped, and whether that made a copy depends on its strides";
                "reshape a `copy`, or call `flatten`"
            );
        }
        let present = whole.array()?.clone();
        whole.rebind(py, before.then(&view).write(operation, present, values, is_pinned)?)?;
        whole.with_links(|links| links.root.writes += 1);
        Ok(())
    }

    fn rebind(&self, py: Python, value: Array) -> Result<()> {
        self.sparse_owner(py).map_or(Ok(()), |sparse| sparse.follow(py, self, &value))?;
        let revisions = &self.root(py).aliasing.0.revisions;
        revisions.set(revisions.get().wrapping_add(1).max(1));
        HAS_REBOUND.store(true, Relaxed);
        let was_row_major = self.array.0.borrow().as_ref().is_some_and(is_row_major);
        self.with_links(|links| {
            links.root.is_row_major.get_or_insert(was_row_major);
            links.next = Some(value);
        });
        self.aliasing.0.seen.set(revisions.get());
        Ok(())
    }

    /// Gives an array that owns its memory the `value` that it has on another path through a scripted
    /// function, on which it may be written to.
    pub(crate) fn restore(&self, py: Python, value: Array) -> Result<()> {
        self.aliasing.0.made.set(clock());
        self.rebind(py, value)
    }

    /// Makes every write to it go in place.
    pub(crate) fn pin_writes(&self) {
        self.with_links(|links| links.root.is_pinned = true);
    }

    /// How often it has been written to by rebinding.
    pub(crate) fn write_count(&self) -> u32 {
        self.aliasing.0.links.borrow().as_ref().map_or(0, |links| links.root.writes)
    }
}
