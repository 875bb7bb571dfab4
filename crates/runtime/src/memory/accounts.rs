//! The count of live bytes, its peak and its limit.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static LIVE: AtomicUsize = AtomicUsize::new(0);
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
    LIVE.load(Relaxed)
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
    let limit = LIMIT.load(Relaxed);
    let within_limit = |live: usize| live.checked_add(bytes).filter(|&total| total <= limit);
    let before = LIVE
        .fetch_update(Relaxed, Relaxed, within_limit)
        .map_err(|live| OutOfMemory::Limit { bytes, live })?;
    let memory = allocate().inspect_err(|_| refund(bytes))?;
    update_peak(before + bytes);
    Ok(memory)
}

/// Counts `bytes` as live, even if that passes the limit.
#[inline]
pub fn charge_ignoring_limit(bytes: usize) {
    update_peak(LIVE.fetch_add(bytes, Relaxed) + bytes);
}

/// Stops counting `bytes` that were charged.
#[inline]
pub fn refund(bytes: usize) {
    LIVE.fetch_sub(bytes, Relaxed);
}

#[inline]
fn update_peak(live: usize) {
    if live > RECENT_PEAK.load(Relaxed) {
        RECENT_PEAK.fetch_max(live, Relaxed);
    }
}
