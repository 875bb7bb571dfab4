//! Dropping a long chain of owners without overflowing the stack.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::ops::Deref;

/// Low, because each nested drop may take several frames in another library, on a small stack.
const MAX_DEPTH: usize = 8;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// Empty between drops. It has no destructor, so it can still be used while the thread ends.
    static POSTPONED: RefCell<ManuallyDrop<Vec<Box<dyn Any>>>> =
        const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

/// A link in a chain of owners that may be of any length. Dropping the chain recurses only to a
/// small depth; deeper links are queued and dropped in a loop, before the outermost drop returns.
pub struct IterativeDrop<T: 'static>(ManuallyDrop<T>);

impl<T> IterativeDrop<T> {
    /// Wraps a link of a chain.
    #[inline]
    pub fn new(value: T) -> Self {
        Self(ManuallyDrop::new(value))
    }

    /// The link itself.
    #[inline]
    pub fn into_inner(self) -> T {
        // SAFETY: this is the field's last use, as the wrapper is not dropped.
        unsafe { ManuallyDrop::take(&mut ManuallyDrop::new(self).0) }
    }
}

impl<T> Deref for IterativeDrop<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Drop for IterativeDrop<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this is the field's last use.
        let value = unsafe { ManuallyDrop::take(&mut self.0) };
        if DEPTH.get() == MAX_DEPTH {
            return POSTPONED.with_borrow_mut(|postponed| postponed.push(Box::new(value)));
        }
        let _guard = DepthGuard(DEPTH.replace(DEPTH.get() + 1));
        drop(value);
    }
}

/// Restores the earlier depth when dropped. At the greatest depth, it first drops the queued links.
struct DepthGuard(usize);

impl Drop for DepthGuard {
    #[inline]
    fn drop(&mut self) {
        if self.0 + 1 == MAX_DEPTH {
            drop_postponed();
        }
        DEPTH.set(self.0);
    }
}

#[cold]
fn drop_postponed() {
    let batches = std::iter::repeat_with(|| ManuallyDrop::into_inner(POSTPONED.take()));
    batches.take_while(|batch| !batch.is_empty()).for_each(drop);
}
