//! Counting live bytes, limiting them, and watching their peak.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use polyad_runtime::fork::{Guard, Lock};

use super::pool;
use crate::{Result, accelerator, bail};

static LIVE: AtomicUsize = AtomicUsize::new(0);
pub(super) static GPU_BYTES: AtomicUsize = AtomicUsize::new(0);
static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);
static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);

/// The peak since `settle` last ran. Allocation updates only this, so that it takes no lock.
static RECENT_PEAK: AtomicUsize = AtomicUsize::new(0);
static PROCESS_PEAK: AtomicUsize = AtomicUsize::new(0);
static WORKSPACE_PEAKS: Lock<Vec<Arc<AtomicUsize>>> = Lock::new(Vec::new());

/// The state of the memory that polyad allocated for arrays, on all devices together.
///
/// Memory that arrived from elsewhere, such as a `Vec` or a NumPy array, is not counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Bytes that arrays hold now.
    pub live_bytes: usize,
    /// How many of those are on GPUs.
    pub gpu_bytes: usize,
    /// The most bytes that arrays ever held at once.
    pub peak_bytes: usize,
    /// Bytes of freed blocks that are kept for reuse.
    pub cached_bytes: usize,
    /// Buffers handed out so far.
    pub allocations: u64,
}

/// The memory figures of the whole process.
#[doc(alias = "bytesAllocated", alias = "getMemoryManager")]
pub fn stats() -> Stats {
    let cached_on_gpus: usize = accelerator::opened().iter().map(|gpu| gpu.cached_bytes()).sum();
    Stats {
        live_bytes: live_bytes(),
        gpu_bytes: GPU_BYTES.load(Relaxed),
        peak_bytes: peak_bytes(),
        cached_bytes: pool::cached_bytes() + cached_on_gpus,
        allocations: ALLOCATIONS.load(Relaxed),
    }
}

pub(super) fn peak_bytes() -> usize {
    PROCESS_PEAK.load(Relaxed).max(RECENT_PEAK.load(Relaxed))
}

/// Gives the freed blocks that are kept for reuse back to the system, and to each GPU.
pub fn trim() {
    pool::shrink_to(0);
    accelerator::opened().iter().for_each(|gpu| gpu.trim());
}

/// Makes any operation fail that would take the live bytes past `bytes`; `None` lifts the limit.
pub fn set_limit(bytes: Option<usize>) {
    LIMIT.store(bytes.unwrap_or(usize::MAX), Relaxed);
    pool::shrink_to(headroom());
}

/// The limit on live bytes, if one is set.
pub fn limit() -> Option<usize> {
    Some(LIMIT.load(Relaxed)).filter(|&bytes| bytes != usize::MAX)
}

fn live_bytes() -> usize {
    LIVE.load(Relaxed)
}

/// What the limit leaves for the cache.
pub(super) fn headroom() -> usize {
    LIMIT.load(Relaxed).saturating_sub(live_bytes())
}

/// Counts `bytes` as live while `allocate` runs, and for good if it succeeds.
#[inline]
pub(super) fn charge<T>(bytes: usize, allocate: impl FnOnce() -> Result<T>) -> Result<T> {
    let limit = LIMIT.load(Relaxed);
    let within_limit = |live: usize| live.checked_add(bytes).filter(|&total| total <= limit);
    let Ok(before) = LIVE.fetch_update(Relaxed, Relaxed, within_limit) else {
        bail!(
            Memory, "allocate", "{bytes} bytes on top of {} live would pass the limit of {limit}",
            live_bytes(); "drop some arrays, or raise the limit with `memory.set_limit`"
        );
    };
    let memory = allocate().inspect_err(|_| refund(bytes))?;
    note_allocation(before + bytes);
    Ok(memory)
}

/// Counts `bytes` as live, even if that passes the limit.
#[inline]
pub(super) fn overdraw(bytes: usize) {
    note_allocation(LIVE.fetch_add(bytes, Relaxed) + bytes);
}

#[inline]
fn note_allocation(live: usize) {
    if live > RECENT_PEAK.load(Relaxed) {
        RECENT_PEAK.fetch_max(live, Relaxed);
    }
    ALLOCATIONS.fetch_add(1, Relaxed);
}

#[inline]
pub(super) fn refund(bytes: usize) {
    LIVE.fetch_sub(bytes, Relaxed);
}

/// Hands the recent peak to everyone who watches it, and starts a new period.
fn settle() -> Guard<'static, Vec<Arc<AtomicUsize>>> {
    let peaks = WORKSPACE_PEAKS.lock();
    let recent = RECENT_PEAK.swap(live_bytes(), Relaxed);
    for peak in peaks.iter().map(|peak| &**peak).chain([&PROCESS_PEAK]) {
        peak.fetch_max(recent, Relaxed);
    }
    peaks
}

/// A stretch of work during which freed blocks are kept for reuse. See [`workspace`].
#[derive(Debug)]
#[must_use = "the workspace ends when this is dropped"]
pub struct Workspace {
    baseline: usize,
    peak: Arc<AtomicUsize>,
}

/// Opens a workspace, which lasts until it is dropped.
///
/// Meanwhile the cache of freed blocks may outgrow its usual bound by as much as arrays have ever
/// held, so a loop over large temporaries asks the system for memory only once. When the last
/// workspace ends, the cache is given back. Arrays that outlive it stay valid.
///
/// ```
/// # use polyad::{memory, prelude::*};
/// let workspace = memory::workspace();
/// Array::ones(&[1000], DType::F64)?.sum(..)?;
/// assert!(workspace.peak_bytes() >= 8000 && memory::stats().peak_bytes >= 8000);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "ResourceScope", alias = "getWorkspaceManager")]
pub fn workspace() -> Workspace {
    let mut open = settle();
    let baseline = live_bytes();
    let peak = Arc::new(AtomicUsize::new(baseline));
    open.push(Arc::clone(&peak));
    pool::keep_more(true);
    Workspace { baseline, peak }
}

impl Workspace {
    /// How far the process's live bytes have risen, at most, since the workspace opened.
    pub fn peak_bytes(&self) -> usize {
        drop(settle());
        self.peak.load(Relaxed) - self.baseline
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let mut open = settle();
        open.retain(|peak| !Arc::ptr_eq(peak, &self.peak));
        if open.is_empty() {
            pool::keep_more(false);
            // Trimming may wait for a GPU.
            drop(open);
            trim();
        }
    }
}
