//! What a function reads from outside while `jit` traces it.
//!
//! A program holds such values as constants, but in Python anything may be written to later. So
//! each read leaves a [`Guard`], and the program is used only for as long as all of those hold.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use polyad::{Array, Layout};
use polyad_array::raw;
use polyad_trace::raw::{clock, has_same_bits, snapshot};

/// The watches that are open on any thread.
static OPEN: AtomicUsize = AtomicUsize::new(0);

thread_local!(static WATCHES: RefCell<Vec<Watch>> = const { RefCell::new(Vec::new()) });

struct Watch {
    /// What is made after this time, by the traces' clock, is the function's own.
    since: u64,
    guards: Guards,
}

/// Guards, by the address and layout of the guarded object. Each has that object's creation time.
#[derive(Clone, Default)]
pub(crate) struct Guards(HashMap<(usize, Layout), (Guard, u64)>);

#[derive(Clone)]
enum Guard {
    /// Memory that only polyad writes to, and its version.
    Private(Array, usize),
    /// Memory that another library can write to, and a copy.
    Shared(Array, Array),
    Revision(Revision, usize),
}

/// Counts the changes to an object whose arrays can be replaced.
#[derive(Clone, Default)]
pub(crate) struct Revision(Arc<AtomicUsize>);

#[inline]
pub(crate) fn is_on() -> bool {
    OPEN.load(Relaxed) > 0
}

/// What `trace` gives, and guards for what it read.
pub(crate) fn watching<T>(trace: impl FnOnce() -> T) -> (T, Guards) {
    /// Closes the watch, after a panic too.
    struct Closing(usize);

    impl Drop for Closing {
        fn drop(&mut self) {
            OPEN.fetch_sub(1, Relaxed);
            drop(WATCHES.with_borrow_mut(|watches| watches.split_off(self.0)));
        }
    }

    // The trace has just moved the clock on.
    let watch = Watch { since: clock() - 1, guards: Guards::default() };
    let _closing = Closing(WATCHES.with_borrow(Vec::len));
    WATCHES.with_borrow_mut(|watches| watches.push(watch));
    OPEN.fetch_add(1, Relaxed);
    let result = trace();
    (result, WATCHES.with_borrow_mut(Vec::pop).expect("watches close in order").guards)
}

/// Adds a guard to the innermost watch, unless it has one or the object was `made` inside it.
fn note(
    made: u64,
    place: (usize, Layout),
    guard: impl FnOnce() -> polyad::Result<Guard>,
) -> polyad::Result<()> {
    let is_needed = |watch: &Watch| made <= watch.since && !watch.guards.0.contains_key(&place);
    if WATCHES.with_borrow(|watches| watches.last().is_some_and(is_needed)) {
        let guard = guard()?;
        WATCHES
            .with_borrow_mut(|watches| watches.last_mut()?.guards.0.insert(place, (guard, made)));
    }
    Ok(())
}

/// Notes a read of `array`, whose memory was `made` at that time by the traces' clock.
#[cold]
pub(crate) fn note_read(array: &Array, made: u64) -> polyad::Result<()> {
    let Some(dense) = raw::as_dense(array).filter(|dense| !dense.buffer().is_sealed()) else {
        return Ok(());
    };
    let address = dense.buffer().data().addr();
    match dense.buffer().version() {
        Some(version) => {
            note(made, (address, Layout::scalar()), || Ok(Guard::Private(array.clone(), version)))
        }
        None => note(made, (address, array.layout().clone()), || {
            let distinct = raw::without_repeats(array)?;
            Ok(Guard::Shared(distinct.clone(), snapshot(distinct)?))
        }),
    }
}

impl Revision {
    pub(crate) fn advance(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    /// Notes a read of the object, which was `made` at that time.
    #[inline]
    pub(crate) fn note_read(&self, made: u64) {
        if is_on() {
            let guard = || Ok(Guard::Revision(self.clone(), self.0.load(Relaxed)));
            note(made, (Arc::as_ptr(&self.0).addr(), Layout::scalar()), guard)
                .expect("it cannot fail");
        }
    }
}

impl Guard {
    fn holds(&self) -> bool {
        match self {
            Self::Private(array, version) => {
                raw::as_dense(array).and_then(|dense| dense.buffer().version()) == Some(*version)
            }
            Self::Shared(array, copy) if lie_alike(array, copy) => {
                has_same_bits(array, copy).unwrap_or(false)
            }
            Self::Shared(array, copy) => {
                array.copy().and_then(|now| has_same_bits(&now, copy)).unwrap_or(false)
            }
            Self::Revision(revision, seen) => revision.0.load(Relaxed) == *seen,
        }
    }
}

/// Whether the strides agree, as those of a packed array and its copy do.
fn lie_alike(a: &Array, b: &Array) -> bool {
    a.layout().non_unit_axes().all(|axis| a.strides()[axis] == b.strides()[axis])
}

impl Guards {
    #[inline]
    pub(crate) fn hold(&self) -> bool {
        self.0.values().all(|(guard, _)| guard.holds())
    }

    pub(crate) fn extend(&mut self, others: &Self) {
        self.0.extend(others.0.iter().map(|(place, guard)| (place.clone(), guard.clone())));
    }

    /// Adds the guards to the innermost watch, whose program is about to inline theirs.
    #[inline]
    pub(crate) fn hand_on(&self) {
        for (place, (guard, made)) in self.0.iter().take_while(|_| is_on()) {
            note(*made, place.clone(), || Ok(guard.clone())).expect("it cannot fail");
        }
    }
}
