//! The count of live bytes, its peak and its limit.
//!
//! The live bytes are a shared count plus each thread's tally of small allocations.
//! The peak overlooks what other threads have in their tallies, which is at most `MOST_TALLIED` each.

use std::fmt;
use std::sync::atomic::{AtomicIsize, AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::tally;

const MOST_TALLIED: usize = 16 << 10;

/// It may be negative, if one thread frees what another still has in its tally.
static SHARED_BYTES: AtomicIsize = AtomicIsize::new(0);
static SHARED_BUFFERS: AtomicU64 = AtomicU64::new(0);
static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);

/// The peak since [`take_recent_peak`] last ran, and the peak before that.
static RECENT_PEAK: AtomicUsize = AtomicUsize::new(0);
static EARLIER_PEAK: AtomicUsize = AtomicUsize::new(0);

/// A request for memory that was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum OutOfMemory {
    /// With `live` bytes in use, `bytes` more would have passed the limit.
    Limit { bytes: usize, live: usize },
    /// The system refused `bytes`.
    System { bytes: usize },
}

/// The result of work that fails only if its memory is refused.
pub type Result<T = (), E = OutOfMemory> = std::result::Result<T, E>;

impl OutOfMemory {
    /// What the user can do about it.
    pub fn fix(self) -> &'static str {
        match self {
            Self::Limit { .. } => "drop some arrays, or raise the limit with `memory.set_limit`",
            Self::System { .. } => "work on smaller pieces",
        }
    }
}

impl fmt::Display for OutOfMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Limit { bytes, live } => {
                write!(f, "{bytes} bytes on top of {live} live would pass the limit")?;
                limit().map_or(Ok(()), |limit| write!(f, " of {limit}"))
            }
            Self::System { bytes } => write!(f, "the system refused {bytes} bytes"),
        }
    }
}

impl std::error::Error for OutOfMemory {}

/// The bytes that arrays and scratch hold now.
pub fn live_bytes() -> usize {
    (SHARED_BYTES.load(Relaxed) + tallied_bytes()).max(0) as usize
}

fn tallied_bytes() -> isize {
    tally::all().iter().map(|tally| tally.bytes.load(Relaxed)).sum()
}

/// How many buffers have been [noted](note_buffer).
pub fn buffers() -> u64 {
    let tallied: u64 = tally::all().iter().map(|tally| tally.buffers.load(Relaxed)).sum();
    SHARED_BUFFERS.load(Relaxed) + tallied
}

/// Counts a new buffer.
#[inline]
pub fn note_buffer() {
    match tally::own() {
        Some(tally) => tally.buffers.store(tally.buffers.load(Relaxed) + 1, Relaxed),
        None => _ = SHARED_BUFFERS.fetch_add(1, Relaxed),
    }
}

/// The most bytes that were ever live at once.
pub fn peak_bytes() -> usize {
    EARLIER_PEAK.load(Relaxed).max(RECENT_PEAK.load(Relaxed))
}

/// The most bytes that were live at once since the last call.
pub fn take_recent_peak() -> usize {
    let recent = RECENT_PEAK.swap(live_bytes(), Relaxed);
    EARLIER_PEAK.fetch_max(recent, Relaxed);
    recent
}

/// The limit on live bytes, if one is set.
#[inline]
pub fn limit() -> Option<usize> {
    Some(LIMIT.load(Relaxed)).filter(|&bytes| bytes != usize::MAX)
}

/// Sets the limit on live bytes; `None` lifts it.
pub fn set_limit(bytes: Option<usize>) {
    LIMIT.store(bytes.unwrap_or(usize::MAX), Relaxed);
}

/// How many more bytes the limit allows.
pub fn headroom() -> usize {
    LIMIT.load(Relaxed).saturating_sub(live_bytes())
}

/// Counts `bytes` as live and calls `allocate`, unless that would pass the limit. If `allocate`
/// succeeds, the bytes stay counted until they are [refunded](refund).
#[inline]
pub fn charge<T, E: From<OutOfMemory>>(
    bytes: usize,
    allocate: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    if bytes <= MOST_TALLIED && limit().is_none() {
        return allocate().inspect(|_| charge_ignoring_limit(bytes));
    }
    let live = reserve(bytes)?;
    let memory = allocate().inspect_err(|_| refund(bytes))?;
    update_peak(live);
    Ok(memory)
}

/// Counts `bytes` as live if the limit allows, and returns the new total.
fn reserve(bytes: usize) -> Result<usize> {
    let (limit, tallied) = (limit(), tallied_bytes());
    let live = |shared: isize| shared.saturating_add(tallied).max(0) as usize;
    let fits = |&shared: &isize| limit.is_none_or(|limit| live(shared) <= limit);
    let charged = |shared: isize| shared.checked_add_unsigned(bytes).filter(fits);
    match SHARED_BYTES.fetch_update(Relaxed, Relaxed, charged) {
        Ok(before) => Ok(live(before) + bytes),
        Err(shared) if limit.is_some() => Err(OutOfMemory::Limit { bytes, live: live(shared) }),
        Err(_) => Err(OutOfMemory::System { bytes }),
    }
}

/// Counts `bytes` of memory that exists as live, even if that passes the limit.
#[inline]
pub fn charge_ignoring_limit(bytes: usize) {
    update_peak(add(bytes as isize).max(0) as usize);
}

/// Stops counting `bytes` that were charged.
#[inline]
pub fn refund(bytes: usize) {
    add(-(bytes as isize));
}

/// Returns the live bytes, but for those in other threads' tallies.
#[inline]
fn add(change: isize) -> isize {
    let tally = tally::own();
    let unshared = tally.map_or(0, |tally| tally.bytes.load(Relaxed)) + change;
    match tally {
        Some(tally) if unshared.unsigned_abs() <= MOST_TALLIED => {
            tally.bytes.store(unshared, Relaxed);
            SHARED_BYTES.load(Relaxed) + unshared
        }
        _ => {
            tally.inspect(|tally| tally.bytes.store(0, Relaxed));
            SHARED_BYTES.fetch_add(unshared, Relaxed) + unshared
        }
    }
}

#[inline]
fn update_peak(live: usize) {
    if live > RECENT_PEAK.load(Relaxed) {
        RECENT_PEAK.fetch_max(live, Relaxed);
    }
}
