//! A box whose memory comes from [`small`].

use std::alloc;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::block::NATURAL_ALIGNMENT;
use super::small;

/// As `Box`, but a few nanoseconds to make and to drop.
///
/// That is less than one move of a struct costs just after its fields were written: the CPU cannot
/// forward several narrow stores to one wide load, and waits for them to reach the cache.
pub struct SmallBox<T>(NonNull<T>, PhantomData<T>);

// SAFETY: it owns its value, as a `Box` does.
unsafe impl<T: Send> Send for SmallBox<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for SmallBox<T> {}

impl<T> SmallBox<T> {
    /// Moves `value` to the heap.
    #[inline(always)]
    pub fn new(value: T) -> Self {
        const { assert!(align_of::<T>() <= NATURAL_ALIGNMENT) };
        let block = small::allocate(size_of::<T>());
        let block =
            block.unwrap_or_else(|| alloc::handle_alloc_error(alloc::Layout::new::<T>())).cast();
        // SAFETY: the block is large and aligned enough.
        unsafe { block.write(value) };
        Self(block, PhantomData)
    }

    /// The value.
    #[inline]
    pub fn into_inner(self) -> T {
        let block = ManuallyDrop::new(self).0;
        // SAFETY: the box owned both, and is not dropped.
        unsafe {
            let value = block.read();
            small::free(block.cast(), size_of::<T>());
            value
        }
    }
}

impl<T: Clone> Clone for SmallBox<T> {
    #[inline(never)]
    fn clone(&self) -> Self {
        Self::new(T::clone(self))
    }
}

impl<T> Deref for SmallBox<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the box owns a value.
        unsafe { self.0.as_ref() }
    }
}

impl<T> DerefMut for SmallBox<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as above.
        unsafe { self.0.as_mut() }
    }
}

impl<T> Drop for SmallBox<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the box owns both, and this is their last use.
        unsafe { release(self.0) }
    }
}

/// Arrays are dropped on every path out of nearly every function. As one call that cannot unwind,
/// which is what `extern "C"` says, that takes far less time to compile.
///
/// # Safety
/// `block` is a box's, and is not used again.
#[inline(never)]
unsafe extern "C" fn release<T>(block: NonNull<T>) {
    // SAFETY: the caller's promise.
    unsafe {
        block.drop_in_place();
        small::free(block.cast(), size_of::<T>());
    }
}
