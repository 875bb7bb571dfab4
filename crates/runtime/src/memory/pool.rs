//! Bounded caches of freed blocks.
//!
//! The system hands out large blocks as untouched pages, and faulting those in costs several times
//! as much as an addition that fills them. A recycled block has no faults left to take.
//!
//! Arrays and the largest scratch share one cache. Other scratch goes to a cache for each thread,
//! so that threads do not compete for a lock, and a reused block is still in its core's cache.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, TryLockError};

use super::accounts;
use super::block::{Block, Stamp};

/// Smaller arrays come from [`small`](super::small) or the allocator, which need no lock.
pub const SMALLEST_BLOCK: usize = 32 << 10;
/// Zeroing a recycled block beats faulting in a fresh one, unless most of it is never touched, as
/// is likely for a very large array of zeros.
const LARGEST_REZEROED: usize = 64 << 20;
/// Larger scratch uses the shared cache.
const LARGEST_PER_THREAD: usize = 4 << 20;

/// The most bytes and blocks that a cache keeps. Few blocks keep the search for one short.
const SHARED_BYTES: usize = 1 << 30;
const SHARED_BLOCKS: usize = 256;
const THREAD_BYTES: usize = 64 << 20;
const THREAD_BLOCKS: usize = 32;

static SHARED: Cache = Cache::new();
/// These are not thread-locals, so that any thread can count and empty them.
static PER_THREAD: [Cache; 128] = [const { Cache::new() }; 128];
static KEEP_MORE: AtomicBool = AtomicBool::new(false);

/// Aligned so that two threads' caches never share a pair of cache lines.
#[repr(align(128))]
struct Cache {
    /// Oldest first.
    blocks: Mutex<VecDeque<Block>>,
    bytes: AtomicUsize,
}

/// At least `len` bytes: zeros if `zeroed`, else whatever their last user left. `len` must be at
/// least [`SMALLEST_BLOCK`].
pub fn take(len: usize, zeroed: bool) -> Option<Block> {
    let capacity = size_class(len)?;
    if (!zeroed || len <= LARGEST_REZEROED)
        && let Some(block) = SHARED.take(|block| block.capacity() == capacity)
    {
        if zeroed {
            // SAFETY: P1, and `len <= capacity`.
            unsafe { block.data().write_bytes(0, len) };
        }
        return Some(block);
    }
    allocate(len)
}

/// The block that was recycled with this `stamp`, untouched since, if the cache still has it.
pub fn take_stamped(stamp: Stamp) -> Option<Block> {
    SHARED.take(|block| block.stamp == Some(stamp))
}

/// Keeps `block` for reuse if there is room, at the expense of older blocks.
pub fn recycle(mut block: Block, stamp: Option<Stamp>) {
    block.stamp = stamp;
    let extra = if KEEP_MORE.load(Relaxed) { accounts::peak_bytes() } else { 0 };
    SHARED.keep(block, SHARED_BYTES.saturating_add(extra), SHARED_BLOCKS);
}

/// As [`take`], for scratch. A kernel's requests vary in size, so any block that is large enough
/// will do.
pub(super) fn take_scratch(len: usize) -> Option<Block> {
    if len > LARGEST_PER_THREAD {
        return take(len, false);
    }
    thread_cache().take(|block| block.capacity() >= len).or_else(|| allocate(len))
}

/// As [`recycle`], for a block from [`take_scratch`].
pub(super) fn recycle_scratch(block: Block) {
    if block.capacity() > LARGEST_PER_THREAD {
        return recycle(block, None);
    }
    thread_cache().keep(block, THREAD_BYTES, THREAD_BLOCKS);
}

/// Frees cached blocks until at most `bytes` remain.
pub fn shrink_to(mut bytes: usize) {
    for cache in caches() {
        if cache.bytes.load(Relaxed) > bytes {
            drop(cache.lock().map(|mut blocks| cache.evict(&mut blocks, bytes, usize::MAX)));
        }
        bytes = bytes.saturating_sub(cache.bytes.load(Relaxed));
    }
}

