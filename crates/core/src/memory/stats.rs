//! Memory statistics, the limit and workspaces, for the CPU and the GPUs together.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use polyad_runtime::fork::{Guard, Lock};
use polyad_runtime::memory::accounts::{self, live_bytes};
use polyad_runtime::memory::pool;

use super::buffer::GPU_BYTES;

/// The pool in which an accelerator keeps freed memory for reuse.
pub trait DevicePool: Sync {
    /// How many bytes it keeps.
    fn cached_bytes(&self) -> usize;
    /// Gives those bytes back to the device.
    fn trim(&self);
}

/// The pool of each open accelerator. Clone the list before a call that may wait for a device.
pub(crate) static DEVICE_POOLS: Lock<Vec<&'static dyn DevicePool>> = Lock::new(Vec::new());

pub(crate) static COPIED_BYTES: AtomicU64 = AtomicU64::new(0);

/// The peak of each open workspace, as of the last `update_peaks`. An allocation updates only the
/// accounts' recent peak, so that it takes no lock.
static WORKSPACE_PEAKS: Lock<Vec<Arc<AtomicUsize>>> = Lock::new(Vec::new());

/// The state of the memory that polyad allocated for arrays and kernels, on all devices together.
///
/// Memory that arrived from elsewhere, such as a `Vec` or a NumPy array, is not counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Bytes that arrays and the scratch memory of running kernels hold now.
    pub live_bytes: usize,
    /// How many of those are on GPUs.
    pub gpu_bytes: usize,
    /// The most bytes that were ever live at once.
    pub peak_bytes: usize,
    /// Bytes of freed blocks that are kept for reuse.
    pub cached_bytes: usize,
    /// How many buffers have been allocated for arrays so far.
    pub allocations: u64,
    /// How many bytes have been copied so far because a write found its array's memory shared.
    pub copied_bytes: u64,
}

/// The memory figures of the whole process.
#[doc(alias = "bytesAllocated", alias = "getMemoryManager")]
pub fn stats() -> Stats {
    let gpus = DEVICE_POOLS.lock().clone();
    let cached_on_gpus: usize = gpus.iter().map(|gpu| gpu.cached_bytes()).sum();
    Stats {
        live_bytes: live_bytes(),
        gpu_bytes: GPU_BYTES.load(Relaxed),
        peak_bytes: accounts::peak_bytes(),
        cached_bytes: pool::cached_bytes() + cached_on_gpus,
        allocations: accounts::buffers(),
        copied_bytes: COPIED_BYTES.load(Relaxed),
    }
}

/// Gives the freed blocks that are kept for reuse back to the system, and to each GPU.
pub fn trim() {
    pool::shrink_to(0);
    let gpus = DEVICE_POOLS.lock().clone();
    gpus.iter().for_each(|gpu| gpu.trim());
}

/// Makes any operation fail that would take the live bytes past `bytes`; `None` lifts the limit.
pub fn set_limit(bytes: Option<usize>) {
    accounts::set_limit(bytes);
    pool::shrink_to(accounts::headroom());
}

/// Brings the peak of each open workspace up to date, and returns those peaks, locked.
fn update_peaks() -> Guard<'static, Vec<Arc<AtomicUsize>>> {
    let peaks = WORKSPACE_PEAKS.lock();
    let recent = accounts::take_recent_peak();
    peaks.iter().for_each(|peak| _ = peak.fetch_max(recent, Relaxed));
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
    let mut open = update_peaks();
    let baseline = live_bytes();
    let peak = Arc::new(AtomicUsize::new(baseline));
    open.push(Arc::clone(&peak));
    pool::keep_more(true);
    Workspace { baseline, peak }
}

impl Workspace {
    /// How far the process's live bytes have risen, at most, since the workspace opened.
    pub fn peak_bytes(&self) -> usize {
        drop(update_peaks());
        self.peak.load(Relaxed) - self.baseline
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let mut open = update_peaks();
        open.retain(|peak| !Arc::ptr_eq(peak, &self.peak));
        if open.is_empty() {
            pool::keep_more(false);
            // Trimming may wait for a GPU.
            drop(open);
            trim();
        }
    }
}
