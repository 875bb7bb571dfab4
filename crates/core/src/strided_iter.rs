//! Iterators over the elements that a layout picks from a slice.

use std::marker::PhantomData;

use crate::Layout;
use crate::layout::{LoopPlan, Offsets};

/// Pointers to each element in index order, a run of evenly spaced ones at a time.
///
/// Invariant I1: every offset that the runs reach is inside the slice at `data`.
#[derive(Clone, Debug)]
struct Runs<T> {
    data: *mut T,
    next: *mut T,
    left_in_run: usize,
    run_len: usize,
    step: isize,
    /// Boxed, so that the fields above can live in registers; absent if there is only one run.
    later_runs: Option<Box<Offsets<1>>>,
}

impl<T> Runs<T> {
    #[inline]
    fn new(data: *mut T, len: usize, layout: &Layout) -> Self {
        let (run_len, step, later_runs) = plan_runs(len, layout);
        let next = data.wrapping_add(layout.offset());
        Self { data, next, left_in_run: run_len, run_len, step, later_runs }
    }

    #[inline]
    fn start_run(&mut self) -> Option<()> {
        self.next = self.data.wrapping_add(next_start(self.later_runs.as_mut()?)?);
        self.left_in_run = self.run_len;
        Some(())
    }

    #[inline]
    fn next(&mut self) -> Option<*mut T> {
        if self.left_in_run == 0 {
            self.start_run()?;
        }
        let current = self.next;
        (self.next, self.left_in_run) = (current.wrapping_offset(self.step), self.left_in_run - 1);
        Some(current)
    }

    fn len(&self) -> usize {
        self.left_in_run + self.later_runs.as_ref().map_or(0, |runs| runs.len() * self.run_len)
    }

    /// Loops without the test between runs, and with a known step where it is one, so that
    /// `sum`, `for_each` and the like vectorise.
    #[inline]
    fn fold<B>(mut self, mut state: B, mut f: impl FnMut(B, *mut T) -> B) -> B {
        loop {
            let (first, step, run) = (self.next, self.step, 0..self.left_in_run as isize);
            // SAFETY: I1.
            let at = |distance| unsafe { first.offset(distance) };
            state = match step {
                1 => run.fold(state, |state, i| f(state, at(i))),
                _ => run.fold(state, |state, i| f(state, at(i * step))),
            };
            if self.start_run().is_none() {
                return state;
            }
        }
    }
}

fn plan_runs(len: usize, layout: &Layout) -> (usize, isize, Option<Box<Offsets<1>>>) {
    assert!(layout.span().end <= len, "the layout must lie inside the slice");
    if layout.size() == 0 {
        return (0, 1, None);
    }
    let mut plan = LoopPlan::in_index_order([layout]).expect("a layout broadcasts to itself");
    let (run_len, [step]) = plan.pop_innermost();
    let mut starts = plan.offsets();
    starts.next();
    (run_len, step, (starts.len() > 0).then(|| Box::new(starts)))
}

#[inline(never)]
fn next_start(runs: &mut Offsets<1>) -> Option<usize> {
    runs.next().map(|[start]| start)
}

/// An iterator over a view's elements, the last index changing fastest.
#[derive(Clone, Debug)]
pub struct Iter<'a, T>(Runs<T>, PhantomData<&'a [T]>);

/// A mutable iterator over a view's elements, the last index changing fastest.
#[derive(Debug)]
pub struct IterMut<'a, T>(Runs<T>, PhantomData<&'a mut [T]>);

impl<'a, T> Iter<'a, T> {
    #[doc(hidden)]
    #[inline]
    pub fn new(data: &'a [T], layout: &Layout) -> Self {
        Self(Runs::new(data.as_ptr().cast_mut(), data.len(), layout), PhantomData)
    }
}

impl<'a, T> IterMut<'a, T> {
    #[doc(hidden)]
    #[inline]
    pub fn new(data: &'a mut [T], layout: &Layout) -> Self {
        assert!(!layout.may_overlap_itself(), "each element must be lent only once");
        Self(Runs::new(data.as_mut_ptr(), data.len(), layout), PhantomData)
    }
}

macro_rules! iterator {
    ($Iter:ident, $($mut:ident)?, $Threads:ident) => {
        impl<'a, T> Iterator for $Iter<'a, T> {
            type Item = &'a $($mut)? T;

            #[inline]
            fn next(&mut self) -> Option<Self::Item> {
                // SAFETY: I1; the slice is borrowed for `'a`, and `IterMut` meets no element twice.
                self.0.next().map(|element| unsafe { &$($mut)? *element })
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                (self.0.len(), Some(self.0.len()))
            }

            #[inline]
            fn fold<B, F: FnMut(B, Self::Item) -> B>(self, init: B, mut f: F) -> B {
                // SAFETY: as in `next`.
                self.0.fold(init, |state, element| f(state, unsafe { &$($mut)? *element }))
            }
        }

        impl<T> ExactSizeIterator for $Iter<'_, T> {}
        impl<T> std::iter::FusedIterator for $Iter<'_, T> {}
        // SAFETY: it stands for a reference to a slice, and has that reference's bounds.
        unsafe impl<T: $Threads> Send for $Iter<'_, T> {}
        // SAFETY: as above.
        unsafe impl<T: Sync> Sync for $Iter<'_, T> {}
    };
}
iterator!(Iter, , Sync);
iterator!(IterMut, mut, Send);
