//! Counting and timing the kernels that run.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use polyad_runtime::fork::Lock;

/// The timings of each open profile, by its number.
type OpenProfiles = BTreeMap<u64, BTreeMap<&'static str, Timing>>;

static OPEN_PROFILES: Lock<OpenProfiles> = Lock::new(BTreeMap::new());
/// Whether any profile is open, so that operations need not take the lock to ask.
static IS_ON: AtomicBool = AtomicBool::new(false);

/// What one operation has cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// Its name.
    pub operation: &'static str,
    /// How many times it ran a kernel.
    pub calls: u64,
    /// How many of those were for a GPU that has no such kernel, and so went through the CPU.
    pub via_host: u64,
    /// The time that they took by the clock, allocation included.
    pub time: Duration,
}

/// A record of the operations that any thread runs, until it is dropped. It prints as a table.
#[derive(Debug)]
#[must_use = "the profile ends when this is dropped"]
pub struct Profile(u64);

/// Starts a [`Profile`].
///
/// An operation that is written in terms of others appears as those, and a view does not appear.
/// While it lasts, each operation on a GPU waits for its work to be done.
///
/// ```
/// # use polyad::prelude::*;
/// let profile = polyad::profile();
/// array![1.0, 2.0].exp()?.exp()?;
/// assert!(profile.timings().iter().any(|row| (row.operation, row.calls) == ("exp", 2)));
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "getInstrumentation")]
pub fn profile() -> Profile {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let (number, mut profiles) = (NEXT.fetch_add(1, Relaxed), OPEN_PROFILES.lock());
    profiles.insert(number, BTreeMap::new());
    IS_ON.store(true, Relaxed);
    Profile(number)
}

impl Profile {
    /// Each operation so far, the most costly first.
    pub fn timings(&self) -> Vec<Timing> {
        let mut timings: Vec<_> = OPEN_PROFILES.lock()[&self.0].values().copied().collect();
        timings.sort_by_key(|timing| Reverse(timing.time));
        timings
    }
}

impl Drop for Profile {
    fn drop(&mut self) {
        let mut profiles = OPEN_PROFILES.lock();
        profiles.remove(&self.0);
        IS_ON.store(!profiles.is_empty(), Relaxed);
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<20} {:>10} {:>12}", "operation", "calls", "time")?;
        let row = |Timing { operation, calls, via_host, time }| {
            write!(f, "\n{operation:<20} {calls:>10} {time:>12.1?}")?;
            if via_host > 0 { write!(f, "  {via_host} via host") } else { Ok(()) }
        };
        self.timings().into_iter().try_for_each(row)
    }
}

/// Runs `kernel`, and adds its time to `operation` in every open profile.
#[inline]
pub fn timed<T>(operation: &'static str, kernel: impl FnOnce() -> T) -> T {
    let _stopwatch = Stopwatch::start(operation);
    kernel()
}

#[inline]
pub(crate) fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

pub(crate) fn note_via_host(operation: &'static str) {
    if is_on() {
        enter(operation, |timing| timing.via_host += 1);
    }
}

fn enter(operation: &'static str, change: impl Fn(&mut Timing)) {
    let unused = Timing { operation, calls: 0, via_host: 0, time: Duration::ZERO };
    OPEN_PROFILES
        .lock()
        .values_mut()
        .for_each(|timings| change(timings.entry(operation).or_insert(unused)));
}

pub(crate) struct Stopwatch(&'static str, Instant);

impl Stopwatch {
    /// One that is running, if any profile is open.
    #[inline]
    pub(crate) fn start(operation: &'static str) -> Option<Self> {
        is_on().then(|| Self(operation, Instant::now()))
    }
}

impl Drop for Stopwatch {
    #[cold]
    fn drop(&mut self) {
        let time = self.1.elapsed();
        enter(self.0, |timing| {
            timing.calls += 1;
            timing.time += time;
        });
    }
}