/// The bytes in all the caches.
pub fn cached_bytes() -> usize {
    caches().map(|cache| cache.bytes.load(Relaxed)).sum()
}

/// While `more` is set, the shared cache may exceed its bound by the peak of the live bytes.
pub fn keep_more(more: bool) {
    KEEP_MORE.store(more, Relaxed);
}

/// Rounds `len` up to one of eight sizes in each doubling, which wastes at most an eighth.
fn size_class(len: usize) -> Option<usize> {
    len.checked_next_multiple_of(1 << (len.ilog2() - 3))
}

/// A new block of zeros. Cached blocks are freed if the limit or the system needs their room.
pub(super) fn allocate(len: usize) -> Option<Block> {
    let capacity = size_class(len)?;
    if accounts::limit().is_some() {
        shrink_to(accounts::headroom());
    }
    Block::zeroed(len, capacity).or_else(|| {
        shrink_to(0);
        Block::zeroed(len, capacity)
    })
}

fn caches() -> impl Iterator<Item = &'static Cache> {
    PER_THREAD.iter().chain([&SHARED])
}

/// Threads are given the caches in rotation, so several share one if there are very many.
fn thread_cache() -> &'static Cache {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    thread_local! {
        static INDEX: usize = NEXT.fetch_add(1, Relaxed) % PER_THREAD.len();
    }
    &PER_THREAD[INDEX.with(|&index| index)]
}

impl Cache {
    const fn new() -> Self {
        Self { blocks: Mutex::new(VecDeque::new()), bytes: AtomicUsize::new(0) }
    }

    /// Gives up if the cache stays locked: after a fork, the thread that holds it may not exist.
    fn lock(&self) -> Option<MutexGuard<'_, VecDeque<Block>>> {
        (0..100).find_map(|_| match self.blocks.try_lock() {
            Ok(blocks) => Some(blocks),
            Err(TryLockError::Poisoned(after_panic)) => Some(after_panic.into_inner()),
            Err(TryLockError::WouldBlock) => {
                std::thread::yield_now();
                None
            }
        })
    }

    /// Only the holder of the lock changes the bytes, so this need not be one atomic step.
    fn count(&self, change: isize) {
        self.bytes.store(self.bytes.load(Relaxed).wrapping_add_signed(change), Relaxed);
    }

    /// The newest block that `fits`, as it is the likeliest to be in the CPU's cache.
    fn take(&self, fits: impl Fn(&Block) -> bool) -> Option<Block> {
        let mut blocks = self.lock()?;
        let newest = blocks.iter().rposition(fits)?;
        self.count(-(blocks[newest].capacity() as isize));
        blocks.remove(newest)
    }

    fn keep(&self, block: Block, max_bytes: usize, max_blocks: usize) {
        if let Some(room) = max_bytes.checked_sub(block.capacity())
            && let Some(mut blocks) = self.lock()
            && blocks.try_reserve(1).is_ok()
        {
            let evicted = self.evict(&mut blocks, room, max_blocks - 1);
            self.count(block.capacity() as isize);
            blocks.push_back(block);
            // Unmapping is slow, so unlock first.
            drop((blocks, evicted));
        }
    }

    /// Removes the oldest `blocks` until at most `bytes` and at most `count` blocks remain.
    fn evict(&self, blocks: &mut VecDeque<Block>, bytes: usize, count: usize) -> Vec<Block> {
        let next = || {
            let is_over = self.bytes.load(Relaxed) > bytes || blocks.len() > count;
            let oldest = is_over.then(|| blocks.pop_front())??;
            self.count(-(oldest.capacity() as isize));
            Some(oldest)
        };
        std::iter::from_fn(next).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_keeps_a_bounded_amount_of_scratch() {
        for (len, kept) in [(1 << 17, 32 << 17), (LARGEST_PER_THREAD, THREAD_BYTES)] {
            let cache = Cache::new();
            (0..40).for_each(|_| cache.keep(allocate(len).unwrap(), THREAD_BYTES, THREAD_BLOCKS));
            assert_eq!(cache.bytes.load(Relaxed), kept, "blocks of {len}");
        }
    }
}
