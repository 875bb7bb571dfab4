//! Dropping a long chain of owners without overflowing the stack.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::ops::Deref;

/// A level may pass through several frames of another library, and a thread's stack may be small.
const MAX_DEPTH: usize = 8;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// It has no destructor, so that it serves while the thread ends. Between drops it is empty.
    static POSTPONED: RefCell<ManuallyDrop<Vec<Box<dyn Any>>>> =
        const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

/// A value that may own another `Unnested`, and so on without bound. Past a small depth, the drops
/// follow one another instead of nesting. All are done when the outermost returns.
pub struct Unnested<T: 'static>(ManuallyDrop<T>);

impl<T> Unnested<T> {
    /// Wraps a link of a chain.
    #[inline]
    pub fn new(value: T) -> Self {
        Self(ManuallyDrop::new(value))
    }
}

impl<T> Deref for Unnested<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Drop for Unnested<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this is the field's last use.
        let value = unsafe { ManuallyDrop::take(&mut self.0) };
        if DEPTH.get() == MAX_DEPTH {
            return POSTPONED.with_borrow_mut(|postponed| postponed.push(Box::new(value)));
        }
        let _level = Level(DEPTH.replace(DEPTH.get() + 1));
        drop(value);
    }
}

/// Restores the depth that it holds. The deepest level first drops what was postponed below it.
struct Level(usize);

impl Drop for Level {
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
