//! Whether the code on this thread is being traced.

use std::cell::Cell;

use crate::array::CAN_TRACE;

/// How the code that this thread is running is being traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// It is not being traced.
    Eager,
    /// It is being differentiated, but otherwise runs as eager code does.
    Taped,
    /// It runs once, on behalf of many calls, loop iterations or batch elements.
    Once,
}

thread_local!(static SCOPE: Cell<Scope> = const { Cell::new(Scope::Eager) });

impl Scope {
    /// This thread's scope.
    #[inline]
    pub fn current() -> Self {
        if CAN_TRACE { SCOPE.get() } else { Self::Eager }
    }

    /// Makes this the thread's scope, and returns the previous one.
    pub fn install(self) -> Self {
        SCOPE.replace(self)
    }
}
