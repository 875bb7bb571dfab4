//! A value that threads take turns with, for work of any length.

use std::collections::VecDeque;
use std::thread::{self, Thread};

use crate::fork::{self, Guard, Lock};

/// Like a mutex, but a fork neither waits long for it nor leaves it locked.
///
/// Long work is done on a copy, which then replaces the value. So a child that is forked meanwhile
/// has the value as it was before that work.
pub struct Turns<T>(Lock<State<T>>);

struct State<T> {
    value: T,
    /// The thread whose turn it is, and then those that wait.
    queue: VecDeque<Thread>,
    /// That of the process whose threads those are.
    generation: usize,
}

impl<T: Clone> Turns<T> {
    /// A `value` that nobody is using.
    pub const fn new(value: T) -> Self {
        Self(Lock::new(State { value, queue: VecDeque::new(), generation: 0 }))
    }

    /// Does `work` after those who came earlier. If it `is_brief`, it must be fit to hold a [`Lock`].
    #[inline]
    pub fn with<R>(&self, is_brief: bool, work: impl FnOnce(&mut T) -> R) -> R {
        let mut state = self.0.lock();
        if is_brief && state.queue.is_empty() {
            return work(&mut state.value);
        }
        let (_turn, mut copy) = self.wait(state);
        let result = work(&mut copy);
        self.0.lock().value = copy;
        result
    }

    fn wait<'a>(&'a self, mut state: Guard<'a, State<T>>) -> (Turn<'a, T>, T) {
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
        (Turn(self), copy)
    }
}

/// The front of the queue, which goes to the next thread when this is dropped.
struct Turn<'a, T>(&'a Turns<T>);

impl<T> Drop for Turn<'_, T> {
    fn drop(&mut self) {
        let queue = &mut self.0.0.lock().queue;
        queue.pop_front();
        queue.front().into_iter().for_each(Thread::unpark);
    }
}
