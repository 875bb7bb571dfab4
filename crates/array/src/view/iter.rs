//! Iterators over the elements of a view.

use std::marker::PhantomData;

use polyad_core::layout::{LoopPlan, Offsets};
use polyad_core::{Layout, Order};

use super::elements::Elements;

/// Pointers to each element in index order, a run of evenly spaced ones at a time.
///
/// Invariant I1: every offset that the runs reach is that of an element, counted from `data`.
#[derive(Clone, Debug)]
struct Runs<T> {
    data: *mut T,
    next: *mut T,
    left_in_run: usize,
    run_len: usize,
    step: isize,
    /// Whether all the elements are contiguous. The optimiser tests this once, outside the caller's
    /// loop, which then becomes a loop over a slice.
    is_packed: bool,
    /// Boxed, so that the fields above can live in registers; absent if there is only one run.
    later_runs: Option<Box<Offsets<1>>>,
}

impl<T> Runs<T> {
    #[inline]
    fn new(data: *mut T, layout: &Layout) -> Self {
        let is_packed = layout.is_contiguous(Order::C);
        let (run_len, step, later_runs) =
            if is_packed { (layout.size(), 1, None) } else { plan_runs(layout) };
        let next = data.wrapping_add(layout.offset());
        Self { data, next, left_in_run: run_len, run_len, step, is_packed, later_runs }
    }

    #[inline]
    fn start_run(&mut self) -> Option<()> {
        self.next = self.data.wrapping_add(next_start(self.later_runs.as_mut()?)?);
        self.left_in_run = self.run_len;
        Some(())
    }

    #[inline]
    fn next(&mut self) -> Option<*mut T> {
        if self.is_packed {
            return (self.left_in_run > 0).then(|| self.advance(1));
        }
        if self.left_in_run == 0 {
            self.start_run()?;
        }
        Some(self.advance(self.step))
    }

    /// Steps within a run that has not ended.
    #[inline]
    fn advance(&mut self, step: isize) -> *mut T {
        let current = self.next;
        // SAFETY: I1. Without this, `Option<&T>` costs a test for null on every element.
        unsafe { std::hint::assert_unchecked(!current.is_null()) };
        (self.next, self.left_in_run) = (current.wrapping_offset(step), self.left_in_run - 1);
        current
    }

    #[inline]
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

/// The length and the stride of a run, and the starts of the runs after the first. The layout must
/// not be contiguous, which also means that it is not empty.
fn plan_runs(layout: &Layout) -> (usize, isize, Option<Box<Offsets<1>>>) {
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

impl<T> Iter<'_, T> {
    /// # Safety
    /// The elements may be read for as long as the iterator's lifetime.
    #[inline]
    pub(super) unsafe fn new(elements: &Elements<T>) -> Self {
        Self(Runs::new(elements.data(), elements.layout()), PhantomData)
    }
}

impl<T> IterMut<'_, T> {
    /// # Safety
    /// The elements may be written for as long as the iterator's lifetime, and none is reached twice.
    #[inline]
    pub(super) unsafe fn new(elements: &Elements<T>) -> Self {
        Self(Runs::new(elements.data(), elements.layout()), PhantomData)
    }
}

macro_rules! iterator {
    ($Iter:ident, $($mut:ident)?, $Threads:ident) => {
        impl<'a, T> Iterator for $Iter<'a, T> {
            type Item = &'a $($mut)? T;

            #[inline]
            fn next(&mut self) -> Option<Self::Item> {
                // SAFETY: I1; the elements are borrowed for `'a`, and `IterMut` meets no element twice.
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
