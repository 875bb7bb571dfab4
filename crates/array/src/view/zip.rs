//! Walking several views together.

use std::ops::Range;

use polyad_core::layout::{LoopPlan, broadcast_shapes};
use polyad_core::{Element, Layout, Result, Tuple, bail};

use super::{View, ViewMut};
use crate::Array;

/// Up to six views that are walked together, like ndarray's `Zip`.
///
/// A closure gets `&T` from each `&View` and `&mut T` from each `&mut ViewMut`. The shapes broadcast,
/// but a mutable view must have the whole shape. The order suits the views' memory.
///
/// ```
/// # use polyad::{View, ViewMut, Zip, prelude::*};
/// let (pixels, gains, mut out) = ([10_u8, 20, 30, 200], [0.5_f32, 2.0], [0_u8; 4]);
/// let (pixels, gains) = (View::from_slice(&pixels, &[2, 2])?, View::from(&gains[..]));
/// Zip::from(&mut ViewMut::from_slice(&mut out, &[2, 2])?)
///     .and(&pixels)
///     .and(&gains)
///     .par_for_each(|out, &pixel, &gain| *out = (f32::from(pixel) * gain) as u8)?;
/// assert_eq!(out, [5, 40, 15, 255]);
/// let is_bright = Zip::from(&pixels).and(&gains).map_collect(|&x, &gain| x > 15 && gain > 1.0)?;
/// assert_eq!(is_bright, array![[false, true], [false, true]]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "a `Zip` does nothing until it is walked"]
pub struct Zip<Views>(Views);

/// A view that a [`Zip`] can walk: `&View`, `&ViewMut` or `&mut ViewMut`.
pub trait Producer: sealed::Producer {
    /// The reference to an element that the closure gets.
    type Item;

    /// # Safety
    /// `element` is one of the view's. A mutable view lends each only once.
    #[doc(hidden)]
    unsafe fn item(element: *mut Self::Element) -> Self::Item;
}

mod sealed {
    pub trait Producer: Sync {
        type Element;
        const IS_MUTABLE: bool;

        /// Where the layout counts from, and the layout.
        fn parts(&self) -> (*mut Self::Element, &polyad_core::Layout);
    }
}

macro_rules! producers {
    ($($View:ty: $is_mutable:literal $($mut:ident)?;)*) => {$(
        impl<'a, T: Element> sealed::Producer for $View {
            type Element = T;
            const IS_MUTABLE: bool = $is_mutable;

            #[inline]
            fn parts(&self) -> (*mut T, &Layout) {
                (self.elements.data(), self.elements.layout())
            }
        }

        impl<'a, T: Element> Producer for $View {
            type Item = &'a $($mut)? T;

            #[inline(always)]
            unsafe fn item(element: *mut T) -> Self::Item {
                // SAFETY: the caller's promise, with E1 and V1 or V2.
                unsafe { &$($mut)? *element }
            }
        }
    )*};
}
producers! {
    &'a View<'_, T>: false;
    &'a ViewMut<'_, T>: false;
    &'a mut ViewMut<'_, T>: true mut;
}

/// The elements of `N` layouts in step, as runs along the innermost loop. A *position* counts the
/// elements in that order, and is also the offset in a packed result.
struct Walk<const N: usize> {
    outer: LoopPlan<N>,
    run_len: usize,
    steps: [isize; N],
    result: Layout,
}

impl<const N: usize> Walk<N> {
    fn new(layouts: [&Layout; N], are_mutable: [bool; N]) -> Result<Self> {
        let starts = layouts.map(Layout::offset);
        if layouts.iter().all(|x| x.flat_stride() == Some(1) && x.has_shape(layouts[0].shape())) {
            let (outer, result) = (LoopPlan::from_loops([], starts), layouts[0].packed_by_rows());
            return Ok(Self { outer, run_len: result.size(), steps: [1; N], result });
        }
        let shape = broadcast_shapes("zip", layouts.iter().map(|layout| layout.shape()))?;
        let mut mutable = layouts.iter().zip(are_mutable).filter(|&(_, is_mutable)| is_mutable);
        if let Some((short, _)) = mutable.find(|(layout, _)| !layout.has_shape(&shape)) {
            bail!(
                Shape, "zip", "cannot broadcast {} into a target of shape {}", Tuple(&shape),
                Tuple(short.shape()); "give a mutable view the shape that all broadcast to"
            );
        }
        let result = Layout::contiguous_like(&shape, &layouts)?;
        let mut outer = LoopPlan::in_order_of(&result, layouts);
        let (run_len, steps) = outer.pop_innermost();
        Ok(Self { outer, run_len, steps, result })
    }

    /// Folds `f` over the `positions`, each with its offset in every layout.
    #[inline(always)]
    fn fold<S>(
        &self,
        positions: Range<usize>,
        mut state: S,
        mut f: impl FnMut(S, usize, [usize; N]) -> S,
    ) -> S {
        let mut position = positions.start;
        if positions.is_empty() {
            return state;
        }
        let mut skipped = position % self.run_len;
        for starts in self.outer.offsets().skip(position / self.run_len) {
            let run = skipped..self.run_len.min(skipped + positions.end - position);
            let first = position - skipped;
            position += run.len();
            let offsets = |steps: [isize; N], i: usize| {
                std::array::from_fn(|at| starts[at].wrapping_add_signed(steps[at] * i as isize))
            };
            // With steps that are known, the loop vectorises.
            state = match self.steps == [1; N] {
                true => run.fold(state, |state, i| f(state, first + i, offsets([1; N], i))),
                false => run.fold(state, |state, i| f(state, first + i, offsets(self.steps, i))),
            };
            if position == positions.end {
                break;
            }
            skipped = 0;
        }
        state
    }
}

