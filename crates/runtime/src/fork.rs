//! Shared state that a forked child can go on using.
//!
//! A child has only the thread that forked, so a lock that another thread held would stay locked
//! for ever. Brief work therefore takes a [`Lock`], and a fork waits until that is released. Long
//! work records the [`generation`] in which it began, so that a child can recognise work that was
//! started in its parent and will never finish.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

static GENERATION: AtomicUsize = AtomicUsize::new(0);
/// How many threads are in a critical section.
static IN_SECTION: AtomicUsize = AtomicUsize::new(0);
/// How many forks are waiting or under way.
static FORKS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// How many critical sections this thread is in.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// A number that is greater in a forked child than in its parent.
#[inline]
pub fn generation() -> usize {
    watch_for_forks();
    GENERATION.load(SeqCst)
}

#[inline]
fn watch_for_forks() {
    #[cfg(unix)]
    {
        // Not a `Once`, which a child could inherit half done. Registering twice does no harm.
        static IS_WATCHING: std::sync::atomic::AtomicBool =
            std::sync::atomic::AtomicBool::new(false);

        /// One if the forking thread is itself in a critical section, which it must not wait for.
        fn own_section() -> usize {
            DEPTH.get().min(1)
        }
        extern "C" fn before() {
            FORKS.fetch_add(1, SeqCst);
            while IN_SECTION.load(SeqCst) > own_section() {
                std::thread::yield_now();
            }
        }
        extern "C" fn in_parent() {
            FORKS.fetch_sub(1, SeqCst);
        }
        extern "C" fn in_child() {
            FORKS.store(0, SeqCst);
            IN_SECTION.store(own_section(), SeqCst);
            GENERATION.fetch_add(1, SeqCst);
        }

        if !IS_WATCHING.load(SeqCst) {
            // SAFETY: the handlers touch only atomics and a thread-local with no destructor.
            let status =
                unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
            IS_WATCHING.store(status == 0, SeqCst);
        }
    }
}

/// Holds off any fork by another thread. It must end on the thread where it began.
struct CriticalSection(PhantomData<*const ()>);

impl CriticalSection {
    #[inline]
    fn enter() -> Self {
        if DEPTH.replace(DEPTH.get() + 1) == 0 {
            watch_for_forks();
            IN_SECTION.fetch_add(1, SeqCst);
            while FORKS.load(SeqCst) > 0 {
                IN_SECTION.fetch_sub(1, SeqCst);
                while FORKS.load(SeqCst) > 0 {
                    std::thread::yield_now();
                }
                IN_SECTION.fetch_add(1, SeqCst);
            }
        }
        Self(PhantomData)
    }
}

impl Drop for CriticalSection {
    #[inline]
    fn drop(&mut self) {
        if DEPTH.replace(DEPTH.get() - 1) == 1 {
            IN_SECTION.fetch_sub(1, SeqCst);
        }
    }
}

/// A mutex that a child never inherits locked, and that a panic does not poison.
///
/// Hold it briefly, and never while waiting for another thread or for Python's lock: the thread
/// that forks may be holding that.
#[derive(Debug, Default)]
pub struct Lock<T>(Mutex<T>);

/// The value of a [`Lock`], until this is dropped.
pub struct Guard<'a, T> {
    value: MutexGuard<'a, T>,
    /// Dropped after the mutex is unlocked.
    _section: CriticalSection,
}

impl<T> Lock<T> {
    /// An unlocked `value`.
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// Waits for the value.
    #[inline]
    pub fn lock(&self) -> Guard<'_, T> {
        let _section = CriticalSection::enter();
        Guard { value: self.0.lock().unwrap_or_else(PoisonError::into_inner), _section }
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Guard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

/// As [`OnceLock::get_or_init`], but a child never inherits the cell half set. In return, threads
/// that come at once may each call `make`.
#[inline]
pub fn get_or_init<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        // If another thread sets the cell first, our value is dropped outside the critical section.
        let mut made = Some(make());
        let _section = CriticalSection::enter();
        cell.get_or_init(|| made.take().expect("this runs once"))
    })
}
