//! The allocations that every array needs: its layout, its buffer's header, and a few elements.
//!
//! An operation on small arrays makes and frees several of these, and the global allocator would
//! take as long as all the rest of it. So each thread keeps a few freed blocks of each size.

use std::alloc;
use std::cell::Cell;
use std::ptr::NonNull;

use super::block::NATURAL_ALIGNMENT;

/// The sizes that are kept are the multiples of this, up to `SIZES` times it.
const STEP: usize = 64;
const SIZES: usize = 20;

/// The most blocks of one size that a thread keeps.
const MOST_KEPT: usize = 16;

/// The start of a freed block.
#[derive(Clone, Copy)]
struct Link {
    next: Option<NonNull<Link>>,
    /// The length of the list from here on.
    len: usize,
}

/// Invariant F1: the list at `index` owns blocks that were allocated with `layout_of(index)`.
struct FreeLists([Cell<Option<NonNull<Link>>>; SIZES]);

thread_local!(static FREE: FreeLists = const { FreeLists([const { Cell::new(None) }; SIZES]) });

#[inline]
fn index_for(len: usize) -> usize {
    len.saturating_sub(1) / STEP
}

fn layout_of(index: usize) -> Option<alloc::Layout> {
    alloc::Layout::from_size_align((index + 1).checked_mul(STEP)?, NATURAL_ALIGNMENT).ok()
}

/// At least `len` uninitialised bytes, aligned to 16. `None` if the system refuses them.
#[inline]
pub fn allocate(len: usize) -> Option<NonNull<u8>> {
    #[inline(never)]
    fn from_allocator(index: usize) -> Option<NonNull<u8>> {
        // SAFETY: the size is not zero.
        NonNull::new(unsafe { alloc::alloc(layout_of(index)?) })
    }
    let index = index_for(len);
    let kept = FREE.try_with(|free| free.pop(index));
    kept.ok().flatten().or_else(|| from_allocator(index))
}

/// Frees a block, on any thread.
///
/// # Safety
/// `block` came from [`allocate`] with this `len`, and is not used again.
#[inline]
pub unsafe fn free(block: NonNull<u8>, len: usize) {
    let index = index_for(len);
    // SAFETY: the caller's promise. The lists are gone only while the thread is ending.
    unsafe {
        if FREE.try_with(|free| free.push(index, block)) != Ok(true) {
            to_allocator(index, block);
        }
    }
}

/// # Safety
/// `block` was allocated with `layout_of(index)`, and is not used again.
#[inline(never)]
unsafe fn to_allocator(index: usize, block: NonNull<u8>) {
    // SAFETY: the caller's promise.
    unsafe { alloc::dealloc(block.as_ptr(), layout_of(index).expect("it was allocated")) }
}

impl FreeLists {
    #[inline]
    fn pop(&self, index: usize) -> Option<NonNull<u8>> {
        let head = self.0.get(index)?;
        let block = head.get()?;
        // SAFETY: F1, and `push` wrote the link.
        head.set(unsafe { block.as_ref() }.next);
        Some(block.cast())
    }

    /// Returns whether there was room.
    ///
    /// # Safety
    /// As for [`to_allocator`].
    #[inline]
    unsafe fn push(&self, index: usize, block: NonNull<u8>) -> bool {
        let Some(head) = self.0.get(index) else { return false };
        // SAFETY: as in `pop`.
        let len = head.get().map_or(0, |first| unsafe { first.as_ref() }.len);
        if len == MOST_KEPT {
            return false;
        }
        // SAFETY: the block is ours now, and is large and aligned enough for a link.
        unsafe { block.cast().write(Link { next: head.get(), len: len + 1 }) };
        head.set(Some(block.cast()));
        true
    }
}

impl Drop for FreeLists {
    fn drop(&mut self) {
        for index in 0..SIZES {
            while let Some(block) = self.pop(index) {
                // SAFETY: F1.
                unsafe { to_allocator(index, block) };
            }
        }
    }
}
