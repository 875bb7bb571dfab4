//! The working memory of kernels.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::{fmt, slice};

use bytemuck::Pod;

use super::accounts::{self, OutOfMemory};
use super::block::{ALIGNMENT, Block};
use super::pool;

/// Requests up to this size are not counted, just as a thread's stack is not. Counting them would
/// slow small calls, and threads that factorise small matrices would compete for the counter.
const SMALL_BYTES: usize = 64 << 10;
/// The most idle small blocks that a thread keeps.
const MAX_SMALL_BLOCKS: usize = 32;

thread_local! {
    /// Idle blocks of `SMALL_BYTES`.
    static SMALL_BLOCKS: RefCell<Vec<Block>> = const { RefCell::new(Vec::new()) };
}

/// A slice of working memory that starts on a cache line. Unless it is small, it counts towards
/// the live bytes and their limit until it is dropped.
///
/// Invariant W1: `block` holds at least `bytes` bytes, which are a whole number of `T`. `T` needs
/// no more alignment than a block has.
pub struct Scratch<T> {
    block: ManuallyDrop<Block>,
    bytes: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Scratch<T> {
    /// `len` elements of arbitrary value.
    #[inline]
    pub fn new(len: usize) -> Result<Self, OutOfMemory> {
        const { assert!(size_of::<T>() > 0 && align_of::<T>() <= ALIGNMENT) };
        // A size that saturates is refused.
        let bytes = len.saturating_mul(size_of::<T>());
        Ok(Self { block: ManuallyDrop::new(acquire(bytes)?), bytes, element: PhantomData })
    }

    /// `len` copies of `value`.
    #[inline]
    pub fn filled(len: usize, value: T) -> Result<Self, OutOfMemory> {
        let mut scratch = Self::new(len)?;
        scratch.fill(value);
        Ok(scratch)
    }

    /// `len` zeros.
    #[inline]
    pub fn zeroed(len: usize) -> Result<Self, OutOfMemory> {
        Self::filled(len, T::zeroed())
    }

    /// The elements that `values` gives.
    pub fn collect(values: impl ExactSizeIterator<Item = T>) -> Result<Self, OutOfMemory> {
        let mut scratch = Self::new(values.len())?;
        scratch.iter_mut().zip(values).for_each(|(element, value)| *element = value);
        Ok(scratch)
    }
}

impl<T: Pod> Deref for Scratch<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        let (data, len) = (self.block.data().cast().as_ptr(), self.bytes / size_of::<T>());
        // SAFETY: by W1 and P1 the elements are aligned and initialised, and any bits are a `T`.
        unsafe { slice::from_raw_parts(data, len) }
    }
}

impl<T: Pod> DerefMut for Scratch<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        let (data, len) = (self.block.data().cast().as_ptr(), self.bytes / size_of::<T>());
        // SAFETY: as for `deref`. A `T` has no padding, so writing one keeps P1.
        unsafe { slice::from_raw_parts_mut(data, len) }
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Scratch<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}

impl<T> Drop for Scratch<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this is the field's last use.
        release(unsafe { ManuallyDrop::take(&mut self.block) }, self.bytes);
    }
}

#[inline]
fn acquire(bytes: usize) -> Result<Block, OutOfMemory> {
    let refused = OutOfMemory::System { bytes };
    if bytes > SMALL_BYTES {
        return accounts::charge(bytes, || pool::take_scratch(bytes).ok_or(refused));
    }
    match SMALL_BLOCKS.try_with(|idle| idle.borrow_mut().pop()) {
        Ok(Some(block)) => Ok(block),
        _ => pool::allocate(SMALL_BYTES).ok_or(refused),
    }
}

#[inline]
fn release(block: Block, bytes: usize) {
    if bytes > SMALL_BYTES {
        accounts::refund(bytes);
        return pool::recycle_scratch(block);
    }
    // This fails only while the thread is ending, when freeing the block is right.
    let _ = SMALL_BLOCKS.try_with(|idle| {
        let mut idle = idle.borrow_mut();
        if idle.len() < MAX_SMALL_BLOCKS && idle.try_reserve(1).is_ok() {
            idle.push(block);
        }
    });
}

/// Fails if scratch of this size would be refused now. Call it before library code that allocates
/// so much for itself, and aborts if it cannot.
pub fn check_available(bytes: usize) -> Result<(), OutOfMemory> {
    if bytes > SMALL_BYTES.max(accounts::headroom()) {
        return Err(OutOfMemory::Limit { bytes, live: accounts::live_bytes() });
    }
    let mut memory = Vec::<u8>::new();
    memory.try_reserve_exact(bytes).map_err(|_| OutOfMemory::System { bytes })?;
    // An allocation that is never used may be optimised away, and then never fails.
    std::hint::black_box(&memory);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One test, because the accounts belong to the process.
    #[test]
    fn scratch_is_aligned_counted_and_refused() -> Result<(), OutOfMemory> {
        for (bytes, counted) in [(0, false), (SMALL_BYTES, false), (1 << 17, true), (5 << 20, true)]
        {
            let scratch = Scratch::<u64>::filled(bytes / 8, 7)?;
            assert!(scratch.as_ptr().addr().is_multiple_of(ALIGNMENT), "{bytes}");
            assert_eq!(scratch.iter().sum::<u64>(), 7 * bytes as u64 / 8);
            assert_eq!(accounts::live_bytes(), if counted { bytes } else { 0 });
        }
        assert_eq!(
            Scratch::<f64>::new(1 << 57).err(),
            Some(OutOfMemory::System { bytes: 1 << 60 })
        );
        assert!(Scratch::<f64>::new(usize::MAX).is_err());

        let held = Scratch::<u8>::new(1 << 20)?;
        accounts::set_limit(Some(3 << 19));
        let refusal = OutOfMemory::Limit { bytes: 1 << 20, live: 1 << 20 };
        assert_eq!(Scratch::<u8>::new(1 << 20).err(), Some(refusal));
        assert_eq!(check_available(1 << 20), Err(refusal));
        drop(held);
        Scratch::<u8>::new(1 << 20)?;
        accounts::set_limit(None);

        let many: Result<Vec<_>, _> = (0..100).map(|_| Scratch::<u8>::new(10)).collect();
        drop(many?);
        assert_eq!(SMALL_BLOCKS.with_borrow(Vec::len), MAX_SMALL_BLOCKS);
        assert_eq!(accounts::live_bytes(), 0);
        Ok(())
    }
}