/// Calls `work` with ranges that cover `0..len`, in parallel. A closure's cost is unknown, so the
/// caller's asking for threads is taken to mean that it is worth them.
fn in_parallel(len: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    polyad_runtime::for_each_range(len, 1, work);
}

/// The elements of a new array, which tasks write at positions that no other task has.
struct Results<U>(*mut U);

// SAFETY: tasks write different elements.
unsafe impl<U: Send> Sync for Results<U> {}

impl<U: Element> Results<U> {
    /// A new array of a packed `layout`, whose elements `fill` writes.
    #[inline(always)]
    fn collect(layout: &Layout, fill: impl FnOnce(&Self)) -> Result<Array> {
        Array::with_bytes("zip", U::DTYPE, layout.clone(), |bytes| {
            fill(&Self(bytes.as_mut_ptr().cast()));
            Ok(())
        })
    }
}

impl<A: Producer> From<A> for Zip<(A,)> {
    #[inline]
    fn from(view: A) -> Self {
        Self((view,))
    }
}

macro_rules! zip {
    ($count:literal: $($P:ident $at:tt)* $(, $Next:ident)?) => {
        #[allow(non_snake_case, reason = "each element has the name of its view's type")]
        impl<$($P: Producer),*> Zip<($($P,)*)> {
            zip!(@and [$($P $at)*] $($Next)?);

            #[inline]
            fn walk(&self) -> Result<Walk<$count>> {
                Walk::new([$(self.0.$at.parts().1),*], [$($P::IS_MUTABLE),*])
            }

            /// # Safety
            /// `walk` is this value's, and no position is visited again.
            #[inline(always)]
            unsafe fn visit<S>(
                &self,
                walk: &Walk<$count>,
                positions: Range<usize>,
                state: S,
                mut f: impl FnMut(S, usize, $($P::Item),*) -> S,
            ) -> S {
                let data = ($(self.0.$at.parts().0,)*);
                walk.fold(positions, state, move |state, position, offsets| {
                    // SAFETY: the offsets are those of elements. A mutable view has the walk's shape,
                    // so by V2 each position has an element of its own.
                    unsafe { f(state, position, $($P::item(data.$at.add(offsets[$at]))),*) }
                })
            }

            /// Calls `f` with the views' elements at each index.
            ///
            /// # Errors
            /// If the shapes do not fit. So do the other ways of walking, and then none calls `f`.
            #[inline]
            pub fn for_each(self, mut f: impl FnMut($($P::Item),*)) -> Result<()> {
                self.fold((), |(), $($P),*| f($($P),*))
            }

            /// Passes a state through `f` at each index, and returns the last.
            #[inline]
            pub fn fold<S>(self, first: S, mut f: impl FnMut(S, $($P::Item),*) -> S) -> Result<S> {
                let walk = self.walk()?;
                let step = |state, _, $($P),*| f(state, $($P),*);
                // SAFETY: the only visit.
                Ok(unsafe { self.visit(&walk, 0..walk.result.size(), first, step) })
            }

            /// A new array of what `f` gives at each index.
            #[inline]
            pub fn map_collect<U: Element>(self, mut f: impl FnMut($($P::Item),*) -> U) -> Result<Array> {
                let walk = self.walk()?;
                Results::<U>::collect(&walk.result, |&Results(out)| {
                        // SAFETY: the only visit, and a position is an offset in the result.
                    unsafe {
                        self.visit(&walk, 0..walk.result.size(), (), move |(), at, $($P),*| {
                            out.add(at).write(f($($P),*))
                        })
                    }
                })
            }

            /// As [`for_each`](Self::for_each), on polyad's threads.
            pub fn par_for_each(self, f: impl Fn($($P::Item),*) + Sync) -> Result<()> {
                let walk = self.walk()?;
                // SAFETY: the ranges do not overlap, and elements are `Send` and `Sync`.
                in_parallel(walk.result.size(), &|positions| unsafe {
                    self.visit(&walk, positions, (), |(), _, $($P),*| f($($P),*))
                });
                Ok(())
            }

            /// As [`map_collect`](Self::map_collect), on polyad's threads.
            pub fn par_map_collect<U: Element>(
                self,
                f: impl Fn($($P::Item),*) -> U + Sync,
            ) -> Result<Array> {
                let walk = self.walk()?;
                Results::<U>::collect(&walk.result, |results| {
                    in_parallel(walk.result.size(), &|positions| {
                        let (&Results(out), f) = (results, &f);
                                // SAFETY: as in `par_for_each`, and a position is an offset in the result.
                        unsafe {
                            self.visit(&walk, positions, (), move |(), at, $($P),*| {
                                out.add(at).write(f($($P),*))
                            })
                        }
                    })
                })
            }
        }
    };
    (@and [$($P:ident $at:tt)*]) => {};
    (@and [$($P:ident $at:tt)*] $Next:ident) => {
        /// Adds a view, whose element is the closure's next argument.
        #[inline]
        pub fn and<$Next: Producer>(self, view: $Next) -> Zip<($($P,)* $Next)> {
            Zip(($(self.0.$at,)* view))
        }
    };
}
zip!(1: A 0, B);
zip!(2: A 0 B 1, C);
zip!(3: A 0 B 1 C 2, D);
zip!(4: A 0 B 1 C 2 D 3, E);
zip!(5: A 0 B 1 C 2 D 3 E 4, F);
zip!(6: A 0 B 1 C 2 D 3 E 4 F 5);
