//! A first-come, first-served lock that may be held for long, and that survives a fork.

use std::collections::VecDeque;
use std::thread::{self, Thread};

use crate::fork::{self, Guard, Lock};

/// Like a mutex, but a fork neither waits long for it nor leaves it locked.
///
/// Long work is done on a copy, which then replaces the value. So a child that is forked meanwhile
/// has the value as it was before that work.
pub struct FairLock<T>(Lock<State<T>>);

struct State<T> {
    value: T,
    /// The thread that holds the lock, and then those that wait for it.
    queue: VecDeque<Thread>,
    /// The fork generation of the threads in `queue`. A forked child does not have those threads.
    generation: usize,
}

impl<T: Clone> FairLock<T> {
    /// A `value` that nobody is using.
    pub const fn new(value: T) -> Self {
        Self(Lock::new(State { value, queue: VecDeque::new(), generation: 0 }))
    }

    /// Runs `work` on the value, after the threads that asked earlier. Work that `is_brief` skips
    /// the copy and runs under a [`Lock`], so it must keep to the rules of that type.
    #[inline]
    pub fn with<R>(&self, is_brief: bool, work: impl FnOnce(&mut T) -> R) -> R {
        let mut state = self.0.lock();
        if is_brief && state.queue.is_empty() {
            return work(&mut state.value);
        }
        let (_ticket, mut copy) = self.wait(state);
        let result = work(&mut copy);
        self.0.lock().value = copy;
        result
    }

    fn wait<'a>(&'a self, mut state: Guard<'a, State<T>>) -> (Ticket<'a, T>, T) {
        if state.generation != fork::generation() {
            state.queue.clear();
            state.generation = fork::generation();
        }
        let this = thread::current();
        state.queue.push_back(this.clone());
        while state.queue[0].id() != this.id() {
            drop(state);
            thread::park();
            state = self.0.lock();
        }
        let copy = state.value.clone();
        (Ticket(self), copy)
    }
}

/// The place at the front of the queue. Dropping it wakes the next thread.
struct Ticket<'a, T>(&'a FairLock<T>);

impl<T> Drop for Ticket<'_, T> {
    fn drop(&mut self) {
        let queue = &mut self.0.0.lock().queue;
        queue.pop_front();
        queue.front().into_iter().for_each(Thread::unpark);
    }
}
