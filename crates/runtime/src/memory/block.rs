//! Aligned blocks of memory from the global allocator.

use std::alloc;
use std::ptr::NonNull;

/// The alignment of all memory that polyad allocates: a cache line, and the widest vector.
pub const ALIGNMENT: usize = 64;

/// The alignment asked of the allocator. Larger ones take its slow path and cannot get lazily
/// zeroed pages, so blocks are over-allocated and aligned by hand.
pub(super) const NATURAL_ALIGNMENT: usize = 16;

const HUGE_PAGE: usize = 2 << 20;

/// Names one state of one buffer's bytes, so that its block can be recognised in the pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Stamp {
    pub buffer: u64,
    pub version: usize,
}

/// Initialised bytes with one owner.
///
/// Invariant P1: `data` is aligned to [`ALIGNMENT`], and points to `capacity` initialised bytes
/// inside the allocation at `base`, which the block owns.
pub struct Block {
    base: NonNull<u8>,
    allocation: alloc::Layout,
    data: NonNull<u8>,
    capacity: usize,
    /// While the block is in a cache, what it still holds.
    pub(super) stamp: Option<Stamp>,
}

// SAFETY: by P1 a block is plain memory with one owner.
unsafe impl Send for Block {}
// SAFETY: a shared block gives out only a raw pointer.
unsafe impl Sync for Block {}

impl Block {
    /// `capacity` zeros, of which the first `len` are about to be used.
    pub(super) fn zeroed(len: usize, capacity: usize) -> Option<Self> {
        let alignment = if len >= HUGE_PAGE { HUGE_PAGE } else { ALIGNMENT };
        let padded = capacity.checked_add(alignment)?;
        let allocation = alloc::Layout::from_size_align(padded, NATURAL_ALIGNMENT).ok()?;
        // SAFETY: the size is not zero. Zeros are free here: fresh pages come zeroed.
        let base = NonNull::new(unsafe { alloc::alloc_zeroed(allocation) })?;
        // SAFETY: the padding leaves room to align.
        let data = unsafe { base.add(base.addr().get().wrapping_neg() % alignment) };
        #[cfg(target_os = "linux")]
        if len >= HUGE_PAGE {
            // SAFETY: the range is page-aligned and ours. It is only advice, so failure is
            // harmless.
            unsafe {
                libc::madvise(data.as_ptr().cast(), len - len % HUGE_PAGE, libc::MADV_HUGEPAGE)
            };
        }
        Some(Self { base, allocation, data, capacity, stamp: None })
    }

    /// The first byte.
    #[inline(always)]
    pub fn data(&self) -> NonNull<u8> {
        self.data
    }

    pub(super) fn capacity(&self) -> usize {
        self.capacity
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: P1.
        unsafe { alloc::dealloc(self.base.as_ptr(), self.allocation) }
    }
}
