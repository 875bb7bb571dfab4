//! Counters that each thread has to itself, so that a small array is counted without an atomic
//! read-modify-write, and threads do not compete for one cache line.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicU64, AtomicUsize};

/// Only the thread that has leased it writes to it, but any thread may read it. A thread that ends
/// leaves its counts to the next.
#[repr(align(128))]
pub(super) struct Tally {
    is_leased: AtomicBool,
    /// Bytes that were allocated, less those that were freed, and are not yet in the shared count.
    pub(super) bytes: AtomicIsize,
    pub(super) buffers: AtomicU64,
}

/// Any further threads use the shared counters.
static TALLIES: [Tally; 128] = [const {
    Tally {
        is_leased: AtomicBool::new(false),
        bytes: AtomicIsize::new(0),
        buffers: AtomicU64::new(0),
    }
}; _];

/// How many of the tallies have ever been leased.
static USED: AtomicUsize = AtomicUsize::new(0);

struct Lease(Option<&'static Tally>);

thread_local!(static LEASE: Lease = Lease::take());

impl Lease {
    fn take() -> Self {
        let index = TALLIES.iter().position(|tally| !tally.is_leased.swap(true, Acquire));
        Self(index.map(|index| {
            USED.fetch_max(index + 1, Relaxed);
            &TALLIES[index]
        }))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.inspect(|tally| tally.is_leased.store(false, Release));
    }
}

/// This thread's tally, if it has one.
#[inline]
pub(super) fn own() -> Option<&'static Tally> {
    LEASE.try_with(|lease| lease.0).ok().flatten()
}

/// Every tally that may hold a count.
pub(super) fn all() -> &'static [Tally] {
    &TALLIES[..USED.load(Relaxed)]
}
